"""Where `class_weight` acts: on the choice of labels, and never on the probabilities."""

from collections.abc import Mapping

import numpy as np

from fastsub.inference.head import Head
from fastsub.inference.table import Doubles
from fastsub.models.classifier.blend import HeldOut
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.targets import ClassWeight, given_weights

LOWEST_THRESHOLD = 0.1  # or a label that is hardly learned would be given to most texts


def single_label_head(class_weight: ClassWeight, task: Task) -> Head:
    classes = task.targets.classes
    if class_weight is None:
        return Head(classes)
    if isinstance(class_weight, Mapping):
        return Head(classes, given_weights(class_weight, classes))
    balanced = 1 / (len(classes) * _shares(task))
    # Full balance overshoots the best F1.
    return Head(classes, np.sqrt(balanced) if class_weight == "f1" else balanced)


def choose_head(
    class_weight: ClassWeight, task: Task, held: HeldOut, probabilities: Doubles
) -> Head:
    """`probabilities` are those of the held-out texts."""
    classes = task.targets.classes
    if not task.targets.is_multilabel:
        return single_label_head(class_weight, task)
    if class_weight == "f1":
        return Head(classes, thresholds=_f1_thresholds(held, probabilities))
    if class_weight == "balanced":
        shares = _shares(task)
        is_constant = np.isclose(shares, 1) | (shares == 0)
        return Head(classes, thresholds=np.where(is_constant, 0.5, shares))
    assert not isinstance(class_weight, str)
    return Head(classes, thresholds=1 / (1 + given_weights(class_weight or {}, classes)))


def _shares(task: Task) -> Doubles:
    total = float(task.weights[task.training].sum(dtype=float))
    return task.targets.totals(task.training, task.weights) / total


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
