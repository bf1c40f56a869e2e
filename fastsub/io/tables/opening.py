"""The one way to open a file of texts, for labelled data, corpora and the input of commands."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, BinaryIO

from fastsub.io.atomic import StrPath
from fastsub.io.lines import SourceLines, read_lines
from fastsub.io.streams import check_is_text, open_bytes, reading
from fastsub.io.tables import fasttext, json_records
from fastsub.io.tables.delimited import Row, split_rows
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.parquet import read_parquet
from fastsub.io.tables.recognition import binary_format, text_format
from fastsub.io.tables.records import SAMPLE_ROWS, TabularFile
from fastsub.io.tables.remarks import Remarks
from fastsub.io.tables.row_tables import table_of_rows

_START_BYTES = 1 << 20
_SIGNATURE_BYTES = 8


@dataclass
class Input:
    """A file whose format is known. Read it once: as bytes, text, lines, rows or a table."""

    format: str
    remarks: Remarks
    file: BinaryIO
    first_lines: list[str]  # the last may be cut
    n_sampled: int
    resources: ExitStack
    sources: SourceLines | None = None  # set it before reading, to copy rows unchanged

    def text(self) -> io.TextIOWrapper:
        text = io.TextIOWrapper(self.file, self.remarks.layout.encoding, newline="")
        return self.resources.enter_context(text)

    def lines(self) -> Iterator[str]:
        return read_lines(self.file, self.remarks.path, self.remarks.layout.encoding, self.sources)

    def rows(self) -> Iterator[Row]:
        if self.format == "excel":
            from fastsub.io.tables.workbook import join_sheets

            return join_sheets(self._sheets(), self.remarks)
        if self.format in ("json", "jsonl", "parquet", "lines"):
            raise self.remarks.error(f"expected rows of cells, not the format {self.format!r}")
        return split_rows(self.lines(), self.format, self.remarks, self.sources)

    def _sheets(self) -> Iterator[tuple[str, Row]]:
        from fastsub.io.tables.workbook import read_sheets  # slow to import

        return self.resources.enter_context(closing(read_sheets(self.file, self.remarks)))

    def tables(self) -> Iterator[TabularFile]:
        """One for each sheet of a workbook, so that each may have its own titles and header."""
        if self.format != "excel":
            yield self.table()
            return
        for name, rows in groupby(self._sheets(), itemgetter(0)):
            remarks = Remarks(f"{self.remarks.path}{name and f'[{name}]'}", self.remarks.layout)
            remarks.unit = "row"
            yield table_of_rows((row for _, row in rows), remarks)
            remarks.log_guesses()
            remarks.warn_of_skipped()

    def table(self) -> TabularFile:
        remarks = self.remarks
        if self.format == "parquet":
            return read_parquet(self.file, remarks)
        if self.format == "json":
            return TabularFile(remarks, [], json_records.read_document(self.text(), remarks), True)
        if self.format == "jsonl":
            records = json_records.read_lines(self.lines(), remarks, self.n_sampled)
            return TabularFile(remarks, [], records, True, self.n_sampled)
        if self.format == "fasttext":
            records = fasttext.read_lines(self.lines(), self.first_lines, remarks)
            return TabularFile(remarks, ["label", "text"], records, False, self.n_sampled)
        return table_of_rows(self.rows(), remarks)


@contextmanager
def open_input(path: StrPath, layout: Layout, n_sampled: int = SAMPLE_ROWS) -> Iterator[Input]:
    """Of a format that has a record on each line, it reads no more than `n_sampled` ahead."""
    remarks = Remarks(path, layout)
    with reading(path, layout.encoding), ExitStack() as stack:
        is_file = os.fspath(path) != "-" and os.path.isfile(path)
        # pandas compresses a "table.parquet.gz" inside, and not as a whole.
        file: BinaryIO = stack.enter_context(
            io.BufferedReader(io.FileIO(path)) if is_file else open_bytes(path)
        )
        signature = file.peek(_SIGNATURE_BYTES)  # type: ignore[attr-defined]
        if found := binary_format(signature, remarks):
            if not file.seekable():
                raise remarks.error(f"the format {found!r} cannot be read from a pipe")
            yield Input(found, remarks, file, [], n_sampled, stack)
        else:
            if is_file:
                file = stack.enter_context(open_bytes(path))
            start = _read_start(file, n_sampled)
            lines = _first_lines(start, remarks)
            rewound = stack.enter_context(io.BufferedReader(_Rewound(start, file, is_file)))
            yield Input(text_format(lines, remarks), remarks, rewound, lines, n_sampled, stack)
    remarks.log_guesses()
    remarks.warn_of_skipped()


def _read_start(file: BinaryIO, n_lines: int) -> bytes:
    start = bytearray()
    while n_lines and (line := file.readline(_START_BYTES - len(start))):
        start += line
        n_lines -= 1
    return bytes(start)


def _first_lines(start: bytes, remarks: Remarks) -> list[str]:
    encoding = remarks.layout.encoding
    text = start.decode(encoding, "replace").removeprefix("\ufeff")
    check_is_text(remarks.path, start if encoding == "utf-8" else text.encode(), encoding)
    return [line.rstrip("\r") for line in text.split("\n" if "\n" in text else "\r")]


class _Rewound(io.RawIOBase):
    """A stream from its first byte again, though it be a pipe."""

    def __init__(self, start: bytes, rest: Any, may_wait: bool) -> None:
        self._start = io.BytesIO(start)
        self._read_rest = rest.readinto if may_wait else rest.readinto1

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or int(self._read_rest(buffer))
