"""Votes or probabilities for each text: in a column for each class, or in one object."""

import json
import re
from ast import literal_eval
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain, compress
from typing import Any

from fastsub.io.tables.examples import ABSENT, BadCell, Examples, Stored
from fastsub.io.tables.label_lists import flag_of
from fastsub.io.tables.layout import Key
from fastsub.io.tables.numbers import NumberReader
from fastsub.targets.forms import ANSWER_KEYS

SoftLabel = dict[Any, float]

# By its start alone, so that one which is cut short is an error, and no class.
_PRINTED_OBJECT = re.compile(r"""(Counter\(|\[)?\{\s*(\}|("[^"]*"|'[^']*'|-?\d+)\s*:)""")
_TYPE_NAME = re.compile(r"(\ACounter|\bnp\.\w+)\(")

_shared = lru_cache(4096, typed=True)(lambda name: name)  # or each row has copies of the names


def read_label_columns(examples: Examples, columns: Mapping[Key, Stored], is_typed: bool) -> None:
    """A row of 0 and 1 gives a tuple of classes, as yet, and any other row a dict."""
    classes, names = list(map(str, columns)), [f"the column {key!r:.40}" for key in columns]
    numbers = NumberReader(lambda: chain.from_iterable(map(examples.kept, columns.values())))
    known: dict[tuple[str, ...], tuple[str, ...]] = {}

    def parse(cells: tuple[Any, ...]) -> tuple[str, ...] | SoftLabel:
        # A JSON record may leave out the labels that it lacks, but a row may not be short.
        filled = (None if cell is ABSENT and is_typed else cell for cell in cells)
        weights = [_weight(cell, name, numbers) for cell, name in zip(filled, names, strict=True)]
        if not {*weights} <= {0, 1}:
            return dict(zip(classes, weights, strict=True))
        examples.has_decimals |= any(type(cell) is str and flag_of(cell) is None for cell in cells)
        return known.setdefault(labels := tuple(compress(classes, weights)), labels)

    examples.relabel(zip(*map(examples.kept, columns.values()), strict=True), parse)


def object_in(cell: Any) -> Any:
    """The object that a cell prints, or else the cell. Label Studio's stands for its choices."""
    if isinstance(cell, str) and _PRINTED_OBJECT.match(source := cell.strip()):
        cell = _parse_object(source)
    has_choices = isinstance(cell, dict) and isinstance(cell.get("choices"), list)
    return cell["choices"] if has_choices else cell


def soft_label_in(cell: Any) -> SoftLabel | None:
    """`None` if the cell holds no kind of object."""
    if (pairs := _pairs(cell)) is None:
        return None
    numbers, label = NumberReader(lambda: (value for _, value in pairs)), SoftLabel()
    for key, value in pairs:
        if not (isinstance(key, (str, int)) and str(key).strip()):
            raise BadCell(f"the label has the key {key!r:.40}, which is no name of a class")
        if value is not None:  # a struct has a null for each class that only other rows have
            name = _shared(key.strip() if isinstance(key, str) else key)
            label[name] = label.get(name, 0) + _weight(value, f"the label's {key!r:.40}", numbers)
    return label


def _parse_object(source: str) -> Any:
    """As JSON, or as pandas prints a dict."""
    for parse in (json.loads, lambda text: literal_eval(_TYPE_NAME.sub("(", text))):
        try:
            return parse(source)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise BadCell(f"the label {source!r:.60} is not an object of finite numbers")


def _pairs(cell: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(cell, dict):
        return list(cell.items())
    if not (isinstance(cell, list) and cell):
        return None
    if all(isinstance(item, tuple) and len(item) == 2 for item in cell):  # Parquet's map
        return cell
    return ranked_pairs(cell)


def ranked_pairs(cell: list[Any]) -> list[tuple[Any, Any]] | None:
    """Each class and its probability, if it lists them as we or transformers' pipelines do."""
    if all(isinstance(item, dict) and item.keys() in ANSWER_KEYS for item in cell):
        return [(item["label"], item.get("score", item.get("probability"))) for item in cell]
    return None


def _weight(cell: Any, name: str, numbers: NumberReader) -> float:
    if (flag := flag_of(cell)) is not None:
        return 1.0 if flag else 0.0
    if (weight := numbers.read(cell, name)) < 0:
        raise BadCell(f"{name} is {cell!r:.40}, but votes and probabilities cannot be negative")
    return weight


def are_soft(files: list[Examples]) -> bool:
    """A sure model's probabilities are all rounded to 0.0000 and 1.0000, with one 1 to a row."""
    if any(dict in map(type, examples.labels) for examples in files):
        return True
    lengths = (len(labels) for examples in files for labels in examples.labels)
    return any(examples.has_decimals for examples in files) and set(lengths) == {1}


def soften(examples: Examples, multi_label: bool) -> None:
    """Makes every label a dict, since these files have soft labels."""
    zeros = dict.fromkeys(
        map(str, examples.label_columns if examples.is_column_a_class else ()), 0.0
    )

    def parse(label: Any) -> SoftLabel:
        soft = label if isinstance(label, dict) else zeros | dict.fromkeys(label, 1.0)
        most = max(soft.values(), default=0)
        if multi_label and most > 1:
            raise BadCell(f"it has {most:g}, but `multi_label=True` takes probabilities, up to 1")
        if not (multi_label or most):
            raise BadCell(
                "every class has 0, though the labels are votes or probabilities; if each class "
                "is independent of the others, pass `multi_label=True`"
            )
        return soft

    examples.relabel(examples.labels, parse)
