"""Texts as word ids, and how many of their tokens have a vector."""

import warnings
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.text.tokenizer import Text, Tokenizer
from fastsub.text.vocabulary import Vocabulary

LOW_COVERAGE = 0.9
_TEXTS_SEARCHED_FOR_MISSES = 20_000


@dataclass
class Examples:
    """Text `i` is `ids[offsets[i]:offsets[i + 1]]`, where -1 is a word with no vector."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def encode(
        cls,
        texts: list[Text],
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        scopes: NDArray[np.uint8] | None = None,
    ) -> "Examples":
        return cls(*vocabulary.index.encode(native.Texts(texts, tokenizer._rules), scopes))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def places(self, rows: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where these texts' tokens are among all, and the texts' lengths."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        shifts = starts - np.cumsum(lengths) + lengths
        return np.arange(lengths.sum()) + shifts.repeat(lengths), lengths

    def batches_from(self, first: int, n_tokens: int) -> list[NDArray[np.int64]]:
        """The rows from `first` on, in runs of about that many tokens, which bounds memory."""
        cuts = np.flatnonzero(np.diff(self.offsets[first:-1] // n_tokens)) + 1
        return np.split(np.arange(first, len(self.offsets) - 1), cuts)


def measure_coverage(
    texts: list[Text], is_known: NDArray[np.bool_], tokenizer: Tokenizer, stacklevel: int
) -> float:
    """`is_known` says of each token of `texts` whether it has a vector."""
    if not len(is_known):
        raise ValueError("every text is empty")
    coverage = float(is_known.mean())
    if coverage < LOW_COVERAGE:
        sample = tokenizer.tokenize_many(texts[:_TEXTS_SEARCHED_FOR_MISSES])
        tokens = (token for text in sample for token in text)
        misses = Counter(token for token, known in zip(tokens, is_known, strict=False) if not known)
        warnings.warn(
            f"only {coverage:.1%} of the tokens have a vector; the commonest misses are "
            f"{[token for token, _ in misses.most_common(8)]}. Do the vectors' tokenizer and "
            "letter case match their words?",
            stacklevel=stacklevel,
        )
    return coverage
