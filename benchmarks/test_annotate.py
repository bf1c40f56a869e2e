"""`fastsub annotate` and `filter --best` on gigabytes of JSON Lines: their time and peak memory.

The corpus is 16 copies of the 50,000 reviews, 1.1 GB. Each copy spells its words in -ing anew, so
that the vocabulary goes on growing, and has its own order, or two threads would read the same text
at the same moment. The three models learn the stars as a score, as two classes and as eight.
Our times are of the whole command, which loads the models and syncs its output to disk.

The loop over fastText takes minutes, so its two processes get a quarter of a copy each, and its
time is scaled by the bytes. Starting them and loading the models is not counted.

The test of ten times as much needs 25 GB of temporary disk. `-k "not ten_times"` leaves it out.
"""

import json
import multiprocessing
import os
import random
import shutil
from functools import cache
from statistics import median

import numpy as np
import pytest
from measure import THREADS, measured, seconds
from xopen import xopen

import fastsub as fs

N_TRAINED_ON = 5000
TASKS = {"score": float, "liked": lambda stars: stars > 5, "rating": str}
MOST_BYTES = 600e6


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    yield (folder := tmp_path_factory.mktemp("annotate"))
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def reviews(data):
    return (data / "documents" / "reviews.jsonl").read_bytes()


@pytest.fixture(scope="module")
def n_copies(pytestconfig):
    return pytestconfig.option.copies


def copy_of(reviews, number):
    ending = "".join(chr(ord("a") + int(digit)) for digit in str(number)) if number else ""
    lines = reviews.replace(b"ing ", f"ing{ending} ".encode()).splitlines(True)
    random.Random(number).shuffle(lines)
    return b"".join(lines)


@pytest.fixture(scope="module")
def corpus(reviews, folder):
    """The paths of so many copies, in one file or a shard each."""

    @cache
    def of(n_copies, suffix="", is_sharded=False):
        groups = [[n] for n in range(n_copies)] if is_sharded else [range(n_copies)]
        paths = [folder / f"{n_copies}-{len(groups)}-{i}.jsonl{suffix}" for i in range(len(groups))]
        for path, group in zip(paths, groups, strict=True):
            with xopen(path, "wb", threads=0) as file:
                file.writelines(copy_of(reviews, number) for number in group)
        os.sync()
        return paths

    return of


@pytest.fixture(scope="module")
def training(reviews):
    lines = np.random.default_rng(0).choice(
        np.array(reviews.splitlines(), object), N_TRAINED_ON, False
    )
    return [(record["text"], record["stars"]) for record in map(json.loads, lines)]


@pytest.fixture(scope="module")
def models(training, folder):
    texts, stars = zip(*training, strict=True)
    for name, label_of in TASKS.items():
        estimator = fs.TextRegressor if label_of is float else fs.TextClassifier
        estimator(random_state=0).fit(texts, list(map(label_of, stars))).save(folder / name)
    return {name: folder / name for name in TASKS}


@pytest.fixture(scope="module")
def run(models, folder):
    def usage_of(job, paths, output="out/"):
        flags = [f"--model={name}={path}" for name, path in models.items()]
        words = (
            ["annotate", *flags]
            if job == "annotate"
            else ["filter", models["score"], "--best", 0.1]
        )
        (written := folder / "written").mkdir()
        usage = measured(*words, *paths, "-o", f"{written}/{output}", "--threads", THREADS, "-q")
        shutil.rmtree(written)
        return usage

    return usage_of


def loop_over_fasttext(models, source, output, barrier):
    import fasttext

    loaded = {name: fasttext.load_model(str(path)) for name, path in models.items()}
    barrier.wait()
    with xopen(source, threads=0) as lines, xopen(output, "w", 1, threads=0) as file:
        for record in map(json.loads, lines):
            text = record["text"].replace("\n", " ")
            for name, model in loaded.items():
                ((label,),), ((probability,),) = model.predict([text])
                record[name] = {"label": label, "probability": float(probability)}
            file.write(json.dumps(record) + "\n")
    barrier.wait()


@pytest.fixture(scope="module")
def fasttext_seconds(training, reviews, folder, n_copies):
    """Of fastText's models with word pairs, which ours have too."""
    fasttext, paths = pytest.importorskip("fasttext"), {}
    for name, label_of in TASKS.items():
        lines = (f"__label__{label_of(stars)} {text}\n" for text, stars in training)
        (train := folder / "train.txt").write_text("".join(lines), encoding="utf-8")
        model = fasttext.train_supervised(str(train), wordNgrams=2, epoch=1, thread=12, verbose=0)
        model.save_model(str(paths.setdefault(name, folder / f"{name}.bin")))
        del model
    sample = b"".join(reviews.splitlines(True)[::4])

    @cache
    def of(suffix):
        with xopen(source := folder / f"sample.jsonl{suffix}", "wb", threads=0) as file:
            file.write(sample)
        context = multiprocessing.get_context("fork")
        barrier = context.Barrier(THREADS + 1, timeout=600)
        outputs = [folder / f"theirs-{n}.jsonl{suffix}" for n in range(THREADS)]
        for output in outputs:
            context.Process(
                target=loop_over_fasttext, args=(paths, source, output, barrier)
            ).start()
        barrier.wait()
        return seconds(barrier.wait) * n_copies * len(reviews) / (THREADS * len(sample))

    return of


@pytest.fixture(scope="module")
def seconds_in_memory(reviews, models, n_copies):
    """Of models that were just loaded, on an Arrow column, which they read in place."""
    pa = pytest.importorskip("pyarrow")
    column = pa.chunked_array(
        [json.loads(line)["text"] for line in copy_of(reviews, number).splitlines()]
        for number in range(n_copies)
    )

    def once():
        loaded = {name: fs.load(path) for name, path in models.items()}
        together = fs.MultiPredictor(loaded, n_threads=THREADS)
        return seconds(lambda: together.predict_proba(column))

    return once


@pytest.mark.parametrize("is_sharded", [False, True], ids=["one file", "shards"])
@pytest.mark.parametrize("suffix", ["", ".zst"], ids=["plain", "zstd"])
def test_speed(
    corpus, run, fasttext_seconds, seconds_in_memory, report, rounds, n_copies, suffix, is_sharded
):
    paths, theirs = corpus(n_copies, suffix, is_sharded), fasttext_seconds(suffix)
    turns = [(run("annotate", paths), seconds_in_memory()) for _ in range(rounds)]
    ours, least = [usage.seconds for usage, _ in turns], median(each for _, each in turns)
    what = f"annotate, three models, {'zstd' if suffix else 'plain'}, {len(paths)} files"
    report.add_race(what, ours, "a loop over fastText", [theirs] * rounds)
    ratio = median(ours) / least
    report.add(what, str(turns[0][0]), "in memory", f"{least:.3g} s", f"{ratio:.2f}x the time")
    assert theirs >= 8 * median(ours)
    if suffix and ratio > 1.5:
        pytest.xfail("unpacking and packing again take over a quarter of the time")
    assert ratio <= 1.5


def test_speed_from_zstd_to_plain(corpus, run, seconds_in_memory, report, n_copies):
    """It shows how much of the time above goes to packing the output."""
    usage, least = run("annotate", corpus(n_copies, ".zst"), "out.jsonl"), seconds_in_memory()
    result = f"{usage.seconds / least:.2f}x the time"
    report.add("annotate, zstd to plain", str(usage), "in memory", f"{least:.3g} s", result)
    assert usage.seconds <= 1.5 * least


@pytest.fixture(scope="module")
def peak_of(corpus, run, report):
    @cache
    def of(job, n_copies):
        usage = run(job, paths := corpus(n_copies))
        what = f"{job}, {paths[0].stat().st_size / 1e9:.1f} GB"
        report.add(what, str(usage), "at most", f"{MOST_BYTES / 1e6:.0f} MB")
        return usage.peak_bytes

    return of


@pytest.mark.parametrize("job", ["annotate", "filter --best"])
def test_memory(peak_of, n_copies, job):
    assert peak_of(job, n_copies) < MOST_BYTES


@pytest.mark.parametrize("job", ["annotate", "filter --best"])
def test_memory_on_ten_times_as_much(peak_of, n_copies, job):
    assert peak_of(job, 10 * n_copies) < min(MOST_BYTES, 1.25 * peak_of(job, n_copies))
