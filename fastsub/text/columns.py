"""The columns of Arrow, pandas, polars and `datasets`, in which a missing value is an empty text.

None of those is imported: whoever has one of their columns has imported it already.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, cast

from fastsub._native import text as native

_DATASET_ROWS_AT_ONCE = 4096
_STRING_TYPES = "string", "large_string", "string_view"
_PANDAS_ARRAY = "pandas.api.extensions", "ExtensionArray"


def iterate_column(texts: Any) -> Iterator[Any]:
    """An `ArrowReader` if the texts lie in Arrow's buffers. What is no column iterates as it is."""
    if _is_a(texts, "pandas", "Series", "Index") or _is_a(texts, *_PANDAS_ARRAY):
        return _iterate_pandas(texts)
    if _is_a(texts, "datasets", "Column", "IterableColumn"):
        return _iterate_dataset(texts)
    if _is_a(texts, "polars", "Series") and str(texts.dtype) == "Object":
        return _without_none(texts)
    return native.ArrowReader([texts]) if _exports_arrow(texts) else iter(texts)


def _is_a(value: object, module: str, *class_names: str) -> bool:
    loaded = sys.modules.get(module)
    return isinstance(value, tuple(getattr(loaded, name, ()) for name in class_names))


def _exports_arrow(column: object) -> bool:
    return hasattr(column, "__arrow_c_array__") or hasattr(column, "__arrow_c_stream__")


def _without_none(texts: Iterable[Any]) -> Iterator[Any]:
    return ("" if text is None else text for text in texts)


def _iterate_pandas(column: Any) -> Iterator[Any]:
    """Its export to Arrow would import pyarrow, and copy or refuse a column of Python objects."""
    if _has_arrow_strings(column.dtype):
        chunks = getattr(column, "array", column).__arrow_array__()
        if _exports_arrow(chunks):
            return native.ArrowReader([chunks])
    is_missing = column.isna()
    if not is_missing.any():
        return iter(cast(Iterable[Any], column))
    return ("" if missing else text for text, missing in zip(column, is_missing, strict=True))


def _has_arrow_strings(dtype: Any) -> bool:
    if (arrow := getattr(dtype, "pyarrow_dtype", None)) is None:
        return getattr(dtype, "storage", "") == "pyarrow"
    # pandas has no `dtype.type` for a string view.
    return str(arrow.value_type if hasattr(arrow, "index_type") else arrow) in _STRING_TYPES


def _iterate_dataset(column: Any) -> Iterator[Any]:
    """It exports nothing, and its table has the rows from before any shuffle or filter."""
    dataset, name = column.source, column.column_name
    if not (
        _is_a(dataset, "datasets", "Dataset")
        and dataset.format["type"] != "custom"
        and getattr(column.features, "dtype", "") in _STRING_TYPES
    ):
        return _without_none(column)
    tables = dataset.select_columns(name).with_format("arrow").iter(_DATASET_ROWS_AT_ONCE)
    return native.ArrowReader(table[name] for table in tables)
