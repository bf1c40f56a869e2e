"""Weighs the parts by their log loss on held-out texts, which also calibrates their sum."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from fastsub.inference.table import Doubles, Floats

# Standard deviations of the priors, which decide where held-out texts are few.
WEIGHT_SPREAD = 1.0  # of the logarithm of a part's weight, about its usual one
CLASS_SPREAD, LABEL_SPREAD = 0.1, 0.3  # likewise of one class's, or one label's, about the part's
SHARED_BIAS_SPREAD = 1.0  # of the factor on the classes' prior logits, and of one offset for all
OWN_BIAS_SPREAD = 0.3  # of each class's own offset

LEAST_GAIN = 0.002  # the share of the loss that a part must save, to be worth its place
FEWEST_TO_DROP = 200  # held-out texts; fewer would drop useful parts by chance


class Blend(NamedTuple):
    """The logits are the weighted sum of those of some parts, plus `bias`."""

    weights: dict[int, Doubles]  # for each part that it keeps, those of the classes
    bias: Doubles
    loss: float  # the mean over the held-out texts
    probabilities: Doubles  # of those texts


@dataclass
class HeldOut:
    logits: Sequence[Floats]  # of each part
    usual_weights: Sequence[float]
    truth: NDArray[np.bool_]  # whether each text has each class
    text_weights: Floats
    prior_logits: Doubles
    is_multilabel: bool

    def best_blend(self) -> Blend:
        """Drops the part that helps least, for as long as there is one that hardly helps."""
        best = self.blend(range(len(self.logits)))
        while len(best.weights) > 1 and len(self.truth) >= FEWEST_TO_DROP:
            smaller = (self.blend([i for i in best.weights if i != out]) for out in best.weights)
            rival = min(smaller, key=lambda blend: blend.loss)
            if rival.loss > (1 + LEAST_GAIN) * best.loss:
                break
            best = rival
        return best

    def blend(self, parts: Sequence[int]) -> Blend:
        """The likeliest one of these parts, given the priors."""
        problem, total = _Problem(self, parts), max(1, float(self.text_weights.sum()))

        def objective(x: Doubles) -> tuple[float, Doubles]:
            loss, probabilities = problem.loss(x)
            return (loss + float(x @ x) / 2) / total, (
                problem.gradient(x, probabilities) + x
            ) / total

        start, options = np.zeros(problem.n_unknowns), {"ftol": 1e-6, "maxiter": 100}
        x = minimize(objective, start, jac=True, bounds=[(-12, 12)], options=options).x
        (_, weights, bias), (loss, probabilities) = problem.unpack(x), problem.loss(x)
        bias = bias - (weights * problem.means).sum(axis=0)
        return Blend(dict(zip(parts, weights, strict=True)), bias, loss / total, probabilities)


class _Problem:
    """The loss of some parts, as a function of unknowns that each have a standard normal prior.

    A class's weight turns its logits about their mean, and so does not fight with its bias.
    """

    def __init__(self, held: HeldOut, parts: Sequence[int]) -> None:
        self._held, self._parts, n_classes = held, parts, len(held.prior_logits)
        self._usual = np.array([[held.usual_weights[i]] for i in parts])
        self._spread = LABEL_SPREAD if held.is_multilabel else CLASS_SPREAD
        self._shared = SHARED_BIAS_SPREAD * np.array([held.prior_logits, np.ones(n_classes)])
        *self._cuts, self.n_unknowns = np.cumsum([len(parts), len(parts) * n_classes, 2, n_classes])
        sums = [held.logits[i].sum(axis=0, dtype=float) for i in parts]
        self.means = np.array(sums) / max(1, len(held.truth))

    @cached_property
    def _centred(self) -> Floats:
        return np.array([self._held.logits[i] for i in self._parts]) - np.float32(
            self.means[:, None]
        )

    def unpack(self, x: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """The weight of each part; of each class in each part; and the bias of centred logits."""
        of_parts, of_classes, factors, offsets = np.split(x, self._cuts)
        overall = self._usual * np.exp(WEIGHT_SPREAD * of_parts[:, None])
        weights = overall * np.exp(self._spread * of_classes.reshape(self.means.shape))
        bias = factors @ self._shared + OWN_BIAS_SPREAD * offsets
        return overall, weights, bias + (overall * self.means).sum(axis=0)

    def loss(self, x: Doubles) -> tuple[float, Doubles]:
        """The summed weighted log loss, and the probabilities."""
        (_, weights, bias), held = self.unpack(x), self._held
        logits = bias + np.einsum("pk,pik->ik", weights, self._centred)
        if held.is_multilabel:
            probabilities = expit(logits)
            likelihoods = np.where(held.truth, probabilities, 1 - probabilities)
            terms = np.log(np.maximum(likelihoods, 1e-15)).sum(axis=1)
        else:
            logs = log_softmax(logits, axis=1)
            probabilities, terms = np.exp(logs), logs[held.truth]
        return float(-terms @ held.text_weights), probabilities

    def gradient(self, x: Doubles, probabilities: Doubles) -> Doubles:
        overall, weights, _ = self.unpack(x)
        errors = (probabilities - self._held.truth) * self._held.text_weights[:, None]
        of_bias, of_logs = (
            errors.sum(axis=0),
            weights * np.einsum("ik,pik->pk", errors, self._centred),
        )
        of_parts = of_logs.sum(axis=1) + (overall * self.means) @ of_bias
        return np.concatenate(
            [
                WEIGHT_SPREAD * of_parts,
                self._spread * of_logs.ravel(),
                self._shared @ of_bias,
                OWN_BIAS_SPREAD * of_bias,
            ]
        )
