"""What a part of a `TextClassifier` learns from, and what it must do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.table import Table
from fastsub.models.classifier.pool import Pulse
from fastsub.models.supervised.dataset import Dataset, Rows
from fastsub.models.supervised.targets import Targets

BALANCE = 0.5  # the power of its class's rarity by which a text counts more
MAX_WEIGHT = 100  # a text with more would drown the others' steps, and learn no better
MAX_EPOCHS = 40

Job = Callable[[Pulse], Any]  # it trains on one thread


@dataclass
class Task:
    dataset: Dataset
    targets: Targets
    weights: NDArray[np.float32]  # of each text; the training texts' have a median of 1

    @cached_property
    def training_weights(self) -> NDArray[np.float32]:
        """Those that the parts use, with more for rare classes. The blend takes that back."""
        strata, training = self.targets.strata(), slice(self.dataset.n_training)
        capped = np.minimum(self.weights, MAX_WEIGHT)
        totals = 1 + np.bincount(strata[training], capped[training], 1 + strata.max())
        weights = capped * totals[strata] ** -BALANCE
        return np.asarray(weights / weights[training][weights[training] > 0].mean(), np.float32)

    def prior_logits(self, rows: Rows, weights: NDArray[np.float32]) -> NDArray[np.float64]:
        """Those of a model that knows only how common each class is in these texts."""
        totals = self.targets.totals(rows, weights) + 0.5
        if self.targets.is_multilabel:
            return np.log(totals) - np.log(float(weights[rows].sum(dtype=float)) + 1 - totals)
        logits: NDArray[np.float64] = np.log(totals) - np.log(totals).mean()
        return logits


class Schedule(NamedTuple):
    """Few texts need more epochs than usual, to make enough steps, and many tokens need fewer."""

    usual: int
    least_texts: int  # over all the epochs, as is the next
    most_tokens: int

    def epochs(self, task: Task, rows: Rows) -> int:
        n_tokens = max(1, int(task.dataset.tokens.lengths[rows].sum()))
        wanted = min(self.usual, -(-self.most_tokens // n_tokens))
        return min(MAX_EPOCHS, max(wanted, -(-self.least_texts // len(rows))))


class Part(Protocol):
    name: str
    usual_weight: float  # in the blend, before any held-out text is seen

    def jobs(self, rows: Rows, rng: np.random.Generator) -> list[Job]:
        """Independent pieces of work, which together train the part on these texts."""

    def fold(self, results: Sequence[Any], is_final: bool) -> Table:
        """A new table of its logits. Unless it is final, it serves the task's texts only."""

    def release(self) -> None:
        """Frees what only `jobs` needs."""
