"""Making a plain file of a model that is compressed, or is held in memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO

from fastsub.io import signatures
from fastsub.io.atomic import StrPath, writing_temporary_files

Source = StrPath | bytes | bytearray | memoryview | BinaryIO

_START_BYTES = 512


@dataclass(frozen=True)
class _Copy:
    """A temporary file, which errors call by the name of what it holds."""

    path: str
    origin: str

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.origin


def kind_of_file(path: StrPath) -> str | None:
    """Its signature's kind, once it is unpacked if its suffix says so. A pipe is left unread."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        kind = signatures.kind_of(file.read(_START_BYTES))
    if kind != signatures.COMPRESSED:
        return kind
    from fastsub.io.streams import open_bytes, reading  # slow to import

    with reading(path), open_bytes(path) as unpacked:
        return signatures.kind_of(unpacked.read(_START_BYTES))


@contextmanager
def as_plain_file(source: Source) -> Iterator[StrPath]:
    """The path itself if it can be opened as it is, and else a temporary copy."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        content = bytes(source)
        # Every model has a NUL, and no path has.
        source = BytesIO(content) if 0 in content or not content else os.fsdecode(content)
    if not isinstance(source, (str, os.PathLike)):
        if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
            raise TypeError(f"expected a path, bytes or a binary file, not {source!r:.60}")
        with _copy_of(source, str(getattr(source, "name", "the bytes"))) as copy:
            yield copy
    elif _is_compressed_model(source):
        from fastsub.io.streams import open_bytes

        with open_bytes(source) as unpacked, _copy_of(unpacked, os.fspath(source)) as copy:
            yield copy
    else:
        yield source


def _is_compressed_model(path: StrPath) -> bool:
    if kind_of_file(path) not in (signatures.SAFETENSORS, signatures.FASTTEXT_MODEL):
        return False
    with open(path, "rb") as file:
        return signatures.kind_of(file.read(_START_BYTES)) == signatures.COMPRESSED


@contextmanager
def _copy_of(file: BinaryIO, origin: str) -> Iterator[StrPath]:
    import shutil
    import tempfile

    from fastsub.io.streams import reading

    with tempfile.NamedTemporaryFile(prefix="fastsub") as copy:
        with writing_temporary_files(None), reading(origin):
            shutil.copyfileobj(file, copy)
            copy.flush()
        yield _Copy(copy.name, origin)
