"""Importing numba-cuda, and the packages of NVIDIA's that come with it."""

from typing import Any

import numpy as np

try:
    import numba_cuda  # without it, numba.cuda is numba's own deprecated one

    if not hasattr(np, "row_stack"):  # numba-cuda 0.30 needs this alias, which NumPy 2.5 removed
        vars(np)["row_stack"] = np.vstack
    import numba
    from cuda import core
    from cuda.bindings import driver, nvjitlink
    from numba import cuda
except ImportError as error:
    raise ImportError(
        f"CUDA needs numba-cuda, which is missing ({error}); install fastsub's `cuda` extra: "
        "pip install '.[cuda]'"
    ) from error

__all__ = ["core", "cuda", "driver", "numba", "numba_cuda", "nvjitlink"]

THREADS = 256  # in every block
MAX_BLOCKS = 2048  # enough to fill any card; each then takes several pieces of work

Array = Any  # on the device
