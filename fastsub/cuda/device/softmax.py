"""From a message's pooled activations to its classes, and back. One whole warp calls these.

Logits are computed again where they are needed, so any number of classes needs no room.
`n_inputs` counts the hidden units, and then the bias's input if there is one.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastsub.cuda.device.basics import (
    ALL_LANES,
    LOWEST,
    WARP,
    ZERO,
    at,
    inline,
    lane_id,
    warp_max,
    warp_sum,
)
from fastsub.cuda.device.targets import next_shares, row_span, sum_shares
from fastsub.cuda.runtime import Array, cuda


@inline
def logit(Y: Array, n_inputs: int, pooled: Array, k: int) -> Any:
    total = ZERO
    for j in range(n_inputs):
        total += Y[at(k), at(j)] * pooled[at(j)]
    return total


def softmax_of(logit: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Two device functions, for a `logit` that is called as the one above."""

    @inline
    def normalizer(Y: Array, n_inputs: int, pooled: Array) -> Any:
        """The largest logit, and the sum of exp(logit - largest)."""
        largest, total = LOWEST, ZERO
        for k in range(lane_id(), Y.shape[0], WARP):
            largest = max(largest, logit(Y, n_inputs, pooled, k))
        largest = warp_max(largest)
        for k in range(lane_id(), Y.shape[0], WARP):
            total += math.exp(logit(Y, n_inputs, pooled, k) - largest)
        return largest, warp_sum(total)

    @inline
    def write_probabilities(Y: Array, n_inputs: int, pooled: Array, out: Array) -> None:
        largest, total = normalizer(Y, n_inputs, pooled)
        for k in range(lane_id(), Y.shape[0], WARP):
            out[at(k)] = math.exp(logit(Y, n_inputs, pooled, k) - largest) / total

    return normalizer, write_probabilities


normalizer, write_probabilities = softmax_of(logit)


@inline
def likeliest_class(Y: Array, n_inputs: int, pooled: Array) -> Any:
    """The first wins a tie."""
    best, best_class = LOWEST, 0
    for k in range(lane_id(), Y.shape[0], WARP):
        value = logit(Y, n_inputs, pooled, k)
        if value > best:
            best, best_class = value, k
    is_best = best == warp_max(best)
    return np.int32(-warp_max(-np.float32(best_class) if is_best else LOWEST))


@inline
def step_classes(
    Y: Array, n_inputs: int, pooled: Array, label: Any, step: Any, target: Array, back: Array
) -> Any:
    """Adds `step` times Y's gradient to `target`, which may be Y.

    `label` is the targets and a row of them. `back` gets `step` times the gradient of `pooled`.
    Each lane returns its classes' part of the loss, so that a kernel sums over the warp only once.
    """
    (targets, message), lane, n_classes = label, lane_id(), Y.shape[0]
    entry, end = row_span(targets, message, n_classes)
    all_shares, loss = sum_shares(targets, (entry, end)), ZERO
    largest, total = normalizer(Y, n_inputs, pooled)
    for j in range(lane, n_inputs, WARP):
        back[at(j)] = ZERO
    for first in range(0, n_classes, WARP):
        k, lane_error = first + lane, ZERO
        share, entry = next_shares(targets, entry, end, first)
        if k < n_classes:
            shifted = logit(Y, n_inputs, pooled, k) - largest
            loss += share * (math.log(total) - shifted)
            lane_error = step * (all_shares * math.exp(shifted) / total - share)
        cuda.syncwarp()  # these rows of Y are read before they change
        for i in range(min(WARP, n_classes - first)):
            error, row = cuda.shfl_sync(ALL_LANES, lane_error, i), at(first + i)
            for j in range(lane, n_inputs, WARP):
                back[at(j)] += error * Y[row, at(j)]
                cuda.atomic.add(target, (row, at(j)), error * pooled[at(j)])
    return loss
