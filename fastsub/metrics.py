"""Scores for predictions."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import are_flag_vectors

__all__ = ["semeval_f1"]


def semeval_f1(
    y_true: ArrayLike, y_pred: ArrayLike, *, positive: Any = "positive", negative: Any = "negative"
) -> float:
    """The mean F1 of the positive and the negative class, from 0 to 1.

    Other classes count only as errors. Letter case is ignored.
    """
    true, predicted = _folded(y_true), _folded(y_pred)
    if true.ndim != 1 or true.shape != predicted.shape:
        raise ValueError(
            f"expected two lists of one length, not {true.shape} and {predicted.shape}"
        )
    polar = _folded([positive, negative])
    if not np.isin(true, polar).any():
        raise ValueError(
            f"no true label is {positive!r} or {negative!r}; name the two classes with "
            "the `positive` and `negative` options"
        )
    return _mean_f1(true, predicted, polar)


def _folded(labels: ArrayLike) -> NDArray[Any]:
    array = np.asarray(labels)
    return np.char.lower(array.astype(str)) if array.dtype.kind in "OUT" else array


def _flag_columns(labels: Any) -> NDArray[Any] | None:
    """The names of the labels, if they come as a column of 0 and 1 for each."""
    if getattr(labels, "ndim", 1) != 2 or labels.shape[1] < 2 or not np.isin(labels, [0, 1]).all():
        return None
    return np.array(list(getattr(labels, "columns", range(labels.shape[1]))))


def _label_lists(labels: Any) -> list[list[Any]] | None:
    """Each text's distinct labels, if they come as lists or as such columns."""
    if (names := _flag_columns(labels)) is not None:
        return [names[row].tolist() for row in np.asarray(labels) == 1]
    if getattr(labels, "ndim", 1) != 1 or not isinstance(labels, Collection):
        return None
    is_list = [isinstance(own, (list, tuple, set, frozenset, np.ndarray)) for own in labels]
    if not any(is_list):
        return None
    if not all(is_list):
        raise ValueError(f"label {is_list.index(False)} is no list, but others are")
    if are_flag_vectors(labels):
        raise ValueError("for a column of 0 and 1 for each label, pass an array or a DataFrame")
    return [list(dict.fromkeys(own)) for own in labels]


def _scored_classes(classes: NDArray[Any]) -> NDArray[np.int64]:
    """Those whose mean F1 is the score: all, but for the neutral one of three sentiments."""
    polar = np.flatnonzero(np.isin(_folded(classes.astype(str)), ["positive", "negative"]))
    return polar if (len(polar), len(classes)) == (2, 3) else np.arange(len(classes))


def _mean_f1(true: NDArray[Any], predicted: NDArray[Any], classes: NDArray[Any]) -> float:
    scores = []
    for label in classes:
        is_true, is_predicted = true == label, predicted == label
        scores.append(
            2 * np.sum(is_true & is_predicted) / max(1, is_true.sum() + is_predicted.sum())
        )
    return float(np.mean(scores))


def _macro_f1(true: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> float:
    """Of two tables of texts by classes, over the classes that either has; NaN if there is none."""
    hits, sizes = (true & predicted).sum(axis=0), true.sum(axis=0) + predicted.sum(axis=0)
    return float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0])) if sizes.any() else np.nan
