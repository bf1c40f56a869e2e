"""Word vectors: what training gives, and what classifiers are built on."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import all_finite, check_choice, check_integer
from fastsub._limits import MAX_VECTOR_DIM
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container, is_container, write_container
from fastsub.io.word2vec import read_word2vec, write_word2vec
from fastsub.text.subwords import Subwords
from fastsub.text.tokenizer import Tokenizer, as_tokenizer, describe_tokenizer, restore_tokenizer
from fastsub.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

Query = str | NDArray[Any]


class WordVectors:
    """A vector for each word, and the tokenizer that turns text into those words.

    Looking a word up tries it as given, and then as the tokenizer would spell it. Vectors that
    were trained with sub-words answer for any other word too, from its character n-grams.

    Parameters
    ----------
    words : iterable of str
        Each must occur once.
    matrix : array-like of shape (n_words, dim)
        A row of finite numbers for each word. It is not copied if it is contiguous float32, and
        must not be changed afterwards.
    tokenizer : {"tweet", "whitespace"} or TweetTokenizer, default="tweet"
        It should yield these words: models built on the vectors cut their texts with it.

    Attributes
    ----------
    tokenizer : tokenizer
        The object, even if it was given by name.
    """

    _subwords: Subwords | None = None

    def __init__(
        self, words: Iterable[str], matrix: ArrayLike, tokenizer: Tokenizer | str = "tweet"
    ) -> None:
        if isinstance(words, str):
            raise TypeError("words must be a list of words, not one string")
        vocabulary = Vocabulary.from_words(words)
        vocabulary.slots()
        self._adopt(
            vocabulary, np.require(matrix, np.float32, ["C", "A", "E"]), as_tokenizer(tokenizer)
        )
        if not all_finite(self.matrix):
            raise ValueError("the matrix has a NaN or an infinity")

    @classmethod
    def _from_parts(
        cls, vocabulary: Vocabulary, matrix: NDArray[np.float32], tokenizer: Tokenizer
    ) -> "WordVectors":
        vectors = cls.__new__(cls)
        vectors._adopt(vocabulary, matrix, tokenizer)
        return vectors

    def _adopt(
        self, vocabulary: Vocabulary, matrix: NDArray[np.float32], tokenizer: Tokenizer
    ) -> None:
        if matrix.ndim != 2 or len(matrix) != len(vocabulary) or not matrix.size:
            raise ValueError(
                f"the matrix must have a row for each of the {len(vocabulary):,} words, "
                f"and at least one; its shape is {matrix.shape}"
            )
        check_integer("the dimension", matrix.shape[1], 1, MAX_VECTOR_DIM)
        self._vocabulary, self._matrix, self.tokenizer = vocabulary, matrix, tokenizer

    def _with_subwords(self, subwords: Subwords | None) -> "WordVectors":
        """These same vectors, with n-grams that answer for the words outside the vocabulary."""
        if subwords is not None and subwords.dim != self.dim:
            raise ValueError(f"its n-grams have {subwords.dim} dimensions, and not {self.dim}")
        vectors = self._from_parts(self._vocabulary, self._matrix, self.tokenizer)
        vectors._subwords = subwords
        return vectors

    @property
    def words(self) -> list[str]:
        """The words, as a list in the order of the rows."""
        return self._vocabulary.words

    @property
    def matrix(self) -> NDArray[np.float32]:
        """The vectors themselves, not a copy: float32, of shape (n_words, dim)."""
        return self._matrix

    @property
    def dim(self) -> int:
        """The size of a vector."""
        return int(self._matrix.shape[1])

    def __len__(self) -> int:
        """`len(vectors)`.

        Returns
        -------
        int
            The number of words.
        """
        return len(self._matrix)

    def __iter__(self) -> Iterator[str]:
        """`for word in vectors`.

        Yields
        ------
        str
            Each word, in the order of the rows.
        """
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        """`word in vectors`.

        Parameters
        ----------
        word : object
            Only a string can be found.

        Returns
        -------
        bool
            Whether the word is in the vocabulary, whatever sub-words could make of it.
        """
        return isinstance(word, str) and self._find(word) >= 0

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        """`vectors[word]`.

        Parameters
        ----------
        word : str
            One token.

        Returns
        -------
        float32 ndarray of shape (dim,)
            A copy of its row. With sub-words, an unknown word has the mean of its known n-grams'
            rows, or zeros if it has none.

        Raises
        ------
        KeyError
            If the word is unknown, and there are no sub-words.
        """
        if self._subwords is not None and isinstance(word, str) and word not in self:
            return self._subwords.vectors([self.tokenizer.normalize(word)])[0]  # type: ignore[no-any-return]
        return self._matrix[self._require(word)].copy()  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<WordVectors of {len(self):,} words, {self.dim} dimensions>"

    def __sklearn_clone__(self) -> "WordVectors":
        """A grid search shares the vectors, and never copies them."""
        return self

    def _find(self, word: str) -> int:
        found = self._vocabulary.index.find(word)
        return found if found >= 0 else self._vocabulary.index.find(self.tokenizer.normalize(word))

    def _require(self, word: str) -> int:
        if not isinstance(word, str):
            raise TypeError(f"expected a word, not {word!r:.50}")
        if (found := self._find(word)) < 0:
            raise KeyError(f"{word!r} has no vector")
        return found

    @cached_property
    def _norms(self) -> NDArray[np.float32]:
        """A zero vector counts as length 1, so that its cosine with anything is 0."""
        norms: NDArray[np.float32] = np.sqrt(np.einsum("ij,ij->i", self._matrix, self._matrix))
        norms[norms == 0] = 1
        return norms

    def most_similar(
        self,
        positive: Query | Iterable[Query] = (),
        *,
        negative: Query | Iterable[Query] = (),
        topn: int = 10,
    ) -> list[tuple[str, float]]:
        """Finds the nearest words by cosine.

        The query is the sum of the `positive` terms less the `negative` ones, each scaled to
        length 1.

        Parameters
        ----------
        positive, negative : str, ndarray of shape (dim,), or iterable of them, default=()
            Words or vectors. There must be at least one in all.
        topn : int, default=10
            The most words to return.

        Returns
        -------
        list of (str, float)
            Words and their cosines, the nearest first. The query's own words are left out.

        Raises
        ------
        KeyError
            If a word has no vector.
        """
        check_integer("topn", topn, 1)
        terms = [(1, term) for term in _listed(positive)] + [
            (-1, term) for term in _listed(negative)
        ]
        if not terms:
            raise ValueError("most_similar needs a word or a vector")
        query = _unit(np.sum([sign * _unit(self._vector(term)) for sign, term in terms], axis=0))
        cosines = self._matrix @ query / self._norms
        own = {self._require(term) for _, term in terms if isinstance(term, str)}
        n_best = min(topn + len(own), len(self))
        best = np.sort(np.argpartition(-cosines, n_best - 1)[:n_best])
        ranked = [i for i in best[np.argsort(-cosines[best], kind="stable")] if i not in own]
        return [(self._vocabulary[i], float(cosines[i])) for i in ranked[:topn]]

    def analogy(self, a: str, b: str, c: str, *, topn: int = 10) -> list[tuple[str, float]]:
        """Finds the words that are to `c` as `b` is to `a`.

        Parameters
        ----------
        a, b, c : str
            The query is `b - a + c`.
        topn
            As for `most_similar`.

        Returns
        -------
        list of (str, float)
            Other words and their cosines with the query, the nearest first.

        Raises
        ------
        KeyError
            If a word has no vector.
        """
        return self.most_similar([b, c], negative=a, topn=topn)

    def similarity(self, first: str, second: str) -> float:
        """Measures how alike two words are.

        Parameters
        ----------
        first, second : str
            The words.

        Returns
        -------
        float
            The cosine of their vectors, or 0 if either is all zeros.

        Raises
        ------
        KeyError
            If a word has no vector.
        """
        return float(_unit(self[first]) @ _unit(self[second]))

    def _vector(self, term: Query) -> NDArray[np.float32]:
        if isinstance(term, str):
            return self[term]
        vector = np.asarray(term, np.float32)
        if vector.shape != (self.dim,) or not all_finite(vector):
            raise ValueError(f"a query must be a word, or a vector of {self.dim} finite numbers")
        return vector

    def save(self, path: StrPath) -> None:
        """Saves the words, the vectors and the tokenizer, for `fastsub.load`.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        params = {"tokenizer": describe_tokenizer(self.tokenizer)}
        arrays = {"matrix": self._matrix, **self._vocabulary.to_arrays()}
        if self._subwords is None:
            write_container(path, "vectors", params, arrays, version=1)
        else:
            write_container(path, "vectors", params, arrays | self._subwords.to_arrays())

    @classmethod
    def _from_container(cls, container: Container) -> "WordVectors":
        vocabulary = Vocabulary.from_container(container)
        matrix = container.map("matrix", np.float32, len(vocabulary), None)
        tokenizer = restore_tokenizer(container.params["tokenizer"])
        subwords = Subwords.from_container(container, mapped=True)
        return cls._from_parts(vocabulary, matrix, tokenizer)._with_subwords(subwords)

    @classmethod
    def from_word2vec(
        cls,
        path: StrPath,
        tokenizer: Tokenizer | str = "tweet",
        *,
        limit: int | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> "WordVectors":
        """Reads word2vec text or binary, GloVe, or fastText's `.vec`.

        A repeated word keeps its first vector, with a warning.

        Parameters
        ----------
        path : path, or "-" for standard input
            It may be compressed. The format is told from the content.
        tokenizer : {"tweet", "whitespace"} or TweetTokenizer, default="tweet"
            Words are kept as they are, so choose one that yields them.
        limit : int, optional
            Read only this many rows, from the first.
        encoding : str, default="utf-8"
            That of the words.
        errors : {"strict", "replace", "ignore", "backslashreplace"}, default="strict"
            What becomes of bytes that are not in that encoding, as in `bytes.decode`.

        Returns
        -------
        WordVectors
            In the file's order.
        """
        tokenizer = as_tokenizer(tokenizer)
        if limit is not None:
            check_integer("limit", limit, 1)
        check_choice("errors", errors, ["strict", "replace", "ignore", "backslashreplace"])
        if os.path.isfile(path) and is_container(path):
            raise ValueError(f"{path}: a saved file, not word2vec; open it with fastsub.load")
        return cls(*read_word2vec(path, limit, encoding, errors), tokenizer)

    def to_word2vec(self, path: StrPath, *, binary: bool = False) -> None:
        """Writes word2vec's format, in UTF-8. It has no place for the tokenizer.

        Parameters
        ----------
        path : path, or "-" for standard output
            It is compressed if its suffix is .gz, .bz2, .xz or .zst.
        binary : bool, default=False
            Write the numbers as float32, not as text. Both read back exactly.

        Raises
        ------
        ValueError
            If a word is empty, has ASCII white space, or is over 1 MiB.
        """
        write_word2vec(path, self.words, self._matrix, binary)

    @classmethod
    def from_gensim(
        cls, keyed_vectors: "KeyedVectors", tokenizer: Tokenizer | str = "tweet"
    ) -> "WordVectors":
        """Copies vectors from gensim.

        Parameters
        ----------
        keyed_vectors : gensim.models.KeyedVectors
            Of a trained model, its `wv`.
        tokenizer
            As for `from_word2vec`.

        Returns
        -------
        WordVectors
            In the order of `index_to_key`.
        """
        if not hasattr(keyed_vectors, "index_to_key"):
            raise TypeError("from_gensim needs KeyedVectors, such as a gensim model's `wv`")
        return cls(keyed_vectors.index_to_key, np.array(keyed_vectors.vectors), tokenizer)

    def to_gensim(self) -> "KeyedVectors":
        """Copies the vectors to gensim, which must be installed.

        Returns
        -------
        gensim.models.KeyedVectors
            The words and their vectors, without the tokenizer.
        """
        from gensim.models import KeyedVectors

        keyed_vectors = KeyedVectors(self.dim)
        keyed_vectors.add_vectors(self.words, self._matrix)
        return keyed_vectors


def _listed(terms: Query | Iterable[Query]) -> list[Query]:
    if isinstance(terms, str):
        return [terms]
    if isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "fiu":
        return [terms]
    return list(terms)


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / (np.linalg.norm(vector) or np.float32(1))
