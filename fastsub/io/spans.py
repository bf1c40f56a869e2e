"""Rows of bytes that C cuts and joins, so that no row needs a Python object."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.io.results import encode

Bytes = NDArray[np.uint8]


class Spans(NamedTuple):
    """Row `i` is `data[starts[i]:ends[i]]`."""

    data: Bytes
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "Spans":
        rows = list(map(encode, texts))
        data = np.frombuffer(b"".join(rows), np.uint8)
        return cls.end_to_end(data, np.cumsum([0, *map(len, rows)]))

    @classmethod
    def end_to_end(cls, data: Bytes, offsets: NDArray[np.int64]) -> "Spans":
        return cls(data, offsets[:-1], offsets[1:])

    def take(self, rows: NDArray[Any]) -> "Spans":
        """By their numbers, or by a flag for each."""
        return Spans(self.data, self.starts[rows], self.ends[rows])

    def before(self, chosen: Any, numbers: NDArray[np.float64], digits: int) -> "Spans":
        """A row for each of `numbers`, in which each number follows the span chosen for it."""
        chosen = np.broadcast_to(np.asarray(chosen, np.int64), numbers.shape)
        return Spans.end_to_end(*native.write_numbers(*self, chosen, numbers, digits))


Part = Spans | bytes  # of each row; bytes are the same in all

_COMMAS = Spans.of_texts([", ", ""])


def join(parts: list[Part], n_rows: int) -> Bytes:
    return native.join_spans(parts, n_rows)


def extend_objects(objects: Spans, members: list[Part], trims: bool = False) -> list[Part]:
    """JSON objects with more members at their ends. `trims` leaves each alone on its line."""
    data, starts, ends = objects
    opens, last_ends = native.object_bounds(*objects)
    commas = _COMMAS.take((last_ends == opens + 1).view(np.uint8))
    if trims:
        return [Spans(data, opens, last_ends), commas, *members, b"}\n"]
    return [Spans(data, starts, last_ends), commas, *members, Spans(data, last_ends, ends)]
