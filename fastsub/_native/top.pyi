from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native.text import RawTexts

class TextRange(RawTexts):
    def __init__(self, whole: RawTexts, start: int, size: int) -> None: ...

def select_top(
    rows: NDArray[np.float64],
    threshold: float,
    best: NDArray[np.int32],
    probabilities: NDArray[np.float64],
) -> None: ...
def label_pairs(
    best: NDArray[np.int32], probabilities: NDArray[np.float64], classes: NDArray[np.object_]
) -> list[list[tuple[Any, float]]]: ...
