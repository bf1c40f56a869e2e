"""A task's texts, tokenised once for every model that learns from them."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub._threads import map_in_threads
from fastsub.text.features import Features
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches
from fastsub.text.vocabulary import Vocabulary

_IDS_AT_ONCE = 1 << 19
_TEXTS_AT_ONCE = 8192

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

    def count(self, rows: Rows, n_ids: int) -> NDArray[np.int64]:
        """How often these texts have each id but -1."""
        counts, is_counted = np.zeros(1 + n_ids, np.int64), np.zeros(len(self.offsets) - 1, bool)
        is_counted[rows] = True
        for texts, ids, lengths in self.runs():
            counts += np.bincount(ids[is_counted[texts].repeat(lengths)] + 1, minlength=1 + n_ids)
        return counts[1:]

    def weighted_count(self, weights: NDArray[np.int64], n_ids: int) -> NDArray[np.float64]:
        """As `count`, of all the texts, but that each counts as often as its weight says."""
        counts = np.zeros(1 + n_ids)
        for texts, ids, lengths in self.runs():
            counts += np.bincount(ids + 1, weights[texts].repeat(lengths), 1 + n_ids)
        return counts[1:]

    def sum_of(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each text, the sum of `values[1 + id]`."""
        sums = [
            np.bincount(np.arange(len(texts)).repeat(lengths), values[ids + 1], len(texts))
            for texts, ids, lengths in self.runs()
        ]
        return np.concatenate(sums, dtype=float)

    def runs(self) -> Iterator[tuple[Rows, NDArray[np.int32], NDArray[np.int64]]]:
        """Some texts at a time, with their ids and their lengths."""
        for texts in filter(len, self.batches_from(0, _IDS_AT_ONCE)):
            offsets = self.offsets[texts[0] : texts[-1] + 2]
            yield texts, self.ids[offsets[0] : offsets[-1]], np.diff(offsets)

    def renumber(self, new_ids: NDArray[np.int32]) -> None:
        """In place. The last of `new_ids` is for -1."""
        for _, ids, _ in self.runs():
            ids[:] = new_ids[ids]

    def pieces(self, n_texts: int) -> list[NDArray[np.int32]]:
        """Views of the first texts' ids, each small enough to copy."""
        ids = self.ids[: self.offsets[n_texts]]
        return np.split(ids, range(_IDS_AT_ONCE, len(ids), _IDS_AT_ONCE))

    @classmethod
    def joined(cls, parts: Iterable[tuple[NDArray[np.int32], NDArray[np.int64]]]) -> "Examples":
        """Of the ids and the lengths of some runs of texts."""
        ids, lengths = array("i"), array("q", [0])  # these grow in place, so no id is held twice
        for own_ids, own_lengths in parts:
            ids.frombytes(own_ids.tobytes())
            lengths.frombytes(own_lengths.tobytes())
        return cls(np.frombuffer(ids, np.int32), np.cumsum(lengths))


@dataclass
class Dataset:
    """The training texts and then any validation texts, as ids of their own words."""

    vocabulary: Vocabulary  # commonest first
    tokens: Examples
    n_training: int
    n_threads: int = 1

    @classmethod
    def tokenize(
        cls,
        tokenizer: Tokenizer,
        training: Iterable[Text],
        held: Iterable[Text],
        n_threads: int = 1,
    ) -> "Dataset":
        """Reads the texts once, and keeps none."""
        counter, n_training = native.Counter(), 0

        def batches() -> Iterator[native.Texts]:
            nonlocal n_training
            for batch in pack_batches(training, tokenizer, _TEXTS_AT_ONCE):
                n_training += len(batch)
                yield batch
            yield from pack_batches(held, tokenizer, _TEXTS_AT_ONCE)

        def merged(
            own: native.Counter, ids: NDArray[np.int32], lengths: Rows
        ) -> tuple[NDArray[np.int32], Rows]:
            native.renumber(ids, counter.merge(own))
            return ids, lengths

        counted = map_in_threads(_count_words, batches(), n_threads)
        tokens = Examples.joined(starmap(merged, counted))
        utf8, offsets, _, ranks = counter.rank()
        native.renumber(tokens.ids, ranks)
        return cls(Vocabulary(utf8, offsets), tokens, n_training, n_threads)

    def __len__(self) -> int:
        return len(self.tokens.offsets) - 1

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Of each word, in the training texts."""
        return self.tokens.count(np.arange(self.n_training), len(self.vocabulary))

    def texts(self, rows: Rows) -> native.Source:
        tokens = self.tokens
        return native.TokenizedTexts(self.vocabulary.index, tokens.ids, tokens.offsets, rows)

    def encode(self, features: Features, keeps_unknown: bool = True) -> Examples:
        compiled = features.compiled  # made once, before the threads would race to

        def encode(texts: native.Source) -> tuple[NDArray[np.int32], Rows]:
            ids, offsets = compiled.encode(texts)
            return (ids, np.diff(offsets)) if keeps_unknown else known_ids(ids, offsets)

        batches = map(self.texts, self.tokens.batches(np.arange(len(self))))
        return Examples.joined(map_in_threads(encode, batches, self.n_threads))

    def check_not_empty(self) -> None:
        if not self.counts.any():
            raise ValueError("every text is empty")


def known_ids(ids: NDArray[np.int32], offsets: Rows) -> tuple[NDArray[np.int32], Rows]:
    """The ids but -1, and how many of those each text has."""
    places = np.flatnonzero(ids >= 0)
    return ids[places], np.diff(places.searchsorted(offsets))


def _count_words(texts: native.Texts) -> tuple[native.Counter, NDArray[np.int32], Rows]:
    counter = native.Counter(vector_lanes())
    return counter, *counter.add_texts(texts)
