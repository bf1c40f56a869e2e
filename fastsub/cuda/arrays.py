"""Brings arguments to the device, in the types and ranges that the kernels trust."""

from functools import lru_cache
from typing import Any

import numpy as np

from fastsub.cuda import driver
from fastsub.cuda.device.housekeeping import flag_bad_integers, flag_bad_shares
from fastsub.cuda.launching import Argument, Kernel, Queue, as_array, as_empty, as_flat, as_integer
from fastsub.cuda.runtime import THREADS, cuda
from fastsub.kernels.arrays import BAD_SHARES, Shape, check_shape

_FLOATS, _INTEGERS = ("float32",), ("int32", "int64")
_NO_VALUES, _NO_INTEGERS = as_empty("float32"), as_empty("int64")


class Arguments:
    """The arrays of one call. With `check`, it waits for them, and can check their values."""

    def __init__(self, queue: Queue, check: bool) -> None:
        self._queue, self._check = queue, check
        # Each has a kernel that flags bad values, their array, its other arguments, and the error.
        self._rules: list[tuple[Kernel, Argument, tuple[int, ...], str]] = []

    def floats(self, name: str, values: Any, shape: Shape) -> Argument:
        if array := self._view(name, values, shape, _FLOATS):
            return array
        return self._upload(name, np.asarray(_detached(values), np.float32), shape)

    def integers(
        self, name: str, values: Any, shape: Shape, low: int, high: int, rising: bool = False
    ) -> Argument:
        if not (array := self._view(name, values, shape, _INTEGERS)):
            host = np.asarray(_detached(values))
            if host.size and not np.can_cast(host.dtype, np.int64):
                raise ValueError(f"{name} must be integers from {low} to {high}")
            array = self._upload(name, np.asarray(host, np.int64), shape)
        if self._check:
            order = ", and never fall" if rising else ""
            error = f"{name} must be integers from {low} to {high}{order}"
            self._rules.append((flag_bad_integers, array, (low, high, rising), error))
        return array

    def messages(self, ids: Any, offsets: Any, n_words: int) -> tuple[Argument, Argument]:
        ids = self.integers("ids", ids, (None,), -1, n_words - 1)
        offsets = self.integers("offsets", offsets, (None,), 0, ids.size, rising=True)
        if not offsets.size:
            raise ValueError("offsets must have one more entry than the messages")
        return ids, offsets

    def targets(self, labels: Any, n_messages: int, n_classes: int) -> tuple[Argument, ...]:
        """Classes or shares, as `device.targets` reads them. Neither is turned into the other."""
        if _n_axes(labels) < 2:
            classes = self.integers("labels", labels, (n_messages,), 0, n_classes - 1)
            return classes, _NO_VALUES, _NO_INTEGERS
        shares = self.floats("labels", labels, (n_messages, n_classes))
        if self._check:
            self._rules.append((flag_bad_shares, as_flat(shares, "uint32"), (), BAD_SHARES))
        return _NO_INTEGERS, as_flat(shares, "float32"), _NO_INTEGERS

    def destination(self, name: str, array: Any, shape: Shape) -> Argument:
        if found := self._view(name, array, shape, _FLOATS, writable=True):
            return found
        raise ValueError(f"{name} must be a writable array on the GPU")

    def _upload(self, name: str, host: np.ndarray[Any, Any], shape: Shape) -> Argument:
        host = np.atleast_1d(host)
        check_shape(name, host.shape, shape)
        return self._queue.upload(host)

    def _view(
        self, name: str, array: Any, shape: Shape, dtypes: tuple[str, ...], writable: bool = False
    ) -> Argument | None:
        """Any library's array on the device, with no copy. A scalar counts as one element."""
        interface = getattr(_detached(array), "__cuda_array_interface__", None)
        if interface is None:
            return None
        (pointer, is_read_only), typestr = interface["data"], interface["typestr"]
        if writable and is_read_only:
            return None
        found, strides = tuple(interface["shape"]) or (1,), tuple(interface.get("strides") or ())
        _check_layout(name, found, typestr, strides, shape, dtypes)
        if interface.get("mask") is not None:
            raise ValueError(f"{name} must have no mask")
        view, current = as_array(array, pointer, found, typestr), self._queue.gpu.number
        if view.size and (device := driver.device_of(pointer)) != current:
            place = "no GPU" if device is None else f"GPU {device}"
            raise ValueError(
                f"{name} must be on the current GPU, number {current}, and is on {place}"
            )
        return view

    def check_values(self) -> None:
        """Waits until the arrays are ready, and checks the integers and shares on the device."""
        if not self._check:
            return
        cuda.synchronize()  # PyTorch's arrays do not say which stream is still writing them
        flags = self._queue.upload(np.zeros(len(self._rules), np.int32))
        for number, (kernel, array, limits, _) in enumerate(self._rules):
            arguments = array, *map(as_integer, limits), flags, as_integer(number)
            self._queue.launch(kernel, array.size, THREADS, *arguments)
        is_bad = flags.owner.copy_to_host(stream=(stream := self._queue.stream))
        if stream:
            stream.synchronize()
        for (*_, error), bad in zip(self._rules, is_bad, strict=True):
            if bad:
                raise ValueError(error)


def _n_axes(array: Any) -> int:
    """`ndim` comes first, since a library takes microseconds to describe an array."""
    if not hasattr(array, "ndim") and hasattr(array, "__cuda_array_interface__"):
        return len(array.__cuda_array_interface__["shape"])
    return np.ndim(array)


def _detached(array: Any) -> Any:
    """PyTorch shows the memory of a tensor that needs a gradient to nobody."""
    return array.detach() if getattr(array, "requires_grad", False) else array


@lru_cache(1024)
def _check_layout(
    name: str,
    found: tuple[int, ...],
    typestr: str,
    strides: tuple[int, ...],
    shape: Shape,
    dtypes: tuple[str, ...],
) -> None:
    check_shape(name, found, shape)
    if (dtype := np.dtype(typestr)) not in dtypes:
        raise ValueError(f"{name} must be {' or '.join(dtypes)} on the GPU, not {dtype}")
    if not _is_contiguous(found, strides, dtype.itemsize):
        raise ValueError(f"{name} must be contiguous on the GPU, row by row")


def _is_contiguous(shape: tuple[int, ...], strides: tuple[int, ...], step: int) -> bool:
    if not strides or 0 in shape:
        return True
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size > 1 and stride != step:
            return False
        step *= size
    return True
