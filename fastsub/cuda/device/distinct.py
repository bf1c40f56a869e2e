"""A large batch, in which each distinct word is projected once, however often it occurs.

find_words lists them; project gives their activations H; forward or backward takes a warp for each
message; and back_project turns dH into dS. Each distinct row of E is read twice, and never written.
"""

from functools import cache
from typing import Any

import numpy as np

from fastsub.cuda.device import products
from fastsub.cuda.device.basics import (
    CHUNK,
    HALF,
    ONE,
    WARP,
    WARPS,
    ZERO,
    Sizes,
    at,
    inline,
    kernel,
    lane_id,
    span_of,
    warp_id,
    warp_sum,
)
from fastsub.cuda.device.message import read_words, take_room
from fastsub.cuda.device.softmax import step_classes, write_probabilities
from fastsub.cuda.limits import MAX_HIDDEN
from fastsub.cuda.runtime import Array, cuda

FEW_CLASSES = 32  # up to here a block sums dY in shared memory, or all would queue for a few floats


@kernel()
def find_words(ids: Array, marks: Array, words: Array) -> None:
    i = cuda.grid(1)
    while i < ids.size:
        word = ids[at(i)]
        # The plain read spares a frequent word nearly all of its atomic ones.
        if word >= 0 and marks[at(word)] == 0 and cuda.atomic.exch(marks, at(word), 1) == 0:
            words[at(cuda.atomic.add(marks, at(words.size), 1))] = word
        i += cuda.gridsize(1)


@cache
def project(sizes: Sizes) -> Any:
    take, activate = take_room(sizes), products.activate(sizes)

    @kernel(sizes)
    def project_words(E: Array, S: Array, marks: Array, listed: Array, H: Array, dH: Array) -> None:
        (words, hidden, _, _), n_hidden = take(), S.shape[0]
        first, n_listed = cuda.blockIdx.x * CHUNK, marks[at(listed.size)]
        while first < n_listed:
            n = min(CHUNK, n_listed - first)
            read_words(listed, first, n, words)
            cuda.syncthreads()
            activate(E, S, n_hidden, words, n, hidden)
            cuda.syncthreads()
            for i in range(warp_id(), n, WARPS):
                word = at(listed[at(first + i)])
                for j in range(lane_id(), n_hidden, WARP):
                    H[word, at(j)], dH[word, at(j)] = hidden[at(i), at(j)], ZERO
            first += cuda.gridDim.x * CHUNK

    return project_words


@inline
def pool(H: Array, ids: Array, span: Any, pooled: Array) -> None:
    cuda.syncwarp()  # the last message's sum is no longer in use
    for j in range(lane_id(), H.shape[1], WARP):
        total = ZERO
        for i in range(span[0], span[1]):
            word = ids[at(i)]
            activation = H[at(max(word, 0)), at(j)]
            total += activation if word >= 0 else HALF
        pooled[at(j)] = total
    cuda.syncwarp()


@kernel()
def forward(H: Array, Y: Array, ids: Array, offsets: Array, out: Array) -> None:
    pooled = cuda.shared.array((WARPS, MAX_HIDDEN), np.float32)[warp_id()]
    m = cuda.blockIdx.x * WARPS + warp_id()
    while m < out.shape[0]:
        pool(H, ids, span_of(offsets, m), pooled)
        write_probabilities(Y, H.shape[1], pooled, out[at(m)])
        m += cuda.gridDim.x * WARPS


@kernel()
def backward(
    H: Array,
    Y: Array,
    ids: Array,
    offsets: Array,
    target_columns: Array,
    target_values: Array,
    target_offsets: Array,
    weights: Array,
    is_weighted: int,
    loss: Array,
    dH: Array,
    dY: Array,
) -> None:
    pooled = cuda.shared.array((WARPS, MAX_HIDDEN), np.float32)[warp_id()]
    back = cuda.shared.array((WARPS, MAX_HIDDEN), np.float32)[warp_id()]
    shared_dY = cuda.shared.array((FEW_CLASSES, MAX_HIDDEN), np.float32)
    n_classes, n_hidden = Y.shape
    n_shared_rows = n_classes if n_classes <= FEW_CLASSES else 0
    for k in range(warp_id(), n_shared_rows, WARPS):
        for j in range(lane_id(), n_hidden, WARP):
            shared_dY[at(k), at(j)] = ZERO
    cuda.syncthreads()

    targets = target_columns, target_values, target_offsets
    sums = shared_dY if n_shared_rows else dY
    total, m = ZERO, cuda.blockIdx.x * WARPS + warp_id()
    while m < offsets.size - 1:
        span, weight = span_of(offsets, m), weights[at(m)] if is_weighted else ONE
        pool(H, ids, span, pooled)
        total += weight * step_classes(Y, n_hidden, pooled, (targets, m), weight, sums, back)
        for j in range(lane_id(), n_hidden, WARP):
            for i in range(span[0], span[1]):
                word = ids[at(i)]
                if word >= 0:
                    cuda.atomic.add(dH, (at(word), at(j)), back[at(j)])
        m += cuda.gridDim.x * WARPS
    total = warp_sum(total)
    if lane_id() == 0:
        cuda.atomic.add(loss, 0, total)

    cuda.syncthreads()
    for k in range(warp_id(), n_shared_rows, WARPS):
        for j in range(lane_id(), n_hidden, WARP):
            cuda.atomic.add(dY, (at(k), at(j)), shared_dY[at(k), at(j)])


@cache
def back_project(sizes: Sizes) -> Any:
    take, accumulate = take_room(sizes), products.accumulate(sizes)

    @kernel(sizes)
    def back_project_words(
        E: Array, marks: Array, listed: Array, H: Array, dH: Array, dS: Array
    ) -> None:
        (words, steps, _, _), n_hidden = take(), dS.shape[0]
        first, n_listed = cuda.blockIdx.x * CHUNK, marks[at(listed.size)]
        while first < n_listed:
            n = min(CHUNK, n_listed - first)
            read_words(listed, first, n, words)
            for i in range(warp_id(), n, WARPS):
                word = at(listed[at(first + i)])
                for j in range(lane_id(), n_hidden, WARP):
                    h = H[word, at(j)]
                    steps[at(i), at(j)] = dH[word, at(j)] * h * (ONE - h)
            cuda.syncthreads()
            accumulate(E, n_hidden, words, n, steps, dS)
            cuda.syncthreads()
            first += cuda.gridDim.x * CHUNK

    return back_project_words
