"""Which build of the kernels runs."""

import os

from fastsub._native import kernels as native

_AVAILABLE = native.instruction_sets()


def instruction_sets() -> list[str]:
    """Lists the builds of the kernels that this CPU runs.

    Returns
    -------
    list of str
        Some of "avx512bf16", "avx512", "avx2" and "portable", the fastest first.
    """
    return list(_AVAILABLE)


def instruction_set() -> str:
    """Names the build of the kernels that is in use.

    Returns
    -------
    str
        The one that the environment variable `FASTSUB_ISA` names, or else the fastest.

    Raises
    ------
    ValueError
        If `FASTSUB_ISA` names one that this CPU does not run.
    """
    name = os.environ.get("FASTSUB_ISA", "").strip().lower() or _AVAILABLE[0]
    if name not in _AVAILABLE:
        raise ValueError(f"FASTSUB_ISA is {name!r}, but this CPU runs only {', '.join(_AVAILABLE)}")
    return name


def isa_rank() -> int:
    return _AVAILABLE.index(instruction_set())
