"""One sub-space model in training, and the folding of several into a predictor's table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fastsub._checks import all_finite
from fastsub._native.kernels import Messages
from fastsub.kernels.arrays import pad_rows
from fastsub.predictor import Weights

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]

_ROWS_AT_ONCE = 8192
_DIVERGED_LOSS = 1000  # for each text; guessing costs the log of the number of classes


@dataclass
class Subspace:
    """S and Y, each with a column of biases, laid out as the kernel has them."""

    subspace: Floats
    classes: Floats
    train_rows: Rows
    held_rows: Rows
    rate: float
    rng: np.random.Generator
    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.best = self.subspace.copy(), self.classes.copy()

    @classmethod
    def start(
        cls,
        dim: int,
        n_hidden: int,
        n_classes: int,
        rows: tuple[Rows, Rows],
        rate: float,
        rng: np.random.Generator,
    ) -> "Subspace":
        classes = np.zeros((n_classes, n_hidden + 1), np.float32)
        classes[:, :-1] = _glorot(n_classes, n_hidden, rng)
        return cls(pad_rows(_glorot(n_hidden, dim, rng), dim + 1), classes, *rows, rate, rng)

    def draw_order(self) -> Rows:
        return self.rng.permutation(self.train_rows)

    def train_epoch(self, messages: Messages, batch_size: int) -> float:
        """Returns the summed loss."""
        order, model, loss = self.draw_order(), (self.subspace, self.classes), 0.0
        if batch_size == 1:  # in pieces, so that Ctrl-C is heard
            for start in range(0, len(order), _ROWS_AT_ONCE):
                rows = order[start : start + _ROWS_AT_ONCE]
                loss += messages.backward(*model, rows, -self.rate, *model)
        else:
            for start in range(0, len(order), batch_size):
                batch, before = (
                    order[start : start + batch_size],
                    (model[0].copy(), model[1].copy()),
                )
                loss += messages.backward(*before, batch, -self.rate / len(batch), *model)
        return loss

    def predict_held(self, messages: Messages) -> Rows:
        predicted = np.empty_like(self.held_rows)
        for start in range(0, len(predicted), _ROWS_AT_ONCE):
            rows = self.held_rows[start : start + _ROWS_AT_ONCE]
            probabilities = np.empty((len(rows), len(self.classes)), np.float32)
            messages.forward(self.subspace, self.classes, rows, probabilities)
            predicted[start : start + len(rows)] = probabilities.argmax(axis=1)
        return predicted

    def record_epoch(
        self, loss: float, predicted: Rows, score: Callable[[Rows, Rows], float]
    ) -> None:
        """Keeps the weights if they are the best yet, or if nothing is held out."""
        self.losses.append(loss / len(self.train_rows))
        is_finite = all_finite(self.subspace) and all_finite(self.classes)
        if not (is_finite and self.losses[-1] < _DIVERGED_LOSS):
            raise ValueError(f"training diverged at learning_rate={self.rate:g}; try a lower one")
        if len(self.held_rows):
            self.scores.append(score(self.held_rows, predicted))
        if not self.scores or self.scores[-1] == max(self.scores):
            self.best = self.subspace.copy(), self.classes.copy()


def _glorot(n_rows: int, n_columns: int, rng: np.random.Generator) -> NDArray[np.float64]:
    limit = np.sqrt(6 / (n_rows + n_columns))
    return rng.uniform(-limit, limit, (n_rows, n_columns))


def fold(
    models: Sequence[Subspace], E: Floats, embedding_scale: float, pool_scale: float
) -> Weights:
    """Averaging the logits of several models is one model with all of their hidden units."""
    dim = E.shape[1]
    subspace = np.vstack([model.best[0] for model in models])
    S, hidden_bias = subspace[:, :dim] * np.float32(embedding_scale), subspace[:, dim].copy()
    Y = np.hstack([model.best[1][:, :-1] for model in models]) * np.float32(
        pool_scale / len(models)
    )
    intercept = np.mean([model.best[1][:, -1] for model in models], axis=0)

    def table_rows(embeddings: Floats) -> Floats:
        hidden: Floats = expit(embeddings @ S.T + hidden_bias)
        return hidden if len(S) < len(Y) else hidden @ Y.T

    table = np.empty((1 + len(E), min(Y.shape)), np.float32)
    table[:1] = table_rows(np.zeros((1, dim), np.float32))
    for start in range(0, len(E), _ROWS_AT_ONCE):
        table[1:][start : start + _ROWS_AT_ONCE] = table_rows(E[start : start + _ROWS_AT_ONCE])
    if not all_finite(table):
        raise ValueError("the word vectors have a NaN or an infinity")
    return Weights(table, S, hidden_bias, Y, intercept)
