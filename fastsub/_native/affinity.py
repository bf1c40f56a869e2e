"""Giving a thread back the cores that OpenMP took from it.

Under OMP_PROC_BIND or OMP_PLACES, each OpenMP runtime binds the thread that starts it to its first
place. From then on that thread counts one core, and so do the Python threads that it starts and
any runtime that it loads. scikit-learn and PyTorch each bring a runtime, so it can happen at any
import. OpenMP's own workers stay bound, as the user asked.
"""

import ctypes
import os
import sys
from functools import lru_cache

_VARIABLES = "OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"
_IS_BINDING = hasattr(os, "sched_setaffinity") and any(map(os.environ.get, _VARIABLES))


def unbind_this_thread() -> None:
    if not _IS_BINDING:
        return
    for places in _places_of_runtimes(len(sys.modules)):
        if places and os.sched_getaffinity(0) == places[0]:
            os.sched_setaffinity(0, set().union(*places))


@lru_cache(1)
def _places_of_runtimes(n_modules: int) -> list[list[set[int]]]:
    """The search takes milliseconds, so it is repeated only after an import."""
    from threadpoolctl import threadpool_info

    runtimes = [found for found in threadpool_info() if found["user_api"] == "openmp"]
    return [_places(ctypes.CDLL(runtime["filepath"])) for runtime in runtimes]


def _places(runtime: ctypes.CDLL) -> list[set[int]]:
    if not hasattr(runtime, "omp_get_num_places"):  # it came with OpenMP 4.5
        return []
    places = []
    for place in range(runtime.omp_get_num_places()):
        cores = (ctypes.c_int * runtime.omp_get_place_num_procs(place))()
        runtime.omp_get_place_proc_ids(place, cores)
        places.append(set(cores))
    return places
