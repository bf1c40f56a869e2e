"""Scores for predictions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsub._labels import ClassIndex
from fastsub.targets.counts import Counts

__all__ = ["semeval_f1"]


def semeval_f1(
    y_true: ArrayLike, y_pred: ArrayLike, *, positive: Any = "positive", negative: Any = "negative"
) -> float:
    """Gives the mean F1 of the positive and the negative class. Others count only as errors.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_texts,)
        The true labels and the predicted ones. They match the two classes as in
        `evaluation.score_classifier`, whatever their letter case.
    positive : label, default="positive"
        The positive class.
    negative : label, default="negative"
        The negative class.

    Returns
    -------
    float
        From 0 to 1.

    Raises
    ------
    ValueError
        If no true label is either class.
    """
    true, predicted = np.asarray(y_true, object), np.asarray(y_pred, object)
    if true.ndim != 1 or true.shape != predicted.shape:
        raise ValueError(
            f"expected two lists of one length, not {true.shape} and {predicted.shape}"
        )
    polar = ClassIndex([positive, negative])
    counts = Counts.of(polar.find(true), polar.find(predicted), 2)
    if not counts.support.any():
        raise ValueError(
            f"no true label is {positive!r} or {negative!r}; name the two classes with "
            "the `positive` and `negative` options"
        )
    return float(counts.f1().mean())
