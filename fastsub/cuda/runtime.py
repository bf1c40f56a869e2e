"""numba-cuda itself: importing it, finding a GPU, streams and launches."""

from typing import Any

import numpy as np

try:
    import numba_cuda  # noqa: F401  # without it, numba.cuda is numba's own deprecated one

    if not hasattr(np, "row_stack"):  # numba-cuda 0.30 needs this alias, which NumPy 2.5 removed
        vars(np)["row_stack"] = np.vstack
    from numba import cuda
except ImportError as error:
    raise ImportError(
        f"CUDA needs numba-cuda, which is missing ({error}); install fastsub's `cuda` extra: "
        "pip install '.[cuda]'"
    ) from error

__all__ = ["cuda"]

THREADS = 256  # in every block
MIN_BLOCKS = 128  # numba warns of fewer. Blocks with no work end at once.
MAX_BLOCKS = 2048  # enough to fill any card; each then takes several pieces of work

Array = Any  # on the device
Stream = Any


def require_gpu() -> None:
    if not cuda.is_available():
        raise RuntimeError(
            "CUDA needs an NVIDIA GPU, and none was found; numba-cuda is installed, so check the "
            "driver with nvidia-smi, and CUDA_VISIBLE_DEVICES"
        )


def current_device() -> int:
    return int(cuda.current_context().device.id)


def stream_handle(stream: Any) -> int:
    """Of a stream of numba, PyTorch or CuPy. 0 is the default stream."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int | None):
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r:.60}")
    return handle or 0


def as_stream(stream: Any) -> Stream:
    """Every public call starts here, so this is also where a missing GPU is reported."""
    require_gpu()
    return cuda.external_stream(handle) if (handle := stream_handle(stream)) else 0


def launch(kernel: Any, n_pieces: int, a_block: int, stream: Stream, *arguments: Any) -> None:
    """Starts a block for each `a_block` pieces of work. Kernels stride over what is left."""
    n_blocks = min(max(-(-n_pieces // a_block), MIN_BLOCKS), MAX_BLOCKS)
    kernel[n_blocks, THREADS, stream](*arguments)
