"""Threads that stop soon after their caller does, as it does at Ctrl-C."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import TypeVar

Item = TypeVar("Item")

# Only the main thread hears a signal. The others call this often, and it raises if they must stop.
CheckCancelled = Callable[[], None]


def never_stop() -> None:
    """For work that runs on the caller's thread, which hears signals itself."""


class StoppablePool(ThreadPoolExecutor):
    def __init__(self, n_threads: int) -> None:
        super().__init__(n_threads)
        self.stopping = Event()

    def check_cancelled(self) -> None:
        if self.stopping.is_set():
            raise CancelledError

    def share(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        """For a job of this pool. It does whichever items no idle thread takes, so never hangs."""
        first, *others = items
        offered = [(self.submit(function, item), item) for item in others]
        function(first)
        for future, item in offered:
            if future.cancel():
                function(item)
        for future, _ in offered:
            if not future.cancelled():
                future.result()


@contextmanager
def stoppable_pool(n_threads: int) -> Iterator[StoppablePool]:
    pool = StoppablePool(n_threads)
    try:
        yield pool
    finally:
        pool.stopping.set()
        pool.shutdown(cancel_futures=True)
