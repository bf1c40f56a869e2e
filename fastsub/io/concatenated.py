"""Reading every stream of a bz2 or xz file.

The standard library's readers take a later stream that starts badly for rubbish at the end of the
file, and stop there in silence. They also stop at xz's padding between streams.
"""

import bz2
import io
import lzma
from collections.abc import Callable
from typing import Any, BinaryIO

Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor

DECOMPRESSORS: dict[str, Callable[[], Decompressor]] = {
    ".bz2": bz2.BZ2Decompressor,
    ".xz": lzma.LZMADecompressor,
}
_BLOCK_BYTES = 1 << 16


class ConcatenatedStreams(io.RawIOBase):
    """Only zeros may stand between the streams, or after the last. Closing it closes `file`."""

    def __init__(self, file: BinaryIO, new_decompressor: Callable[[], Decompressor]) -> None:
        self._file, self._new_decompressor = file, new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while len(buffer) and not data:
            block = b""
            if self._decompressor.eof:
                if not (block := self._start_of_next_stream()):
                    break
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (block := self._file.read(_BLOCK_BYTES)):
                raise EOFError("it ends in the middle of a stream")
            data = self._decompressor.decompress(block, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _start_of_next_stream(self) -> bytes:
        start = self._decompressor.unused_data.lstrip(b"\0")
        while not start and (block := self._file.read(_BLOCK_BYTES)):
            start = block.lstrip(b"\0")
        return start

    def close(self) -> None:
        self._file.close()
        super().close()
