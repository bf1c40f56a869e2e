"""Sizes, indices and sums over a warp."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fastsub.cuda.launching import Kernel
from fastsub.cuda.runtime import THREADS, Array, cuda

WARP = 32
WARPS = THREADS // WARP
ALL_LANES = 0xFFFFFFFF
CHUNK = 64  # words whose activations a block holds at once

ZERO, HALF, ONE, LOWEST = (np.float32(value) for value in (0, 0.5, 1, -3e38))

Function = Callable[..., Any]
inline: Callable[[Function], Any] = cuda.jit(device=True, fastmath=True, forceinline=True)

at = np.uint64  # an unsigned index spares numba's test for a negative one


class Sizes(NamedTuple):
    """What a kernel is compiled for, so that its sums can stay in registers."""

    dim: int
    group: int  # hidden units that one pass over a word's vector serves
    pitch: int  # the most hidden units: a whole number of groups
    is_ragged: bool  # S has fewer rows than that

    @classmethod
    @cache
    def of(cls, n_hidden: int, dim: int, max_group: int = 16) -> "Sizes":
        n_groups = -(-n_hidden // max_group)
        group = -(-n_hidden // n_groups)
        return cls(dim, group, group * n_groups, n_hidden < group * n_groups)


def kernel(sizes: Sizes | None = None) -> Callable[[Function], Kernel]:
    """A kernel that closes over sizes must name them, since it is kept on disk under them."""
    return lambda function: Kernel(function, sizes)


@inline
def lane_id() -> Any:
    return cuda.threadIdx.x & (WARP - 1)


@inline
def warp_id() -> Any:
    return cuda.threadIdx.x >> 5


@inline
def span_of(offsets: Array, message: int) -> Any:
    return np.int64(offsets[at(message)]), np.int64(offsets[at(message + 1)])


@inline
def sigmoid(x: Any) -> Any:
    return ONE / (ONE + math.exp(-x))


@inline
def warp_sum(value: Any) -> Any:
    for bit in range(5):
        value += cuda.shfl_xor_sync(ALL_LANES, value, 1 << bit)
    return value


@inline
def warp_max(value: Any) -> Any:
    for bit in range(5):
        value = max(value, cuda.shfl_xor_sync(ALL_LANES, value, 1 << bit))
    return value


@inline
def sum_halves(low: Any, high: Any, distance: int) -> Any:
    """Of two lanes that far apart, the lower gets the sum of their `low`, the other of `high`."""
    is_high = lane_id() & distance
    kept, sent = (high, low) if is_high else (low, high)
    return kept + cuda.shfl_xor_sync(ALL_LANES, sent, distance)


@inline
def warp_sum_four(a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four sums in 6 shuffles, not 20. Lanes 0 to 7 get that of `a`, 8 to 15 of `b`, and so on."""
    value = sum_halves(sum_halves(a, c, 16), sum_halves(b, d, 16), 8)
    for bit in range(3):
        value += cuda.shfl_xor_sync(ALL_LANES, value, 1 << bit)
    return value
