"""Draws folds, so that no text is judged by a model that saw a copy of it, or its group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


def number_groups(groups: Any, n_texts: int) -> Indices:
    """Numbers the values that a caller gave. A missing one makes a group of a single text."""
    if groups is None:
        return np.arange(n_texts)
    values = groups if isinstance(groups, list) else np.asarray(groups, object)  # of tuples too
    if getattr(values, "ndim", 1) != 1 or len(values) != n_texts:
        raise ValueError(f"groups must have one value for each of {n_texts:,} texts")
    firsts: dict[Any, int] = {}
    numbers = (i if _is_missing(v) else firsts.setdefault(v, i) for i, v in enumerate(values))
    return np.fromiter(numbers, np.int64, n_texts)


def _is_missing(value: Any) -> bool:
    """None, or what does not equal itself: NaN, and pandas' NA."""
    return value is None or str(value == value) != "True"


def join_groups(originals: Indices, groups: Indices) -> Indices:
    """Numbers the sets of texts that must stay together, in the order of their first texts."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    n_texts = len(originals)
    links = np.arange(n_texts).repeat(2), np.stack([originals, n_texts + groups], 1).ravel()
    size = n_texts + 1 + groups.max()
    graph = coo_matrix((np.ones(2 * n_texts, bool), links), (size, size))
    return number_by_appearance(connected_components(graph, directed=False)[1][:n_texts])


def number_by_appearance(values: NDArray[Any]) -> Indices:
    """From 0, so that the numbers tell which values are equal, and nothing else of them."""
    _, firsts, numbers = np.unique(values, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[numbers]


def deal_folds(strata: Indices, groups: Indices, n_folds: int, rng: np.random.Generator) -> Indices:
    """The fold of each text. Each class's groups are dealt in turn, the largest first."""
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    if len(sizes) < n_folds:
        raise ValueError(
            f"{n_folds} folds need as many groups of texts, but there are {len(sizes)}: copies of "
            "a text are one group, and so are any `groups` that share a text"
        )
    order = np.lexsort((rng.random(len(sizes)), -sizes, strata[firsts]))
    folds: Indices = order.argsort()[groups] % n_folds
    return folds


def held_out_folds(
    strata: NDArray[np.integer], groups: Indices, share: float, most: int, rng: np.random.Generator
) -> Iterator[Indices]:
    """Folds that do not overlap, each with about that share of every class's groups.

    A fold takes no more groups once it has `most` texts. It never has all of a class, nor a group
    that is most of the texts, so that the rest can teach the model. So it may be empty.
    """
    _, firsts, groups, sizes = np.unique(groups, True, True, True)
    shuffled, n_groups = rng.permutation(len(sizes)), np.bincount(strata[firsts])
    by_class = shuffled[np.argsort(strata[firsts][shuffled], kind="stable")]
    places = by_class.argsort() - (n_groups.cumsum() - n_groups)[strata[firsts]]
    # Each class lies evenly over [0, 1), from a random start, so that small ones get their share.
    spread = (places + rng.random(len(n_groups))[strata[firsts]]) / n_groups[strata[firsts]]
    classes, first_of_class = np.unique(strata, return_index=True)
    for number in range(int(np.ceil(1 / share)) if share else 0):
        is_held = (spread // share == number) & (sizes <= len(groups) / 2)
        held_sizes = (sizes * is_held)[shuffled]
        is_held[shuffled[held_sizes.cumsum() - held_sizes >= most]] = False
        is_lost = ~np.isin(classes, strata[~is_held[groups]])
        is_held[groups[first_of_class[is_lost]]] = False
        yield np.flatnonzero(is_held[groups])
