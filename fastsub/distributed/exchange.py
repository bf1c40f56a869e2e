"""Keeps the ranks' copies of one matrix together, by summing their changes to it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native import kernels as native
from fastsub._threads import run_openmp
from fastsub.distributed.communicator import Communicator

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Numbers = NDArray[np.float64]

# From a round's summed numbers: an axis, and each row's shares of the summed changes along it and
# across it.
Weigh = Callable[[Numbers], tuple[Floats, Floats]]


class _Sent(NamedTuple):
    rows: Indices
    weigh: Weigh
    local: Floats
    total: Floats
    local_numbers: Numbers
    total_numbers: Numbers


class Exchange:
    """A round's changes travel while the next round trains, and are merged after it."""

    def __init__(self, world: Communicator, matrix: Floats, n_threads: int) -> None:
        self._world, self._matrix, self._n_threads = world, matrix, n_threads
        self._sent: _Sent | None = None
        # Only the pages that a round needs are ever touched.
        self._filling, self._travelling, self._total = (np.empty_like(matrix) for _ in range(3))

    def run_round(
        self, rows: Indices, train: Callable[[], Numbers], weigh: Weigh
    ) -> Numbers | None:
        """`train` changes only `rows`, which all ranks agree on, and returns numbers to be summed.

        Returns what `merge` does, of the round before.
        """
        local = self._filling[: len(rows)]
        run_openmp(partial(native.copy_rows, self._matrix, rows, local, self._n_threads))
        with ThreadPoolExecutor(1) as other:
            training = other.submit(train)
            self._world.wait()
            numbers = training.result()
        run_openmp(partial(native.find_changes, self._matrix, rows, local, self._n_threads))
        earlier = self.merge()
        sent = _Sent(rows, weigh, local, self._total[: len(rows)], numbers, np.empty_like(numbers))
        self._world.start_sum(sent.local, sent.total)
        self._world.start_sum(sent.local_numbers, sent.total_numbers)
        self._sent, self._filling, self._travelling = sent, self._travelling, self._filling
        return earlier

    def merge(self) -> Numbers | None:
        """Takes in the round that is under way, if any, and returns the sums of its numbers."""
        sent, self._sent = self._sent, None
        if sent is None:
            return None
        self._world.wait()
        axis, shares = sent.weigh(sent.total_numbers)
        merge = partial(native.merge_changes, self._matrix, sent.rows, sent.local, sent.total)
        run_openmp(partial(merge, axis=axis, shares=shares, n_threads=self._n_threads))
        return sent.total_numbers
