"""What a part of a `TextClassifier` must do."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastsub.inference.table import Table
from fastsub.models.classifier.pool import CheckCancelled
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Indices

MAX_EPOCHS = 40

Job = Callable[[CheckCancelled], Any]  # it trains on one thread


class Schedule(NamedTuple):
    """Few texts need more epochs than usual, to make enough steps, and many tokens need fewer."""

    usual: int
    least_texts: int  # over all the epochs, as is the next
    most_tokens: int

    def epochs(self, task: Task, rows: Indices) -> int:
        n_tokens = max(1, int(task.dataset.tokens.lengths[rows].sum()))
        wanted = min(self.usual, -(-self.most_tokens // n_tokens))
        return min(MAX_EPOCHS, max(wanted, -(-self.least_texts // len(rows))))


class Part(Protocol):
    name: str
    usual_weight: float  # in the blend, before any held-out text is seen

    def jobs(self, rows: Indices, rng: np.random.Generator) -> list[Job]:
        """Independent pieces of work, which together train the part on these texts."""

    def fold(self, results: Sequence[Any], is_final: bool) -> Table:
        """A new table of its logits. Unless it is final, it serves the task's texts only."""

    def release(self) -> None:
        """Frees what only `jobs` needs."""
