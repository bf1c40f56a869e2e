"""Labelled texts, from tables of any format."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from fastsub._labels import fold_label
from fastsub.io.atomic import StrPath
from fastsub.io.streams import find_files
from fastsub.io.tables.examples import Labels, read_examples
from fastsub.io.tables.label_lists import find_separator
from fastsub.io.tables.layout import Key, Layout
from fastsub.io.tables.opening import open_input
from fastsub.io.tables.remarks import Remarks


def read_labelled(
    path: StrPath | Iterable[StrPath],
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    group_column: str | int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    label_separator: str | None = None,
    label_columns: Sequence[str | int] | None = None,
    format: str | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    skip_bad_rows: bool = False,
    merge_labels: bool = True,
) -> tuple[list[Any], ...]:
    """Reads texts and their labels from one table or several.

    What the options leave open is told from the file's suffix, and then from its content. Each
    guess is logged, and two good candidates give a warning or an error that names the option.

    Parameters
    ----------
    path : path, glob, "-" for standard input, or a list of them
        Text formats may be compressed.
    text_column, label_column : str or int, optional
        A name, or a position from 0. In JSON, a name may be dotted.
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
        Columns that each hold 0 or 1 for the label that is their name.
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
        in JSON and Parquet, where they keep their type.
    groups : list of str or None
        Only with `group_column`: each text's group, for `fit(..., groups=groups)`. It is None
        where the cell is empty, and such a text is a group by itself.
    """
    _check_options(label_column, label_separator, label_columns)
    layout = Layout(
        text_column=text_column,
        label_column=label_column if label_columns is None else label_columns[0],
        group_column=group_column,
        header=header,
        format=format,
        separator=separator,
        sheet=sheet,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        needs_columns=True,
    )
    if format == "lines":
        raise ValueError("`format='lines'` has no labels")
    files, texts, rows, has_lists = find_files(path), list[str](), list[Labels](), False
    groups: list[str | None] = []
    for file in files:
        with open_input(file, layout) as opened:
            examples = read_examples(opened.table(), label_separator, label_columns)
        texts += examples.texts
        rows += examples.labels
        groups += examples.groups
        has_lists |= examples.has_lists
    remarks = Remarks(files[0] + (f" and {len(files) - 1:,} more" if files[1:] else ""), layout)
    if not texts:
        raise remarks.error("holds no labelled texts")
    rows = _respelled(rows, merge_labels, bool(files[1:]), remarks)
    _warn_of_slips(dict.fromkeys(chain.from_iterable(dict.fromkeys(rows))), remarks)
    labels = list(map(list, rows)) if has_lists else [label for (label,) in rows]
    return (texts, labels) if group_column is None else (texts, labels, groups)


def _check_options(
    column: Key | None, separator: str | None, columns: Sequence[Key] | None
) -> None:
    if separator is not None and not (isinstance(separator, str) and separator):
        raise ValueError(f'`label_separator` must be a mark such as ",", not {separator!r}')
    if columns is not None and (isinstance(columns, str) or not len(columns)):
        raise ValueError(f"`label_columns` must be a list of columns, not {columns!r}")
    if columns is not None and (column is not None or separator):
        raise ValueError("`label_columns` takes no `label_column` or `label_separator`")


def _respelled(rows: list[Labels], merges: bool, has_files: bool, remarks: Remarks) -> list[Labels]:
    """Each class takes its lower-case spelling if any row has that, and else its commonest."""
    counts = Counter(chain.from_iterable(rows))
    ranked = [label for label, _ in counts.most_common() if isinstance(label, str)]
    typed = [label for label in counts if ranked and has_files and not isinstance(label, str)]
    spelled: dict[Any, str] = {}
    chosen: dict[str, str] = {}
    for label in sorted(ranked, key=lambda label: not label.islower()) if merges else ():
        spelled[label] = chosen.setdefault(fold_label(label), label)
    # Beside the strings of a CSV file, the numbers of a JSON file become strings too.
    spelled |= {label: chosen.get(fold_label(str(label)), str(label)) for label in typed}
    if merged := [
        f"{old!r} into {spelled[old]!r}" for old in ranked if spelled.get(old, old) != old
    ]:
        more = f", and {len(merged) - 3:,} more" if merged[3:] else ""
        remarks.warn(
            f"merged the label {', '.join(merged[:3])}{more}; to keep them apart, pass "
            "`merge_labels=False`"
        )
    changed = {}
    for labels in set(rows):
        if (new := tuple(dict.fromkeys(spelled.get(label, label) for label in labels))) != labels:
            changed[labels] = new
    return [changed.get(labels, labels) for labels in rows] if changed else rows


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
