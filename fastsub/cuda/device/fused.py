"""A small batch in one kernel: a block for each message."""

from functools import cache
from typing import Any

from fastsub.cuda.device import message
from fastsub.cuda.device.basics import ONE, ZERO, Sizes, at, kernel, span_of, warp_id, warp_sum
from fastsub.cuda.device.softmax import write_probabilities
from fastsub.cuda.runtime import Array, cuda


@cache
def forward(sizes: Sizes) -> Any:
    take_room, pool = message.take_room(sizes), message.pool(sizes)

    @kernel(sizes)
    def fused_forward(E: Array, S: Array, Y: Array, ids: Array, offsets: Array, out: Array) -> None:
        room, n_hidden, m = take_room(), S.shape[0], cuda.blockIdx.x
        while m < out.shape[0]:
            pool(E, S, n_hidden, ids, span_of(offsets, m), ONE, room)
            if warp_id() == 0:
                write_probabilities(Y, n_hidden, room[2], out[at(m)])
            m += cuda.gridDim.x

    return fused_forward


@cache
def backward(sizes: Sizes) -> Any:
    take_room, descend = message.take_room(sizes), message.descend(sizes)

    @kernel(sizes)
    def fused_backward(
        E: Array,
        S: Array,
        Y: Array,
        ids: Array,
        offsets: Array,
        target_columns: Array,
        target_values: Array,
        target_offsets: Array,
        weights: Array,
        is_weighted: int,
        loss: Array,
        dS: Array,
        dY: Array,
    ) -> None:
        room, model = take_room(), (S, Y, S.shape[0], S.shape[0])
        targets = target_columns, target_values, target_offsets
        total, m = ZERO, cuda.blockIdx.x
        while m < offsets.size - 1:
            weight = weights[at(m)] if is_weighted else ONE
            example = (targets, m), ONE, weight
            total += weight * descend(E, model, ids, span_of(offsets, m), example, (dS, dY), room)
            m += cuda.gridDim.x
        total = warp_sum(total)
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(loss, 0, total)

    return fused_backward
