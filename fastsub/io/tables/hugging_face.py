"""The names of classes, which Hugging Face's `datasets` keeps in a Parquet file's metadata."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from fastsub.io.tables.examples import BadCell
from fastsub.io.tables.layout import Key
from fastsub.io.tables.parquet import refusing_damage
from fastsub.io.tables.records import find_field
from fastsub.io.tables.remarks import Remarks

_NAMES = "names,feature.names"


def read_class_names(file: BinaryIO, remarks: Remarks) -> dict[Key, list[Any]]:
    """For each column that holds a class's number, or a list of them."""
    with refusing_damage(remarks):
        from pyarrow.parquet import ParquetFile

        metadata = ParquetFile(file).schema_arrow.metadata or {}
    try:
        features = find_field(json.loads(metadata.get(b"huggingface", "{}")), "info.features")
    except (ValueError, RecursionError):
        raise remarks.error("the metadata that names its classes is damaged") from None
    return dict(_class_names(features, ""))


def _class_names(features: Any, prefix: str) -> Iterator[tuple[Key, list[Any]]]:
    for column, kind in features.items() if isinstance(features, dict) else ():
        names = find_field(kind[0] if isinstance(kind, list) and kind else kind, _NAMES)
        if isinstance(names, list):
            yield prefix + column, names
        else:
            yield from _class_names(kind, f"{prefix}{column}.")


def named_class(label: Any, names: list[Any]) -> Any:
    """A script may have put the names in the cells, and left the metadata."""
    if isinstance(label, str):
        return label
    if label not in range(len(names)):
        raise BadCell(f"the label is {label!r:.40}, which stands for none of its classes")
    return names[int(label)]
