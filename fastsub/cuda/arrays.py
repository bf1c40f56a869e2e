"""Brings arguments to the device, in the types and ranges that the kernels trust."""

from typing import Any

import numpy as np

from fastsub.cuda.device.housekeeping import flag_bad_integers
from fastsub.cuda.runtime import THREADS, Array, Stream, cuda, launch
from fastsub.kernels.arrays import Shape, check_shape

_FLOATS, _INTEGERS = ["float32"], ["int32", "int64"]


class Arguments:
    """The arrays of one call. With `check`, it waits for them, and can check their values."""

    def __init__(self, stream: Stream, check: bool) -> None:
        self._stream, self._check = stream, check
        self._ranges: list[tuple[str, Array, int, int, bool]] = []

    def floats(self, name: str, values: Any, shape: Shape) -> Array:
        if not hasattr(values, "__cuda_array_interface__"):
            values = cuda.to_device(np.require(values, np.float32, "C"), self._stream)
        return self._view(name, values, shape, _FLOATS)

    def integers(
        self, name: str, values: Any, shape: Shape, low: int, high: int, rising: bool = False
    ) -> Array:
        if not hasattr(values, "__cuda_array_interface__"):
            host = np.asarray(values)
            if host.size and not np.can_cast(host.dtype, np.int64):
                raise ValueError(f"{name} must be integers from {low} to {high}")
            values = cuda.to_device(np.require(host, np.int64, "C"), self._stream)
        array = self._view(name, values, shape, _INTEGERS)
        self._ranges.append((name, array, low, high, rising))
        return array

    def messages(self, ids: Any, offsets: Any, n_words: int) -> tuple[Array, Array]:
        ids = self.integers("ids", ids, (None,), -1, n_words - 1)
        offsets = self.integers("offsets", offsets, (None,), 0, ids.size, rising=True)
        if not offsets.size:
            raise ValueError("offsets must have one more entry than the messages")
        return ids, offsets

    def new(self, shape: tuple[int, ...]) -> Array:
        return cuda.device_array(shape, np.float32, stream=self._stream)

    def destination(self, name: str, array: Any, shape: Shape) -> Array:
        interface = getattr(array, "__cuda_array_interface__", None)
        if interface is None or interface["data"][1]:
            raise ValueError(f"{name} must be a writable array on the GPU")
        return self._view(name, array, shape, _FLOATS)

    def _view(self, name: str, array: Any, shape: Shape, dtypes: list[str]) -> Array:
        """Another library's array as numba's, with no copy. A scalar counts as one element."""
        interface = array.__cuda_array_interface__
        found, dtype = tuple(interface["shape"]) or (1,), np.dtype(interface["typestr"])
        check_shape(name, found, shape)
        if dtype not in dtypes:
            raise ValueError(f"{name} must be {' or '.join(dtypes)} on the GPU, not {dtype}")
        if not _is_contiguous(found, interface.get("strides"), dtype.itemsize):
            raise ValueError(f"{name} must be contiguous on the GPU, row by row")
        plain = {**interface, "shape": found, "strides": None}
        return cuda.from_cuda_array_interface(plain, owner=array, sync=False)

    def check_values(self) -> None:
        """Waits until the arrays are ready, and checks all the integers on the device."""
        if not self._check:
            return
        cuda.synchronize()  # PyTorch's arrays do not say which stream is still writing them
        flags = cuda.to_device(np.zeros(len(self._ranges), np.int32), self._stream)
        for number, (_, array, *rule) in enumerate(self._ranges):
            launch(
                flag_bad_integers, array.size, THREADS, self._stream, array, *rule, flags, number
            )
        is_bad = flags.copy_to_host(stream=self._stream)
        if self._stream:
            self._stream.synchronize()
        for (name, _, low, high, rising), bad in zip(self._ranges, is_bad, strict=True):
            if bad:
                order = ", and never fall" if rising else ""
                raise ValueError(f"{name} must be integers from {low} to {high}{order}")


def _is_contiguous(shape: tuple[int, ...], strides: tuple[int, ...] | None, step: int) -> bool:
    if not strides or 0 in shape:
        return True
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size > 1 and stride != step:
            return False
        step *= size
    return True
