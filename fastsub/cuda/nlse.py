"""The fused NLSE kernels, on arrays of any GPU library."""

import threading
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fastsub.cuda.arrays import Arguments
from fastsub.cuda.device import distinct, fused
from fastsub.cuda.device.basics import CHUNK, WARPS, Sizes
from fastsub.cuda.device.housekeeping import clear_gradients, clear_integers
from fastsub.cuda.limits import check_sizes
from fastsub.cuda.runtime import (
    THREADS,
    Array,
    Stream,
    as_stream,
    cuda,
    current_device,
    launch,
    stream_handle,
)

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
        and must be contiguous: float32, and int32 or int64. Host arrays are copied over.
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
    stream = as_stream(stream)
    given = Arguments(stream, check)
    E, S, Y, ids, offsets = _model_and_messages(given, E, S, Y, ids, offsets)
    shape = n_messages, _ = offsets.size - 1, Y.shape[0]
    out = given.new(shape) if out is None else out
    probabilities = given.destination("out", out, shape)
    given.check_values()

    sizes = Sizes.of(*S.shape)
    if ids.size < MANY_TOKENS:
        launch(fused.forward(sizes), n_messages, 1, stream, E, S, Y, ids, offsets, probabilities)
        return out
    with _workspace_lock:
        H = _project_distinct_words(E, S, ids, stream).H
        launch(distinct.forward, n_messages, WARPS, stream, H, Y, ids, offsets, probabilities)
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
        As for `fastsub.kernels.nlse_forward_backward`, on the host or the device.
    out : tuple of three float32 device arrays, optional
        Contiguous arrays to fill and return, the first of one element.

    Returns
    -------
    loss, dS, dY : float32 device arrays of shapes (1,), (s, e) and (K, s)
        They are `out`, or else arrays of numba's.
    """
    stream = as_stream(stream)
    given = Arguments(stream, check)
    E, S, Y, ids, offsets = _model_and_messages(given, E, S, Y, ids, offsets)
    n_messages, shapes = offsets.size - 1, [(1,), S.shape, Y.shape]
    labels = given.integers("labels", labels, (n_messages,), 0, Y.shape[0] - 1)
    if out is None:
        out = given.new((1,)), given.new(S.shape), given.new(Y.shape)
    loss, dS, dY = (
        given.destination(f"out[{number}]", array, shape)
        for number, (array, shape) in enumerate(zip(out, shapes, strict=True))
    )
    # With no weights, any array of their type stands in, and is never read.
    is_weighted = weights is not None
    weights = given.floats("weights", weights, (n_messages,)) if is_weighted else loss
    given.check_values()

    sizes, batch = Sizes.of(*S.shape), (ids, offsets, labels, weights, is_weighted)
    launch(clear_gradients, 1, 1, stream, loss, dS, dY)
    if ids.size < MANY_TOKENS:
        launch(fused.backward(sizes), n_messages, 1, stream, E, S, Y, *batch, loss, dS, dY)
        return out
    with _workspace_lock:
        marks, words, H, dH = _project_distinct_words(E, S, ids, stream)
        launch(distinct.backward, n_messages, WARPS, stream, H, Y, *batch, loss, dH, dY)
        n_words = min(ids.size, words.size)
        launch(distinct.back_project(sizes), n_words, CHUNK, stream, E, marks, words, H, dH, dS)
    return out


def _model_and_messages(
    given: Arguments, E: Any, S: Any, Y: Any, ids: Any, offsets: Any
) -> tuple[Array, Array, Array, Array, Array]:
    E = given.floats("E", E, (None, None))
    S = given.floats("S", S, (None, E.shape[1]))
    Y = given.floats("Y", Y, (None, S.shape[0]))
    if not (E.size and S.size and Y.size):
        raise ValueError("E, S and Y must not be empty")
    check_sizes(E.shape[1], S.shape[0])
    return E, S, Y, *given.messages(ids, offsets, E.shape[0])


class _Workspace(NamedTuple):
    marks: Array  # (V + 1,): whether the batch has each word, and last, how many it has
    words: Array  # (V,): those words
    H: Array  # (V, s): their activations
    dH: Array


@cache
def _workspace(device: int, stream: int, thread: int, n_words: int, n_hidden: int) -> _Workspace:
    """Never freed, since a captured graph may point into it."""
    integers = (cuda.device_array(size, np.int32) for size in (n_words + 1, n_words))
    floats = (cuda.device_array((n_words, n_hidden), np.float32) for _ in range(2))
    return _Workspace(*integers, *floats)


def _project_distinct_words(E: Array, S: Array, ids: Array, stream: Stream) -> _Workspace:
    handle = stream_handle(stream)
    thread = threading.get_ident() if handle == _PER_THREAD_STREAM else 0
    space = _workspace(current_device(), handle, thread, E.shape[0], S.shape[0])
    launch(clear_integers, space.marks.size, THREADS, stream, space.marks)
    launch(distinct.find_words, ids.size, THREADS, stream, ids, space.marks, space.words)
    n_words = min(ids.size, space.words.size)
    launch(distinct.project(Sizes.of(*S.shape)), n_words, CHUNK, stream, E, S, *space)
    return space
