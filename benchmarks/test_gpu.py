"""Everything that needs a real GPU: parity, the sanitizer, and speed."""

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

import numpy as np
import pytest
import torch
from measure import seconds
from synthetic import draw_ranks
from torch_nlse import make_step

import fastsub as fs
from fastsub.cuda import nlse

N_WORDS, DIM, N_HIDDEN = 210_000, 600, 10
BATCHES = 256, 4096, 65_536
ROUNDS, REPEATS = 7, 20
N_MODELS, N_TIMED_ON_CPU = 128, 16
SECONDS_FOR_TESTS, SECONDS_FOR_A_SANITIZER = 170, 45
TIMED_OUT = 124  # the status of `timeout`
TESTS = Path(__file__).parent.parent / "tests"


@pytest.fixture(autouse=True)
def print_results(report):
    """As they come, in case the run is cut short."""
    report.corpus, n_before = torch.cuda.get_device_name(), len(report.rows)
    yield
    for row in report.rows[n_before:]:
        print("\n" + " | ".join(filter(None, row[:5])))


def run_tests(report, what, limit, options, wrapper=()):
    """Another library's warning must not spoil a run on scarce hardware."""
    pytest_command = sys.executable, "-m", "pytest", "-q", "-W", "default", "--gpu", "-m", "gpu"
    command = "timeout", "--kill-after=5", str(limit), *wrapper, *pytest_command, *options
    status = subprocess.run(command).returncode
    report.add(what, {0: "passed", TIMED_OUT: f"UNFINISHED after {limit} s"}.get(status, "FAILED"))
    assert not status


def test_every_cuda_test(report):
    """Their time goes to compiling, so several processes share them."""
    processes = "-p", "xdist", "-n", "auto", "--maxprocesses", "8", "--dist", "worksteal"
    options = *processes, TESTS / "cuda", TESTS / "pytorch"
    run_tests(report, "Every CUDA test", SECONDS_FOR_TESTS, options)


def tweet_ids(rng, n_messages):
    offsets = np.append(0, np.cumsum(2 + rng.negative_binomial(5, 5 / 23, n_messages)))
    return draw_ranks(rng, offsets[-1]) % N_WORDS, offsets


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    shapes = (N_WORDS, DIM), (N_HIDDEN, DIM), (3, N_HIDDEN)
    return [rng.standard_normal(shape, np.float32) / 8 for shape in shapes]


def capture(step, stream):
    """Returns a function that replays a graph of `step`, and what a replay gives."""
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        results = step()
    graph.replay()
    return graph.replay, [result.cpu().numpy() for result in results]


def step_seconds(steps):
    """The median time of each, in turns."""

    def repeat(step):
        for _ in range(REPEATS):
            step()
        torch.cuda.synchronize()

    rounds = [[seconds(lambda s=step: repeat(s)) for step in steps] for _ in range(ROUNDS)]
    return np.median(rounds, axis=0) / REPEATS


@pytest.mark.parametrize("n_messages", BATCHES)
def test_beside_pytorch(report, model, monkeypatch, n_messages):
    rng, stream = np.random.default_rng(1), torch.cuda.Stream()
    ids, offsets = tweet_ids(rng, n_messages)
    on_host = [*model, ids, offsets, rng.integers(3, size=n_messages)]
    arrays = [torch.from_numpy(array).cuda() for array in on_host]
    out = arrays[1].new_empty(1), torch.empty_like(arrays[1]), torch.empty_like(arrays[2])

    def ours():
        return fs.cuda.nlse_forward_backward(*arrays, out=out, check=False, stream=stream)

    def our_other_path():
        with monkeypatch.context() as patch:
            patch.setattr(nlse, "MANY_TOKENS", 0 if len(ids) < nlse.MANY_TOKENS else 2**62)
            return ours()

    steps = ours, our_other_path, make_step(*arrays, gather=True), make_step(*arrays, gather=False)
    replays, results = zip(*(capture(step, stream) for step in steps), strict=True)
    expected = fs.kernels.nlse_forward_backward(*on_host)
    for outputs in results:
        for result, value in zip(outputs, expected, strict=True):
            np.testing.assert_allclose(result, value, atol=2e-3 * np.abs(value).max())

    times = {"eager": step_seconds(steps), "as a graph": step_seconds(replays)}
    for how, (shipped, other_way, *theirs) in times.items():
        report.add(
            f"Forward and backward, {n_messages:,} messages, {how}",
            f"{shipped * 1e6:.0f} us (its other path: {other_way * 1e6:.0f})",
            "PyTorch",
            f"{min(theirs) * 1e6:.0f} us",
            f"{min(theirs) / shipped:.2f}x",
        )
    if n_messages == BATCHES[-1]:
        add_bandwidth(report, len(np.unique(ids)) * DIM * 4 / times["as a graph"][0], stream)


def add_bandwidth(report, rate, stream):
    source, target = torch.rand((2, 1 << 27), device="cuda")
    replay, _ = capture(lambda: [target.copy_(source)[:1]], stream)
    peak = 2 * source.nbytes / step_seconds([replay])[0]
    # A step reads each distinct row twice: forward, and again backward.
    report.add(
        "Distinct rows read, both passes",
        f"{2 * rate / 1e9:.0f} GB/s",
        "a copy's reads and writes",
        f"{peak / 1e9:.0f} GB/s",
        f"{2 * rate / peak:.0%} ({rate / peak:.0%} counting a row once)",
    )


def test_training_many_models(report, model):
    """Whole calls of `fit`. The vocabulary is cut to the words in use, since folding a model over
    the rest is the same work on the host for both."""
    rng = np.random.default_rng(2)
    ids, offsets = tweet_ids(rng, 9684)
    used = np.unique(ids)
    vectors = fs.WordVectors(used.astype(str).tolist(), model[0][used], "whitespace")
    texts = [part.tolist() for part in np.split(ids.astype(str), offsets[1:-1])]
    labels = rng.integers(3, size=len(texts))

    def fit(device, **params):
        params = {"n_models": N_MODELS, "n_threads": 1, "device": device} | params
        return seconds(lambda: fs.NLSEClassifier.paper(vectors, **params).fit(texts, labels))

    fit("cuda", epochs=1)  # compiles
    before, one, some = fit("cuda"), fit("cpu", n_models=1), fit("cpu", n_models=N_TIMED_ON_CPU)
    ours = median([before, fit("cuda")])
    # A core takes one model after another, and all of them would take it minutes.
    on_cpu = one + (some - one) * (N_MODELS - 1) / (N_TIMED_ON_CPU - 1)
    peer = f"one core, projected from {N_TIMED_ON_CPU}"
    report.add_race(f"Training {N_MODELS} models", [ours], peer, [on_cpu], chart=False)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_under_the_sanitizer(report, tool):
    """These tests launch every kernel, on classes and on shares, and have compiled them already."""
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    # Only the kernels are under test, not the calls with which libraries probe the driver.
    wrapper = f"compute-sanitizer --tool {tool} --error-exitcode 1 --report-api-errors no".split()
    options = "-k", "second_batch or params1 or negation or votes", TESTS / "cuda"
    run_tests(report, f"compute-sanitizer, {tool}", SECONDS_FOR_A_SANITIZER, options, wrapper)


def test_semeval(report, data):
    """Quick vectors will do, since both devices get the same."""
    embedding = fs.StructuredSkipGram(DIM, epochs=1, min_count=10, random_state=0)
    vectors = embedding.fit(data / "tweets" / "corpus.txt").vectors_
    train, *tests = (
        fs.io.read_labelled(data / "semeval" / f"{name}.tsv")
        for name in ("train2013", "test2013", "test2014", "test2015")
    )

    def mean_f1(device):
        model = fs.NLSEClassifier(vectors, class_weight={"neutral": 0.45}, device=device)
        models = model.sweep(*train, {"random_state": range(3)})
        return 100 * np.mean(
            [fs.metrics.semeval_f1(y, model.predict(x)) for model in models for x, y in tests]
        )

    ours, theirs = mean_f1("cuda"), mean_f1("cpu")
    report.add("SemEval F1", f"{ours:.1f}", "the CPU", f"{theirs:.1f}", f"{ours - theirs:+.1f}")
    assert ours == pytest.approx(theirs, abs=1)  # what counts as equal on SemEval
