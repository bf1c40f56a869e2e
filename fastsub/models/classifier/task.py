"""What a classifier learns from: texts, their labels, how much each counts, and their groups."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub.evaluation.folds import held_out_folds, join_groups, number_groups
from fastsub.models.supervised.dataset import Dataset, Indices
from fastsub.models.supervised.targets import Labelled, Validation
from fastsub.targets.kind import Kind
from fastsub.targets.matrix import TargetMatrix
from fastsub.targets.weights import sample_weights
from fastsub.text.features import EvidenceRule
from fastsub.text.tokenizer import Text, Tokenizer

MAX_WEIGHT = 100  # a text with more would drown the others' steps, and learn no better
MAX_JUDGED, MAX_JUDGED_LOGITS = 20_000, 1 << 21  # more would only slow the calibration
ENOUGH_JUDGED = 950  # texts that are not copies; a fold of 1,000 may have a few that are
MANY_WORDLESS = 0.02  # of the texts: enough to teach what punctuation or a link means by itself
PRIOR_TEXTS = 20  # what the classes' shares count for, beside the labels of any empty texts


@dataclass
class Task:
    dataset: Dataset
    kind: Kind
    targets: TargetMatrix  # of the training texts, and then of any validation texts
    weights: NDArray[np.float32]  # of each text, over the median of the training texts'
    median_weight: float
    groups: Indices  # of the training texts; a group is never split between two folds
    has_groups: bool = False  # that the caller gave

    @classmethod
    def of(
        cls,
        texts: Iterable[Text],
        labels: Any,
        sample_weight: ArrayLike | None,
        validation: Validation,
        groups: Any,
        *,
        tokenizer: Tokenizer,
        kind: type[Kind] | None = None,
        n_threads: int = 1,
        reads_surface: bool = False,
    ) -> "Task":
        """From the arguments of `fit`. Texts of weight 0 are left out before anything is read."""
        training = Labelled.check(texts, labels, kind)
        held = Labelled.check_validation(validation, training.labels.kind)
        weights = sample_weights(sample_weight, len(training.labels))
        numbers = number_groups(groups, len(weights))[is_kept := weights > 0]
        training, weights = training.only(is_kept), weights[is_kept]
        outputs, median = training.labels.kind.of(training.labels), float(np.median(weights))
        targets = TargetMatrix.stacked([outputs.encode(each.labels) for each in (training, held)])
        dataset = Dataset.tokenize(tokenizer, training.texts, held.texts, n_threads, reads_surface)
        dataset.check_not_empty()
        weights = np.append(weights / median, np.ones(len(held.labels)))
        joined = join_groups(dataset.originals[: dataset.n_training], numbers)
        return cls(
            dataset,
            outputs,
            targets,
            weights.astype(np.float32),
            median,
            joined,
            groups is not None,
        )

    @property
    def n_outputs(self) -> int:
        return len(self.kind.classes)

    @cached_property
    def strata(self) -> NDArray[np.integer]:
        return self.kind.strata(self.targets)

    @property
    def training(self) -> Indices:
        return np.arange(self.dataset.n_training)

    @property
    def validation(self) -> Indices:
        """A copy of a training text is not held out, so it is not among them."""
        originals, n_training = self.dataset.originals, self.dataset.n_training
        return np.flatnonzero(originals >= n_training)

    @property
    def most_judged(self) -> int:
        """Of the held-out texts, to calibrate by."""
        return max(ENOUGH_JUDGED, min(MAX_JUDGED, MAX_JUDGED_LOGITS // self.n_outputs))

    def evidence_rule(self, by_share: bool) -> EvidenceRule:
        """Character n-grams ignore unknown words, so a model that has them must go `by_share`."""
        n_words, n_tokens = self.dataset.fingerprints[:, -1], self.dataset.tokens.lengths
        is_wordless = (n_words == 0) & (n_tokens > 0)
        return EvidenceRule(bool(is_wordless[self.training].mean() >= MANY_WORDLESS), by_share)

    @cached_property
    def empty_logits(self) -> NDArray[np.float64]:
        """The answer to a text with no evidence. Any empty training texts soon decide it."""
        is_empty = self.dataset.tokens.lengths == 0
        weights = self.weights * (1 + is_empty * self.dataset.n_training / PRIOR_TEXTS)
        return self.prior_logits(self.training, weights)

    def n_distinct(self, rows: Indices) -> int:
        return len(np.unique(self.dataset.originals[rows]))

    def folds(self, share: float, most: int, rng: np.random.Generator) -> Iterator[Indices]:
        if share and self.has_groups and not self.groups.any() and not len(self.validation):
            raise ValueError(
                "no text can be held out, because the `groups` are one, or are joined by copies of "
                "texts; pass `validation`, or `validation_fraction=0` to do without calibration"
            )
        strata = self.strata[: self.dataset.n_training]
        return held_out_folds(strata, self.groups, share, most, rng)

    @cached_property
    def balanced_weights(self) -> NDArray[np.float32]:
        """To train with: more for rare classes. Calibration takes that back."""
        strata, training = self.strata, slice(self.dataset.n_training)
        capped = np.minimum(self.weights, MAX_WEIGHT)
        totals = 1 + np.bincount(strata[training], capped[training], 1 + strata.max())
        weights = capped * totals[strata] ** -self.kind.balance
        return np.asarray(weights / weights[training].mean(), np.float32)

    def prior_logits(self, rows: Indices, weights: NDArray[np.float32]) -> NDArray[np.float64]:
        """Those of a model that knows only how common each class is in these texts."""
        return self.kind.link.prior_logits(*self._totals(rows, weights))

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """How common each class is in the training texts."""
        totals, total = self._totals(self.training, self.weights)
        return totals / total

    def _totals(
        self, rows: Indices, weights: NDArray[np.float32]
    ) -> tuple[NDArray[np.float64], float]:
        """The weight of each class in these texts, and that of the texts."""
        totals = self.targets.take(rows).totals(self.n_outputs, weights[rows])
        return totals, float(weights[rows].sum(dtype=float))
