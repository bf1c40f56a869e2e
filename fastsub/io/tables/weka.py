"""CSV that is quoted with apostrophes, as Weka and some databases write it."""

import re
from collections.abc import Iterator

from fastsub.io.tables.remarks import Remarks

_CELL = re.compile(r""", *(?:'((?:[^'\\]|\\.|'')*)'|(?![ '"])([^,]*))(?=,|\Z)""")
_ESCAPE = re.compile(r"""\\([\\'"%ntr]|u001E)|'(')""")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "u001E": "\x1e"}


def is_quoted_so(lines: list[str]) -> bool:
    """Every line must fit, and the quotes be needed: a text may be in apostrophes by itself."""
    if not any(line.startswith("'") or ",'" in line or ", '" in line for line in lines):
        return False
    rows = list(map(_cells, lines))
    if None in rows or len({len(row) for row in rows if row and row[1:]}) != 1:
        return False
    cells = [cell for row in rows if row and row[1:] for cell in row]
    n_quoted, n_bare = (sum(" " in (cell[group] or "") for cell in cells) for group in (1, 2))
    return n_quoted > n_bare or any("," in (cell[1] or "") for cell in cells)


def split_rows(lines: Iterator[str], remarks: Remarks) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        if (cells := _cells(line)) is None:
            remarks.bad_row(number, "its cells are not quoted with apostrophes, as the others are")
        else:
            yield number, list(map(_value, cells))


def _value(cell: re.Match[str]) -> str:
    """A bare question mark stands for no value."""
    return "" if cell[2] == "?" else cell[2] or _ESCAPE.sub(_unescaped, cell[1] or "")


def _cells(line: str) -> list[re.Match[str]] | None:
    """`None` if the line does not fit."""
    line, at, cells = f",{line}", 0, []
    while at < len(line):
        if not (cell := _CELL.match(line, at)):
            return None
        cells.append(cell)
        at = cell.end()
    return cells


def _unescaped(escape: re.Match[str]) -> str:
    return _CONTROLS.get(escape[1], escape[1] or escape[2])
