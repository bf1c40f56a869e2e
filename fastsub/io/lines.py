"""Text files, read a line at a time."""

import io
import re
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any, BinaryIO, TypeVar

from fastsub._limits import MAX_LINE_CHARACTERS
from fastsub.io.atomic import StrPath
from fastsub.io.streams import check_is_text, open_bytes, reading, wrong_encoding

Item = TypeVar("Item")

_SAMPLE_CHARACTERS = 1 << 22
_COST_OF_A_LINE = 16  # so that empty ones fill a sample too
LINES_CHECKED = 3


class SourceLines:
    """The lines that a reader has passed, as they stood, until their rows are taken."""

    def __init__(self) -> None:
        self.lines = deque[tuple[int, str]]()  # each with its number
        self.last_lines: dict[int, int] = {}  # of the rows that have several, by their first
        self.widths: dict[int, int] = {}  # of a table's rows, in cells
        self.separator, self.heading, self.heading_width = ",", "", 0

    def take_next(self) -> str:
        number, line = self.lines.popleft()
        self.widths.pop(number, None)
        return line

    def take(self, number: int) -> str:
        """The row that starts on this line. Any lines before it are dropped."""
        self.take_up_to(number - 1)
        return self.take_up_to(number)

    def take_up_to(self, number: int) -> str:
        """All that is left, to the end of the row that starts on this line."""
        taken, last = [], self.last_lines.pop(number, number)
        while self.lines and self.lines[0][0] <= last:
            taken.append(self.take_next())
        return "".join(taken)


def open_lines(path: StrPath, encoding: str) -> "closing[Generator[str, None, None]]":
    def lines() -> Generator[str, None, None]:
        with reading(path, encoding), open_bytes(path) as file:
            yield from read_lines(file, path, encoding)

    return closing(lines())


def read_lines(
    file: BinaryIO,
    path: StrPath,
    encoding: str,
    sources: SourceLines | None = None,
    n_before: int = 0,
) -> Iterator[str]:
    """Lines without their ends or byte order marks, in constant memory. It closes the file.

    Unlike `str.splitlines`, this keeps U+0085, U+2028 and a stray carriage return in a line.
    """
    number = n_before
    with io.TextIOWrapper(file, encoding, newline="\n") as text:
        try:
            lines = iter(lambda: text.readline(MAX_LINE_CHARACTERS), "")
            for number, line in enumerate(lines, n_before + 1):
                if number <= LINES_CHECKED:
                    check_is_text(path, line[:4096].encode(errors="replace"), encoding)
                if len(line) == MAX_LINE_CHARACTERS:
                    limit = f"{MAX_LINE_CHARACTERS:,} characters"
                    raise ValueError(f"{path}, line {number}: a line must be under {limit}")
                if number == 1 and not line.endswith("\n"):  # then carriage returns end lines
                    if sources:
                        sources.lines += enumerate(re.findall("[^\r]*\r|[^\r]+", line), 1)
                    yield from line.removeprefix("\ufeff").removesuffix("\r").split("\r")
                else:
                    if sources:
                        sources.lines.append((number, line))
                    yield line.rstrip("\r\n").removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            if not number:
                check_is_text(path, error.object, encoding)
            place = number + 1 + error.object.count(b"\n", 0, error.start)
            raise wrong_encoding(f"{path}, line {place}", encoding) from error


def take(items: Iterator[Item], n_items: int, size_of: Callable[[Any], int] = len) -> list[Item]:
    """That many, or as few as fill a few megabytes."""
    taken, size = [], 0
    for item in islice(items, n_items):
        taken.append(item)
        if (size := size + size_of(item) + _COST_OF_A_LINE) >= _SAMPLE_CHARACTERS:
            break
    return taken


def look_ahead(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """The first few megabytes, to tell the layout by, and all the lines again."""
    sample = take(lines, _SAMPLE_CHARACTERS)
    return sample, chain(sample, lines)


def is_full(sample: list[str]) -> bool:
    """Whether more lines may follow it."""
    return sum(map(len, sample)) + _COST_OF_A_LINE * len(sample) >= _SAMPLE_CHARACTERS
