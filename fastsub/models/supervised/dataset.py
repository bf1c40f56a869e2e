"""A task's texts, tokenised once for every model that learns from them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.text.features import Features
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches
from fastsub.text.vocabulary import Vocabulary

LOW_COVERAGE = 0.9
_IDS_AT_ONCE = 1 << 22

Rows = NDArray[np.int64]


@dataclass
class Examples:
    """Text `i` is `ids[offsets[i]:offsets[i + 1]]`, where -1 is an unknown feature."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def places(self, rows: Rows) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where these texts' tokens are among all, and the texts' lengths."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        shifts = starts - np.cumsum(lengths) + lengths
        return np.arange(lengths.sum()) + shifts.repeat(lengths), lengths

    def batches_from(self, first: int, n_tokens: int) -> list[Rows]:
        """The rows from `first` on, in runs of about that many tokens, which bounds memory."""
        return self.batches(np.arange(first, len(self.offsets) - 1), n_tokens)

    def batches(self, rows: Rows, n_tokens: int = _IDS_AT_ONCE) -> list[Rows]:
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return np.split(rows, np.flatnonzero(np.diff((lengths.cumsum() - lengths) // n_tokens)) + 1)

    def count(self, rows: Rows, n_ids: int, weights: NDArray[np.integer] | None = None) -> Rows:
        """How often these texts, each as many times as its weight, have each id but -1."""
        counts = np.zeros(1 + n_ids, np.int64)
        for batch in self.batches(rows):
            places, lengths = self.places(batch)
            repeats = None if weights is None else weights[batch].repeat(lengths)
            counts += np.bincount(self.ids[places] + 1, repeats, len(counts)).astype(np.int64)
        return counts[1:]


@dataclass
class Dataset:
    """The training texts and then any validation texts, as ids of their own words."""

    vocabulary: Vocabulary  # commonest first
    tokens: Examples
    n_training: int

    @classmethod
    def tokenize(cls, tokenizer: Tokenizer, training: list[Text], held: list[Text]) -> "Dataset":
        counter, batches = native.Counter(), pack_batches(chain(training, held), tokenizer)
        parts = [(np.empty(0, np.int32), np.zeros(1, np.int64)), *map(counter.add_texts, batches)]
        ids, lengths = map(np.concatenate, zip(*parts, strict=True))
        utf8, offsets, _, ranks = counter.rank()
        native.renumber(ids, ranks)
        return cls(Vocabulary(utf8, offsets), Examples(ids, lengths.cumsum()), len(training))

    def __len__(self) -> int:
        return len(self.tokens.offsets) - 1

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Of each word, in the training texts."""
        return self.tokens.count(np.arange(self.n_training), len(self.vocabulary))

    def texts(self, rows: Rows) -> native.Source:
        tokens = self.tokens
        return native.TokenizedTexts(self.vocabulary.index, tokens.ids, tokens.offsets, rows)

    def encode(self, features: Features) -> Examples:
        return Examples(*features.encode(self.texts(np.arange(len(self)))))

    def check_not_empty(self) -> None:
        if not self.counts.any():
            raise ValueError("every text is empty")

    def measure_coverage(self, known: Vocabulary, stacklevel: int) -> float:
        """The share of the training tokens that are known. It warns if that is low."""
        self.check_not_empty()
        misses = self.counts * (known.ids_of(self.vocabulary) < 0)
        coverage = float((self.counts - misses).sum() / self.counts.sum())
        if coverage < LOW_COVERAGE:
            commonest: Iterable[int] = np.argsort(-misses, kind="stable")[:8]
            warnings.warn(
                f"only {coverage:.1%} of the tokens have a vector; the commonest misses are "
                f"{[self.vocabulary[i] for i in commonest if misses[i]]}. Do the vectors' "
                "tokenizer and letter case match their words?",
                stacklevel=stacklevel,
            )
        return coverage
