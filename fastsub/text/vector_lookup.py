"""The part of `WordVectors` that finds the vector of a word, or of a text."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._limits import MAX_VECTOR_DIM
from fastsub._native import text as native
from fastsub.io.mapped import check_mapped
from fastsub.text.normal_forms import NormalForms, find_normal_forms, keeping_case
from fastsub.text.subwords import Subwords
from fastsub.text.tokenizer import Text, Tokenizer, as_tokenizer, raw_batches
from fastsub.text.vocabulary import Vocabulary

Self = TypeVar("Self", bound="VectorLookup")


class VectorLookup:
    """A vocabulary with a row for each word, a tokenizer, and perhaps sub-words."""

    _subwords: Subwords | None = None
    _normal_forms: NormalForms | None = None
    # A word of a fastText model has the vector that fastText gives it, so it is never normalised.
    _has_exact_look_up = False

    @classmethod
    def _from_parts(
        cls: type[Self], vocabulary: Vocabulary, matrix: NDArray[np.float32], tokenizer: Tokenizer
    ) -> Self:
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
        self._vocabulary, self._matrix, self._tokenizer = vocabulary, matrix, tokenizer

    def _with_subwords(self: Self, subwords: Subwords | None) -> Self:
        """These same vectors, with n-grams that answer for the words outside the vocabulary."""
        if subwords is not None and subwords.dim != self.dim:
            raise ValueError(f"its n-grams have {subwords.dim} dimensions, and not {self.dim}")
        vectors = self._from_parts(self._vocabulary, self._matrix, self.tokenizer)
        vectors._subwords = subwords
        return vectors

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer as an object, even if it was given by name. It may be set."""
        return self._tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: Tokenizer | str) -> None:
        self._tokenizer = as_tokenizer(tokenizer)
        self._normal_forms, self._has_exact_look_up = None, False

    @property
    def words(self) -> list[str]:
        """The words, as a list in the order of the rows."""
        return self._vocabulary.words

    @property
    def matrix(self) -> NDArray[np.float32]:
        """The vectors themselves, not a copy: float32, of shape (n_words, dim)."""
        self._check_file()
        return self._matrix

    def _check_file(self) -> None:
        """For whatever reads all the rows. Only a look-up of some words leaves the file unread."""
        check_mapped(self._matrix, *[self._subwords.matrix] if self._subwords else [])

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

    def __getitem__(self, word: str | Iterable[str]) -> NDArray[np.float32]:
        """`vectors[word]`, or `vectors[list of words]`.

        Parameters
        ----------
        word : str, or iterable of str
            One token, or several.

        Returns
        -------
        float32 ndarray of shape (dim,) or (n_words, dim)
            A copy of each one's row. With sub-words, an unknown word has the mean of its known
            n-grams' rows, or zeros if it has none.

        Raises
        ------
        KeyError
            If a word is unknown, and there are no sub-words.
        """
        if isinstance(word, str):
            row: NDArray[np.float32] = (
                self._matrix[found].copy() if (found := self._find(word)) >= 0 else self[[word]][0]
            )
            return row
        if not isinstance(word, Iterable):
            raise TypeError(f"expected a word or a list of words, not {word!r:.50}")
        words = list(word)
        ids, rows = self._look_up(words)
        if self._subwords is None and ids.min(initial=0) < 0:
            raise KeyError(f"{words[ids.argmin()]!r} has no vector")
        return rows

    def __getstate__(self) -> dict[str, Any]:
        self._check_file()
        return vars(self)

    def _find_normal_forms(self) -> NormalForms:
        if self._normal_forms is None:
            self._normal_forms = find_normal_forms(self._vocabulary, self.tokenizer)
        return self._normal_forms

    def _for_tokenizer(self: Self) -> Self:
        """The same rows, with the words spelled as the tokens that should find them.

        A model calls it once, as it starts to fit, and then matches tokens and words exactly.
        """
        forms = self._find_normal_forms()
        if forms.tokens is self._vocabulary:
            return self
        vectors = self._with_rows(forms.tokens, self._matrix)
        vectors._normal_forms = forms
        return vectors

    def _find(self, word: str) -> int:
        found = self._vocabulary.index.find(word)
        if found >= 0 or self._has_exact_look_up:
            return found
        return self._find_normal_forms().tokens.index.find(self.tokenizer.normalize(word))

    def _answers(self, word: str) -> bool:
        """Whether the word has a vector: a row, or an n-gram that is known."""
        return word in self or (self._subwords is not None and bool(self[word].any()))

    def _look_up(self, words: list[str]) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Each word's id or -1, and its vector or zeros."""
        packed = Vocabulary.from_words(words, "surrogatepass")
        if self._has_exact_look_up:
            return self._vocabulary.ids_of(packed), self._rows_of(packed)
        return self._look_up_normalizing(packed, words)

    def _look_up_normalizing(
        self, packed: Vocabulary, words: list[str]
    ) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        ids = self._vocabulary.ids_of(packed)
        rows, missed = self._matrix[ids], np.flatnonzero(ids < 0)
        if len(missed):
            normal = self._for_tokenizer()
            tokens = Vocabulary.from_words(
                self.tokenizer([words[i] for i in missed]), "surrogatepass"
            )
            ids[missed], rows[missed] = normal._vocabulary.ids_of(tokens), normal._rows_of(tokens)
        return ids, rows

    def _rows_of(self, words: Vocabulary) -> NDArray[np.float32]:
        """The vector of each word just as it is spelled, or zeros."""
        ids = self._vocabulary.ids_of(words)
        rows, unknown = self._matrix[ids], np.flatnonzero(ids < 0)
        rows[unknown] = self._subwords.vectors(words.take(unknown)) if self._subwords else 0
        return rows

    def _covering(self: Self, words: Vocabulary) -> Self:
        """With a row more for each of these words that only the sub-words have a vector for.

        Every model of labels is trained on these.
        """
        if self._subwords is None:
            return self
        unknown = words.take(np.flatnonzero(self._vocabulary.ids_of(words) < 0))
        rows, counts = self._subwords.vectors_and_counts(unknown)
        if not len(new := np.flatnonzero(counts)):
            return self
        vocabulary = self._vocabulary.followed_by(unknown.take(new))
        return self._with_rows(vocabulary, np.vstack([self.matrix, rows[new]]))

    def _with_rows(self: Self, vocabulary: Vocabulary, matrix: NDArray[np.float32]) -> Self:
        """Other words or rows, with this tokenizer and these sub-words."""
        return self._from_parts(vocabulary, matrix, self.tokenizer)._with_subwords(self._subwords)

    def embed(self, texts: Iterable[Text]) -> NDArray[np.float32]:
        """Gives each text the mean of its tokens' vectors.

        Each token is looked up as it was written, and then in its normal form. A token that is
        unknown, and has no known n-gram, does not count. Chinese or Japanese characters that spell
        a longer word of the vocabulary count as that word.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string, which the tokenizer cuts, or a list of tokens. They may be a column
            of Arrow, pandas, polars or `datasets`, in which a missing value is an empty text.

        Returns
        -------
        float32 ndarray of shape (n_texts, dim)
            A row is zeros if none of its tokens has a vector.
        """
        if self._find_normal_forms().is_every_word_normal:
            means = map(self._embed_batch, raw_batches(texts, self.tokenizer))
        else:
            means = map(self._embed_cased_batch, raw_batches(texts, keeping_case(self.tokenizer)))
        return np.vstack([self._matrix[:0], *means])

    def _embed_batch(self, batch: native.RawTexts) -> NDArray[np.float32]:
        subwords = self._subwords.compiled if self._subwords else None
        return native.mean_vectors(
            batch, self._vocabulary.index, self._matrix, subwords, self._joined()
        )

    def _embed_cased_batch(self, batch: native.RawTexts) -> NDArray[np.float32]:
        """Looks up each distinct token once, so that "Apple" and "apple" keep their two vectors."""
        counter = native.Counter()
        counter.add_texts(batch)
        tokens = Vocabulary(*counter.rank()[:2])
        ids, rows = self._look_up_normalizing(tokens, tokens.words)
        found = np.flatnonzero((ids >= 0) | rows.any(axis=1))
        return native.mean_vectors(
            batch, tokens.take(found).index, rows[found], None, self._joined()
        )

    def _joined(self) -> tuple[native.WordIndex, NDArray[np.float32]] | None:
        """Where to find the Chinese and Japanese words that the tokenizer cuts into characters."""
        return (self._vocabulary.index, self._matrix) if len(self.tokenizer("中文")) > 1 else None
