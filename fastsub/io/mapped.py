"""Arrays that are mapped from a saved file, and checked by whatever reads all of one."""

import mmap
import os
import weakref
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastsub.io.checksums import checksum

_PIECE_BYTES = 1 << 18  # still in the cache when its checksum is taken


class MappedBytes(mmap.mmap):
    """The pages of one array, which starts at `start`. `expected` is None in an old file."""

    def __new__(cls, file: BinaryIO, span: range, *_: object) -> "MappedBytes":
        offset = span.start - span.start % mmap.ALLOCATIONGRANULARITY
        length = span.stop - offset
        return super().__new__(cls, file.fileno(), length, access=mmap.ACCESS_READ, offset=offset)

    def __init__(
        self, file: BinaryIO, span: range, path: object, name: str, expected: str | None
    ) -> None:
        self.path, self.start = path, len(self) - len(span)
        self._span, self._name, self._expected = span, name, expected
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self._when_opened = self._size_and_time()
        self._when_checked = None if expected else self._when_opened

    def check(self) -> None:
        """Reads the bytes the first time, and again only if the file has been written to."""
        now = self._size_and_time()
        if now == self._when_checked:
            return
        # Not through the mapping, where a file that has shrunk would kill the process.
        pieces = (
            os.pread(self._descriptor, min(_PIECE_BYTES, self._span.stop - place), place)
            for place in self._span[::_PIECE_BYTES]
        )
        if checksum(pieces) != self._expected:
            if now != self._when_opened:
                raise ValueError("it was overwritten while it was memory-mapped; load it again")
            raise ValueError(f"it is damaged: its array {self._name!r} does not match its checksum")
        self._when_checked = now

    def _size_and_time(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


def check_mapped(*arrays: NDArray[Any]) -> None:
    """Checks each array that is mapped from a saved file, or is a view of one that is."""
    for array in arrays:
        source: object = array
        while isinstance(source, (np.ndarray, memoryview)):
            source = source.base if isinstance(source, np.ndarray) else source.obj
        if isinstance(source, MappedBytes):
            try:
                source.check()
            except ValueError as error:
                raise ValueError(f"{source.path}: {error}") from None
