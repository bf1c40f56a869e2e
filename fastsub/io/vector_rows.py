"""Cutting a word2vec or GloVe file into rows, whichever of the layouts it has."""

import codecs
import re
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, filterfalse, takewhile
from typing import BinaryIO

import numpy as np

from fastsub._limits import MAX_VECTOR_DIM, MAX_VECTOR_WORD_BYTES

MAX_ROW_BYTES = MAX_VECTOR_WORD_BYTES + 32 * MAX_VECTOR_DIM
NAME_THE_ENCODING = "name the encoding with `encoding` (--vector-encoding)"
_BLOCK_BYTES = 1 << 20
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_NUMBER = re.compile(rb"[-+]?([\d.,]+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_DECIMAL = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_COUNTING_NUMBER = re.compile(rb"(?!0$)\d+")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")

Row = tuple[bytes, bytes]  # a word, and its vector as float32


class BadRow(Exception):
    pass


def open_rows(start: bytes, file: BinaryIO) -> tuple[int | None, int, Iterator[Row]]:
    """The rows that any header claims, the dimension, and the rows.

    `start` is the first `MAX_ROW_BYTES` of the file, which have been read.
    """
    head = BytesIO(start.removeprefix(codecs.BOM_UTF8))
    first = next(filter(bytes.strip, head), b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadRow(f"this is UTF-16 text; {NAME_THE_ENCODING}")
    if not first.endswith(b"\n"):
        if b"\r" in first.strip() and not _CONTROL.search(first):
            raise BadRow("its lines end in carriage returns alone; save it with line feeds")
        if len(start) == MAX_ROW_BYTES:
            raise BadRow(f"a row is longer than {MAX_ROW_BYTES:,} bytes")
    header, rest = _HEADER.fullmatch(first), head.read()
    n_claimed, dim = (int(header[1]), int(header[2])) if header else (None, _width(first))
    if not 1 <= dim <= MAX_VECTOR_DIM:
        raise BadRow(f"expected word2vec or GloVe vectors of 1 to {MAX_VECTOR_DIM:,} dimensions")
    if header and _is_binary(rest, dim):
        return n_claimed, dim, _binary_rows(rest, file, dim)
    lines = chain(BytesIO(rest + _read_line(file)), iter(lambda: _read_line(file), b""))
    if header:
        return n_claimed, dim, _text_rows(lines, dim, f"{dim} numbers")
    return None, dim, _text_rows(chain([first], lines), dim, f"{dim} numbers, as in row 1")


def _read_line(file: BinaryIO) -> bytes:
    line = file.readline(MAX_ROW_BYTES)
    if len(line) == MAX_ROW_BYTES:
        raise BadRow(f"a row is longer than {MAX_ROW_BYTES:,} bytes")
    return line


def _width(line: bytes) -> int:
    """Of a first row, with no header to say it: the numbers at its end."""
    fields = line.split()
    n_numbers = len(list(takewhile(_DECIMAL.fullmatch, reversed(fields))))
    if fields and n_numbers == len(fields):
        has_empty_word = line[:1].isspace() and _is_component(fields[0], fields[1:])
        return len(fields) if has_empty_word else len(fields) - 1
    has_spaced_word = n_numbers > 1 and not any(map(_DECIMAL.fullmatch, fields[1:-n_numbers]))
    return n_numbers if has_spaced_word else len(fields) - 1


def _is_binary(start: bytes, dim: int) -> bool:
    """In text the first row has numbers, even if too few. Raw floats all but never spell them."""
    after_word = re.sub(rb"^(\s*\n)?\S*", b"", start, count=1)
    fields = after_word[: 4 * dim + 1024].partition(b"\n")[0].split()
    return sum(bool(_NUMBER.fullmatch(field)) for field in fields) < min(
        dim, max(2, len(fields) // 2)
    )


def _text_rows(lines: Iterator[bytes], dim: int, expected: str) -> Iterator[Row]:
    for line in filter(bytes.strip, lines):
        word, *numbers = line.rsplit(None, dim)  # from the right, since a word may hold spaces
        if len(numbers) == dim - 1 and line[:1].isspace() and _DECIMAL.fullmatch(word):
            word, numbers = b"", [word, *numbers]
        try:
            yield word, _as_vector(word, numbers, dim)
        except ValueError as error:
            found = "binary data" if _CONTROL.search(line) else error
            raise BadRow(f"expected a word and {expected}, and found {found}") from None


def _as_vector(word: bytes, numbers: list[bytes], dim: int) -> bytes:
    """The error says what the row has instead."""
    if len(numbers) < dim:
        raise ValueError(len(numbers))
    if _holds_components(word, numbers):
        raise ValueError("more")
    try:
        values = list(map(float, numbers))
    except ValueError:
        stray = next(filterfalse(_DECIMAL.fullmatch, numbers), b"")
        raise ValueError(repr(stray[:50].decode(errors="replace"))) from None
    with np.errstate(over="ignore"):
        return np.array(values, np.float32).tobytes()


def _holds_components(word: bytes, numbers: list[bytes]) -> bool:
    """Whether what seems a word with spaces is the start of a long row, or of two run together."""
    extra = word.split()[1:]
    if not extra:
        return False
    n_numbers = sum(bool(_DECIMAL.fullmatch(field)) for field in extra)
    return _is_component(extra[-1], numbers) or n_numbers >= max(2, len(numbers))


def _is_component(field: bytes, numbers: list[bytes]) -> bool:
    """Before fractions, "at 10" is a word. Before whole numbers, 10 is one more of them."""
    if not _COUNTING_NUMBER.fullmatch(field):
        return bool(_DECIMAL.fullmatch(field))
    return 2 * sum(number.lstrip(b"+-").isdigit() for number in numbers) >= len(numbers)


def _binary_rows(buffer: bytes, file: BinaryIO, dim: int) -> Iterator[Row]:
    start = 0
    while True:
        space = buffer.find(b" ", start)
        end = space + 1 + 4 * dim
        if space >= 0 and end <= len(buffer):
            yield buffer[start:space].lstrip(b"\r\n"), buffer[space + 1 : end]
            start = end
        elif len(buffer) - start > MAX_ROW_BYTES:
            raise BadRow(f"a row is longer than {MAX_ROW_BYTES:,} bytes")
        elif more := file.read(_BLOCK_BYTES):
            buffer, start = buffer[start:] + more, 0
        elif buffer[start:].strip():
            raise BadRow("the file ends inside this row")
        else:
            return
