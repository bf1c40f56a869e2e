"""The GPU kernels beside the CPU's: in the simulator, or with --gpu on hardware."""

import importlib
import re
from types import SimpleNamespace

import numpy as np
import pytest
import simulator
from problems import assert_close, draw_shares, finite_differences, nlse_problem
from toy import sentiment

import fastsub as fs
from fastsub.kernels import reference
from fastsub.kernels.arrays import TrainingSet
from fastsub.targets.matrix import TargetMatrix


def choose_path(monkeypatch, name):
    many_tokens = {"fused": 10**9, "distinct": 0}[name]
    monkeypatch.setattr(importlib.import_module("fastsub.cuda.nlse"), "MANY_TOKENS", many_tokens)


@pytest.fixture(params=["fused", "distinct"])
def path(request, gpu, monkeypatch):
    choose_path(monkeypatch, request.param)


def assert_matches_the_cpu(model, labels, weights):
    assert_close(fs.cuda.nlse_forward(*model).copy_to_host(), fs.kernels.nlse_forward(*model))
    results = fs.cuda.nlse_forward_backward(*model, labels, weights)
    expected = fs.kernels.nlse_forward_backward(*model, labels, weights)
    for result, value in zip(results, expected, strict=True):
        assert_close(result.copy_to_host(), value)


@pytest.mark.parametrize(
    ("e", "s", "k", "lengths"),
    [
        (1, 1, 2, [0, 1, 2, 63, 64, 65, 0, 130]),
        (33, 17, 3, [5, 0, 9]),
        (50, 3, 70, [4, 1, 3, 2, 7]),
        (97, 33, 33, [6, 1]),
        (600, 10, 3, [7, 2]),
        (1024, 64, 2, [3]),
        (5, 2, 3, []),
    ],
)
def test_the_kernels_match_the_cpu(path, rng, e, s, k, lengths):
    assert_matches_the_cpu(*nlse_problem(rng, e, s, k, lengths))


@pytest.mark.parametrize("k", [1, 3, 32, 70])
def test_shares_match_the_reference(path, rng, k):
    """A simulated block has 64 threads."""
    model, _, weights = nlse_problem(rng, 5, 3, k, [4, 1, 3, 2, 0, 2])
    shares = draw_shares(rng, 6, k)
    results = fs.cuda.nlse_forward_backward(*model, shares, weights)
    expected = reference.nlse_forward_backward(*model, shares, weights)
    for result, value in zip(results, expected, strict=True):
        assert_close(result.copy_to_host(), value)


def test_one_hot_shares_are_classes(path, rng):
    """One message, so that no sum depends on the order of atomic additions. -0.0 is a fine zero."""
    model, _, _ = nlse_problem(rng, 5, 3, 40, [1])
    one_hot = np.where(np.arange(40) == 35, 1, -0.0)
    of_class, of_shares = (fs.cuda.nlse_forward_backward(*model, [y]) for y in (35, one_hot))
    for result, value in zip(of_shares, of_class, strict=True):
        assert np.array_equal(result.copy_to_host(), value.copy_to_host())


def many_words(rng):
    """Enough distinct words for every block to take a second chunk."""
    (_, S, Y, _, offsets), labels, weights = nlse_problem(rng, 40, 2, 3, [70, 3, 9, 0, 70] * 2)
    E = rng.standard_normal((400, 40), np.float32)
    return (E, S, Y, rng.integers(-1, 400, offsets[-1]), offsets), labels, weights


def test_many_distinct_words_and_a_second_batch(path, rng):
    assert_matches_the_cpu(*many_words(rng))
    model, labels, weights = many_words(rng)
    assert_matches_the_cpu(model, draw_shares(rng, len(labels), 3), weights)


def test_blocks_of_the_real_size(rng, monkeypatch):
    with simulator.in_place_of_numba(simulator.Cuda(), threads=None):
        for name in ("fused", "distinct"):
            choose_path(monkeypatch, name)
            assert_matches_the_cpu(*nlse_problem(rng, 290, 2, 3, [37, 0, 5]))


def test_gradients_match_finite_differences(path, rng):
    (E, S, Y, ids, offsets), labels, _ = nlse_problem(rng, 7, 4, 3, [3, 0, 9])
    _, dS, dY = fs.cuda.nlse_forward_backward(E, S, Y, ids, offsets, labels)
    S, Y = np.float64(S), np.float64(Y)

    def loss():
        return -np.log(reference.nlse_forward(E, S, Y, ids, offsets)[np.arange(3), labels]).sum()

    assert_close(dS.copy_to_host(), finite_differences(loss, S))
    assert_close(dY.copy_to_host(), finite_differences(loss, Y))


def test_saturation(path, rng):
    (E, S, Y, *messages), labels, _ = nlse_problem(rng, 9, 4, 3, [20, 30])
    model = E, S * 1e4, Y * 1e3, *messages
    loss, dS, dY = fs.cuda.nlse_forward_backward(*model, labels)
    expected_loss, _, expected_dY = reference.nlse_forward_backward(*model, labels)
    assert_close(loss.copy_to_host(), expected_loss)
    assert_close(dY.copy_to_host(), expected_dY)
    assert np.isfinite(dS.copy_to_host()).all()


def test_a_nan_in_the_model_shows(path, rng):
    (E, S, *rest), _, _ = nlse_problem(rng, 9, 4, 3, [20])
    S[1, 2] = np.nan
    assert np.isnan(fs.cuda.nlse_forward(E, S, *rest).copy_to_host()).all()


def foreign(array, **changes):
    """An array of some other library."""
    return SimpleNamespace(
        wrapped=array, __cuda_array_interface__=array.__cuda_array_interface__ | changes
    )


@pytest.mark.parametrize("has_shares", [False, True])
@pytest.mark.parametrize("name", ["fused", "distinct"])
def test_an_unchecked_call_into_out_neither_allocates_nor_waits(
    simulated, monkeypatch, rng, name, has_shares
):
    choose_path(monkeypatch, name)
    model, labels, _ = nlse_problem(rng, 5, 4, 3, [3, 4])
    labels = draw_shares(rng, 2, 3) if has_shares else labels
    arguments = [foreign(simulated.to_device(a)) for a in (*model[:4], np.int32(model[4]), labels)]
    shapes = (2, 3), (), (4, 5), (3, 4)
    probabilities, *out = (foreign(simulated.device_array(s, np.float32)) for s in shapes)
    fs.cuda.nlse_forward(*arguments[:5], probabilities, check=False, stream=7)  # this may allocate
    simulated.events.clear()
    for stream in (SimpleNamespace(cuda_stream=7), SimpleNamespace(ptr=7), simulator.Stream(7), 7):
        options = {"check": False, "stream": stream}
        assert fs.cuda.nlse_forward(*arguments[:5], probabilities, **options) is probabilities
        assert fs.cuda.nlse_forward_backward(*arguments, out=out, **options) is out
    assert not {"allocate", "wait"} & set(simulated.events)
    assert simulated.streams == {7}
    assert_close(probabilities.wrapped.copy_to_host(), fs.kernels.nlse_forward(*model))
    for filled, value in zip(out, fs.kernels.nlse_forward_backward(*model, labels), strict=True):
        assert_close(filled.wrapped.copy_to_host(), value)


def test_an_array_on_another_gpu_is_named(simulated, rng):
    model, labels, weights = nlse_problem(rng, 5, 4, 3, [3])
    names = "E", "S", "Y", "ids", "offsets", "labels", "weights", "out[0]", "out[1]", "out[2]"
    arrays = [simulated.to_device(array) for array in (*model, labels, np.float32(weights))]
    out = [simulated.device_array(shape, np.float32) for shape in (1, (4, 5), (3, 4))]
    for name, array in zip(names, arrays + out, strict=True):
        simulated.devices = {array.__cuda_array_interface__["data"][0]: 1}
        with pytest.raises(ValueError, match=f"^{re.escape(name)} must .* 0, and is on GPU 1"):
            fs.cuda.nlse_forward_backward(*arrays, out, check=False)
    assert set(simulated.events) == {"allocate"}


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_arrays_and_streams_of_real_libraries(pytestconfig, rng, library):
    if not pytestconfig.option.gpu:
        pytest.skip("needs --gpu")
    module = pytest.importorskip(library)
    model, labels, _ = nlse_problem(rng, 33, 17, 3, [5, 0, 9])
    stream, where = module.cuda.Stream(), {"device": "cuda"} if library == "torch" else {}
    arguments = [module.asarray(array, **where) for array in (*model, labels)]
    out = [module.asarray(np.ones(shape, np.float32), **where) for shape in (1, (17, 33), (3, 17))]
    module.cuda.synchronize() if library == "torch" else module.cuda.Device().synchronize()
    fs.cuda.nlse_forward_backward(*arguments, out=out, check=False, stream=stream)
    stream.synchronize()
    for filled, value in zip(out, fs.kernels.nlse_forward_backward(*model, labels), strict=True):
        assert_close(filled.tolist(), value)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("ids", lambda gpu: [0, 30, 0]),
        ("ids", lambda gpu: gpu.to_device(np.int32([0, -2, 0]))),
        ("ids", lambda gpu: [0, 2**32, 0]),
        ("ids", lambda gpu: [0.5, 0, 0]),
        ("offsets", lambda gpu: [0, 4]),
        ("offsets", lambda gpu: [2, 1]),
        ("offsets", lambda gpu: []),
        ("labels", lambda gpu: [3]),
        ("labels", lambda gpu: [0.5]),
        ("labels", lambda gpu: [[0.5, 0.5]]),
        ("labels", lambda gpu: [[1, -1e-30, 0]]),
        ("labels", lambda gpu: [[0, 0, np.inf]]),
        ("labels", lambda gpu: gpu.to_device(np.float32([[1, np.nan, 0]]))),
        ("labels", lambda gpu: gpu.to_device(np.int32([[1, 0, 0]]))),
        ("weights", lambda gpu: [1, 1]),
        ("S", lambda gpu: gpu.to_device(np.ones((4, 5)))),
        ("S", lambda gpu: foreign(gpu.to_device(np.ones((4, 5), np.float32)), strides=(4, 16))),
        ("S", lambda gpu: foreign(gpu.to_device(np.ones((4, 5), np.float32)), mask=[])),
        ("out", lambda gpu: [np.ones(shape, np.float32) for shape in (1, (4, 5), (3, 4))]),
    ],
)
def test_bad_arguments_are_named(gpu, rng, name, make):
    model, labels, _ = nlse_problem(rng, 5, 4, 3, [3])
    arguments = dict(zip(["E", "S", "Y", "ids", "offsets"], model, strict=True), labels=labels)
    with pytest.raises(ValueError, match=name):
        fs.cuda.nlse_forward_backward(**arguments | {name: make(gpu)})


@pytest.mark.parametrize(
    ("n_classes", "n_hidden", "pooling"), [(3, 4, "sum"), (40, 35, "mean"), (40, 41, "sum")]
)
def test_predict_gives_the_predictors_probabilities(gpu, vectors, n_classes, n_hidden, pooling):
    texts = sentiment(80)[0]
    model = fs.NLSEClassifier(vectors, subspace_dim=n_hidden, n_models=1, pooling=pooling, epochs=1)
    model.set_params(random_state=0).fit(texts, np.arange(80) % n_classes)
    messages = [[3, -1, 7], [], [0], [5] * 40, [len(vectors) - 1]]
    tokens = [[vectors.words[i] if i >= 0 else "unheard" for i in ids] for ids in messages]
    ids, offsets = gpu.to_device(np.int32(np.hstack(messages))), np.cumsum([0, *map(len, messages)])
    probabilities = fs.cuda.predict(model, ids, offsets).copy_to_host()
    assert_close(probabilities, model.predict_proba(tokens))
    with pytest.raises(ValueError, match="ids"):
        fs.cuda.predict(model.predictor_, [len(vectors)], [0, 1])


@pytest.mark.parametrize("rows", ["shares", "classes", "one share each", "several ones"])
def test_the_trainer_steps_as_the_reference_does(gpu, rng, rows):
    """The trainer drops any array of the targets that says nothing. Their columns come unsorted."""
    from fastsub.cuda.training import Trainer

    (E, S, Y, ids, offsets), labels, weights = nlse_problem(rng, 5, 2, 70, [4, 1, 3, 2])
    one_hot = np.eye(70)[labels]
    shares = {
        "shares": draw_shares(rng, 4, 70),
        "classes": one_hot,
        "one share each": one_hot * rng.random((4, 1)),
        "several ones": np.isin(np.arange(280), [3, 40, 69, 150]).reshape(4, 70),
    }[rows]
    order = rng.permutation(70)
    targets = TargetMatrix.of_dense(shares[:, order]).renumbered(order)
    data = TrainingSet(E, ids, offsets, targets, *np.float32([weights, [1] * 4]), False, len(E))
    trainer = Trainer(data, [(S, Y)], [1], [4], np.empty((1, 0), int))
    new_S, new_Y, losses, _ = (each[0, 0] for each in trainer.train(np.array([[range(4)]]), 4))
    loss, dS, dY = reference.nlse_forward_backward(E, S, Y, ids, offsets, shares, weights)
    assert_close(losses, loss)
    assert_close(S - new_S[:, :5], dS / 4)
    assert_close(Y - new_Y[:, :2], dY / 4)


def test_removing_any_block_barrier_is_noticed(simulated, monkeypatch, rng):
    """Which shows that the simulator finds races, and that no barrier is there for nothing."""
    from fastsub.cuda.training import Trainer

    # With 20 classes, Y is too large for one warp to update and copy alone.
    (E, S, Y, ids, offsets), labels, _ = nlse_problem(rng, 40, 2, 20, [0, 3, 70])
    targets = TargetMatrix.of_classes(labels)
    data = TrainingSet(E, ids, offsets, targets, *np.ones((2, 3), np.float32), True, len(E))

    def train():
        trainer = Trainer(data, [(S, Y)], [0.01], [4], np.empty((1, 0), int))
        return trainer.train(np.array([[[0, 2, 0, 1]] * 2]), 1)

    def run_training():
        for result, value in zip(train(), expected, strict=True):
            assert np.array_equal(result, value)

    def run_kernels(name):
        choose_path(monkeypatch, name)
        assert_matches_the_cpu(*many_words(rng))

    def fails(job, backwards):
        simulated.backwards = backwards
        try:
            job()
        except (AssertionError, IndexError, ValueError):
            return True
        return False

    expected, tried, unnoticed = train(), set(), []
    for job in (lambda: run_kernels("fused"), lambda: run_kernels("distinct"), run_training):
        simulated.barrier_removed, simulated.barriers_met = None, set()
        assert [fails(job, True), fails(job, False)] == [False, False]
        barriers = {met for met in simulated.barriers_met if met[1] == simulator.BLOCK_BARRIER}
        for barrier in barriers - tried:
            simulated.barrier_removed = barrier
            if not (fails(job, True) or fails(job, False)):
                unnoticed.append(barrier)
        tried |= barriers
    assert len(tried) > 10
    assert not unnoticed
