"""Compiled kernels on disk. Each file ends with its SHA-256, so that a damaged one is rebuilt."""

import logging
import os
from functools import cache
from hashlib import sha256
from pathlib import Path

from fastsub.io.atomic import replacing

_CHECKSUM_BYTES, _NAME_LENGTH = 32, 24


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "fastsub", "kernels")


def digest(key: object) -> str:
    """Of the key's `repr`, and of this package's source."""
    return sha256(_source_checksum() + repr(key).encode()).hexdigest()[:_NAME_LENGTH]


@cache
def _source_checksum() -> bytes:
    return sha256(
        b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
    ).digest()


def read(entry: Path) -> bytes | None:
    try:
        stored = entry.read_bytes()
    except OSError:
        return None
    code, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    return code if sha256(code).digest() == checksum else None


def write(entry: Path, code: bytes) -> None:
    """A full or read-only disk only means compiling again."""
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with replacing(entry) as draft:
            draft.write_bytes(code + sha256(code).digest())
    except OSError as error:
        problem = "a compiled kernel was not kept (%s); set XDG_CACHE_HOME to a writable folder"
        logging.getLogger("fastsub").warning(problem, error)
