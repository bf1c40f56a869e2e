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
from numpy.typing import NDArray
from scipy import sparse

from fastsub._native.kernels import SVM_WIDTHS, Machines
from fastsub.inference.matrix import SparseMatrix
from fastsub.inference.table import Block, Floats, Table
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.parts.base import Job
from fastsub.models.classifier.pool import CheckCancelled
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Dataset, Examples, Indices, known_ids
from fastsub.text.features import Features
from fastsub.text.vocabulary import Vocabulary

COST = 0.12
EPOCHS = 4

# Past these, the rarest words are known by their n-grams alone, and the rarest pairs and n-grams
# are ignored. They bound the memory, and the file, for any number of texts.
MAX_WORDS, MAX_PAIRS, MAX_NGRAMS = 1 << 18, 1 << 20, 1 << 19

# With more classes than this, rows are sparse. The sum of a word's n-grams is far less so than they
# are, so only the commonest words get it ready-made.
MAX_DENSE_CLASSES = 32
SMALLEST_WEIGHT = 0.01  # that sparse rows keep; a margin is 1
MAX_SUMMED_WORDS = 1024

_IDS_A_CALL = 1 << 16  # so that Ctrl-C is soon heard


class Frequencies(NamedTuple):
    counts: Floats
    idf: Floats

    @classmethod
    def of(cls, counts: NDArray[Any], n_texts: int) -> "Frequencies":
        idf = (1 + np.log((1 + n_texts) / (1 + np.minimum(counts, n_texts)))) * (counts > 0)
        return cls(counts.astype(np.float32), idf.astype(np.float32))


class Problem(NamedTuple):
    """What the machines of all classes share. `fs_svm` describes the arrays."""

    terms: Examples
    ngram_groups: Examples
    group_ngrams: Examples
    term_counts: Frequencies
    ngram_counts: Frequencies
    squares: tuple[Floats, Floats]  # the last column of the terms' rows, and of the n-gram groups'
    scales: Floats
    costs: Floats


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
        sums = np.stack([self._terms.sum_of(squares[0]), self._ngram_groups.sum_of(squares[1])], 1)
        return Problem(
            terms=self._terms,
            ngram_groups=self._ngram_groups,
            group_ngrams=self._group_ngrams,
            term_counts=terms,
            ngram_counts=ngrams,
            squares=squares,
            scales=np.where(sums > 0, sums, np.inf).astype(np.float32) ** np.float32(-0.5),
            costs=np.maximum(COST * self._task.balanced_weights, np.float32(1e-20)),
        )

    def _by_group(self, of_ngrams: Floats) -> Floats:
        """The sum of each group's n-grams' rows, below a row of zeros for the unknown."""
        of_ngrams = np.ascontiguousarray(of_ngrams)
        sums = np.zeros((len(self._group_ngrams.offsets), *of_ngrams.shape[1:]), np.float32)
        for groups, ids, lengths in self._group_ngrams.runs():
            entries = np.ones(len(ids), np.float32), ids, np.append(0, lengths.cumsum())
            matrix = sparse.csr_matrix(entries, (len(groups), len(of_ngrams)))
            sums[1 + groups] = matrix @ of_ngrams
        return sums

    def _solve(
        self,
        problem: Problem,
        rows: Indices,
        group: range,
        rng: np.random.Generator,
        check_cancelled: CheckCancelled,
    ) -> Solution:
        machines, n_machines = self._train(problem, rows, group, rng, check_cancelled), len(group)
        weights = machines.term_weights, machines.ngram_weights
        bias, columns = machines.bias[:n_machines], [matrix[:, :n_machines] for matrix in weights]
        del machines, weights  # the duals go now, and the gains with each copy
        columns[0] = columns[0].copy()
        columns[1] = self._by_group(columns[1][1:])
        if self._is_sparse:
            columns = list(map(_pruned, columns, problem.squares))
        return Solution(columns, problem.squares, bias)

    def _train(
        self,
        problem: Problem,
        rows: Indices,
        group: range,
        rng: np.random.Generator,
        check_cancelled: CheckCancelled,
    ) -> Machines:
        width = min(width for width in SVM_WIDTHS if width >= len(group))
        machines = Machines(isa_rank(), problem, self._contrasts.targets, group.start, width)

        def run(stage: str, texts: Indices, last_share: float = 1) -> None:
            shares = np.linspace(1, last_share, len(texts), dtype=np.float32)
            for batch in self._terms.batches(texts, _IDS_A_CALL):
                check_cancelled()
                machines.run(stage, batch, shares)
                shares = shares[len(batch) :]

        run("count", rows)
        run("weigh", rows[:0])
        run("measure", rows)
        for _ in range(EPOCHS - 1):
            run("descend", rng.permutation(rows))
        # The last steps fade out, or common features would follow the few texts that came last.
        run("descend", rng.permutation(rows), last_share=0)
        return machines

    def fold(self, results: Sequence[Solution], is_final: bool) -> Table:
        output_layer = self._contrasts.output_layer
        blocks = []
        for i, features in enumerate(self._features):
            squares = results[0].squares[i]
            rows = _join([*(result.columns[i] for result in results), squares[:, None]])
            blocks.append(Block(features, "unit length", rows, output_layer))
        bias = np.concatenate([result.bias for result in results])
        return Table(blocks, bias if output_layer is None else bias @ output_layer)

    def release(self) -> None:
        del self._terms, self._ngram_groups, self._group_ngrams


def _learn_terms(dataset: Dataset, words: Vocabulary, rng: np.random.Generator) -> Features:
    limit = min(MAX_PAIRS, 2 * len(dataset.tokens.ids))
    batches = dataset.tokens.batches(rng.permutation(dataset.n_training), limit // 2)
    features = Features("terms", words, reads_surface=True)
    return features.learn(((dataset.texts(rows), None) for rows in batches), limit)


def _learn_ngrams(dataset: Dataset) -> Features:
    vocabulary, seen = dataset.vocabulary, np.flatnonzero(dataset.counts)
    limit = min(MAX_NGRAMS, 4 * (len(vocabulary.utf8) + len(seen)))
    batches = (
        (vocabulary.as_texts(ids), dataset.counts[ids].astype(float))
        for ids in _word_batches(vocabulary, seen)
    )
    return Features("char n-grams", vocabulary.first(0)).learn(batches, limit)


def _word_batches(vocabulary: Vocabulary, ids: Indices) -> list[Indices]:
    """A word has about four n-grams a byte."""
    sizes = np.diff(vocabulary.offsets)[ids]
    return np.split(ids, np.flatnonzero(np.diff(4 * sizes.cumsum() // _IDS_A_CALL)) + 1)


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
