"""`fastsub predict` and `filter` on a million JSON Lines records, beside the library on a list."""

import json
import sys
from functools import partial
from itertools import cycle, islice

import numpy as np
import pytest
from measure import THREADS, race, run

import fastsub as fs
from fastsub.cli import main

N_RECORDS, N_LABELLED = 1_000_000, 8000

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


@pytest.fixture(scope="module")
def texts(raw_tweets):
    """A tweet comes again only after far more words than any cache holds."""
    return list(islice(cycle(raw_tweets), N_RECORDS))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, texts, tokenised):
    folder = tmp_path_factory.mktemp("commands")
    with (folder / "tweets.jsonl").open("w") as file:
        for number, text in enumerate(texts, 10**18):
            print(json.dumps({"id": number, "lang": "en", "text": text}), file=file)
    words = fs.Corpus.from_files(tokenised, "whitespace").words[:60_000]
    matrix = np.random.default_rng(0).standard_normal((len(words), 200), np.float32) / 5
    model = fs.NLSEClassifier(fs.WordVectors(words, matrix), epochs=1, random_state=0)
    model.fit(texts[:N_LABELLED], np.arange(N_LABELLED) % 3).save(folder / "model")
    return folder


def command(folder, job, n_threads, is_process):
    name, *options = job.split()
    words = [name, folder / "model", folder / "tweets.jsonl", *options, "-q", "-o", "/dev/null"]
    words = [*map(str, words), "--n-threads", str(n_threads)]
    if is_process:
        return partial(run, sys.executable, "-m", "fastsub", *words)
    return lambda: main(words) == 0 or pytest.fail(f"{job} failed")


def scope(is_process):
    return "the whole process" if is_process else "without Python's start-up"


@pytest.mark.parametrize(
    ("job", "is_process"),
    [
        ("predict", True),
        ("predict", False),
        ("predict --json --proba --keep-columns", False),
        ("filter --keep 0=0.3", False),
    ],
)
def test_beside_the_library(benchmark, report, rounds, folder, texts, job, is_process):
    model = fs.load(folder / "model")
    model.n_threads = 1
    work = command(folder, job, 1, is_process)
    ours, theirs = race(benchmark, work, lambda: model.predict(texts), rounds)
    what = f"`fastsub {job}`, {N_RECORDS:,} JSON records, {scope(is_process)}"
    report.add_race(what, ours, "`predict` on a list", theirs, chart=False)


@pytest.mark.parametrize("is_process", [True, False])
def test_two_threads(benchmark, report, rounds, folder, is_process):
    two, one = (command(folder, "predict", n_threads, is_process) for n_threads in (THREADS, 1))
    ours, theirs = race(benchmark, two, one, rounds)
    what = f"`fastsub predict`, {THREADS} threads, {scope(is_process)}"
    report.add_race(what, ours, "one thread", theirs, chart=False)
