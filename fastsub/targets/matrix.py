"""The one form of every kind of label: for each text, a sparse row of weights over the outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


def entry_places(offsets: Indices, rows: Indices) -> tuple[Indices, Indices]:
    """Where the entries of these rows are among all, and the rows' lengths."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    shifts = starts - np.cumsum(lengths) + lengths
    return np.arange(lengths.sum()) + shifts.repeat(lengths), lengths


@dataclass(frozen=True, eq=False)
class TargetMatrix:
    """Row `i` has `values[j]` in `columns[j]`, for `j` from `offsets[i]` up to `offsets[i + 1]`."""

    columns: NDArray[np.int32]
    values: Floats
    offsets: Indices

    @classmethod
    def of_entries(
        cls, columns: ArrayLike, values: ArrayLike, lengths: ArrayLike
    ) -> "TargetMatrix":
        offsets = np.append(0, np.cumsum(lengths, dtype=np.int64))
        entries = np.ascontiguousarray(columns, np.int32), np.ascontiguousarray(values, np.float32)
        return cls(*entries, offsets)

    @classmethod
    def of_classes(cls, ids: NDArray[np.integer]) -> "TargetMatrix":
        return cls.of_entries(ids, np.ones(len(ids), np.float32), np.ones(len(ids), np.int64))

    @classmethod
    def of_dense(cls, matrix: NDArray[Any]) -> "TargetMatrix":
        is_set = matrix != 0
        columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.int32), matrix.shape)
        return cls.of_entries(columns[is_set], matrix[is_set], is_set.sum(axis=1))

    @classmethod
    def stacked(cls, matrices: Sequence["TargetMatrix"]) -> "TargetMatrix":
        parts = ((each.columns, each.values, each.lengths) for each in matrices)
        return cls.of_entries(*map(np.concatenate, zip(*parts, strict=True)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @property
    def rows(self) -> Indices:
        """The row of each entry."""
        return np.arange(len(self)).repeat(self.lengths)

    def take(self, rows: Indices) -> "TargetMatrix":
        places, lengths = entry_places(self.offsets, rows)
        return self.of_entries(self.columns[places], self.values[places], lengths)

    def where(self, is_kept: NDArray[np.bool_]) -> "TargetMatrix":
        """With only these entries."""
        lengths = np.bincount(self.rows[is_kept], minlength=len(self))
        return self.of_entries(self.columns[is_kept], self.values[is_kept], lengths)

    def renumbered(self, new_columns: NDArray[np.integer]) -> "TargetMatrix":
        return replace(self, columns=new_columns.astype(np.int32)[self.columns])

    def merged(self) -> "TargetMatrix":
        """With each row's entries in the order of their columns, and those of one column added."""
        width = 1 + int(self.columns.max(initial=0))
        cells, places = np.unique(self.rows * width + self.columns, return_inverse=True)
        lengths = np.bincount(cells // width, minlength=len(self))
        return self.of_entries(cells % width, np.bincount(places, self.values), lengths)

    def dense(self, n_columns: int) -> Floats:
        matrix = np.zeros((len(self), n_columns), np.float32)
        matrix[self.rows, self.columns] = self.values
        return matrix

    def totals(self, n_columns: int, weights: NDArray[np.floating]) -> Doubles:
        """Of each column, with each row times its weight."""
        weighted = weights.repeat(self.lengths) * self.values
        return np.bincount(self.columns, weighted, n_columns).astype(float)

    def is_heaviest(self) -> NDArray[np.bool_]:
        """Whether each entry is as large as any in its row."""
        rows, largest = self.rows, np.zeros(len(self), np.float32)
        np.maximum.at(largest, rows, self.values)
        return np.asarray(self.values == largest[rows])

    def heaviest(self) -> NDArray[np.int32]:
        """The column of each row's first largest entry. No row may be empty."""
        largest = self.where(self.is_heaviest())
        return largest.columns[largest.offsets[:-1]]
