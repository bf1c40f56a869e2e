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

from fastsub._limits import MAX_COLUMNS, MAX_LINE_CHARACTERS
from fastsub._native import text as native
from fastsub.io.lines import LINES_CHECKED, read_lines
from fastsub.io.tables import json_records, wrappers
from fastsub.io.tables.batches import Batch, TextColumn, line_batches
from fastsub.io.tables.columns import warn_of_printed_bytes
from fastsub.io.tables.opening import Input
from fastsub.io.tables.records import Column, TabularFile, field_paths

_BUFFER_BYTES = 1 << 20
_FIRST_BUFFER_BYTES = 1 << 14
_SPARE_BYTES = 1 << 16  # for the rest of a buffer's last line
_MAX_LINE_BYTES = 4 * MAX_LINE_CHARACTERS

Name = tuple[bytes, int, int, int]  # an `fs_name`


class LineBuffer(NamedTuple):
    data: NDArray[np.uint8]  # which goes on past `length`
    length: int
    n_lines: int
    n_lines_before: int


def has_fast_path(opened: Input) -> bool:
    is_utf8 = codecs.lookup(opened.remarks.layout.encoding).name == "utf-8"
    return is_utf8 and opened.format in ("lines", "jsonl")


class LineBufferReader:
    """Use `first_batches`, then `buffers`. Without `enable_fast_path`, the first has every line."""

    def __init__(self, opened: Input, size: int) -> None:
        self._opened, self._size, self._n_lines = opened, size, 0
        self._format: native.RecordFormat | None = None
        self._texts: TextColumn | None = None
        self.table: TabularFile | None = None
        if opened.format == "lines":
            warn_of_printed_bytes(opened.first_lines, opened.remarks)
        else:
            records = json_records.read_lines(self._first_lines(), opened.remarks)
            self.table = TabularFile(opened.remarks, [], records, True, opened.n_sampled)
            self._texts = TextColumn(self.table) if self.table.sample else None

    def enable_fast_path(self, fallback_keys: Iterable[str]) -> None:
        """Leaves the rest to C, if it can find the text, but for records with these keys."""
        names = _names(self._texts.column, fallback_keys) if self._texts else []
        if self.table is None or names:
            self._format = native.RecordFormat(names, MAX_LINE_CHARACTERS - 1, MAX_COLUMNS)

    def first_batches(self) -> Iterable[Batch]:
        if self.table is None:
            return line_batches(self._first_lines(), self._size)
        if self._texts is None:
            return [Batch([], self.table, [])]
        return self._texts.batches(self.table.records, self._size)

    def buffers(self) -> Iterator[LineBuffer]:
        while self._format:
            data, length = self._read()
            if not length:
                return
            while length:
                n_bytes, n_lines = native.cut_lines(data[:length], self._size)
                yield LineBuffer(data, n_bytes, n_lines, self._n_lines)
                data, length = data[n_bytes:], length - n_bytes
                self._n_lines += n_lines

    def scan(self, buffer: LineBuffer, rules: int) -> native.Records:
        """Any thread may call it."""
        assert self._format
        return native.Records(self._format, buffer.data, buffer.length, buffer.n_lines, rules)

    def in_order(self, buffer: LineBuffer, records: native.Records) -> Iterator[range | Batch]:
        """Ranges of the records, and between those, batches of the lines that C left to Python."""
        done = 0
        for n_records, n_lines, start, end in records.odd_runs:
            yield range(done, n_records)
            done, n_before = n_records, buffer.n_lines_before + n_lines
            lines = self._decode(buffer.data[start:end].tobytes(), n_before)
            if self._texts is None:
                yield from line_batches(lines, self._size)
            else:
                left = json_records.read_lines(lines, self._opened.remarks, n_before)
                yield from self._texts.batches(left, self._size)
        yield range(done, len(records))
        if self._texts:
            self._texts.n_missing += records.n_missing

    def warn_of_missing(self) -> None:
        if self._texts:
            self._texts.warn_of_missing()

    def _first_lines(self) -> Iterator[str]:
        file = self._opened.file
        while not (self._format and self._n_lines >= LINES_CHECKED):
            if not (data := file.read(_FIRST_BUFFER_BYTES) + file.readline(_MAX_LINE_BYTES)):
                return
            yield from self._decode(data, self._n_lines)
            self._n_lines += data.count(b"\n")

    def _decode(self, data: bytes, n_before: int) -> Iterator[str]:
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


def _names(column: Column, fallback_keys: Iterable[str]) -> list[Name]:
    """Of the keys that `Record.get` and `unwrap` look at. It is empty if C cannot find the text."""
    if not isinstance(column, str):
        return []
    paths = field_paths(column)
    marks: dict[tuple[str, ...], int] = {(key,): native.MAY_WRAP for key in wrappers.TELLING_KEYS}
    marks["data",] |= native.DATA
    marks["annotations",] = native.ANNOTATIONS
    # A key that is spelt like the whole column, dots and all, would outrank its parts.
    marks |= {(key,): native.TAKEN for key in [*fallback_keys, *[column] * (paths != [(column,)])]}
    nodes = list({path[: n + 1]: 0 for path in [*paths, *marks] for n in range(len(path))})
    if len(nodes) > native.MAX_NAMES:
        return []
    return [
        (
            node[-1].encode(errors="surrogatepass"),
            nodes.index(node[:-1]) if node[1:] else -1,
            paths.index(node) if node in paths else native.NO_RANK,
            marks.get(node, 0),
        )
        for node in nodes
    ]
