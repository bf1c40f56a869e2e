"""The fused NLSE kernels, on arrays of any GPU library."""

import threading
from typing import Any, NamedTuple

import numpy as np

from fastsub.cuda.arrays import Arguments
from fastsub.cuda.device import distinct, fused
from fastsub.cuda.device.basics import CHUNK, WARPS, Sizes
from fastsub.cuda.device.housekeeping import clear_gradients, clear_integers
from fastsub.cuda.launching import Argument, Queue, as_integer
from fastsub.cuda.limits import check_sizes
from fastsub.cuda.runtime import THREADS

# From here up, a batch repeats its words enough to repay finding the distinct ones. An estimate:
# `make gpu-check` times both ways.
MANY_TOKENS = 16_384

_PER_THREAD_STREAM = 2  # this one handle names another stream in each thread
_workspace_lock = threading.Lock()


def nlse_forward(
    E: Any,
    S: Any,
    Y: Any,
    ids: Any,
    offsets: Any,
    out: Any = None,
    *,
    check: bool = True,
    stream: Any = None,
) -> Any:
    """`fastsub.kernels.nlse_forward` on the GPU.

    With `out` and `check=False`, a repeated call neither waits nor allocates, so a CUDA graph can
    capture it: make the very call once before. Graphs captured on one stream share a workspace, and
    must not run at once.

    Parameters
    ----------
    E, S, Y, ids, offsets
        As for `fastsub.kernels.nlse_forward`, with e up to 1,024 and s up to 64. Arrays with
        `__cuda_array_interface__`, such as PyTorch's, CuPy's and numba's, are used with no copy,
        and must be contiguous: float32, and int32 or int64. They must be on the current GPU. Host
        arrays are copied over. An `nn.Parameter` will do, but autograd sees nothing of the call:
        for that there is `fastsub.torch.nlse_loss`.
    out : float32 device array of shape (n, K), optional
        A contiguous array to fill and return.
    check : bool, default=True
        Wait for the arrays, and check the integers in them. With False, the arrays must be ready on
        `stream`, and a bad id reads and writes outside its array.
    stream : stream of numba, PyTorch or CuPy, or its handle, optional
        Where the work is queued, if not on the default stream. The call returns before the work
        ends, so pass the stream that will read the results.

    Returns
    -------
    float32 device array of shape (n, K)
        The probabilities: `out`, or else an array of numba's.
    """
    queue = Queue(stream)
    given = Arguments(queue, check)
    E, S, Y, ids, offsets = _model_and_messages(given, E, S, Y, ids, offsets)
    shape = n_messages, _ = offsets.size - 1, Y.shape[0]
    out = queue.new(shape).owner if out is None else out
    probabilities = given.destination("out", out, shape)
    given.check_values()

    sizes = Sizes.of(*S.shape)
    if ids.size < MANY_TOKENS:
        queue.launch(fused.forward(sizes), n_messages, 1, E, S, Y, ids, offsets, probabilities)
        return out
    with _workspace_lock:
        H = _project_distinct_words(E, S, ids, queue).H
        queue.launch(distinct.forward, n_messages, WARPS, H, Y, ids, offsets, probabilities)
    return out


def nlse_forward_backward(
    E: Any,
    S: Any,
    Y: Any,
    ids: Any,
    offsets: Any,
    labels: Any,
    weights: Any = None,
    out: tuple[Any, Any, Any] | None = None,
    check: bool = True,
    *,
    stream: Any = None,
) -> tuple[Any, Any, Any]:
    """`fastsub.kernels.nlse_forward_backward` on the GPU.

    Sums are made with atomic additions, so their last bits vary from run to run.

    Parameters
    ----------
    E, S, Y, ids, offsets, check, stream
        As for `nlse_forward`.
    labels, weights
        As for `fastsub.kernels.nlse_forward_backward`, on the host or the device. Shares on the
        device must be float32. With `check`, their values are checked too.
    out : tuple of three float32 device arrays, optional
        Contiguous arrays to fill and return, the first of one element.

    Returns
    -------
    loss, dS, dY : float32 device arrays of shapes (1,), (s, e) and (K, s)
        They are `out`, or else arrays of numba's.
    """
    queue = Queue(stream)
    given = Arguments(queue, check)
    E, S, Y, ids, offsets = _model_and_messages(given, E, S, Y, ids, offsets)
    n_messages, shapes = offsets.size - 1, [(1,), S.shape, Y.shape]
    targets = given.targets(labels, n_messages, Y.shape[0])
    if out is None:
        out = queue.new((1,)).owner, queue.new(S.shape).owner, queue.new(Y.shape).owner
    loss, dS, dY = (
        given.destination(f"out[{number}]", array, shape)
        for number, (array, shape) in enumerate(zip(out, shapes, strict=True))
    )
    # With no weights, any array of their type stands in, and is never read.
    is_weighted = weights is not None
    weights = given.floats("weights", weights, (n_messages,)) if is_weighted else loss
    given.check_values()

    sizes, batch = Sizes.of(*S.shape), (ids, offsets, *targets, weights, as_integer(is_weighted))
    queue.launch(clear_gradients, max(S.shape[0], Y.shape[0]), 1, loss, dS, dY)
    if ids.size < MANY_TOKENS:
        queue.launch(fused.backward(sizes), n_messages, 1, E, S, Y, *batch, loss, dS, dY)
        return out
    with _workspace_lock:
        marks, words, H, dH = _project_distinct_words(E, S, ids, queue)
        queue.launch(distinct.backward, n_messages, WARPS, H, Y, *batch, loss, dH, dY)
        n_words = min(ids.size, words.size)
        queue.launch(distinct.back_project(sizes), n_words, CHUNK, E, marks, words, H, dH, dS)
    return out


def _model_and_messages(
    given: Arguments, E: Any, S: Any, Y: Any, ids: Any, offsets: Any
) -> tuple[Argument, Argument, Argument, Argument, Argument]:
    E = given.floats("E", E, (None, None))
    S = given.floats("S", S, (None, E.shape[1]))
    Y = given.floats("Y", Y, (None, S.shape[0]))
    if not (E.size and S.size and Y.size):
        raise ValueError("E, S and Y must not be empty")
    check_sizes(E.shape[1], S.shape[0])
    return E, S, Y, *given.messages(ids, offsets, E.shape[0])


class _Workspace(NamedTuple):
    marks: Argument  # (V + 1,): whether the batch has each word, and last, how many it has
    words: Argument  # (V,): those words
    H: Argument  # (V, s): their activations
    dH: Argument


_workspaces: dict[tuple[int, ...], _Workspace] = {}  # never freed: a graph may point into one


def _workspace(queue: Queue, n_words: int, n_hidden: int) -> _Workspace:
    thread = threading.get_ident() if queue.handle == _PER_THREAD_STREAM else 0
    key = queue.gpu.number, queue.handle, thread, n_words, n_hidden
    if key not in _workspaces:
        integers = (queue.new((size,), np.int32) for size in (n_words + 1, n_words))
        floats = (queue.new((n_words, n_hidden)) for _ in range(2))
        _workspaces[key] = _Workspace(*integers, *floats)
    return _workspaces[key]


def _project_distinct_words(E: Argument, S: Argument, ids: Argument, queue: Queue) -> _Workspace:
    space = _workspace(queue, E.shape[0], S.shape[0])
    queue.launch(clear_integers, space.marks.size, THREADS, space.marks)
    queue.launch(distinct.find_words, ids.size, THREADS, ids, space.marks, space.words)
    n_words = min(ids.size, space.words.size)
    queue.launch(distinct.project(Sizes.of(*S.shape)), n_words, CHUNK, E, S, *space)
    return space
