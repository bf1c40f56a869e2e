import signal
import subprocess
import time

import numpy as np
import pytest
from toy import python_command, run_python, sentences

import fastsub as fs
from fastsub.models.embeddings.run import Run

PARAMS = {"dim": 20, "window": 2, "sample": 0.01, "epochs": 4, "random_state": 0, "n_threads": 1}


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell's background jobs start out ignoring it."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def interrupt_during_call(monkeypatch, n):
    advance, calls = Run._advance, iter(range(1, 10**6))

    def interrupted(self, *arguments):
        if next(calls) == n:
            signal.raise_signal(signal.SIGINT)
        return advance(self, *arguments)

    monkeypatch.setattr(Run, "_advance", interrupted)


@pytest.mark.parametrize("model", [fs.StructuredSkipGram, fs.SkipGram, fs.CBOW, fs.CWindow])
@pytest.mark.parametrize("n", [2, 4])
def test_ctrl_c_writes_a_checkpoint_that_resumes_exactly(model, n, corpus, tmp_path, monkeypatch):
    unbroken = model(**PARAMS).fit(corpus)
    interrupt_during_call(monkeypatch, n)
    with pytest.raises(KeyboardInterrupt):
        model(**PARAMS).fit(corpus, checkpoint=tmp_path / "run")
    assert len(fs.load(tmp_path / "run").loss_) < 4

    for _ in ("midway", "finished"):
        resumed = model(**PARAMS | {"random_state": 1})  # so that starting afresh would show
        resumed.fit(corpus, checkpoint=tmp_path / "run", resume=True)
        assert resumed.vectors_.matrix.tobytes() == unbroken.vectors_.matrix.tobytes()
        assert resumed.loss_ == unbroken.loss_


def test_a_checkpoint_serves_only_its_own_run(corpus, tmp_path):
    path = tmp_path / "run"
    fs.CBOW(**PARAMS).fit(corpus, checkpoint=path, resume=True)
    saved = path.read_bytes()
    with pytest.raises(FileExistsError, match="resume"):
        fs.CBOW(**PARAMS).fit(corpus, checkpoint=path)
    for model, source, message in [
        (fs.CBOW(**PARAMS | {"window": 3}), corpus, "window=2, not 3"),
        (fs.SkipGram(**PARAMS), corpus, "cbow"),
        (fs.CBOW(**PARAMS), sentences(4000)[::-1], "another corpus"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(source, checkpoint=path, resume=True)
    assert path.read_bytes() == saved


def test_the_checkpoint_path_is_checked_first(tmp_path):
    with pytest.raises(FileNotFoundError, match="folder"):
        fs.CBOW().fit("no such file", checkpoint=tmp_path / "missing" / "run")
    with pytest.raises(ValueError, match="resume"):
        fs.CBOW().fit("no such file", resume=True)


TRAIN = f"""
    import sys, fastsub as fs
    model = fs.StructuredSkipGram(**{PARAMS | {"epochs": 300}})
    model.set_params(random_state=int(sys.argv[3]))
    model.fit(sys.argv[1], checkpoint=sys.argv[2], checkpoint_seconds=0, resume=True)
"""


@pytest.mark.process
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(tmp_path, rng):
    corpus = fs.Corpus.from_texts(sentences(1500), save_to=tmp_path / "corpus")
    path = tmp_path / "run"
    for seed in range(5):  # only the first counts, unless a run starts afresh
        before = path.exists() and path.read_bytes()
        with subprocess.Popen(python_command(TRAIN, tmp_path / "corpus", path, seed)) as process:
            while process.poll() is None and (path.exists() and path.read_bytes()) == before:
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.01))
            process.kill()
        assert process.returncode == -signal.SIGKILL
    run_python(TRAIN, tmp_path / "corpus", path, 5)

    unbroken = fs.StructuredSkipGram(**PARAMS | {"epochs": 300}).fit(corpus)
    assert np.array_equal(fs.load(path).vectors_.matrix, unbroken.vectors_.matrix)
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["corpus", "run"]
