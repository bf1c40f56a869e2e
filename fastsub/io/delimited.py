"""Rows of cells, from text separated by tabs, commas, semicolons, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from fastsub._limits import MAX_COLUMNS, MAX_LINE_CHARACTERS
from fastsub.io.atomic import StrPath
from fastsub.io.lines import SAMPLE_CHARACTERS, look_ahead

_SAMPLE_ROWS = 500
_EXCEL_HINT = re.compile(r"sep=.")
# What a writer that quotes would produce, and what follows it.
_TAB_CELL = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|[^"\t\r\n]*)(?:[\t\n]|\Z)')


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(path: StrPath, lines: Iterator[str], *, at_spaces: bool = False) -> Iterator[Row]:
    """Every row, without the empty cells at its end. `at_spaces` allows spaces as the separator."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    sample, lines = look_ahead(lines)
    if sample and _EXCEL_HINT.fullmatch(sample[0]):
        sample, lines = sample[1:], chain([""], islice(lines, 1, None))
    separator = _find_separator(sample, at_spaces)
    rows: Iterator[Row]
    if separator == " ":
        rows = (Row(n, re.findall("[^ \t]+", line)) for n, line in enumerate(lines, 1))
    elif separator == "\t" and not _is_quoted_by_a_program("\n".join(sample)):
        rows = (Row(n, line.split("\t")) for n, line in enumerate(lines, 1))
    else:
        rows = _parse(path, lines, separator)
    for row in rows:
        while row.cells and not row.cells[-1].strip():
            row.cells.pop()
        if len(row.cells) > MAX_COLUMNS:
            raise ValueError(f"{path}, line {row.line}: has more than {MAX_COLUMNS:,} columns")
        yield row


def _find_separator(sample: list[str], at_spaces: bool) -> str:
    """A file of one column counts as separated by tabs."""
    lines = list(islice(filter(str.strip, sample), _SAMPLE_ROWS))
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"
    cuts = {mark: _cut(lines, mark) for mark in ",;|"}
    best = max(cuts, key=lambda mark: _regularity(cuts[mark]))
    if at_spaces and 2 * sum(f"{best} " in line for line in lines) < len(lines):
        by_spaces = [re.findall("[^ ]+", line) for line in lines]
        if _regularity(by_spaces)[0] >= _regularity(cuts[best])[0]:
            return " "
    return best if 2 * sum(len(row) > 1 for row in cuts[best]) >= len(cuts[best]) else "\t"


def _cut(lines: list[str], mark: str) -> list[list[str]]:
    return list(_reader((re.sub("[\r\0]", " ", line) for line in lines), mark, strict=False))


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows are cut to one width; in a tie, how few values some column has."""
    rows = [row for row in rows if len(row) > 1]
    if not rows:
        return 0, 0
    width, n_rows = Counter(map(len, rows)).most_common(1)[0]
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return n_rows, -min(len(set(column)) for column in columns)


def _is_quoted_by_a_program(text: str) -> bool:
    """In most tab-separated tweets a quote is just a character, but spreadsheets quote cells."""
    if '"' not in text:
        return False
    at = 0
    while at < min(len(text), SAMPLE_CHARACTERS // 8):  # a sample may end inside a cell
        cell = _TAB_CELL.match(text, at)
        inside = (cell and cell[1]) or ""
        # Two stray quotes, in neighbouring cells or some rows apart, would look like one cell.
        if not cell or inside == "\t" or ("\t" in inside and "\n" in inside):
            return False
        at = cell.end()
    return True


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    ended = (f"{line}\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _parse(path: StrPath, lines: Iterator[str], separator: str) -> Iterator[Row]:
    reader, line = _reader(lines, separator, strict=True), 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}: a cell is not quoted properly ({error}); one that holds a "
            'line break or a " must be quoted, with the " doubled'
        ) from None
