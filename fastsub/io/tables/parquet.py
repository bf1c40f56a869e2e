"""Parquet, through pyarrow, in batches that stay small whatever the file unpacks to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from fastsub._lazy import import_extra
from fastsub._limits import MAX_COLUMNS, MAX_EXPANSION, MAX_LINE_CHARACTERS
from fastsub.io.tables.parquet_footer import ORIGIN_KEY, Origin, with_int96_as_bytes
from fastsub.io.tables.records import SAMPLE_ROWS, Column, Record, TabularFile
from fastsub.io.tables.remarks import Remarks

_BATCH_BYTES, _BATCH_ROWS = 1 << 23, 4096
_ALWAYS_UNPACKED_BYTES = 1 << 29
_BYTES_A_VALUE = 8


def read_parquet(file: BinaryIO, remarks: Remarks) -> TabularFile:
    remarks.unit = "row"
    needed: list[Column] = []
    return TabularFile(remarks, [], _records(file, needed, remarks), True, needed=needed)


def _records(file: BinaryIO, needed: list[Column], remarks: Remarks) -> Iterator[Record]:
    n_read = 0
    for batch in read_arrow(file, remarks):
        if needed and set(needed) <= set(batch.schema.names):
            batch = batch.select(list(dict.fromkeys(needed)))
        for start in range(0, len(batch), SAMPLE_ROWS):  # a sample may be all that is wanted
            yield from records_of(batch.slice(start, SAMPLE_ROWS), n_read + start, remarks)
        n_read += len(batch)
    with refusing_damage(remarks) as arrow:
        arrow.default_memory_pool().release_unused()  # or it keeps tens of megabytes from training


def read_arrow(file: BinaryIO, remarks: Remarks, names: list[str] | None = None) -> Iterator[Any]:
    """Record batches, of these columns or of all. Those of all tell a writer their `Origin`."""
    room = max(_ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * os.fstat(file.fileno()).st_size)
    with refusing_damage(remarks):
        for batch in _batches(file, remarks, names):
            if (room := room - batch.nbytes) < 0:
                raise remarks.error(f"it unpacks to more than {MAX_EXPANSION:,} times its size")
            if batch.nbytes >= MAX_LINE_CHARACTERS:
                _check_row(max(batch.slice(i, 1).nbytes for i in range(len(batch))), remarks)
            yield batch


def records_of(batch: Any, n_before: int, remarks: Remarks) -> list[Record]:
    names, size = batch.schema.names, batch.nbytes // max(1, len(batch))
    with refusing_damage(remarks):
        from fastsub.io.tables.parquet_cells import cells_of

        rows = zip(*map(cells_of, batch.columns, batch.schema), strict=True)
    return [
        Record(number, dict(zip(names, cells, strict=True)), size)
        for number, cells in enumerate(rows, n_before + 1)
    ]


def plain_texts(batch: Any, column: Column, remarks: Remarks) -> tuple[Any, int] | None:
    """If it is one column of strings: those, with each null made empty, and how many were null."""
    if batch.schema.names.count(column) != 1:
        return None
    with refusing_damage(remarks) as arrow:
        texts = batch.column(column)
        if arrow.types.is_dictionary(texts.type):
            texts = texts.dictionary_decode()
        if texts.type not in (arrow.string(), arrow.large_string(), arrow.string_view()):
            return None
        texts.validate(full=True)  # its UTF-8
        n_null = texts.null_count
        return texts.cast(arrow.large_string()).fill_null("") if n_null else texts, n_null


def kept_rows(batch: Any, is_kept: Any) -> Any:
    """pyarrow cannot filter views, so those are copied."""
    import pyarrow as pa

    from fastsub.io.tables.parquet_cells import retyped

    copies = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
    plain = pa.schema(
        retyped(field, lambda kind: copies.get(str(kind), kind)) for field in batch.schema
    )
    is_kept = pa.array(is_kept, pa.bool_())
    if plain.equals(batch.schema):
        return batch.filter(is_kept)
    return batch.cast(plain).filter(is_kept).cast(batch.schema)


def empty_batch(file: BinaryIO) -> Any:
    from pyarrow import RecordBatch

    parquet, metadata = _open(file)
    return RecordBatch.from_pylist([], parquet.schema_arrow.with_metadata(metadata))


@contextmanager
def refusing_damage(remarks: Remarks) -> Iterator[Any]:
    """Yields pyarrow."""
    arrow = import_extra("pyarrow", "parquet", f"{remarks.path}: reading Parquet")
    try:
        yield arrow
    except MemoryError:
        raise
    except (arrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise remarks.error(f"not Parquet, or damaged: {error!a:.200}") from error


def _open(file: BinaryIO, remarks: Remarks | None = None) -> tuple[Any, dict[bytes, bytes]]:
    """And the metadata of its batches."""
    from pyarrow.parquet import ParquetFile, read_metadata

    footer = read_metadata(file)
    if remarks and footer.num_columns > MAX_COLUMNS:
        raise remarks.error(f"has more than {MAX_COLUMNS:,} columns")
    parquet = ParquetFile(
        file,
        metadata=with_int96_as_bytes(footer),
        buffer_size=_BATCH_BYTES // 8,
        pre_buffer=False,
        page_checksum_verification=True,
    )
    metadata = parquet.schema_arrow.metadata or {}
    return parquet, metadata | {ORIGIN_KEY: bytes(Origin.of_file(footer))}


def _batches(file: BinaryIO, remarks: Remarks, names: list[str] | None = None) -> Iterator[Any]:
    parquet, metadata = _open(file, remarks)
    for number in range(parquet.metadata.num_row_groups):
        group = parquet.metadata.row_group(number)
        chunks = column_chunks(parquet, number)
        stored = sum(
            chunk.total_uncompressed_size + _BYTES_A_VALUE * chunk.num_values for chunk in chunks
        )
        if group.num_rows > 0:
            _check_row(row_bytes := stored // group.num_rows, remarks)
            row_bytes += _longest_shared_values(file, parquet.metadata, number, chunks)
            n_rows = min(_BATCH_ROWS, 1 + _BATCH_BYTES // max(1, row_bytes))
            for batch in parquet.iter_batches(n_rows, [number], names, use_threads=False):
                yield batch if names else batch.replace_schema_metadata(metadata)


def column_chunks(parquet: Any, number: int) -> list[Any]:
    """The metadata of a row group's columns.

    If that is damaged, `column` aborts the process. Reading no rows first raises an error instead.
    """
    list(parquet.reader.iter_batches(0, [number], use_threads=False))
    return list(map(parquet.metadata.row_group(number).column, range(parquet.metadata.num_columns)))


def _longest_shared_values(file: BinaryIO, metadata: Any, group: int, chunks: list[Any]) -> int:
    """A dictionary stores a value once, though every row of a batch may get a copy."""
    from pyarrow.compute import binary_length
    from pyarrow.parquet import ParquetFile

    outer = set(metadata.schema.to_arrow_schema().names)
    names = [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY"
        if chunk.path_in_schema in outer
    ]
    coded = ParquetFile(
        file, metadata=metadata, read_dictionary=names, buffer_size=1 << 16, pre_buffer=False
    )
    first = next(coded.iter_batches(1, [group], names, use_threads=False), None) if names else None
    dictionaries = [column.dictionary for column in first or () if hasattr(column, "dictionary")]
    return sum(
        int(binary_length(dictionary).to_numpy().max(initial=0)) for dictionary in dictionaries
    )


def _check_row(n_bytes: int, remarks: Remarks) -> None:
    if n_bytes >= MAX_LINE_CHARACTERS:
        raise remarks.error(f"a row must be under {MAX_LINE_CHARACTERS:,} bytes")
