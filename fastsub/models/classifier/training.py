"""Runs the epochs of some sub-space models, on the CPU's threads or on a GPU."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from fastsub.models.classifier.pool import stoppable_pool
from fastsub.models.classifier.subspace import Subspace
from fastsub.models.supervised.dataset import Indices

BYTES_A_LAUNCH = 1 << 30  # of orders and saved weights; more epochs than that take more launches

Score = Callable[[Indices, Indices], float]


def default_epochs(n_texts: int) -> int:
    """Few texts make few steps an epoch, and need more epochs."""
    return min(40, max(12, 16_000 // n_texts))


def cpu_epochs(
    models: Sequence[Subspace],
    epochs: int,
    batch_size: int,
    score: Score,
    n_threads: int,
) -> Iterator[None]:
    """Yields after each epoch."""

    def advance(model: Subspace) -> None:
        loss = model.train_epoch(batch_size, pool.check_cancelled)
        model.record_epoch(loss, model.predict_held(pool.check_cancelled), score)

    with stoppable_pool(n_threads) as pool:
        for _ in range(epochs):
            list(pool.map(advance, models))
            yield


def cuda_epochs(
    models: Sequence[Subspace], epochs: int, batch_size: int, score: Score
) -> Iterator[None]:
    """As `cpu_epochs`, with the same random draws."""
    from fastsub.cuda.training import Trainer

    weights = [(model.subspace, model.classes) for model in models]
    held_rows, n_texts = _padded([m.held_rows for m in models]), [len(m.train_rows) for m in models]
    trainer = Trainer(models[0].data, weights, [m.rate for m in models], n_texts, held_rows)
    epochs_a_launch = max(1, BYTES_A_LAUNCH // trainer.bytes_an_epoch)
    for first in range(0, epochs, epochs_a_launch):
        n_epochs = min(epochs_a_launch, epochs - first)
        orders = _padded([model.draw_order() for model in models for _ in range(n_epochs)])
        results = trainer.train(orders.reshape(len(models), n_epochs, -1), batch_size)
        for epoch in range(n_epochs):
            for model, *each in zip(models, *(part[:, epoch] for part in results), strict=True):
                subspace, classes, loss, predicted = each
                model.subspace[:] = subspace[: len(model.subspace), : model.subspace.shape[1]]
                model.classes[:] = classes[:, : model.classes.shape[1]]
                model.record_epoch(float(loss), predicted[: len(model.held_rows)], score)
            yield


def _padded(lists: Sequence[Indices]) -> NDArray[np.int32]:
    """Models hold out whole groups, so some have more texts than others."""
    padded = np.zeros((len(lists), max(map(len, lists))), np.int32)
    for row, values in zip(padded, lists, strict=True):
        row[: len(values)] = values
    return padded
