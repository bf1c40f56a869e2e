"""What a predictor is like once it has been sent to another process."""

import os
import pickle

import numpy as np
import pytest
from pinned import saved
from threadpoolctl import threadpool_limits
from toy import run_python, sentiment

import fastsub as fs
from fastsub import _threads
from fastsub.inference import sharing, tagger
from fastsub.jobs import route
from fastsub.text.vocabulary import Vocabulary

TEXTS = ["not a good day", *sentiment(20)[0]]
needs_openmp = pytest.mark.skipif(not _threads.HAS_OPENMP, reason="needs threads")


def test_a_pickle_is_little_more_than_the_words_and_their_rows():
    words = [f"word{i}" for i in range(20_000)]
    vectors = fs.WordVectors(words, np.random.default_rng(0).random((len(words), 4)))
    model = fs.LogLinearClassifier(vectors, random_state=0).fit(words[:40], [0, 1] * 20).predictor_
    needed = len(" ".join(words)) + sum(block.rows.nbytes for block in model._table.blocks)
    assert len(pickle.dumps(model)) < needed + 2000


@pytest.mark.parametrize("name", ["classifier-1", "classifier-2", "multi-label-classifier-2"])
def test_use_changes_no_byte_of_a_pickle(name):
    model = fs.load(saved(name))
    before = pickle.dumps(model)
    model.predict_top(TEXTS)
    assert pickle.dumps(model) == before


def test_buffers_sent_apart_and_read_only_give_the_same_answers():
    model, buffers = fs.load(saved("classifier-2")), []
    model.n_threads = 3
    pickled = pickle.dumps(model, 5, buffer_callback=buffers.append)
    copy = pickle.loads(pickled, buffers=map(bytes, buffers))
    assert copy.predict_top(TEXTS, 3) == model.predict_top(TEXTS, 3)
    assert copy.n_threads == 3


@pytest.mark.parametrize("words", [[], ["", "é"], ["a" * 255, "b" * 255], ["a", "b" * 70_000]])
def test_words_of_any_length_survive_a_pickle(words):
    copy = pickle.loads(pickle.dumps(Vocabulary.from_words(words)))
    assert copy.words == words
    assert list(map(copy.index.find, words)) == list(range(len(words)))


@needs_openmp
@pytest.mark.parametrize(
    ("n_threads", "limit", "expected"), [(None, 1, 1), (None, 3, 3), (None, 9, 4), (2, 1, 2)]
)
def test_threadpoolctl_limits_only_the_default(monkeypatch, n_threads, limit, expected):
    model, used = fs.load(saved("classifier-2")), []
    model.n_threads = n_threads
    monkeypatch.setattr(_threads, "usable_cores", lambda: 4)
    monkeypatch.setattr(sharing, "run_openmp", lambda call: used.append(call.args[-1]) or call())
    with threadpool_limits(limit):
        model.predict(TEXTS * 500)
    assert used == [expected]


@needs_openmp
@pytest.mark.parametrize(("n_threads", "expected"), [(None, 2), (3, 3)])
def test_files_and_tagging_keep_to_that_limit(monkeypatch, write, tmp_path, n_threads, expected):
    model, tagging, used = fs.load(saved("classifier-2")), fs.load(saved("tagger")), []
    monkeypatch.setattr(_threads, "usable_cores", lambda: 4)
    monkeypatch.setattr(tagger, "run_openmp", lambda call: used.append(call.args[-1]) or call())
    monkeypatch.setattr(
        route, "map_in_threads", lambda f, items, n: used.append(n) or map(f, items)
    )
    path, out, tagging.n_threads = write("\n".join(TEXTS)), tmp_path / "out", n_threads
    with threadpool_limits(2):
        fs.predict_files(model, path, out, n_threads=n_threads)
        fs.filter_files(model, path, out, keep=model.classes_, n_threads=n_threads)
        tagging.tag(["a" * 40_000] * 4)
    assert used == [expected] * 3


@needs_openmp
@pytest.mark.process
@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads as Linux does")
@pytest.mark.parametrize("limit", [1, 3])
def test_omp_num_threads_limits_the_threads_that_start(limit):
    program = """
        import os, fastsub as fs, fastsub._threads
        fastsub._threads.usable_cores = lambda: 8
        model = fs.load(sys.argv[1])
        before = len(os.listdir("/proc/self/task"))
        model.predict(["best day ever"] * 10_000)
        print(1 + len(os.listdir("/proc/self/task")) - before)
    """
    environment = os.environ | {"OMP_NUM_THREADS": str(limit)}
    assert int(run_python(program, saved("classifier-2"), env=environment)) == limit
