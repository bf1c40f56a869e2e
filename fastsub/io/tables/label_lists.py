"""Several labels for a text: in one cell, or in a column of 0 and 1 for each."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "yes"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", ""], False),
}
_USUAL_SEPARATORS = ",;|#"  # the last is doccano's
_RARE_SEPARATORS = " /+"  # these are also inside the names of classes
_DECIMAL = re.compile(r"\d+,\d+")
_PRINTED_LIST = re.compile(r"\[(.*)\]|[({](['\"].*)[)}]", re.S)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def split_cell(cell: Any, separator: str | None) -> list[Any]:
    """A list as Python, NumPy or JSON prints it loses its brackets and quotes."""
    if isinstance(cell, list):
        return cell
    if not (separator and isinstance(cell, str)):
        return [] if separator and cell is None else [cell]
    if printed := _PRINTED_LIST.fullmatch(cell.strip()):
        cell = printed[1] or printed[2] or ""
        if _QUOTED.match(cell):
            return [single or double for single, double in _QUOTED.findall(cell)]
    return list(filter(str.strip, cell.split(separator)))


def find_separator(labels: Iterable[Any]) -> tuple[str, str] | None:
    """A label that seems to be a list of other labels, and what separates those."""
    names = dict.fromkeys(label for label in labels if isinstance(label, str))
    for separator in _USUAL_SEPARATORS + _RARE_SEPARATORS:
        lists = {name: [part.strip() for part in split_cell(name, separator)] for name in names}
        alone = {parts[0] for parts in lists.values() if len(parts) == 1}
        # In "Paris, France" and "Lyon, France", each part keeps to its place.
        places = {
            (part, at, len(parts)) for parts in lists.values() for at, part in enumerate(parts)
        }
        n_places = Counter(part for part, _, _ in places)
        for name, parts in lists.items():
            if separator in _RARE_SEPARATORS:
                is_list = alone.issuperset(parts)
            elif _DECIMAL.fullmatch(name):
                is_list = not alone.isdisjoint(parts)
            else:
                is_list = all(map(str.isdecimal, parts)) or any(
                    n_places[part] > 1 for part in parts
                )
            if is_list and len(parts) > 1:
                return name, separator
    return None


def flag_of(cell: Any) -> bool | None:
    """`None` if the cell is no kind of 0 or 1. An empty one is 0."""
    return _FLAGS.get("" if cell is None else str(cell).strip().lower())
