"""How far training shifted vectors, and how much of that a mapper foresaw."""

from math import nan

import numpy as np

from fastsub.models.optimizers import Floats


def relative_shift(initial: Floats, trained: Floats) -> float:
    """The mean distance moved, over the mean initial length."""
    if initial.shape != trained.shape or not initial.any():
        return nan
    return _mean_length(trained - initial) / _mean_length(initial)


def explained_shift(initial: Floats, trained: Floats, mapped: Floats) -> float:
    """The share of the squared distance to the trained vectors that mapping removes."""
    if initial.shape != trained.shape or np.array_equal(initial, trained):
        return nan
    left, whole = (np.square(trained - rows, dtype=np.float64).sum() for rows in (mapped, initial))
    return float(1 - left / whole)


def _mean_length(rows: Floats) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64)).mean())
