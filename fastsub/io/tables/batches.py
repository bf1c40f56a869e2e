"""The texts that are answered one by one, in batches: lines, or a column of a table."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

from fastsub._checks import check_integer
from fastsub.io.atomic import StrPath
from fastsub.io.lines import take
from fastsub.io.tables import parquet
from fastsub.io.tables.columns import find_text, warn_of_printed_bytes
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.opening import Input, open_input
from fastsub.io.tables.records import SAMPLE_ROWS, Column, Record, TabularFile
from fastsub.io.tables.remarks import Remarks

TEXTS_AT_ONCE = 8192


class Batch(NamedTuple):
    texts: Any  # a list of strings or, beside `arrow`, perhaps Arrow's array of them
    table: TabularFile | None = None
    records: list[Record] | None = None
    text_column: Column = "text"
    arrow: Any = None  # a record batch, in place of `records`


def is_typed_in(path: str) -> bool:
    return path == "-" and sys.stdin.isatty()


def batch_size_for(path: str, batch_size: int | None, usual_size: int = TEXTS_AT_ONCE) -> int:
    """Someone typing gets an answer for each line."""
    if batch_size is not None:
        return check_integer("`batch_size`", batch_size, 1)
    return 1 if is_typed_in(path) else min(usual_size, TEXTS_AT_ONCE)


def open_texts(path: str, layout: Layout, size: int) -> AbstractContextManager[Input]:
    if is_typed_in(path) and not (layout.format or layout.names_columns):
        layout = replace(layout, format="lines")
    return open_input(path, layout, SAMPLE_ROWS if os.path.isfile(path) else min(size, SAMPLE_ROWS))


def read_batches(opened: Input, size: int, all_columns: bool = False) -> Iterator[Batch]:
    """In constant memory."""
    if opened.format == "lines":
        warn_of_printed_bytes(opened.first_lines, opened.remarks)
        yield from line_batches(opened.lines(), size)
    elif not (table := opened.table()).sample:
        yield Batch([], table, [])
    else:
        texts = TextColumn(table)
        if not all_columns:
            table.needed.append(texts.column)
        elif table.has_spare and _is_file(opened.remarks.path):
            table.columns += range(len(table.columns), _filled_width(opened.remarks))
        yield from texts.batches(table.records, size)
        texts.warn_of_missing()


def _is_file(path: StrPath) -> bool:
    return path != "-" and os.path.isfile(path)


def _filled_width(remarks: Remarks) -> int:
    """Only a reading of the whole file tells whether its spare columns are ever used."""
    with open_input(remarks.path, remarks.layout) as again:
        return max(len(record.cells) for record in again.table().records)


def line_batches(lines: Iterator[str], size: int) -> Iterator[Batch]:
    while texts := take(lines, size):
        yield Batch(texts)


def arrow_batches(opened: Input, size: int, all_columns: bool) -> Iterator[Batch]:
    """As `read_batches`, of Parquet, whose cells stay in Arrow's buffers."""
    if not (table := opened.table()).sample:
        yield Batch([], table, arrow=parquet.empty_batch(opened.file))
        return
    texts, n_read = TextColumn(table), 0
    is_enough = not all_columns and texts.column in table.columns
    names = [str(texts.column)] if is_enough else None
    for whole in parquet.read_arrow(opened.file, opened.remarks, names):
        for start in range(0, len(whole), size):
            yield texts.of_arrow(whole.slice(start, size), n_read + start)
        n_read += len(whole)
    texts.warn_of_missing()


class TextColumn:
    """That of a table which has records."""

    def __init__(self, table: TabularFile) -> None:
        self.table, self.column, self.n_missing = table, find_text(table), 0
        table.remarks.log_guesses()

    def batches(self, records: Iterable[Record], size: int) -> Iterator[Batch]:
        # In a table of one column, an empty row is an empty text.
        keeps_empty = self.table.is_typed or len(self.table.columns) == 1
        remaining = (record for record in records if record.cells or keeps_empty)
        pairs = self._with_texts(remaining)
        while taken := take(pairs, size, lambda pair: pair[0].size):
            yield self._of_pairs(taken)

    def of_arrow(self, rows: Any, n_before: int) -> Batch:
        if found := parquet.plain_texts(rows, self.column, self.table.remarks):
            self.n_missing += found[1]
            return Batch(found[0], self.table, None, self.column, rows)
        records = parquet.records_of(rows, n_before, self.table.remarks)
        batch = self._of_pairs(self._with_texts(records))
        if len(batch.texts) < len(rows):
            good = {record.number - 1 - n_before for record in batch.records or ()}
            rows = parquet.kept_rows(rows, [place in good for place in range(len(rows))])
        return batch._replace(records=None, arrow=rows)

    def warn_of_missing(self) -> None:
        if self.n_missing:
            column = self.column
            wanted = "text" if callable(column) or "," in str(column) else repr(column)
            self.table.remarks.warn(
                f"{self.n_missing:,} records have no {wanted}, and count as empty texts"
            )

    def _with_texts(self, records: Iterable[Record]) -> Iterator[tuple[Record, str | None]]:
        """One at a time, so that the bad row which is named is the first, of whichever kind."""
        return ((record, self.table.text_of(record, self.column)) for record in records)

    def _of_pairs(self, pairs: Iterable[tuple[Record, str | None]]) -> Batch:
        table, column, texts, records = self.table, self.column, [], []
        for record, text in pairs:
            if text is not None:
                texts.append(text)
                records.append(record)
                self.n_missing += not text and table.is_typed and record.get(column) is None
        return Batch(texts, table, records, column)
