"""The word2vec formats, text and binary, and their relatives: GloVe and fastText's `.vec`."""

import codecs
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastsub._limits import MAX_VECTOR_DIM, MAX_VECTOR_WORD_BYTES
from fastsub.io.atomic import StrPath
from fastsub.io.streams import open_bytes, open_output, reading

MAX_ROW_BYTES = MAX_VECTOR_WORD_BYTES + 32 * MAX_VECTOR_DIM
_NAME_THE_ENCODING = "name the encoding with `encoding` (--vector-encoding)"
_BLOCK_BYTES = 1 << 20
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_NUMBER = re.compile(rb"[-+]?([\d.,]+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_ASCII_SPACE = re.compile(r"\s", re.ASCII)

Row = tuple[bytes, bytes]  # a word, and its vector as float32


class _BadRow(Exception):
    pass


def read_word2vec(
    path: StrPath, limit: int | None, encoding: str, errors: str
) -> tuple[list[str], NDArray[np.float32]]:
    """Memory grows with the rows that are really there, whatever the header claims."""
    words: dict[str, None] = {}
    repeated: list[str] = []
    values = bytearray()
    n_read = 0
    with reading(path, encoding), open_bytes(path) as raw:
        file = raw
        if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):  # digits are not ASCII
            file, encoding = BytesIO(raw.read().decode(encoding, errors).encode()), "utf-8"
        try:
            n_claimed, dim, rows = _open_rows(file)
            for raw_word, vector in islice(rows, limit):
                if n_read == n_claimed:
                    raise _BadRow(f"the header promises only {n_claimed:,} rows")
                word = _decode(raw_word, encoding, errors)
                if word in words:
                    repeated.append(word)
                else:
                    words[word] = None
                    values += vector
                n_read += 1
        except _BadRow as problem:
            raise ValueError(f"{path}, row {n_read + 1}: {problem}") from None
    if n_read != limit and n_claimed is not None and n_read < n_claimed:
        raise ValueError(
            f"{path}: the header promises {n_claimed:,} rows, but there are {n_read:,}"
        )
    if not words:
        raise ValueError(f"{path}: holds no vectors")
    if repeated:
        warnings.warn(
            f"{path}: {len(repeated):,} rows repeat a word, such as {repeated[0]!r}; "
            "the first vector of each is kept",
            stacklevel=3,
        )
    matrix = np.frombuffer(values, np.float32).reshape(-1, dim)
    bad_rows = np.flatnonzero(~np.isfinite(matrix.sum(axis=1, dtype=np.float64)))
    if len(bad_rows):
        word = list(words)[bad_rows[0]]
        raise ValueError(f"{path}, row {bad_rows[0] + 1}: {word!r} has a NaN or an infinity")
    return list(words), matrix


def _decode(word: bytes, encoding: str, errors: str) -> str:
    if len(word) > MAX_VECTOR_WORD_BYTES:
        raise _BadRow(f"a word is longer than {MAX_VECTOR_WORD_BYTES:,} bytes")
    try:
        return word.decode(encoding, errors)
    except UnicodeDecodeError:
        raise _BadRow(
            f"the word {word[:50]!r} is not {encoding}. If it is cut inside a character, pass "
            f'errors="replace" or errors="ignore"; else {_NAME_THE_ENCODING}'
        ) from None


def _read_line(file: BinaryIO) -> bytes:
    line = file.readline(MAX_ROW_BYTES)
    if len(line) == MAX_ROW_BYTES:
        raise _BadRow(f"a row is longer than {MAX_ROW_BYTES:,} bytes")
    return line


def _open_rows(file: BinaryIO) -> tuple[int | None, int, Iterator[Row]]:
    lines = iter(lambda: _read_line(file), b"")
    first = next((line for line in lines if line.strip()), b"").removeprefix(codecs.BOM_UTF8)
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _BadRow(f"this is UTF-16 text; {_NAME_THE_ENCODING}")
    if b"\r" in first.strip() and not first.endswith(b"\n"):
        raise _BadRow("its lines end in carriage returns alone; save it with line feeds")
    header = _HEADER.fullmatch(first)
    n_claimed, dim = map(int, header.groups()) if header else (None, len(first.split()) - 1)
    if dim is None or not 1 <= dim <= MAX_VECTOR_DIM:
        raise _BadRow(f"expected word2vec or GloVe vectors of 1 to {MAX_VECTOR_DIM:,} dimensions")
    if not header:
        return None, dim, _text_rows(chain([first], lines), dim)

    start = file.read(MAX_ROW_BYTES)
    if _is_binary(start, dim):
        return n_claimed, dim, _binary_rows(start, file, dim)
    return n_claimed, dim, _text_rows(chain((start + _read_line(file)).split(b"\n"), lines), dim)


def _is_binary(start: bytes, dim: int) -> bool:
    """In text the first row has numbers, even if too few. Raw floats all but never spell them."""
    after_word = re.sub(rb"^\s*\S*", b"", start, count=1)
    fields = after_word[: 4 * dim + 1024].partition(b"\n")[0].split()
    return sum(bool(_NUMBER.fullmatch(field)) for field in fields) < min(
        dim, max(2, len(fields) // 2)
    )


def _text_rows(lines: Iterator[bytes], dim: int) -> Iterator[Row]:
    for line in filter(bytes.strip, lines):
        word, *numbers = line.rsplit(None, dim)  # from the right, since a word may hold spaces
        if len(numbers) < dim:
            raise _BadRow(f"expected a word and {dim} numbers, and found {len(numbers)}")
        if _are_components(word.split()[1:]):
            raise _BadRow(f"expected a word and {dim} numbers, and found more")
        try:
            with np.errstate(over="ignore"):
                yield word, np.array(list(map(float, numbers)), np.float32).tobytes()
        except ValueError as error:
            raise _BadRow(f"expected a word and {dim} numbers: {error!s:.100}") from None


def _are_components(fields: list[bytes]) -> bool:
    """Whether these all look like components. "at 10" is a word, but "at 0.25" is a long row."""
    return bool(fields) and all(re.fullmatch(rb"-?\d+\.\d+(e[-+]?\d+)?", f) for f in fields)


def _binary_rows(buffer: bytes, file: BinaryIO, dim: int) -> Iterator[Row]:
    start = 0
    while True:
        space = buffer.find(b" ", start)
        end = space + 1 + 4 * dim
        if space >= 0 and end <= len(buffer):
            yield buffer[start:space].lstrip(b"\r\n"), buffer[space + 1 : end]
            start = end
        elif len(buffer) - start > MAX_ROW_BYTES:
            raise _BadRow(f"a row is longer than {MAX_ROW_BYTES:,} bytes")
        elif more := file.read(_BLOCK_BYTES):
            buffer, start = buffer[start:] + more, 0
        elif buffer[start:].strip():
            raise _BadRow("the file ends inside this row")
        else:
            return


def write_word2vec(
    path: StrPath, words: Sequence[str], matrix: Iterable[NDArray[np.float32]], binary: bool
) -> None:
    for word in words:
        if not word or _ASCII_SPACE.search(word):
            raise ValueError(f"word2vec files cannot hold the word {word!r}: it has white space")
        if len(word.encode()) > MAX_VECTOR_WORD_BYTES:
            raise ValueError(f"the word {word[:50]!r} has over {MAX_VECTOR_WORD_BYTES:,} bytes")
    rows = list(matrix)
    numbers = b" ".join([b"%.9g"] * len(rows[0]))  # nine digits give back the same float32
    with open_output(path) as file:
        file.write(b"%d %d\n" % (len(rows), len(rows[0])))
        for word, vector in zip(words, rows, strict=True):
            row = vector.tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(b"%s %s\n" % (word.encode(), row))
