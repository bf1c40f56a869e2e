"""The fused NLSE kernels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import check_integer
from fastsub._limits import MAX_CLASSES, MAX_UNITS, MAX_VECTOR_DIM
from fastsub._native.kernels import Messages, aligned_zeros
from fastsub.kernels.arrays import (
    BAD_SHARES,
    as_floats,
    as_ids,
    as_integers,
    check_destination,
    pad_rows,
)
from fastsub.kernels.isa import isa_rank
from fastsub.targets.matrix import TargetMatrix

Floats = NDArray[np.float32]


def nlse_forward(
    E: ArrayLike,
    S: ArrayLike,
    Y: ArrayLike,
    ids: ArrayLike,
    offsets: ArrayLike,
    out: Floats | None = None,
) -> Floats:
    """Computes `softmax(Y @ sum(sigmoid(S @ E[id])))` for each of n messages.

    Parameters
    ----------
    E : array-like of shape (V, e)
        The word vectors. It is not copied if it is contiguous float32.
    S : array-like of shape (s, e)
        The projection onto the sub-space.
    Y : array-like of shape (K, s)
        The weights of the classes.
    ids : array-like of int, of shape (n_tokens,)
        Rows of E. -1 is an unknown word, whose vector is zero.
    offsets : array-like of int, of shape (n + 1,)
        Message i is `ids[offsets[i]:offsets[i + 1]]`.
    out : float32 ndarray of shape (n, K), optional
        A contiguous array to fill and return.

    Returns
    -------
    float32 ndarray of shape (n, K)
        Each message's probability of each class.
    """
    E, subspace, classes, ids, offsets = _prepare(E, S, Y, ids, offsets)
    shape = (len(offsets) - 1, len(classes))
    if out is None:
        out = np.empty(shape, np.float32)
    check_destination("out", out, shape)
    if np.may_share_memory(out, ids) or np.may_share_memory(out, offsets):
        raise ValueError("out must not overlap ids or offsets")
    Messages(isa_rank(), E, ids, offsets).forward(subspace, classes, np.arange(shape[0]), out)
    return out


def nlse_forward_backward(
    E: ArrayLike,
    S: ArrayLike,
    Y: ArrayLike,
    ids: ArrayLike,
    offsets: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    out: tuple[Floats, Floats, Floats] | None = None,
    check: bool = True,
) -> tuple[Any, Floats, Floats]:
    """Computes the loss of `nlse_forward` on n labelled messages, and its gradients.

    Parameters
    ----------
    E, S, Y, ids, offsets
        As for `nlse_forward`.
    labels : array-like of shape (n,) or (n, K)
        Each message's class, as the number of a row of Y; or its shares of the classes, whose loss
        is `-sum(shares * log(probabilities))`. Shares must be finite and not negative. They are
        not scaled to sum to 1.
    weights : array-like of shape (n,), optional
        What each message's loss is multiplied by. The default is 1.
    out : tuple of three float32 ndarrays, optional
        Contiguous arrays to fill and return, the first of one element.
    check : bool, default=True
        For the GPU's twin. Here ids and labels are always checked, which costs next to nothing.

    Returns
    -------
    loss : float, or `out[0]`
        The weighted sum of the cross-entropies.
    dS : float32 ndarray of shape (s, e)
        Its gradient with respect to S.
    dY : float32 ndarray of shape (K, s)
        Its gradient with respect to Y.
    """
    E, subspace, classes, ids, offsets = _prepare(E, S, Y, ids, offsets)
    n_messages, n_hidden, dim = len(offsets) - 1, len(subspace), E.shape[1]
    targets = _as_targets(labels, n_messages, len(classes))
    weights = None if weights is None else as_floats("weights", weights, (n_messages,))
    if out is not None:
        shapes = (1,) * np.ndim(out[0]), (n_hidden, dim), (len(classes), n_hidden)
        for number, (array, shape) in enumerate(zip(out, shapes, strict=True)):
            check_destination(f"out[{number}]", array, shape)

    d_subspace, d_classes = aligned_zeros(subspace.shape, np.float32), np.zeros_like(classes)
    messages = Messages(isa_rank(), E, ids, offsets, targets, weights)
    loss = messages.backward(subspace, classes, np.arange(n_messages), 1, d_subspace, d_classes)
    if out is None:
        return loss, d_subspace[:, :dim].copy(), d_classes[:, :-1].copy()
    out[0][...], out[1][...], out[2][...] = loss, d_subspace[:, :dim], d_classes[:, :-1]
    return out


def _as_targets(labels: ArrayLike, n_messages: int, n_classes: int) -> TargetMatrix:
    if (labels := np.asarray(labels)).ndim < 2:
        return TargetMatrix.of_classes(as_ids("labels", labels, (n_messages,), 0, n_classes - 1))
    shares = as_floats("labels", labels, (n_messages, n_classes))
    if not np.all(np.isfinite(shares) & (shares >= 0)):
        raise ValueError(BAD_SHARES)
    return TargetMatrix.of_dense(shares)


def _prepare(
    E: ArrayLike, S: ArrayLike, Y: ArrayLike, ids: ArrayLike, offsets: ArrayLike
) -> tuple[Floats, Floats, Floats, NDArray[np.int32], NDArray[np.int64]]:
    """Checks the arguments, and lays S and Y out with room for biases, as the kernel has them."""
    E = as_floats("E", E, (None, None))
    S = as_floats("S", S, (None, E.shape[1]))
    Y = as_floats("Y", Y, (None, len(S)))
    check_integer("the columns of E", E.shape[1], 1, MAX_VECTOR_DIM)
    check_integer("the rows of S", len(S), 1, MAX_UNITS)
    check_integer("the rows of Y", len(Y), 1, MAX_CLASSES)
    ids = as_ids("ids", ids, (None,), -1, len(E) - 1)
    offsets = np.require(
        as_integers("offsets", offsets, (None,), 0, len(ids)), np.int64, ["C", "A"]
    )
    if not len(offsets) or np.any(offsets[1:] < offsets[:-1]):
        raise ValueError("offsets must never fall, and must have one more entry than the messages")
    classes = np.zeros((len(Y), len(S) + 1), np.float32)
    classes[:, :-1] = Y
    return E, pad_rows(S, E.shape[1] + 1), classes, ids, offsets
