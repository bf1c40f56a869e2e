"""The calls that go straight to NVIDIA's driver. Through numba, a launch takes 100 µs or more."""

import ctypes
import re
import threading
from typing import Any

from fastsub.cuda.runtime import driver

_PARAMETER_BYTES, _MAX_PARAMETERS = 8, 512  # a kernel's parameters may take 4 kB
_KERNEL_NAME = re.compile(rb"\.nv\.constant0\.(\w+)")  # of the section for its parameters
_DEVICE_OF_POINTER = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL


class _Parameters(threading.local):
    """The driver takes the address of each parameter, and has copied them all when it returns."""

    def __init__(self) -> None:
        self.values = ctypes.create_string_buffer(_MAX_PARAMETERS * _PARAMETER_BYTES)
        first = ctypes.addressof(self.values)
        each = range(first, first + len(self.values), _PARAMETER_BYTES)
        self._addresses = (ctypes.c_void_p * _MAX_PARAMETERS)(*each)
        self.address = ctypes.addressof(self._addresses)


_parameters = _Parameters()


def _call(function: Any, *arguments: Any) -> Any:
    returned = function(*arguments)
    if returned[0]:
        raise RuntimeError(f"the CUDA driver's {function.__name__} failed: {returned[0].name}")
    return returned[-1]


def version() -> tuple[int, int]:
    """The newest CUDA that the driver supports."""
    major, rest = divmod(_call(driver.cuDriverGetVersion), 1000)
    return major, rest // 10


def current_context() -> int:
    """0 if this thread has none."""
    return int(_call(driver.cuCtxGetCurrent))


def attribute(device: int, name: str) -> int:
    code = getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
    return int(_call(driver.cuDeviceGetAttribute, code, device))


def device_of(pointer: int) -> int | None:
    """The number of the GPU that holds this memory, if any does."""
    status, device = driver.cuPointerGetAttribute(_DEVICE_OF_POINTER, pointer)
    return None if status else int(device)


def load(cubin: bytes) -> Any:
    """Its one kernel, into the current context, for good."""
    (name,) = set(_KERNEL_NAME.findall(cubin))
    module = _call(driver.cuModuleLoadData, cubin)
    return _call(driver.cuModuleGetFunction, module, name)


def launch(function: Any, n_blocks: int, n_threads: int, stream: int, parameters: bytes) -> None:
    """Every parameter is 64 bits wide."""
    _parameters.values.raw = parameters
    shape = n_blocks, 1, 1, n_threads, 1, 1
    _call(driver.cuLaunchKernel, function, *shape, 0, stream, _parameters.address, 0)
