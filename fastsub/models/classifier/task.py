"""What a classifier learns from: texts, their labels, how much each counts, and their groups."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub.evaluation.folds import held_out_folds, join_groups, number_groups
from fastsub.models.supervised.dataset import Dataset, Indices
from fastsub.models.supervised.targets import Labelled, Targets, Validation, sample_weights
from fastsub.text.features import EvidenceRule
from fastsub.text.tokenizer import Text, Tokenizer

BALANCE = 0.5  # the power of its class's rarity by which a text counts more
MAX_WEIGHT = 100  # a text with more would drown the others' steps, and learn no better
MAX_JUDGED, MAX_JUDGED_LOGITS = 20_000, 1 << 22  # more would only slow the calibration
ENOUGH_JUDGED = 950  # texts that are not copies; a fold of 1,000 may have a few that are
MANY_WORDLESS = 0.02  # of the texts: enough to teach what punctuation or a link means by itself
PRIOR_TEXTS = 20  # what the classes' shares count for, beside the labels of any empty texts


@dataclass
class Task:
    dataset: Dataset
    targets: Targets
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
        n_threads: int = 1,
        reads_surface: bool = False,
    ) -> "Task":
        """From the arguments of `fit`. Texts of weight 0 are left out before anything is read."""
        training, held = Labelled.check(texts, labels), Labelled.check_validation(validation)
        weights = sample_weights(sample_weight, len(training.lengths))
        numbers = number_groups(groups, len(weights))[is_kept := weights > 0]
        training, weights = training.only(is_kept), weights[is_kept]
        targets, median = Targets.of(training, held), float(np.median(weights))
        dataset = Dataset.tokenize(tokenizer, training.texts, held.texts, n_threads, reads_surface)
        dataset.check_not_empty()
        weights = np.append(weights / median, np.ones(len(held.lengths)))
        joined = join_groups(dataset.originals[: dataset.n_training], numbers)
        return cls(dataset, targets, weights.astype(np.float32), median, joined, groups is not None)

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
        return max(ENOUGH_JUDGED, min(MAX_JUDGED, MAX_JUDGED_LOGITS // len(self.targets.classes)))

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
        strata = self.targets.strata()[: self.dataset.n_training]
        return held_out_folds(strata, self.groups, share, most, rng)

    @cached_property
    def balanced_weights(self) -> NDArray[np.float32]:
        """To train with: more for rare classes. Calibration takes that back."""
        strata, training = self.targets.strata(), slice(self.dataset.n_training)
        capped = np.minimum(self.weights, MAX_WEIGHT)
        totals = 1 + np.bincount(strata[training], capped[training], 1 + strata.max())
        weights = capped * totals[strata] ** -BALANCE
        return np.asarray(weights / weights[training].mean(), np.float32)

    def prior_logits(self, rows: Indices, weights: NDArray[np.float32]) -> NDArray[np.float64]:
        """Those of a model that knows only how common each class is in these texts."""
        totals = self.targets.totals(rows, weights) + 0.5
        if self.targets.is_multilabel:
            return np.log(totals) - np.log(float(weights[rows].sum(dtype=float)) + 1 - totals)
        logits: NDArray[np.float64] = np.log(totals) - np.log(totals).mean()
        return logits
