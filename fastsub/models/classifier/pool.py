"""Threads that stop soon after their caller does, as it does at Ctrl-C."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

# Only the main thread hears a signal. The others call this often, and it raises if they must stop.
CheckCancelled = Callable[[], None]


def never_stop() -> None:
    """For work that runs on the caller's thread, which hears signals itself."""


@contextmanager
def stoppable_pool(n_threads: int) -> Iterator[tuple[ThreadPoolExecutor, CheckCancelled]]:
    stopping, pool = Event(), ThreadPoolExecutor(n_threads)

    def check_cancelled() -> None:
        if stopping.is_set():
            raise CancelledError

    try:
        yield pool, check_cancelled
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
