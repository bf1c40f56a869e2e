"""Several labels for a text: in one cell, or in a column of 0 and 1 for each."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from fastsub.io.tables.numbers import is_number

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "yes"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", ""], False),
}
_USUAL_SEPARATORS = ",;|#"  # the last is doccano's
_RARE_SEPARATORS = " /+"  # these are also inside the names of classes
_DECIMAL = re.compile(r"\d+,\d+")
_PRINTED_LIST = re.compile(r"\[(.*)\]|[({](['\"].*)[)}]", re.S)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NUMBERS = re.compile(r"[-+\d\s.,e]*")
_HALF_OPEN = re.compile(r"\([-+\d.e]+, ?[-+\d.e]+\]|\[[-+\d.e]+, ?[-+\d.e]+\)")
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")


def split_cell(cell: Any, separator: str | None) -> list[Any]:
    """A list as Python, NumPy or JSON prints it needs no separator."""
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str):
        return [] if separator and cell is None else [cell]
    if printed := _PRINTED_LIST.fullmatch(cell.strip()):
        items = _NUMPY_SCALAR.sub(r"\1", printed[1] or printed[2] or "").strip()
        if _QUOTED.match(items) and not _QUOTED.sub("", items).strip(", \r\n"):
            return list(map(_unquoted, _QUOTED.findall(items)))
        if _NUMBERS.fullmatch(items) and all(map(is_number, numbers := _split_numbers(items))):
            return numbers
        cell = items if separator else cell
    return list(filter(str.strip, cell.split(separator))) if separator else [cell]


def are_intervals(cells: Iterable[Any]) -> bool:
    """Beside "(5,10]", as R and pandas name a bin, "[0,5]" is no list."""
    return any(isinstance(cell, str) and _HALF_OPEN.fullmatch(cell) for cell in cells)


def _split_numbers(items: str) -> list[str]:
    return items.replace(",", " ").split()


def _unquoted(item: str) -> str:
    try:
        return str(json.loads(item))
    except ValueError:
        return re.sub(r"\\(['\\])", r"\1", item[1:-1])


def find_separator(labels: Iterable[Any]) -> tuple[str, str] | None:
    """A label that seems to be a list of other labels, and what separates those."""
    names = dict.fromkeys(label for label in labels if isinstance(label, str))
    for separator in "" if are_intervals(names) else _USUAL_SEPARATORS + _RARE_SEPARATORS:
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
