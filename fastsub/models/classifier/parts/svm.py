"""Trains a group of linear SVMs: on one thread or, if the texts are many, in shards.

Each shard descends on its share of the texts with a copy of the weights, as if it had them all, and
the copies are averaged a few times an epoch. That is CoCoA+ (Ma et al., 2015). The number of shards
depends on the data alone, so the threads do not change the result.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsub._native.kernels import SVM_WIDTHS, Machines
from fastsub.inference.table import Floats
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.parts.ngram_texts import Frequencies
from fastsub.models.classifier.pool import StoppablePool
from fastsub.models.supervised.dataset import Indices
from fastsub.models.supervised.examples import Examples
from fastsub.targets.matrix import TargetMatrix

EPOCHS = 4

MAX_SHARDS = 8
HASTE = 0.25  # a power of the number of shards; a step twice its length would never settle
LEAST_IDS_A_SHARD = 1 << 22
WEIGHTS_AN_ID = 1  # in all the copies, so that memory keeps in step with the data
IDS_A_MERGE = 1 << 21  # of each shard
LEAST_MERGES = 4  # of an epoch

_IDS_A_CALL = 1 << 16  # so that Ctrl-C is soon heard
_WEIGHTS_AT_ONCE = 1 << 16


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
    targets: TargetMatrix
    n_shards: int


def count_shards(n_ids: int, n_features: int, n_machines: int) -> int:
    """A power of two, which the usual numbers of cores divide, or are divided by."""
    n_groups = -(-n_machines // max(SVM_WIDTHS))
    affordable = WEIGHTS_AN_ID * n_ids // max(1, n_features * n_groups * _width(n_machines))
    most = min(MAX_SHARDS, n_ids // LEAST_IDS_A_SHARD, max(2 // n_groups, affordable))
    return 1 << max(1, most).bit_length() - 1


def _width(n_machines: int) -> int:
    return min((width for width in SVM_WIDTHS if width >= n_machines), default=max(SVM_WIDTHS))


def train_machines(
    problem: Problem, rows: Indices, group: range, rng: np.random.Generator, pool: StoppablePool
) -> list[Floats]:
    """Returns views of the terms' rows, of the n-grams', and of one row of biases."""
    n_shards = problem.n_shards
    # Averaging shortens the steps of rare features. In so few epochs that would act as a lower
    # cost, so shards overshoot a little, at a higher one. Two do better without.
    haste = np.float32(n_shards**HASTE if n_shards > 2 else 1)
    costs = problem.costs * haste * np.float32(n_shards)
    machines = Machines(isa_rank(), problem._replace(costs=costs), group.start, _width(len(group)))

    def run_shard(stage: str, texts: Indices, shares: Floats, shard: int) -> None:
        shares = shares[shard::n_shards].copy()
        for batch in problem.terms.batches(texts[shard::n_shards].copy(), _IDS_A_CALL):
            pool.check_cancelled()
            lists = problem.terms.take(batch), problem.ngram_groups.take(batch)
            machines.run(stage, shard, batch, *lists, shares)
            shares = shares[len(batch) :]

    def run(stage: str, texts: Indices, shares: Floats) -> None:
        pool.share(partial(run_shard, stage, texts, shares), range(n_shards))

    whole, fading = (np.linspace(1, last, len(rows), dtype=np.float32) for last in (1, 0))
    run("count", rows, whole)
    _merge(machines.weights, 1, pool)
    run_shard("weigh", rows[:0], whole, 0)
    for copy in machines.weights[1:]:
        copy[:] = machines.weights[0]
    run("measure", rows, whole)
    n_merges = max(LEAST_MERGES, int(problem.terms.offsets[-1]) // (n_shards * IDS_A_MERGE))
    split = partial(np.array_split, indices_or_sections=n_merges if n_shards > 1 else 1)
    for epoch in range(1, EPOCHS + 1):
        # The last steps fade out, or common features would follow the few texts that came last.
        shares = haste * (fading if epoch == EPOCHS else whole)
        for stretch in zip(split(rng.permutation(rows)), split(shares), strict=True):
            run("descend", *stretch)
            _merge(machines.weights, 1 / n_shards, pool)
    return np.split(machines.weights[0][:, : len(group)], [1 + len(problem.term_counts.idf), -1])


def _merge(copies: list[Floats], factor: float, pool: StoppablePool) -> None:
    """Sets each to their sum, times that factor."""

    def merge(starts: range) -> None:
        for start in starts:
            total, *others = (copy.ravel()[start : start + _WEIGHTS_AT_ONCE] for copy in copies)
            for other in others:
                total += other
            total *= np.float32(factor)
            for other in others:
                other[:] = total

    if (n := len(copies)) > 1:
        pool.share(merge, (range(0, copies[0].size, _WEIGHTS_AT_ONCE)[i::n] for i in range(n)))
