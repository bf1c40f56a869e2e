"""The texts that are answered one by one, in batches: lines, or a column of a table."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

from fastsub._native import text as native
from fastsub.io.atomic import StrPath
from fastsub.io.lines import SourceLines, take
from fastsub.io.spans import Spans
from fastsub.io.tables import parquet
from fastsub.io.tables.columns import check_texts, find_text, warn_of_printed_bytes
from fastsub.io.tables.layout import Key, Layout
from fastsub.io.tables.opening import Input, open_input
from fastsub.io.tables.records import SAMPLE_ROWS, Column, JsonRecord, Record, TabularFile
from fastsub.io.tables.remarks import Remarks

TEXTS_AT_ONCE = 8192


class Needs(NamedTuple):
    """What a reader must give, beside the texts."""

    all_columns: bool = False
    python_values: bool = False  # in place of C's buffers or Arrow's
    sources: bool = False  # the records as they were written
    has_every_text: bool = False  # then a record with none is a bad row, and not an empty text
    new_keys: Sequence[str] = ()  # a JSON record that has one must come as Python values


class Batch(NamedTuple):
    texts: Any  # a list of strings, `native.Records` or, beside `arrow`, perhaps Arrow's array
    table: TabularFile | None = None
    records: list[Record] | None = None
    text_column: Column = "text"
    arrow: Any = None  # a record batch, in place of `records`
    sources: Sequence[str] = ()
    widths: Sequence[int] = ()  # of a table's sources, in cells

    @property
    def columns(self) -> list[Key]:
        if self.arrow is not None:
            return list(self.arrow.schema.names)
        return self.table.columns if self.table else ["text"]

    @property
    def lines(self) -> Spans:
        """The records as they were written, in UTF-8."""
        if isinstance(self.texts, native.Records):
            return Spans(self.texts.data, *self.texts.line_bounds())
        return Spans.of_texts(self.sources)


def is_file(path: StrPath) -> bool:
    return path != "-" and os.path.isfile(path)


def is_typed_in(path: str) -> bool:
    return path == "-" and sys.stdin.isatty()


def open_texts(path: str, layout: Layout, size: int) -> AbstractContextManager[Input]:
    if is_typed_in(path) and not (layout.format or layout.names_columns):
        layout = replace(layout, format="lines")
    return open_input(path, layout, SAMPLE_ROWS if os.path.isfile(path) else min(size, SAMPLE_ROWS))


def read_batches(opened: Input, size: int, needs: Needs) -> Iterator[Batch]:
    """As Python values, in constant memory."""
    keep_sources(opened, needs)
    if opened.format == "lines":
        warn_of_printed_bytes(opened.first_lines, opened.remarks)
        yield from line_batches(opened.lines(), size, opened.sources)
        return
    table = opened.table()
    if sources := opened.sources:
        sources.heading_width = sources.widths.get(table.heading_end, 0)
        sources.heading = sources.take_up_to(table.heading_end)
    if not table.sample:
        yield Batch([], table, [])
        return
    texts = TextColumn(table, needs, opened.sources)
    if not needs.all_columns:
        table.needed.append(texts.column)
    elif table.has_spare and is_file(opened.remarks.path):
        table.columns += range(len(table.columns), _filled_width(opened.remarks))
    yield from texts.batches(table.records, size, is_first=True)
    texts.warn_of_missing()


def keep_sources(opened: Input, needs: Needs) -> None:
    """Before anything is read."""
    if needs.sources:
        opened.sources, opened.remarks.refuses_wrappers = SourceLines(), True


def _filled_width(remarks: Remarks) -> int:
    """Only a reading of the whole file tells whether its spare columns are ever used."""
    with open_input(remarks.path, remarks.layout) as again:
        return max(len(record.cells) for record in again.table().records)


def line_batches(lines: Iterator[str], size: int, sources: SourceLines | None) -> Iterator[Batch]:
    while texts := take(lines, size):
        yield Batch(texts, sources=[sources.take_next() for _ in texts] if sources else ())


def arrow_batches(opened: Input, size: int, needs: Needs) -> Iterator[Batch]:
    """As `read_batches`, of Parquet, whose cells stay in Arrow's buffers."""
    if not (table := opened.table()).sample:
        yield Batch([], table, arrow=parquet.empty_batch(opened.file))
        return
    texts, n_read = TextColumn(table, needs), 0
    is_enough = not needs.all_columns and texts.column in table.columns
    names = [str(texts.column)] if is_enough else None
    for whole in parquet.read_arrow(opened.file, opened.remarks, names):
        for start in range(0, len(whole), size):
            yield texts.of_arrow(whole.slice(start, size), n_read + start)
        n_read += len(whole)
    texts.warn_of_missing()


def _text_column(table: TabularFile) -> Column:
    """In a corpus of JSON Lines, a shard may start with any number of records that lack it."""
    layout = table.remarks.layout
    is_lenient = layout.is_corpus and table.is_typed and table.remarks.unit == "line"
    if is_lenient and isinstance(layout.text_column, str):
        check_texts(table, layout.text_column)
        return layout.text_column
    return find_text(table)


class TextColumn:
    """That of a table which has records."""

    def __init__(
        self, table: TabularFile, needs: Needs, sources: SourceLines | None = None
    ) -> None:
        self.table, self.column, self.n_missing = table, _text_column(table), 0
        self._needs, self._sources = needs, sources
        table.remarks.log_guesses()

    def batches(
        self, records: Iterable[Record], size: int, is_first: bool = False
    ) -> Iterator[Batch]:
        """The first always give a batch, which shows a writer the columns."""
        # In a table of one column, an empty row is an empty text.
        keeps_empty = self.table.is_typed or len(self.table.columns) == 1
        remaining = (record for record in records if record.cells or keeps_empty)
        pairs = self._with_texts(remaining)
        while (taken := take(pairs, size, lambda pair: pair[0].size)) or is_first:
            yield self._with_sources(self._of_pairs(taken))
            is_first = False

    def of_arrow(self, rows: Any, n_before: int) -> Batch:
        found = parquet.plain_texts(rows, self.column, self.table.remarks)
        if found and not (found[1] and self._needs.has_every_text):
            self.n_missing += found[1]
            return Batch(found[0], self.table, None, self.column, rows)
        records = parquet.records_of(rows, n_before, self.table.remarks)
        batch = self._of_pairs(self._with_texts(records))
        if len(batch.texts) < len(rows):
            good = {record.number - 1 - n_before for record in batch.records or ()}
            rows = parquet.kept_rows(rows, [place in good for place in range(len(rows))])
        return batch._replace(records=None, arrow=rows)

    def warn_of_missing(self) -> None:
        if self.n_missing and not self.table.remarks.layout.is_corpus:  # which skips them
            self.table.remarks.warn(
                f"{self.n_missing:,} records have no {self._name}, and count as empty texts"
            )

    @property
    def _name(self) -> str:
        column = self.column
        return "text" if callable(column) or "," in str(column) else repr(column)

    def _with_texts(self, records: Iterable[Record]) -> Iterator[tuple[Record, str | None]]:
        """One at a time, so that the bad row which is named is the first, of whichever kind."""
        for record in records:
            text = self.table.text_of(record, self.column)
            is_missing = text == "" and record.get(self.column) is None
            if is_missing and self._needs.has_every_text and (record.cells or self.table.is_typed):
                self.table.remarks.bad_row(record.number, f"its {self._name} is missing or null")
                text = None
            yield record, text

    def _with_sources(self, batch: Batch) -> Batch:
        records, lines = batch.records or [], self._sources
        if lines is None:
            return batch
        if self.table.remarks.unit != "line":
            return batch._replace(sources=[r.source for r in records if isinstance(r, JsonRecord)])
        widths = [lines.widths.get(record.number, 0) for record in records]
        return batch._replace(sources=[lines.take(r.number) for r in records], widths=widths)

    def _of_pairs(self, pairs: Iterable[tuple[Record, str | None]]) -> Batch:
        table, column, texts, records = self.table, self.column, [], []
        for record, text in pairs:
            if text is not None:
                texts.append(text)
                records.append(record)
                self.n_missing += not text and table.is_typed and record.get(column) is None
        return Batch(texts, table, records, column)
