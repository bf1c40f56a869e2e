"""How a block holds its rows: as an array of floats, sparse, or in 8 bits."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# What a row's last byte stands for. Saved files depend on it.
SCALES = np.exp2(np.arange(256) / 4 - 40).astype(np.float32)
_ROWS_AT_ONCE = 8192


class SparseRows(NamedTuple):
    """Row `i` has `values[starts[i]:starts[i + 1]]`, in as many of `columns`."""

    width: int
    values: Floats
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]

    def take(self, rows: NDArray[np.integer], axis: int) -> Floats:
        dense = np.zeros((len(rows), self.width), np.float32)
        for row, start, end in zip(dense, self.starts[rows], self.starts[rows + 1], strict=True):
            np.add.at(row, self.columns[start:end], self.values[start:end])
        return dense


class ByteRows(NamedTuple):
    """A row is its signed bytes, times the one of `SCALES` that its last byte, unsigned, names."""

    codes: NDArray[np.uint8]

    @classmethod
    def of(cls, rows: Floats) -> "ByteRows":
        codes = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            own, out = rows[start : start + _ROWS_AT_ONCE], codes[start : start + _ROWS_AT_ONCE]
            out[:, -1] = SCALES.searchsorted(np.abs(own).max(axis=1) / 127).clip(max=255)
            whole = np.rint(own / SCALES[out[:, -1:]]).clip(-127, 127)
            out[:, :-1] = whole.astype(np.int8).view(np.uint8)
        return cls(codes)

    @property
    def width(self) -> int:
        return int(self.codes.shape[1]) - 1

    def take(self, rows: NDArray[np.integer], axis: int) -> Floats:
        codes = self.codes[rows]
        return codes[:, :-1].view(np.int8) * SCALES[codes[:, -1:]]


Rows = Floats | SparseRows | ByteRows


def native_arrays(rows: Rows) -> dict[str, NDArray[Any]]:
    """As `native.Table.add_block` takes them."""
    if isinstance(rows, SparseRows):
        return {
            "values": rows.values.view(np.uint8),
            "starts": rows.starts,
            "columns": rows.columns,
        }
    if isinstance(rows, ByteRows):
        return {"values": rows.codes.reshape(-1), "scales": SCALES}
    return {"values": rows.reshape(-1).view(np.uint8)}
