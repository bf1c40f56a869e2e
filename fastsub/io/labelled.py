"""Labelled texts, from tables of any format."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from fastsub._labels import merge_soft_labels
from fastsub.io.atomic import StrPath
from fastsub.io.streams import find_distinct_files
from fastsub.io.tables import classes
from fastsub.io.tables.examples import Examples, NewList
from fastsub.io.tables.hugging_face import read_class_names
from fastsub.io.tables.labelled_table import read_classified, read_scored
from fastsub.io.tables.layout import Key, Layout
from fastsub.io.tables.opening import open_input
from fastsub.io.tables.remarks import Remarks
from fastsub.io.tables.soft_labels import are_soft, soften


def read_labelled(
    path: StrPath | Iterable[StrPath],
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    score_column: str | int | None = None,
    group_column: str | int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    label_separator: str | None = None,
    label_columns: Sequence[str | int] | None = None,
    multi_label: bool = False,
    format: str | None = None,
    separator: str | None = None,
    sheet: str | int | Sequence[str | int] | None = None,
    skip_bad_rows: bool = False,
    merge_labels: bool | None = None,
) -> tuple[list[Any], ...]:
    """Reads texts and their labels, votes or scores from one table or several.

    A column holds the texts or the labels because an option says so, because it has a usual name,
    or because it is the only one that can. If two could, the error lists them.

    Parameters
    ----------
    path : path, glob, "-" for standard input, or a list of them
        Text formats may be compressed.
    text_column, label_column : str or int, optional
        A name, or a position from 0. In JSON, a name may be dotted.
    score_column : str or int, optional
        The column that holds a number for each text, to read in place of labels. Decimal commas
        are understood.
    group_column : str or int, optional
        The column that says which texts belong together, such as their author. It is never taken
        for the text or the label.
    header : bool, optional
        Whether a row names the columns.
    encoding : str, default="utf-8"
        Of a text format. It is never guessed.
    label_separator : str, optional
        What stands between several labels in one cell.
    label_columns : list of str or int, optional
        A column for each class, which has its name. If every cell of every file is 0 or 1, they
        say which labels a text has. Otherwise they are votes or probabilities.
    multi_label : bool, default=False
        The classes are independent. An empty list is then a text that has no label, columns of 0
        and 1 need not be named, and soft labels are probabilities, which may all be 0.
    format : {"csv", "tsv", "jsonl", "json", "fasttext", "parquet", "excel"}, optional
        The file's format, whatever its suffix.
    separator : str, optional
        The character between the cells of a text table.
    sheet : str, int or a list of them, optional
        Of a workbook: names, positions from 0, or "*" for all. It is needed if several visible
        sheets have two columns or more.
    skip_bad_rows : bool, default=False
        Skip rows that are cut or lack a text or a label, and count them in a warning.
    merge_labels : bool, optional
        Whether labels that differ only in letter case, Unicode form or a final ".0" are one class.
        By default they are, but two common spellings in one file are an error. With False, each
        label is a class as it is written, even "NA".

    Returns
    -------
    texts : list of str
        In the order of the files and their rows.
    labels : list
        One for each text or, if any text has several, a list for each. They are strings, except
        in JSON and Parquet, where they keep their type. Votes or probabilities, from
        `label_columns` or an object, give a dict from class to float for each text.
        `score_column` gives floats.
    groups : list of str or None
        Only with `group_column`: each text's group, for `fit(..., groups=groups)`. It is None
        where the cell is empty, and such a text is a group by itself.
    """
    found = read_labelled_files(
        path,
        label_column=label_column,
        score_column=score_column,
        label_separator=label_separator,
        label_columns=label_columns,
        multi_label=multi_label,
        merge_labels=merge_labels,
        text_column=text_column,
        group_column=group_column,
        header=header,
        format=format,
        separator=separator,
        sheet=sheet,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    texts = list(found.texts())
    return (texts, found.labels) if found.groups is None else (texts, found.labels, found.groups)


@dataclass
class LabelledTexts:
    files: list[Examples]
    labels: list[Any]
    groups: list[str | None] | None
    has_scores: bool
    remarks: Remarks  # about all the files

    def texts(self) -> Iterator[str]:
        return chain.from_iterable(examples.kept(examples.texts) for examples in self.files)

    def places(self, rows: Iterable[int]) -> dict[str, list[Any]]:
        """With `keeps_places`: these texts' "file", and "line", "row" or "record"."""
        found = [(each.remarks, number) for each in self.files for number in each.numbers]
        found = [found[row] for row in rows]
        columns: dict[str, list[Any]] = {"file": [os.fspath(each.path) for each, _ in found]}
        for unit in dict.fromkeys(examples.remarks.unit for examples in self.files):
            columns[unit] = [number if each.unit == unit else None for each, number in found]
        return columns


def read_labelled_files(
    path: StrPath | Iterable[StrPath],
    new_list: NewList = list,
    *,
    has_scores: bool = False,
    has_soft_labels: bool = False,
    keeps_places: bool = False,
    label_column: Key | None = None,
    score_column: Key | None = None,
    label_separator: str | None = None,
    label_columns: Sequence[Key] | None = None,
    multi_label: bool = False,
    merge_labels: bool | None = None,
    **options: Any,
) -> LabelledTexts:
    """As `read_labelled`, but that texts and cells are kept in the lists that `new_list` makes.

    The caller may know that the files have scores, or soft labels, though no option says so.
    """
    _check_options(label_column, label_separator, label_columns)
    if has_scores := has_scores or score_column is not None:
        if multi_label or any(
            x is not None for x in (label_column, label_separator, label_columns)
        ):
            raise ValueError(
                "scores come from `score_column`, which takes no `label_column`, `label_columns`, "
                "`label_separator` or `multi_label`"
            )
        read, column = partial(read_scored), score_column
    else:
        read = partial(
            read_classified,
            separator=label_separator,
            wanted=label_columns,
            multi_label=multi_label,
        )
        column = label_column if label_columns is None else label_columns[0]
    layout = Layout(label_column=column, needs_columns=True, **options)
    if layout.format == "lines":
        raise ValueError("`format='lines'` has no labels")
    paths, files = find_distinct_files(path), list[Examples]()
    for each in paths:
        with open_input(each, layout) as opened:
            for table in (table for table in opened.tables() if table.sample):
                if opened.format == "parquet":
                    table.class_names = read_class_names(opened.file, table.remarks)
                files.append(read(table, new_list))
    remarks = Remarks(paths[0] + (f" and {len(paths) - 1:,} more" if paths[1:] else ""), layout)
    if has_scores:
        labels = _all_labels(files, remarks)
    elif has_soft_labels or are_soft(files):
        labels = _soft_labels(files, merge_labels, multi_label, remarks)
    else:
        labels = _class_labels(files, merge_labels, multi_label, remarks)
    groups = list(chain.from_iterable(examples.kept(examples.groups) for examples in files))
    for examples in files:
        examples.labels, examples.groups = [], []
        if not keeps_places:
            examples.numbers = ()
    has_groups = layout.group_column is not None
    return LabelledTexts(files, labels, groups if has_groups else None, has_scores, remarks)


def _check_options(
    column: Key | None, separator: str | None, columns: Sequence[Key] | None
) -> None:
    if separator is not None and not (isinstance(separator, str) and separator):
        raise ValueError(f'`label_separator` must be a mark such as ",", not {separator!r}')
    if columns is not None and (isinstance(columns, str) or not len(columns)):
        raise ValueError(f"`label_columns` must be a list of columns, not {columns!r}")
    if columns is not None and (column is not None or separator):
        raise ValueError("`label_columns` takes no `label_column` or `label_separator`")


def _all_labels(files: list[Examples], remarks: Remarks) -> list[Any]:
    for examples in files:
        examples.remarks.warn_of_skipped()
    if labels := list(chain.from_iterable(examples.labels for examples in files)):
        return labels
    raise remarks.error("holds no labelled texts")


def _soft_labels(
    files: list[Examples], merges: bool | None, multi_label: bool, remarks: Remarks
) -> list[Any]:
    for examples in files:
        soften(examples, multi_label)
    labels = _all_labels(files, remarks)
    if len(names := set(chain.from_iterable(labels))) == 1:
        problem = f"its soft labels have only the class {names.pop()!r:.40}"
        raise remarks.error(f"{problem}; to learn one number, pass `score_column`")
    if merges is None:
        classes.check_spellings(files, remarks)
    spellings = classes.find_spellings(labels, merges is not False, True, remarks)
    merge_soft_labels(labels, spellings, multi_label)
    return labels


def _class_labels(
    files: list[Examples], merges: bool | None, multi_label: bool, remarks: Remarks
) -> list[Any]:
    if merges is not False:
        classes.drop_missing(files)
    has_lists, rows = classes.settle_lists(files, multi_label), _all_labels(files, remarks)
    if merges is None:
        classes.check_spellings(files, remarks)
    spellings = classes.find_spellings(rows, merges is not False, bool(files[1:]), remarks)
    rows = classes.respell(rows, spellings)
    names = list(dict.fromkeys(chain.from_iterable(dict.fromkeys(rows))))
    if not has_lists:
        column = f"{files[0].label_columns[0]!r:.40}"
        classes.check_no_scores(names, column, remarks, for_training=False)
    if merges is not False:
        classes.check_names(names, has_lists, remarks)
    return list(map(list, rows)) if has_lists else [label for (label,) in rows]
