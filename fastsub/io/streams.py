"""Opening input and output: plain, compressed, or a standard stream."""

import codecs
import errno
import glob
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from fastsub.io import signatures
from fastsub.io.atomic import StrPath, check_writable, replacing, syncing
from fastsub.io.concatenated import DECOMPRESSORS, ConcatenatedStreams
from fastsub.io.devices import is_device, open_device

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_ADVICE = {
    signatures.COMPRESSED: "; unpack it, or name it .gz, .bz2, .xz or .zst",
    signatures.ZIP: "; unpack it or, for a table, pass `format='excel'`",
    signatures.OFFICE: "; for a table, pass `format='excel'`",
    signatures.PARQUET: "; as a table, it must not be compressed as a whole",
}


def is_compressed(path: StrPath) -> bool:
    return Path(path).suffix.lower() in _COMPRESSED_SUFFIXES


def format_suffix(path: StrPath) -> str:
    """In lower case, and from before that of any compression."""
    return Path(Path(path).stem if is_compressed(path) else path).suffix.lower()


def find_files(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """Expands globs, in sorted order. A name that exists is never taken for a pattern."""
    patterns = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
    if not patterns:
        raise ValueError("no files were given")
    files = []
    for pattern in map(os.path.expanduser, patterns):
        if os.path.isdir(pattern):
            problem = f"a folder, where files are needed; pass {os.path.join(pattern, '*')!r}"
            raise IsADirectoryError(errno.EISDIR, problem, pattern)
        if pattern == "-" or os.path.exists(pattern):
            files.append(pattern)
        elif matches := sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True))):
            files += matches
        else:
            raise FileNotFoundError(errno.ENOENT, "no such file", pattern[:200])
    return files


def find_distinct_files(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """For data to learn from or count: each file once, however many names or patterns reach it."""
    files: dict[object, str] = {}
    for path in find_files(paths):
        status = os.stat(path) if os.path.isfile(path) else None
        files.setdefault((status.st_dev, status.st_ino) if status else path, path)
    return list(files.values())


def open_bytes(path: StrPath) -> BinaryIO:
    """Opens a file, or standard input for "-". The suffix says whether it is compressed."""
    if os.fspath(path) == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if not is_compressed(path):
        return open(path, "rb")
    if os.path.isfile(path) and not os.path.getsize(path):  # even an empty text has a header
        raise ValueError(f"{path}: cannot be decompressed: it has no bytes, as a failed copy may")
    suffix = Path(path).suffix
    if decompressor := DECOMPRESSORS.get(suffix.lower()):
        file = open(path, "rb")  # noqa: SIM115
        if not suffix.islower() and not file.peek(1).startswith((b"BZh", b"\xfd7zXZ")):
            return file  # version 0.1.0 wrote plain text under such a name
        return io.BufferedReader(ConcatenatedStreams(file, decompressor))
    from xopen import xopen

    return xopen(os.fspath(path), "rb", threads=0)


@contextmanager
def reading(path: StrPath, encoding: str = "utf-8") -> Iterator[None]:
    """Makes errors of decompressing and decoding name the file."""
    try:
        "a".encode(encoding)  # unlike a look-up, this refuses codecs that are not for text
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown") from None
    try:
        yield
    except UnicodeError as error:
        raise wrong_encoding(path, encoding) from error
    except Exception as error:
        is_system_error = isinstance(error, OSError) and error.errno is not None
        is_damage = isinstance(error, (EOFError, OSError, zlib.error, lzma.LZMAError)) or (
            type(error).__name__ in ("IsalError", "ZstdError", "error")  # xopen's back ends
        )
        if is_system_error or not is_damage or not is_compressed(path):
            raise
        raise ValueError(f"{path}: cannot be decompressed: {error}") from error


def wrong_encoding(place: StrPath, encoding: str) -> ValueError:
    return ValueError(
        f"{place}: this is not {encoding} text; name its encoding with the `encoding` option, "
        "such as cp1252 or utf-16"
    )


def check_is_text(path: StrPath, start: bytes, encoding: str) -> None:
    """Names what a file is, if its first bytes show that it is not text in this encoding."""
    kind = signatures.kind_of(start)
    if kind == signatures.SAFETENSORS:
        raise ValueError(f"{path}: a saved file, not text; open it with fastsub.load")
    if kind:
        raise ValueError(f"{path}: {kind}, not text{_ADVICE.get(kind, '')}")
    # UTF-16 read as UTF-8 is half NULs. Real text has a stray one at most.
    has_many_nuls = start.count(b"\0", 0, 4096) > max(3, min(len(start), 4096) // 5)
    is_wide = has_many_nuls and re.search(rb"([^\0]\0{1,3}){3}|\0{64}", start[:4096])
    if is_wide or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise wrong_encoding(path, encoding)


def check_output(path: StrPath) -> None:
    if os.fspath(path) != "-":
        check_writable(path)


def flush_standard_output(file: BinaryIO) -> None:
    """If that is the file: someone may be waiting for what is written so far."""
    if file is getattr(sys.stdout, "buffer", None):
        sys.stdout.buffer.flush()


@contextmanager
def open_output(path: StrPath, compresses: bool = True) -> Iterator[BinaryIO]:
    """Writes a file atomically, compressed if its suffix says so.

    A pipe or a descriptor is written directly, and "-" is standard output.
    """
    if os.fspath(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with ExitStack() as stack:
        if is_device(path):
            file = stack.enter_context(open_device(path))
        else:
            file = stack.enter_context(open(stack.enter_context(replacing(path)), "wb"))
            stack.enter_context(syncing(file.fileno()))
        if compresses and is_compressed(path):
            from xopen import xopen

            compression: Any = Path(path).suffix.lower().removeprefix(".")
            # At its usual level zstd takes longer than scoring, and saves only an eighth more.
            level = 1 if compression == "zst" else None
            file = stack.enter_context(xopen(file, "wb", level, threads=0, format=compression))
            getattr(file, "raw", file).write(b"")  # or zstd makes no frame of an empty text
        yield file
