"""A row for each text, in a format of the user's choice, and perhaps after the input's columns."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, BinaryIO

import numpy as np

from fastsub._lazy import import_extra
from fastsub._native import text as native
from fastsub.io.atomic import StrPath
from fastsub.io.results import RowFormat, as_json, encode, free_name
from fastsub.io.spans import Bytes, Part, Spans, extend_objects, join
from fastsub.io.streams import flush_standard_output, open_output
from fastsub.io.tables.batches import Batch, Needs
from fastsub.io.tables.layout import Key
from fastsub.io.tables.opening import Input
from fastsub.io.tables.records import JsonRecord
from fastsub.jobs.fields import Fields
from fastsub.jobs.route import Writer
from fastsub.jobs.scoring import Scores

_LINE_ENDS = Spans.of_texts(["\n", '""\n'])  # a row of one empty cell must not pass for no row


class _TextWriter(Writer):
    def __init__(self, file: BinaryIO, fields: Fields, keeps_columns: bool) -> None:
        self._file, self._fields, self._keeps_columns = file, fields, keeps_columns

    def write(self, formatted: Bytes) -> None:
        self._file.write(formatted.data)
        flush_standard_output(self._file)


class JsonWriter(_TextWriter):
    def __init__(self, file: BinaryIO, fields: Fields, keeps_columns: bool) -> None:
        super().__init__(file, fields, keeps_columns)
        self._speller = cache(lambda names: fields.speller(None, list(names)))

    def needs(self, opened: Input) -> Needs:
        if not self._keeps_columns:
            return Needs()
        return Needs(True, opened.format == "parquet", new_keys=self._fields.names)

    def format(self, batch: Batch, answers: list[Scores]) -> Bytes:
        n_rows, names = len(batch.texts), self._free_names(batch, {})
        if not self._keeps_columns:
            return join([b"{", *self._speller(names)(answers), b"}\n"], n_rows)
        if isinstance(batch.texts, native.Records):
            objects = batch.lines if batch.table else _spell_texts(batch.texts)
            return join(extend_objects(objects, self._speller(names)(answers), True), n_rows)
        records = _input_cells(batch)
        objects = Spans.of_texts(_as_objects(batch, records))
        # A late record may have a key that the first ones lack, so the names may change.
        each = [self._free_names(batch, cells) for cells in records]
        starts = [i for i in range(n_rows) if not i or each[i] != each[i - 1]]
        runs = [np.empty(0, np.uint8)]
        for rows in np.split(np.arange(n_rows), starts)[1:]:
            some = [Scores(*(array[rows] for array in scores)) for scores in answers]
            members = self._speller(each[rows[0]])(some)
            runs.append(join(extend_objects(objects.take(rows), members, True), len(rows)))
        return np.concatenate(runs)

    def _free_names(self, batch: Batch, cells: dict[Key, Any]) -> tuple[str, ...]:
        taken = {*cells, *batch.columns} if self._keeps_columns else ()
        return tuple(free_name(name, taken) for name in self._fields.names)


class DelimitedWriter(_TextWriter):
    def __init__(
        self, file: BinaryIO, fields: Fields, keeps_columns: bool, form: RowFormat
    ) -> None:
        super().__init__(file, fields, keeps_columns)
        self._form, self._spell = form, fields.speller(form)
        self._columns: list[Key] | None = None

    def needs(self, opened: Input) -> Needs:
        """C keeps no cell but a line's text."""
        is_one_cell = opened.format == "lines" and self._columns in (None, ["text"])
        return Needs(self._keeps_columns, self._keeps_columns and not is_one_cell)

    def start(self, first: Batch) -> None:
        """There is a header if the kept columns had one, or with probabilities."""
        if self._columns is not None:
            return
        self._columns = first.columns if self._keeps_columns else []
        has_names = self._keeps_columns and first.table and first.table.has_names
        if has_names or len(self._fields.columns) > 1:
            names = dict.fromkeys(map(str, self._columns))
            for name in self._fields.columns:
                names[free_name(name, names)] = None
            self._file.write(encode(self._form.join([list(map(self._form.value, names))])))

    def format(self, batch: Batch, answers: list[Scores]) -> Bytes:
        parts, end = self._spell(answers), list[Part]([b"\n"])
        if self._keeps_columns:
            parts = [self._kept(batch), self._form.separator.encode(), *parts]
        elif len(parts) == 1 and isinstance(cell := parts[0], Spans):
            end = [_LINE_ENDS.take((cell.starts == cell.ends).view(np.uint8))]
        return join(parts + end, len(batch.texts))

    def _kept(self, batch: Batch) -> Spans:
        columns, form = self._columns or [], self._form
        if isinstance(batch.texts, native.Records):
            return _spell_texts(batch.texts, ord(form.separator), form.verbatim)
        writers = [(key, form.text if key == batch.text_column else form.value) for key in columns]
        return Spans.of_texts(
            form.separator.join([write(cells.get(key)) for key, write in writers])
            for cells in _input_cells(batch, columns)
        )


class ParquetWriter(Writer):
    """It has the fields that JSON has."""

    def __init__(
        self, groups: Any, fields: Fields, keeps_columns: bool, none: list[Scores]
    ) -> None:
        self._groups, self._fields, self._keeps_columns = groups, fields, keeps_columns
        self._kinds: dict[Key, type] | None = None
        groups.empty = self._with_answers(None, none)

    def needs(self, opened: Input) -> Needs:
        return Needs(self._keeps_columns, self._keeps_columns and opened.format != "parquet")

    def start(self, first: Batch) -> None:
        from fastsub.io.tables.parquet_writing import kind_of

        table = first.table
        if self._kinds is None and first.arrow is None and (not table or table.sample):
            self._kinds = {x: kind_of(table.sampled(x)) if table else str for x in first.columns}

    def format(self, batch: Batch, answers: list[Scores]) -> Any:
        return self._with_answers(self._kept(batch) if self._keeps_columns else None, answers)

    def write(self, formatted: Any) -> None:
        if len(formatted):
            self._groups.write(formatted)
        else:
            self._groups.empty = formatted

    def _kept(self, batch: Batch) -> Any:
        import pyarrow as pa

        from fastsub.io.tables.parquet_writing import as_column

        if batch.arrow is not None or not self._kinds:
            return batch.arrow
        records = _input_cells(batch, self._kinds)
        columns = [
            as_column(key, [cells.get(key) for cells in records], kind)
            for key, kind in self._kinds.items()
        ]
        return pa.record_batch(columns, list(map(str, self._kinds)))

    def _with_answers(self, kept: Any, answers: list[Scores]) -> Any:
        import pyarrow as pa

        from fastsub.io.tables.parquet_metadata import taken_names

        names, columns = self._fields.names, self._fields.as_arrow(answers)
        if kept is None:
            return pa.record_batch(columns, names)
        for name, column in zip(names, columns, strict=True):
            kept = kept.append_column(free_name(name, taken_names(kept.schema)), column)
        return kept


@contextmanager
def open_answer_writer(
    output: StrPath, form: str, fields: Fields, keeps_columns: bool, verbatim: bool, none: Any
) -> Iterator[Writer]:
    """`none` is the answers to no texts, which give Parquet its columns if no text comes."""
    if form == "parquet":
        import_extra("pyarrow", "parquet", f"{output}: writing Parquet")
        from fastsub.io.tables.parquet_writing import open_parquet

        with open_parquet(output) as groups:
            yield ParquetWriter(groups, fields, keeps_columns, none)
        return
    with open_output(output) as file:
        if form == "jsonl":
            yield JsonWriter(file, fields, keeps_columns)
        else:
            cells = RowFormat("," if form == "csv" else "\t", verbatim)
            yield DelimitedWriter(file, fields, keeps_columns, cells)


def _spell_texts(texts: native.Records, separator: int = 0, verbatim: bool = False) -> Spans:
    return Spans.end_to_end(*native.write_texts(texts, separator, verbatim))


def _as_objects(batch: Batch, records: list[dict[Key, Any]]) -> Iterator[str]:
    """A record that had a line to itself stays as it was written."""
    is_by_line = batch.table and batch.table.remarks.unit == "line"
    for cells, record in zip(records, batch.records or records, strict=True):
        yield record.source if is_by_line and isinstance(record, JsonRecord) else as_json(cells)


def _input_cells(batch: Batch, columns: Collection[Key] | None = None) -> list[dict[Key, Any]]:
    """`columns` are all that the output has."""
    records: list[dict[Key, Any]]
    if batch.table is None or batch.records is None:
        records = [{"text": text} for text in batch.texts]
    else:
        blank = {} if batch.table.is_typed else dict.fromkeys(batch.table.columns, "")
        records = [blank | record.cells for record in batch.records]
    if columns is not None and (late := set().union(*records).difference(columns)):
        raise ValueError(
            f"the column {min(late, key=str)!r} is not in the first rows of the input, so the "
            "output has no place for it; use `output_format='jsonl'`"
        )
    return records
