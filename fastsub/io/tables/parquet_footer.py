"""Carrying the types of a Parquet file's columns past Arrow, which lacks some of them.

pyarrow reads an INT96 time into 64 bits, which lose either its year or its nanoseconds, and forgets
that a column is a variant or a geometry. So INT96 is read as the 12 bytes that it is, and a file
that is written from those rows gets their first schema back in its footer.
"""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np

from fastsub.io.thrift import BINARY, I32, LIST, STRUCT, Struct, read_struct, struct_bytes

ORIGIN_KEY = b"fastsub.origin"  # in a batch's metadata, and never in a file

# The numbers of fields and of values in parquet.thrift.
_SCHEMA, _ROW_GROUPS, _KEY_VALUES = 2, 4, 5  # FileMetaData
_TYPE, _LENGTH, _REPETITION, _NAME, _N_CHILDREN, _CONVERTED = range(1, 7)  # SchemaElement
_FIELD_ID, _LOGICAL = 9, 10
_CHUNKS, _CHUNK_METADATA, _PATH, _STATISTICS = 1, 3, 3, 12  # RowGroup, and within it
_INT96, _FIXED_BYTES = (I32, 3), (I32, 7)
_OPTIONAL, _REPEATED = (I32, 1), (I32, 2)
_DATES_AND_TIMESTAMPS = (I32, 6), (I32, 9), (I32, 10)
_LOGICAL_IN_ARROW = {1, 5, 6, 8, 10}  # string, decimal, date, timestamp and integer

_INT96_ID = 2**31 - 96  # a field's id reaches Arrow's schema, however deep the field is
_MAGIC = b"PAR1"
_JULIAN_DAY_OF_1970 = 2_440_588


class _Leaf(NamedTuple):
    place: int  # in the schema's list of elements
    path: list[bytes]
    levels: tuple[int, int]  # how many of the fields on its path may be missing, and may repeat


class Origin(NamedTuple):
    """The schema and the metadata of the file that some rows came from."""

    elements: list[Struct]
    metadata: dict[bytes, bytes]

    @classmethod
    def of_file(cls, metadata: Any) -> "Origin":
        elements = _split(metadata)[0][_SCHEMA][1][1]
        for element in elements:
            if element.get(_LOGICAL) == (STRUCT, {}):  # one that is newer than pyarrow
                del element[_LOGICAL]
        return cls(elements, metadata.metadata or {})

    @classmethod
    def of_rows(cls, schema: Any) -> "Origin | None":
        if not (content := (schema.metadata or {}).get(ORIGIN_KEY)):
            return None
        fields = read_struct(BytesIO(content))
        pairs = fields[_KEY_VALUES][1][1]
        return cls(fields[_SCHEMA][1][1], {pair[1][1]: pair[2][1] for pair in pairs})

    def __bytes__(self) -> bytes:
        return struct_bytes(self._as_thrift())

    @property
    def n_columns(self) -> int:
        return int(self.elements[0][_N_CHILDREN][1])

    @property
    def has_dates(self) -> bool:
        """Or times. Spark gives each its converted type."""
        return any(
            element.get(_TYPE) == _INT96 or element.get(_CONVERTED) in _DATES_AND_TIMESTAMPS
            for element in self.elements
        )

    @property
    def types_beyond_arrow(self) -> list[Any]:
        """What may differ between two files whose schemas in Arrow are equal."""
        leaves = (self.elements[leaf.place] for leaf in _leaves(self.elements))
        logical = ((leaf[_TYPE], leaf.get(_LOGICAL, (STRUCT, {}))[1]) for leaf in leaves)
        return [
            (kind == _INT96, {key: union[key] for key in union.keys() - _LOGICAL_IN_ARROW})
            for kind, union in logical
        ]

    def restored(self, tail: bytes) -> bytes:
        """The end of a file whose first columns are this one's, with their schema and metadata."""
        start = len(tail) - 8 - int.from_bytes(tail[-8:-4], "little")
        footer = read_struct(BytesIO(tail[start:]))
        written = footer[_SCHEMA][1][1]
        added = written[_end_of_columns(written, self.n_columns) :]
        root = self.elements[0] | {_N_CHILDREN: written[0][_N_CHILDREN]}
        elements = [root, *self.elements[1:], *added]
        leaves = list(_leaves(elements))
        for leaf, stored in zip(leaves, _leaves(written), strict=True):
            if leaf.levels != stored.levels:
                raise ValueError(f"pyarrow cannot write the column {leaf.path[0]!r} as it was")
            elements[leaf.place] = _as_stored(elements[leaf.place], written[stored.place])
        for group in footer[_ROW_GROUPS][1][1]:
            for leaf, chunk in zip(leaves, group[_CHUNKS][1][1], strict=True):
                fields = chunk[_CHUNK_METADATA][1]
                fields |= {_TYPE: elements[leaf.place][_TYPE], _PATH: (LIST, (BINARY, leaf.path))}
                if fields[_TYPE] == _INT96:  # those of its bytes would make readers skip rows
                    fields.pop(_STATISTICS, None)
        footer |= self._replace(elements=elements)._as_thrift()
        return tail[:start] + _ending(struct_bytes(footer))

    def _as_thrift(self) -> Struct:
        pairs = [{1: (BINARY, key), 2: (BINARY, value)} for key, value in self.metadata.items()]
        return {_SCHEMA: (LIST, (STRUCT, self.elements)), _KEY_VALUES: (LIST, (STRUCT, pairs))}


def with_int96_as_bytes(metadata: Any) -> Any:
    """Both types are encoded alike."""
    from pyarrow.parquet import read_metadata

    if all(column.physical_type != "INT96" for column in metadata.schema):
        return metadata
    start, rest = _split(metadata)
    for element in start[_SCHEMA][1][1]:
        if element.get(_TYPE) == _INT96:
            element |= {_TYPE: _FIXED_BYTES, _LENGTH: (I32, 12), _FIELD_ID: (I32, _INT96_ID)}
    return read_metadata(BytesIO(_MAGIC + _ending(struct_bytes(start)[:-1] + rest)))


def is_int96(field: Any) -> bool:
    return (field.metadata or {}).get(b"PARQUET:field_id") == b"%d" % _INT96_ID


def int96_text(content: bytes) -> str:
    """As Arrow writes a time that has nanoseconds."""
    nanoseconds, day = struct.unpack("<qi", content)
    seconds, nanoseconds = divmod(nanoseconds, 10**9)
    time = np.datetime64((day - _JULIAN_DAY_OF_1970) * 86_400 + seconds, "s")
    return f"{time}.{nanoseconds:09}".replace("T", " ")


def _split(metadata: Any) -> tuple[Struct, bytes]:
    """A footer's fields up to its schema, and the bytes of the rest, which may be many."""
    metadata.write_metadata_file(stream := BytesIO())
    stream.seek(len(_MAGIC))
    return read_struct(stream, _SCHEMA), stream.read()[:-8]


def _ending(footer: bytes) -> bytes:
    return footer + len(footer).to_bytes(4, "little") + _MAGIC


def _n_children(element: Struct) -> int:
    return int(element.get(_N_CHILDREN, (I32, 0))[1])


def _end_of_columns(elements: list[Struct], n_columns: int) -> int:
    """A schema lists its tree depth first."""
    place = 1
    while n_columns:
        n_columns, place = n_columns - 1 + _n_children(elements[place]), place + 1
    return place


def _leaves(elements: list[Struct]) -> Iterator[_Leaf]:
    parents = [_Leaf(0, [], (0, 0))] * _n_children(elements[0])  # one for each child to come
    for place, element in enumerate(elements[1 : _end_of_columns(elements, len(parents))], 1):
        _, path, (n_missing, n_repeated) = parents.pop()
        repetition = element.get(_REPETITION)
        n_missing += repetition in (_OPTIONAL, _REPEATED)
        n_repeated += repetition == _REPEATED
        node = _Leaf(place, [*path, element[_NAME][1]], (n_missing, n_repeated))
        parents += [node] * _n_children(element)
        if _TYPE in element and not _n_children(element):
            yield node


def _as_stored(first: Struct, written: Struct) -> Struct:
    """pyarrow may store a decimal in another number of bytes."""
    if first[_TYPE] == _INT96 or _storage(first) == _storage(written):
        return first
    return written | {key: first[key] for key in (_REPETITION, _NAME) if key in first}


def _storage(leaf: Struct) -> tuple[Any, ...]:
    return leaf[_TYPE], leaf[_TYPE] == _FIXED_BYTES and leaf[_LENGTH]
