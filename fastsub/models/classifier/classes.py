"""Labelled texts by class: which are scored, how they are weighed, and which are held out."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.class_weight import compute_sample_weight

from fastsub.metrics import _folded
from fastsub.models.supervised.labels import check_labels
from fastsub.text.tokenizer import Text, iterate_texts

CLASS_WEIGHTS = (None, "f1", "balanced")


def check_examples(texts: Iterable[Text], labels: ArrayLike) -> tuple[list[Text], NDArray[Any]]:
    texts = list(iterate_texts(texts))
    values = np.asarray(labels, object)
    if values.shape != (len(texts),):
        raise ValueError(
            f"expected a label for each of {len(texts):,} texts, not shape {values.shape}"
        )
    if not texts:
        raise ValueError("there are no texts")
    return texts, check_labels(values)


def scored_classes(classes: NDArray[Any]) -> NDArray[np.int64]:
    """Those whose mean F1 is the score: all, but for the neutral one of three sentiments."""
    polar = np.flatnonzero(np.isin(_folded(classes.astype(str)), ["positive", "negative"]))
    return polar if (len(polar), len(classes)) == (2, 3) else np.arange(len(classes))


def example_weights(
    labels: NDArray[Any],
    class_weight: str | Mapping[Any, float] | None,
    sample_weight: ArrayLike | None,
) -> NDArray[np.float64]:
    if isinstance(class_weight, Mapping):
        if unknown := class_weight.keys() - set(labels.tolist()):
            raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label")
        weights = np.array([class_weight.get(label, 1) for label in labels.tolist()], float)
    else:
        classes, ids = np.unique(labels, return_inverse=True)
        weights = compute_sample_weight(class_weight and "balanced", ids)
        if class_weight == "f1":
            # Full balance overshoots the best F1, and a class that is not scored matters less.
            weights = np.cbrt(weights) * np.where(np.isin(ids, scored_classes(classes)), 1, 0.5)
    if sample_weight is not None:
        if np.shape(sample_weight) != labels.shape:
            raise ValueError(
                f"sample_weight must have one number for each of {len(labels):,} texts"
            )
        weights = weights * np.asarray(sample_weight, float)
    if not (np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()):
        raise ValueError(
            "sample_weight and class_weight must be finite, not negative, and not all 0"
        )
    return weights


def stratified_split(
    labels: NDArray[np.int32], held_share: float, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Holds out that share of each class, rounded, but never a class's last example.

    scikit-learn's split would refuse a class with one example, or more classes than held rows.
    """
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    sizes = np.bincount(labels)
    place_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_held = place_in_class < np.repeat(np.minimum(np.rint(held_share * sizes), sizes - 1), sizes)
    return by_class[~is_held], by_class[is_held]
