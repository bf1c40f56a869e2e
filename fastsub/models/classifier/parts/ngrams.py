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
from fastsub.inference.rows import SparseRows
from fastsub.inference.table import Block, Floats, Table
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.parts.base import Job, Task
from fastsub.models.classifier.pool import Pulse
from fastsub.models.supervised.dataset import Examples, Rows, known_ids
from fastsub.text.features import Features
from fastsub.text.vocabulary import Vocabulary

COST = 0.2
EPOCHS = 4

# Past these, the rarest words are known by their spelling alone, and new pairs and n-grams are
# ignored. They bound the memory, and the file, for any number of texts.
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
    spellings: Examples
    spelled_with: Examples
    term_counts: Frequencies
    ngram_counts: Frequencies
    squares: tuple[Floats, Floats]  # the last column of the terms' rows, and of the spellings'
    scales: Floats
    costs: Floats


class Solution(NamedTuple):
    """For a group of classes."""

    columns: list[Any]  # of the terms' rows, and of the spellings'; dense or sparse
    squares: tuple[Floats, Floats]
    bias: Floats


class NgramPart:
    name = "ngrams"
    usual_weight = 2.0

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self._task, dataset = task, task.dataset
        self._n_classes = len(task.targets.classes)
        self._is_sparse = self._n_classes > MAX_DENSE_CLASSES
        # Two classes need one machine, whose score counts for the second and against the first.
        self._is_binary = self._n_classes == 2 and not task.targets.is_multilabel

        seen = np.flatnonzero(dataset.counts)
        words = dataset.vocabulary.take(seen[:MAX_WORDS])
        # Shuffled, so that if the pairs run out, those of the last classes are not the ones lost.
        texts = map(dataset.texts, dataset.tokens.batches(rng.permutation(dataset.n_training)))
        terms = Features("terms", words).learn(texts, min(MAX_PAIRS, dataset.counts.sum()))
        room = min(MAX_NGRAMS, 4 * (len(dataset.vocabulary.utf8) + len(seen)))
        spellings = map(dataset.vocabulary.as_texts, _word_batches(dataset.vocabulary, seen))
        ngrams = Features("spellings", words.first(0)).learn(spellings, room)
        summed = words.first(min(len(words), MAX_SUMMED_WORDS)) if self._is_sparse else words
        self._features = terms, replace(ngrams, vocabulary=summed)
        # Through copies, whose hash tables are freed before the machines need the room.
        self._terms, self._spellings = (
            dataset.encode(replace(own), keeps_unknown=False) for own in self._features
        )

        batches = map(summed.as_texts, _word_batches(summed, np.arange(len(summed))))
        of_words = (known_ids(*ngrams.encode(batch)) for batch in batches)
        itself = np.arange(len(ngrams), dtype=np.int32), np.ones(len(ngrams), np.int64)
        self._spelled_with = Examples.joined(chain(of_words, [itself]))

    def jobs(self, rows: Rows, rng: np.random.Generator) -> list[Job]:
        problem, size = self._problem(rows), max(SVM_WIDTHS)
        groups = [slice(k, k + size) for k in range(self._is_binary, self._n_classes, size)]
        return [
            partial(self._solve, problem, rows, group, own)
            for group, own in zip(groups, rng.spawn(len(groups)), strict=True)
        ]

    def _problem(self, rows: Rows) -> Problem:
        n_terms, n_spellings = map(len, self._features)
        terms = Frequencies.of(self._terms.count(rows, n_terms), len(rows))
        uses = self._spellings.count(rows, n_spellings)
        counts = self._spelled_with.weighted_count(uses, len(self._features[1].keys))
        ngrams = Frequencies.of(counts, len(rows))
        squares = np.insert(terms.idf, 0, 0), self._by_spelling(ngrams.idf)
        sums = np.stack([self._terms.sum_of(squares[0]), self._spellings.sum_of(squares[1])], 1)
        return Problem(
            terms=self._terms,
            spellings=self._spellings,
            spelled_with=self._spelled_with,
            term_counts=terms,
            ngram_counts=ngrams,
            squares=squares,
            scales=np.where(sums > 0, sums, np.inf).astype(np.float32) ** np.float32(-0.5),
            costs=np.maximum(COST * self._task.training_weights, np.float32(1e-20)),
        )

    def _by_spelling(self, of_ngrams: Floats) -> Floats:
        """The sum of each spelling's n-grams' rows, below a row of zeros for the unknown."""
        of_ngrams = np.ascontiguousarray(of_ngrams)
        sums = np.zeros((len(self._spelled_with.offsets), *of_ngrams.shape[1:]), np.float32)
        for spellings, ids, lengths in self._spelled_with.runs():
            entries = np.ones(len(ids), np.float32), ids, np.append(0, lengths.cumsum())
            matrix = sparse.csr_matrix(entries, (len(spellings), len(of_ngrams)))
            sums[1 + spellings] = matrix @ of_ngrams
        return sums

    def _solve(
        self, problem: Problem, rows: Rows, classes: slice, rng: np.random.Generator, pulse: Pulse
    ) -> Solution:
        machines, n_machines = self._train(problem, rows, classes, rng, pulse)
        weights = machines.term_weights, machines.ngram_weights
        bias, columns = machines.bias[:n_machines], [own[:, :n_machines] for own in weights]
        del machines, weights  # the duals go now, and the gains with each copy
        columns[0] = columns[0].copy()
        columns[1] = self._by_spelling(columns[1][1:])
        if self._is_sparse:
            columns = list(map(_pruned, columns, problem.squares))
        return Solution(columns, problem.squares, bias)

    def _train(
        self, problem: Problem, rows: Rows, classes: slice, rng: np.random.Generator, pulse: Pulse
    ) -> tuple[Machines, int]:
        """Returns how many of the machines stand for classes, too."""
        has_class = self._task.targets.indicators(np.arange(len(problem.costs)), classes)
        n_machines = has_class.shape[1]
        positives = (has_class @ (1 << np.arange(n_machines, dtype=np.uint16))).astype(np.uint16)
        del has_class
        width = min(width for width in SVM_WIDTHS if width >= n_machines)
        machines = Machines(isa_rank(), problem, positives, width)

        def run(stage: str, texts: Rows, last_share: float = 1) -> None:
            shares = np.linspace(1, last_share, len(texts), dtype=np.float32)
            for batch in self._terms.batches(texts, _IDS_A_CALL):
                pulse()
                machines.run(stage, batch, shares)
                shares = shares[len(batch) :]

        run("count", rows)
        run("weigh", rows[:0])
        run("measure", rows)
        for _ in range(EPOCHS - 1):
            run("descend", rng.permutation(rows))
        # The last steps fade out, or common features would follow the few texts that came last.
        run("descend", rng.permutation(rows), last_share=0)
        return machines, n_machines

    def fold(self, results: Sequence[Solution], is_final: bool) -> Table:
        last_step = np.array([[-1, 1]], np.float32) if self._is_binary else None
        blocks = []
        for i, features in enumerate(self._features):
            squares = results[0].squares[i]
            rows = _join([*(result.columns[i] for result in results), squares[:, None]])
            blocks.append(Block(features, "unit length", rows, last_step))
        bias = np.concatenate([result.bias for result in results])
        return Table(blocks, bias if last_step is None else bias @ last_step)

    def release(self) -> None:
        del self._terms, self._spellings, self._spelled_with


def _word_batches(vocabulary: Vocabulary, ids: Rows) -> list[Rows]:
    """A word has about four n-grams a byte."""
    sizes = np.diff(vocabulary.offsets)[ids]
    return np.split(ids, np.flatnonzero(np.diff(4 * sizes.cumsum() // _IDS_A_CALL)) + 1)


def _pruned(columns: Floats, squares: Floats) -> Any:
    return sparse.csc_matrix(
        columns * (np.abs(columns) > SMALLEST_WEIGHT * np.sqrt(squares)[:, None])
    )


def _join(columns: list[Any]) -> Floats | SparseRows:
    if not sparse.issparse(columns[0]):
        return np.hstack(columns)
    rows = sparse.hstack([*columns[:-1], sparse.csc_matrix(columns[-1])], "csc").tocsr()
    places = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
    return SparseRows(rows.shape[1], rows.data, *places)
