"""The two products with E, for a chunk of words. A whole block calls them, between barriers.

Rows of E go from global memory straight to registers. S is read through the L1 cache, not staged
in shared memory, which it could fill five times over.
"""

from functools import cache
from typing import Any

import numpy as np

from fastsub.cuda.device.basics import (
    HALF,
    WARP,
    WARPS,
    ZERO,
    Sizes,
    at,
    inline,
    lane_id,
    sigmoid,
    warp_id,
    warp_sum_four,
)
from fastsub.cuda.runtime import THREADS, Array, cuda


@cache
def activate(sizes: Sizes) -> Any:
    dim, group, _, is_ragged = sizes
    n_steps = -(-dim // WARP)

    @inline
    def run(E: Array, S: Array, n_hidden: int, words: Array, n_words: int, hidden: Array) -> None:
        """hidden[i] = sigmoid(S @ E[words[i]]). A warp takes four words, which share loads of S.

        `words` is padded with -1 to a multiple of four. Units past `n_hidden` get junk.
        """
        lane = lane_id()
        sums, x = cuda.local.array((4, group), np.float32), cuda.local.array(4, np.float32)
        for first in range(4 * warp_id(), n_words, 4 * WARPS):
            unit = 0
            while unit < n_hidden:
                for g in range(group):
                    for w in range(4):
                        sums[w, g] = ZERO
                for step in range(n_steps):
                    column = at(lane + WARP * step)
                    if column < at(dim):
                        for w in range(4):
                            x[w] = E[at(max(words[at(first + w)], 0)), column]
                        for g in range(group):
                            row = min(unit + g, n_hidden - 1) if is_ragged else unit + g
                            weight = S.flat[at(row * dim) + column]  # a constant stride
                            for w in range(4):
                                sums[w, g] += weight * x[w]
                token = at(first + (lane >> 3))
                for g in range(group):
                    score = warp_sum_four(sums[0, g], sums[1, g], sums[2, g], sums[3, g])
                    if lane & 7 == 0:
                        hidden[token, at(unit + g)] = sigmoid(score) if words[token] >= 0 else HALF
                unit += group

    return run


@cache
def accumulate(sizes: Sizes) -> Any:
    dim, group = sizes.dim, sizes.group
    n_columns = -(-dim // THREADS)

    @inline
    def run(E: Array, n_hidden: int, words: Array, n_words: int, steps: Array, S: Array) -> None:
        """S += steps.T @ E[words]. A thread owns a few columns, so no sum crosses threads."""
        sums = cuda.local.array((n_columns, group), np.float32)
        x = cuda.local.array(n_columns, np.float32)
        unit = 0
        while unit < n_hidden and cuda.threadIdx.x < dim:
            for g in range(group):
                for c in range(n_columns):
                    sums[c, g] = ZERO
            for i in range(n_words):
                word = words[at(i)]
                for c in range(n_columns):  # loading in any case lets the loads overlap
                    value = E[at(max(word, 0)), at(min(cuda.threadIdx.x + THREADS * c, dim - 1))]
                    x[c] = value if word >= 0 else ZERO
                for g in range(group):
                    step = steps[at(i), at(unit + g)]
                    for c in range(n_columns):
                        sums[c, g] += step * x[c]
            for g in range(group):
                for c in range(n_columns):
                    column = cuda.threadIdx.x + THREADS * c
                    if unit + g < n_hidden and column < dim:
                        cuda.atomic.add(S, (at(unit + g), at(column)), sums[c, g])
            unit += group

    return run
