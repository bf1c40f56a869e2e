"""The n-gram part: a linear SVM a class, on words and their pairs, and on character n-grams.

Each of those two blocks is scaled to unit length. A block's squared length is taken as a sum over
a text's distinct words and pairs, so it folds into one more column of the table.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastsub._native.kernels import SVM_WIDTHS
from fastsub.inference.matrix import SparseMatrix
from fastsub.inference.table import Block, Floats, Table
from fastsub.models.classifier.parts.base import Job
from fastsub.models.classifier.parts.ngram_texts import Limits, NgramTexts
from fastsub.models.classifier.parts.svm import Problem, count_shards, train_machines
from fastsub.models.classifier.pool import StoppablePool
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Indices

COST = 0.12

# Past these, the rarest words are known by their n-grams alone, and the rarest pairs and n-grams
# are ignored. They bound the memory, and the file, for any number of texts.
MAX_WORDS, MAX_PAIRS, MAX_NGRAMS = 1 << 18, 1 << 20, 1 << 19

# With more classes than this, rows are sparse. The sum of a word's n-grams is far less so than they
# are, so only the commonest words get it ready-made.
MAX_DENSE_CLASSES = 32
SMALLEST_WEIGHT = 0.01  # that sparse rows keep; a margin is 1
MAX_SUMMED_WORDS = 1024


class Solution(NamedTuple):
    """For a group of machines."""

    columns: list[Any]  # of the terms' rows, and of the n-gram groups'; dense or sparse
    squares: tuple[Floats, Floats]
    bias: Floats


class NgramPart:
    name = "ngrams"
    usual_weight = 2.0
    weighs_classes = True

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self._task, dataset = task, task.dataset
        self._contrasts = task.kind.contrasts(task.targets)
        self._is_sparse = self._contrasts.n_machines > MAX_DENSE_CLASSES

        n_summed = min(MAX_WORDS, MAX_SUMMED_WORDS) if self._is_sparse else MAX_WORDS
        limits = Limits(MAX_WORDS, MAX_PAIRS, n_summed, MAX_NGRAMS)
        self._texts = texts = NgramTexts.of(dataset, limits, rng)
        self._features = terms, ngrams = texts.features

        n_ids = int(texts.terms.offsets[-1] + texts.ngram_groups.offsets[-1])
        n_features = len(terms) + len(ngrams.keys)
        self._n_shards = count_shards(n_ids, n_features, self._contrasts.n_machines)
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
        texts, (terms, _, ngrams) = self._texts, self._texts.frequencies(rows)
        squares = np.insert(terms.idf, 0, 0), texts.by_group(ngrams.idf)
        blocks = zip((texts.terms, texts.ngram_groups), squares, strict=True)
        sums = np.stack([ids.sum_of(each, self._task.dataset.n_threads) for ids, each in blocks], 1)
        return Problem(
            terms=texts.terms,
            ngram_groups=texts.ngram_groups,
            group_ngrams=texts.group_ngrams,
            term_counts=terms,
            ngram_counts=ngrams,
            squares=squares,
            scales=np.where(sums > 0, sums, np.inf).astype(np.float32) ** np.float32(-0.5),
            costs=np.maximum(COST * self._task.balanced_weights, np.float32(1e-20)),
            targets=self._contrasts.targets,
            n_shards=self._n_shards,
        )

    def _solve(
        self,
        problem: Problem,
        rows: Indices,
        group: range,
        rng: np.random.Generator,
        pool: StoppablePool,
    ) -> Solution:
        of_terms, of_ngrams, bias = train_machines(problem, rows, group, rng, pool)
        columns = [of_terms.copy(), self._texts.by_group(of_ngrams[1:])]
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
        del self._texts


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
