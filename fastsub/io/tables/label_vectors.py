"""Labels that are rows of a matrix, such as `[1. 0. 0.]`. Each position is a class."""

from itertools import chain, compress
from typing import Any

from fastsub.io.tables.examples import Examples
from fastsub.io.tables.numbers import is_number


def read_vectors(examples: Examples, is_typed: bool, multi_label: bool) -> None:
    """Leaves the labels alone if they can be lists of classes that have numbers for names."""
    rows = set(examples.labels)
    if len(widths := set(map(len, rows))) != 1 or (width := widths.pop()) < 2:
        return
    cells = set(chain.from_iterable(rows))
    if not all(is_number(cell) or isinstance(cell, bool) for cell in cells):
        return
    try:
        numbers = {cell: float(cell) for cell in cells}
    except (ValueError, OverflowError):
        return
    are_flags = {*numbers.values()} <= {0, 1} and len(rows) > 1
    has_repeats = any(len({*row}) < width for row in rows)
    has_point = any(isinstance(cell, float) or "." in str(cell) for cell in cells)
    are_shares = has_point and all(0 <= number <= 1 for number in numbers.values())
    classes: list[Any] = [place if is_typed else str(place) for place in range(width)]
    if are_flags:
        lists = {row: tuple(compress(classes, map(numbers.get, row))) for row in rows}
        # Otherwise whole numbers could also be the answers of several people.
        if multi_label or has_point or set(map(len, lists.values())) == {1}:
            examples.labels = [lists[row] for row in examples.labels]
            examples.has_lists = set(map(len, lists.values())) != {1}
            return
        raise examples.remarks.error(
            "its labels are rows of 0 and 1; if each position is a class, pass `multi_label=True`"
        )
    if are_shares:
        shares = (map(numbers.__getitem__, row) for row in examples.labels)
        examples.labels = [dict(zip(classes, row, strict=True)) for row in shares]
    elif has_repeats or any(isinstance(cell, float) and cell % 1 for cell in cells):
        raise examples.remarks.error(
            "its labels look like rows of votes or probabilities, which do not name their classes; "
            "give an object for each text, or a column for each class"
        )
