"""Weighs a classifier's parts by their log loss on held-out texts, which calibrates their sum.

The paper's classifiers have one part, and are calibrated in the same way.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from fastsub.inference.compression import compact
from fastsub.inference.table import Doubles, Floats, Prior, Table
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Indices
from fastsub.targets.kind import ClassWeight, Kind, Trial
from fastsub.text.features import Evidence, EvidenceRule

# Standard deviations of the priors, which decide where held-out texts are few.
WEIGHT_SPREAD = 2.0  # of the logarithm of a part's weight, about its usual one
SHARED_BIAS_SPREAD = 1.0  # of the factor on the classes' prior logits, and of one offset for all
CLASS_BIAS_SPREAD = 0.3  # of each class's offset
DOUBT_SPREAD = 0.3  # of the logarithms of the two doubts, about their usual values

# An `EvidenceRule`'s `brevity_cost` and `unknown_cost` are usually these, times a power of the nats
# in the choice. One word may well tell praise from blame, but seldom one intent from 76 others.
USUAL_DOUBTS, DOUBT_POWER = (0.1, 0.15), 2

LEAST_GAIN = 0.002  # the share of the loss that a part must save, to be worth its place
FEWEST_TO_DROP = 200  # held-out texts; fewer would drop useful parts by chance

TIE_BREAK = 1e-6  # between classes that are as common, for the one that came first


class Judged(NamedTuple):
    """What one part makes of the held-out texts."""

    logits: Floats
    evidence: Evidence
    usual_weight: float
    weighs_classes: bool = True


class Blend(NamedTuple):
    """The logits are the weighted sum of some parts', plus `bias`, shrunk by the `rule`."""

    weights: dict[int, Doubles]  # for each part that it keeps, those of the classes
    bias: Doubles
    rule: EvidenceRule
    loss: float  # the mean over the held-out texts
    probabilities: Doubles  # of those texts


class HeldOut:
    """The held-out texts, as each part judged them."""

    def __init__(
        self, task: Task, rows: Indices, parts: Sequence[Judged], rule: EvidenceRule
    ) -> None:
        self.parts, self.kind, self._shares = parts, task.kind, task.shares
        self.truth = task.targets.take(rows).dense(task.n_outputs)
        self.n_distinct = task.n_distinct(rows)
        # Copies count towards the classes' shares, but are no more proof than one text.
        self.text_weights = task.weights[rows] * (self.n_distinct / max(1, len(rows)))
        self.prior_logits = task.prior_logits(task.training, task.weights)
        self.empty_logits, self.rule = task.empty_logits, rule
        self.imbalance = self.prior_logits - task.prior_logits(task.training, task.balanced_weights)

    def best_blend(self) -> Blend:
        """Drops the part that helps least, for as long as there is one that hardly helps.

        The first part always stays. On a hard task, chance could let a useless one stand in for it.
        """
        best = self.blend(range(len(self.parts)))
        while len(best.weights) > 1 and self.n_distinct >= FEWEST_TO_DROP:
            kept = list(best.weights)
            smaller = (self.blend([i for i in kept if i != out]) for out in kept[1:])
            rival = min(smaller, key=lambda blend: blend.loss)
            if rival.loss > (1 + LEAST_GAIN) * best.loss:
                break
            best = rival
        return best

    def decide(self, blend: Blend, class_weight: ClassWeight) -> tuple[Kind, float]:
        """The outputs with their choices tuned to that blend, and how well they then do."""
        trial = Trial(self.truth, blend.probabilities, self.text_weights, self.n_distinct)
        tuned = self.kind.tuned(class_weight, self._shares, trial)
        return tuned, tuned.quality(trial)

    def table(
        self, blend: Blend, tables: Iterable[Table], order: Indices, *, is_compact: bool = False
    ) -> Table:
        """From those of the parts that the blend keeps, with the classes in that order."""
        blocks, intercept = [], blend.bias
        for weights, table in zip(blend.weights.values(), tables, strict=True):
            blocks += [block.scaled(weights.astype(np.float32), order) for block in table.blocks]
            intercept = intercept + weights * table.intercept
        logits = (self.empty_logits - TIE_BREAK * np.arange(len(order)))[order].astype(np.float32)
        prior = Prior(logits, blend.rule)
        blocks = list(map(compact, blocks)) if is_compact else blocks
        return Table(blocks, intercept[order].astype(np.float32), prior)

    def blend(self, parts: Sequence[int]) -> Blend:
        """The likeliest one of these parts, given the priors."""
        problem, total = _Problem(self, parts), max(1, float(self.text_weights.sum()))

        def objective(x: Doubles) -> tuple[float, Doubles]:
            loss, gradient, _ = problem.loss(x)
            return (loss + float(x @ x) / 2) / total, (gradient + x) / total

        start, options = np.zeros(problem.n_unknowns), {"ftol": 1e-6, "maxiter": 100}
        x = minimize(objective, start, jac=True, bounds=[(-12, 12)], options=options).x
        (_, weights, bias), (loss, _, probabilities) = problem.unpack(x), problem.loss(x)
        bias = bias - (weights * problem.means).sum(axis=0) - self.empty_logits
        of_parts = dict(zip(parts, problem.boost * weights, strict=True))
        bias = self.empty_logits + problem.boost * bias
        return Blend(of_parts, bias, problem.rule(x), loss / total, probabilities)


class _Problem:
    """The loss of some parts, as a function of unknowns that each have a standard normal prior.

    A class's weight turns its logits about their mean, and so does not fight with its bias.
    """

    def __init__(self, held: HeldOut, parts: Sequence[int]) -> None:
        self._held, self._parts, n_classes = held, parts, len(held.prior_logits)
        self._usual = np.array([[held.parts[i].usual_weight] for i in parts])
        are_apart = np.array([[held.parts[i].weighs_classes] for i in parts])
        self._spread = held.kind.link.class_spread * are_apart
        self._shared = SHARED_BIAS_SPREAD * np.array([held.prior_logits, np.ones(n_classes)])
        sizes = [len(parts), len(parts) * n_classes, 2, n_classes, len(USUAL_DOUBTS)]
        *self._cuts, self.n_unknowns = np.cumsum(sizes)
        sums = [held.parts[i].logits.sum(axis=0, dtype=float) for i in parts]
        self.means = np.array(sums) / max(1, len(held.truth))
        self._evidence = Evidence.of_all([held.parts[i].evidence for i in parts])
        # The paper's models, which one known word satisfies, also predict on a GPU, without doubts.
        nats = np.log(held.kind.n_rivals) if held.rule.by_share else 0
        self._doubts = nats**DOUBT_POWER * np.array(USUAL_DOUBTS)
        usual = self._evidence.strength(self.rule(np.zeros(self.n_unknowns)))
        # So that the usual weights still suit a typical text.
        self.boost = self._evidence.known.sum() / usual.sum() if usual.any() else 1.0

    @cached_property
    def _centred(self) -> Floats:
        logits = np.array([self._held.parts[i].logits for i in self._parts])
        return logits - np.float32(self.means[:, None])

    def unpack(self, x: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """The weight of each part; of each class in each part; and the bias of centred logits."""
        of_parts, of_classes, factors, offsets, _ = np.split(x, self._cuts)
        overall = self._usual * np.exp(WEIGHT_SPREAD * of_parts[:, None])
        weights = overall * np.exp(self._spread * of_classes.reshape(self.means.shape))
        bias = self._held.imbalance + factors @ self._shared + CLASS_BIAS_SPREAD * offsets
        return overall, weights, bias + (overall * self.means).sum(axis=0)

    def rule(self, x: Doubles) -> EvidenceRule:
        brevity_cost, unknown_cost = (self._doubts * np.exp(DOUBT_SPREAD * x[-2:])).tolist()
        return self._held.rule._replace(brevity_cost=brevity_cost, unknown_cost=unknown_cost)

    def loss(self, x: Doubles) -> tuple[float, Doubles, Doubles]:
        """The summed weighted loss, its gradient, and the probabilities."""
        (overall, weights, bias), held, rule = self.unpack(x), self._held, self.rule(x)
        moved = (bias - held.empty_logits) + np.einsum("pk,pik->ik", weights, self._centred)
        strengths = self.boost * self._evidence.strength(rule)
        moved *= strengths[:, None]
        losses, errors, probabilities = held.kind.loss(held.empty_logits + moved, held.truth)

        doubts = self._evidence.doubts(rule)
        of_log_strengths = held.text_weights * np.einsum("ik,ik->i", errors, moved)
        of_doubts = -doubts / (1 + doubts.sum(axis=0)) @ of_log_strengths

        errors *= (held.text_weights * strengths)[:, None]
        of_bias = errors.sum(axis=0)
        of_logs = weights * np.einsum("ik,pik->pk", errors, self._centred)
        gradient = [
            WEIGHT_SPREAD * (of_logs.sum(axis=1) + (overall * self.means) @ of_bias),
            (self._spread * of_logs).ravel(),
            self._shared @ of_bias,
            CLASS_BIAS_SPREAD * of_bias,
            DOUBT_SPREAD * of_doubts,
        ]
        return float(losses @ held.text_weights), np.concatenate(gradient), probabilities
