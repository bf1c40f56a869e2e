"""Scales that let one learning rate suit any vectors and any length of text.

Both fold into S and Y afterwards, so the trained model is of the same form with or without them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.models.supervised.examples import Examples

TYPICAL_NORM = 3.0  # of the vectors that the default learning rate suits
TYPICAL_LENGTH = 24.0  # tokens, likewise


class Scales(NamedTuple):
    embedding: float
    pool: float  # multiplies every text's sum or mean
    steps: NDArray[np.float64]  # multiplies each text's weight


def no_scales(examples: Examples) -> Scales:
    return Scales(1, 1, np.ones(len(examples.lengths)))


def choose_scales(examples: Examples, norm: float, pooling: str) -> Scales:
    embedding = TYPICAL_NORM / norm if norm else 1
    if pooling == "mean":
        return no_scales(examples)._replace(embedding=embedding, pool=TYPICAL_LENGTH)

    # Each token adds about 0.5 to every hidden unit, so the curvature grows with the square of the
    # length. A text far longer than the rest takes a smaller step, or it would undo them all.
    lengths = np.maximum(examples.lengths, 1)
    pool = min(1, TYPICAL_LENGTH / float(np.median(lengths)))
    return Scales(embedding, pool, np.minimum(1, (2 * TYPICAL_LENGTH / (pool * lengths)) ** 2))
