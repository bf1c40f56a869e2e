"""The labelled texts of one table. It keeps only the columns that may matter."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

from fastsub._checks import are_flag_vectors
from fastsub.io.tables.columns import (
    candidate_columns,
    distinct_texts,
    find_text,
    given_column,
    group_column,
    warn_of_printed_bytes,
)
from fastsub.io.tables.exports import Export, find_export
from fastsub.io.tables.header import is_name, warn_of_a_hidden_header
from fastsub.io.tables.label_column import guess_label_column, named_label_column
from fastsub.io.tables.label_lists import flag_of, split_cell
from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import Column, TabularFile
from fastsub.io.tables.remarks import Remarks

Labels = tuple[Any, ...]

_ABSENT = object()  # where a record lacks a cell, which is worse than an empty one
_FOOTER = re.compile(r"(grand |sub-?)?totals?:?|sum:?|count:?", re.IGNORECASE)
_MAX_FOOTER_ROWS = 5


@dataclass
class Examples:
    texts: list[str] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)  # of each text; `None` until it is dropped
    groups: list[str | None] = field(default_factory=list)  # empty, unless a column is named
    numbers: Sequence[int] = ()
    has_lists: bool = False

    def drop_unlabelled(self) -> None:
        if None in self.labels:
            is_kept = [text_labels is not None for text_labels in self.labels]
            self.texts = list(compress(self.texts, is_kept))
            self.groups = list(compress(self.groups, is_kept))
            self.numbers = array("q", compress(self.numbers, is_kept))
            self.labels = list(compress(self.labels, is_kept))


def read_examples(
    table: TabularFile, separator: str | None, flags: Sequence[Key] | None
) -> Examples:
    remarks = table.remarks
    if not table.sample:
        return Examples()
    if len(table.columns) < 2 and table.is_typed:
        raise remarks.error("expected records that each have a text and a label")
    if len(table.columns) < 2:
        raise remarks.error(
            "expected labels and texts, separated by a tab, comma or semicolon; for another "
            "mark, pass `separator`"
        )
    export = find_export([record.cells for record in table.sample], remarks.layout.label_column)
    if flags is None:
        named = [at for at in [named_label_column(table, export)] if at is not None]
    else:
        found = (given_column(table, "label_columns", column) for column in flags)
        named = [at for at in dict.fromkeys(found) if at is not None]
    text_at = find_text(table, named[0] if named else None)
    if text_at in named:
        raise remarks.error("`text_column` and `label_column` are the same column")
    if (group_at := group_column(table)) in [text_at, *named]:
        raise remarks.error("`group_column` is also the column of the texts or the labels")
    others = [at for at in candidate_columns(table) if at != text_at and export.may_be_label(at)]
    examples, columns = _gather(table, export, text_at, group_at, named or others)

    label_at = named if flags else named[0] if named else _guess(table, columns)
    if isinstance(label_at, list):
        examples.labels = list(_flagged(table, {at: columns[at] for at in label_at}, examples))
    else:
        examples.labels = list(_parsed(columns[label_at], examples, separator, export, remarks))
    examples.drop_unlabelled()
    examples.has_lists = bool(separator) or isinstance(label_at, list)
    _check_lists(examples, remarks)
    _check_last_rows(examples, remarks)
    _check_rows_with_no_text(examples, remarks)
    if not table.has_names and remarks.layout.header is None:
        _check_first_row(examples, remarks)
        warn_of_a_hidden_header(table, text_at)
    warn_of_printed_bytes(examples.texts, remarks)
    return examples


def _gather(
    table: TabularFile, export: Export, text_at: Column, group_at: Key | None, keys: list[Key]
) -> tuple[Examples, dict[Key, list[Any]]]:
    texts, numbers, columns = list[str](), array("q"), {key: list[Any]() for key in keys}
    groups: list[str | None] = []
    table.needed += [text_at, *keys, *export.needed, *([] if group_at is None else [group_at])]
    shared: dict[str, str] = {}  # a million rows need no million copies of "positive"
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
            texts.append(text.strip())
            numbers.append(record.number)
            if group_at is not None:
                groups.append(_group_name(group))
            for key, column in columns.items():
                cell = record.get(key) if record.has(key) else _ABSENT
                column.append(shared.setdefault(cell, cell) if type(cell) is str else cell)
    return Examples(texts, groups=groups, numbers=numbers), columns


def _group_name(cell: Any) -> str | None:
    """A string, so that an author's number is one group whichever format a file is in."""
    if cell is None or cell != cell:
        return None
    is_whole = isinstance(cell, float) and cell.is_integer()  # pandas' ids, if one is missing
    return str(int(cell) if is_whole else cell).strip() or None


def _guess(table: TabularFile, columns: dict[Key, list[Any]]) -> Key | list[Key]:
    filled = {
        at: [None if cell is _ABSENT else cell for cell in cells] for at, cells in columns.items()
    }
    return guess_label_column(table, filled)


def _parsed(
    cells: list[Any], examples: Examples, separator: str | None, export: Export, remarks: Remarks
) -> Iterator[Labels | None]:
    known: dict[str, Labels] = {}
    for number, cell in zip(examples.numbers, cells, strict=True):
        if type(cell) is str and cell in known:
            yield known[cell]
        elif export.passes_over_unlabelled and cell in (_ABSENT, None, ""):
            remarks.skip(number, "unlabelled")
            yield None
        elif all(map(_is_label, found := split_cell(export.labels_in(cell), separator))):
            labels = tuple(label.strip() if isinstance(label, str) else label for label in found)
            yield known.setdefault(cell, labels) if type(cell) is str else labels
        else:
            remarks.bad_row(number, "the label is missing, or is not one value")
            yield None


def _is_label(label: Any) -> bool:
    return isinstance(label, (str, int, float)) and label == label and bool(str(label).strip())


def _flagged(
    table: TabularFile, columns: dict[Key, list[Any]], examples: Examples
) -> Iterator[Labels | None]:
    """A JSON record may leave out the labels that it lacks, but a row may not be short."""
    for number, *cells in zip(examples.numbers, *columns.values(), strict=True):
        flags = [flag_of(None if cell is _ABSENT and table.is_typed else cell) for cell in cells]
        if None in flags:
            key, cell = list(columns)[at := flags.index(None)], cells[at]
            found = "nothing" if cell is _ABSENT else f"{cell!r:.40}"
            table.remarks.bad_row(
                number, f"the column {key!r} has {found}, where 0 or 1 is expected"
            )
        yield None if None in flags else tuple(map(str, compress(columns, flags)))


def _check_lists(examples: Examples, remarks: Remarks) -> None:
    """Where no text has several labels, one with none has not been labelled yet."""
    distinct = set(examples.labels)
    if are_flag_vectors(distinct):
        raise remarks.error(
            "its labels are rows of 0 and 1; give lists of names, or a column for each"
        )
    lengths = set(map(len, distinct))
    if not examples.has_lists and lengths == {0, 1} and len(distinct) > 2:
        for place, number in enumerate(examples.numbers):
            if not examples.labels[place]:
                remarks.skip(number, "unlabelled", "to keep them, pass `label_separator=','`")
                examples.labels[place] = None
        examples.drop_unlabelled()
    else:
        examples.has_lists |= bool(lengths - {1})


def _check_last_rows(examples: Examples, remarks: Remarks) -> None:
    """A spreadsheet's total, and what stands below it, must not become classes."""
    labels, counts = examples.labels, Counter(examples.labels)
    start = len(labels)
    while start > max(2, len(labels) - _MAX_FOOTER_ROWS) and counts[labels[start - 1]] == 1:
        start -= 1
    is_unusual = all(counts[earlier] > 2 for earlier in counts.keys() - set(labels[start:]))
    for place in (place for place in range(start, len(labels)) if len(labels[place]) == 1):
        label, text, number = str(labels[place][0]), examples.texts[place], examples.numbers[place]
        if _FOOTER.fullmatch(label) or _FOOTER.fullmatch(text):
            remarks.skip(number, "summary", f"{label!r:.40}")
            labels[place] = None
        elif text and is_unusual and (None in labels[start:] or not distinct_texts([text])):
            remarks.warn(
                f"only {remarks.unit} {number}, at the end, has the label {label!r:.40}; is it a "
                "footer?"
            )
    examples.drop_unlabelled()


def _check_rows_with_no_text(examples: Examples, remarks: Remarks) -> None:
    """A title, a comment or the tail of a wrapped line must not become a class."""
    if all(examples.texts):
        return
    classes = set(chain.from_iterable(compress(examples.labels, examples.texts)))
    for place, (text, labels) in enumerate(zip(examples.texts, examples.labels, strict=True)):
        if not text and not classes.issuperset(labels):
            problem = f"expected a label and a text, but it has only {labels[0]!r:.40}"
            remarks.bad_row(examples.numbers[place], problem)
            examples.labels[place] = None
    examples.drop_unlabelled()


def _check_first_row(examples: Examples, remarks: Remarks) -> None:
    if not (examples.labels and examples.labels[0]):
        return
    counts = Counter(str(label).casefold() for label in chain.from_iterable(examples.labels))
    n_singles, is_single = list(counts.values()).count(1), next(iter(counts.values())) == 1
    is_alone = is_single and (n_singles == 1 or is_name(examples.texts[0]))
    if is_alone and n_singles < counts.total() > 4:
        raise remarks.error(
            f"no other row has the label {examples.labels[0][0]!r:.40}, so this may be a header or "
            "a title; pass `header=True` or `header=False`",
            examples.numbers[0],
        )
