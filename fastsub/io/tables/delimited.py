"""Rows of cells, from text separated by tabs, commas, semicolons, bars or spaces."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from fastsub._limits import MAX_COLUMNS
from fastsub.io.lines import SourceLines, is_full, look_ahead, take
from fastsub.io.results import has_apostrophes, without_apostrophe
from fastsub.io.tables import weka
from fastsub.io.tables.records import SAMPLE_ROWS
from fastsub.io.tables.remarks import Remarks
from fastsub.io.tables.separators import allow_long_cells, find_separator

_MAX_READINGS = 10  # of an average line, in looking for the rows after bad quotes
_EXCEL_HINT = re.compile(r"sep=.")
# What a writer that quotes would produce, and what follows it.
_TAB_CELL = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|[^"\t\r\n]*)(?:[\t\n]|\Z)')
_OPEN_CELL = re.compile(r'"[^"]*(?:""[^"]*)*')
_QUOTED_NAMES = re.compile(r'"[\w .]*"(\t"[\w .]+")+')
_ROW_INSIDE = re.compile(r"\A[^\t\n]*\t[^\n]*\n|\n[^\s][^\t\n]*\t")


class Row(NamedTuple):
    number: int  # of the line on which it starts
    cells: list[str]
    n_dropped: int = 0  # empty cells, from its end

    @property
    def width(self) -> int:
        return len(self.cells) + self.n_dropped


def trimmed_row(number: int, cells: list[str], remarks: Remarks) -> Row:
    width = len(cells)
    while cells and not cells[-1].strip():
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise remarks.error(f"has more than {MAX_COLUMNS:,} columns", number)
    return Row(number, cells, width - len(cells))


def split_rows(
    lines: Iterator[str], form: str, remarks: Remarks, sources: SourceLines | None = None
) -> Iterator[Row]:
    allow_long_cells()
    layout = remarks.layout
    separator = layout.separator or ("\t" if layout.format == "tsv" else None)
    sample, lines = look_ahead(lines)
    if sample and _EXCEL_HINT.fullmatch(sample[0]):
        sample, lines = sample[1:], chain([""], islice(lines, 1, None))
    if not layout.holds_words and sample and sample[0].strip(' "').casefold() in layout.text_names:
        separator = separator or "\t"  # it heads the only column
    separator = separator or find_separator(sample, form, remarks)
    rows: Iterator[tuple[int, list[str]]]
    are_lines = False  # whatever line breaks their cells hold
    if separator == " " and layout.holds_words:
        rows = enumerate((re.findall("[^ \t]+", line) for line in lines), 1)
    elif separator == "\t":
        rows = _unprotected(_tab_rows(lines, remarks))
    elif separator == "," and not layout.holds_words and weka.is_quoted_so(sample):
        rows, are_lines = weka.split_rows(lines, remarks), True
    else:
        rows = _unprotected(_quoted_rows(lines, separator, 1, remarks))
    if sources:
        rows, sources.separator = _noting_shapes(rows, sources, are_lines), separator
    return (trimmed_row(number, cells, remarks) for number, cells in rows)


def _unprotected(rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """Takes off the apostrophes that keep cells from being formulas, if the first rows have all."""
    first = take(rows, SAMPLE_ROWS, lambda row: sum(map(len, row[1])))
    is_protected = has_apostrophes(cell for _, cells in first for cell in cells)
    for number, cells in chain(first, rows):
        may_have_one = is_protected and "'" in "".join(cells)
        yield number, list(map(without_apostrophe, cells)) if may_have_one else cells


def _noting_shapes(
    rows: Iterator[tuple[int, list[str]]], sources: SourceLines, are_lines: bool
) -> Iterator[tuple[int, list[str]]]:
    for number, cells in rows:
        if not are_lines and (n_breaks := sum(cell.count("\n") for cell in cells)):
            sources.last_lines[number] = number + n_breaks
        sources.widths[number] = len(cells)
        yield number, cells


def _tab_rows(lines: Iterator[str], remarks: Remarks) -> Iterator[tuple[int, list[str]]]:
    """In most tab-separated tweets a quote is just a character, but spreadsheets quote cells. The
    lines from the first quote on show which it is."""
    for number, line in enumerate(lines, 1):
        if '"' in line:
            sample, rest = look_ahead(chain([line], lines))
            has_quoted_header = number == 1 and _QUOTED_NAMES.fullmatch(line)
            if has_quoted_header or _is_quoted_by_a_program("\n".join(sample), is_full(sample)):
                yield from _quoted_rows(rest, "\t", number, remarks)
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


def _quoted_rows(
    lines: Iterator[str], separator: str, number: int, remarks: Remarks
) -> Iterator[tuple[int, list[str]]]:
    """If a row with a bad quote is skipped, the lines that it swallowed are read again."""
    again, in_row, n_again, farthest = deque[str](), list[str](), 0, 0

    def ended_lines() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            in_row.append(line)
            yield f"{line}\n"

    while True:
        try:
            for cells in csv.reader(
                ended_lines(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                yield number, cells
                number += len(in_row)
                in_row.clear()
            return
        except csv.Error as error:
            cause = str(error).partition(" - ")[0]  # the rest is advice for programmers
        problem = (
            f'a cell is not quoted properly ({cause}); one that holds a line break or a " must be '
            'quoted, with the " doubled'
        )
        remarks.bad_row(number, problem)
        n_again, farthest = n_again + len(in_row), max(farthest, number + len(in_row))
        if n_again > _MAX_READINGS * farthest:
            raise remarks.error(problem, number)
        again.extendleft(reversed(in_row[1:]))
        number += 1
        in_row.clear()
