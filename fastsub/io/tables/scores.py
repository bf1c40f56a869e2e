"""A number for each text: which column holds it, and its cells."""

import re
from collections.abc import Iterator
from typing import Any

from fastsub.io.tables.columns import candidate_columns
from fastsub.io.tables.examples import Examples, Stored
from fastsub.io.tables.exports import Export
from fastsub.io.tables.header import is_name
from fastsub.io.tables.layout import Key, plain
from fastsub.io.tables.numbers import NumberReader, is_empty, is_number
from fastsub.io.tables.records import Cells, Column, TabularFile

_ID_NAME = re.compile(r"(.* )?(id|idx|index)|unnamed: 0|index level 0|")
_NO_VALUE = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|", re.IGNORECASE)


def only_score_column(table: TabularFile, export: Export, text_at: Column) -> Key:
    """A column with any number in it could be the scores, with some bad cells."""
    others = [key for key in candidate_columns(table) if key != text_at]
    fields = (
        field
        for key in filter(export.may_be_label, others)
        for cell in table.sampled(key)
        for field in _numeric_fields(key, cell)
    )
    names = dict.fromkeys(fields)
    found = [key for key in names if not _ID_NAME.fullmatch(plain(str(key).rpartition(".")[2]))]
    if len(found) != 1:
        problem = f"any of {found!r:.200} could hold" if found else "no column holds"
        raise table.remarks.error(f"{problem} the scores; pass `score_column`")
    table.remarks.guess("score_column", found[0])
    return found[0]


def _numeric_fields(key: Key, cell: Any) -> Iterator[Key]:
    if isinstance(cell, dict):
        for name, inner in cell.items():
            yield from _numeric_fields(f"{key}.{name}", inner)
    elif is_number(cell):
        yield key


def check_header(table: TabularFile, score_at: Key) -> None:
    """Scores need not repeat, so a row of data and a header are harder to tell apart."""
    layout = table.remarks.layout
    if layout.header is not None or table.is_typed or isinstance(layout.label_column, str):
        return
    first = table.sample[0]
    if isinstance(score_at, str) and (is_number(score_at) or _NO_VALUE.fullmatch(score_at)):
        number = table.heading_end
    elif not table.has_names and _could_be_names(first.cells, score_at):
        number = first.number
    else:
        return
    problem = "this could be a header or a row of data; pass `header=True` or `header=False`"
    raise table.remarks.error(problem, number)


def _could_be_names(cells: Cells, score_at: Key) -> bool:
    if all(str(key) == cell for key, cell in cells.items()):  # as pandas names columns
        return True
    name = cells.get(score_at, "").strip()
    return all(map(is_name, cells.values())) and not (is_number(name) or _NO_VALUE.fullmatch(name))


def read_scores(examples: Examples, cells: Stored, export: Export) -> None:
    numbers = NumberReader(lambda: examples.kept(cells))
    name = f"the score in the column {examples.label_columns[0]!r:.40}"

    def parse(cell: Any) -> float | None:
        return (
            None if export.passes_over_unlabelled and is_empty(cell) else numbers.read(cell, name)
        )

    examples.relabel(examples.kept(cells), parse)
