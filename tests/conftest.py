import shlex
from types import SimpleNamespace

import numpy as np
import pytest
import simulator
from hypothesis import settings
from toy import ratings, sentences, sentiment

import fastsub as fs
from fastsub.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the CUDA tests on a real GPU")
    parser.addoption("--all-extras", action="store_true", help="fail a test that lacks its extra")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    reasons = (
        [report.longrepr[2] for report in reporter.stats.get("skipped", [])] if reporter else []
    )
    if session.config.option.all_extras and any(" extra" in reason for reason in reasons):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def simulated():
    with simulator.in_place_of_numba(simulator.Cuda()) as cuda:
        yield cuda


def pytest_generate_tests(metafunc):
    if "gpu" in metafunc.fixturenames:
        modes = ["real"] if metafunc.config.option.gpu else ["forwards", "backwards"]
        marked = [pytest.param(mode, marks=pytest.mark.gpu) for mode in modes]
        metafunc.parametrize("gpu", marked, indirect=True)


@pytest.fixture
def gpu(request):
    """`numba.cuda` with --gpu, and else the simulator."""
    if request.param == "real":
        from fastsub.cuda import runtime

        yield runtime.cuda
    else:
        with simulator.in_place_of_numba(simulator.Cuda(request.param == "backwards")) as cuda:
            yield cuda


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """A classifier's `device`. Without --gpu, "cuda" is simulated, so the job must be tiny."""
    if request.param == "cpu" or request.config.option.gpu:
        yield request.param
    else:
        with simulator.in_place_of_numba(simulator.Cuda()):
            yield request.param


@pytest.fixture(params=fs.kernels.instruction_sets())
def isa(request, monkeypatch):
    """Runs a test once on each build of the kernels that this CPU allows."""
    monkeypatch.setenv("FASTSUB_ISA", request.param)
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def corpus():
    return fs.Corpus.from_texts(sentences(4000))


@pytest.fixture(scope="session")
def vectors(corpus):
    model = fs.StructuredSkipGram(20, window=2, epochs=5, sample=0, random_state=0, n_threads=1)
    return model.fit(corpus).vectors_


@pytest.fixture(scope="session")
def classifier(vectors):
    return fs.NLSEClassifier(vectors, random_state=0).fit(*sentiment(600))


@pytest.fixture(scope="session")
def regressor():
    return fs.TextRegressor(random_state=0).fit(*ratings(300))


@pytest.fixture
def fit_weights(monkeypatch):
    """Fits one of the paper's classifiers, uncalibrated, and returns its weights as trained."""
    from fastsub.models.classifier import paper

    def fit_weights(model, texts, labels):
        fold, calls = paper.fold, []
        monkeypatch.setattr(paper, "fold", lambda *given: calls.append(given) or fold(*given))
        model.set_params(calibrate=False).fit(texts, labels)
        order = np.unique(labels, return_index=True)[1].argsort().argsort()  # of their first texts
        ((members, lexicon, scales, *_),) = calls
        subspaces, classes, _ = zip(*members, strict=True)
        S, dim = np.vstack(subspaces), lexicon.rows.shape[1]
        return SimpleNamespace(
            S=S[:, :dim] * scales.embedding,
            hidden_bias=S[:, dim],
            Y=np.hstack([Y[:, :-1] for Y in classes])[order] * scales.pool / len(members),
            intercept=np.mean([Y[:, -1] for Y in classes], axis=0)[order],
        )

    return fit_weights


@pytest.fixture
def write(tmp_path):
    def write(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def run(capsys):
    """Runs a `fastsub` command, and returns its output or, if it is to fail, its errors."""

    def run(command, status=0):
        assert main(shlex.split(command)) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run
