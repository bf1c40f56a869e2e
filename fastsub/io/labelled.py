"""Labelled texts: TSV, CSV, JSON Lines and fastText's format."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fastsub.io.atomic import StrPath
from fastsub.io.header import Key, Layout, is_name
from fastsub.io.lines import open_lines
from fastsub.io.table import Record, by_column, read_table, wordiness


def read_labelled(
    path: StrPath,
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> tuple[list[str], list[Any]]:
    """Returns the texts of a file and their labels.

    The format, the header and the two columns are found from the content. Where that is ambiguous,
    the error names the option to pass. A column is a name, or a position counted from 0.

    Labels that differ only in letter case or surrounding spaces are one class. They are strings,
    except in JSON Lines, where they keep their type.
    """
    layout = Layout(text_column, label_column, header)
    with open_lines(path, encoding) as lines:
        table = read_table(path, lines, layout)
        records = [record for record in table.records if record.cells]
    if not records:
        raise ValueError(f"{path}: holds no labelled texts")
    if len(table.columns) < 2:
        raise ValueError(
            f"{path}: expected labels and texts, separated by a tab, comma or semicolon"
        )
    label_at = table.find("label_column", label_column, layout.label_names)
    text_at = table.find_text(layout, label_at)
    if label_at is None:
        label_at = _guess_label_column(path, records, text_at)
    if text_at == label_at:
        raise ValueError(f"{path}: text_column and label_column are the same column")

    labels = _merge_spellings([_label_of(path, record, label_at) for record in records])
    texts = [table.text_of(record, text_at).strip() for record in records]
    if table.is_json and (bare := next((r for r in records if r.get(text_at) is None), None)):
        raise ValueError(f"{path}, line {bare.line}: the text is missing")
    _check_rows_with_no_text(path, records, texts, labels)
    if not table.has_names and header is None:
        _check_first_row_is_data(path, records[0], texts[0], labels)
    _warn_of_slips(path, labels)
    return texts, labels


def _guess_label_column(path: StrPath, records: list[Record], text_at: Key) -> Key:
    """Labels repeat, where ids and dates hardly do."""
    columns = by_column(records)
    n_values = {at: len(set(map(str, cells))) for at, cells in columns.items() if at != text_at}
    repeating = [at for at, n in n_values.items() if 1 < n <= len(records) // 2]
    wordy = [at for at in n_values if wordiness(columns[at])[0]]
    for candidates in (list(n_values), repeating or wordy):
        if len(candidates) == 1:
            return candidates[0]
    raise ValueError(f"{path}: cannot tell which column holds the labels; pass label_column")


def _label_of(path: StrPath, record: Record, column: Key) -> Any:
    label = record.get(column)
    if not isinstance(label, (str, int, float)) or not str(label).strip():
        raise ValueError(f"{path}, line {record.line}: the label is missing, or is not one value")
    return label.strip() if isinstance(label, str) else label


def _check_rows_with_no_text(
    path: StrPath, records: list[Record], texts: list[str], labels: list[Any]
) -> None:
    """A title, a comment or the tail of a wrapped line must not become a class."""
    classes = {label for label, text in zip(labels, texts, strict=True) if text}
    for record, label, text in zip(records, labels, texts, strict=True):
        if not text and label not in classes:
            raise ValueError(
                f"{path}, line {record.line}: expected a label and a text, but it has only "
                f"{label!r:.40}"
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
    names = {label.casefold(): label for label in dict.fromkeys(labels) if isinstance(label, str)}
    for name, label in names.items():
        if (bare := name.strip(".,;:!?'\"")) != name and bare in names:
            problem = f"{label!r} and {names[bare]!r} are two classes; is one a slip?"
        elif name in ("na", "n/a", "#n/a", "nan", "null"):
            problem = f"{label!r} is a class; if it marks rows with no label, remove them"
        else:
            continue
        warnings.warn(f"{path}: {problem}", stacklevel=3)
