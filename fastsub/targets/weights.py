"""Checks the weights that callers give to classes and to texts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import check_choice
from fastsub._labels import ClassIndex
from fastsub.targets.kind import ClassWeight


def check_class_weight(class_weight: ClassWeight, classes: NDArray[Any]) -> None:
    if isinstance(class_weight, Mapping):
        given_weights(class_weight, classes)
    else:
        check_choice("class_weight, unless it is a dict,", class_weight, (None, "f1", "balanced"))


def given_weights(given: Mapping[Any, float], classes: NDArray[Any]) -> NDArray[np.float64]:
    index, weights = ClassIndex(classes.tolist()), np.ones(len(classes))
    ids = index.require(list(given), "class_weight names {}, which is not a label")
    if (uses := np.bincount(ids, minlength=1)).max() > 1:
        raise ValueError(
            f"class_weight names the class {index.classes[int(uses.argmax())]!r} twice"
        )
    weights[ids] = list(given.values())
    return _check_weights("class_weight", weights)


def sample_weights(sample_weight: ArrayLike | None, n_texts: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_texts)
    if np.asarray(sample_weight).shape != (n_texts,):
        raise ValueError(f"sample_weight must have one number for each of {n_texts:,} texts")
    return _check_weights("sample_weight", sample_weight)


def _check_weights(name: str, values: ArrayLike) -> NDArray[np.float64]:
    weights = np.asarray(values, float)
    if not (np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()):
        raise ValueError(f"{name} must be finite, not negative, and not all zero")
    return weights
