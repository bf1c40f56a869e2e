"""One sub-space model in training. With no hidden units it is the log-linear model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fastsub._native.kernels import Messages
from fastsub.kernels.arrays import TrainingSet, pad_rows
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.pool import CheckCancelled, never_stop
from fastsub.models.classifier.task import Task
from fastsub.models.optimizers import check_converging, glorot
from fastsub.models.supervised.conditioning import Scales
from fastsub.models.supervised.dataset import Indices
from fastsub.models.supervised.examples import Examples
from fastsub.models.supervised.lexicon import Lexicon

Floats = NDArray[np.float32]
Weights = list[Floats]  # S, Y, and the rows of E that are trained

_ROWS_AT_ONCE = 8192
_PRODUCTS_AT_ONCE = 1 << 31  # of two numbers, between checks: about a tenth of a second
_PROBABILITIES_AT_ONCE = 1 << 20


def training_set(
    lexicon: Lexicon,
    examples: Examples,
    task: Task,
    weights: NDArray[np.floating],
    scales: Scales,
    pooling: str,
    has_bias: bool = True,
) -> TrainingSet:
    """Takes over the lexicon's rows, and scales them in place."""
    lexicon.rows *= np.float32(scales.embedding)
    divisors = np.maximum(examples.lengths, 1) ** (pooling == "mean")
    return TrainingSet(
        embeddings=lexicon.rows,
        ids=examples.ids,
        offsets=examples.offsets,
        targets=task.targets,
        weights=(scales.steps * weights).astype(np.float32),
        pool_scales=(scales.pool / divisors).astype(np.float32),
        has_bias=has_bias,
        first_trained=lexicon.first_trained,
        has_sigmoids=task.kind.link.has_sigmoids,
    )


@dataclass
class Subspace:
    """S and Y, each with a column of biases, laid out as the kernel has them."""

    subspace: Floats
    classes: Floats
    data: TrainingSet  # with a copy of the embeddings, if it trains any
    train_rows: Indices
    held_rows: Indices
    rate: float
    rng: np.random.Generator
    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._trained_rows = self.data.embeddings[self.data.first_trained :]
        self._updated_embeddings = self.data.embeddings if len(self._trained_rows) else None
        self._messages = Messages(isa_rank(), *self.data)
        self._rows_at_once = min(_ROWS_AT_ONCE, 1 + _PRODUCTS_AT_ONCE // self.products_a_text())
        self.best = self.weights()

    def products_a_text(self) -> int:
        """Roughly. Fetching a row costs as much as 8 units, and a class's sum has no SIMD."""
        length = 1 + len(self.data.ids) // len(self.data.weights)
        of_words = length * self.data.embeddings.shape[1] * (len(self.subspace) + 8)
        return int(of_words + 16 * self.classes.size)

    def _pieces(
        self, rows: Indices, check_cancelled: CheckCancelled, most: int = _ROWS_AT_ONCE
    ) -> Iterator[Indices]:
        size = min(most, self._rows_at_once)
        for start in range(0, len(rows), size):
            check_cancelled()
            yield rows[start : start + size]

    @classmethod
    def start(
        cls,
        data: TrainingSet,
        n_hidden: int,
        n_classes: int,
        rows: tuple[Indices, Indices],
        rate: float,
        rng: np.random.Generator,
    ) -> "Subspace":
        n_words, dim = data.embeddings.shape
        if data.first_trained < n_words:
            data = data._replace(embeddings=data.embeddings.copy())
        classes = np.pad(glorot(n_classes, n_hidden or dim, rng=rng), [(0, 0), (0, 1)])
        subspace = pad_rows(glorot(n_hidden, dim, rng=rng), dim + 1)
        return cls(subspace, classes, data, *rows, rate, rng)

    def _weights(self) -> list[Floats]:
        return [self.subspace, self.classes, self._trained_rows]

    def weights(self) -> Weights:
        """A copy."""
        return [array.copy() for array in self._weights()]

    def draw_order(self) -> Indices:
        return self.rng.permutation(self.train_rows)

    def descend(self, rows: Indices, rate: float, check_cancelled: CheckCancelled) -> float:
        """Takes a step for each text in turn, and returns the summed loss."""
        return self._step(self.subspace, self.classes, rows, rate, check_cancelled)

    def _step(
        self, S: Floats, Y: Floats, rows: Indices, rate: float, check_cancelled: CheckCancelled
    ) -> float:
        """Moves the weights against each text's gradient at `S` and `Y`."""
        targets, loss = (self.subspace, self.classes, self._updated_embeddings), 0.0
        for piece in self._pieces(rows, check_cancelled):
            loss += self._messages.backward(S, Y, piece, -rate, *targets)
        return loss

    def train_epoch(self, batch_size: int, check_cancelled: CheckCancelled = never_stop) -> float:
        """Returns the summed loss. E takes each text's step at once, even within a batch."""
        order, S, Y, loss = self.draw_order(), self.subspace, self.classes, 0.0
        if batch_size == 1:
            return self.descend(order, self.rate, check_cancelled)
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            loss += self._step(S.copy(), Y.copy(), batch, self.rate / len(batch), check_cancelled)
        return loss

    def _probabilities(self, rows: Indices, check_cancelled: CheckCancelled) -> Iterator[Floats]:
        S, Y = self.subspace, self.classes
        for piece in self._pieces(rows, check_cancelled, _PROBABILITIES_AT_ONCE // len(Y)):
            probabilities = np.empty((len(piece), len(Y)), np.float32)
            self._messages.forward(S, Y, piece, probabilities)
            yield probabilities

    def predict_held(self, check_cancelled: CheckCancelled) -> Indices:
        pieces = self._probabilities(self.held_rows, check_cancelled)
        return np.concatenate([self.held_rows[:0], *(piece.argmax(axis=1) for piece in pieces)])

    def centred_best(self) -> Weights:
        """The same model, but that its logits sum to 0."""
        S, Y, trained_rows = self.best
        return [S, Y - Y.mean(axis=0), trained_rows]

    def best_logits(self, rows: Indices) -> Floats:
        """Those of `centred_best`. It ends the training, by going back to the best epoch."""
        for weights, best in zip(self._weights(), self.best, strict=True):
            weights[:] = best
        pieces = self._probabilities(rows, never_stop)
        probabilities = np.vstack([np.empty((0, len(self.classes)), np.float32), *pieces])
        logs = np.log(np.maximum(probabilities, np.finfo(np.float32).tiny))
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))

    def record_epoch(
        self, loss: float, predicted: Indices, score: Callable[[Indices, Indices], float]
    ) -> None:
        """Keeps the weights if they are the best yet, or if nothing is held out."""
        self.losses.append(loss / len(self.train_rows))
        check_converging(self.losses[-1], self._weights(), self.rate)
        if len(self.held_rows):
            self.scores.append(score(self.held_rows, predicted))
        if not self.scores or self.scores[-1] == max(self.scores):
            self.best = self.weights()
