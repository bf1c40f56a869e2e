"""Trains many sub-space models at once, each in one block that stays for all the epochs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.cuda.device import persistent
from fastsub.cuda.device.basics import WARP, Sizes
from fastsub.cuda.launching import Queue, as_integer
from fastsub.cuda.runtime import THREADS
from fastsub.kernels.arrays import TrainingSet
from fastsub.targets.matrix import TargetMatrix

# With this kernel's many arrays, a larger group of hidden units spills registers.
_MAX_GROUP, _MAX_GROUP_IF_WIDE, _WIDE = 8, 2, 5 * THREADS

Floats = NDArray[np.float32]
Indices = NDArray[np.integer]


class Epochs(NamedTuple):
    """What each model was after each epoch. Every array starts with (models, epochs)."""

    subspaces: Floats
    classes: Floats
    losses: Floats
    predicted: NDArray[np.int32]


class Trainer:
    """Holds the data and the models on the device.

    A model is its S and its Y, each with biases in the column after its weights.
    """

    def __init__(
        self,
        data: TrainingSet,
        models: Sequence[tuple[Floats, Floats]],
        rates: Sequence[float],
        n_texts: Sequence[int],
        held_out: Indices,
    ) -> None:
        rows, ids = _used_rows(data)
        n_hidden = np.array([len(subspace) for subspace, _ in models], np.int32)
        self._sizes = _sizes(data.embeddings.shape[1], int(n_hidden.max()))
        subspaces = np.zeros((len(models), self._sizes.pitch, rows.shape[1]), np.float32)
        classes = np.zeros((len(models), len(models[0][1]), n_hidden.max() + 1), np.float32)
        for at, (S, Y) in enumerate(models):
            subspaces[at, : len(S), : S.shape[1]], classes[at, :, : Y.shape[1]] = S, Y

        texts = rows, ids, data.offsets, *_compact(data.targets), data.weights, data.pool_scales
        weights = subspaces, classes, np.zeros_like(subspaces), np.zeros_like(classes)
        self._queue = queue = Queue()
        self._texts = list(map(queue.upload, texts))
        self._weights = list(map(queue.upload, weights))
        settings = n_hidden, np.array(rates, np.float32), np.array(n_texts, np.int32)
        self._settings = list(map(queue.upload, settings))
        self._held_out = queue.upload(held_out.astype(np.int32))
        self._has_bias = as_integer(bool(data.has_bias))
        self.bytes_an_epoch = (
            subspaces.nbytes + classes.nbytes + 4 * len(models) * len(data.targets)
        )

    def train(self, orders: Indices, batch_size: int) -> Epochs:
        """`orders` is (models, epochs, texts): a model visits its first `n_texts`. One launch."""
        queue, runs, (subspaces, classes, *_) = self._queue, orders.shape[:2], self._weights
        results = [
            queue.new(runs + subspaces.shape[1:]),
            queue.new(runs + classes.shape[1:]),
            queue.new(runs),
            queue.new(runs + self._held_out.shape[1:], np.int32),
        ]
        plan = queue.upload(np.asarray(orders, np.int32)), self._held_out, as_integer(batch_size)
        arguments = *self._texts, self._has_bias, *self._weights, *self._settings, *plan, *results
        queue.launch(persistent.train(self._sizes), len(orders), 1, *arguments)
        return Epochs(*(result.owner.copy_to_host() for result in results))


def _width(dim: int) -> int:
    return (dim // WARP + 1) * WARP


def _sizes(dim: int, n_hidden: int) -> Sizes:
    max_group = _MAX_GROUP if _width(dim) <= _WIDE else _MAX_GROUP_IF_WIDE
    return Sizes.of(n_hidden, _width(dim), max_group)._replace(is_ragged=False)


def _compact(targets: TargetMatrix) -> tuple[NDArray[np.int32], Floats, NDArray[np.int64]]:
    """As `device.targets` reads them. Of hard classes only the columns are left."""
    targets = targets.merged()
    values = targets.values[:0] if np.all(targets.values == 1) else targets.values
    offsets = targets.offsets[:0] if np.all(targets.lengths == 1) else targets.offsets
    return targets.columns, values, offsets


def _used_rows(data: TrainingSet) -> tuple[Floats, NDArray[np.int32]]:
    """The rows of E that the texts use, with the bias's input after them, and ids of
    those. An unknown word gets a row too, so the kernel needs to know of neither."""
    words, ids = np.unique(data.ids, return_inverse=True)
    dim = data.embeddings.shape[1]
    rows = np.zeros((len(words), _width(dim)), np.float32)
    rows[words >= 0, :dim] = data.embeddings[words[words >= 0]]
    rows[:, dim] = data.has_bias
    return rows, ids.astype(np.int32)
