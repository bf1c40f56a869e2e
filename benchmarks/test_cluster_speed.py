"""Several MPI ranks on this machine: their speed, their memory, and what they exchange."""

import json
import subprocess
import sys

import pytest
from measure import fastsub_command, on_ranks, race, run
from synthetic import tweet_blocks

import fastsub as fs

RANK = """
import json, re, sys, threading, time
import fastsub as fs
from fastsub.distributed import MPI
from fastsub.distributed.communicator import Communicator

found, start_sum = {"summed": 0, "peak": 0}, Communicator.start_sum

def counted(world, local, total):
    found["summed"] += local.nbytes
    start_sum(world, local, total)

def watch():
    while True:
        resident = re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())
        found["peak"] = max(found["peak"], 1024 * int(resident[1]))
        time.sleep(0.02)

Communicator.start_sum = counted
threading.Thread(target=watch, daemon=True).start()
model = fs.StructuredSkipGram(200, epochs=1, min_count=2, n_threads=1)
matrices = model.fit(sys.argv[1], comm=MPI.COMM_WORLD, checkpoint=sys.argv[2])._matrices
found |= {"outputs": matrices.outputs.nbytes, "words": len(matrices.inputs)}
if everyone := MPI.COMM_WORLD.gather(found):
    print(json.dumps(max(everyone, key=lambda rank: rank["peak"])))
"""


def test_two_ranks_beside_one_process(benchmark, report, rounds, tokenised, tmp_path):
    """Whole programs of one thread each, from a saved corpus."""
    fs.Corpus.from_files(tokenised, "whitespace", save_to=tmp_path / "corpus")
    settings = "--dim", 200, "--epochs", 2, "--threads", 1, "--quiet"
    embed = fastsub_command("embed", tmp_path / "corpus", "-o", tmp_path / "vectors", *settings)
    ours, theirs = race(benchmark, lambda: run(*on_ranks(2, embed)), lambda: run(*embed), rounds)
    report.add_race("StructuredSkipGram, e=200, two ranks", ours, "one process", theirs, False)


@pytest.fixture(scope="module")
def many_words(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "text").write_bytes(b"".join(tweet_blocks(550_000)))
    fs.Corpus.from_files(folder / "text", "whitespace", save_to=folder / "corpus")
    return folder / "corpus"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("n_ranks", [1, 2, 5, 10])
def test_memory_and_traffic(report, many_words, tmp_path, n_ranks):
    """Of the rank with the highest peak, which leaves out the file cache. It saves a checkpoint."""
    program = [sys.executable, "-c", RANK, str(many_words), str(tmp_path / "checkpoint")]
    found = json.loads(subprocess.check_output(on_ranks(n_ranks, program), cwd=tmp_path))
    (tmp_path / "checkpoint").unlink()
    report.add(
        f"{n_ranks} rank(s), e=200, {found['words']:,} synthetic words: output matrices / peak",
        f"{found['outputs'] / 1e6:.0f} / {found['peak'] / 1e6:.0f} MB",
        result=f"{found['summed'] / fs.load(many_words).n_tokens:.0f} bytes summed a token",
    )
