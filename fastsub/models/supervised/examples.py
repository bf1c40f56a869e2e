"""A list of ids for each text, in memory or, for many long texts, in a temporary file."""

import os
import weakref
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import NDArray

from fastsub._native.kernels import count_ids, sum_values, take_lists
from fastsub._threads import map_in_threads
from fastsub.io.atomic import writing_temporary_files
from fastsub.targets.matrix import entry_places

IDS_AT_ONCE = 1 << 17
MAX_IDS_IN_MEMORY = 1 << 21
LEAST_MEAN_LENGTH_ON_DISK = 64  # a shorter list would take longer to read than to train on

Ids = NDArray[np.int32]
Indices = NDArray[np.int64]
Run = tuple[Ids, Indices]  # the ids of some texts, and their lengths


class Examples:
    """Text `i` is `ids[offsets[i]:offsets[i + 1]]`, where -1 is an unknown feature."""

    def __init__(self, ids: Ids, offsets: Indices) -> None:
        self.ids, self.offsets = ids, offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    def take(self, rows: Indices) -> "Examples":
        """A copy of these texts, in memory."""
        return Examples(*take_lists(self.ids, self.offsets, np.ascontiguousarray(rows)))

    def places(self, rows: Indices) -> tuple[Indices, Indices]:
        """Where these texts' tokens are among all, and the texts' lengths."""
        return entry_places(self.offsets, rows)

    def batches_from(self, first: int, n_tokens: int) -> list[Indices]:
        """The rows from `first` on, in runs of about that many tokens, which bounds memory."""
        return self.batches(np.arange(first, len(self)), n_tokens)

    def batches(self, rows: Indices, n_tokens: int = IDS_AT_ONCE) -> list[Indices]:
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return np.split(rows, np.flatnonzero(np.diff((lengths.cumsum() - lengths) // n_tokens)) + 1)

    def runs(self, rows: Indices | None = None) -> Iterator[tuple[Indices, "Examples"]]:
        """A few of these texts at a time, or of all: their rows, and a copy of them."""
        for batch in filter(len, self.batches(np.arange(len(self)) if rows is None else rows)):
            yield batch, self.take(batch)

    def count(self, rows: Indices, n_ids: int) -> Indices:
        """How often these texts have each id but -1."""
        return self.weighted_count(np.bincount(rows, minlength=len(self)), n_ids).astype(np.int64)

    def weighted_count(self, weights: Indices, n_ids: int) -> NDArray[np.float64]:
        """As `count`, of all the texts, but that each counts as often as its weight says."""
        counts = np.zeros(1 + n_ids)
        for rows, run in self.runs(np.flatnonzero(weights)):
            count_ids(run, weights[rows].astype(float), counts)
        return counts[1:]

    def sum_of(self, values: NDArray[np.float32], n_threads: int = 1) -> NDArray[np.float64]:
        """For each text, the sum of `values[1 + id]`."""
        batches = self.batches_from(0, IDS_AT_ONCE)
        sums = map_in_threads(lambda rows: sum_values(self.take(rows), values), batches, n_threads)
        return np.concatenate(list(sums))

    def renumber(self, new_ids: Ids) -> None:
        """In place. The last of `new_ids` is for -1."""
        for rows, run in self.runs():
            self._write(new_ids.take(run.ids), int(self.offsets[rows[0]]))

    def _write(self, ids: Ids, place: int) -> None:
        self.ids[place : place + len(ids)] = ids

    @staticmethod
    def joined(runs: Iterable[Run]) -> "Examples":
        """In memory."""
        ids, lengths = array("i"), array("q", [0])  # these grow in place, so no id is held twice
        for more_ids, more_lengths in runs:
            ids.frombytes(more_ids.tobytes())
            lengths.frombytes(more_lengths.tobytes())
        return Examples(np.frombuffer(ids, np.int32), np.cumsum(lengths))

    @staticmethod
    def stored(runs: Iterable[Run]) -> "Examples":
        """On disk, if they prove to be many and long."""
        remaining, is_large = iter(runs), False

        def first_runs() -> Iterator[Run]:
            nonlocal is_large
            n_ids = n_texts = 0
            for ids, lengths in remaining:
                yield ids, lengths
                n_ids, n_texts = n_ids + len(ids), n_texts + len(lengths)
                if is_large := n_ids > max(MAX_IDS_IN_MEMORY, LEAST_MEAN_LENGTH_ON_DISK * n_texts):
                    return

        first = Examples.joined(first_runs())
        return ExamplesOnDisk(chain([(first.ids, first.lengths)], remaining)) if is_large else first


class ExamplesOnDisk(Examples):
    """The file has no name, so not even a kill leaves it behind. Threads may read it at once."""

    def __init__(self, runs: Iterable[Run]) -> None:
        with writing_temporary_files(None):
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        lengths, n_ids = array("q", [0]), 0
        for more_ids, more_lengths in runs:
            self._write(more_ids, n_ids)
            n_ids += len(more_ids)
            lengths.frombytes(more_lengths.tobytes())
        self.offsets = np.cumsum(lengths)

    @cached_property
    def ids(self) -> Ids:  # type: ignore[override]
        """Reads them all, for a model that cannot train on a few texts at a time."""
        return self.take(np.arange(len(self))).ids

    def take(self, rows: Indices) -> Examples:
        return Examples(*take_lists(self._file.fileno(), self.offsets, np.ascontiguousarray(rows)))

    def _write(self, ids: Ids, place: int) -> None:
        vars(self).pop("ids", None)
        data, n_written = ids.view(np.uint8).data, 0
        with writing_temporary_files(None):
            while n_written < len(data):
                offset = place * ids.itemsize + n_written
                n_written += os.pwrite(self._file.fileno(), data[n_written:], offset)
