"""Telling a table's header from its titles and its data, and naming its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fastsub.io.delimited import Row

# Usual names of the two columns, the surest first.
TEXT_NAMES = (
    *("text", "tweet", "tweet text", "full text", "sentence"),
    *("message", "content", "review", "comment", "body"),
)
LABEL_NAMES = ("label", "labels", "sentiment", "class", "polarity", "category")

MAX_TITLE_ROWS = 20
_NAME = re.compile(r"[^\W\d][\w .#-]{0,39}|0|")  # pandas names an unnamed column 0

Key = str | int  # a column's name or, where there is no header, its position


class Layout(NamedTuple):
    """What the user said of a table, and what its kind of data says."""

    text_column: Key | None = None
    label_column: Key | None = None
    header: bool | None = None
    text_names: Sequence[str] = TEXT_NAMES
    label_names: Sequence[str] = LABEL_NAMES
    holds_words: bool = False  # then a cell of data may well be a usual name


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def is_name(cell: str) -> bool:
    return bool(_NAME.fullmatch(cell.strip())) and len(cell.split()) <= 3


def find_header(rows: list[Row], layout: Layout) -> Row | None:
    """Takes the first rows that are not empty."""
    if layout.header is False or not rows:
        return None
    wanted, width = (layout.text_column, layout.label_column), usual_width(rows)
    given = {plain(name) for name in wanted if isinstance(name, str)}
    for place, row in enumerate(rows[:MAX_TITLE_ROWS]):
        is_named = given <= set(map(plain, row.cells)) if given else _is_usual(rows, place, layout)
        if is_named and (len(row.cells) > 1 or width == 1):
            return row
    first, *below = (row for row in rows if len(row.cells) + row.n_dropped >= min(2, width))
    return first if layout.header or given or _heads_numbers(first, below) else None


def _is_usual(rows: list[Row], place: int, layout: Layout) -> bool:
    """The more the rows above it look like data, the surer its names must be."""
    cells = rows[place].cells
    names = set(map(plain, cells))
    has_text, has_label = names & {*layout.text_names}, names & {*layout.label_names}
    if (has_text and has_label) or layout.holds_words:
        return bool(has_text and has_label)
    is_sure, are_names = bool(names & {*layout.text_names[:2]}), all(map(is_name, cells))
    n_as_wide = sum(len(row.cells) >= len(cells) for row in rows[:place])
    if n_as_wide == 0:
        return is_sure or (are_names and bool(has_text or names & {*layout.label_names[:3]}))
    return n_as_wide <= 2 and len(cells) > 1 and is_sure and are_names


def _heads_numbers(first: Row, below: list[Row]) -> bool:
    """Whether it is all names, one of them over a column of numbers or dates."""
    numeric = Counter(
        place for row in below for place, cell in enumerate(row.cells) if cell.strip()[:1].isdigit()
    )
    columns = (cell for place, cell in enumerate(first.cells) if numeric[place] == len(below) > 1)
    return all(map(is_name, first.cells)) and any(cell.strip() != "0" for cell in columns)


def usual_width(rows: list[Row]) -> int:
    """The least that is common: a longer row may have a separator in its text."""
    counts = Counter(len(row.cells) + row.n_dropped for row in rows)
    widths = [width for width, n in counts.items() if width > 1 and 10 * n > len(rows)]
    return min(min(widths, default=1), max((len(row.cells) for row in rows), default=1))


def column_names(header: Row, below: list[Row]) -> list[Key]:
    """All distinct, with an empty or a numbered one for each column that has no name."""
    cells, widths = header.cells, {len(row.cells) + row.n_dropped for row in below}
    first_cells = {row.cells[0] for row in below}
    is_numbered = len(first_cells) == len(below) and all(map(str.isdecimal, first_cells))
    if is_numbered and widths == {len(cells) + header.n_dropped + 1}:
        cells = ["", *cells]  # R gives its row numbers no name
    n_unnamed = min(header.n_dropped, max((len(r.cells) for r in below), default=0) - len(cells))
    names: dict[Key, None] = {}
    for place, cell in enumerate(cells + [""] * n_unnamed):
        name = cell.strip()
        while name in names:
            name += f" {place}"
        names[name] = None
    return list(names)
