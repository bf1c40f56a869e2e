"""One message, from look-up to gradients, by one block and with nothing kept in global memory."""

from functools import cache
from typing import Any

import numpy as np

from fastsub.cuda.device import products
from fastsub.cuda.device.basics import (
    CHUNK,
    ONE,
    WARP,
    WARPS,
    ZERO,
    Sizes,
    at,
    inline,
    lane_id,
    warp_id,
)
from fastsub.cuda.device.softmax import step_classes
from fastsub.cuda.runtime import THREADS, Array, cuda


@cache
def take_room(sizes: Sizes) -> Any:
    pitch, n_inputs = sizes.pitch, sizes.pitch + 1

    @inline
    def run() -> Any:
        """Shared memory: a chunk's words and activations, the pooled sum, and its gradient."""
        words = cuda.shared.array(CHUNK, np.int32)
        hidden = cuda.shared.array((CHUNK, pitch), np.float32)
        pooled = cuda.shared.array(n_inputs, np.float32)
        back = cuda.shared.array(n_inputs, np.float32)
        return words, hidden, pooled, back

    return run


@inline
def read_words(ids: Array, first: int, n_words: int, words: Array) -> None:
    for i in range(cuda.threadIdx.x, CHUNK, THREADS):
        words[at(i)] = ids[at(first + i)] if i < n_words else -1


@cache
def activate_chunk(sizes: Sizes) -> Any:
    activate = products.activate(sizes)

    @inline
    def run(E: Array, S: Array, n_hidden: int, ids: Array, first: int, n: int, room: Any) -> None:
        words, hidden, _, _ = room
        read_words(ids, first, n, words)
        cuda.syncthreads()
        activate(E, S, n_hidden, words, n, hidden)
        cuda.syncthreads()

    return run


@cache
def pool(sizes: Sizes) -> Any:
    activate = activate_chunk(sizes)

    @inline
    def run(
        E: Array, S: Array, n_hidden: int, ids: Array, span: Any, scale: Any, room: Any
    ) -> None:
        """Leaves `scale` times the sum of a message's activations in `pooled`, for warp 0."""
        (start, end), (_, hidden, pooled, _) = span, room
        n_owned = n_hidden if warp_id() == 0 else 0
        cuda.syncwarp()  # the last message's sum is no longer in use
        for j in range(lane_id(), n_owned, WARP):
            pooled[at(j)] = ZERO
        for first in range(start, end, CHUNK):
            n = min(CHUNK, end - first)
            activate(E, S, n_hidden, ids, first, n, room)
            for j in range(lane_id(), n_owned, WARP):
                total = ZERO
                for i in range(n):
                    total += hidden[at(i), at(j)]
                pooled[at(j)] += scale * total
        cuda.syncwarp()

    return run


@cache
def descend(sizes: Sizes) -> Any:
    pool_message, activate = pool(sizes), activate_chunk(sizes)
    accumulate = products.accumulate(sizes)

    @inline
    def run(
        E: Array, model: Any, ids: Array, span: Any, example: Any, target: Any, room: Any
    ) -> Any:
        """Adds `step` times a message's gradient to `target`. The lanes of warp 0 share its loss.

        A message longer than a chunk is projected twice, so then `target` must not be the model.
        """
        (S, Y, n_hidden, n_inputs), (label, scale, step) = model, example
        (start, end), (words, hidden, pooled, back) = span, room
        pool_message(E, S, n_hidden, ids, span, scale, room)
        loss = ZERO
        if warp_id() == 0:
            loss = step_classes(Y, n_inputs, pooled, label, step, target[1], back)
        cuda.syncthreads()
        for first in range(start, end, CHUNK):
            n = min(CHUNK, end - first)
            if end - start > CHUNK:
                activate(E, S, n_hidden, ids, first, n, room)
            for i in range(warp_id(), n, WARPS):
                for j in range(lane_id(), n_hidden, WARP):
                    h = hidden[at(i), at(j)]
                    hidden[at(i), at(j)] = scale * back[at(j)] * h * (ONE - h)
            cuda.syncthreads()
            accumulate(E, n_hidden, words, n, hidden, target[0])
            cuda.syncthreads()
        return loss

    return run
