"""Several labels for a text: in one cell, or in a column of 0 and 1 for each."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from fastsub.io.header import Key
from fastsub.io.table import Record, Table

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "yes"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", ""], False),
}
_USUAL_SEPARATORS = ",;|"
_PRINTED_LIST = re.compile(r"\[(.*)\]|[({](['\"].*)[)}]", re.S)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def split_cell(cell: Any, separator: str | None) -> list[Any]:
    """A list as Python, NumPy or JSON prints it loses its brackets and quotes."""
    if isinstance(cell, list):
        return cell
    if not (separator and isinstance(cell, str)):
        return [] if separator and cell is None else [cell]
    if printed := _PRINTED_LIST.fullmatch(cell.strip()):
        cell = printed[1] or printed[2] or ""
        if _QUOTED.match(cell):
            return [single or double for single, double in _QUOTED.findall(cell)]
    return list(filter(str.strip, cell.split(separator)))


def find_separator(labels: Iterable[Any]) -> tuple[str, str] | None:
    """A label that seems to be a list of other labels, and what separates those."""
    names = dict.fromkeys(label for label in labels if isinstance(label, str))
    for separator in _USUAL_SEPARATORS:
        lists = {name: [part.strip() for part in split_cell(name, separator)] for name in names}
        alone = {parts[0] for parts in lists.values() if len(parts) == 1}
        for name, parts in lists.items():
            if len(parts) > 1 and alone.intersection(parts):
                return name, separator
    return None


def flag_of(cell: Any) -> bool | None:
    """`None` if the cell is no kind of 0 or 1. An empty one is 0."""
    return _FLAGS.get("" if cell is None else str(cell).strip().lower())


def flagged_labels(table: Table, record: Record, columns: Sequence[Key]) -> list[str]:
    """A JSON record may leave out the labels that it lacks, but a row may not be short."""
    flags = {column: flag_of(record.get(column)) for column in columns}
    for column, flag in flags.items():
        if flag is None or not (table.is_json or record.has(column)):
            raise ValueError(
                f"{table.path}, line {record.line}: the column {column!r} has "
                f"{record.get(column)!r:.40}, where 0 or 1 is expected"
            )
    return [str(column) for column, flag in flags.items() if flag]
