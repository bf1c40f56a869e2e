"""Scores for predictions."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import are_flag_vectors
from fastsub._labels import ClassIndex, fold_label, label_array
from fastsub.targets.counts import Counts

__all__ = ["semeval_f1"]

_LISTS = list, tuple, set, frozenset, np.ndarray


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


def _flag_columns(labels: Any) -> NDArray[Any] | None:
    """The names of the labels, if they come as a column of 0 and 1 for each."""
    if getattr(labels, "ndim", 1) != 2 or labels.shape[1] < 2 or not np.isin(labels, [0, 1]).all():
        return None
    return label_array(list(getattr(labels, "columns", range(labels.shape[1]))))


def _label_lists(labels: Any) -> list[list[Any]] | None:
    """Each text's distinct labels, if they come as lists or as such columns."""
    if (names := _flag_columns(labels)) is not None:
        return [names[row].tolist() for row in np.asarray(labels) == 1]
    if getattr(labels, "ndim", 1) != 1 or not isinstance(labels, Collection):
        return None
    if not any(issubclass(kind, _LISTS) for kind in set(map(type, labels))):
        return None
    is_list = [isinstance(label, _LISTS) for label in labels]
    if not all(is_list):
        raise ValueError(f"label {is_list.index(False)} is no list, but others are")
    if are_flag_vectors(labels):
        raise ValueError("for a column of 0 and 1 for each label, pass an array or a DataFrame")
    return [list(dict.fromkeys(listed)) for listed in labels]


def _polar_classes(classes: list[Any]) -> list[int]:
    """The places of "negative" and "positive", if there is one of each."""
    names = [fold_label(str(label)) for label in classes]
    polar = [k for k, name in enumerate(names) if name in ("negative", "positive")]
    return polar if len(polar) == len({names[k] for k in polar}) == 2 else []
