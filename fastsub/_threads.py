"""How many threads to use, and how to enter OpenMP safely."""

import ctypes
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from fastsub import _IMPORTING_PROCESS
from fastsub._checks import check_integer
from fastsub._lazy import import_extra
from fastsub._limits import MAX_THREADS
from fastsub._machine import is_forked_child, usable_cores
from fastsub._native import kernels
from fastsub._native.affinity import unbind_this_thread
from fastsub._native.kernels import HAS_OPENMP

Item = TypeVar("Item")
Result = TypeVar("Result")
# The parent may have started OpenMP through another library, before this module was imported.
_forked = os.getpid() != _IMPORTING_PROCESS or is_forked_child()


def _note_fork() -> None:
    global _forked
    _forked = True


os.register_at_fork(after_in_child=_note_fork)


def thread_count(n_threads: int | None) -> int:
    if n_threads is None:
        return min(usable_cores(), MAX_THREADS)
    unbind_this_thread()  # or the threads that it starts would share its one core
    return check_integer("n_threads", n_threads, 1, MAX_THREADS)


def openmp_thread_count(n_threads: int | None) -> int:
    wanted = thread_count(n_threads)
    return wanted if HAS_OPENMP else 1


def worker_thread_count(n_threads: int | None) -> int:
    """As `thread_count`, but None keeps to the limit that a pool gave this worker.

    Dask, Spark and joblib set it through OMP_NUM_THREADS, and threadpoolctl through OpenMP itself.
    """
    wanted = thread_count(n_threads)
    if n_threads is not None or wanted == 1 or not HAS_OPENMP:
        return wanted
    return min(wanted, int(_openmp().omp_get_max_threads()))


@cache
def _openmp() -> ctypes.CDLL:
    """A look-up in our extension finds the OpenMP that it was linked to."""
    return ctypes.CDLL(kernels.__file__)


@contextmanager
def limit_torch_threads(n_threads: int | None) -> Iterator[None]:
    torch = import_extra("torch", "torch", "this model")
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count(n_threads))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def run_openmp(region: Callable[[], Result]) -> Result:
    """Calls a function that starts a parallel region.

    In a forked child, libgomp would wait forever for its parent's threads. It keeps one pool for
    each calling thread, so a fresh thread gets a fresh pool.
    """
    if not _forked:
        result = region()
        unbind_this_thread()  # OpenMP binds a thread as it starts its first region
        return result
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and seldom needed

    with ThreadPoolExecutor(1) as fresh:
        return fresh.submit(region).result()


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """As `map_ahead`, but with one thread it runs on the caller's."""
    return map(function, items) if n_threads == 1 else map_ahead(function, items, n_threads)


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Generator[Result, None, None]:
    """In order. It reads only a few items ahead, where an executor's `map` would read them all."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(n_threads) as pool:
        pending = []
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > n_threads:
                yield pending.pop(0).result()
        yield from (future.result() for future in pending)
