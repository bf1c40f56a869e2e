"""The words that a task uses, in a small table of their own that training may change."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastsub.models.supervised.examples import Examples
from fastsub.models.supervised.negation import Negators, find_scopes
from fastsub.text.tokenizer import Text
from fastsub.text.vocabulary import Vocabulary
from fastsub.vectors import WordVectors

Floats = NDArray[np.float32]


@dataclass
class Lexicon:
    """Row `i` is a copy of the vector of word `used[i]`, so the caller's vectors never change.

    If embeddings are updated, training words with no vector join the vocabulary, at zero.

    With negation, a row is twice as wide. A negated word has its vector in the second half, and
    any other in the first, so that the kernels learn two projections without knowing it.
    """

    vectors: WordVectors
    vocabulary: Vocabulary
    scopes: NDArray[np.uint8] | None  # of negation, if any training word is negated
    used: NDArray[np.int32]
    is_negated: NDArray[np.int32]
    counts: NDArray[np.int64]  # in the training texts
    rows: Floats
    first_trained: int  # the rows before it stay fixed

    @classmethod
    def encode(
        cls,
        vectors: WordVectors,
        texts: list[Text],
        held_texts: list[Text],
        update: str,
        min_count: int = 1,
        negators: Negators = None,
    ) -> tuple["Lexicon", Examples]:
        """Returns it with both lists of texts, whose ids are its rows.

        A row is trained if `update` allows that, and `texts` use it `min_count` times.
        """
        vocabulary = vectors._vocabulary
        if update != "none":
            vocabulary = _with_new_words(vectors, texts, min_count)
        scopes = find_scopes(negators, vocabulary, vectors.tokenizer)
        examples = Examples.encode(texts + held_texts, vocabulary, vectors.tokenizer, scopes)
        training = examples.ids[: examples.offsets[len(texts)]]
        negates = bool(np.any(training >= len(vocabulary)))
        is_known = examples.ids >= 0
        halves, words = np.divmod(examples.ids[is_known], len(vocabulary))
        forms, ids = np.unique(2 * words + halves * negates, return_inverse=True)
        counts = np.bincount(ids[: np.sum(training >= 0)], minlength=len(forms))
        is_trained = (counts >= min_count) & ((update == "all") | (forms >= 2 * len(vectors)))
        order = np.argsort(is_trained, kind="stable")
        examples.ids[is_known] = np.argsort(order)[ids]
        used, is_negated = np.divmod(forms[order], 2)

        old = np.flatnonzero(used < len(vectors))
        blocks = np.zeros((len(used), 1 + negates, vectors.dim), np.float32)
        blocks[old, is_negated[old]] = vectors.matrix[used[old]]
        rows = blocks.reshape(len(used), (1 + negates) * vectors.dim)
        words_known = vectors, vocabulary, scopes if negates else None
        first_trained = int(np.sum(~is_trained))
        return cls(*words_known, used, is_negated, counts[order], rows, first_trained), examples

    @property
    def trained_ids(self) -> NDArray[np.int32]:
        """Of the rows that are trained, as a predictor numbers them."""
        return (self.used + len(self.vocabulary) * self.is_negated)[self.first_trained :]

    @property
    def is_trained(self) -> bool:
        return self.first_trained < len(self.rows)

    def has_vector(self, ids: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Whether each of these rows came from the caller's vectors."""
        return np.append(self.used < len(self.vectors), False)[ids]

    def moved_rows(self) -> NDArray[np.int64]:
        """Those that are trained, and started from one of the caller's vectors."""
        trained = self.used[self.first_trained :]
        return self.first_trained + np.flatnonzero(trained < len(self.vectors))

    def vectors_with(self, rows: Floats) -> WordVectors:
        """All the vectors, with these trained rows in their places."""
        if not self.is_trained:
            return self.vectors
        matrix = np.zeros((len(self.vocabulary), self.vectors.dim), np.float32)
        matrix[: len(self.vectors)], matrix[self.used] = self.vectors.matrix, rows
        return WordVectors._from_parts(self.vocabulary, matrix, self.vectors.tokenizer)


def _with_new_words(vectors: WordVectors, texts: list[Text], min_count: int) -> Vocabulary:
    counts = Counter(chain.from_iterable(vectors.tokenizer.tokenize_many(texts)))
    find = vectors._vocabulary.index.find
    new_words = sorted(word for word, n in counts.items() if n >= min_count and find(word) < 0)
    return Vocabulary.from_words(vectors.words + new_words)
