"""A task's texts, tokenised once for every model that learns from them."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub._threads import map_in_threads
from fastsub.text.copies import Fingerprints, find_originals
from fastsub.text.features import Evidence, EvidenceRule, Features
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches
from fastsub.text.vocabulary import Vocabulary

_IDS_AT_ONCE = 1 << 19
_TEXTS_AT_ONCE = 8192

Indices = NDArray[np.int64]


@dataclass
class Examples:
    """Text `i` is `ids[offsets[i]:offsets[i + 1]]`, where -1 is an unknown feature."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def places(self, rows: Indices) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where these texts' tokens are among all, and the texts' lengths."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        shifts = starts - np.cumsum(lengths) + lengths
        return np.arange(lengths.sum()) + shifts.repeat(lengths), lengths

    def batches_from(self, first: int, n_tokens: int) -> list[Indices]:
        """The rows from `first` on, in runs of about that many tokens, which bounds memory."""
        return self.batches(np.arange(first, len(self.offsets) - 1), n_tokens)

    def batches(self, rows: Indices, n_tokens: int = _IDS_AT_ONCE) -> list[Indices]:
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return np.split(rows, np.flatnonzero(np.diff((lengths.cumsum() - lengths) // n_tokens)) + 1)

    def count(self, rows: Indices, n_ids: int) -> NDArray[np.int64]:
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

    def runs(self) -> Iterator[tuple[Indices, NDArray[np.int32], NDArray[np.int64]]]:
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
        for more_ids, more_lengths in parts:
            ids.frombytes(more_ids.tobytes())
            lengths.frombytes(more_lengths.tobytes())
        return cls(np.frombuffer(ids, np.int32), np.cumsum(lengths))


@dataclass
class Dataset:
    """The training texts and then any validation texts, as ids of the words that they use."""

    vocabulary: Vocabulary  # commonest first; any surface features are among its words
    tokens: Examples
    fingerprints: Fingerprints
    n_training: int
    n_threads: int = 1

    @classmethod
    def tokenize(
        cls,
        tokenizer: Tokenizer,
        training: Iterable[Text],
        held: Iterable[Text],
        n_threads: int = 1,
        reads_surface: bool = False,
    ) -> "Dataset":
        """Reads the texts once, and keeps none."""
        counter, n_training, fingerprints = native.Counter(), 0, [np.empty((0, 4), np.uint64)]

        def batches() -> Iterator[native.Texts]:
            nonlocal n_training
            for batch in pack_batches(training, tokenizer, _TEXTS_AT_ONCE):
                n_training += len(batch)
                yield batch
            yield from pack_batches(held, tokenizer, _TEXTS_AT_ONCE)

        def merged(
            part: native.Counter, ids: NDArray[np.int32], lengths: Indices, prints: Fingerprints
        ) -> tuple[NDArray[np.int32], Indices]:
            native.renumber(ids, counter.merge(part))
            fingerprints.append(prints)
            return ids, lengths

        counted = map_in_threads(partial(_count_words, reads_surface), batches(), n_threads)
        tokens = Examples.joined(starmap(merged, counted))
        utf8, offsets, _, ranks = counter.rank()
        native.renumber(tokens.ids, ranks)
        vocabulary = Vocabulary(utf8, offsets)
        return cls(vocabulary, tokens, np.vstack(fingerprints), n_training, n_threads)

    def __len__(self) -> int:
        return len(self.tokens.offsets) - 1

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Of each word, in the training texts. A surface feature is no word, and has 0."""
        utf8, offsets = self.vocabulary.utf8, self.vocabulary.offsets
        is_surface = (utf8[offsets[:-1]] == native.SURFACE_MARK) & (np.diff(offsets) > 0)
        counts = self.tokens.count(np.arange(self.n_training), len(self.vocabulary))
        return np.where(is_surface, 0, counts)

    @cached_property
    def originals(self) -> Indices:
        """For each text, the first of its copies."""
        return find_originals(self.fingerprints)

    @cached_property
    def is_public(self) -> NDArray[np.bool_]:
        """Whether a model may store each word: two training texts, not copies, must have it.

        Any other could be one person's address, number or key.
        """

        def uses() -> Iterator[tuple[NDArray[np.int32], Indices]]:
            for texts, ids, lengths in self.tokens.runs():
                n_ids = lengths[texts < self.n_training].sum()
                yield ids[:n_ids], self.originals[texts].repeat(lengths)[:n_ids]

        some_user = np.zeros(len(self.vocabulary), np.int64)
        has_another = np.zeros(len(self.vocabulary), bool)
        for ids, users in uses():
            some_user[ids] = users
        for ids, users in uses():
            has_another[ids[some_user[ids] != users]] = True
        return has_another & (self.counts > 0)

    @property
    def public_words(self) -> Vocabulary:
        return self.vocabulary.take(np.flatnonzero(self.is_public))

    def texts(self, rows: Indices) -> native.Source:
        tokens = self.tokens
        return native.TokenizedTexts(self.vocabulary.index, tokens.ids, tokens.offsets, rows)

    def encode(self, features: Features, keeps_unknown: bool = True) -> Examples:
        compiled = features.compiled  # made once, before the threads would race to

        def encode(texts: native.Source) -> tuple[NDArray[np.int32], Indices]:
            ids, offsets = compiled.encode(texts)
            return (ids, np.diff(offsets)) if keeps_unknown else known_ids(ids, offsets)

        batches = map(self.texts, self.tokens.batches(np.arange(len(self))))
        return Examples.joined(map_in_threads(encode, batches, self.n_threads))

    def evidence(self, features: Features, rows: Indices, rule: EvidenceRule) -> Evidence:
        batches = map(self.texts, self.tokens.batches(rows))
        return Evidence.joined(features.evidence(texts, rule) for texts in batches)

    def check_not_empty(self) -> None:
        if not self.counts.any():
            raise ValueError("every text is empty")


def known_ids(ids: NDArray[np.int32], offsets: Indices) -> tuple[NDArray[np.int32], Indices]:
    """The ids but -1, and how many of those each text has."""
    places = np.flatnonzero(ids >= 0)
    return ids[places], np.diff(places.searchsorted(offsets))


def _count_words(
    reads_surface: bool, texts: native.Texts
) -> tuple[native.Counter, NDArray[np.int32], Indices, Fingerprints]:
    counter = native.Counter(vector_lanes(), reads_surface)
    return counter, *counter.add_texts(texts), texts.fingerprints()
