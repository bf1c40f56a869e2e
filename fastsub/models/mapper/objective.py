"""The mapper's network and its objective, on one flat vector of weights as L-BFGS needs."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from fastsub.models.mapper.base import ROWS_AT_ONCE
from fastsub.models.optimizers import Floats, Weights

Flat = NDArray[np.float64]


def weight_shapes(dim: int, hidden_dim: int, out_dim: int) -> dict[str, tuple[int, ...]]:
    return {
        "W1": (hidden_dim, dim),
        "b1": (hidden_dim,),
        "W2": (out_dim, hidden_dim),
        "b2": (out_dim,),
    }


def forward(weights: Weights, inputs: Floats) -> tuple[Floats, Floats]:
    """The hidden units, and `W2 @ hardtanh(W1 @ input + b1) + b2`."""
    hidden = inputs @ weights["W1"].T
    hidden += weights["b1"]
    hidden.clip(-1, 1, out=hidden)
    return hidden, hidden @ weights["W2"].T + weights["b2"]


@dataclass
class Objective:
    """The summed loss of the pairs plus both penalties, divided by the number of pairs."""

    inputs: Floats
    targets: Floats
    hidden_dim: int
    l1_ratio: float
    l1: float
    l2: float

    def __post_init__(self) -> None:
        self._shapes = weight_shapes(self.inputs.shape[1], self.hidden_dim, self.targets.shape[1])
        *self._cuts, self.size = np.cumsum([prod(shape) for shape in self._shapes.values()])

    def unpack(self, flat: Flat) -> Weights:
        parts = np.split(flat.astype(self.inputs.dtype), self._cuts)
        return {
            name: part.reshape(shape)
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }

    def start(self, rng: np.random.Generator) -> Flat:
        """The output starts at zero. If W1 did too, no gradient would reach either matrix."""
        flat: Flat = rng.normal(0, 0.5 / self.inputs.shape[1] ** 0.5, self.size)
        flat[self._cuts[1] :] = 0
        return flat

    def __call__(self, flat: Flat) -> tuple[float, Flat]:
        """The value, and its gradient."""
        weights, ratio = self.unpack(flat), self.l1_ratio
        value = self.l1 * np.abs(flat).sum() + self.l2 / 2 * np.square(flat).sum()
        gradient = self.l1 * np.sign(flat) + self.l2 * flat
        for start in range(0, len(self.inputs), ROWS_AT_ONCE):
            inputs = self.inputs[start : start + ROWS_AT_ONCE]
            hidden, errors = forward(weights, inputs)
            errors -= self.targets[start : start + ROWS_AT_ONCE]
            value += (ratio * np.abs(errors) + (1 - ratio) * errors**2).sum(dtype=np.float64)
            d_output = ratio * np.sign(errors) + 2 * (1 - ratio) * errors
            d_hidden = d_output @ weights["W2"]
            d_hidden *= np.abs(hidden) < 1
            parts = d_hidden.T @ inputs, d_hidden.sum(0), d_output.T @ hidden, d_output.sum(0)
            gradient += np.concatenate(parts, axis=None)
        return float(value) / len(self.inputs), gradient / len(self.inputs)
