"""Which column holds the labels, or which columns hold a flag for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fastsub.io.tables.columns import (
    candidate_columns,
    choose,
    distinct_texts,
    given_column,
    named_columns,
)
from fastsub.io.tables.examples import ABSENT, Stored
from fastsub.io.tables.exports import Export
from fastsub.io.tables.label_lists import flag_of
from fastsub.io.tables.layout import Key, plain
from fastsub.io.tables.numbers import is_number
from fastsub.io.tables.records import TabularFile

# Too vague to be taken on trust, but good enough for a warning.
_RIVAL_NAMES = (
    *("target", "y", "gold", "gold label", "truth", "tag", "tags", "topic", "intent", "emotion"),
    *("stance", "rating", "stars", "score", "categories", "classification", "annotation"),
)
_SURE_FLAG_COLUMNS = 3  # two might be a label and some other fact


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
    rivals = named[1:] + named_columns(others, _RIVAL_NAMES)
    if not rivals and plain(str(named[0])) not in layout.label_names[:2]:
        unnamed = (_n_values(table.sampled(key)) for key in others if key != named[0])
        if any(_are_few(n_values, len(table.sample)) for n_values in unnamed):
            table.remarks.guess("label_column", named[0])
    return choose(table, "label_column", named[0], rivals)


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


def _n_values(cells: Iterable[Any]) -> int:
    """Counted by their hashes, since a column may be as large as the texts."""
    return len(np.unique(np.fromiter(map(hash, _values(cells)), np.int64)))


def _are_few(n_values: int, n_rows: int) -> bool:
    return 1 < n_values <= n_rows // 2


def _are_flags(cells: Iterable[Any]) -> bool:
    return all(cell is ABSENT or flag_of(cell) is not None for cell in cells)


def guess_label_column(table: TabularFile, columns: Mapping[Key, Stored]) -> Key | list[Key]:
    """Labels repeat, where ids and dates hardly do. It takes all rows, which may be sorted."""
    if len(columns) == 1:
        (only,) = columns
        return only
    counts = {at: _n_values(cells) for at, cells in columns.items()}
    repeating = [at for at in columns if _are_few(counts[at], len(columns[at]))]
    wordy = [
        at for at in columns if not repeating and any(distinct_texts([c]) for c in columns[at])
    ]
    flags = [at for at, cells in columns.items() if counts[at] and _are_flags(cells)]
    if table.has_names and len(flags) >= _SURE_FLAG_COLUMNS and {*repeating} <= {*flags}:
        table.remarks.warn(
            f"each of {flags!r:.200} is taken for a label; to choose, pass `label_columns` or "
            "`label_column`"
        )
        return flags
    filled = [at for at in columns if counts[at]]
    if len(sure := filled if len(filled) == 1 else repeating) == 1:
        table.remarks.guess("label_column", sure[0])
        return sure[0]
    if len(wordy) == 1:
        codes = [
            at for at in filled if at not in wordy and max(map(len, _values(columns[at]))) <= 2
        ]
        return choose(table, "label_column", wordy[0], codes)
    among = f" of {repeating or wordy!r:.200}" if repeating or wordy else " column"
    advice = f", or `label_columns` if each of {flags!r:.200} is a label" if flags[1:] else ""
    if any(all(map(is_number, _values(columns[at]))) for at in filled if at not in flags):
        advice += ", or `score_column` to learn a number"
        advice += ", or `label_columns` for votes" * (len(filled) > 1 and not flags[1:])
    raise table.remarks.error(
        f"cannot tell which{among} holds the labels; pass `label_column`{advice}"
    )
