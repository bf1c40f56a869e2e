"""A table of any format, as records that are read when they are used."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from fastsub.io.lines import take
from fastsub.io.tables.layout import Key
from fastsub.io.tables.remarks import Remarks

SAMPLE_ROWS = 1000
_COLUMNS_SHOWN = 30

Cells = dict[Any, Any]
Column = Key | Callable[[Cells], Any]  # or how to work a value out from the others


class Record(NamedTuple):
    number: int  # of its line, or whatever the format counts
    cells: Cells  # it may lack some columns, and an empty row lacks all
    size: int  # roughly, in characters

    def has(self, column: Key) -> bool:
        return column in self.cells or self.get(column) is not None

    def get(self, column: Column) -> Any:
        if column in self.cells:
            return self.cells[column]
        if isinstance(column, str):
            return find_field(self.cells, column)
        return column(self.cells) if callable(column) else None


class JsonRecord(Record):
    """One that stood by itself in its file, and not inside a wrapper."""

    source: str


@dataclass
class TabularFile:
    remarks: Remarks
    columns: list[Key]
    records: Iterator[Record]
    is_typed: bool = False  # as JSON is: a cell need not be a string, and may be null or missing
    n_sampled: int = SAMPLE_ROWS
    # If any are listed, a reader may leave the others out from then on.
    needed: list[Column] = field(default_factory=list)
    heading_end: int = 0  # the number of the last row of its titles and header
    has_spare: bool = False  # columns past `columns`, which are empty in the first rows
    class_names: dict[Key, list[Any]] = field(default_factory=dict)  # of columns that number them

    def __post_init__(self) -> None:
        first = take(self.records, self.n_sampled, attrgetter("size"))
        self.records = chain(first, self.records)
        self.sample = [record for record in first if record.cells]
        # JSON has no header to take them from.
        if not self.columns:
            self.columns = list({key: 0 for record in self.sample for key in record.cells})
            first_cells = self.sample[0].cells if self.sample else {}
            self.remarks.columns = describe_columns(self.columns + _inner_names(first_cells), {})

    @property
    def has_names(self) -> bool:
        return any(isinstance(column, str) for column in self.columns)

    def sampled(self, column: Column) -> list[Any]:
        return [record.get(column) for record in self.sample]

    def text_of(self, record: Record, column: Column) -> str | None:
        """An empty cell, or a null, is an empty text. `None` is a bad row, to be skipped."""
        text = record.get(column)
        if isinstance(text, str) or text is None:
            return text or ""
        self.remarks.bad_row(record.number, f"the text is {text!r:.40}, not a string")
        return None


def describe_columns(columns: list[Key], examples: Cells) -> str:
    shown = (
        f"{key} ({examples[key][:20]!r})" if key in examples else f"{key!r:.40}"
        for key in columns[:_COLUMNS_SHOWN]
    )
    return ", ".join(shown) + ", ..." * (len(columns) > _COLUMNS_SHOWN)


def _inner_names(cells: Cells) -> list[Key]:
    """The dotted names of the strings that are one level down."""
    objects = ((key, cell) for key, cell in cells.items() if isinstance(cell, dict))
    return [
        f"{key}.{name}" for key, inner in objects for name in inner if isinstance(inner[name], str)
    ]


def find_field(cells: Cells, names: str) -> Any:
    """The first value at any of these dotted names, which have commas between them."""
    for path in field_paths(names):
        value: Any = cells
        for part in path:
            value = value.get(part) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


@lru_cache(64)
def field_paths(names: str) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(tuple(name.strip().split(".")) for name in names.split(",")))


def objects_in(value: Any) -> list[Cells]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
