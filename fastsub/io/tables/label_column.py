"""Which column holds the labels, or which columns hold a flag for each."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastsub.io.tables.columns import (
    candidate_columns,
    choose,
    distinct_texts,
    given_column,
    named_columns,
)
from fastsub.io.tables.exports import Export
from fastsub.io.tables.label_lists import flag_of
from fastsub.io.tables.layout import Key, plain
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
        unnamed = (_values(table.sampled(key)) for key in others if key != named[0])
        if any(_are_few(values, len(table.sample)) for values in unnamed):
            table.remarks.guess("label_column", named[0])
    return choose(table, "label_column", named[0], rivals)


def _values(cells: Sequence[Any]) -> set[str]:
    return set(map(str, cells)) - {"", "None"}


def _are_few(values: set[str], n_rows: int) -> bool:
    return 1 < len(values) <= n_rows // 2


def guess_label_column(table: TabularFile, columns: Mapping[Key, Sequence[Any]]) -> Key | list[Key]:
    """Labels repeat, where ids and dates hardly do. It takes all rows, which may be sorted."""
    if len(columns) == 1:
        (only,) = columns
        return only
    values = {at: _values(cells) for at, cells in columns.items()}
    repeating = [at for at, distinct in values.items() if _are_few(distinct, len(columns[at]))]
    wordy = [at for at, cells in columns.items() if not repeating and distinct_texts(cells)]
    flags = [at for at, cells in columns.items() if values[at] and None not in map(flag_of, cells)]
    if table.has_names and len(flags) >= _SURE_FLAG_COLUMNS and {*repeating} <= {*flags}:
        table.remarks.warn(
            f"each of {flags!r:.200} is taken for a label; to choose, pass `label_columns` or "
            "`label_column`"
        )
        return flags
    filled = [at for at in columns if values[at]]
    if len(sure := filled if len(filled) == 1 else repeating) == 1:
        table.remarks.guess("label_column", sure[0])
        return sure[0]
    if len(wordy) == 1:
        codes = [at for at in filled if at not in wordy and max(map(len, values[at])) <= 2]
        return choose(table, "label_column", wordy[0], codes)
    among = f" of {repeating or wordy!r:.200}" if repeating or wordy else " column"
    advice = f", or `label_columns` if each of {flags!r:.200} is a label" if flags[1:] else ""
    raise table.remarks.error(
        f"cannot tell which{among} holds the labels; pass `label_column`{advice}"
    )
