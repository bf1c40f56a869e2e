"""The tuned kernels, on plain arrays, for people who benchmark or embed them.

Each call runs on one thread, without the GIL. `reference` has a NumPy twin of each.
"""

from fastsub.kernels import reference
from fastsub.kernels.isa import instruction_set, instruction_sets
from fastsub.kernels.nlse import nlse_forward, nlse_forward_backward
from fastsub.kernels.skipgram import skipgram_step

__all__ = [
    "instruction_set",
    "instruction_sets",
    "nlse_forward",
    "nlse_forward_backward",
    "reference",
    "skipgram_step",
]
