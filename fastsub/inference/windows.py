"""Rounds a window's rows to whole numbers, which are smaller than floats and quicker to pool."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub._native.kernels import aligned_zeros
from fastsub.inference.matrix import Floats, Matrix, in_pieces


def rounded_window(
    rows: Matrix, output_layer: Floats | None, dtype: type[np.signedinteger[Any]]
) -> tuple[NDArray[Any], Floats]:
    """Each unit gets the finest scale at which no three words can overflow the type, and the
    output layer takes that scale. Units of zeros fill up C's last vector."""
    highest, lowest = np.zeros((2, 3, rows.shape[1] // 3))
    for piece in _by_third(rows):
        highest, lowest = np.maximum(highest, piece.max(0)), np.minimum(lowest, piece.min(0))
    reach, n_units = np.maximum(highest.sum(0), -lowest.sum(0)), highest.shape[1]
    scales = np.maximum(reach / (np.iinfo(dtype).max - 1), 1e-30)  # rounding may add 1
    n_spare = -n_units % native.UNITS_AT_ONCE
    whole, start = aligned_zeros((rows.shape[0], 3, n_units + n_spare), dtype), 0
    for piece in _by_third(rows):
        scaled = piece * (1 / scales).astype(np.float32)
        whole[start : (start := start + len(piece)), :, :n_units] = np.rint(scaled, out=scaled)
    layer = np.eye(2 * n_units) if output_layer is None else output_layer
    halves = np.pad(layer.reshape(2, n_units, -1) * scales[:, None], [(0, 0), (0, n_spare), (0, 0)])
    return whole.reshape(len(whole), -1), np.vstack(list(halves), dtype=np.float32)


def _by_third(rows: Matrix) -> Iterator[Floats]:
    return (piece.reshape(len(piece), 3, -1) for piece in in_pieces(rows))
