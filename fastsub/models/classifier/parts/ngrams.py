"""The n-gram part: a linear SVM a class, on words and their pairs, and on character n-grams.

Each of those two blocks is scaled to unit length. A block's squared length is taken as a sum over
a text's distinct words and pairs, so it folds into one more column of the table.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsub._native.kernels import SVM_WIDTHS
from fastsub.inference.matrix import SparseMatrix
from fastsub.inference.table import Block, Floats, Table
from fastsub.models.classifier.parts.base import Job
from fastsub.models.classifier.parts.svm import Frequencies, Problem, count_shards, train_machines
from fastsub.models.classifier.pool import StoppablePool
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Dataset, Indices, known_ids
from fastsub.models.supervised.examples import IDS_AT_ONCE, Examples
from fastsub.text.features import Features
from fastsub.text.vocabulary import Vocabulary

COST = 0.12

# Past these, the rarest words are known by their n-grams alone, and the rarest pairs and n-grams
# are ignored. They bound the memory, and the file, for any number of texts.
MAX_WORDS, MAX_PAIRS, MAX_NGRAMS = 1 << 18, 1 << 20, 1 << 19

# With more classes than this, rows are sparse. The sum of a word's n-grams is far less so than they
# are, so only the commonest words get it ready-made.
MAX_DENSE_CLASSES = 32
SMALLEST_WEIGHT = 0.01  # that sparse rows keep; a margin is 1
MAX_SUMMED_WORDS = 1024

_NGRAMS_A_BATCH = 1 << 16


class Solution(NamedTuple):
    """For a group of machines."""

    columns: list[Any]  # of the terms' rows, and of the n-gram groups'; dense or sparse
    squares: tuple[Floats, Floats]
    bias: Floats


class NgramPart:
    name = "ngrams"
    usual_weight = 2.0

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self._task, dataset = task, task.dataset
        self._contrasts = task.kind.contrasts(task.targets)
        self._is_sparse = self._contrasts.n_machines > MAX_DENSE_CLASSES

        # Any other word counts through its n-grams, as it will at prediction.
        words = dataset.vocabulary.take(np.flatnonzero(dataset.is_public)[:MAX_WORDS])
        terms, ngrams = _learn_terms(dataset, words, rng), _learn_ngrams(dataset)
        summed = words.first(min(len(words), MAX_SUMMED_WORDS)) if self._is_sparse else words
        self._features = terms, replace(ngrams, vocabulary=summed)
        # Through copies, whose hash tables are freed before the machines need the room.
        self._terms, self._ngram_groups = (
            dataset.encode(replace(each), keeps_unknown=False) for each in self._features
        )

        batches = map(summed.as_texts, _word_batches(summed, np.arange(len(summed))))
        of_words = (known_ids(*ngrams.encode(batch)) for batch in batches)
        itself = np.arange(len(ngrams), dtype=np.int32), np.ones(len(ngrams), np.int64)
        self._group_ngrams = Examples.joined(chain(of_words, [itself]))

        n_ids = int(self._terms.offsets[-1] + self._ngram_groups.offsets[-1])
        self._n_shards = count_shards(n_ids, len(terms) + len(ngrams), self._contrasts.n_machines)
        self.is_sharded = self._n_shards > 1

    def jobs(self, rows: Indices, rng: np.random.Generator) -> list[Job]:
        problem, size = self._problem(rows), max(SVM_WIDTHS)
        machines = range(self._contrasts.n_machines)
        groups = [machines[first : first + size] for first in machines[::size]]
        return [
            partial(self._solve, problem, rows, group, seeded)
            for group, seeded in zip(groups, rng.spawn(len(groups)), strict=True)
        ]

    def _problem(self, rows: Indices) -> Problem:
        n_terms, n_groups = map(len, self._features)
        terms = Frequencies.of(self._terms.count(rows, n_terms), len(rows))
        uses = self._ngram_groups.count(rows, n_groups)
        counts = self._group_ngrams.weighted_count(uses, len(self._features[1].keys))
        ngrams = Frequencies.of(counts, len(rows))
        squares = np.insert(terms.idf, 0, 0), self._by_group(ngrams.idf)
        blocks = zip((self._terms, self._ngram_groups), squares, strict=True)
        sums = np.stack([ids.sum_of(each, self._task.dataset.n_threads) for ids, each in blocks], 1)
        return Problem(
            terms=self._terms,
            ngram_groups=self._ngram_groups,
            group_ngrams=self._group_ngrams,
            term_counts=terms,
            ngram_counts=ngrams,
            squares=squares,
            scales=np.where(sums > 0, sums, np.inf).astype(np.float32) ** np.float32(-0.5),
            costs=np.maximum(COST * self._task.balanced_weights, np.float32(1e-20)),
            targets=self._contrasts.targets,
            n_shards=self._n_shards,
        )

    def _by_group(self, of_ngrams: Floats) -> Floats:
        """The sum of each group's n-grams' rows, below a row of zeros for the unknown."""
        of_ngrams = np.ascontiguousarray(of_ngrams)
        sums = np.zeros((len(self._group_ngrams.offsets), *of_ngrams.shape[1:]), np.float32)
        for groups, run in self._group_ngrams.runs():
            entries = np.ones(len(run.ids), np.float32), run.ids, run.offsets
            matrix = sparse.csr_matrix(entries, (len(groups), len(of_ngrams)))
            sums[1 + groups] = matrix @ of_ngrams
        return sums

    def _solve(
        self,
        problem: Problem,
        rows: Indices,
        group: range,
        rng: np.random.Generator,
        pool: StoppablePool,
    ) -> Solution:
        of_terms, of_ngrams, bias = train_machines(problem, rows, group, rng, pool)
        columns = [of_terms.copy(), self._by_group(of_ngrams[1:])]
        if self._is_sparse:
            columns = list(map(_pruned, columns, problem.squares))
        return Solution(columns, problem.squares, bias[0].copy())

    def fold(self, results: Sequence[Solution], is_final: bool) -> Table:
        output_layer = self._contrasts.output_layer
        blocks = []
        for i, features in enumerate(self._features):
            # A copy's hash table goes with the table, before the next round needs the room.
            features = replace(features) if self.is_sharded else features
            squares = results[0].squares[i]
            columns = (each.columns.pop(0) if is_final else each.columns[i] for each in results)
            rows = _join([*columns, squares[:, None]])
            blocks.append(Block(features, "unit length", rows, output_layer))
        bias = np.concatenate([result.bias for result in results])
        return Table(blocks, bias if output_layer is None else bias @ output_layer)

    def release(self) -> None:
        del self._terms, self._ngram_groups, self._group_ngrams


def _learn_terms(dataset: Dataset, words: Vocabulary, rng: np.random.Generator) -> Features:
    limit = min(MAX_PAIRS, 2 * int(dataset.tokens.offsets[-1]))
    order = rng.permutation(dataset.n_training)
    runs = dataset.tokens.batches(order, min(limit // 2, IDS_AT_ONCE))
    batches = ((dataset.texts(rows), None) for rows in runs)
    return Features("terms", words, reads_surface=True).learn(batches, limit, dataset.n_threads)


def _learn_ngrams(dataset: Dataset) -> Features:
    vocabulary, seen = dataset.vocabulary, np.flatnonzero(dataset.counts)
    limit = min(MAX_NGRAMS, 4 * (len(vocabulary.utf8) + len(seen)))
    batches = (
        (vocabulary.as_texts(ids), dataset.counts[ids].astype(float))
        for ids in _word_batches(vocabulary, seen)
    )
    return Features("char n-grams", vocabulary.first(0)).learn(batches, limit, dataset.n_threads)


def _word_batches(vocabulary: Vocabulary, ids: Indices) -> list[Indices]:
    """A word has about four n-grams a byte."""
    sizes = np.diff(vocabulary.offsets)[ids]
    return np.split(ids, np.flatnonzero(np.diff(4 * sizes.cumsum() // _NGRAMS_A_BATCH)) + 1)


def _pruned(columns: Floats, squares: Floats) -> Any:
    return sparse.csc_matrix(
        columns * (np.abs(columns) > SMALLEST_WEIGHT * np.sqrt(squares)[:, None])
    )


def _join(columns: list[Any]) -> Floats | SparseMatrix:
    if not sparse.issparse(columns[0]):
        return np.hstack(columns)
    rows = sparse.hstack([*columns[:-1], sparse.csc_matrix(columns[-1])], "csc").tocsr()
    places = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
    return SparseMatrix(rows.shape[1], rows.data, *places)
