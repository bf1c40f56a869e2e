"""How much of the ranks' summed changes an input row should take.

Small steps add up, as they would in one process. But where every rank has gone most of the way to
the same goal, the sum overshoots, and the mean is right. How far a rank goes depends on how often
the word was trained, and on the curvature of the loss. That is the second moment of the output
rows, and is dozens of times larger along one axis, which acts as their bias, than across it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.distributed.exchange import Floats, Numbers
from fastsub.models.embeddings.matrices import Matrices

SAMPLED_ROWS = 100
CURVATURE = 0.75  # of a use of a word in one slot, over that second moment


class OutputSample:
    """Output rows of words at even steps through the distribution of the negatives."""

    def __init__(self, matrices: Matrices, noise: NDArray[Any], rank: int, n_ranks: int) -> None:
        ends = np.cumsum(noise)
        self._outputs, self._places = matrices.outputs, np.arange(rank, SAMPLED_ROWS, n_ranks)
        self._words = ends.searchsorted(ends[-1] * (self._places + 0.5) / SAMPLED_ROWS)
        self._slots = np.arange(len(self._places)) % matrices.outputs.shape[1]

    def local_rows(self) -> Numbers:
        """The other ranks' rows are zeros, so that the sum over the ranks is the sample."""
        rows = np.zeros((SAMPLED_ROWS, self._outputs.shape[2]))
        rows[self._places] = self._outputs[self._words, self._slots]
        return rows


def merge_shares(outputs: Numbers, steps: Numbers, n_ranks: int) -> tuple[Floats, Floats]:
    """The axis, and each row's share along it and across it, from 1 down to `1 / n_ranks`.

    `steps` is each row's learning rate, summed over its uses in all the slots.
    """
    moments, mixes = np.linalg.eigh(outputs @ outputs.T / len(outputs))
    axis = mixes[:, -1] @ outputs
    axis /= np.linalg.norm(axis) or 1
    # One process would cover 1 - exp(-way) of the distance, and a rank has a part of the slots.
    ways = np.maximum(CURVATURE * np.outer(moments[[-1, -2]], steps), 1e-9).astype(np.float32)
    return axis.astype(np.float32), np.expm1(-ways) / (n_ranks * np.expm1(-ways / n_ranks))
