"""From rows of cells to a table: telling its header from its titles and its data."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, takewhile

from fastsub.io.lines import take
from fastsub.io.tables import semeval
from fastsub.io.tables.delimited import Row
from fastsub.io.tables.layout import Key, Layout, plain
from fastsub.io.tables.records import SAMPLE_ROWS, Column, Record, TabularFile, describe_columns
from fastsub.io.tables.remarks import Remarks

MAX_TITLE_ROWS = 20
_NAME = re.compile(r"[^\W\d][\w .#-]{0,39}|0|")  # pandas names an unnamed column 0
_NUMBER_START = re.compile(r"\s*[-+−]?\.?\d")


def is_name(cell: str) -> bool:
    return bool(_NAME.fullmatch(cell.strip())) and len(cell.split()) <= 3


def table_of_rows(rows: Iterator[Row], remarks: Remarks) -> TabularFile:
    first = take(rows, SAMPLE_ROWS, lambda row: sum(map(len, row.cells)))
    filled, rows = [row for row in first if row.cells], chain(first, rows)
    header = _find_header(filled, remarks)
    above = filled[: filled.index(header) + 1] if header else _titles(filled, remarks)
    below, last_above = filled[len(above) :], above[-1].number if above else 0
    columns: list[Key] = _column_names(header, below) if header else [*range(_usual_width(below))]
    # Files joined end to end repeat the header.
    repeat = header.cells if header and len(columns) > 1 else None
    rows = (row for row in rows if row.number > last_above and row.cells != repeat)
    if not header and semeval.is_original([row.cells for row in below]):
        rows = (row._replace(cells=semeval.restore(row.cells)) for row in rows)
    remarks.columns = describe_columns(columns, dict(enumerate(below[0].cells)) if below else {})
    has_spare = all(len(row.cells) <= len(columns) for row in below)
    width = _full_width(below) if has_spare else len(columns)
    records = _records(rows, columns, width, remarks)
    return TabularFile(
        remarks, columns, records, heading_end=last_above, has_spare=width > len(columns)
    )


def warn_of_a_hidden_header(table: TabularFile, text_column: Column) -> None:
    """If an early row is all names that never come again, over texts that mostly are not."""
    if table.remarks.layout.header is not None or table.has_names or len(table.sample) < 5:
        return
    rows = [Row(record.number, list(record.cells.values())) for record in table.sample]
    is_short = [is_name(text or "") for text in table.sampled(text_column)]
    for place, row in enumerate(rows[:3], 1):
        is_odd = all(map(is_name, row.cells)) and 10 * sum(is_short[place:]) < len(rows) - place
        if is_odd and not _is_data(row, rows[place:], table.remarks.layout):
            problem = f"{table.remarks.unit} {row.number} is taken for data"
            return table.remarks.warn(
                f"{problem}; if it is a header or a title, name a column, or pass `header=True`"
            )


def _records(
    rows: Iterator[Row], columns: list[Key], width: int, remarks: Remarks
) -> Iterator[Record]:
    """Past the columns, up to `width`, are those that were empty in the first rows."""
    keys, n_columns = [*columns, *range(len(columns), width)], len(columns)
    for number, cells, n_dropped in rows:
        if len(cells) > n_columns and len(cells) + n_dropped > width:
            remarks.bad_row(
                number,
                f"{len(cells)} columns, where others have {n_columns}; quote a text that holds "
                "the separator, or pass `separator` if another is meant",
            )
            continue
        if cells and n_dropped:
            cells = cells + [""] * min(n_dropped, n_columns - len(cells))
        yield Record(number, dict(zip(keys, cells, strict=False)), sum(map(len, cells)))


def _find_header(rows: list[Row], remarks: Remarks) -> Row | None:
    """Takes the first rows that are not empty."""
    layout = remarks.layout
    if layout.header is False or not rows:
        return None
    wanted = layout.text_column, layout.label_column, layout.group_column
    width = _usual_width(rows)
    given = {plain(name) for name in wanted if isinstance(name, str)}
    for place, row in enumerate(rows[:MAX_TITLE_ROWS]):
        is_named = given <= set(map(plain, row.cells)) if given else _is_usual(rows, place, layout)
        if is_named and (len(row.cells) > 1 or width == 1):
            if any(_is_data(above, rows[place + 1 :], layout) for above in rows[:place]):
                remarks.warn(
                    f"the rows above the header in {remarks.unit} {row.number} are skipped, though "
                    "they look like data; if it is no header, pass `header=False`"
                )
            elif not (given or layout.header or _has_usual_names(row, layout)):
                remarks.guess("header", True)
            return row
    first, *below = (row for row in rows if row.width >= min(2, width))
    if layout.header or given:
        return first
    if _heads_numbers(first, below):
        remarks.guess("header", True)
        return first
    return None


def _is_usual(rows: list[Row], place: int, layout: Layout) -> bool:
    """The more the rows above it look like data, the surer its names must be."""
    row, below = rows[place], rows[place + 1 :]
    names = set(map(plain, row.cells))
    has_text, has_label = names & {*layout.text_names}, names & {*layout.label_names}
    if layout.holds_words:
        return bool(has_text and has_label)
    if place and _is_data(row, rows, layout):
        return False
    if has_text and has_label:
        return True
    is_sure, are_names = bool(names & {*layout.text_names[:2]}), all(map(is_name, row.cells))
    as_wide = [above for above in rows[:place] if len(above.cells) >= len(row.cells)]
    if as_wide:
        is_likely = len(as_wide) <= 2 and len(row.cells) > 1 and is_sure and are_names
    else:
        is_likely = is_sure or (are_names and bool(has_text or names & {*layout.label_names[:3]}))
    return is_likely and not any(
        _is_data(candidate, below, layout) for candidate in [row, *as_wide]
    )


def _has_usual_names(row: Row, layout: Layout) -> bool:
    """A lone "message" or "review" may be a text, beside a label that no other row has."""
    return not {*layout.text_names[:4], *layout.label_names}.isdisjoint(map(plain, row.cells))


def _is_data(row: Row, others: list[Row], layout: Layout) -> bool:
    """Whether a cell of it comes again in its column, as a label does and a name does not."""
    return len(row.cells) > 1 and any(
        other.cells[place : place + 1] == [cell] and other.cells != row.cells
        for place, cell in enumerate(row.cells)
        if cell.strip() not in ("", "0") and plain(cell) not in layout.text_names
        for other in others
    )


def _heads_numbers(first: Row, below: list[Row]) -> bool:
    """Whether it is all names, one of them over a column of numbers or dates."""
    numeric = Counter(
        place for row in below for place, cell in enumerate(row.cells) if _NUMBER_START.match(cell)
    )
    columns = (cell for place, cell in enumerate(first.cells) if numeric[place] == len(below) > 1)
    return all(map(is_name, first.cells)) and any(cell.strip() != "0" for cell in columns)


def _titles(rows: list[Row], remarks: Remarks) -> list[Row]:
    """With no header, they are the first lines, if those alone have no separator."""
    titles = list(takewhile(lambda row: row.width == 1, rows[:MAX_TITLE_ROWS]))
    is_alone = len(titles) == sum(row.width == 1 for row in rows) < len(rows) - 1
    if not (titles and is_alone) or remarks.layout.header is False or remarks.layout.holds_words:
        return []
    remarks.warn(
        f"all up to {remarks.unit} {titles[-1].number} is skipped as a title; to keep it, pass "
        "`header=False`"
    )
    return titles


def _full_width(rows: list[Row]) -> int:
    """The least that is common: a longer row may have a separator in its text."""
    counts = Counter(row.width for row in rows)
    return min(
        (width for width, n in counts.items() if width > 1 and 10 * n > len(rows)), default=1
    )


def _usual_width(rows: list[Row]) -> int:
    return min(_full_width(rows), max((len(row.cells) for row in rows), default=1))


def _column_names(header: Row, below: list[Row]) -> list[Key]:
    """All distinct, with an empty or a numbered one for each column that has no name."""
    cells, first_cells = header.cells, {row.cells[0] for row in below}
    is_numbered = len(first_cells) == len(below) and all(map(str.isdecimal, first_cells))
    is_wider = {row.width for row in below} == {header.width + 1}
    if is_numbered and is_wider and any(len(row.cells) > header.width for row in below):
        cells = ["", *cells]  # R gives its row numbers no name
    n_unnamed = min(header.n_dropped, max((len(r.cells) for r in below), default=0) - len(cells))
    names: dict[Key, None] = {}
    for place, cell in enumerate(cells + [""] * n_unnamed):
        name = cell.strip()
        while name in names:
            name += f" {place}"
        names[name] = None
    return list(names)
