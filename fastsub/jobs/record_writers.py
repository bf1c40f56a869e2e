"""Records copied in their own format, byte for byte: some of them, or all with new fields."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from fastsub.io.atomic import StrPath
from fastsub.io.results import RowFormat, encode, quoted
from fastsub.io.spans import Bytes, Part, Spans, extend_objects, join
from fastsub.io.streams import flush_standard_output, open_output
from fastsub.io.tables.batches import Batch, Needs
from fastsub.io.tables.opening import Input
from fastsub.io.tables.parquet import kept_rows, refusing_damage
from fastsub.io.tables.recognition import DELIMITED, named_format
from fastsub.jobs.fields import Fields
from fastsub.jobs.route import Route, Step, Writer
from fastsub.jobs.shards import Counts

_ONE_CSV_CELL = re.compile(r'"[^"]*(""[^"]*)*"|[^",]*')


class _RecordWriter(Writer):
    """With `fields`, the answers are the models' scores. Without, they flag the kept records."""

    def __init__(self, opened: Input, fields: Fields | None) -> None:
        self._opened, self._fields, self.counts = opened, fields, [0, 0]

    def needs(self, opened: Input) -> Needs:
        names = [*self._fields.names, *self._fields.columns] if self._fields else []
        all_columns = bool(self._fields) or opened.format == "parquet"
        return Needs(all_columns, sources=True, has_every_text=True, new_keys=names)

    def format(self, batch: Batch, answers: Any) -> tuple[Any, int, int]:
        n_records = len(batch.texts)
        if not self._fields:
            n_kept = int(np.count_nonzero(answers))
            return self._kept(batch, answers, n_kept), n_records, n_kept
        self._check_names_are_free(batch, self._fields)
        return self._extended(batch, self._fields, answers), n_records, n_records

    def write(self, formatted: tuple[Any, int, int]) -> None:
        rows, n_records, n_written = formatted
        self._write(rows)
        self.counts = [self.counts[0] + n_records, self.counts[1] + n_written]

    def _check_names_are_free(self, batch: Batch, fields: Fields) -> None:
        names = {*fields.names, *fields.columns}
        places: list[tuple[int | None, Any]] = [(r.number, r.cells) for r in batch.records or ()]
        for number, keys in [*places, (None, batch.columns)]:
            if taken := names.intersection(keys):
                problem = f"already has {min(taken)!r}; give that model another name"
                raise self._opened.remarks.error(problem, number)

    def _kept(self, batch: Batch, is_kept: Any, n_kept: int) -> Any:
        raise NotImplementedError

    def _extended(self, batch: Batch, fields: Fields, answers: Any) -> Any:
        raise NotImplementedError

    def _write(self, rows: Any) -> None:
        raise NotImplementedError


class _TextRecordWriter(_RecordWriter):
    """For lines and JSON Lines. It makes UTF-8, and writes that in the input's encoding."""

    _before = b""  # each record

    def __init__(self, opened: Input, fields: Fields | None, file: BinaryIO) -> None:
        super().__init__(opened, fields)
        self._file, self._codec = file, codecs.lookup(opened.remarks.layout.encoding)
        self._encoder = self._codec.incrementalencoder()
        self._spell = fields and fields.speller(None)

    def finish(self) -> None:
        self._file.write(self._encoder.encode("", True))

    def _kept(self, batch: Batch, is_kept: Any, n_kept: int) -> Bytes:
        return join([self._before, batch.lines.take(is_kept)], n_kept)

    def _extended(self, batch: Batch, fields: Fields, answers: Any) -> Bytes:
        assert self._spell
        parts = extend_objects(batch.lines, self._spell(answers))
        return join([self._before, *parts], len(batch.texts))

    def _write(self, rows: Any) -> None:
        if self._codec.name != "utf-8":
            try:
                rows = self._encoder.encode(bytes(rows).decode())
            except UnicodeEncodeError as error:
                lacking = error.object[error.start]
                problem = f"its encoding has no {lacking!r} for the new fields; save it as UTF-8"
                raise self._opened.remarks.error(problem) from None
        self._file.write(memoryview(rows))
        flush_standard_output(self._file)


class _ArrayWriter(_TextRecordWriter):
    """For a JSON document, whose records go into one array."""

    _before, _is_open = b",\n", False

    def finish(self) -> None:
        super()._write(b"\n]\n" if self._is_open else b"[\n]\n")
        super().finish()

    def _extended(self, batch: Batch, fields: Fields, answers: Any) -> Bytes:
        if (batch.lines.data[batch.lines.starts] != ord("{")).any():
            raise self._opened.remarks.error("has strings, where new fields need JSON objects")
        return super()._extended(batch, fields, answers)

    def _write(self, rows: Bytes) -> None:
        if len(rows) and not self._is_open:
            rows[0], self._is_open = ord("["), True
        super()._write(rows)


class _TableWriter(_TextRecordWriter):
    """For TSV and CSV, whose titles and header are copied too."""

    def start(self, first: Batch) -> None:
        sources, has_names = self._opened.sources, bool(first.table and first.table.has_names)
        assert sources
        heading = sources.heading
        if self._fields:
            self._width = max(len(first.columns), sources.heading_width * has_names)
            # A lone column is read as if by tabs, since its commas may have no quotes.
            is_csv = self._opened.format == "csv" and not self._opened.remarks.layout.separator
            self._is_lone = is_csv and self._width == 1 and sources.separator == "\t"
            self._separator = "," if self._is_lone else sources.separator
            self._spell = self._fields.speller(form := RowFormat(self._separator))
            if has_names:  # R's header has no cell for the row numbers
                n_named = sum(isinstance(column, str) for column in first.columns)
                cells, end = self._split(heading, max(n_named, sources.heading_width), None)
                heading = cells + form.line(list(map(form.value, self._fields.columns))) + end
        self._write(encode(heading))

    def _extended(self, batch: Batch, fields: Fields, answers: Any) -> Bytes:
        assert self._spell
        numbers = [record.number for record in batch.records or ()]
        rows = list(map(self._split, batch.sources, batch.widths, numbers))
        cells, ends = (Spans.of_texts(row[i] for row in rows) for i in (0, 1))
        parts: list[Part] = [cells, *self._spell(answers), ends]
        return join(parts, len(rows))

    def _split(self, row: str, width: int, number: int | None) -> tuple[str, str]:
        """What goes before the new cells, which are in the same columns in every row, and after."""
        cells = row.rstrip("\r\n")
        if self._is_lone:
            is_whole = number is None or _ONE_CSV_CELL.fullmatch(cells)
            return f"{cells if is_whole else quoted(cells)},", row[len(cells) :]
        surplus = self._separator * (width - self._width)
        if not cells.endswith(surplus):
            problem = f"{width} columns, where others have {self._width}, so new ones have no place"
            raise self._opened.remarks.error(problem, number)
        padding = self._separator * (1 + max(0, self._width - width))
        return cells.removesuffix(surplus) + padding, surplus + row[len(cells) :]


class _ParquetWriter(_RecordWriter):
    def __init__(self, opened: Input, fields: Fields | None, groups: Any) -> None:
        super().__init__(opened, fields)
        self._write = groups.write  # type: ignore[method-assign]

    def _kept(self, batch: Batch, is_kept: Any, n_kept: int) -> Any:
        return kept_rows(batch.arrow, is_kept)

    def _extended(self, batch: Batch, fields: Fields, answers: Any) -> Any:
        from fastsub.io.tables.parquet_metadata import taken_names

        rows = batch.arrow
        for name, column in zip(fields.names, fields.as_arrow(answers), strict=True):
            rows = rows.append_column(name, column)
            *others, last = taken_names(rows.schema)
            if last in others:
                problem = f"to Spark, it already has {name!r}; give that model another name"
                raise self._opened.remarks.error(problem)
        return rows


def copy_records(
    route: Route, path: str, output: StrPath, step: Step, fields: Fields | None = None
) -> Counts:
    with route.open(path) as opened, _open_writer(opened, output, fields) as writer:
        route.run(opened, step, writer)
    return writer.counts


def check_can_be_copied(opened: Input) -> None:
    if opened.format == "excel":
        raise opened.remarks.error("a workbook's rows cannot be copied unchanged; save it as CSV")


@contextmanager
def _open_writer(opened: Input, output: StrPath, fields: Fields | None) -> Iterator[_RecordWriter]:
    check_can_be_copied(opened)
    form, named = opened.format, named_format(output)
    if fields and form == "lines" and opened.first_lines == [""]:  # nothing shows its format
        form = opened.format = "jsonl"
    if fields and form in ("lines", "fasttext"):
        raise opened.remarks.error(
            "has a text on each line, and no fields to add to; use `fastsub predict` or, if it is "
            "a table, pass `format`"
        )
    may_be = ("csv", "tsv") if form == DELIMITED else (form,)
    if named not in (None, named_format(opened.remarks.path), *may_be):
        raise ValueError(f"{output}: is named as {named}, but records keep their input's format")
    if form == "parquet":
        with refusing_damage(opened.remarks):
            from fastsub.io.tables.parquet_writing import codec_of, open_parquet

            codec = codec_of(opened.file)
        with open_parquet(output, codec) as groups:
            yield _ParquetWriter(opened, fields, groups)
        return
    kinds = {"lines": _TextRecordWriter, "jsonl": _TextRecordWriter, "json": _ArrayWriter}
    with open_output(output) as file:
        yield (writer := kinds.get(form, _TableWriter)(opened, fields, file))
        writer.finish()
