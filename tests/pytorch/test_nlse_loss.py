"""The fused loss beside plain PyTorch: on the CPU, and in the simulator or with --gpu on a GPU."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from problems import assert_close, draw_shares, nlse_problem

import fastsub as fs

torch = pytest.importorskip("torch", reason="needs the torch extra")

NAMES = "E", "S", "Y", "ids", "offsets", "labels", "weights"
SIMULATED_STREAM = 7
ON_A_GPU = pytest.mark.parametrize("device", ["cuda"], indirect=True)


@pytest.fixture
def place(device, monkeypatch, pytestconfig):
    """Where tensors go. The simulator's memory is the host's, so they only say that they are on a
    GPU, and PyTorch's own `__cuda_array_interface__` describes them."""
    if device == "cpu" or pytestconfig.option.gpu:
        return device
    monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    stream = SimpleNamespace(cuda_stream=SIMULATED_STREAM)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda: stream)
    return "cpu"


@pytest.fixture
def problem(rng, place):
    (E, *rest), labels, weights = nlse_problem(rng, 33, 17, 3, [5, 0, 9])
    arrays = np.nan_to_num(E), *rest, labels, np.float32(weights)
    tensors = {name: torch.tensor(a, device=place) for name, a in zip(NAMES, arrays, strict=True)}
    return tensors | {name: torch.nn.Parameter(tensors[name]) for name in "SY"}


def plain_loss(E, S, Y, ids, offsets, labels, weights=None):
    activations = torch.sigmoid((E[ids] * (ids >= 0)[:, None]) @ S.T)
    pooled = torch.stack([message.sum(0) for message in activations.split(offsets.diff().tolist())])
    losses = torch.nn.functional.cross_entropy(pooled @ Y.T, labels, reduction="none")
    return (losses if weights is None else losses * weights).sum()


@pytest.mark.parametrize("left_out", ["weights", None])
def test_it_is_plain_pytorch_inside_a_larger_graph(problem, left_out):
    """Y is a transposed view of a product, and the loss is squared."""
    problem.pop(left_out, None)
    S, leaf = problem["S"], torch.nn.Parameter(problem["Y"].detach().T.contiguous())
    results = []
    for function in (fs.torch.nlse_loss, plain_loss):
        loss = function(**problem | {"Y": (2 * leaf).T})
        results.append([loss, *torch.autograd.grad(loss**2, (S, leaf))])
    for ours, theirs in zip(*results, strict=True):
        assert ours.shape == theirs.shape
        assert_close(ours.tolist(), theirs.tolist())


def test_shares_are_the_probabilities_of_plain_pytorch(problem, place, rng):
    problem["labels"] = torch.tensor(draw_shares(rng, 3, 3), device=place)
    losses = fs.torch.nlse_loss(**problem), plain_loss(**problem)
    results = ([loss, *torch.autograd.grad(loss, (problem["S"], problem["Y"]))] for loss in losses)
    for ours, theirs in zip(*results, strict=True):
        assert_close(ours.tolist(), theirs.tolist())


def test_training_takes_the_same_steps(problem):
    twin = problem | {name: torch.nn.Parameter(problem[name].detach().clone()) for name in "SY"}
    for function, arguments in (fs.torch.nlse_loss, problem), (plain_loss, twin):
        for _ in range(2):
            loss = function(**arguments)
            loss.backward(retain_graph=True)
            loss.backward()  # adds to the gradients, and must leave the saved ones alone
            with torch.no_grad():
                for weights in arguments["S"], arguments["Y"]:
                    weights -= 0.01 * weights.grad
                    weights.grad.zero_()
    for name in "SY":
        assert_close(problem[name].tolist(), twin[name].tolist())


@pytest.mark.gpu
@ON_A_GPU
def test_the_gpu_kernels_take_parameters(problem):
    loss, *_ = fs.cuda.nlse_forward_backward(**problem)
    assert_close(loss.copy_to_host(), plain_loss(**problem).item())


@ON_A_GPU
def test_an_unchecked_loss_runs_on_the_current_stream_and_never_waits(problem, pytestconfig):
    if pytestconfig.option.gpu:
        pytest.skip("only the simulator keeps a record")
    from fastsub.cuda.runtime import cuda

    fs.torch.nlse_loss(**problem, check=False).backward()
    assert cuda.events == ["clear_gradients", "fused_backward"]
    assert cuda.streams == {SIMULATED_STREAM}


@pytest.mark.gpu
@ON_A_GPU
def test_a_graph_captures_the_loss_and_its_gradients(problem, pytestconfig):
    if not pytestconfig.option.gpu:
        pytest.skip("needs --gpu")

    def gradients(function, **options):
        return torch.autograd.grad(function(**problem, **options), (problem["S"], problem["Y"]))

    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        gradients(fs.torch.nlse_loss)
    with torch.cuda.graph(graph, stream=stream):
        captured = gradients(fs.torch.nlse_loss, check=False)
    problem["labels"].zero_()
    graph.replay()
    for ours, theirs in zip(captured, gradients(plain_loss), strict=True):
        assert_close(ours.tolist(), theirs.tolist())


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("E", torch.nn.Parameter),
        ("weights", torch.nn.Parameter),
        ("S", torch.Tensor.double),
        ("Y", lambda Y: Y.to("meta")),
        ("ids", lambda ids: ids + 30),
        ("offsets", torch.Tensor.tolist),
        ("labels", lambda labels: labels[1:]),
        ("labels", lambda labels: labels.new_ones(3, 3)),
        ("labels", lambda labels: -labels.new_ones(3, 3).float()),
        ("labels", lambda labels: labels.new_ones(3, 3).float().requires_grad_()),
    ],
)
def test_bad_arguments_are_named(problem, name, change):
    with pytest.raises((TypeError, ValueError), match=f"^{name} must"):
        fs.torch.nlse_loss(**problem | {name: change(problem[name])})


def test_a_second_derivative_is_refused(problem):
    with pytest.raises(RuntimeError, match="no second derivatives"):
        torch.autograd.grad(fs.torch.nlse_loss(**problem), problem["S"], create_graph=True)
