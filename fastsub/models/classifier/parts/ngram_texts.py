"""A task's texts as words, pairs of words and character n-grams, for the n-gram part."""

from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastsub.inference.table import Floats
from fastsub.models.supervised.dataset import Dataset, Indices, known_ids
from fastsub.models.supervised.examples import IDS_AT_ONCE, Examples
from fastsub.text.features import Features
from fastsub.text.vocabulary import Vocabulary

_NGRAMS_A_BATCH = 1 << 16


class Limits(NamedTuple):
    """How many of the commonest features a model keeps."""

    term_words: int
    pairs: int
    summed_words: int  # each has one row in place of its n-grams'
    ngrams: int


class Frequencies(NamedTuple):
    counts: Floats
    idf: Floats

    @classmethod
    def of(cls, counts: NDArray[Any], n_texts: int) -> "Frequencies":
        idf = (1 + np.log((1 + n_texts) / (1 + np.minimum(counts, n_texts)))) * (counts > 0)
        return cls(counts.astype(np.float32), idf.astype(np.float32))


class NgramTexts(NamedTuple):
    """An id of the second block is a group of n-grams: those of a summed word, or a single one."""

    features: tuple[Features, Features]
    terms: Examples
    ngram_groups: Examples
    group_ngrams: Examples

    @classmethod
    def of(cls, dataset: Dataset, limits: Limits, rng: np.random.Generator) -> "NgramTexts":
        # Any other word counts through its n-grams, as it will at prediction.
        public = np.flatnonzero(dataset.is_public)
        words = summed = dataset.vocabulary.take(public[: limits.term_words])
        if len(public[: limits.summed_words]) != len(words):
            summed = dataset.vocabulary.take(public[: limits.summed_words])
        terms = _learn_terms(dataset, words, limits.pairs, rng)
        ngrams = _learn_ngrams(dataset, limits.ngrams)
        features = terms, replace(ngrams, vocabulary=summed)
        # Through copies, whose hash tables are freed before the weights need the room.
        of_terms, of_groups = (
            dataset.encode(replace(each), keeps_unknown=False) for each in features
        )

        batches = map(summed.as_texts, _word_batches(summed, np.arange(len(summed))))
        of_words = (known_ids(*ngrams.encode(batch)) for batch in batches)
        itself = np.arange(len(ngrams), dtype=np.int32), np.ones(len(ngrams), np.int64)
        return cls(features, of_terms, of_groups, Examples.joined(chain(of_words, [itself])))

    def frequencies(self, rows: Indices) -> list[Frequencies]:
        """In these texts: of the terms, of the groups, and of the n-grams."""
        terms = self.terms.count(rows, len(self.features[0]))
        groups = self.ngram_groups.count(rows, len(self.features[1]))
        ngrams = self.group_ngrams.weighted_count(groups, len(self.features[1].keys))
        return [Frequencies.of(counts, len(rows)) for counts in (terms, groups, ngrams)]

    def by_group(self, of_ngrams: Floats) -> Floats:
        """The sum of each group's n-grams' rows, below a row of zeros for the unknown."""
        of_ngrams = np.ascontiguousarray(of_ngrams)
        sums = np.zeros((len(self.group_ngrams.offsets), *of_ngrams.shape[1:]), np.float32)
        for groups, run in self.group_ngrams.runs():
            entries = np.ones(len(run.ids), np.float32), run.ids, run.offsets
            matrix = sparse.csr_matrix(entries, (len(groups), len(of_ngrams)))
            sums[1 + groups] = matrix @ of_ngrams
        return sums


def _learn_terms(
    dataset: Dataset, words: Vocabulary, most: int, rng: np.random.Generator
) -> Features:
    limit = min(most, 2 * int(dataset.tokens.offsets[-1]))
    order = rng.permutation(dataset.n_training)
    runs = dataset.tokens.batches(order, min(limit // 2, IDS_AT_ONCE))
    batches = ((dataset.texts(rows), None) for rows in runs)
    return Features("terms", words, reads_surface=True).learn(batches, limit, dataset.n_threads)


def _learn_ngrams(dataset: Dataset, most: int) -> Features:
    vocabulary, seen = dataset.vocabulary, np.flatnonzero(dataset.counts)
    limit = min(most, 4 * (len(vocabulary.utf8) + len(seen)))
    batches = (
        (vocabulary.as_texts(ids), dataset.counts[ids].astype(float))
        for ids in _word_batches(vocabulary, seen)
    )
    return Features("char n-grams", vocabulary.first(0)).learn(batches, limit, dataset.n_threads)


def _word_batches(vocabulary: Vocabulary, ids: Indices) -> list[Indices]:
    """A word has about four n-grams a byte."""
    sizes = np.diff(vocabulary.offsets)[ids]
    return np.split(ids, np.flatnonzero(np.diff(4 * sizes.cumsum() // _NGRAMS_A_BATCH)) + 1)
