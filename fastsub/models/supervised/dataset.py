"""A task's texts, tokenised once for every model that learns from them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub._native.kernels import note_users
from fastsub._threads import map_in_threads
from fastsub.models.supervised.examples import Examples
from fastsub.text.copies import Fingerprints, find_originals
from fastsub.text.features import Evidence, EvidenceRule, Features
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches
from fastsub.text.vocabulary import Vocabulary

_BATCH_LIMITS = 8192, 1 << 20  # texts and bytes, of which each thread holds a batch
_MAX_THREADS = 8  # more would take memory, and only wait for the one that gathers their results

Indices = NDArray[np.int64]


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
        n_threads = min(n_threads, _MAX_THREADS)
        counter, n_training, fingerprints = native.Counter(), 0, [np.empty((0, 4), np.uint64)]

        def batches() -> Iterator[native.Texts]:
            nonlocal n_training
            for batch in pack_batches(training, tokenizer, *_BATCH_LIMITS):
                n_training += len(batch)
                yield batch
            yield from pack_batches(held, tokenizer, *_BATCH_LIMITS)

        def merged(
            part: native.Counter, ids: NDArray[np.int32], lengths: Indices, prints: Fingerprints
        ) -> tuple[NDArray[np.int32], Indices]:
            native.renumber(ids, counter.merge(part))
            fingerprints.append(prints)
            return ids, lengths

        counted = map_in_threads(partial(_count_words, reads_surface), batches(), n_threads)
        tokens = Examples.stored(starmap(merged, counted))
        utf8, offsets, _, ranks = counter.rank()
        tokens.renumber(ranks)
        vocabulary = Vocabulary(utf8, offsets)
        return cls(vocabulary, tokens, np.vstack(fingerprints), n_training, n_threads)

    def __len__(self) -> int:
        return len(self.tokens)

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
        users = np.tile([len(self), -1], (len(self.vocabulary), 1))  # the first and the last
        for rows, run in self.tokens.runs(np.arange(self.n_training)):
            note_users(run, self.originals[rows], users)
        return np.asarray((users[:, 0] < users[:, 1]) & (self.counts > 0))

    @property
    def public_words(self) -> Vocabulary:
        return self.vocabulary.take(np.flatnonzero(self.is_public))

    def texts(self, rows: Indices) -> native.Source:
        run, index = self.tokens.take(rows), self.vocabulary.index
        return native.TokenizedTexts(index, run.ids, run.offsets, np.arange(len(rows)))

    def encode(self, features: Features, keeps_unknown: bool = True) -> Examples:
        compiled = features.compiled  # made once, before the threads would race to

        def encode(rows: Indices) -> tuple[NDArray[np.int32], Indices]:
            ids, offsets = compiled.encode(self.texts(rows))
            return (ids, np.diff(offsets)) if keeps_unknown else known_ids(ids, offsets)

        batches = self.tokens.batches(np.arange(len(self)))
        return Examples.stored(map_in_threads(encode, batches, self.n_threads))

    def evidence(self, features: Features, rows: Indices, rule: EvidenceRule) -> Evidence:
        def weigh(batch: Indices) -> Evidence:
            return features.evidence(self.texts(batch), rule)

        return Evidence.joined(map_in_threads(weigh, self.tokens.batches(rows), self.n_threads))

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
