"""What an eager call of the GPU kernels costs the host. It needs the `cuda` extra, but no GPU."""

import os
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import pytest

import fastsub as fs

TURNS = 15


@pytest.fixture(scope="module")
def timers(tmp_path_factory):
    """A process for this fastsub, and one for the built checkout that FASTSUB_BEFORE names."""
    if not find_spec("numba_cuda"):
        pytest.skip("needs the cuda extra")
    homes = filter(None, [Path(fs.__file__).parents[1], os.environ.get("FASTSUB_BEFORE")])
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
    command = sys.executable, Path(__file__).with_name("host_time.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                subprocess.Popen(command, env=environment | {"PYTHONPATH": str(home)}, **pipes)
            )
            for home in homes
        ]


def microseconds(timer, n_messages):
    print(n_messages, file=timer.stdin, flush=True)
    return 1e6 * float(timer.stdout.readline())


@pytest.mark.parametrize(("n_messages", "path"), [(256, "fused"), (4096, "distinct words")])
def test_host_time(report, timers, n_messages, path):
    turns = [[microseconds(timer, n_messages) for timer in timers] for _ in range(TURNS)]
    ours, *before = map(median, zip(*turns, strict=True))
    beside = ["before", f"{before[0]:.0f} us", f"{before[0] / ours:.1f}x"] if before else []
    report.add(f"Host time of forward and backward, {path}, mock driver", f"{ours:.0f} us", *beside)
