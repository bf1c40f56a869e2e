"""Any number of labels a text: a 1 for each, or its probability, under a sigmoid a label."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.targets import forms
from fastsub.targets.counts import Counts
from fastsub.targets.kind import Answer, ClassWeight, Kind, Labels, Trial, match_labels
from fastsub.targets.links import SIGMOIDS
from fastsub.targets.matrix import Doubles, TargetMatrix
from fastsub.targets.weights import given_weights

LOWEST_THRESHOLD = 0.1  # or a label that is hardly learned would be given to most texts
LIKELY = 0.5  # from this probability on, a text counts as having a label


@dataclass(frozen=True, eq=False)
class LabelLists(Kind):
    """It chooses all the classes that reach their `thresholds`."""

    thresholds: Doubles | None = None

    name, answer, link = "label lists", Answer.CLASS_LIST, SIGMOIDS

    @classmethod
    def recognises(cls, labels: Any) -> bool:
        return forms.are_lists(labels) or forms.is_flag_table(labels)

    @classmethod
    def read(cls, labels: Any) -> Labels:
        if forms.are_lists(labels):
            names, flags = forms.read_lists(labels)
            flags = flags.merged()  # a list may name a label twice
            return Labels(cls, names, replace(flags, values=np.ones_like(flags.values)))
        if not (forms.are_dicts(labels) or forms.is_table(labels)):
            return Labels(cls, *forms.read_values(labels))
        names, matrix = forms.read_weights(labels)
        if matrix.values.max(initial=0) > 1:
            at = matrix.values.argmax()
            raise ValueError(
                f"label {matrix.rows[at]} gives {matrix.values[at]:g} to "
                f"{names[matrix.columns[at]]!r:.60}; a multi-label model takes probabilities, from "
                "0 to 1, so divide votes by the number of voters"
            )
        return Labels(cls, names, matrix, are_declared=True)

    def strata(self, targets: TargetMatrix) -> NDArray[np.integer]:
        """Each text's rarest label, or none."""
        had = targets.where(targets.values >= LIKELY)
        ranks = np.argsort(np.argsort(np.bincount(had.columns), kind="stable"))
        strata = np.full(len(had), len(self.classes))
        np.minimum.at(strata, had.rows, ranks[had.columns])
        return strata

    def tuned(self, class_weight: ClassWeight, shares: Doubles, trial: Trial) -> "LabelLists":
        if class_weight == "f1":
            return replace(self, thresholds=_f1_thresholds(trial))
        if class_weight == "balanced":
            is_constant = np.isclose(shares, 1) | (shares == 0)
            return replace(self, thresholds=np.where(is_constant, 0.5, shares))
        assert not isinstance(class_weight, str)
        return replace(self, thresholds=1 / (1 + given_weights(class_weight or {}, self.classes)))

    def quality(self, trial: Trial) -> float:
        true, chosen = trial.truth >= LIKELY, self.choose(trial.probabilities)
        return Counts.of(true, chosen, len(self.classes)).macro_f1(np.nan)

    def choose(self, probabilities: Doubles) -> NDArray[np.bool_]:
        return probabilities >= (LIKELY if self.thresholds is None else self.thresholds)

    def answers(self, chosen: NDArray[Any]) -> list[list[Any]]:
        return [self.class_values[row].tolist() for row in chosen]

    answer_list = answers

    def indicators(self, chosen: NDArray[Any]) -> NDArray[np.bool_]:
        return chosen

    def are_right(self, chosen: NDArray[Any], truth: Labels) -> NDArray[np.bool_]:
        """Of whole lists."""
        ids = match_labels(truth.names, self.classes)
        had = truth.matrix.where(truth.matrix.values >= LIKELY).renumbered(1 + ids)
        true = had.dense(1 + len(self.classes)) > 0
        return np.asarray(~true[:, 0] & (true[:, 1:] == chosen).all(axis=1))


def _f1_thresholds(trial: Trial) -> Doubles:
    """Each lies between two estimates of the best one, at their geometric mean.

    The cut that scores best on the held-out texts is noisy. Half of that score is steady, but is
    the best cut only where the calibration is perfect (Lipton et al., 2014).
    """
    truth, probabilities, text_weights, _ = trial
    thresholds = np.full(probabilities.shape[1], 0.5)
    for k in np.flatnonzero(truth.any(axis=0)):
        order = np.argsort(-probabilities[:, k])
        weights = text_weights[order].astype(float)
        hits = np.cumsum(weights * truth[order, k])
        half_scores = hits / (weights.cumsum() + hits[-1])
        last = half_scores.argmax()
        cut = probabilities[order[last : last + 2], k].mean()
        thresholds[k] = max(LOWEST_THRESHOLD, np.sqrt(cut * half_scores[last]))
    return thresholds
