"""The words that a task uses, in a small table of their own that training may change."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastsub.models.examples import Examples
from fastsub.models.negation import Negators, find_scopes
from fastsub.text.tokenizer import Text
from fastsub.text.vocabulary import Vocabulary
from fastsub.vectors import WordVectors

UPDATES = ("none", "all", "oov")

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
    rows: Floats
    first_trained: int  # the rows before it stay fixed

    @classmethod
    def encode(
        cls,
        vectors: WordVectors,
        texts: list[Text],
        held_texts: list[Text],
        update: str,
        negators: Negators = None,
    ) -> tuple["Lexicon", Examples]:
        """Returns it with both lists of texts, whose ids are its rows."""
        vocabulary = vectors._vocabulary if update == "none" else _with_new_words(vectors, texts)
        scopes = find_scopes(negators, vocabulary, vectors.tokenizer)
        examples = Examples.encode(texts + held_texts, vocabulary, vectors.tokenizer, scopes)
        negates = bool(np.any(examples.ids[: examples.offsets[len(texts)]] >= len(vocabulary)))
        is_known = examples.ids >= 0
        halves, words = np.divmod(examples.ids[is_known], len(vocabulary))
        forms, examples.ids[is_known] = np.unique(2 * words + halves * negates, return_inverse=True)
        used, is_negated = np.divmod(forms, 2)

        n_old = int(used.searchsorted(len(vectors)))
        blocks = np.zeros((len(used), 1 + negates, vectors.dim), np.float32)
        blocks[np.arange(n_old), is_negated[:n_old]] = vectors.matrix[used[:n_old]]
        rows = blocks.reshape(len(used), (1 + negates) * vectors.dim)
        words_known = vectors, vocabulary, scopes if negates else None
        return cls(*words_known, used, is_negated, rows, 0 if update == "all" else n_old), examples

    @property
    def trained_ids(self) -> NDArray[np.int32]:
        """Of the rows that are trained, as a predictor numbers them."""
        return (self.used + len(self.vocabulary) * self.is_negated)[self.first_trained :]

    @property
    def is_trained(self) -> bool:
        return self.first_trained < len(self.rows)

    def has_vector(self, ids: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Whether each of these rows came from the caller's vectors."""
        return (ids >= 0) & (ids < self.used.searchsorted(len(self.vectors)))

    def vectors_with(self, rows: Floats) -> WordVectors:
        """All the vectors, with these trained rows in their places."""
        if not self.is_trained:
            return self.vectors
        matrix = np.zeros((len(self.vocabulary), self.vectors.dim), np.float32)
        matrix[: len(self.vectors)], matrix[self.used] = self.vectors.matrix, rows
        return WordVectors._from_parts(self.vocabulary, matrix, self.vectors.tokenizer)


def _with_new_words(vectors: WordVectors, texts: list[Text]) -> Vocabulary:
    tokens = set().union(*vectors.tokenizer.tokenize_many(texts))
    new_words = sorted(token for token in tokens if vectors._vocabulary.index.find(token) < 0)
    return Vocabulary.from_words(vectors.words + new_words)
