"""The paper's size, on synthetic text: 52M lines, and a tenth of that to compare with.

It takes about 45 minutes on two cores, 8 GB of memory and 20 GB of disk, and needs Linux.
"""

import re
import shutil
import signal
import subprocess
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from measure import THREADS, fastsub_command
from synthetic import tweet_blocks

import fastsub as fs
from fastsub.io.container import open_container

N_LINES = 52_000_000
MIN_COUNT = 40

pytestmark = pytest.mark.large


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int  # anonymous memory, which leaves out the file cache


def watch(*arguments, kill_after=None):
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(fastsub_command(*arguments, "--threads", THREADS, "--quiet")) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(
                peak, 1024 * sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status)))
            )
            if kill_after and time.perf_counter() - started > kill_after:
                process.kill()
            time.sleep(0.02)
    assert process.returncode == (-signal.SIGKILL if kill_after else 0)
    return Usage(time.perf_counter() - started, peak)


def memory_beside_tables(usage, n_words, dim):
    tables = n_words * dim * (4 + 10 * 2)
    return (
        f"{usage.peak_bytes / 1e9:.2f} GB",
        "tables + 15% + 300 MB",
        f"{(1.15 * tables + 3e8) / 1e9:.2f} GB",
    )


@pytest.fixture(scope="module")
def build(tmp_path_factory, report):
    folder = tmp_path_factory.mktemp("full-size")

    @cache
    def corpus_of(n_lines):
        text, path = folder / "tweets.txt", folder / f"{n_lines}.corpus"
        with text.open("wb") as file:
            file.writelines(tweet_blocks(n_lines))
        usage = watch("corpus", text, "-o", path)
        corpus = fs.load(path)
        sizes = (
            f"{text.stat().st_size / 1e9:.1f} GB, {corpus.n_tokens / 1e6:.0f}M tokens, "
            f"{len(corpus.counts) / 1e6:.1f}M types"
        )
        report.add(
            f"Corpus of {n_lines:,} lines: {sizes}",
            f"{usage.seconds:.1f} s, {usage.peak_bytes / 1e9:.2f} GB",
        )
        text.unlink()
        return path, int((corpus.counts >= MIN_COUNT).sum())

    yield corpus_of
    shutil.rmtree(folder)


@pytest.mark.parametrize(("n_lines", "dim"), [(N_LINES // 10, 50), (N_LINES, 50), (N_LINES, 600)])
def test_an_epoch(report, build, tmp_path, n_lines, dim):
    corpus, n_words = build(n_lines)
    settings = "--dim", dim, "--epochs", 1, "--min-count", MIN_COUNT
    usage = watch("embed", corpus, "-o", tmp_path / "vectors", *settings)
    what = f"An epoch of {n_lines:,} lines, e={dim}, {n_words:,} words"
    report.add(what, *memory_beside_tables(usage, n_words, dim), f"{usage.seconds:.0f} s")
    assert fs.load(tmp_path / "vectors").matrix.shape == (n_words, dim)


def test_e600_killed_and_resumed(report, build, tmp_path):
    corpus, n_words = build(N_LINES)
    checkpoint, n_segments = tmp_path / "checkpoint", []
    command = ["embed", corpus, "-o", tmp_path / "vectors", "--dim", 600, "--min-count", MIN_COUNT]
    # The second interval is the shorter, so a run that began anew would end with fewer segments.
    for name, lifetime, interval in (("killed", 75, 45), ("resumed", 50, 20)):
        saving = "--checkpoint", checkpoint, "--checkpoint-seconds", interval, "--resume"
        usage = watch(*command, *saving, kill_after=lifetime)
        with open_container(checkpoint) as container:
            n_segments.append(container.params["position"]["n_blocks"])
        report.add(f"e=600, {n_words:,} words, {name}", *memory_beside_tables(usage, n_words, 600))
    assert n_segments[1] > n_segments[0]
    checkpoint.unlink()
