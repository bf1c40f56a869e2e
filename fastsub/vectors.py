"""Word vectors: what training gives, and what classifiers are built on."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import all_finite, check_choice, check_integer
from fastsub.io import signatures
from fastsub.io.atomic import StrPath
from fastsub.io.container import Arrays, Container, write_container
from fastsub.io.unpacking import kind_of_file
from fastsub.io.word2vec import read_word2vec, write_word2vec
from fastsub.text.subwords import Subwords
from fastsub.text.tokenizer import (
    Text,
    Tokenizer,
    as_tokenizer,
    describe_tokenizer,
    restore_tokenizer,
)
from fastsub.text.vector_lookup import VectorLookup
from fastsub.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from fastsub.text.corpus import Corpus

Query = str | NDArray[Any]


class WordVectors(VectorLookup):
    """A vector for each word, and the tokenizer that turns text into those words.

    A word is looked up as it is given, and then in the tokenizer's normal form. So "PARIS" finds
    "paris" or, if the vectors lack that, "Paris". Vectors that were trained with sub-words answer
    for other words too, from their character n-grams.

    Parameters
    ----------
    words : iterable of str
        Each must occur once.
    matrix : array-like of shape (n_words, dim)
        A row of finite numbers for each word. It is not copied if it is contiguous float32.
        The first search for neighbours makes it read-only, since the rows' lengths are kept.
    tokenizer : {"tweet", "whitespace"} or TweetTokenizer, default="tweet"
        It cuts texts for `embed`, and for the models that are built on the vectors.
    """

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

    def __repr__(self) -> str:
        return f"<WordVectors of {len(self):,} words, {self.dim} dimensions>"

    def __sklearn_clone__(self) -> "WordVectors":
        """A grid search shares the vectors, and never copies them."""
        return self

    @cached_property
    def _norms(self) -> NDArray[np.float32]:
        """A zero vector counts as length 1, so that its cosine with anything is 0."""
        norms: NDArray[np.float32] = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix))
        norms[norms == 0] = 1
        self._matrix.flags.writeable = False  # a change would leave these stale
        return norms

    def most_similar(
        self,
        positive: Query | Iterable[Query] = (),
        *,
        negative: Query | Iterable[Query] = (),
        topn: int = 10,
        limit: int | None = None,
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
        limit : int, optional
            Search only this many of the first words, which are usually the commonest. The query
            may have any.

        Returns
        -------
        list of (str, float)
            Words and their cosines, the nearest first. The words of the query are left out. A
            query of all zeros has no direction, so it gives an empty list.

        Raises
        ------
        KeyError
            If a word is unknown, and has no known n-gram.
        """
        self._check_file()
        check_integer("topn", topn, 1)
        if limit is not None:
            check_integer("limit", limit, 1)
        terms = [(1, term) for term in _listed(positive)] + [
            (-1, term) for term in _listed(negative)
        ]
        if not terms:
            raise ValueError("most_similar needs a word or a vector")
        query = _unit(np.sum([sign * _unit(self._vector(term)) for sign, term in terms], axis=0))
        if not query.any():
            return []
        cosines = self._matrix[:limit] @ query / self._norms[:limit]
        asked = {self._find(term) for _, term in terms if isinstance(term, str)}
        n_best = min(topn + len(asked), len(cosines))
        best = np.sort(np.argpartition(-cosines, n_best - 1)[:n_best])
        ranked = [i for i in best[np.argsort(-cosines[best], kind="stable")] if i not in asked]
        return [(self._vocabulary[i], float(cosines[i])) for i in ranked[:topn]]

    def analogy(
        self, a: str, b: str, c: str, *, topn: int = 10, limit: int | None = None
    ) -> list[tuple[str, float]]:
        """Finds the words that are to `c` as `b` is to `a`.

        Parameters
        ----------
        a, b, c : str
            The query is `b - a + c`.
        topn, limit
            As for `most_similar`.

        Returns
        -------
        list of (str, float)
            Other words and their cosines with the query, the nearest first.

        Raises
        ------
        KeyError
            If a word is unknown, and has no known n-gram.
        """
        return self.most_similar([b, c], negative=a, topn=topn, limit=limit)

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
            If a word is unknown, and has no known n-gram.
        """
        return float(_unit(self._vector(first)) @ _unit(self._vector(second)))

    def _vector(self, term: Query) -> NDArray[np.float32]:
        if isinstance(term, str):
            if not self._answers(term):
                raise KeyError(f"{term!r} has no vector")
            return self[term]
        vector = np.asarray(term, np.float32)
        if vector.shape != (self.dim,) or not all_finite(vector):
            raise ValueError(f"a query must be a word, or a vector of {self.dim} finite numbers")
        return vector

    def save(self, path: StrPath) -> None:
        """Saves the words, the vectors, any sub-words and the tokenizer, for `fastsub.load`.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        params = {"exact_look_up": True} if self._has_exact_look_up else {}
        self._save_in(path, "vectors", params, {})

    def _save_in(self, path: StrPath, kind: str, params: dict[str, Any], arrays: Arrays) -> None:
        """Saves these vectors as part of a model, beside its parameters and arrays."""
        params = {**params, "tokenizer": describe_tokenizer(self.tokenizer)}
        ngrams = self._subwords.to_arrays() if self._subwords else {}
        arrays = {**arrays, "matrix": self._matrix, **self._vocabulary.to_arrays(), **ngrams}
        write_container(path, kind, params, arrays)

    @classmethod
    def _from_container(cls, container: Container) -> "WordVectors":
        vocabulary = Vocabulary.from_container(container)
        matrix = container.read_or_map("matrix", np.float32, len(vocabulary), None)
        subwords = Subwords.from_container(container)
        weights = [matrix, subwords.matrix] if subwords else [matrix]
        if not container.mmap and not all(map(all_finite, weights)):
            raise ValueError("its weights are damaged")
        tokenizer = restore_tokenizer(container.params["tokenizer"])
        vectors = cls._from_parts(vocabulary, matrix, tokenizer)._with_subwords(subwords)
        vectors._has_exact_look_up = bool(container.params.get("exact_look_up"))
        return vectors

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
            It cuts texts for `embed` and for models. The words are kept as they are.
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
        if kind_of_file(path) == signatures.SAFETENSORS:
            raise ValueError(f"{path}: a saved file, not word2vec; open it with fastsub.load")
        return cls(*read_word2vec(path, limit, encoding, errors), tokenizer)

    def to_word2vec(self, path: StrPath, *, binary: bool = False) -> None:
        """Writes word2vec's format, in UTF-8. It has no place for the tokenizer or sub-words.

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
        write_word2vec(path, self.words, self.matrix, binary)

    @classmethod
    def from_gensim(
        cls, keyed_vectors: "KeyedVectors", tokenizer: Tokenizer | str = "tweet"
    ) -> "WordVectors":
        """Copies vectors from gensim.

        Parameters
        ----------
        keyed_vectors : gensim.models.KeyedVectors
            Of a trained model, its `wv`. That of a `FastText` brings its sub-words.
        tokenizer
            As for `from_word2vec`.

        Returns
        -------
        WordVectors
            In the order of `index_to_key`.
        """
        if not hasattr(keyed_vectors, "index_to_key"):
            raise TypeError("from_gensim needs KeyedVectors, such as a gensim model's `wv`")
        vectors = cls(keyed_vectors.index_to_key, np.array(keyed_vectors.vectors), tokenizer)
        if not getattr(keyed_vectors, "bucket", 0):
            return vectors
        lengths = max(keyed_vectors.min_n, 1), keyed_vectors.max_n
        ngram_rows = np.array(keyed_vectors.vectors_ngrams, np.float32)
        return vectors._with_subwords(Subwords(lengths, ngram_rows))

    @classmethod
    def from_transformer(
        cls,
        name: StrPath,
        texts: "Iterable[Text] | Corpus | None" = None,
        *,
        tokenizer: Tokenizer | str = "tweet",
        min_count: int = 1,
        limit: int | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> "WordVectors":
        """Gives each word the vector that a sentence encoder gives it as a whole text.

        It needs the `transformers` extra, and runs on the CPU. The result needs neither.

        Parameters
        ----------
        name : str or path
            A model on the Hugging Face Hub, or its folder. One that names no pooling gets
            the mean. None of a model's code is run.
        texts : iterable of str or of lists of str, or Corpus, optional
            Their words are encoded, beside the whole words of the model's vocabulary.
        tokenizer : {"tweet", "whitespace"} or TweetTokenizer, default="tweet"
            It cuts the texts, and spells the model's words. A `Corpus` brings its tokenizer.
        min_count : int, default=1
            How often a word of the texts must occur.
        limit : int, optional
            Take only this many of the model's words, from the first; 0 for none.
        n_threads : int, optional
            The default is the cores that this process may use.
        verbose : bool, default=False
            Show progress bars.

        Returns
        -------
        WordVectors
            The words of the texts, the commonest first, and then the model's others in its order.
        """
        from fastsub.text.transformer import encode_vocabulary

        words, matrix, tokenizer = encode_vocabulary(
            name,
            texts,
            tokenizer=tokenizer,
            min_count=min_count,
            limit=limit,
            n_threads=n_threads,
            verbose=verbose,
        )
        return cls(words, matrix, tokenizer)

    def to_gensim(self) -> "KeyedVectors":
        """Copies the vectors to gensim, which must be installed.

        Returns
        -------
        gensim.models.KeyedVectors
            The words and their vectors, without the tokenizer or sub-words.
        """
        from gensim.models import KeyedVectors

        keyed_vectors = KeyedVectors(self.dim)
        keyed_vectors.add_vectors(self.words, self.matrix)
        return keyed_vectors


def _listed(terms: Query | Iterable[Query]) -> list[Query]:
    if isinstance(terms, str):
        return [terms]
    if isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "fiu":
        return [terms]
    return list(terms)


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / (np.linalg.norm(vector) or np.float32(1))
