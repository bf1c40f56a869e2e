"""Which column holds the labels, or which columns hold a flag for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fastsub.io.tables.cells import Contents, Kind, names_ids
from fastsub.io.tables.columns import candidate_columns, given_column, named_columns, only_one
from fastsub.io.tables.examples import ABSENT, Stored
from fastsub.io.tables.exports import Export
from fastsub.io.tables.label_lists import flag_of
from fastsub.io.tables.layout import VAGUE_LABEL_NAMES, Key, plain
from fastsub.io.tables.numbers import is_number
from fastsub.io.tables.records import TabularFile

_FEW_ROWS = 20  # in fewer, one label that recurs is as much as can be asked
_TOO_FEW_ROWS = 4  # in these, none need recur
_MANY_CLASSES = 300
_NAMES_OF_SOURCES = ("user", "username", "user name", "screen name", "author", "name", "file")
_OF_LANGUAGES = ("lang", "language")


def named_label_column(table: TabularFile, export: Export) -> Key | None:
    """The one that the user named, or the export, or that has a usual name."""
    layout = table.remarks.layout
    given = given_column(table, "label_column", layout.label_column)
    if given is not None or export.label_column is not None:
        return export.label_column if given is None else given
    text = given_column(table, layout.text_option, layout.text_column)
    others = [key for key in candidate_columns(table) if key != text and export.may_be_label(key)]
    if not (named := named_columns(others, layout.label_names)):
        return None
    if export.has_imported_columns:
        rivals = [key for key in others if _may_be_answers(Contents(table.sampled(key)))]
    elif sure := named_columns(others, layout.label_names[:2]):
        named, rivals = sure, []
    else:
        rivals = named_columns(others, VAGUE_LABEL_NAMES)
    found = [key for key in dict.fromkeys(named + rivals) if any(_values(table.sampled(key)))]
    return only_one(table, "label_column", found or named[:1])


def _may_be_answers(column: Contents) -> bool:
    return column.kind not in ("time", "link") and (column.repeats or not column.has_phrases)


def given_label_columns(table: TabularFile, wanted: Sequence[Key]) -> list[Key]:
    found = (given_column(table, "label_columns", column) for column in wanted)
    keys = [at for at in dict.fromkeys(found) if at is not None]
    could_be_names = all(isinstance(at, int) and str(at) in table.columns for at in wanted)
    if could_be_names and not all(map(is_number, keys)):
        places = [table.columns.index(str(at)) for at in wanted]
        raise table.remarks.error(
            f"numbers in `label_columns` are positions, so these are the columns {keys!r:.200}; "
            f"those that have the numbers for names are at {','.join(map(str, places))}"
        )
    return keys


def _values(cells: Iterable[Any]) -> Iterator[str]:
    return (str(cell) for cell in cells if cell is not ABSENT and str(cell) not in ("", "None"))


def _n_values(cells: Iterable[Any], separator: str | None) -> int:
    """Counted by their hashes, since a column may be as large as the texts."""
    values = _values(cells)
    parts = (x.strip() for value in values for x in value.split(separator)) if separator else values
    return len(np.unique(np.fromiter(map(hash, parts), np.int64)))


def _are_flags(cells: Iterable[Any]) -> bool:
    return all(cell is ABSENT or flag_of(cell) is not None for cell in cells)


def _is_ticked(flags: Iterable[Any]) -> bool:
    return len({cell is not ABSENT and bool(flag_of(cell)) for cell in flags}) > 1


def _are_scarce_labels(table: TabularFile, at: Key, kind: Kind, n_values: int, n_rows: int) -> bool:
    """Whether a column can be the labels of a file that has too few rows to repeat them all."""
    if table.remarks.layout.has_known_classes or n_values < n_rows < _FEW_ROWS:
        return True
    if kind == "number":  # stars or the numbers of classes, unless they count the rows
        digits = list(_values(table.sampled(at)))
        is_count = n_rows > 2 and digits == sorted(digits)
        return n_rows < _FEW_ROWS and not is_count and all(len(x.strip("+- ")) == 1 for x in digits)
    if kind != "words" or plain(str(at)) in _NAMES_OF_SOURCES:
        return kind == "code" and n_rows <= _TOO_FEW_ROWS
    # With no header, a label and a text are what two columns usually are.
    is_pair = len(table.columns) == 2 and (not table.has_names or plain(str(at)) in _OF_LANGUAGES)
    is_possible = n_rows < _FEW_ROWS or n_values < min(n_rows, _MANY_CLASSES)
    return n_rows <= _TOO_FEW_ROWS or (is_pair and is_possible)


def deduce_label_column(
    table: TabularFile, columns: Mapping[Key, Stored], separator: str | None, multi_label: bool
) -> Key | list[Key]:
    """Labels repeat, and are no ids, times or links. It takes all rows, which may be sorted."""
    kinds = {at: Contents(table.sampled(at)).kind for at in columns if not names_ids(at)}
    counts = {
        at: n_values
        for at, kind in kinds.items()
        if kind not in ("time", "link") and (n_values := _n_values(columns[at], separator))
    }
    n_rows = max(map(len, columns.values()), default=0)
    varied = [at for at in counts if counts[at] > 1]
    scarce = [at for at in varied if _are_scarce_labels(table, at, kinds[at], counts[at], n_rows)]
    possible = (
        [at for at in varied if counts[at] <= n_rows // 2]
        or [at for at in named_columns(counts, VAGUE_LABEL_NAMES) if kinds[at] == "words"]
        or [at for at in scarce if kinds[at] == "words"]
        or [at for at in counts if at in scarce or kinds[at] == "object"]
        or [at for at in counts if counts[at] == 1 == len(counts)]
        or [
            at
            for at in counts
            if counts[at] == 1 and n_rows <= _TOO_FEW_ROWS and kinds[at] == "words"
        ]
    )
    flags = [at for at in counts if table.has_names and _are_flags(columns[at])]
    if multi_label and flags[1:] and {*possible} <= {*flags}:
        return flags
    if possible and {*possible} <= {*flags}:  # a column of ticks and empty cells varies too
        possible = [at for at in flags if at in possible or _is_ticked(columns[at])]
    advice = f", or `label_columns` if each of {flags!r:.200} is a label" if flags[1:] else ""
    if numeric := [at for at in counts if at not in flags and kinds[at] == "number"]:
        advice += ", or `score_column` to learn a number"
        advice += ", or `label_columns` for votes" * (len(numeric) > 1 and not flags[1:])
    if not possible:
        raise table.remarks.error(
            "it has no labels, since no column has values that repeat as labels do; if one holds "
            f"them, pass `label_column`{advice}"
        )
    only = only_one(table, "label_column", possible, advice)
    if len(columns) > 1:
        table.remarks.guess("label_column", only)
    return only
