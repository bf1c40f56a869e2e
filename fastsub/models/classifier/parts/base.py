"""What a part of a `TextClassifier` must do."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastsub.inference.table import Table
from fastsub.models.classifier.pool import StoppablePool
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Indices
from fastsub.models.supervised.examples import IDS_AT_ONCE

MAX_EPOCHS = 40

Job = Callable[[StoppablePool], Any]  # it runs on a thread of that pool, and may share its work


class Schedule(NamedTuple):
    """Few texts need more epochs than usual, to make enough steps, and many tokens need fewer."""

    usual: int
    least_texts: int  # over all the epochs, as is the next
    most_tokens: int

    def epochs(self, task: Task, rows: Indices) -> int:
        n_tokens = max(1, int(task.dataset.tokens.lengths[rows].sum()))
        wanted = min(self.usual, -(-self.most_tokens // n_tokens))
        return min(MAX_EPOCHS, max(wanted, -(-self.least_texts // len(rows))))


def in_runs(task: Task, batches: Sequence[Indices]) -> Iterator[tuple[Indices, list[Indices]]]:
    """Joins a few batches at a time, to read their ids: their rows, and each one's places there."""
    n_tokens = max(1, int(task.dataset.tokens.offsets[-1]))
    size = 1 + IDS_AT_ONCE * len(task.dataset) // (n_tokens * len(batches[0]))
    for first in range(0, len(batches), size):
        run = batches[first : first + size]
        ends = accumulate(map(len, run), initial=0)
        yield np.concatenate(run), list(starmap(np.arange, pairwise(ends)))


class Part(Protocol):
    name: str
    usual_weight: float  # in the blend, before any held-out text is seen
    weighs_classes: bool  # whether the blend may weigh each of its classes apart
    is_sharded: bool  # whether one round keeps the threads busy, and takes much memory

    def jobs(self, rows: Indices, rng: np.random.Generator) -> list[Job]:
        """Independent pieces of work, which together train the part on these texts."""

    def fold(self, results: Sequence[Any], is_final: bool) -> Table:
        """A new table of its logits. Unless it is final, it serves the task's texts only.

        A final one may use up the results, to save memory.
        """

    def release(self) -> None:
        """Frees what only `jobs` needs."""
