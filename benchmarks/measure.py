"""Timing contenders in turns, and the limits of the machine."""

import ctypes
import itertools
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

import fastsub as fs
from fastsub._native.kernels import spin_fma
from fastsub.kernels.isa import isa_rank

THREADS = 2

# A child's peak starts from its parent's size, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss)
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float  # all that is resident, with any mapped files

    def __str__(self):
        cores = self.cpu_seconds / self.seconds
        return f"{self.peak_bytes / 1e6:,.0f} MB, {self.seconds:.0f} s, {cores:.1f} cores busy"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(
    benchmark: Any,
    ours: Callable[[], object],
    theirs: Callable[[], object],
    rounds: int,
    between: Callable[[], object] = lambda: None,
    our_turns: int = 1,
) -> tuple[list[float], list[float]]:
    """Each takes its turn in every round, so that both meet the same noise. Beside a very slow
    peer we take several turns, before and after it, and their median counts."""
    their_times: list[float] = []
    turns = itertools.count()

    def their_turn() -> None:
        if next(turns) % our_turns == our_turns // 2:
            their_times.append(seconds(theirs))
            between()

    benchmark.pedantic(ours, setup=their_turn, rounds=rounds * our_turns)
    benchmark.extra_info["peer_seconds"] = their_times
    our_times = np.reshape(benchmark.stats.stats.data, (rounds, our_turns))
    return np.median(our_times, axis=1).tolist(), their_times


def race_from_cold(
    benchmark: Any,
    rounds: int,
    predictor: Any,
    predict: Callable[[Any], object],
    theirs: Callable[[], object],
    between: Callable[[], object] = lambda: None,
) -> tuple[list[float], list[float]]:
    """Each of our turns has a copy of the predictor that has cached no text, on one thread."""
    copies = []

    def renew() -> None:
        between()
        copies[:] = [fs.load(path)]
        copies[0].n_threads = 1

    with TemporaryDirectory() as folder:
        predictor.save(path := Path(folder, "model"))
        return race(benchmark, lambda: predict(*copies), theirs, rounds, renew)


def split_hash_add(texts: list[str], folder: Path) -> Callable[[], object]:
    """The loop that bounds any classifier by look-up, built for this CPU, on these texts."""
    source, library = Path(__file__).with_name("split_hash_add.c"), folder / "limit.so"
    run("cc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library)
    loop = ctypes.CDLL(str(library)).split_hash_add
    loop.argtypes = ctypes.c_char_p, ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p
    lines = "".join(f"{text}\n" for text in texts).encode() + bytes(8)
    rows, sums = np.ones((1 << 16, 4), "f"), np.ones((lines.count(b"\n"), 4), "f")
    return lambda: loop(lines, len(lines) - 8, rows.ctypes.data, sums.ctypes.data)


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def fastsub_command(*arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name("fastsub")), *map(str, arguments)]


def measured(*arguments: object) -> Usage:
    """Of a `fastsub` command."""
    started = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", LAUNCHER, *fastsub_command(*arguments)]
    )
    return Usage(time.perf_counter() - started, *map(float, printed.split()))


def on_ranks(n_ranks: int, command: list[str]) -> list[str]:
    return [str(Path(sys.executable).with_name("mpiexec")), "-n", str(n_ranks), *command, "--mpi"]


def wang2vec_flags(train: Path, output: Path, kind: int, dim: int, epochs: int) -> list[object]:
    model = f"-type {kind} -size {dim} -iter {epochs} -window 5 -negative {25 if kind == 3 else 5}"
    rest = f"-threads {THREADS} -binary 1 -debug 0"
    return ["-train", train, "-output", output, *model.split(), *rest.split()]


def peak_flops(n_threads: int) -> float:
    """Of independent multiply-adds in the current instruction set, on all threads at once."""
    with ThreadPoolExecutor(n_threads) as pool:
        started = time.perf_counter()
        flops = sum(pool.map(spin_fma, [isa_rank()] * n_threads, [20_000_000] * n_threads))
        return flops / (time.perf_counter() - started)


def peak_bandwidth(n_threads: int) -> float:
    """Bytes read and written a second while updating, in order, arrays too large to cache."""
    arrays = [np.ones(1 << 27, np.float32) for _ in range(n_threads)]
    with ThreadPoolExecutor(n_threads) as pool:
        best = min(seconds(lambda: list(pool.map(np.negative, arrays, arrays))) for _ in range(5))
    return 2 * sum(array.nbytes for array in arrays) / best
