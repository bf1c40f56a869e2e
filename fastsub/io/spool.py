"""Lists that keep their items in a temporary file."""

import os
import pickle
import sys
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from fastsub.io.atomic import writing_temporary_files

_BYTES_IN_MEMORY = 1 << 22  # so that a small job needs no disk
_CHUNK_BYTES = 1 << 15


class Spool:
    """One file for any number of lists. It has no name, so not even a kill leaves it behind."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115

    def new_list(self) -> "SpooledList":
        return SpooledList(self)

    def write(self, items: list[Any]) -> int:
        """Returns where to read them."""
        with writing_temporary_files(None):
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(pickle.dumps(items))
            self._file.flush()
        return offset

    def read(self, offset: int) -> list[Any]:
        self._file.seek(offset)
        items: list[Any] = pickle.load(self._file)
        return items

    def close(self) -> None:
        with writing_temporary_files(None):
            self._file.close()


class SpooledList:
    def __init__(self, spool: Spool) -> None:
        self._spool, self._offsets, self._starts = spool, list[int](), [0]
        self._pending, self._n_pending_bytes = list[Any](), 0

    def append(self, item: Any) -> None:
        self._pending.append(item)
        self._n_pending_bytes += sys.getsizeof(item)
        if self._n_pending_bytes >= _CHUNK_BYTES:
            self._flush()

    def __len__(self) -> int:
        return self._starts[-1] + len(self._pending)

    def __iter__(self) -> Iterator[Any]:
        self._flush()
        return chain.from_iterable(map(self._spool.read, self._offsets))

    def __getitem__(self, place: int) -> Any:
        self._flush()
        chunk = bisect_right(self._starts, place) - 1
        return self._spool.read(self._offsets[chunk])[place - self._starts[chunk]]

    def _flush(self) -> None:
        if self._pending:
            self._offsets.append(self._spool.write(self._pending))
            self._starts.append(len(self))
            self._pending, self._n_pending_bytes = [], 0
