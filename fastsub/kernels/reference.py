"""Plain NumPy twins of the kernels: slow, in double precision, and easy to check by eye."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["nlse_forward", "nlse_forward_backward", "skipgram_step"]

Array = NDArray[Any]


def _sigmoid(x: Any) -> Any:
    return np.exp(-np.logaddexp(0, -x))


def _forward(E: Array, S: Array, Y: Array, ids: Array) -> tuple[Array, Array, Array]:
    """One message's word vectors, activations and log-probabilities."""
    words = np.array([E[i] if i >= 0 else np.zeros(E.shape[1]) for i in ids], np.float64)
    words = words.reshape(len(ids), E.shape[1])
    hidden = _sigmoid(words @ S.T)
    logits = Y @ hidden.sum(axis=0)
    return words, hidden, logits - np.logaddexp.reduce(logits)


def _messages(ids: ArrayLike, offsets: ArrayLike) -> list[Array]:
    return [np.asarray(ids)[start:end] for start, end in pairwise(np.asarray(offsets))]


def nlse_forward(
    E: Array, S: Array, Y: Array, ids: ArrayLike, offsets: ArrayLike, out: Array | None = None
) -> Array:
    """The twin of `fastsub.kernels.nlse_forward`.

    Parameters
    ----------
    E, S, Y, ids, offsets, out
        As for `fastsub.kernels.nlse_forward`, but unchecked. E, S and Y must be ndarrays.

    Returns
    -------
    ndarray of shape (n, K)
        The probabilities: `out`, or else float64.
    """
    messages = _messages(ids, offsets)
    if out is None:
        out = np.empty((len(messages), len(Y)))
    for row, message in zip(out, messages, strict=True):
        row[:] = np.exp(_forward(E, S, Y, message)[2])
    return out


def nlse_forward_backward(
    E: Array,
    S: Array,
    Y: Array,
    ids: ArrayLike,
    offsets: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    out: tuple[Array, Array, Array] | None = None,
    check: bool = True,
) -> tuple[Any, Array, Array]:
    """The twin of `fastsub.kernels.nlse_forward_backward`.

    Parameters
    ----------
    E, S, Y, ids, offsets, labels, weights, out, check
        As for `fastsub.kernels.nlse_forward_backward`, but unchecked. E, S and Y must be ndarrays.

    Returns
    -------
    loss, dS, dY : float, and ndarrays of shapes (s, e) and (K, s)
        They are `out`, or else float64.
    """
    messages = _messages(ids, offsets)
    weights = np.ones(len(messages)) if weights is None else np.asarray(weights)
    labels = np.asarray(labels)
    loss, dS, dY = 0.0, np.zeros(S.shape), np.zeros(Y.shape)
    for message, label, weight in zip(messages, labels, weights, strict=True):
        words, hidden, log_probabilities = _forward(E, S, Y, message)
        shares = np.array(label if labels.ndim == 2 else np.arange(len(Y)) == label, np.float64)
        d_logits = weight * (shares.sum() * np.exp(log_probabilities) - shares)
        loss -= float(weight * (shares @ log_probabilities))
        dY += np.outer(d_logits, hidden.sum(axis=0))
        dS += (d_logits @ Y * hidden * (1 - hidden)).T @ words
    if out is None:
        return loss, dS, dY
    out[0][...], out[1][...], out[2][...] = loss, dS, dY
    return out


def skipgram_step(
    inputs: Array, outputs: Array, ids: ArrayLike, negatives: ArrayLike, learning_rate: float
) -> float:
    """The twin of `fastsub.kernels.skipgram_step`.

    Parameters
    ----------
    inputs, outputs, ids, negatives, learning_rate
        As for `fastsub.kernels.skipgram_step`, but unchecked. The matrices may be float64.

    Returns
    -------
    float
        The summed loss before the step.
    """
    ids, window = np.asarray(ids), outputs.shape[1] // 2
    sentence = np.cumsum(ids < 0)
    loss, updates = 0.0, []
    for centre in np.flatnonzero(ids >= 0):
        for slot, offset in enumerate([*range(-window, 0), *range(1, window + 1)]):
            at = centre + offset
            if not 0 <= at < len(ids) or ids[at] < 0 or sentence[at] != sentence[centre]:
                continue
            others = [(word, 0) for word in np.asarray(negatives) if word != ids[at]]
            for word, label in [(ids[at], 1), *others]:
                source, target = np.float64(inputs[ids[centre]]), np.float64(outputs[word, slot])
                score = np.dot(source, target)
                loss += np.logaddexp(0, -score if label else score)
                step = learning_rate * (label - _sigmoid(score))
                updates += [
                    (inputs[ids[centre]], step * target),
                    (outputs[word, slot], step * source),
                ]
    for row, change in updates:
        row += change
    return float(loss)
