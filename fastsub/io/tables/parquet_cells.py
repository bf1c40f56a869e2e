"""The cells of a Parquet column, as Python's values. Import it through `import_extra`.

Dates and times become text, since Python's have no nanoseconds, and no year 0 or 10000.
"""

from typing import Any

import pyarrow as pa

from fastsub.io.tables.parquet_footer import int96_text, is_int96


def cells_of(column: Any, field: Any) -> list[Any]:
    if any(map(_is_time, leaves := _leaves(field))):
        column = column.cast(_with_times_as_text(field).type)
    cells = list(column.to_pylist())
    if any(map(is_int96, leaves)):
        return [_with_int96_as_text(cell, field) for cell in cells]
    return cells


def _children(field: Any) -> list[Any]:
    """Those of a struct, the item of a list, or the entry of a map."""
    return list(map(field.type.field, range(field.type.num_fields)))


def _leaves(field: Any) -> list[Any]:
    return [leaf for child in _children(field) for leaf in _leaves(child)] or [field]


def _is_time(field: Any) -> bool:
    kinds = pa.types.is_timestamp, pa.types.is_time, pa.types.is_date
    return any(is_of_kind(field.type) for is_of_kind in kinds)


def _with_times_as_text(field: Any) -> Any:
    children = list(map(_with_times_as_text, _children(field)))
    if not children:
        return field.with_type(pa.string()) if _is_time(field) else field
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(children))
    if pa.types.is_map(field.type):
        return field.with_type(pa.map_(*children[0].type))
    return field.with_type(pa.large_list(children[0]))


def _with_int96_as_text(cell: Any, field: Any) -> Any:
    if not (children := _children(field)):
        is_time = is_int96(field) and isinstance(cell, bytes) and len(cell) == 12
        return int96_text(cell) if is_time else cell
    if isinstance(cell, dict):
        return {child.name: _with_int96_as_text(cell[child.name], child) for child in children}
    if isinstance(cell, tuple):  # an entry of a map
        return tuple(map(_with_int96_as_text, cell, children))
    return cell and [_with_int96_as_text(item, children[0]) for item in cell]
