"""The NLSE kernels for NVIDIA GPUs. Using one needs the `cuda` extra; importing this does not.

Without the extra, asking for `nlse_forward`, `nlse_forward_backward` or `predict` raises
`ImportError`. Without a GPU that can run them, calling one raises `RuntimeError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastsub._lazy import find_name

if TYPE_CHECKING:
    from fastsub.cuda.nlse import nlse_forward, nlse_forward_backward
    from fastsub.cuda.prediction import predict

__all__ = ["is_available", "nlse_forward", "nlse_forward_backward", "predict"]

_HOMES = {"nlse_forward": "nlse", "nlse_forward_backward": "nlse", "predict": "prediction"}


def is_available() -> bool:
    """Tells whether the GPU kernels can run.

    Returns
    -------
    bool
        Whether there are numba-cuda, a GPU that it can compile for, and a new enough driver.
    """
    try:
        import_module("fastsub.cuda.gpu").current_gpu()
    except (ImportError, RuntimeError):
        return False
    return True


def __getattr__(name: str) -> Any:
    return find_name(__name__, _HOMES, name)
