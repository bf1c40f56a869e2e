"""The labelled texts of one table: which columns they are in, and what kind of label they have."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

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
from fastsub.io.tables.hugging_face import named_class
from fastsub.io.tables.label_column import (
    deduce_label_column,
    given_label_columns,
    named_label_column,
)
from fastsub.io.tables.label_lists import are_intervals, split_cell
from fastsub.io.tables.label_vectors import read_vectors
from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import SAMPLE_ROWS, Column, TabularFile
from fastsub.io.tables.soft_labels import object_in, read_label_columns, soft_label_in


def read_scored(table: TabularFile, new_list: NewList) -> Examples:
    export = _find_export(table)
    given = given_column(table, "score_column", table.remarks.layout.label_column)
    text_at = find_text(table, [] if given is None else [given])
    score_at = scores.only_score_column(table, export, text_at) if given is None else given
    group_at = _other_group_column(table, text_at, [score_at], "score_column")
    examples, columns = gather(table, export, text_at, group_at, [score_at], new_list)
    examples.label_columns = [score_at]
    stray_rows.drop_summaries(examples)
    scores.read_scores(examples, columns[score_at], export)
    if not table.is_typed:
        stray_rows.check_numbers_with_no_text(examples)
    warn_of_printed_bytes(examples.kept(examples.texts), table.remarks)
    return examples


def read_classified(
    table: TabularFile,
    new_list: NewList,
    separator: str | None,
    wanted: Sequence[Key] | None,
    multi_label: bool,
) -> Examples:
    export = _find_export(table)
    if wanted is None:
        named = [at for at in [named_label_column(table, export)] if at is not None]
    else:
        named = given_label_columns(table, wanted)
    text_at = find_text(table, named)
    group_at = _other_group_column(table, text_at, named, "label_column")
    outer = text_at if text_at in table.columns else str(text_at).partition(".")[0]
    others = [at for at in candidate_columns(table) if at != outer and export.may_be_label(at)]
    examples, columns = gather(table, export, text_at, group_at, named or others, new_list)

    label_at: Key | list[Key]
    if named:
        label_at = named if wanted else named[0]
    else:
        label_at = deduce_label_column(table, columns, separator, multi_label)
    examples.has_lists = bool(separator) or isinstance(label_at, list)
    if isinstance(label_at, list):
        examples.label_columns, examples.is_column_a_class = label_at, True
        stray_rows.drop_summaries(examples)
        read_label_columns(examples, {at: columns[at] for at in label_at}, table.is_typed)
    else:
        examples.label_columns, names = [label_at], table.class_names.get(label_at)
        stray_rows.drop_summaries(examples, may_have_text=False)
        _read_label_column(examples, columns[label_at], separator, export, names)
        if dict not in map(type, examples.labels):
            read_vectors(examples, table.is_typed, multi_label)
    if dict not in map(type, examples.labels):
        stray_rows.drop_footers(examples)
        stray_rows.drop_headers(examples)
        if table.has_names and not table.is_typed:
            stray_rows.drop_units(examples)
        stray_rows.check_rows_with_no_text(examples)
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
    examples: Examples,
    cells: Stored,
    separator: str | None,
    export: Export,
    names: list[Any] | None,
) -> None:
    known: dict[tuple[type, Any], tuple[Any, ...]] = {}  # by type too, since 1 == 1.0 == True
    are_bins = are_intervals(islice(cells, SAMPLE_ROWS))

    def parse(cell: Any) -> Any:
        is_plain = isinstance(cell, (str, int, float))
        if is_plain and (labels := known.get((type(cell), cell))):
            return labels
        if export.passes_over_unlabelled and cell in (ABSENT, None, ""):
            return None
        if (soft := soft_label_in(given := object_in(cell))) is not None:
            return soft
        found = [given] if are_bins else split_cell(given, separator)
        if not all(map(_is_label, found)):
            raise BadCell("the label is missing, or is not one value")
        found = [named_class(label, names) for label in found] if names else found
        labels = tuple(label.strip() if isinstance(label, str) else label for label in found)
        return known.setdefault((type(cell), cell), labels) if is_plain else labels

    examples.relabel(examples.kept(cells), parse)


def _is_label(label: Any) -> bool:
    return isinstance(label, (str, int, float)) and label == label and bool(str(label).strip())
