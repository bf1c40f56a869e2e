"""Brings arrays to the types, layouts and ranges that the C kernels trust."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._native.kernels import ROW_ALIGNMENT, aligned_zeros
from fastsub.targets.matrix import TargetMatrix

Shape = tuple[int | None, ...]  # None stands for any size

BAD_SHARES = "labels must be finite and not negative, when they are shares"


class TrainingSet(NamedTuple):
    """Labelled messages, as the NLSE kernels of both devices train on them."""

    embeddings: NDArray[np.float32]
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    targets: TargetMatrix
    weights: NDArray[np.float32]
    pool_scales: NDArray[np.float32]  # multiplies each message's sum over words
    has_bias: bool
    first_trained: int  # earlier rows of the embeddings stay fixed
    has_sigmoids: bool = False  # in place of the softmax; on the CPU only


def padded_width(width: int) -> int:
    return -(-width // ROW_ALIGNMENT) * ROW_ALIGNMENT


def pad_rows(array: NDArray[Any], width: int) -> NDArray[np.float32]:
    """A copy, with each row filled out with zeros to `width` and on to a cache line."""
    padded = aligned_zeros((*array.shape[:-1], padded_width(width)), np.float32)
    padded[..., : array.shape[-1]] = array
    return padded


def check_shape(name: str, found: tuple[int, ...], shape: Shape) -> None:
    if len(found) != len(shape) or any(
        wanted not in (None, size) for wanted, size in zip(shape, found, strict=True)
    ):
        wanted_text = ", ".join("any" if size is None else str(size) for size in shape)
        raise ValueError(f"{name} must have shape ({wanted_text}), not {found}")


def as_floats(name: str, values: ArrayLike, shape: Shape) -> NDArray[np.float32]:
    array = np.require(values, np.float32, ["C", "A"])
    check_shape(name, array.shape, shape)
    return array


def as_integers(name: str, values: ArrayLike, shape: Shape, low: int, high: int) -> NDArray[Any]:
    """Checks the range before any narrowing, which could wrap a bad value into it."""
    array = np.asarray(values)
    check_shape(name, array.shape, shape)
    if array.size and (array.dtype.kind not in "iu" or array.min() < low or array.max() > high):
        raise ValueError(f"{name} must be integers from {low} to {high}")
    return array


def as_ids(name: str, values: ArrayLike, shape: Shape, low: int, high: int) -> NDArray[np.int32]:
    high = min(high, np.iinfo(np.int32).max)
    return np.require(as_integers(name, values, shape, low, high), np.int32, ["C", "A"])


def check_destination(name: str, array: Any, shape: Shape) -> None:
    if not (isinstance(array, np.ndarray) and array.dtype == np.float32 and array.flags.carray):
        raise ValueError(f"{name} must be a writable, contiguous float32 array")
    check_shape(name, array.shape, shape)
