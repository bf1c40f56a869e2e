"""Threads that stop soon after their caller does, as it does at Ctrl-C."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

# Only the main thread hears a signal. The others call this often, and it raises if they must stop.
Pulse = Callable[[], None]


def never_stop() -> None:
    """The pulse of work that runs on the caller's own thread."""


@contextmanager
def stoppable_pool(n_threads: int) -> Iterator[tuple[ThreadPoolExecutor, Pulse]]:
    stopping, pool = Event(), ThreadPoolExecutor(n_threads)

    def pulse() -> None:
        if stopping.is_set():
            raise CancelledError

    try:
        yield pool, pulse
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
