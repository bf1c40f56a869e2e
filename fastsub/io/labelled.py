"""Labelled texts: TSV, CSV, JSON Lines and fastText's format."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fastsub.io import semeval
from fastsub.io.atomic import StrPath
from fastsub.io.delimited import Row, read_rows
from fastsub.io.streams import read_text, split_lines

# Usual names of the two columns, the surest first.
TEXT_NAMES = (
    "text",
    "tweet",
    "tweet text",
    "full text",
    "sentence",
    "message",
    "content",
    "review",
)
LABEL_NAMES = ("label", "labels", "sentiment", "class", "polarity", "category")
_VAGUE_LABEL_NAMES = ("target",)  # in stance data, this is the topic

_MAX_TITLE_ROWS = 20
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*", re.IGNORECASE)

Column = str | int | None


def read_labelled(
    path: StrPath,
    *,
    text_column: Column = None,
    label_column: Column = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> tuple[list[str], list[Any]]:
    """Returns the texts of a file and their labels.

    The format, the header and the two columns are found from the content. Where that is ambiguous,
    the error names the option to pass. A column is a name, or a position counted from 0.

    Labels that differ only in letter case or surrounding spaces are one class. They are strings,
    except in JSON Lines, where they keep their type.
    """
    content = read_text(path, encoding)
    lines = [Row(n, [line]) for n, line in enumerate(split_lines(content), 1) if line.strip()]
    first = lines[0].cells[0].strip() if lines else ""
    names: list[str] | None = None
    if re.match(r'\{\s*".*\}$', first):
        names, rows = _json_rows(path, lines)
    elif _FASTTEXT_LABEL.search(first):
        names, rows = ["label", "text"], [_fasttext_row(path, line) for line in lines]
    else:
        names, rows = _split_header(read_rows(path, content), text_column, label_column, header)
    if not rows:
        raise ValueError(f"{path}: holds no labelled texts")

    width = len(names) if names else Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if width < 2:
        raise ValueError(
            f"{path}: expected labels and texts, separated by a tab, comma or semicolon"
        )
    for row in rows:
        if len(row.cells) > width:
            raise ValueError(
                f"{path}, line {row.line}: {len(row.cells)} columns, where others have {width}; "
                "a text that holds the separator must be quoted"
            )
        row.cells.extend([""] * (width - len(row.cells)))
    columns = list(zip(*(row.cells for row in rows), strict=True))

    text_at = _find_column(path, "text_column", text_column, names, TEXT_NAMES, width)
    label_at = _find_column(path, "label_column", label_column, names, LABEL_NAMES, width)
    if text_at is None:
        text_at = max(set(range(width)) - {label_at}, key=lambda at: _wordiness(columns[at]))
        if not _wordiness(columns[text_at])[0]:
            raise ValueError(f"{path}: no column holds words; pass text_column if one is the text")
    if label_at is None:
        label_at = _guess_label_column(path, columns, text_at)
    if text_at == label_at:
        raise ValueError(f"{path}: text_column and label_column are the same column")

    for row in rows:
        _check_row(path, row, text_at, label_at)
    labels = _merge_spellings(columns[label_at])
    texts = [text.strip() for text in columns[text_at]]
    _check_rows_with_no_text(path, rows, texts, labels)
    if names is None and header is None:
        _check_first_row_is_data(path, rows[0], labels)
    if names is None and semeval.is_original(columns[0], labels):
        texts = list(map(semeval.restore_tweet, texts))
    return texts, labels


def _json_rows(path: StrPath, lines: list[Row]) -> tuple[list[str], list[Row]]:
    records = []
    for number, (line,) in lines:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise ValueError(f"{path}, line {number}: not a JSON object")
        records.append((number, record))
    names = list(records[0][1])
    return names, [Row(number, [record.get(n) for n in names]) for number, record in records]


def _fasttext_row(path: StrPath, line: Row) -> Row:
    labels = _FASTTEXT_LABEL.findall(line.cells[0])
    if len(labels) != 1:
        raise ValueError(f"{path}, line {line.line}: expected one __label__, not {len(labels)}")
    return Row(line.line, [labels[0], _FASTTEXT_LABEL.sub("", line.cells[0])])


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def _split_header(
    rows: list[Row], text_column: Column, label_column: Column, header: bool | None
) -> tuple[list[str] | None, list[Row]]:
    """Returns the column names, if there are any, and the rows below them."""
    if header is False:
        return None, rows
    given = {_plain(name) for name in (text_column, label_column) if isinstance(name, str)}
    for at, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        cells = set(map(_plain, row.cells))
        if given:
            is_header = given <= cells
        else:
            is_header = not (
                cells.isdisjoint(TEXT_NAMES) or cells.isdisjoint(LABEL_NAMES + _VAGUE_LABEL_NAMES)
            )
        if len(row.cells) > 1 and is_header:
            # Files joined end to end repeat it.
            return row.cells, [below for below in rows[at + 1 :] if below.cells != row.cells]
    at = next((at for at, row in enumerate(rows) if len(row.cells) > 1), 0)
    cells = set(map(_plain, rows[at].cells)) if rows else set()
    if rows and (header or given or cells & {"text", "label", "tweet", "sentiment"}):
        return rows[at].cells, rows[at + 1 :]
    return None, rows


def _find_column(
    path: StrPath,
    option: str,
    wanted: Column,
    names: list[str] | None,
    usual_names: Sequence[str],
    width: int,
) -> int | None:
    plain_names = list(map(_plain, names or []))
    if wanted is None:
        return next((plain_names.index(n) for n in usual_names if n in plain_names), None)
    if isinstance(wanted, str) and _plain(wanted) in plain_names:
        return plain_names.index(_plain(wanted))
    if isinstance(wanted, int) and -width <= wanted < width:
        return wanted % width
    raise ValueError(f"{path}: {option}={wanted!r} is not among {names or list(range(width))}")


def _wordiness(column: Sequence[Any]) -> tuple[int, int]:
    texts = {cell for cell in column if isinstance(cell, str) and not _NUMBER.fullmatch(cell)}
    return sum(len(text.split()) for text in texts), sum(map(len, texts))


def _guess_label_column(path: StrPath, columns: list[tuple[Any, ...]], text_at: int) -> int:
    """Labels repeat, where ids and dates hardly do."""
    n_values = {at: len(set(map(str, cells))) for at, cells in enumerate(columns) if at != text_at}
    n_rows = len(columns[0])
    repeating = [at for at, n in n_values.items() if 1 < n <= n_rows // 2]
    wordy = [at for at in n_values if _wordiness(columns[at])[0]]
    for candidates in (list(n_values), repeating or wordy):
        if len(candidates) == 1:
            return candidates[0]
    raise ValueError(f"{path}: cannot tell which column holds the labels; pass label_column")


def _check_row(path: StrPath, row: Row, text_at: int, label_at: int) -> None:
    text, label = row.cells[text_at], row.cells[label_at]
    if not isinstance(text, str):
        raise ValueError(f"{path}, line {row.line}: the text is missing, or is not a string")
    if not isinstance(label, (str, int, float)) or not str(label).strip():
        raise ValueError(f"{path}, line {row.line}: the label is missing, or is not one value")


def _check_rows_with_no_text(
    path: StrPath, rows: list[Row], texts: list[str], labels: list[Any]
) -> None:
    """A title, a comment or the tail of a wrapped line must not become a class."""
    classes = {label for label, text in zip(labels, texts, strict=True) if text}
    for row, label in zip(rows, labels, strict=True):
        if label not in classes:
            raise ValueError(
                f"{path}, line {row.line}: expected a label and a text, but it has only "
                f"{label!r:.40}"
            )


def _merge_spellings(labels: Sequence[Any]) -> list[Any]:
    """Each class takes its lower-case spelling if the file has that, and else its commonest."""
    stripped = [label.strip() if isinstance(label, str) else label for label in labels]
    spellings: dict[str, str] = {}
    for label, _ in Counter(stripped).most_common():
        if isinstance(label, str) and (label.islower() or label.casefold() not in spellings):
            spellings[label.casefold()] = label
    return [spellings[label.casefold()] if isinstance(label, str) else label for label in stripped]


def _check_first_row_is_data(path: StrPath, row: Row, labels: list[Any]) -> None:
    singles = [label for label, count in Counter(labels).items() if count == 1]
    if singles == labels[:1] and len(labels) > 4:
        raise ValueError(
            f"{path}, line {row.line}: no other row has the label {labels[0]!r}, so this may be a "
            "header or a title; pass header=True or header=False (--header or --no-header)"
        )
