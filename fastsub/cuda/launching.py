"""Kernels, their arguments, and the queue that they are launched on."""

import math
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fastsub.cuda import compiler, driver
from fastsub.cuda.gpu import Gpu, current_gpu
from fastsub.cuda.runtime import MAX_BLOCKS, THREADS, Array, cuda


class Argument(NamedTuple):
    """An integer, or a contiguous array on the device, as a kernel takes it."""

    kind: tuple[str, int]  # its type, and its number of axes
    parameters: bytes
    shape: tuple[int, ...] = ()
    size: int = 1
    owner: Any = None  # of an array's memory
    pointer: int = 0


def as_integer(value: int) -> Argument:
    return Argument(("int64", 0), struct.pack("q", value))


def as_array(owner: Any, pointer: int, shape: tuple[int, ...], typestr: str) -> Argument:
    kind, size, before, after = _layout(shape, typestr)
    return Argument(kind, before + struct.pack("P", pointer) + after, shape, size, owner, pointer)


def as_flat(array: Argument, typestr: str) -> Argument:
    """The same memory along one axis, read as a type of the same size."""
    return as_array(array.owner, array.pointer, (array.size,), typestr)


def as_empty(typestr: str) -> Argument:
    return as_array(None, 0, (0,), typestr)


def from_numba(array: Array) -> Argument:
    interface = array.__cuda_array_interface__
    return as_array(array, interface["data"][0], interface["shape"], interface["typestr"])


@lru_cache(1024)
def _layout(shape: tuple[int, ...], typestr: str) -> tuple[tuple[str, int], int, bytes, bytes]:
    """To numba an array is two null pointers, its size, item size, address, shape and strides."""
    dtype, size = np.dtype(typestr), math.prod(shape)
    strides = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    before = struct.pack("4q", 0, 0, size, dtype.itemsize)
    after = struct.pack(f"{2 * len(shape)}q", *shape, *strides)
    return (dtype.name, len(shape)), size, before, after


class Kernel:
    """A function that is compiled when it first meets a GPU and a signature."""

    def __init__(self, function: Callable[..., None], sizes: object = None) -> None:
        self.function, self.sizes = function, sizes
        self._loaded: dict[tuple[Gpu, compiler.Signature], Any] = {}

    def load(self, gpu: Gpu, signature: compiler.Signature) -> Any:
        if (loaded := self._loaded.get((gpu, signature))) is None:
            cubin = compiler.cubin(self.function, self.sizes, signature, gpu.capability)
            loaded = self._loaded[gpu, signature] = driver.load(cubin)
        return loaded


class Queue:
    """A stream of the current GPU. Every call makes one, so a missing GPU is reported here."""

    def __init__(self, stream: Any = None) -> None:
        self.gpu, self.handle = current_gpu(), _stream_handle(stream)

    @property
    def stream(self) -> Any:
        """As numba takes it."""
        return cuda.external_stream(self.handle) if self.handle else 0

    def new(self, shape: tuple[int, ...], dtype: type = np.float32) -> Argument:
        return from_numba(cuda.device_array(shape, dtype, stream=self.stream))

    def upload(self, array: Any) -> Argument:
        return from_numba(cuda.to_device(np.require(array, requirements="C"), self.stream))

    def launch(self, kernel: Kernel, n_pieces: int, a_block: int, *arguments: Argument) -> None:
        """Starts a block for each `a_block` pieces of work. Kernels stride over what is left."""
        n_blocks = min(-(-n_pieces // a_block) or 1, MAX_BLOCKS)
        function = kernel.load(self.gpu, tuple([given.kind for given in arguments]))
        parameters = b"".join([given.parameters for given in arguments])
        driver.launch(function, n_blocks, THREADS, self.handle, parameters)


def _stream_handle(stream: Any) -> int:
    """Of a stream of numba, PyTorch or CuPy. 0 is the default stream."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not (handle is None or isinstance(handle, int)):
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r:.60}")
    return handle or 0
