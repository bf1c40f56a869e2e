"""Lines and JSON Lines as buffers of bytes, in which `csrc/text/records.c` finds the texts.

Python's readers take the start of a file, which shows its columns, and each line that C is
unsure of. So they alone decide what is refused or warned of.
"""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._limits import MAX_COLUMNS, MAX_LINE_CHARACTERS, MAX_TOKEN_BYTES
from fastsub._native import text as native
from fastsub._threads import map_in_threads
from fastsub.io.lines import LINES_CHECKED, read_lines
from fastsub.io.results import free_name
from fastsub.io.tables import json_records
from fastsub.io.tables.batches import Batch, Needs, TextColumn, keep_sources, line_batches
from fastsub.io.tables.columns import warn_of_printed_bytes
from fastsub.io.tables.opening import Input
from fastsub.io.tables.records import Column, TabularFile, field_paths

_BUFFER_BYTES = 1 << 20
_FIRST_BUFFER_BYTES = 1 << 14
_SPARE_BYTES = 1 << 16  # for the rest of a buffer's last line
_MAX_LINE_BYTES = 4 * MAX_LINE_CHARACTERS
_LINES_AN_ODD_RUN = 32  # with fewer, Python is quicker to read them all than C is to take turns

Name = tuple[bytes, int, int, bool]  # an `fs_name`


class LineBuffer(NamedTuple):
    data: NDArray[np.uint8]  # which goes on past `length`
    length: int
    n_lines: int
    n_lines_before: int


def has_fast_path(opened: Input) -> bool:
    is_utf8 = codecs.lookup(opened.remarks.layout.encoding).name == "utf-8"
    return is_utf8 and opened.format in ("lines", "jsonl")


class LineBufferReader:
    def __init__(self, opened: Input, size: int, needs: Needs, rules: int = 0) -> None:
        """`rules` are those of the tokenizer that will read the texts."""
        self._opened, self._size, self._rules, self.n_lines = opened, size, rules, 0
        self._format: native.RecordFormat | None = None
        self.texts: TextColumn | None = None
        self._table: TabularFile | None = None
        keep_sources(opened, needs)
        names = []
        if opened.format == "lines":
            warn_of_printed_bytes(opened.first_lines, opened.remarks)
        else:
            records = json_records.read_lines(self._first_lines(), opened.remarks, opened.n_sampled)
            table = self._table = TabularFile(opened.remarks, [], records, True, opened.n_sampled)
            self.texts = TextColumn(table, needs, opened.sources) if table.sample else None
            if self.texts and not opened.remarks.has_wrappers:
                new_keys = [free_name(key, table.columns) for key in needs.new_keys]
                names = _names(self.texts.column, new_keys)
        if self._table is None or names:
            limits = min(MAX_LINE_CHARACTERS - 1, MAX_TOKEN_BYTES), MAX_COLUMNS
            self._format = native.RecordFormat(names, *limits, needs.has_every_text)

    def batches(self, n_threads: int) -> Iterator[Batch]:
        """If C cannot find the texts, the first lines are all of them."""
        if self._table is None:
            yield from line_batches(self._first_lines(), self._size, self._opened.sources)
        elif self.texts is None:
            yield Batch([], self._table, [])
        else:
            yield from self.texts.batches(self._table.records, self._size, is_first=True)
        for buffer, records in map_in_threads(self.scan, self._buffers(), n_threads):
            yield from self._in_order(buffer, records)
        if self.texts:
            self.texts.warn_of_missing()

    def _buffers(self) -> Iterator[LineBuffer]:
        while self._format:
            data, length = self._read()
            if not length:
                return
            while length:
                n_bytes, n_lines = native.cut_lines(data[:length], self._size)
                yield LineBuffer(data, n_bytes, n_lines, self.n_lines)
                data, length = data[n_bytes:], length - n_bytes
                self.n_lines += n_lines

    def scan(self, buffer: LineBuffer) -> tuple[LineBuffer, native.Records]:
        assert self._format
        return buffer, native.Records(self._format, *buffer[:3], self._rules)

    def _in_order(self, buffer: LineBuffer, records: native.Records) -> Iterator[Batch]:
        """C's records, and between those, the lines that it left to Python."""
        if len(records.odd_runs) > 1 + buffer.n_lines // _LINES_AN_ODD_RUN:
            yield from self._odd_batches(buffer.data[: buffer.length], buffer.n_lines_before)
            return
        done = 0
        for n_records, n_lines, start, end in [*records.odd_runs, (len(records), 0, 0, 0)]:
            if done < n_records:
                yield Batch(records.part(done, n_records), self._table)
            if start < end:
                yield from self._odd_batches(
                    buffer.data[start:end], buffer.n_lines_before + n_lines
                )
            done = n_records
        if self.texts:
            self.texts.n_missing += records.n_missing

    def _odd_batches(self, data: NDArray[np.uint8], n_before: int) -> Iterator[Batch]:
        lines = self.decode(data.tobytes(), n_before)
        if self.texts is None:
            return line_batches(lines, self._size, self._opened.sources)
        records = json_records.read_lines(lines, self._opened.remarks, n_before=n_before)
        return self.texts.batches(records, self._size)

    def _first_lines(self) -> Iterator[str]:
        file = self._opened.file
        while not (self._format and self.n_lines >= LINES_CHECKED):
            if not (data := file.read(_FIRST_BUFFER_BYTES) + file.readline(_MAX_LINE_BYTES)):
                return
            yield from self.decode(data, self.n_lines)
            self.n_lines += data.count(b"\n")

    def decode(self, data: bytes, n_before: int) -> Iterator[str]:
        remarks, sources = self._opened.remarks, self._opened.sources
        encoding = remarks.layout.encoding
        return read_lines(io.BytesIO(data), remarks.path, encoding, sources, n_before)

    def _read(self) -> tuple[NDArray[np.uint8], int]:
        """Whole lines, in a buffer that has a line feed and slack after them."""
        file, data = self._opened.file, np.empty(_BUFFER_BYTES + _SPARE_BYTES, np.uint8)
        length = file.readinto(data[:_BUFFER_BYTES])  # type: ignore[attr-defined]
        rest = file.readline(_MAX_LINE_BYTES) if length == _BUFFER_BYTES else b""
        end = np.frombuffer(rest + b"\n" * (1 + native.TEXT_SLACK), np.uint8)
        if length + len(end) > len(data):
            data = np.concatenate([data[:length], end])
        else:
            data[length : length + len(end)] = end
        return data, length + len(rest)


def _names(column: Column, odd_keys: Iterable[str]) -> list[Name]:
    """Of the keys that `Record.get` looks at. It is empty if C cannot find the text."""
    if not isinstance(column, str):
        return []
    paths = field_paths(column)
    # A key that is spelt like the whole column, dots and all, would outrank its parts.
    odd = [(key,) for key in [*odd_keys, *[column] * (paths != [(column,)])]]
    nodes = list({path[: n + 1]: 0 for path in [*paths, *odd] for n in range(len(path))})
    if len(nodes) > native.MAX_NAMES:
        return []
    return [
        (
            node[-1].encode(errors="surrogatepass"),
            nodes.index(node[:-1]) if node[1:] else -1,
            paths.index(node) if node in paths else native.NO_RANK,
            node in odd,
        )
        for node in nodes
    ]
