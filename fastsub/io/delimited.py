"""Rows of cells, from text separated by tabs, commas, semicolons, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from fastsub._limits import MAX_COLUMNS, MAX_LINE_CHARACTERS
from fastsub.io.atomic import StrPath
from fastsub.io.lines import is_full, look_ahead

_SAMPLE_ROWS = 500
_EXCEL_HINT = re.compile(r"sep=.")
# What a writer that quotes would produce, and what follows it.
_TAB_CELL = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|[^"\t\r\n]*)(?:[\t\n]|\Z)')
_OPEN_CELL = re.compile(r'"[^"]*(?:""[^"]*)*')
_QUOTED_NAMES = re.compile(r'"[\w .]*"(\t"[\w .]+")+')
_ROW_INSIDE = re.compile(r"\A[^\t\n]*\t[^\n]*\n|\n[^\s][^\t\n]*\t")


class Row(NamedTuple):
    line: int
    cells: list[str]
    n_dropped: int = 0  # empty cells, from its end


def split_rows(
    path: StrPath,
    lines: Iterator[str],
    *,
    at_spaces: bool = False,
    lone_names: Container[str] = (),
) -> Iterator[Row]:
    """Every row, without the empty cells at its end.

    `at_spaces` allows spaces as the separator. A first line that is one of `lone_names` heads the
    only column.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    sample, lines = look_ahead(lines)
    if sample and _EXCEL_HINT.fullmatch(sample[0]):
        sample, lines = sample[1:], chain([""], islice(lines, 1, None))
    is_one_column = sample and sample[0].strip(' "').casefold() in lone_names
    separator = "\t" if is_one_column else _find_separator(sample, at_spaces)
    rows: Iterator[tuple[int, list[str]]]
    if separator == " ":
        rows = enumerate((re.findall("[^ \t]+", line) for line in lines), 1)
    else:
        rows = _tab_rows(path, lines) if separator == "\t" else _parse(path, lines, separator, 1)
    for line, cells in rows:
        width = len(cells)
        while cells and not cells[-1].strip():
            cells.pop()
        if len(cells) > MAX_COLUMNS:
            raise ValueError(f"{path}, line {line}: has more than {MAX_COLUMNS:,} columns")
        yield Row(line, cells, width - len(cells))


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


def _tab_rows(path: StrPath, lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """In most tab-separated tweets a quote is just a character, but spreadsheets quote cells. The
    lines from the first quote on show which it is."""
    for number, line in enumerate(lines, 1):
        if '"' in line:
            sample, rest = look_ahead(chain([line], lines))
            has_quoted_header = number == 1 and _QUOTED_NAMES.fullmatch(line)
            if has_quoted_header or _is_quoted_by_a_program("\n".join(sample), is_full(sample)):
                yield from _parse(path, rest, "\t", number)
            else:
                yield from enumerate((plain.split("\t") for plain in rest), number)
            return
        yield number, line.split("\t")


def _is_quoted_by_a_program(text: str, may_be_cut: bool) -> bool:
    at = 0
    while at < len(text):
        if not (cell := _TAB_CELL.match(text, at)):
            return may_be_cut and at > len(text) // 2 and bool(_OPEN_CELL.fullmatch(text, at))
        # Two stray quotes, in neighbouring cells or some rows apart, would look like one cell.
        if cell[1] and (cell[1] == "\t" or _ROW_INSIDE.search(cell[1])):
            return False
        at = cell.end()
    return True


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    ended = (f"{line}\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _parse(
    path: StrPath, lines: Iterator[str], separator: str, first: int
) -> Iterator[tuple[int, list[str]]]:
    reader, line = _reader(lines, separator, strict=True), first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        problem = str(error).partition(" - ")[0]  # the rest is advice for programmers
        raise ValueError(
            f"{path}, line {line}: a cell is not quoted properly ({problem}); one that holds a "
            'line break or a " must be quoted, with the " doubled'
        ) from None
