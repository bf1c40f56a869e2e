"""Starting weights, dropout, the rules that move weights, and the check that they stay finite."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite

_DIVERGED_LOSS = 1000  # for each example; guessing costs the log of the number of classes

Floats = NDArray[np.float32]
Weights = dict[str, Floats]
Shapes = dict[str, tuple[int, ...]]


class Gradient(NamedTuple):
    values: Floats
    rows: NDArray[np.integer] | slice = slice(None)  # the distinct rows that `values` are for


class Dropout(NamedTuple):
    rate: float
    rng: np.random.Generator

    def mask(self, *shape: int) -> Floats:
        if not self.rate:
            return np.ones(1, np.float32)
        is_kept = self.rng.random(shape, np.float32) >= self.rate
        return is_kept.astype(np.float32) / np.float32(1 - self.rate)


def glorot(*shape: int, rng: np.random.Generator) -> Floats:
    limit = np.sqrt(6 / sum(shape))
    return rng.uniform(-limit, limit, shape).astype(np.float32)


def start_weights(shapes: Shapes, rng: np.random.Generator) -> Weights:
    """A name with a capital is a layer's matrix. Biases and look-up tables start at zero."""
    return {
        name: glorot(*shape, rng=rng) if name[0].isupper() else np.zeros(shape, np.float32)
        for name, shape in shapes.items()
    }


def check_converging(loss: float, weights: Iterable[Floats], rate: float) -> None:
    if not (loss < _DIVERGED_LOSS and all(map(all_finite, weights))):
        raise ValueError(f"training diverged at learning_rate={rate:g}; try a lower one")


def _zeros_like(weights: Weights) -> Weights:
    return {name: np.zeros_like(array) for name, array in weights.items()}


class Momentum:
    """At a fixed rate."""

    MOMENTUM = 0.95

    def __init__(self, weights: Weights, rate: float, n_steps: int) -> None:
        self.weights, self.rate, self.velocities = weights, rate, _zeros_like(weights)

    def step(self, gradients: Mapping[str, Gradient]) -> None:
        for name, (values, rows) in gradients.items():
            velocity = self.velocities[name]
            velocity *= self.MOMENTUM
            velocity[rows] -= self.rate * values
            self.weights[name] += velocity


class Adam:
    """Its rate falls to 0 over `n_steps`. A row that a batch does not use is left alone."""

    BETA1, BETA2 = 0.9, 0.999

    def __init__(self, weights: Weights, rate: float, n_steps: int) -> None:
        self.weights, self.rate, self.n_steps, self.n_done = weights, rate, n_steps, 0
        self.means, self.squares = _zeros_like(weights), _zeros_like(weights)

    def step(self, gradients: Mapping[str, Gradient]) -> None:
        rate = self.rate * (1 - self.n_done / self.n_steps)
        self.n_done += 1
        rate *= (1 - self.BETA2**self.n_done) ** 0.5 / (1 - self.BETA1**self.n_done)
        for name, (values, rows) in gradients.items():
            mean, square = self.means[name][rows], self.squares[name][rows]
            mean += (1 - self.BETA1) * (values - mean)
            square += (1 - self.BETA2) * (values * values - square)
            self.means[name][rows], self.squares[name][rows] = mean, square
            self.weights[name][rows] -= rate * mean / (np.sqrt(square) + 1e-8)


class AdaGrad:
    def __init__(self, weights: Weights, rate: float, n_steps: int) -> None:
        self.weights, self.rate, self.squares = weights, rate, _zeros_like(weights)

    def step(self, gradients: Mapping[str, Gradient]) -> None:
        for name, (values, rows) in gradients.items():
            self.squares[name][rows] += values * values
            lengths = np.sqrt(self.squares[name][rows]) + 1e-8
            self.weights[name][rows] -= self.rate * values / lengths


OPTIMIZERS: dict[str, type[AdaGrad | Adam | Momentum]] = {
    "adam": Adam,
    "adagrad": AdaGrad,
    "momentum": Momentum,
}
