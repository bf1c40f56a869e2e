"""Which labelled texts are held out."""

import numpy as np
from numpy.typing import NDArray

from fastsub.models.supervised.dataset import Rows


def stratified_split(
    labels: NDArray[np.int32], held_share: float, rng: np.random.Generator
) -> tuple[Rows, Rows]:
    """Holds out that share of each class, rounded, but never a class's last example.

    scikit-learn's split would refuse a class with one example, or more classes than held rows.
    """
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    sizes = np.bincount(labels)
    place_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_held = place_in_class < np.repeat(np.minimum(np.rint(held_share * sizes), sizes - 1), sizes)
    return by_class[~is_held], by_class[is_held]
