"""Columns that can be read, but that nobody can have meant to train on."""

from typing import Any

from fastsub.io.labelled import LabelledTexts
from fastsub.io.tables.numbers import is_number

_FEW_CLASSES = 20  # half stars, or tenths, may well be meant as classes


def check_learnable(found: LabelledTexts) -> None:
    if isinstance(found.labels[0], (list, dict)):
        return
    classes, column = list(dict.fromkeys(found.labels)), f"{found.files[0].label_columns[0]!r:.40}"
    if not found.has_scores:
        _check_no_scores_are_classes(found, classes, column)
    elif len(classes) == 1:
        problem = f"every score in the column {column} is {found.labels[0]:g}"
        raise found.remarks.error(f"{problem}, so there is nothing to learn")


def _check_no_scores_are_classes(found: LabelledTexts, classes: list[Any], column: str) -> None:
    """Strings such as "2.1" may be the names of classes, but a float is never one."""
    numbers = list(filter(is_number, classes))
    fractions = [number for number in numbers if _has_fraction(number)]
    if not fractions or 10 * len(numbers) < 9 * len(classes):  # scores may have an "n/a"
        return
    are_strings = all(isinstance(number, str) for number in fractions)
    if are_strings and (
        len(classes) <= _FEW_CLASSES or found.remarks.layout.label_column is not None
    ):
        return
    remedy = f"pass `label_column={column}`" if are_strings else "write them as strings"
    raise found.remarks.error(
        f"the column {column} has {len(numbers):,} different numbers, such as "
        f"{fractions[0]!s:.40}; pass `score_column={column}` to learn them as scores or, if "
        f"they are classes, {remedy}"
    )


def _has_fraction(number: object) -> bool:
    _, _, decimals = str(number).replace(",", ".").partition(".")
    return bool(decimals.strip("0"))
