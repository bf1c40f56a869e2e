"""The two ways from logits to probabilities, with their cross-entropies.

`fs_errors` in `csrc/kernels/losses.h` is the same in C. The gradient of either loss with respect to
the logits is the probabilities less the targets.
"""

from typing import Protocol

import numpy as np

from fastsub.targets.matrix import Doubles, Floats

_LEAST_LIKELIHOOD = 1e-15


class Link(Protocol):
    name: str  # as the native table takes it
    has_sigmoids: bool
    class_spread: float  # how far the blend expects one output's weight to lie from the others'

    def cross_entropy(self, logits: Doubles, truth: Floats) -> tuple[Doubles, Doubles]:
        """Each text's loss, and its probabilities."""

    def prior_logits(self, totals: Doubles, total: float) -> Doubles:
        """From the weight of each output, and that of all the texts."""


class Softmax:
    name, has_sigmoids, class_spread = "softmax", False, 0.1

    def log_probabilities(self, logits: Doubles) -> Doubles:
        shifted = logits - logits.max(axis=-1, keepdims=True)
        return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))

    def cross_entropy(self, logits: Doubles, truth: Floats) -> tuple[Doubles, Doubles]:
        shifted = logits - logits.max(axis=1, keepdims=True)
        losses = -np.einsum("ik,ik->i", shifted, truth)
        probabilities = np.exp(shifted, out=shifted)
        totals = probabilities.sum(axis=1)
        probabilities /= totals[:, None]
        return losses + np.log(totals) * truth.sum(axis=1, dtype=float), probabilities

    def prior_logits(self, totals: Doubles, total: float) -> Doubles:
        logs = np.log(totals + 0.5)
        return np.asarray(logs - logs.mean())


class Sigmoids:
    name, has_sigmoids, class_spread = "sigmoids", True, 0.3

    def cross_entropy(self, logits: Doubles, truth: Floats) -> tuple[Doubles, Doubles]:
        with np.errstate(over="ignore"):
            probabilities = 1 / (1 + np.exp(-logits))
        yes, no = (np.log(p.clip(_LEAST_LIKELIHOOD)) for p in (probabilities, 1 - probabilities))
        return -(truth * yes + (1 - truth) * no).sum(axis=1), probabilities

    def prior_logits(self, totals: Doubles, total: float) -> Doubles:
        return np.log(totals + 0.5) - np.log(total + 0.5 - totals)


SOFTMAX, SIGMOIDS = Softmax(), Sigmoids()
