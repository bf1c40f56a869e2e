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

N_WORDS, DIM, N_HIDDEN = 210_000, 600, 10
BATCHES = 256, 4096, 65_536
ROUNDS, REPLAYS = 7, 20
TESTS = Path(__file__).parent.parent / "tests" / "cuda"


@pytest.fixture(scope="module", autouse=True)
def card(report):
    if not fs.cuda.is_available():
        pytest.exit("gpu-check needs an NVIDIA GPU, and none was found", returncode=1)
    report.corpus = torch.cuda.get_device_name()


def run_tests(report, what, selection, timeout, *wrapper):
    files = TESTS / "test_cuda.py", TESTS / "test_devices.py"
    command = [*wrapper, Path(sys.executable).with_name("pytest"), "-q", "--gpu", *files]
    try:
        run = subprocess.run([*command, "-k", selection], capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        report.add(what, f"UNFINISHED after {timeout} s")
        raise
    report.add(what, "FAILED" if run.returncode else "passed")
    assert not run.returncode, (run.stdout + run.stderr).decode()


def test_parity(report):
    """Each size compiles afresh, so only some are run."""
    kernels = "600-10 or 33-17 or second_batch or finite or predict or libraries"
    run_tests(report, "Parity with the CPU", f"real and ({kernels} or params0 or params1)", 150)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_under_the_sanitizer(report, tool):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    # Only the kernels are under test, not the calls with which libraries probe the driver.
    wrapper = f"compute-sanitizer --tool {tool} --error-exitcode 1 --report-api-errors no".split()
    selection = "real and (second_batch or params0)"
    run_tests(report, f"compute-sanitizer, {tool}", selection, 80, *wrapper)


def tweet_ids(rng, n_messages):
    offsets = np.append(0, np.cumsum(2 + rng.negative_binomial(5, 5 / 23, n_messages)))
    return draw_ranks(rng, offsets[-1]) % N_WORDS, offsets


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    shapes = (N_WORDS, DIM), (N_HIDDEN, DIM), (3, N_HIDDEN)
    return [rng.standard_normal(shape, np.float32) / 8 for shape in shapes]


def capture(step, stream):
    """Returns a graph of `step`, and what a replay of it gives."""
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        results = step()
    graph.replay()
    return graph, [result.cpu().numpy() for result in results]


def replay_seconds(graphs):
    """The median time of each, in turns."""

    def replay(graph):
        for _ in range(REPLAYS):
            graph.replay()
        torch.cuda.synchronize()

    rounds = [[seconds(lambda g=graph: replay(g)) for graph in graphs] for _ in range(ROUNDS)]
    return np.median(rounds, axis=0) / REPLAYS


@pytest.mark.parametrize("n_messages", BATCHES)
def test_beside_pytorch(report, model, monkeypatch, n_messages):
    from fastsub.cuda import nlse

    rng, stream = np.random.default_rng(1), torch.cuda.Stream()
    ids, offsets = tweet_ids(rng, n_messages)
    on_host = [*model, ids, offsets, rng.integers(3, size=n_messages)]
    arrays = [torch.from_numpy(array).cuda() for array in on_host]
    out = torch.empty(1, device="cuda"), torch.empty_like(arrays[1]), torch.empty_like(arrays[2])

    def ours():
        return fs.cuda.nlse_forward_backward(*arrays, out=out, check=False, stream=stream)

    captured = [capture(ours, stream)]
    monkeypatch.setattr(nlse, "MANY_TOKENS", 0 if len(ids) < nlse.MANY_TOKENS else 2**62)
    steps = [ours, make_step(*arrays, gather=True), make_step(*arrays, gather=False)]
    captured += [capture(step, stream) for step in steps]
    expected = fs.kernels.nlse_forward_backward(*on_host)
    for _, results in captured:
        for result, value in zip(results, expected, strict=True):
            np.testing.assert_allclose(result, value, atol=2e-3 * np.abs(value).max())

    shipped, other_way, *theirs = replay_seconds([graph for graph, _ in captured])
    report.add(
        f"Forward and backward, {n_messages:,} messages",
        f"{shipped * 1e6:.0f} us (its other path: {other_way * 1e6:.0f})",
        "PyTorch",
        f"{min(theirs) * 1e6:.0f} us",
        f"{min(theirs) / shipped:.2f}x",
    )
    if n_messages == BATCHES[-1]:
        add_bandwidth(report, len(np.unique(ids)) * DIM * 4 / shipped, stream)


def add_bandwidth(report, rate, stream):
    source, target = torch.ones((2, 1 << 27), device="cuda")
    graph, _ = capture(lambda: [target.copy_(source)[:1]], stream)
    peak = 2 * source.nbytes / replay_seconds([graph])[0]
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
        params = {"n_models": 128, "n_threads": 1, "device": device} | params
        return seconds(lambda: fs.NLSEClassifier.paper(vectors, **params).fit(texts, labels))

    fit("cuda", epochs=1)  # compiles
    before, on_cpu, after = fit("cuda"), fit("cpu"), fit("cuda")
    report.add_race("Training 128 models", [median([before, after])], "one core", [on_cpu], False)


def test_semeval(report, data):
    """Quick vectors will do, since both devices get the same."""
    embedding = fs.StructuredSkipGram(DIM, epochs=1, min_count=10, random_state=0)
    vectors = embedding.fit(data / "tweets" / "corpus.txt").vectors_
    train, *tests = (
        fs.io.read_labelled(data / "semeval" / f"{name}.tsv")
        for name in ("train2013", "test2013", "test2014", "test2015")
    )

    def mean_f1(device):
        models = fs.NLSEClassifier(vectors, device=device).sweep(*train, {"random_state": range(3)})
        return 100 * np.mean(
            [fs.metrics.semeval_f1(y, model.predict(x)) for model in models for x, y in tests]
        )

    ours, theirs = mean_f1("cuda"), mean_f1("cpu")
    report.add("SemEval F1", f"{ours:.1f}", "the CPU", f"{theirs:.1f}", f"{ours - theirs:+.1f}")
    assert ours == pytest.approx(theirs, abs=1)  # what counts as equal on SemEval
