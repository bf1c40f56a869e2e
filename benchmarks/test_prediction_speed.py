"""Predicting beside fastText, with several models, and on many threads.

We read an Arrow column of raw text with a model that was just loaded. fastText gets our tokens.
"""

import json
import multiprocessing
import subprocess
import sys
import time
from functools import cache
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pytest
from measure import race, race_from_cold, run, seconds, split_hash_add
from peers import FastText

import fastsub as fs

pa = pytest.importorskip("pyarrow")
pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")

CORPORA = ["tweets", "reviews"]
MODELS = ["NLSEClassifier", "TextClassifier, no vectors", "TextClassifier, all parts"]


class Case(NamedTuple):
    texts: list[str]
    tokenised: list[str]
    paths: dict[str, Any]  # of our models, by name
    peers: dict[str, tuple[str, Any]]  # for each of those

    @property
    def column(self):
        return pa.array(self.texts)


def reviews_of(data):
    """5,000 to train on, whether each is positive, and 25,000 others."""
    with (data / "documents" / "reviews.jsonl").open(encoding="utf-8") as lines:
        records = np.random.default_rng(0).permutation(list(map(json.loads, lines)))
    texts = [record["text"] for record in records]
    return texts[:5000], [int(record["stars"] > 5) for record in records[:5000]], texts[25_000:]


@pytest.fixture(scope="module")
def case_of(request, raw_tweets, tmp_path_factory):
    """The vectors are random, since only their words and their size bear on speed. With nothing
    held out, a TextClassifier keeps all its parts."""

    @cache
    def of(corpus):
        training, labels, texts = raw_tweets[:8000], np.arange(8000) % 3, raw_tweets
        if corpus == "reviews":
            training, labels, texts = reviews_of(request.getfixturevalue("data"))
        words, rng = fs.Corpus.from_texts(texts).words[:60_000], np.random.default_rng(0)
        vectors = fs.WordVectors(words, rng.standard_normal((len(words), 200), np.float32) / 5)
        models = [
            fs.NLSEClassifier(vectors, epochs=1, random_state=0),
            fs.TextClassifier(validation_fraction=0, random_state=0),
            fs.TextClassifier(vectors, validation_fraction=0, random_state=0),
        ]
        folder = tmp_path_factory.mktemp(corpus)
        for name, model in zip(MODELS, models, strict=True):
            model.fit(training, labels).save(folder / name)
        plain, paired = (FastText(5, 0.1, n, seed=0).fit(training, labels).model for n in (1, 2))
        peers = [("fastText", plain), *[("fastText with word pairs", paired)] * 2]
        tokenised = list(map(" ".join, fs.TweetTokenizer().tokenize_many(texts)))
        paths = {name: folder / name for name in MODELS}
        return Case(texts, tokenised, paths, dict(zip(MODELS, peers, strict=True)))

    return of


def load(path, n_threads=1):
    model = fs.load(path)
    model.n_threads = n_threads
    return model


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("corpus", CORPORA)
def test_beside_fasttext(benchmark, report, rounds, tmp_path, case_of, corpus, name):
    case, limits = case_of(corpus), []
    (peer_name, peer), column = case.peers[name], case.column
    limit = split_hash_add(case.texts, tmp_path)
    ours, theirs = race_from_cold(
        benchmark,
        2 * rounds,
        load(case.paths[name]),
        lambda copy: copy.predict(column),
        lambda: peer.predict(case.tokenised),
        lambda: limits.append(seconds(limit)),
    )
    what = f"{name}, {len(column):,} {corpus}"
    report.add_race(what, ours, peer_name, theirs)
    share = f"{median(limits) / median(ours):.0%} of its speed"
    report.add(
        what, f"{median(ours):.3g} s", "split, hash and add", f"{median(limits):.3g} s", share
    )


@pytest.mark.parametrize("names", [MODELS, *([name] * 3 for name in MODELS)], ids=range(4))
@pytest.mark.parametrize("corpus", CORPORA)
def test_three_models_in_one_pass(benchmark, report, rounds, case_of, corpus, names):
    """Copies of a model are loaded apart, and share nothing that other models would not."""
    case = case_of(corpus)
    column, models = case.column, {}

    def renew():
        models.update(enumerate(load(case.paths[name]) for name in names))

    renew()
    ours, theirs = race(
        benchmark,
        lambda: fs.MultiPredictor(models, n_threads=1).predict(column),
        lambda: [model.predict(column) for model in models.values()],
        2 * rounds,
        renew,
    )
    which = "one of each" if names == MODELS else f"three of {names[0]}"
    report.add_race(f"MultiPredictor, {which}, {corpus}", ours, "one after another", theirs, False)


def predict_when_asked(path, texts, barrier):
    column = pa.array(texts)
    while True:
        model = load(path)
        barrier.wait()
        barrier.wait()
        model.predict(column)
        barrier.wait()
        barrier.wait()


@pytest.mark.parametrize("name", MODELS[::2])
@pytest.mark.parametrize("corpus", CORPORA)
def test_two_threads_beside_two_processes(report, rounds, case_of, corpus, name):
    """Each process has its model and its half of the texts before the clock starts."""
    case, context, ours, theirs = case_of(corpus), multiprocessing.get_context("spawn"), [], []
    barrier, column, half = context.Barrier(3, timeout=300), case.column, len(case.texts) // 2
    workers = [
        context.Process(target=predict_when_asked, args=(case.paths[name], texts, barrier))
        for texts in (case.texts[:half], case.texts[half:])
    ]
    for worker in workers:
        worker.daemon = True
        worker.start()
    for _ in range(4 * rounds):
        model = load(case.paths[name], n_threads=2)
        barrier.wait()
        theirs.append(seconds(lambda: (barrier.wait(), barrier.wait())))
        ours.append(seconds(lambda model=model: model.predict(column)))
        time.sleep(0.05)  # until OpenMP's threads have stopped spinning
        barrier.wait()
    for worker in workers:
        worker.terminate()
    report.add_race(f"Two threads, {name}, {corpus}", ours, "two processes", theirs, False)


CALLERS = """
import re, sys, time
from concurrent.futures import ThreadPoolExecutor
import fastsub, pyarrow as pa

def megabytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e6

def call(start):
    while time.monotonic() < end:
        model.predict(column[start % len(column) :][:1000])
        start += 7000

model, n_threads = fastsub.load(sys.argv[1]), int(sys.argv[3])
column = pa.ipc.open_file(pa.OSFile(sys.argv[2])).read_all()[0]
before, end = megabytes("VmRSS"), time.monotonic() + 60
open("/proc/self/clear_refs", "w").write("5")  # the peak starts again from here
with ThreadPoolExecutor(n_threads) as pool:
    list(pool.map(call, range(0, len(column), -(-len(column) // n_threads))))
print(megabytes("VmHWM") - before)
"""


@pytest.mark.parametrize("n_threads", [8, 64])
def test_the_memory_of_many_callers(report, case_of, tmp_path, n_threads):
    """For a minute, each calls one predictor on 1,000 texts at a time. A fifth of the texts are
    random words, so that the cache fills and is replaced."""
    case, rng = case_of("tweets"), np.random.default_rng(0)
    texts = rng.permutation(np.array(case.texts * 4 + random_words(len(case.texts)), object))
    table = pa.table({"text": texts})
    with pa.ipc.new_file(tmp_path / "texts", table.schema) as file:
        file.write(table)
    arguments = case.paths[MODELS[2]], tmp_path / "texts", str(n_threads)
    peak = float(subprocess.check_output([sys.executable, "-c", CALLERS, *arguments]))
    report.add(
        f"Memory beyond the model's, {n_threads} callers", f"{peak:.0f} MB", "at most", "150 MB"
    )
    assert peak <= 150


def random_words(n_texts):
    """No chunk comes twice. There are as many, and they are about as long, as the tweets'."""
    letters = np.random.default_rng(0).integers(97, 123, (n_texts, 14, 7), np.uint8)
    letters[:, :, -1] = ord(" ")
    return [row.tobytes().decode() for row in letters]


@pytest.mark.parametrize("name", MODELS[:2])
def test_text_that_defeats_the_cache(benchmark, report, rounds, case_of, name):
    case = case_of("tweets")
    texts, (peer_name, peer) = random_words(len(case.texts)), case.peers[name]
    column = pa.array(texts)
    ours, theirs = race_from_cold(
        benchmark,
        rounds,
        load(case.paths[name]),
        lambda copy: copy.predict(column),
        lambda: peer.predict(texts),
    )
    report.add_race(f"{name}, random words", ours, peer_name, theirs, False)


@pytest.mark.parametrize("call", ["Predictor", "fasttext", "fasttext, a list", "fasttext, f"])
@pytest.mark.parametrize("name", MODELS[::2])
def test_one_tweet_a_call(benchmark, report, rounds, case_of, name, call):
    """fastText's call on one string fails under NumPy 2. So it gets a list of one, or `f`."""
    case = case_of("tweets")
    peer_name, peer = case.peers[name]
    texts, lines = case.texts[:50_000], case.tokenised[:50_000]

    def on_strings(model, texts):
        for text in texts:
            model.predict(text)

    def on_lists(model, texts):
        for text in texts:
            model.predict([text])

    def through_f(model, texts):
        for text in texts:
            model.f.predict(text + "\n", 1, 0.0, "strict")

    our_loop = {"fasttext": on_strings, "fasttext, f": through_f}.get(call, on_lists)
    ours, theirs = race_from_cold(
        benchmark,
        3 * rounds,
        load(case.paths[name]),
        lambda copy: our_loop(copy if call == "Predictor" else fs.fasttext.Model(copy), texts),
        lambda: (through_f if our_loop is through_f else on_lists)(peer, lines),
    )
    report.add_race(f"{call}, {name}, 50,000 calls of one tweet", ours, peer_name, theirs)


@pytest.mark.parametrize("name", MODELS[::2])
def test_first_prediction(benchmark, report, rounds, case_of, name):
    path = case_of("tweets").paths[name]
    program = "import fastsub, sys; fastsub.load(sys.argv[1]).predict(['best day ever'])"
    ours, theirs = race(
        benchmark,
        lambda: run(sys.executable, "-I", "-c", program, path),
        lambda: run(sys.executable, "-I", "-c", "import numpy"),
        7 * rounds,
    )
    report.add_race(
        f"Import, load and first prediction, {name}", ours, "import numpy", theirs, False
    )
