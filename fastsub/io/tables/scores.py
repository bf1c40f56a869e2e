"""A number for each text: which column holds it, and its cells."""

from collections.abc import Iterator
from typing import Any

from fastsub.io.tables.cells import names_ids
from fastsub.io.tables.columns import candidate_columns
from fastsub.io.tables.examples import Examples, Stored
from fastsub.io.tables.exports import Export
from fastsub.io.tables.layout import Key
from fastsub.io.tables.numbers import NumberReader, is_empty, is_number
from fastsub.io.tables.records import Column, TabularFile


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
    found = [key for key in names if not names_ids(key)]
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


def read_scores(examples: Examples, cells: Stored, export: Export) -> None:
    numbers = NumberReader(lambda: examples.kept(cells))
    name = f"the score in the column {examples.label_columns[0]!r:.40}"

    def parse(cell: Any) -> float | None:
        return (
            None if export.passes_over_unlabelled and is_empty(cell) else numbers.read(cell, name)
        )

    examples.relabel(examples.kept(cells), parse)
