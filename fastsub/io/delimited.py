"""Rows of cells, from text separated by tabs, commas, semicolons or bars."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from fastsub.io.atomic import StrPath
from fastsub.io.streams import split_lines

_SAMPLE_ROWS = 500
_MAX_CELL_CHARACTERS = 1 << 24
_EXCEL_HINT = re.compile(r"sep=.\r?(?=\n)")

# What a writer that quotes would produce. No quoted cell may hold a tab: two stray quotes, some
# rows apart, would look like one.
_TAB_CELL = r'(?:"[^"\t]*(?:""[^"\t]*)*"|[^"\t\r\n]*)'
_QUOTED_TAB_ROW = re.compile(rf"(?:{_TAB_CELL}\t)*{_TAB_CELL}(?:\r?\n|\Z)")


class Row(NamedTuple):
    line: int
    cells: list[Any]


def read_rows(path: StrPath, text: str) -> list[Row]:
    """Every row that is not empty, without the empty cells at its end."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    lines = split_lines(text)
    sample = list(islice(filter(str.strip, lines), _SAMPLE_ROWS))
    if 2 * sum("\t" in line for line in sample) < len(sample):
        rows = _parse(path, text, max(",;|\t", key=lambda mark: _regularity(text, mark)))
    elif _is_quoted_by_a_program(text):
        rows = _parse(path, text, "\t")
    else:
        rows = [Row(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    for row in rows:
        while row.cells and not row.cells[-1].strip():
            row.cells.pop()
    return [row for row in rows if row.cells]


def _is_quoted_by_a_program(text: str) -> bool:
    """In most tab-separated tweets a quote is just a character, but spreadsheets quote cells."""
    at = 0
    while at < len(text) and (row := _QUOTED_TAB_ROW.match(text, at)):
        at = row.end()
    return at == len(text)


def _reader(text: str, delimiter: str, strict: bool) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows a delimiter cuts to one width; in a tie, how few values some column has."""
    sample = _reader(text[:_MAX_CELL_CHARACTERS].replace("\0", " "), delimiter, strict=False)
    rows = [row for row in islice(sample, _SAMPLE_ROWS) if len(row) > 1]
    if not rows:
        return 0, 0
    width, n_rows = Counter(map(len, rows)).most_common(1)[0]
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return n_rows, -min(len(set(column)) for column in columns)


def _parse(path: StrPath, text: str, delimiter: str) -> list[Row]:
    reader = _reader(text, delimiter, strict=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}: a quoted cell is not closed properly ({error}); "
            'a " inside one must be doubled'
        ) from None
    return rows
