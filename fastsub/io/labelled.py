"""Labelled texts: TSV, CSV, JSON Lines and fastText's format."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress, islice
from typing import Any

from fastsub._checks import are_flag_vectors
from fastsub.io.atomic import StrPath
from fastsub.io.header import Key, Layout, is_name
from fastsub.io.label_lists import find_separator, flag_of, flagged_labels, split_cell
from fastsub.io.lines import open_lines
from fastsub.io.table import Record, Table, by_column, read_table, wordiness

_SURE_FLAG_COLUMNS = 3  # two might be a label and some other fact


def read_labelled(
    path: StrPath,
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    label_separator: str | None = None,
    label_columns: Sequence[str | int] | None = None,
) -> tuple[list[str], list[Any]]:
    """Returns the texts of a file and their labels.

    The format, the header and the two columns are found from the content. Where that is ambiguous,
    the error names the option to pass. A column is a name, or a position counted from 0.

    Labels that differ only in letter case or surrounding spaces are one class. They are strings,
    except in JSON Lines, where they keep their type.

    Each text gets a list of labels if any has several or none: as a JSON list, as several of
    fastText's `__label__`, in a cell that `label_separator` splits, or in `label_columns`, each
    of which holds 0 or 1 for the label that is its name.
    Three or more such columns are found, with a warning.
    """
    _check_options(label_column, label_separator, label_columns)
    layout = Layout(
        text_column, label_column if label_columns is None else label_columns[0], header
    )
    with open_lines(path, encoding) as lines:
        table = read_table(path, lines, layout)
        records = [record for record in table.records if record.cells]
    if not records:
        raise ValueError(f"{path}: holds no labelled texts")
    if len(table.columns) < 2:
        raise ValueError(
            f"{path}: expected labels and texts, separated by a tab, comma or semicolon"
        )
    text_at, label_at = _find_columns(table, records, layout, label_columns)
    if isinstance(label_at, list):
        cells = [flagged_labels(table, record, label_at) for record in records]
    else:
        cells = [_labels_of(path, record, label_at, label_separator) for record in records]
    if are_flag_vectors(cells):
        raise ValueError(
            f"{path}: its labels are rows of 0 and 1; give lists of names, or a column for each"
        )
    labels = _merge_spellings(list(chain.from_iterable(cells)))
    merged = iter(labels)
    for own in cells:  # in place, which spares a second list for every row
        own[:] = dict.fromkeys(islice(merged, len(own)))
    texts = [table.text_of(record, text_at).strip() for record in records]
    if table.is_json and (bare := next((r for r in records if r.get(text_at) is None), None)):
        raise ValueError(f"{path}, line {bare.line}: the text is missing")
    _check_rows_with_no_text(path, records, texts, cells)
    if not table.has_names and header is None and cells[0]:
        _check_first_row_is_data(path, records[0], texts[0], labels)
    _warn_of_slips(path, labels)
    has_lists = label_separator or isinstance(label_at, list) or {*map(len, cells)} != {1}
    return texts, cells if has_lists else [label for (label,) in cells]


def _check_options(
    column: Key | None, separator: str | None, columns: Sequence[Key] | None
) -> None:
    if separator is not None and not (isinstance(separator, str) and separator):
        raise ValueError(f'label_separator must be a mark such as ",", not {separator!r}')
    if columns is not None and (isinstance(columns, str) or not len(columns)):
        raise ValueError(f"label_columns must be a list of columns, not {columns!r}")
    if columns is not None and (column is not None or separator):
        raise ValueError("label_columns takes no label_column or label_separator")


def _find_columns(
    table: Table, records: list[Record], layout: Layout, flag_columns: Sequence[Key] | None
) -> tuple[Key, Key | list[Key]]:
    """That of the texts; and that of the labels, or else a list with one for each label."""
    label_at: Key | list[Key] | None
    if flag_columns is not None:
        found = (table.find("label_columns", column, ()) for column in flag_columns)
        label_at = list(dict.fromkeys(at for at in found if at is not None))
        text_at = table.find_text(layout, label_at[0])
    else:
        label_at = table.find("label_column", layout.label_column, layout.label_names)
        text_at = table.find_text(layout, label_at)
    if label_at is None:
        label_at = _guess_label_column(table, records, text_at)
    if text_at in (label_at if isinstance(label_at, list) else [label_at]):
        raise ValueError(f"{table.path}: text_column and label_column are the same column")
    return text_at, label_at


def _guess_label_column(table: Table, records: list[Record], text_at: Key) -> Key | list[Key]:
    """Labels repeat, where ids and dates hardly do."""
    columns = by_column(records)
    values = {at: set(map(str, cells)) for at, cells in columns.items() if at != text_at}
    repeating = [at for at, own in values.items() if 1 < len(own) <= len(records) // 2]
    wordy = [at for at in values if wordiness(columns[at])[0]]
    for candidates in (list(values), repeating or wordy):
        if len(candidates) == 1:
            return candidates[0]
    flags = [at for at in values if None not in map(flag_of, columns[at]) and values[at] != {""}]
    if table.has_names and len(flags) >= _SURE_FLAG_COLUMNS and {*repeating} <= {*flags}:
        warnings.warn(
            f"{table.path}: each of {flags!r:.200} is taken for a label; to choose, pass "
            "label_columns or label_column",
            stacklevel=4,
        )
        return flags
    advice = f", or label_columns if each of {flags!r:.200} is a label" if flags[1:] else ""
    raise ValueError(
        f"{table.path}: cannot tell which column holds the labels; pass label_column{advice}"
    )


def _labels_of(path: StrPath, record: Record, column: Key, separator: str | None) -> list[Any]:
    cell = record.get(column)
    labels = split_cell(cell, separator if record.has(column) else None)
    if not all(isinstance(label, (str, int, float)) and str(label).strip() for label in labels):
        raise ValueError(f"{path}, line {record.line}: the label is missing, or is not one value")
    return [label.strip() if isinstance(label, str) else label for label in labels]


def _check_rows_with_no_text(
    path: StrPath, records: list[Record], texts: list[str], lists: list[list[Any]]
) -> None:
    """A title, a comment or the tail of a wrapped line must not become a class."""
    if all(texts):
        return
    classes = set(chain.from_iterable(compress(lists, texts)))
    for record, labels, text in zip(records, lists, texts, strict=True):
        if not text and not classes.issuperset(labels):
            raise ValueError(
                f"{path}, line {record.line}: expected a label and a text, but it has only "
                f"{labels[0]!r:.40}"
            )


def _merge_spellings(labels: Sequence[Any]) -> list[Any]:
    """Each class takes its lower-case spelling if the file has that, and else its commonest."""
    ranked = [label for label, _ in Counter(labels).most_common() if isinstance(label, str)]
    folded = {label: _folded(label) for label in ranked}
    chosen: dict[str, str] = {}
    for label in sorted(ranked, key=lambda label: not label.islower()):
        chosen.setdefault(folded[label], label)
    return [chosen[folded[label]] if isinstance(label, str) else label for label in labels]


def _folded(label: str) -> str:
    is_whole_number = label.removeprefix("-").removesuffix(".0").isdecimal()
    return unicodedata.normalize("NFKC", label.removesuffix(".0" * is_whole_number)).casefold()


def _check_first_row_is_data(path: StrPath, record: Record, text: str, labels: list[Any]) -> None:
    singles = [label for label, count in Counter(labels).items() if count == 1]
    is_alone = singles == labels[:1] or (singles[:1] == labels[:1] and is_name(text))
    if is_alone and len(singles) < len(labels) > 4:
        raise ValueError(
            f"{path}, line {record.line}: no other row has the label {labels[0]!r}, so this may "
            "be a header or a title; pass header=True or header=False (--header or --no-header)"
        )


def _warn_of_slips(path: StrPath, labels: list[Any]) -> None:
    if joined := find_separator(labels):
        warnings.warn(
            f"{path}: {joined[0]!r:.60} is one class; if it is several labels, pass "
            f"label_separator={joined[1]!r} (--label-separator)",
            stacklevel=3,
        )
    names = {label.casefold(): label for label in dict.fromkeys(labels) if isinstance(label, str)}
    for name, label in names.items():
        if (bare := name.strip(".,;:!?'\"")) != name and bare in names:
            problem = f"{label!r} and {names[bare]!r} are two classes; is one a slip?"
        elif name in ("na", "n/a", "#n/a", "nan", "null"):
            problem = f"{label!r} is a class; if it marks rows with no label, remove them"
        else:
            continue
        warnings.warn(f"{path}: {problem}", stacklevel=3)
