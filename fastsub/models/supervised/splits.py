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
    by_class, sizes, place_in_class = _shuffled_by_class(labels, rng)
    is_held = place_in_class < np.repeat(np.minimum(np.rint(held_share * sizes), sizes - 1), sizes)
    return by_class[~is_held], by_class[is_held]


def stratified_folds(
    labels: NDArray[np.integer], share: float, max_folds: int, rng: np.random.Generator
) -> list[Rows]:
    """Folds that do not overlap, each with about that share of every class.

    No fold has all of a class, so that the rest can teach it.
    """
    by_class, sizes, place_in_class = _shuffled_by_class(labels, rng)
    # Each class lies evenly over [0, 1), from a random start, so that small ones get their share.
    spread = (place_in_class + rng.random(len(sizes)).repeat(sizes)) / sizes.repeat(sizes)
    folds = []
    for number in range(max_folds if share else 0):
        is_held = spread // share == number
        n_held = np.bincount(labels[by_class[is_held]], minlength=len(sizes))
        is_last_of_its_class = (n_held == sizes).repeat(sizes) & (place_in_class == 0)
        folds.append(by_class[is_held & ~is_last_of_its_class])
    return folds


def _shuffled_by_class(
    labels: NDArray[np.integer], rng: np.random.Generator
) -> tuple[Rows, Rows, Rows]:
    """The rows, class by class; the size of each class; and each row's place in its class."""
    shuffled, sizes = rng.permutation(len(labels)), np.bincount(labels)
    places = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return shuffled[np.argsort(labels[shuffled], kind="stable")], sizes, places
