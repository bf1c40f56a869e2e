"""The rows of one table that have texts, with only the columns that may matter."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from fastsub.io.spool import SpooledList
from fastsub.io.tables.exports import Export
from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import Column, TabularFile
from fastsub.io.tables.remarks import Remarks

Stored: TypeAlias = list[Any] | SpooledList
NewList = Callable[[], Stored]

ABSENT = ...  # where a record lacks a cell, which is worse than an empty one
TOTAL = r"(grand |sub-?)?totals?:?|sum:?|count:?"

_SUMMARY = re.compile(rf"{TOTAL}|(average|mean|median):?", re.IGNORECASE)
_LONGEST_SUMMARY = len("grand totals:")
_SHARED_CELLS, _LONGEST_SHARED = 4096, 100


class BadCell(ValueError):
    """Its row is an error, or is skipped if the user asked for that."""


class AmbiguousCell(ValueError):
    """Never skipped: the rows that remained would be no fair sample."""


@dataclass
class Examples:
    remarks: Remarks
    # Of every row that was read. `kept` picks from these.
    texts: Stored
    has_text: bytearray = field(default_factory=bytearray)
    groups: list[str | None] = field(default_factory=list)  # empty, unless a column is named
    summaries: set[int] = field(default_factory=set)  # the places of rows such as "Total"
    # Of the rows that are kept.
    places: Sequence[int] = ()
    numbers: Sequence[int] = ()
    labels: list[Any] = field(default_factory=list)  # a tuple, dict or float; `None` is dropped

    label_columns: Sequence[Key] = ()
    is_column_a_class: bool = False
    has_lists: bool = False
    has_decimals: bool = False  # in a row of 0 and 1, as in "1.0000"

    def kept(self, items: Iterable[Any]) -> Iterator[Any]:
        is_kept = np.zeros(len(self.texts), bool)
        is_kept[np.asarray(self.places, np.int64)] = True
        return compress(items, is_kept.tobytes())

    def text(self, row: int) -> str:
        return str(self.texts[self.places[row]])

    def relabel(self, cells: Iterable[Any], parse: Callable[[Any], Any]) -> None:
        """Takes a cell for each row that is kept. `parse` gives `None` if it is unlabelled."""
        for row, (number, cell) in enumerate(zip(self.numbers, cells, strict=True)):
            label, problem = None, None
            try:
                label = parse(cell)
            except (BadCell, AmbiguousCell) as error:
                problem = error
            if isinstance(problem, AmbiguousCell):
                raise self.remarks.error(str(problem), number)
            if problem:
                self.remarks.bad_row(number, str(problem))
            elif label is None:
                self.remarks.skip(number, "unlabelled")
            self.labels[row] = label
        self.drop_unlabelled()

    def drop_unlabelled(self) -> None:
        if None in self.labels:
            is_kept = [label is not None for label in self.labels]
            self.places = array("q", compress(self.places, is_kept))
            self.numbers = array("q", compress(self.numbers, is_kept))
            self.labels = list(compress(self.labels, is_kept))


def gather(
    table: TabularFile,
    export: Export,
    text_at: Column,
    group_at: Key | None,
    keys: list[Key],
    new_list: NewList,
) -> tuple[Examples, dict[Key, Stored]]:
    """Reads the table to its end. The examples have no labels yet."""
    examples, numbers = Examples(table.remarks, new_list()), array("q")
    columns = {key: new_list() for key in keys}
    table.needed += [text_at, *keys, *export.needed, *([] if group_at is None else [group_at])]
    shared = lru_cache(_SHARED_CELLS)(str)  # a million rows need no million copies of "positive"
    groups: dict[str | None, str | None] = {}
    for record in table.records:
        if not (cells := record.cells):
            continue
        if not export.counts(cells):
            table.remarks.skip(record.number, "rejected or ignored")
        elif table.is_typed and record.get(text_at) is None:
            table.remarks.bad_row(record.number, "the text is missing")
        elif isinstance(group := None if group_at is None else record.get(group_at), (dict, list)):
            table.remarks.bad_row(record.number, f"the group is {group!r:.40}, not one value")
        elif (text := table.text_of(record, text_at)) is not None:
            examples.texts.append(text := text.strip())
            examples.has_text.append(bool(text))
            may_be_summary = len(text) <= _LONGEST_SUMMARY and not table.is_typed
            if may_be_summary and any(map(_is_summary, [text] if text else cells.values())):
                examples.summaries.add(len(numbers))
            numbers.append(record.number)
            if group_at is not None:
                examples.groups.append(groups.setdefault(name := group_name(group), name))
            for key, column in columns.items():
                cell = record.get(key) if record.has(key) else ABSENT
                is_short = type(cell) is str and len(cell) <= _LONGEST_SHARED
                column.append(shared(cell) if is_short else cell)
    examples.places, examples.numbers = range(len(numbers)), numbers
    examples.labels = [()] * len(numbers)
    return examples, columns


def _is_summary(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SUMMARY.fullmatch(cell.strip()))


def group_name(cell: Any) -> str | None:
    """A string, so that an author's number is one group whichever format a file is in."""
    if cell is None or cell != cell:
        return None
    is_whole = isinstance(cell, float) and cell.is_integer()  # pandas' ids, if one is missing
    return str(int(cell) if is_whole else cell).strip() or None
