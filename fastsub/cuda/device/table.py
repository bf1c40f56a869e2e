"""Prediction from a folded table: a warp for each message."""

from typing import Any

import numpy as np

from fastsub.cuda.device.basics import (
    ALL_LANES,
    WARP,
    WARPS,
    ZERO,
    at,
    inline,
    kernel,
    lane_id,
    span_of,
    warp_id,
)
from fastsub.cuda.device.softmax import softmax_of
from fastsub.cuda.runtime import Array, cuda


@inline
def stored_logit(logits: Array, _n_inputs: int, _pooled: Array, k: int) -> Any:
    return logits[at(k)]


_, write_probabilities = softmax_of(stored_logit)


@kernel()
def look_up(
    table: Array,
    Y: Array,
    intercept: Array,
    prior: Array,
    evidence: Array,
    ids: Array,
    offsets: Array,
    mean: int,
    out: Array,
) -> None:
    """A table with fewer columns than there are classes holds activations, and Y comes last.

    `evidence` has 0 or 1 for each row, and is empty if the model has no prior.
    """
    lane, width, n_classes = lane_id(), table.shape[1], out.shape[1]
    m = cuda.blockIdx.x * WARPS + warp_id()
    while m < out.shape[0]:
        (start, end), logits = span_of(offsets, m), out[at(m)]
        for k in range(lane, n_classes, WARP):
            logits[at(k)] = intercept[at(k)]
        for first in range(0, width, WARP):
            column, total = first + lane, ZERO
            for i in range(start, end if column < width else start):
                total += table[at(ids[at(i)] + 1), at(column)]
            if mean:
                total /= np.float32(max(end - start, 1))
            if width < n_classes:
                for j in range(min(WARP, width - first)):
                    pooled = cuda.shfl_sync(ALL_LANES, total, j)
                    for k in range(lane, n_classes, WARP):
                        logits[at(k)] += Y[at(k), at(first + j)] * pooled
            elif column < width:
                logits[at(column)] += total
        has_evidence, i = evidence.size == 0, start
        while i < end and not has_evidence:
            has_evidence, i = evidence[at(ids[at(i)] + 1)] > ZERO, i + 1
        if not has_evidence:
            for k in range(lane, n_classes, WARP):
                logits[at(k)] = prior[at(k)]
        write_probabilities(logits, 0, logits, logits)
        m += cuda.gridDim.x * WARPS
