"""JSON objects that hold the records, where others are the records."""

from typing import Any

from fastsub.io.tables import label_studio, twitter
from fastsub.io.tables.layout import LABEL_NAMES, TEXT_NAMES
from fastsub.io.tables.records import objects_in

_LISTS = ("data", "statuses", "results", "records")
_USUAL_NAMES = frozenset([*TEXT_NAMES, *LABEL_NAMES, "full_text"])


def are_wrappers(first: list[dict[Any, Any]], text_column: object) -> bool:
    """Whether a file that starts with these objects has its records inside them."""
    names, found = [*TEXT_NAMES, "full_text", text_column], list(map(unwrap, first))
    for outer, inner in zip(first, found, strict=True):
        has_text = any(isinstance(outer.get(name), str) for name in names)
        if has_text and not (inner and label_studio.is_task(outer)):
            return False
    if any(found):
        return True
    # With nothing inside, only an empty page has no value of its own either.
    return None not in found and all(
        isinstance(value, (dict, list)) for outer in first for value in outer.values()
    )


def unwrap(outer: dict[Any, Any]) -> list[dict[Any, Any]] | None:
    """`None` if it is a record itself."""
    if label_studio.is_task(outer):
        return [label_studio.flatten_task(outer)]
    if _is_by_column(outer):
        rows = next(iter(outer.values()))
        return [{name: column[row] for name, column in outer.items()} for row in rows]
    if not _USUAL_NAMES.isdisjoint(outer):
        return None
    has_prose = any(isinstance(value, str) and " " in value for value in outer.values())
    if has_prose and not any(
        record.keys() & TEXT_NAMES for record in objects_in(outer.get("data"))
    ):
        return None
    if twitter.is_empty_page(outer):
        return []
    inner = next((outer[name] for name in _LISTS if isinstance(outer.get(name), list)), None)
    if inner is not None and all(isinstance(record, dict) for record in inner):
        return twitter.with_originals(inner, outer)
    names = outer.get("columns")  # pandas' orient="split"
    if inner and isinstance(names, list) and all(isinstance(row, list) for row in inner):
        return [dict(zip(map(str, names), row, strict=False)) for row in inner]
    return None


def _is_by_column(outer: dict[Any, Any]) -> bool:
    """As pandas writes by default: for each column, an object from row numbers to cells."""
    first = next(iter(outer.values()), None)
    if not (isinstance(first, dict) and first and all(map(str.isdecimal, first))):
        return False
    return all(isinstance(cells, dict) and cells.keys() == first.keys() for cells in outer.values())
