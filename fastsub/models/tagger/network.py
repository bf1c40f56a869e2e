"""The tagger as it trains, on whole batches: `softmax(Y @ tanh(H @ window + c) + b)`.

A token enters the window as `S @ E[word]`, or as `E[word]`, beside the sum of the rows of its
orthographic features.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import log_softmax

from fastsub._native.text import ORTHOGRAPHIC_DIM
from fastsub.models.optimizers import Dropout, Gradient, Weights

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Places = NDArray[np.int64]


class Batch(NamedTuple):
    words: Ids  # rows of E, or -1
    orthography: Ids  # (tokens, features)
    lengths: Places  # of the sentences
    shows_orthography: NDArray[np.bool_] | bool = True  # (tokens, 1)
    perturbation: Floats | None = None  # added to the tokens as they enter the window


class _Errors(NamedTuple):
    """The mean cross-entropy of a token, and its gradients on each layer's activations."""

    loss: float
    logits: Floats
    hidden: Floats  # before the tanh
    tokens: Floats


class ForwardPass:
    """The activations of one batch, kept for the backward pass."""

    def __init__(self, weights: Weights, batch: Batch, dropout: Dropout | None = None) -> None:
        self.weights, self.batch = weights, batch
        is_known = batch.words >= 0
        self.embedded = np.zeros((len(is_known), weights["E"].shape[1]), weights["H"].dtype)
        self.embedded[is_known] = weights["E"][batch.words[is_known]]
        parts = [self.embedded @ weights["S"].T if "S" in weights else self.embedded]
        if "spelling" in weights:
            parts.append(
                weights["spelling"][batch.orthography].sum(axis=1) * batch.shows_orthography
            )
        tokens = self.tokens = np.hstack(parts)
        if batch.perturbation is not None:
            tokens = tokens + batch.perturbation
        self.token_mask = dropout.mask(*tokens.shape) if dropout else np.float32(1)
        self.windows = self._gather_windows(tokens * self.token_mask)
        self.hidden = np.tanh(self.windows @ weights["H"].T + weights["hidden_bias"])
        self.hidden_mask = dropout.mask(*self.hidden.shape) if dropout else np.float32(1)
        self.logits = (self.hidden * self.hidden_mask) @ weights["Y"].T + weights["intercept"]

    def _gather_windows(self, tokens: Floats) -> Floats:
        """Lays the sentences end to end with zeros between, so that a window is one slice."""
        lengths, width = self.batch.lengths, tokens.shape[1]
        self.reach = self.weights["H"].shape[1] // width // 2
        self.starts = np.arange(len(tokens)) + self.reach * np.arange(len(lengths)).repeat(lengths)
        self.line = np.zeros(
            (len(tokens) + self.reach * (len(lengths) + 2) + 1, width), tokens.dtype
        )
        self.line[self.starts + self.reach] = tokens
        slices = sliding_window_view(self.line.ravel(), self.weights["H"].shape[1])
        return np.asarray(slices[self.starts * width])

    def _propagate_back(self, tags: Ids) -> _Errors:
        weights, true = self.weights, (np.arange(len(tags)), tags)
        log_probabilities = log_softmax(self.logits, axis=1)
        d_logits = np.exp(log_probabilities)
        d_logits[true] -= 1
        d_logits /= len(tags)
        d_hidden = (d_logits @ weights["Y"]) * self.hidden_mask * (1 - self.hidden**2)
        d_line = np.zeros_like(self.line)
        for place, part in enumerate(np.hsplit(d_hidden @ weights["H"], 2 * self.reach + 1)):
            d_line[self.starts + place] += part
        d_tokens = d_line[self.starts + self.reach] * self.token_mask
        return _Errors(-float(log_probabilities[true].mean()), d_logits, d_hidden, d_tokens)

    def worst_perturbation(self, tags: Ids, share: float) -> Floats:
        """Each token's step that raises the loss fastest, `share` as long as a mean token."""
        slopes = self._propagate_back(tags).tokens
        length = share * np.linalg.norm(self.tokens, axis=1).mean()
        steepness = np.linalg.norm(slopes, axis=1, keepdims=True)
        return np.asarray(slopes * (length / (steepness + 1e-12)))

    def gradients(self, tags: Ids, first_trained: int) -> tuple[float, dict[str, Gradient]]:
        """The mean cross-entropy of a token, and its gradients. Earlier rows of E get none."""
        weights, batch = self.weights, self.batch
        loss, d_logits, d_hidden, d_words = self._propagate_back(tags)
        found = {
            "Y": Gradient(np.asarray(d_logits.T @ (self.hidden * self.hidden_mask))),
            "intercept": Gradient(d_logits.sum(axis=0)),
            "H": Gradient(d_hidden.T @ self.windows),
            "hidden_bias": Gradient(d_hidden.sum(axis=0)),
        }
        if "spelling" in weights:
            d_words, d_orthography = np.hsplit(d_words, [-ORTHOGRAPHIC_DIM])
            found["spelling"] = _sum_by_row(
                batch.orthography, d_orthography * batch.shows_orthography
            )
        if "S" in weights:
            found["S"] = Gradient(d_words.T @ self.embedded)
            d_words = d_words @ weights["S"]
        if (trained := batch.words >= first_trained).any():
            found["E"] = _sum_by_row(batch.words[trained, None], d_words[trained])
        return loss, found


def _sum_by_row(ids: Ids, values: Floats) -> Gradient:
    """Row `ids[i, j]` of a table gets `values[i]`."""
    rows, places = np.unique(ids.ravel(), return_inverse=True)
    uses = np.ones(ids.size, values.dtype), places, np.arange(0, ids.size + 1, ids.shape[1])
    return Gradient(csr_array(uses).T @ values, rows)
