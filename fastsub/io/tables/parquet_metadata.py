"""What other programs keep in a Parquet footer's keys. Import it through `import_extra`."""

import json
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

import pyarrow as pa

Metadata = dict[bytes, bytes]

_ARROW, _PANDAS = b"ARROW:schema", b"pandas"
_SPARK = b"org.apache.spark.sql.parquet.row.metadata"
# Without these, their readers use the file's schema.
_OTHER_SCHEMAS = b"parquet.avro.schema", b"avro.schema", b"iceberg.schema"
_SPARK_TYPES = {"bool": "boolean", "int32": "integer", "int64": "long", "large_string": "string"}


def with_columns(metadata: Metadata, added: list[Any]) -> Metadata:
    """A copy of the schema that lacked these fields would hide them from its readers."""
    if not added:
        return metadata
    metadata = {key: value for key, value in metadata.items() if key not in _OTHER_SCHEMAS}
    for key, extend in ((_SPARK, _extend_spark), (_PANDAS, _extend_pandas)):
        with suppress(LookupError, TypeError, ValueError):  # it is absent, or was of no use before
            extend(description := json.loads(metadata[key]), added)
            metadata[key] = json.dumps(description, separators=(",", ":")).encode()
    if _ARROW in metadata:
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(metadata[_ARROW])))
        schema = pa.schema([*schema, *added], with_columns(schema.metadata or {}, added))
        metadata[_ARROW] = b64encode(schema.serialize())
    return metadata


def taken_names(schema: Any) -> list[str]:
    """Spark refuses a file with two names that differ only in case."""
    is_sparks = _SPARK in (schema.metadata or {})
    return [name.lower() if is_sparks else name for name in schema.names]


def calendar_of(metadata: Metadata) -> tuple[Any, ...]:
    """Whether Spark reads old dates, and old INT96 times, as Julian; and if so, in which zone."""
    version = [*map(int, re.findall(rb"\d{1,9}", metadata.get(b"org.apache.spark.version", b"4")))]
    of_dates = version < [3] or b"org.apache.spark.legacyDateTime" in metadata
    of_int96 = version < [3, 1] or b"org.apache.spark.legacyINT96" in metadata
    return of_dates, of_int96, (of_dates or of_int96) and metadata.get(b"org.apache.spark.timeZone")


def _extend_spark(description: Any, added: list[Any]) -> None:
    description["fields"] += map(_spark_field, added)


def _extend_pandas(description: Any, added: list[Any]) -> None:
    """It would convert the new names to the type of the others, such as numbers or tuples."""
    levels = description["column_indexes"]
    if len(levels) > 1 or levels[0]["pandas_type"] not in ("unicode", "object"):
        description["column_indexes"] = []


def _spark_field(field: Any) -> dict[str, Any]:
    return {"name": field.name, "type": _spark_type(field.type), "nullable": True, "metadata": {}}


def _spark_type(kind: Any) -> Any:
    """Of an answer. Spark and Arrow both say "string", "float" and "double"."""
    if pa.types.is_struct(kind):
        return {"type": "struct", "fields": list(map(_spark_field, kind))}
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    return _SPARK_TYPES.get(str(kind), str(kind))
