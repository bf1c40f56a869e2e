"""The labelled texts of one table: which columns they are in, and what kind of label they have."""

from collections.abc import Sequence
from typing import Any

from fastsub._checks import are_flag_vectors, are_vote_vectors
from fastsub.io.tables import scores, stray_rows
from fastsub.io.tables.columns import (
    candidate_columns,
    find_text,
    given_column,
    group_column,
    warn_of_printed_bytes,
)
from fastsub.io.tables.examples import ABSENT, BadCell, Examples, NewList, Stored, gather
from fastsub.io.tables.exports import Export, find_export
from fastsub.io.tables.header import warn_of_a_hidden_header
from fastsub.io.tables.label_column import (
    given_label_columns,
    guess_label_column,
    named_label_column,
)
from fastsub.io.tables.label_lists import split_cell
from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import Column, TabularFile
from fastsub.io.tables.soft_labels import read_label_columns, soft_label_in


def read_scored(table: TabularFile, new_list: NewList) -> Examples:
    export = _find_export(table)
    given = given_column(table, "score_column", table.remarks.layout.label_column)
    text_at = find_text(table, given)
    score_at = scores.only_score_column(table, export, text_at) if given is None else given
    group_at = _other_group_column(table, text_at, [score_at], "score_column")
    scores.check_header(table, score_at)
    examples, columns = gather(table, export, text_at, group_at, [score_at], new_list)
    examples.label_columns = [score_at]
    stray_rows.drop_summaries(examples)
    scores.read_scores(examples, columns[score_at], export)
    if not table.is_typed:
        stray_rows.check_numbers_with_no_text(examples)
    warn_of_printed_bytes(examples.kept(examples.texts), table.remarks)
    return examples


def read_classified(
    table: TabularFile, new_list: NewList, separator: str | None, wanted: Sequence[Key] | None
) -> Examples:
    export = _find_export(table)
    if wanted is None:
        named = [at for at in [named_label_column(table, export)] if at is not None]
    else:
        named = given_label_columns(table, wanted)
    text_at = find_text(table, named[0] if named else None)
    group_at = _other_group_column(table, text_at, named, "label_column")
    others = [at for at in candidate_columns(table) if at != text_at and export.may_be_label(at)]
    examples, columns = gather(table, export, text_at, group_at, named or others, new_list)

    label_at = named if wanted else named[0] if named else guess_label_column(table, columns)
    if isinstance(label_at, list):
        examples.label_columns, examples.is_column_a_class = label_at, True
        stray_rows.drop_summaries(examples)
        read_label_columns(examples, {at: columns[at] for at in label_at}, table.is_typed)
    else:
        examples.label_columns = [label_at]
        _read_label_column(examples, columns[label_at], separator, export)
    examples.has_lists = bool(separator) or examples.is_column_a_class
    if dict not in map(type, examples.labels):
        _check_classes(table, examples, text_at)
    elif not table.is_typed:
        stray_rows.check_numbers_with_no_text(examples)
    warn_of_printed_bytes(examples.kept(examples.texts), table.remarks)
    return examples


def _find_export(table: TabularFile) -> Export:
    if len(table.columns) < 2 and table.is_typed:
        raise table.remarks.error("expected records that each have a text and a label")
    if len(table.columns) < 2:
        raise table.remarks.error(
            "expected labels and texts, separated by a tab, comma or semicolon; for another "
            "mark, pass `separator`"
        )
    return find_export([record.cells for record in table.sample], table.remarks.layout.label_column)


def _other_group_column(
    table: TabularFile, text_at: Column, labels_at: list[Key], option: str
) -> Key | None:
    if text_at in labels_at:
        raise table.remarks.error(f"`text_column` and `{option}` are the same column")
    if (group_at := group_column(table)) in [text_at, *labels_at]:
        raise table.remarks.error("`group_column` is also the column of the texts or the labels")
    return group_at


def _read_label_column(
    examples: Examples, cells: Stored, separator: str | None, export: Export
) -> None:
    known: dict[tuple[type, Any], tuple[Any, ...]] = {}  # by type too, since 1 == 1.0 == True

    def parse(cell: Any) -> Any:
        is_plain = isinstance(cell, (str, int, float))
        if is_plain and (labels := known.get((type(cell), cell))):
            return labels
        if export.passes_over_unlabelled and cell in (ABSENT, None, ""):
            return None
        if (soft := soft_label_in(given := export.labels_in(cell))) is not None:
            return soft
        if not all(map(_is_label, found := split_cell(given, separator))):
            raise BadCell("the label is missing, or is not one value")
        labels = tuple(label.strip() if isinstance(label, str) else label for label in found)
        return known.setdefault((type(cell), cell), labels) if is_plain else labels

    examples.relabel(cells, parse)


def _is_label(label: Any) -> bool:
    return isinstance(label, (str, int, float)) and label == label and bool(str(label).strip())


def _check_classes(table: TabularFile, examples: Examples, text_at: Column) -> None:
    _check_lists(examples)
    stray_rows.check_last_rows(examples)
    stray_rows.check_rows_with_no_text(examples)
    if not table.has_names and table.remarks.layout.header is None:
        stray_rows.check_first_row(examples)
        warn_of_a_hidden_header(table, text_at)


def _check_lists(examples: Examples) -> None:
    """Where no text has several labels, one with none has not been labelled yet."""
    distinct, remarks = set(examples.labels), examples.remarks
    if are_flag_vectors(distinct):
        raise remarks.error(
            "its labels are rows of 0 and 1; give lists of names, or a column for each"
        )
    if are_vote_vectors(distinct):
        raise remarks.error(
            "its labels look like rows of votes or probabilities, which do not name their classes; "
            "give an object for each text, or a column for each class"
        )
    lengths = set(map(len, distinct))
    if not examples.has_lists and lengths == {0, 1} and len(distinct) > 2:
        for row, number in enumerate(examples.numbers):
            if not examples.labels[row]:
                remarks.skip(number, "unlabelled", "to keep them, pass `label_separator=','`")
                examples.labels[row] = None
        examples.drop_unlabelled()
    else:
        examples.has_lists |= bool(lengths - {1})
