"""The ranks of a job: what they do together, and what happens when one fails."""

import math
import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from numpy.typing import NDArray

from fastsub._machine import usable_cores
from fastsub.distributed import MPI

_SECONDS_TO_FAIL_TOGETHER = 2
_SECONDS_BETWEEN_POLLS = 1e-4

Value = TypeVar("Value")


class Communicator:
    """An MPI communicator whose waits do not spin. Every rank makes the same calls, in order."""

    def __init__(self, comm: Any) -> None:
        self._comm, self.rank, self.size = comm, comm.rank, comm.size
        self.is_root, self.requests = comm.rank == 0, list[Any]()

    def start_sum(self, local: NDArray[Any], total: NDArray[Any]) -> None:
        self.requests.append(self._comm.Iallreduce(local, total))

    def wait(self) -> None:
        _poll(self.requests)
        self.requests.clear()

    def _finish(self, request: Any) -> None:
        self.requests.append(request)
        self.wait()

    def broadcast(self, array: NDArray[Any]) -> None:
        self._finish(self._comm.Ibcast(array))

    def gather(self, local: NDArray[Any], parts: NDArray[Any] | None) -> None:
        self._finish(self._comm.Igather(local, parts))

    def scatter(self, parts: NDArray[Any] | None, local: NDArray[Any]) -> None:
        self._finish(self._comm.Iscatter(parts, local))

    def values(self, local: Value) -> list[Value]:
        """Every rank's value, in their order."""
        self._finish(self._comm.Ibarrier())
        return list(self._comm.allgather(local))

    def check_same(self, facts: Mapping[str, Any]) -> None:
        first, *others = self.values(facts)
        for rank, other in enumerate(others, 1):
            for name, value in first.items():
                if other[name] != value:
                    raise ValueError(
                        f"every rank needs the same {name}, but rank 0 has {value!r}, and rank "
                        f"{rank} has {other[name]!r}"
                    )

    def share_of_cores(self) -> int:
        """Ranks that may run on the same cores of one machine split them."""
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        place = MPI.Get_processor_name(), cores
        return max(1, usable_cores() // self.values(place).count(place))


def _poll(requests: list[Any], seconds: float = math.inf) -> bool:
    """MPI's wait spins, which would take a core from training, and hears no signal."""
    deadline = time.monotonic() + seconds
    while not MPI.Request.Testall(requests):
        if time.monotonic() > deadline:
            return False
        time.sleep(_SECONDS_BETWEEN_POLLS)
    return True


@contextmanager
def joining(comm: Any) -> Iterator[Communicator]:
    """An error that all the ranks meet is raised on all. Any other is printed, and ends the job,
    since the rest would wait for its rank forever."""
    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise TypeError(f"comm must be a communicator, such as MPI.COMM_WORLD, not {comm!r:.60}")
    work, faults = comm.Dup(), comm.Dup()  # so that our messages meet none of the caller's
    world = Communicator(work)
    try:
        yield world
    except BaseException as error:
        if world.requests or not _poll([faults.Ibarrier()], _SECONDS_TO_FAIL_TOGETHER):
            _end_job(comm, error)
        raise
    finally:
        work.Free()
        faults.Free()


def _end_job(comm: Any, error: BaseException) -> None:
    message = f"fastsub: error on rank {comm.rank}: {type(error).__name__}: {error}"
    print(message, file=sys.stderr, flush=True)
    time.sleep(0.2)  # for the launcher to pass that on
    comm.Abort(128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1)
