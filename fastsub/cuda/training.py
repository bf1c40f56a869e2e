"""Trains many sub-space models at once, each in one block that stays for all the epochs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.cuda.device import persistent
from fastsub.cuda.device.basics import WARP, Sizes
from fastsub.cuda.runtime import THREADS, cuda, launch
from fastsub.kernels.arrays import TrainingSet

# With this kernel's many arrays, a larger group of hidden units spills registers.
_MAX_GROUP, _MAX_GROUP_IF_WIDE, _WIDE = 8, 2, 5 * THREADS

Floats = NDArray[np.float32]
Rows = NDArray[np.integer]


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
        held_rows: Rows,
    ) -> None:
        rows, ids = _used_rows(data)
        n_hidden = np.array([len(subspace) for subspace, _ in models], np.int32)
        max_group = _MAX_GROUP if rows.shape[1] <= _WIDE else _MAX_GROUP_IF_WIDE
        sizes = Sizes.of(int(n_hidden.max()), rows.shape[1], max_group)
        self._sizes = sizes._replace(is_ragged=False)
        subspaces = np.zeros((len(models), self._sizes.pitch, rows.shape[1]), np.float32)
        classes = np.zeros((len(models), len(models[0][1]), n_hidden.max() + 1), np.float32)
        for at, (S, Y) in enumerate(models):
            subspaces[at, : len(S), : S.shape[1]], classes[at, :, : Y.shape[1]] = S, Y

        texts = rows, ids, data.offsets, data.labels, data.weights, data.pool_scales
        weights = subspaces, classes, np.zeros_like(subspaces), np.zeros_like(classes)
        self._texts = list(map(cuda.to_device, texts))
        self._weights = list(map(cuda.to_device, weights))
        self._settings = list(map(cuda.to_device, (n_hidden, np.array(rates, np.float32))))
        self._held_rows = cuda.to_device(held_rows.astype(np.int32))
        self._bias_input = np.float32(data.has_bias)
        self.bytes_an_epoch = subspaces.nbytes + classes.nbytes + 4 * len(models) * len(data.labels)

    def train(self, orders: Rows, batch_size: int) -> Epochs:
        """`orders` is (models, epochs, texts): the rows that each visits in turn. One launch."""
        runs, (subspaces, classes, *_) = orders.shape[:2], self._weights
        results = [
            cuda.device_array(runs + subspaces.shape[1:], np.float32),
            cuda.device_array(runs + classes.shape[1:], np.float32),
            cuda.device_array(runs, np.float32),
            cuda.device_array(runs + self._held_rows.shape[1:], np.int32),
        ]
        plan = cuda.to_device(np.require(orders, np.int32, "C")), self._held_rows, batch_size
        arguments = *self._texts, self._bias_input, *self._weights, *self._settings, *plan, *results
        launch(persistent.train(self._sizes), len(orders), 1, 0, *arguments)
        return Epochs(*(result.copy_to_host() for result in results))


def _used_rows(data: TrainingSet) -> tuple[Floats, NDArray[np.int32]]:
    """The rows of E that the texts use, with the bias's input after them, and ids of
    those. An unknown word gets a row too, so the kernel needs to know of neither."""
    words, ids = np.unique(data.ids, return_inverse=True)
    dim = data.embeddings.shape[1]
    rows = np.zeros((len(words), (dim // WARP + 1) * WARP), np.float32)
    rows[words >= 0, :dim] = data.embeddings[words[words >= 0]]
    rows[:, dim] = data.has_bias
    return rows, ids.astype(np.int32)
