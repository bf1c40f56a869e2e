"""Opening input and output: plain, compressed, or a standard stream."""

import io
import lzma
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fastsub.io.atomic import StrPath, check_writable, replacing

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def _is_compressed(path: StrPath) -> bool:
    return Path(path).suffix.lower() in COMPRESSED_SUFFIXES


def open_bytes(path: StrPath) -> BinaryIO:
    """Opens a file, or standard input for "-". The suffix says whether it is compressed."""
    if os.fspath(path) == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if not _is_compressed(path):
        return open(path, "rb")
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
        if is_system_error or not is_damage or not _is_compressed(path):
            raise
        raise ValueError(f"{path}: cannot be decompressed: {error}") from error


def wrong_encoding(place: StrPath, encoding: str) -> ValueError:
    return ValueError(
        f"{place}: this is not {encoding} text; name its encoding with the `encoding` option, "
        "such as cp1252 or utf-16"
    )


def read_text(path: StrPath, encoding: str) -> str:
    """A whole file, without a byte order mark, and with its line ends as they are."""
    with reading(path, encoding), open_bytes(path) as file:
        data = file.read()
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise wrong_encoding(f"{path}, line {line}", encoding) from error
    if looks_binary(text.count("\0", 0, 4096), min(len(text), 4096)):
        raise wrong_encoding(path, encoding)
    return text.removeprefix("\ufeff")


def looks_binary(n_nuls: int, length: int) -> bool:
    """UTF-16 read as UTF-8 is half NULs. Real text has a stray one at most."""
    return n_nuls > 3 and n_nuls > length // 5


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this keeps U+0085, U+2028 and a stray carriage return in a line."""
    return [line.rstrip("\r") for line in text.split("\n" if "\n" in text else "\r")]


@contextmanager
def open_lines(path: StrPath, encoding: str) -> Iterator[Iterator[str]]:
    """The lines of a file of any length, without their ends."""
    with reading(path, encoding), open_bytes(path) as file:
        lines = io.TextIOWrapper(file, encoding, newline="\n")
        yield (line.rstrip("\r\n").removeprefix("\ufeff") for line in _with_old_ends(lines))


def _with_old_ends(lines: Iterator[str]) -> Iterator[str]:
    """In a file with no line feed at all, carriage returns end the lines."""
    if first := next(lines, ""):
        yield from [first] if first.endswith("\n") else first.removesuffix("\r").split("\r")
        yield from lines


def _is_device(path: StrPath) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def check_output(path: StrPath) -> None:
    if not _is_device(path):
        check_writable(path)


@contextmanager
def open_output(path: StrPath) -> Iterator[BinaryIO]:
    """Writes a file atomically, compressed if its suffix says so. A pipe is written directly."""
    if _is_device(path):
        with open(path, "wb") as device:
            yield device
    elif _is_compressed(path):
        from xopen import xopen

        with replacing(path) as draft, xopen(draft, "wb", threads=0) as compressed:
            yield compressed
    else:
        with replacing(path) as draft, open(draft, "wb") as file:
            yield file
