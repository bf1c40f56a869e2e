"""How a block holds its rows: as an array, sparse, or in 8 bits with a scale a row."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# What a row's last byte stands for. Saved files depend on it.
SCALES = np.exp2(np.arange(256) / 4 - 40).astype(np.float32)
_VALUES_AT_ONCE = 1 << 18


class SparseMatrix(NamedTuple):
    """Row `i` has `values[starts[i]:starts[i + 1]]`, in as many of `columns`."""

    width: int
    values: Floats
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.width

    def subset(self, rows: NDArray[np.integer]) -> "SparseMatrix":
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = np.append(0, lengths.cumsum())
        places = np.arange(starts[-1]) + (self.starts[rows] - starts[:-1]).repeat(lengths)
        return SparseMatrix(self.width, self.values[places], starts, self.columns[places])

    def take(self, rows: NDArray[np.integer], axis: int) -> Floats:
        taken, dense = self.subset(rows), np.zeros((len(rows), self.width), np.float32)
        np.add.at(
            dense, (np.arange(len(rows)).repeat(np.diff(taken.starts)), taken.columns), taken.values
        )
        return dense


class QuantizedMatrix(NamedTuple):
    """A row is its signed bytes, times the one of `SCALES` that its last byte, unsigned, names."""

    codes: NDArray[np.uint8]

    @classmethod
    def of(cls, rows: Floats) -> "QuantizedMatrix":
        scales = SCALES.searchsorted(np.abs(rows).max(axis=1, keepdims=True) / 127).clip(max=255)
        whole = np.rint(rows / SCALES[scales]).clip(-127, 127).astype(np.int8)
        return cls(np.hstack([whole.view(np.uint8), scales.astype(np.uint8)]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.codes.shape[1] - 1

    def subset(self, rows: NDArray[np.integer]) -> "QuantizedMatrix":
        return QuantizedMatrix(self.codes[rows])

    def take(self, rows: NDArray[np.integer], axis: int) -> Floats:
        codes = self.codes[rows]
        values: Floats = codes[:, :-1].view(np.int8) * SCALES[codes[:, -1:]]
        return values


Matrix = NDArray[Any] | SparseMatrix | QuantizedMatrix  # an array is of floats, but in a window


def in_pieces(rows: Matrix) -> Iterator[Floats]:
    """Dense, a few rows at a time."""
    n_rows, size = rows.shape[0], 1 + _VALUES_AT_ONCE // rows.shape[1]
    for start in range(0, n_rows, size):
        piece = rows.take(np.arange(start, min(start + size, n_rows)), axis=0)
        yield piece.astype(np.float32, copy=False)


def native_arrays(rows: Matrix) -> dict[str, Any]:
    """As `native.Table.add_block` takes them."""
    if isinstance(rows, SparseMatrix):
        places = {"starts": rows.starts, "columns": rows.columns}
        return {"row_type": "sparse", "values": rows.values.view(np.uint8), **places}
    if isinstance(rows, QuantizedMatrix):
        return {"row_type": "scaled bytes", "values": rows.codes.reshape(-1), "scales": SCALES}
    return {"row_type": rows.dtype.name, "values": rows.reshape(-1).view(np.uint8)}
