"""A number a text: shares of its two nearest knots, under a softmax. The answer is their mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import warn_caller
from fastsub.targets import forms
from fastsub.targets.kind import Answer, Contrasts, Kind, Labels, Trial
from fastsub.targets.links import SOFTMAX
from fastsub.targets.matrix import Doubles, Floats, TargetMatrix

N_KNOTS = 5  # nine gained 0.1 of Pearson's r x 100, for a model twice as large
# A score is stray if it is among the few most extreme, and several ranges of the rest beyond those.
MOST_STRAYS, TEXTS_A_STRAY, STRAY_DISTANCE = 10, 30, 4
MAX_SCORE = 1e150  # so that its square is finite
_N_NODES = 32  # of the quadrature that shares an answer out among the tokens


@dataclass(frozen=True, eq=False)
class Scores(Kind):
    """Its `classes` are the knots, in rising order."""

    name, balance = "scores", 0.0
    answer = Answer.NUMBER

    def __post_init__(self) -> None:
        knots = self.classes
        if knots.dtype.kind != "f" or not (np.abs(knots) <= MAX_SCORE).all():
            raise ValueError("its knots are damaged")

    def __str__(self) -> str:
        form = f".{significant_digits(self.classes, 4)}g"
        return f"scores from {self.classes[0]:{form}} to {self.classes[-1]:{form}}"

    @classmethod
    def read(cls, labels: Any) -> Labels:
        cells = forms.as_column(labels, "score")
        scores = forms.as_numbers(np.fromiter(cells, object))
        if not (is_good := np.abs(scores) <= MAX_SCORE).all():
            at = int(is_good.argmin())
            raise ValueError(f"score {at} is {cells[at]!r:.60}; scores must be finite numbers")
        distinct, columns = np.unique(scores, return_inverse=True)
        return Labels(cls, distinct.tolist(), TargetMatrix.of_classes(columns))

    @staticmethod
    def numbers(labels: Labels) -> Doubles:
        return np.array(labels.names, float)[labels.matrix.columns]

    @classmethod
    def of(cls, labels: Labels) -> "Scores":
        if len(labels.names) < 2:
            problem = "every score is" if len(labels) > 1 else "there is one sample, with the score"
            raise ValueError(f"{problem} {labels.names[0]!r}, so there is nothing to learn")
        return cls(_place_knots(_without_strays(np.sort(cls.numbers(labels)))))

    def encode(self, labels: Labels) -> TargetMatrix:
        places = np.interp(self.numbers(labels), self.classes, np.arange(len(self.classes)))
        lower = np.minimum(places.astype(int), len(self.classes) - 2)
        columns, upper = lower[:, None] + [0, 1], places - lower
        shares = np.stack([1 - upper, upper], axis=1)
        matrix = TargetMatrix.of_entries(columns.ravel(), shares.ravel(), np.full(len(lower), 2))
        return matrix.where(matrix.values > 0)

    def contrasts(self, targets: TargetMatrix) -> Contrasts:
        """Each machine asks whether a score is past a knot, so every text teaches all of them."""
        n_knots = len(self.classes)
        is_past = np.tri(n_knots, n_knots - 1, -1, np.float32)
        passed = TargetMatrix.of_dense((targets.dense(n_knots) @ is_past).clip(max=1))
        return Contrasts(passed, n_knots - 1, np.ascontiguousarray((is_past - is_past.mean(0)).T))

    def quality(self, trial: Trial) -> float:
        return pearson(trial.truth @ self.classes, self.choose(trial.probabilities))

    def choose(self, probabilities: Doubles) -> Doubles:
        # BLAS would round a row's sum differently in batches of other sizes.
        return np.asarray((probabilities * self.classes).sum(axis=-1))

    def answers(self, chosen: NDArray[Any]) -> Doubles:
        return chosen

    def answer_list(self, chosen: NDArray[Any]) -> list[Any]:
        return list(chosen.tolist())

    def score(self, chosen: NDArray[Any], truth: Labels, weights: Doubles) -> float:
        """R². Where it is undefined, it is what scikit-learn gives."""
        true = self.numbers(truth)
        if len(true) < 2:
            return np.nan
        error = np.average((true - chosen) ** 2, weights=weights)
        if not np.ptp(true[weights > 0]):
            return float(error == 0)
        variance = np.average((true - np.average(true, weights=weights)) ** 2, weights=weights)
        return float(1 - error / variance)

    def facts(self) -> dict[str, Any]:
        lowest, highest = self.classes[[0, -1]].tolist()
        return {"kind": "regressor", "score_range": [lowest, highest]}

    def baseline(self, logits: Floats) -> float:
        return float(self.choose(np.exp(SOFTMAX.log_probabilities(logits.astype(float)))))

    def contributions(self, added: Doubles, start: Floats, totals: Doubles) -> Doubles:
        """Integrated gradients (Sundararajan et al., 2017), from the empty text to this one."""
        nodes, weights = np.polynomial.legendre.leggauss(_N_NODES)
        slopes = np.zeros(totals.shape)
        for node, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
            probabilities = np.exp(SOFTMAX.log_probabilities(start + node * totals))
            deviations = self.classes - self.choose(probabilities)[..., None]
            slopes += weight * probabilities * deviations
        return np.asarray((added * slopes).sum(axis=1, keepdims=True))

    def named(self, contributions: Doubles) -> list[Any]:
        return list(contributions[:, 0].tolist())

    def poles(self) -> tuple[list[Any], NDArray[np.int64], Doubles]:
        return ["high", "low"], np.zeros(2, np.int64), np.array([1.0, -1.0])


def _without_strays(ordered: Doubles) -> Doubles:
    """A typing slip, or a code such as 999, would make a knot that moves every answer."""
    n_extreme = min(MOST_STRAYS, len(ordered) // TEXTS_A_STRAY)
    low, high = ordered[n_extreme], ordered[-1 - n_extreme]
    margin = STRAY_DISTANCE * (high - low) or np.inf
    is_stray = (ordered < low - margin) | (ordered > high + margin)
    kept: Doubles = ordered[~is_stray]
    if is_stray.any():
        warn_caller(
            f"{is_stray.sum()} of the scores, such as {ordered[is_stray][-1]:g}, lie far from the "
            f"rest, and count as if they were between {kept[0]:g} and {kept[-1]:g}"
        )
    return kept


def _place_knots(ordered: Doubles) -> Doubles:
    """Halfway between even steps, which fit best, and quantiles, which serve skewed scores."""
    if len(distinct := np.unique(ordered)) <= N_KNOTS:
        return distinct
    progress = (ordered - ordered[0]) / np.ptp(ordered) + np.linspace(0, 1, len(ordered))
    return np.unique(np.interp(np.linspace(0, 2, N_KNOTS), progress, ordered))


def significant_digits(scores: Doubles, usual: int) -> int:
    """More where all the scores start with the same digits, as years do. A double has 15."""
    spread = np.ptp(scores)
    n_shared = int(np.log10(np.abs(scores).max() / spread)) if spread else 0
    return min(15, usual + n_shared)


def pearson(first: Doubles, second: Doubles) -> float:
    """NaN if either is constant."""
    if not len(first) or not (np.ptp(first) and np.ptp(second)):
        return np.nan
    centred = ((each - each.mean()) / np.ptp(each) for each in (first, second))
    return float(np.corrcoef(*centred)[0, 1])
