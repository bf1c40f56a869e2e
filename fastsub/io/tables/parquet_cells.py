"""The cells of a Parquet column, as Python's values. Import it through `import_extra`.

Dates and times become text, since Python's have no nanoseconds, and no year 0 or 10000.
"""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from fastsub.io.tables.parquet_footer import int96_text, is_int96


def cells_of(column: Any, field: Any) -> list[Any]:
    cells = list(column.cast(retyped(field, _time_as_text).type).to_pylist())
    return [_with_int96_as_text(cell, field) for cell in cells] if _holds_int96(field) else cells


def retyped(field: Any, new_type: Callable[[Any], Any]) -> Any:
    """A field to cast to, in which each type that holds no others is replaced, at any depth."""
    if not (children := _children(field)):
        return field.with_type(new_type(field.type))
    if (changed := [retyped(child, new_type) for child in children]) == children:
        return field
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(changed))
    if pa.types.is_map(field.type):
        return field.with_type(pa.map_(*changed[0].type))
    return field.with_type(pa.large_list(changed[0]))


def _children(field: Any) -> list[Any]:
    """Those of a struct, the item of a list, or the entry of a map."""
    return list(map(field.type.field, range(field.type.num_fields)))


def _holds_int96(field: Any) -> bool:
    return is_int96(field) or any(map(_holds_int96, _children(field)))


def _time_as_text(kind: Any) -> Any:
    is_time = pa.types.is_timestamp(kind) or pa.types.is_time(kind) or pa.types.is_date(kind)
    return pa.string() if is_time else kind


def _with_int96_as_text(cell: Any, field: Any) -> Any:
    if not (children := _children(field)):
        is_time = is_int96(field) and isinstance(cell, bytes) and len(cell) == 12
        return int96_text(cell) if is_time else cell
    if isinstance(cell, dict):
        return {child.name: _with_int96_as_text(cell[child.name], child) for child in children}
    if isinstance(cell, tuple):  # an entry of a map
        return tuple(map(_with_int96_as_text, cell, children))
    return cell and [_with_int96_as_text(item, children[0]) for item in cell]
