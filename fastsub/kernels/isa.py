"""Which build of the kernels runs."""

import os

from fastsub._native import kernels as native

_AVAILABLE = native.instruction_sets()


def instruction_sets() -> list[str]:
    """Those of "avx512bf16", "avx512", "avx2" and "portable" that this CPU runs, best first."""
    return list(_AVAILABLE)


def instruction_set() -> str:
    """The build in use: the one that `FASTSUB_ISA` names, or else the fastest."""
    name = os.environ.get("FASTSUB_ISA", "").strip().lower() or _AVAILABLE[0]
    if name not in _AVAILABLE:
        raise ValueError(f"FASTSUB_ISA is {name!r}, but this CPU runs only {', '.join(_AVAILABLE)}")
    return name


def isa_rank() -> int:
    return _AVAILABLE.index(instruction_set())
