"""Whole training runs. SGD takes one message after another, so a block stays with one model."""

from functools import cache
from typing import Any

import numpy as np

from fastsub.cuda.device import message
from fastsub.cuda.device.basics import (
    CHUNK,
    ONE,
    ZERO,
    Sizes,
    at,
    inline,
    kernel,
    lane_id,
    span_of,
    warp_id,
    warp_sum,
)
from fastsub.cuda.device.softmax import likeliest_class
from fastsub.cuda.runtime import THREADS, Array, cuda


@inline
def apply_change(change: Array, weights: Array) -> None:
    """Here and in `copy_rows`, a `range` in 64 bits would cost the widest kernels a spill."""
    i = np.uint32(cuda.threadIdx.x)
    while i < np.uint32(weights.size):
        weights.flat[at(i)] += change.flat[at(i)]
        change.flat[at(i)] = ZERO
        i = np.uint32(i + THREADS)


@inline
def copy_rows(source: Array, copy: Array) -> None:
    i = np.uint32(cuda.threadIdx.x)
    while i < np.uint32(source.size):
        copy.flat[at(i)] = source.flat[at(i)]
        i = np.uint32(i + THREADS)


@cache
def run_epoch(sizes: Sizes) -> Any:
    descend = message.descend(sizes)

    @inline
    def run(
        texts: Any, model: Any, pending: Any, plan: Any, rate: Any, batch_size: int, room: Any
    ) -> Any:
        """Steps go straight into the model where they may, and else wait for the batch's end."""
        E, ids, offsets, targets, weights, pool_scales = texts
        (order, n_texts), loss, first = plan, ZERO, 0
        while first < n_texts:
            n, is_direct = min(batch_size, n_texts - first), False
            for i in range(first, first + n):
                m = order[at(i)]
                span, weight = span_of(offsets, m), weights[at(m)]
                is_direct = n == 1 and span[1] - span[0] <= CHUNK
                example = (targets, m), pool_scales[at(m)], -rate * weight / np.float32(n)
                target = (model[0], model[1]) if is_direct else pending
                loss += weight * descend(E, model, ids, span, example, target, room)
            if not is_direct:
                apply_change(pending[0], model[0])
                apply_change(pending[1], model[1])
                cuda.syncthreads()
            first += n
        return warp_sum(loss)

    return run


@cache
def train(sizes: Sizes) -> Any:
    take_room, pool, epoch_of = message.take_room(sizes), message.pool(sizes), run_epoch(sizes)

    @kernel(sizes)
    def train_models(
        E: Array,
        ids: Array,
        offsets: Array,
        target_columns: Array,
        target_values: Array,
        target_offsets: Array,
        weights: Array,
        pool_scales: Array,
        has_bias: int,
        subspaces: Array,
        classes: Array,
        pending_subspaces: Array,
        pending_classes: Array,
        n_hiddens: Array,
        rates: Array,
        n_texts: Array,
        orders: Array,
        held_out: Array,
        batch_size: int,
        saved_subspaces: Array,
        saved_classes: Array,
        losses: Array,
        predicted: Array,
    ) -> None:
        """After each epoch it saves the weights, the loss and the held-out predictions."""
        targets = target_columns, target_values, target_offsets
        room, texts = take_room(), (E, ids, offsets, targets, weights, pool_scales)
        pooled, number = room[2], cuda.blockIdx.x
        while number < rates.size:
            run = at(number)
            S, Y, n_hidden = subspaces[run], classes[run], np.int64(n_hiddens[run])
            model = S, Y, n_hidden, n_hidden + 1
            pending = pending_subspaces[run], pending_classes[run]
            if cuda.threadIdx.x == 0:
                pooled[at(n_hidden)] = ONE if has_bias else ZERO
            for epoch in range(orders.shape[1]):
                plan = orders[run, at(epoch)], np.int64(n_texts[run])
                loss = epoch_of(texts, model, pending, plan, rates[run], batch_size, room)
                if cuda.threadIdx.x == 0:
                    losses[run, at(epoch)] = loss
                copy_rows(S, saved_subspaces[run, at(epoch)])
                copy_rows(Y, saved_classes[run, at(epoch)])
                for i in range(held_out.shape[1]):
                    m = held_out[run, at(i)]
                    pool(E, S, n_hidden, ids, span_of(offsets, m), pool_scales[at(m)], room)
                    if warp_id() == 0:
                        best = likeliest_class(Y, n_hidden + 1, pooled)
                        if lane_id() == 0:
                            predicted[run, at(epoch), at(i)] = best
                cuda.syncthreads()  # the copies are made before the weights change
            number += cuda.gridDim.x

    return train_models
