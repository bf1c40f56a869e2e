"""Kernels that clear and check arrays."""

import numpy as np

from fastsub.cuda.device.basics import ZERO, at, inline, kernel
from fastsub.cuda.runtime import THREADS, Array, cuda

INFINITY_BITS, MINUS_ZERO_BITS = np.array([np.inf, -0.0], np.float32).view(np.uint32)


@inline
def clear_rows(matrix: Array) -> None:
    row = cuda.blockIdx.x
    while row < matrix.shape[0]:
        for column in range(cuda.threadIdx.x, matrix.shape[1], THREADS):
            matrix[at(row), at(column)] = ZERO
        row += cuda.gridDim.x


@kernel()
def clear_gradients(loss: Array, dS: Array, dY: Array) -> None:
    if cuda.grid(1) == 0:
        loss[0] = ZERO
    clear_rows(dS)
    clear_rows(dY)


@kernel()
def clear_integers(values: Array) -> None:
    i = np.uint32(cuda.grid(1))  # unrolling this loop divides, which is slow in 64 bits
    while i < np.uint32(values.size):
        values[i] = 0
        i = np.uint32(i + cuda.gridsize(1))


@kernel()
def flag_bad_integers(
    values: Array, low: int, high: int, rising: int, flags: Array, number: int
) -> None:
    i = cuda.grid(1)
    while i < values.size:
        value = values[at(i)]
        if value < low or value > high or (rising and i > 0 and value < values[at(i - 1)]):
            cuda.atomic.max(flags, number, 1)
        i += cuda.gridsize(1)


@kernel()
def flag_bad_shares(bits: Array, flags: Array, number: int) -> None:
    """Reads floats as bits, since fast maths assumes that none is NaN or infinite.

    NaNs and negative numbers have larger bits than infinity.
    """
    i = cuda.grid(1)
    while i < bits.size:
        if bits[at(i)] >= INFINITY_BITS and bits[at(i)] != MINUS_ZERO_BITS:
            cuda.atomic.max(flags, number, 1)
        i += cuda.gridsize(1)
