"""Scores for predictions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


def _mean_f1(true: NDArray[Any], predicted: NDArray[Any], classes: NDArray[Any]) -> float:
    scores = []
    for label in classes:
        is_true, is_predicted = true == label, predicted == label
        scores.append(
            2 * np.sum(is_true & is_predicted) / max(1, is_true.sum() + is_predicted.sum())
        )
    return float(np.mean(scores))
