"""Finding this thread's GPU, and whether the kernels can run on it."""

from functools import cache
from typing import NamedTuple

from fastsub.cuda import compiler, driver
from fastsub.cuda.runtime import cuda


class Gpu(NamedTuple):
    number: int
    capability: tuple[int, int]  # that its kernels are compiled for


_gpus: dict[int, Gpu] = {}  # by context


def current_gpu() -> Gpu:
    """That of this thread's context, or else the first. Raises RuntimeError if it is unusable."""
    _check_driver()
    if gpu := _gpus.get(driver.current_context()):
        return gpu
    try:
        number = int(cuda.current_context().device.id)
    except Exception as error:  # numba's and cuda.core's errors have no common class
        raise RuntimeError(f"the GPU could not be opened: {error}") from error
    if (context := driver.current_context()) not in _gpus:  # a new thread joins a known one
        gpu = Gpu(number, _capability(number))
        # What no version number tells: whether this toolkit's code loads on this driver.
        driver.load(compiler.cubin(_empty_kernel, None, (), gpu.capability))
        _gpus[context] = gpu
    return _gpus[context]


def free_bytes() -> int:
    return int(cuda.current_context().get_memory_info().free)


@cache
def _check_driver() -> None:
    if not cuda.is_available():
        raise RuntimeError(
            "CUDA needs an NVIDIA GPU, and none was found; numba-cuda is installed, so check the "
            "driver with nvidia-smi, and CUDA_VISIBLE_DEVICES"
            if cuda.cuda_error()
            else "CUDA's compiler, NVVM, is missing; install fastsub's `cuda` extra"
        )
    (major, minor), (needed, _) = driver.version(), compiler.version()
    if major < needed:
        raise RuntimeError(
            f"the NVIDIA driver is for CUDA {major}.{minor}, and the toolkit needs one for {needed}"
        )


def _capability(number: int) -> tuple[int, int]:
    """Machine code also runs on the later GPUs of its major version."""
    major, minor = (driver.attribute(number, f"COMPUTE_CAPABILITY_{n}") for n in ("MAJOR", "MINOR"))
    known = compiler.capabilities()
    if suitable := [target for target in known if (major, 0) <= target <= (major, minor)]:
        return max(suitable)
    raise RuntimeError(
        "the GPU has compute capability {}.{}, and the toolkit compiles for {}.{} to {}.{}".format(
            major, minor, *min(known), *max(known)
        )
    )


def _empty_kernel() -> None:
    pass
