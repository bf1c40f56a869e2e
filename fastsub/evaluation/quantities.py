"""What is averaged over a corpus: a flag for each class, or a score.

Each has the truth for an audit's texts, and makes a guess at it from any text's probabilities.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from fastsub.evaluation.class_tallies import among_classes
from fastsub.targets import read_labels
from fastsub.targets.kind import Kind
from fastsub.targets.matrix import Doubles
from fastsub.targets.scores import Scores

Guess = Callable[[Doubles], Doubles]

_N_SHIFT_STEPS = 12
_UNSHIFTED = 10  # how many texts of each class vouch for the training set's shares
_TINY = 1e-100  # stands for 0 in a divisor


class Quantities(ABC):
    """A quantity is `origin + unit * value`, for values that in `true` run from 0 to 1."""

    is_bounded: ClassVar[bool]  # whether the values of all texts do
    sum_to_one, origin, unit = False, 0.0, 1.0
    names: list[Any]
    true: Doubles  # a row for each text of the audit, and a column for each name

    @abstractmethod
    def guess_for(self, probabilities: Doubles, true: Doubles) -> Guess:
        """For the texts from which these were drawn. There may be none."""


class ClassFlags(Quantities):
    """The model's classes, and then any labels that are none of them, which it guesses at 0."""

    is_bounded = True

    def __init__(self, kind: Kind, labels: Any) -> None:
        self.sum_to_one = not kind.link.has_sigmoids
        self.names, self.true = kind.classes.tolist(), np.empty((0, len(kind.classes)))
        if labels is not None:
            truth = read_labels(labels, type(kind))
            self.names, shares = among_classes(truth, self.names)
            self.true = shares.dense(len(self.names)).astype(float)

    def guess_for(self, probabilities: Doubles, true: Doubles) -> Guess:
        """Probabilities lean to the training set's shares, so it moves them to the audit's."""
        n_classes = probabilities.shape[1]
        odds, counts = np.ones(n_classes), true[:, :n_classes].sum(axis=0)
        for _ in range(_N_SHIFT_STEPS if len(true) else 0):
            expected = self._shifted(probabilities, odds).sum(axis=0)
            odds *= (counts + _UNSHIFTED) / (expected + _UNSHIFTED * odds)

        def guess(rows: Doubles) -> Doubles:
            shifted, n_others = self._shifted(rows, odds), len(self.names) - n_classes
            return np.hstack([shifted, np.zeros((len(rows), n_others))]) if n_others else shifted

        return guess

    def _shifted(self, probabilities: Doubles, odds: Doubles) -> Doubles:
        scaled = probabilities * odds
        if self.sum_to_one:
            return np.asarray(scaled / (np.einsum("ik->i", scaled)[:, None] + _TINY))
        return np.asarray(scaled / (scaled + (1 - probabilities).clip(min=0)))


class MeanScore(Quantities):
    is_bounded = False

    def __init__(self, kind: Kind, labels: Any) -> None:
        scores = np.empty(0) if labels is None else Scores.numbers(read_labels(labels, Scores))
        known = np.append(kind.classes, scores)
        self.names, self.origin, self.unit = ["mean"], known.min(), np.ptp(known)
        self.true, self._kind = self._values(scores), kind

    def guess_for(self, probabilities: Doubles, true: Doubles) -> Guess:
        return lambda rows: self._values(self._kind.choose(rows))

    def _values(self, scores: Doubles) -> Doubles:
        return (scores[:, None] - self.origin) / self.unit


def quantities_of(kind: Kind, labels: Any) -> Quantities:
    return (ClassFlags if kind.has_classes else MeanScore)(kind, labels)
