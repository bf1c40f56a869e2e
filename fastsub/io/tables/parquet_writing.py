"""Writing Parquet, in row groups of bounded size. Import it through `import_extra`."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from io import BytesIO, RawIOBase
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from fastsub.io.atomic import StrPath
from fastsub.io.results import as_json, encode
from fastsub.io.streams import open_output
from fastsub.io.tables.layout import Key
from fastsub.io.tables.parquet import column_chunks
from fastsub.io.tables.parquet_footer import Origin
from fastsub.io.tables.parquet_metadata import calendar_of, with_columns

_GROUP_BYTES, _GROUP_BATCHES = 1 << 25, 1024
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


class _Sink(RawIOBase):
    """Passes bytes on, until it is told to hold back the rest, which ends in the footer."""

    def __init__(self, file: BinaryIO) -> None:
        self.target = file

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        return self.target.write(content)

    def hold(self) -> BytesIO:
        self.target = held = BytesIO()
        return held


class RowGroupWriter:
    """Gathers record batches. The first gives the schema or, if none comes, `empty` does.

    Rows that were read from Parquet keep their file's types, and may have new columns at their end.
    """

    empty: Any

    def __init__(self, file: BinaryIO, codec: str) -> None:
        self._file, self._sink, self._codec = file, _Sink(file), codec
        self._writer: Any = None
        self._pending, self._n_bytes = list[Any](), 0

    def write(self, rows: Any) -> None:
        if self._writer is None:
            self._schema = rows.schema
            self._writer = ParquetWriter(
                self._sink, rows.schema, compression=self._codec, write_page_checksum=True
            )
        if not rows.schema.equals(self._schema, check_metadata=True):
            _check_alike(self._schema, rows.schema)
            self._schema = rows.schema
        self._pending.append(rows)
        self._n_bytes += rows.nbytes
        if self._n_bytes >= _GROUP_BYTES or len(self._pending) >= _GROUP_BATCHES:
            self._flush()

    def finish(self) -> None:
        if self._writer is None:
            self.write(self.empty)
        self._flush()
        tail, schema = self.close(), self._writer.schema
        if origin := Origin.of_rows(schema):
            metadata = with_columns(origin.metadata, list(schema)[origin.n_columns :])
            tail = origin._replace(metadata=metadata).restored(tail)
        self._file.write(tail)

    def close(self) -> bytes:
        """Returns the end of the file unwritten, so that one which failed has no footer."""
        tail = self._sink.hold()
        if self._writer:
            self._writer.close()
        return tail.getvalue()

    def _flush(self) -> None:
        if any(map(len, self._pending)):
            self._writer.write_table(pa.Table.from_batches(self._pending))
        self._pending, self._n_bytes = [], 0


@contextmanager
def open_parquet(path: StrPath, codec: str = "snappy") -> Iterator[RowGroupWriter]:
    with (
        open_output(path, compresses=False) as file,
        closing(RowGroupWriter(file, codec)) as groups,
    ):
        try:
            yield groups
            groups.finish()
        except pa.ArrowNotImplementedError as error:
            raise ValueError(f"{path}: cannot be written as Parquet: {error}") from error


def _check_alike(first: Any, later: Any) -> None:
    one, other = (Origin.of_rows(schema) for schema in (first, later))
    if not later.equals(first):
        difference = f"columns, {_describe(first)} and then {_describe(later)}"
    elif one and other and one.types_beyond_arrow != other.types_beyond_arrow:
        difference = "Parquet types in columns of the same names"
    elif (
        one and other and one.has_dates and calendar_of(one.metadata) != calendar_of(other.metadata)
    ):
        difference = "calendars for Spark's old dates"
    else:
        return
    raise ValueError(
        f"the inputs have different {difference}, and Parquet has one schema; "
        "give them one at a time"
    )


def codec_of(file: BinaryIO) -> str:
    """That of its first column, as a writer names it."""
    parquet = ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
    chunks = column_chunks(parquet, 0) if parquet.num_row_groups else []
    name = chunks[0].compression if chunks else None
    return name if name in ("SNAPPY", "GZIP", "BROTLI", "LZ4", "ZSTD") else "none"


def kind_of(cells: Sequence[Any]) -> type:
    """What is not all numbers, or all true and false, is kept as text."""
    return next(
        (kind for kind in _TYPES if _fits(cells, kind) and cells.count(None) < len(cells)), str
    )


def as_column(key: Key, cells: Sequence[Any], kind: type) -> Any:
    """In a column of text, any other value is its JSON."""
    if kind is str:
        texts = (cell if cell is None or isinstance(cell, str) else as_json(cell) for cell in cells)
        cells = [text and encode(text) for text in texts]
    elif not _fits(cells, kind):
        odd = next(cell for cell in cells if not _fits([cell], kind))
        raise ValueError(
            f"the column {key!r} has {odd!r:.40}, which is not of the type of its first rows, "
            f"{_TYPES[kind]}; use `output_format='jsonl'`"
        )
    return pa.array(cells, _TYPES[kind])


def _fits(cells: Sequence[Any], kind: type) -> bool:
    largest = {int: 2**63 - 1, float: 2**53}.get(kind, -1)  # of the integers that it holds exactly
    return kind is str or all(
        abs(cell) <= largest if type(cell) is int else cell is None or type(cell) is kind
        for cell in cells
    )


def _describe(schema: Any) -> str:
    return f"({', '.join(f'{field.name}: {field.type}' for field in schema):.300})"
