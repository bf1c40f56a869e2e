"""Runs the epochs of some sub-space models, on the CPU's threads or on a GPU."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fastsub.models.classifier.pool import stoppable_pool
from fastsub.models.classifier.subspace import Subspace
from fastsub.models.supervised.dataset import Rows

BYTES_A_LAUNCH = 1 << 30  # of orders and saved weights; more epochs than that take more launches

Score = Callable[[Rows, Rows], float]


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
        loss = model.train_epoch(batch_size, pulse)
        model.record_epoch(loss, model.predict_held(pulse), score)

    with stoppable_pool(n_threads) as (pool, pulse):
        for _ in range(epochs):
            list(pool.map(advance, models))
            yield


def cuda_epochs(
    models: Sequence[Subspace], epochs: int, batch_size: int, score: Score
) -> Iterator[None]:
    """As `cpu_epochs`, with the same random draws."""
    from fastsub.cuda.training import Trainer

    weights = [(model.subspace, model.classes) for model in models]
    held_rows = np.array([model.held_rows for model in models])
    trainer = Trainer(models[0].data, weights, [model.rate for model in models], held_rows)
    epochs_a_launch = max(1, BYTES_A_LAUNCH // trainer.bytes_an_epoch)
    for first in range(0, epochs, epochs_a_launch):
        n_epochs = min(epochs_a_launch, epochs - first)
        orders = np.array([[m.draw_order() for _ in range(n_epochs)] for m in models], np.int32)
        results = trainer.train(orders, batch_size)
        for epoch in range(n_epochs):
            for model, *each in zip(models, *(part[:, epoch] for part in results), strict=True):
                subspace, classes, loss, predicted = each
                model.subspace[:] = subspace[: len(model.subspace), : model.subspace.shape[1]]
                model.classes[:] = classes[:, : model.classes.shape[1]]
                model.record_epoch(float(loss), predicted, score)
            yield
