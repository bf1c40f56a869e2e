"""A hierarchical softmax, as a list of splits. `csrc/inference/head.h` runs it.

One class stands for each branch, and the root's starts with all the probability. A split
`(giver, taker)` moves the share `sigmoid(logits[taker])` of the giver's to the taker. So a node's
logit is kept in the column of its taker, and the tree can work in place.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Splits = NDArray[np.int32]
Doubles = NDArray[np.float64]


def huffman_splits(counts: Sequence[int]) -> Splits:
    """The tree that fastText builds from falling counts, ties included. Its root comes first."""
    leaves = [(count, k) for k, count in enumerate(counts)]
    branches: deque[tuple[int, int]] = deque()

    def take_rarest() -> tuple[int, int]:
        is_leaf = leaves and not (branches and branches[0][0] <= leaves[-1][0])
        return leaves.pop() if is_leaf else branches.popleft()

    splits = []
    for _ in counts[1:]:
        (left_count, giver), (right_count, taker) = take_rarest(), take_rarest()
        branches.append((left_count + right_count, giver))
        splits.append((giver, taker))
    return np.array(splits[::-1], np.int32)


def check_splits(splits: Splits) -> None:
    """Each class must get its probability once, and before it gives any away."""
    givers, order = splits[:, 0], np.append(splits[0, 0], splits[:, 1])
    is_each_once = np.array_equal(np.sort(order), np.arange(len(order)))
    if not (
        is_each_once
        and np.isin(givers, order).all()
        and np.all(order.argsort()[givers] <= np.arange(len(givers)))
    ):
        raise ValueError("its tree of classes is damaged")


def even_log_probabilities(splits: Splits) -> Doubles:
    """Those of the classes when every node's logit is 0."""
    halves = np.full(len(splits) + 1, -math.log(2))
    return _sum_along_paths(splits, halves, halves)


def class_shares(splits: Splits, shares: Doubles, totals: Doubles) -> Doubles:
    """Turns shares of the nodes' logits, `totals`, into shares of the classes' log-probabilities.

    What a node changes from an even split is divided in proportion to the shares of its logit.
    """
    return _sum_along_paths(splits, -shares * _slope(-totals), shares * _slope(totals))


def _slope(logits: Doubles) -> Doubles:
    """Of the line from log(sigmoid(0)) to log(sigmoid(logit))."""
    rise = math.log(2) - np.logaddexp(0, -logits)
    slopes: Doubles = np.divide(rise, logits, np.full_like(rise, 0.5), where=abs(logits) > 1e-8)
    return slopes


def _sum_along_paths(splits: Splits, of_giver: Doubles, of_taker: Doubles) -> Doubles:
    sums = np.zeros_like(of_taker)
    for giver, taker in splits.tolist():
        sums[..., taker] = sums[..., giver] + of_taker[..., taker]
        sums[..., giver] += of_giver[..., taker]
    return sums
