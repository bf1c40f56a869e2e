"""What the system says of this process: its cores and memory, container limits included."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from fastsub._native.affinity import unbind_this_thread

CGROUP_ROOT = Path("/sys/fs/cgroup")
PROCESS_CGROUPS = Path("/proc/self/cgroup")
PROCESS_STATUS = Path("/proc/self/stat")

_PF_FORKNOEXEC = 0x40


def is_forked_child() -> bool:
    """Whether Linux says that this process was forked, and has run no new program since."""
    with suppress(OSError):
        fields_after_name = PROCESS_STATUS.read_bytes().rpartition(b")")[2].split()
        return bool(int(fields_after_name[6]) & _PF_FORKNOEXEC)
    return False


def _cgroup_limits(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for each enclosing control group that sets a limit.

    `controller` is its name in version 1 of control groups, or "" for version 2.
    """
    entries = PROCESS_CGROUPS.read_text().splitlines() if PROCESS_CGROUPS.exists() else []
    for _, controllers, group in (entry.split(":", 2) for entry in entries):
        if controller in controllers.split(","):
            innermost = Path(group.lstrip("/"))
            for path in (innermost, *innermost.parents):
                folder = CGROUP_ROOT / controller / path
                with suppress(OSError, ValueError):  # no such file, or "max"
                    numbers = [
                        int(n) for name in names for n in (folder / name).read_text().split()
                    ]
                    if numbers[0] > 0:
                        yield numbers


@cache
def _core_quota() -> float:
    quotas = [
        *_cgroup_limits("", "cpu.max"),
        *_cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min((math.ceil(quota / period) for quota, period in quotas), default=math.inf)


def usable_cores() -> int:
    unbind_this_thread()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(cores or 1, _core_quota()))


def usable_memory() -> int:
    limits = [
        *_cgroup_limits("", "memory.max"),
        *_cgroup_limits("memory", "memory.limit_in_bytes"),
        [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")],
    ]
    return min(limits)[0]
