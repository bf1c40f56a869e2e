"""From rows of cells to a table of records."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from fastsub.io.lines import take
from fastsub.io.tables import semeval
from fastsub.io.tables.delimited import Row
from fastsub.io.tables.header import find_header, find_titles
from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import SAMPLE_ROWS, Record, TabularFile, describe_columns
from fastsub.io.tables.remarks import Remarks


def table_of_rows(rows: Iterator[Row], remarks: Remarks) -> TabularFile:
    first = take(rows, SAMPLE_ROWS, lambda row: sum(map(len, row.cells)))
    filled, rows = [row for row in first if row.cells], chain(first, rows)
    header = find_header(filled, _usual_width(filled), remarks)
    above = filled[: filled.index(header) + 1] if header else find_titles(filled, remarks)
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
