"""Where `class_weight` acts: on the choice of labels, and never on the probabilities."""

from collections.abc import Mapping

import numpy as np

from fastsub.inference.head import Head
from fastsub.inference.table import Doubles
from fastsub.models.classifier.blend import HeldOut
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.targets import ClassWeight, given_weights

LOWEST_THRESHOLD = 0.1  # or a label that is hardly learned would be given to most texts
SHARPNESS = 8  # the power that makes probabilities a smooth stand-in for choices
N_SCALING_STEPS, SCALING_RATE, MOST_SCALING = 60, 0.1, 10
FEWEST_TO_MATCH = 200  # held-out texts
TINY = 1e-100  # stands for 0 in a divisor


def choose_head(
    class_weight: ClassWeight, task: Task, held: HeldOut, probabilities: Doubles
) -> Head:
    """`probabilities` are those of the held-out texts."""
    classes = task.targets.classes
    if not task.targets.is_multilabel:
        return Head(classes, _class_weights(class_weight, task, held, probabilities))
    if class_weight == "f1":
        return Head(classes, thresholds=_f1_thresholds(held, probabilities))
    if class_weight == "balanced":
        shares = _shares(task)
        is_constant = np.isclose(shares, 1) | (shares == 0)
        return Head(classes, thresholds=np.where(is_constant, 0.5, shares))
    assert not isinstance(class_weight, str)
    return Head(classes, thresholds=1 / (1 + given_weights(class_weight or {}, classes)))


def _class_weights(
    class_weight: ClassWeight, task: Task, held: HeldOut, probabilities: Doubles
) -> Doubles | None:
    if class_weight is None:
        return None
    if isinstance(class_weight, Mapping):
        return given_weights(class_weight, task.targets.classes)
    balanced = 1 / (len(task.targets.classes) * _shares(task))
    if class_weight == "balanced":
        return balanced
    weights = np.sqrt(balanced)  # full balance overshoots the best F1
    if held.n_distinct < FEWEST_TO_MATCH:
        return weights
    rivals = weights, _matching(weights, held, probabilities)
    return max(rivals, key=lambda rival: _expected_f1(rival, held, probabilities))


def _expected_f1(weights: Doubles, held: HeldOut, probabilities: Doubles) -> float:
    """Summed over the classes. The probabilities stand in for the labels, which are noisier."""
    chosen, n_classes = (probabilities * weights).argmax(axis=1), len(weights)
    right = held.text_weights * probabilities[np.arange(len(chosen)), chosen]
    hits, n_chosen = (np.bincount(chosen, w, n_classes) for w in (right, held.text_weights))
    return float((2 * hits / (n_chosen + held.text_weights @ probabilities + TINY)).sum())


def _matching(weights: Doubles, held: HeldOut, probabilities: Doubles) -> Doubles:
    """Scales the weights until each class is chosen about as often as it is expected.

    Its precision then equals its recall, which is usually close to its best F1.
    """
    expected, sharp = held.text_weights @ probabilities, probabilities**SHARPNESS
    start = weights
    for _ in range(N_SCALING_STEPS):
        factors = weights**SHARPNESS
        chosen = factors * ((held.text_weights / (sharp @ factors)) @ sharp)
        weights = weights * ((expected + TINY) / (chosen + TINY)) ** SCALING_RATE
        weights = weights.clip(start / MOST_SCALING, start * MOST_SCALING)
    return weights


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
