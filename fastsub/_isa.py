"""Which instruction set's build runs. Prediction asks too, and should not wait for `kernels`."""

import os

from fastsub._native import kernels as native

AVAILABLE = native.instruction_sets()

_LANES = {"avx512bf16": 16, "avx512": 16, "avx2": 8, "portable": 4}


def chosen_isa() -> str:
    name = os.environ.get("FASTSUB_ISA", "").strip().lower() or AVAILABLE[0]
    if name not in AVAILABLE:
        raise ValueError(f"FASTSUB_ISA is {name!r}, but this CPU runs only {', '.join(AVAILABLE)}")
    return name


def vector_lanes() -> int:
    """The floats in one of its vectors."""
    return _LANES[chosen_isa()]
