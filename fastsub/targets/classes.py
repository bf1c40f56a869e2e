"""One class a text, or its votes or probabilities: a single 1, or their shares, under a softmax."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.targets import forms
from fastsub.targets.counts import Counts
from fastsub.targets.kind import Answer, ClassWeight, Contrasts, Kind, Labels, Trial, match_labels
from fastsub.targets.matrix import Doubles, TargetMatrix
from fastsub.targets.weights import given_weights

SHARPNESS = 8  # the power that makes probabilities a smooth stand-in for choices
N_SCALING_STEPS, SCALING_RATE, MOST_SCALING = 60, 0.1, 10
FEWEST_TO_MATCH = 200  # held-out texts
TINY = 1e-100  # stands for 0 in a divisor


@dataclass(frozen=True, eq=False)
class Classes(Kind):
    """It chooses the class with the largest `class_weight * probability`."""

    class_weight: Doubles | None = None

    name, answer = "classes", Answer.CLASS

    @classmethod
    def recognises(cls, labels: Any) -> bool:
        return True

    @classmethod
    def read(cls, labels: Any) -> Labels:
        """Lists will do too, if each has one label."""
        if forms.are_dicts(labels) or (forms.is_table(labels) and not forms.is_flag_table(labels)):
            names, votes = forms.read_weights(labels)
            return Labels(cls, names, as_shares(votes), are_declared=True)
        if not (forms.are_lists(labels) or forms.is_table(labels)):
            return Labels(cls, *forms.read_values(labels))
        names, flags = (forms.read_lists if forms.are_lists(labels) else forms.read_weights)(labels)
        if (is_bad := (flags := flags.merged()).lengths != 1).any():
            listed = [names[k] for k in flags.columns[flags.rows == is_bad.argmax()]]
            raise ValueError(f"a text has the labels {listed!r:.60}, but the model gives just one")
        return Labels(cls, names, TargetMatrix.of_classes(flags.columns))

    @property
    def n_rivals(self) -> int:
        return len(self.classes)

    def contrasts(self, targets: TargetMatrix) -> Contrasts:
        """Two classes need one machine, whose score counts for the second and against the first."""
        if len(self.classes) > 2:
            return super().contrasts(targets)
        second = TargetMatrix.of_dense(targets.dense(2)[:, 1:])
        return Contrasts(second, 1, np.array([[-1, 1]], np.float32))

    def tuned(self, class_weight: ClassWeight, shares: Doubles, trial: Trial) -> "Classes":
        if class_weight is None:
            return self
        if isinstance(class_weight, Mapping):
            return replace(self, class_weight=given_weights(class_weight, self.classes))
        balanced = 1 / (len(shares) * np.where(shares > 0, shares, 1))
        if class_weight == "balanced":
            return replace(self, class_weight=balanced)
        weights = np.sqrt(balanced)  # full balance overshoots the best F1
        if trial.n_distinct >= FEWEST_TO_MATCH:
            rivals = weights, _matching(weights, trial)
            weights = max(rivals, key=lambda rival: _expected_f1(rival, trial))
        return replace(self, class_weight=weights)

    def quality(self, trial: Trial) -> float:
        true, chosen = trial.truth.argmax(axis=1), self.choose(trial.probabilities)
        return Counts.of(true, chosen, len(self.classes)).macro_f1(np.nan)

    def choose(self, probabilities: Doubles) -> NDArray[np.int64]:
        if self.class_weight is not None:
            probabilities = probabilities * self.class_weight
        return np.asarray(probabilities.argmax(axis=1))

    def answers(self, chosen: NDArray[Any]) -> NDArray[Any]:
        return self.classes.take(chosen)

    def answer_list(self, chosen: NDArray[Any]) -> list[Any]:
        return list(self.class_values.take(chosen).tolist())

    def indicators(self, chosen: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(chosen[:, None] == np.arange(len(self.classes)))

    def are_right(self, chosen: NDArray[Any], truth: Labels) -> NDArray[np.bool_]:
        """Where votes tie, any of the leaders is right."""
        ids = match_labels(truth.names, self.classes)
        leaders = truth.matrix.where(truth.matrix.is_heaviest()).renumbered(ids)
        return leaders.where(leaders.columns == chosen[leaders.rows]).lengths > 0

    @property
    def logit_shifts(self) -> Doubles:
        with np.errstate(divide="ignore"):
            weights = np.ones(len(self.classes)) if self.class_weight is None else self.class_weight
            return np.log(weights)


def as_shares(votes: TargetMatrix) -> TargetMatrix:
    """With each row scaled to sum to 1."""
    if not votes.lengths.all():
        raise ValueError(
            f"label {votes.lengths.argmin()} gives nothing to any class; leave that text out or, "
            "if the numbers are independent probabilities, pass `multi_label=True`"
        )
    sums = np.bincount(votes.rows, votes.values, len(votes))
    return replace(votes, values=(votes.values / sums[votes.rows]).astype(np.float32))


def _expected_f1(weights: Doubles, trial: Trial) -> float:
    """Summed over the classes. The probabilities stand in for the labels, which are noisier."""
    _, probabilities, text_weights, _ = trial
    chosen, n_classes = (probabilities * weights).argmax(axis=1), len(weights)
    right = text_weights * probabilities[np.arange(len(chosen)), chosen]
    hits, n_chosen = (np.bincount(chosen, w, n_classes) for w in (right, text_weights))
    return float((2 * hits / (n_chosen + text_weights @ probabilities + TINY)).sum())


def _matching(weights: Doubles, trial: Trial) -> Doubles:
    """Scales the weights until each class is chosen about as often as it is expected.

    Its precision then equals its recall, which is usually close to its best F1.
    """
    _, probabilities, text_weights, _ = trial
    expected, sharp = text_weights @ probabilities, probabilities**SHARPNESS
    start = weights
    for _ in range(N_SCALING_STEPS):
        factors = weights**SHARPNESS
        chosen = factors * ((text_weights / (sharp @ factors)) @ sharp)
        weights = weights * ((expected + TINY) / (chosen + TINY)) ** SCALING_RATE
        weights = weights.clip(start / MOST_SCALING, start * MOST_SCALING)
    return weights
