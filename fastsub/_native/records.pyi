from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastsub._native.text import RawTexts

MAX_NAMES: int
NO_RANK: int
TAKEN: int
MAY_WRAP: int
ANNOTATIONS: int
DATA: int

def cut_lines(block: NDArray[np.uint8], max_lines: int) -> tuple[int, int]: ...

class RecordFormat:
    def __init__(
        self, names: Iterable[tuple[bytes, int, int, int]], max_line_bytes: int, max_keys: int
    ) -> None: ...

class Records(RawTexts):
    odd_runs: list[tuple[int, int, int, int]]
    n_missing: int
    def __init__(
        self, format: RecordFormat, block: NDArray[np.uint8], length: int, n_lines: int, rules: int
    ) -> None: ...
    def lines(self, is_kept: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...

def write_rows(
    kept: Records | None,
    pieces: bytes,
    piece_starts: NDArray[np.int64],
    chosen: NDArray[np.int64],
    numbers: NDArray[np.float64] | None,
    separator: int,
    verbatim: bool,
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
