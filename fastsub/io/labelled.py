"""Labelled texts, from tables of any format."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from fastsub._labels import choose_spellings, describe_merges, fold_label, merge_soft_labels
from fastsub.io.atomic import StrPath
from fastsub.io.streams import find_files
from fastsub.io.tables.examples import Examples, NewList
from fastsub.io.tables.label_lists import find_separator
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
    sheet: str | int | None = None,
    skip_bad_rows: bool = False,
    merge_labels: bool = True,
) -> tuple[list[Any], ...]:
    """Reads texts and their labels, votes or scores from one table or several.

    What the options leave open is told from the file's suffix, and then from its content. Each
    guess is logged, and two good candidates give a warning or an error that names the option.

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
        Soft labels are independent probabilities: none is over 1, and a text's may all be 0.
    format : {"csv", "tsv", "jsonl", "json", "fasttext", "parquet", "excel"}, optional
        The file's format, whatever its suffix.
    separator : str, optional
        The character between the cells of a text table.
    sheet : str or int, optional
        Of a workbook: a name, or a position from 0. The default is the first that is visible
        and has two columns or more.
    skip_bad_rows : bool, default=False
        Skip rows that are cut or lack a text or a label, and count them in a warning.
    merge_labels : bool, default=True
        Take labels that differ only in letter case, Unicode form or a final ".0" for one class.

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
    merge_labels: bool = True,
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
        read = partial(read_classified, separator=label_separator, wanted=label_columns)
        column = label_column if label_columns is None else label_columns[0]
    layout = Layout(label_column=column, needs_columns=True, **options)
    if layout.format == "lines":
        raise ValueError("`format='lines'` has no labels")
    paths, files = find_files(path), list[Examples]()
    for each in paths:
        with open_input(each, layout) as opened:
            if (table := opened.table()).sample:
                files.append(read(table, new_list))
    remarks = Remarks(paths[0] + (f" and {len(paths) - 1:,} more" if paths[1:] else ""), layout)
    is_soft = has_soft_labels or are_soft(files)
    for examples in files if is_soft else ():
        soften(examples, multi_label)
        examples.remarks.warn_of_skipped()
    labels = list(chain.from_iterable(examples.labels for examples in files))
    if not labels:
        raise remarks.error("holds no labelled texts")
    if is_soft:
        if len(classes := set(chain.from_iterable(labels))) == 1:
            problem = f"its soft labels have only the class {classes.pop()!r:.40}"
            raise remarks.error(f"{problem}; to learn one number, pass `score_column`")
        merge_soft_labels(labels, _spellings(labels, merge_labels, True, remarks), multi_label)
    elif not has_scores:
        spellings = _spellings(labels, merge_labels, bool(paths[1:]), remarks)
        labels = _classes(labels, spellings, any(each.has_lists for each in files), remarks)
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


def _spellings(
    rows: list[Any], merges: bool, mixes_types: bool, remarks: Remarks
) -> dict[Any, str]:
    counts = Counter(chain.from_iterable(rows))
    ranked = [label for label, _ in counts.most_common() if isinstance(label, str)]
    typed = [label for label in counts if ranked and mixes_types and not isinstance(label, str)]
    chosen = choose_spellings(ranked if merges else ())
    spelled: dict[Any, str] = {label: chosen.get(fold_label(label), label) for label in ranked}
    # Beside the strings of a CSV file, the numbers of a JSON file become strings too.
    spelled |= {label: chosen.get(fold_label(str(label)), str(label)) for label in typed}
    if merged := {old: spelled[old] for old in ranked if spelled[old] != old}:
        remarks.warn(f"{describe_merges(merged)}; to keep them apart, pass `merge_labels=False`")
    return {old: new for old, new in spelled.items() if old != new}


def _classes(
    rows: list[tuple[Any, ...]], spellings: dict[Any, str], has_lists: bool, remarks: Remarks
) -> list[Any]:
    changed = {
        labels: tuple(dict.fromkeys(spellings.get(label, label) for label in labels))
        for labels in set(rows)
        if len(set(labels)) < len(labels) or not spellings.keys().isdisjoint(labels)
    }
    rows = [changed.get(labels, labels) for labels in rows] if changed else rows
    _warn_of_slips(dict.fromkeys(chain.from_iterable(dict.fromkeys(rows))), remarks)
    return list(map(list, rows)) if has_lists else [label for (label,) in rows]


def _warn_of_slips(classes: Iterable[Any], remarks: Remarks) -> None:
    if joined := find_separator(classes):
        remarks.warn(
            f"{joined[0]!r:.60} is one class; if it is several labels, pass "
            f"`label_separator={joined[1]!r}`"
        )
    names = {label.casefold(): label for label in classes if isinstance(label, str)}
    for name, label in names.items():
        if (bare := name.strip(".,;:!?'\"")) != name and bare in names:
            remarks.warn(f"{label!r} and {names[bare]!r} are two classes; is one a slip?")
        elif name in ("na", "n/a", "#n/a", "nan", "null"):
            remarks.warn(f"{label!r} is a class; if it marks rows with no label, remove them")
        elif name in ("label", "labels"):
            remarks.warn(f"{label!r} is a class; if it is from a header, remove that row")
