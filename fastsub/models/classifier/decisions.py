"""Where `class_weight` acts: on the choice of labels, and never on the probabilities."""

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.head import Head
from fastsub.inference.table import Doubles
from fastsub.models.classifier.blend import HeldOut
from fastsub.models.classifier.parts.base import Task
from fastsub.models.supervised.targets import ClassWeight, class_weights

LEAST_NEUTRAL = 0.45  # times a sentiment's weight: the best ratio if its F1 is about 0.6
LOWEST_THRESHOLD = 0.1  # or a label that is hardly learned would be given to most texts


def choose_head(
    class_weight: ClassWeight, task: Task, held: HeldOut, probabilities: Doubles
) -> Head:
    """`probabilities` are those of the held-out texts."""
    classes, rows = task.targets.classes, np.arange(task.dataset.n_training)
    totals = task.targets.totals(rows, task.weights)
    totals = np.where(totals > 0, totals, totals.max(initial=1))
    weights = class_weights(class_weight, classes, totals, _f1_decision_weights)
    if not task.targets.is_multilabel:
        return Head(classes, class_weight=None if class_weight is None else weights)
    if class_weight == "f1":
        return Head(classes, thresholds=_f1_thresholds(held, probabilities))
    if class_weight == "balanced":
        shares = totals / task.weights[rows].sum(dtype=float)
        return Head(classes, thresholds=np.where(np.isclose(shares, 1), 0.5, shares))
    return Head(classes, thresholds=1 / (1 + weights))


def _f1_decision_weights(balanced: Doubles, is_scored: NDArray[np.bool_]) -> Doubles:
    """Full balance overshoots the best F1.

    A neutral class that has more than its share of the texts crowds out the two sentiments, and is
    held back further. One that has not is left alone, since its own F1 would pay for it.
    """
    weights = np.sqrt(balanced)
    for neutral in np.flatnonzero(~is_scored & (balanced < 1)):
        own = weights[neutral]
        least = min(own, LEAST_NEUTRAL * weights[is_scored].min())
        weights[neutral] = max(least, own * balanced[neutral] ** 2)
        weights = np.minimum(weights, weights[neutral] / LEAST_NEUTRAL)
    return weights


def _f1_thresholds(held: HeldOut, probabilities: Doubles) -> Doubles:
    """Each lies between two estimates of the best one, at their geometric mean.

    The cut that scores best on the held-out texts is noisy. Half of that score is steady, but is
    the best cut only where the calibration is perfect (Lipton et al., 2014).
    """
    thresholds = np.full(probabilities.shape[1], 0.5)
    for k in np.flatnonzero(held.truth.any(axis=0)):
        order = np.argsort(-probabilities[:, k])
        weights = held.text_weights[order].astype(float)
        hits = np.cumsum(weights * held.truth[order, k])
        half_scores = hits / (weights.cumsum() + hits[-1])
        last = half_scores.argmax()
        cut = probabilities[order[last : last + 2], k].mean()
        thresholds[k] = max(LOWEST_THRESHOLD, np.sqrt(cut * half_scores[last]))
    return thresholds
