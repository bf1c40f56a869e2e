"""JSON, a record at a time. `line_buffers.py` has C find the texts of JSON Lines sooner."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from fastsub._limits import MAX_COLUMNS, MAX_JSON_DEPTH, MAX_LINE_CHARACTERS
from fastsub.io.lines import take
from fastsub.io.tables.records import SAMPLE_ROWS, Cells, JsonRecord, Record
from fastsub.io.tables.remarks import Remarks
from fastsub.io.tables.wrappers import are_wrappers, unwrap

BAD_RECORD = f"not a JSON object, or one nested more than {MAX_JSON_DEPTH} deep"

_BUFFER_CHARACTERS = 1 << 20
_LONGEST_WORD = len("-Infinity")  # an error nearer than this to a buffer's end may be its doing
_ARCHIVE_START = re.compile(r"\ufeff?(\s*window\.YTD\.[\w.]+\s*=)?")  # Twitter's is JavaScript
_SPACE = re.compile(r"[\s;]*")

Parsed = tuple[int, Cells | None, str]  # its number, its cells unless it is bad, and its source


def parse_record(line: str) -> dict[Any, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if _is_record(record, line) else None


def read_lines(
    lines: Iterable[str], remarks: Remarks, n_sampled: int = SAMPLE_ROWS, n_before: int = 0
) -> Iterator[Record]:
    numbered = enumerate(lines, n_before + 1)
    parsed = ((number, parse_record(line), line) for number, line in numbered if line.strip())
    return _unwrapped(parsed, remarks, n_sampled)


def read_document(file: TextIO, remarks: Remarks) -> Iterator[Record]:
    """Arrays of records, or records one after another, on any lines. It holds one at a time."""

    def parsed() -> Iterator[Parsed]:
        for number, (value, source) in enumerate(_Values(file, remarks), 1):
            record = {"text": value} if isinstance(value, str) else value
            yield number, record if _is_record(record, source) else None, source

    remarks.unit = "record"
    return _unwrapped(parsed(), remarks, SAMPLE_ROWS)


def _unwrapped(parsed: Iterator[Parsed], remarks: Remarks, n_sampled: int) -> Iterator[Record]:
    """Among plain records, one that happens to look like a wrapper is a record too."""
    first = []
    if remarks.has_wrappers is None:
        first = take(parsed, n_sampled, lambda item: len(item[2]))
        objects = [cells for _, cells, _ in first if cells is not None]
        remarks.has_wrappers = are_wrappers(objects, remarks.layout.text_column)
    for item in chain(first, parsed):
        yield from _records(*item, remarks)


def _records(number: int, cells: Cells | None, source: str, remarks: Remarks) -> list[Record]:
    if cells is None:
        remarks.bad_row(number, BAD_RECORD)
        return []
    inner = unwrap(cells) if remarks.has_wrappers else None
    if inner and remarks.refuses_wrappers:
        problem = "its records are wrapped in another, and cannot be copied unchanged"
        raise remarks.error(f"{problem}; save one on each line", number)
    records = [cells] if inner is None else inner
    if any(len(record) > MAX_COLUMNS for record in records):
        raise remarks.error(f"has more than {MAX_COLUMNS:,} columns", number)
    if inner is not None:
        return [Record(number, record, len(source) // len(inner)) for record in inner]
    record = JsonRecord(number, cells, len(source))
    record.source = source
    return [record]


def _is_record(value: Any, source: str) -> bool:
    may_be_deep = source.count("{") + source.count("[") > MAX_JSON_DEPTH
    return isinstance(value, dict) and not (may_be_deep and _depth(value) > MAX_JSON_DEPTH)


def _depth(record: dict[str, Any]) -> int:
    depth, level = 0, list[Any]([record])
    while level:
        inner = (v for part in level for v in (part.values() if isinstance(part, dict) else part))
        depth, level = depth + 1, [value for value in inner if isinstance(value, (dict, list))]
    return depth


class _Values:
    """The elements of a document's outer arrays, and its other values, each with its source."""

    def __init__(self, file: TextIO, remarks: Remarks) -> None:
        self._file, self._remarks, self._decoder = file, remarks, json.JSONDecoder()
        self._buffer, self._at, self._n_lines, self._n_values = "", 0, 0, 0

    def __iter__(self) -> Iterator[tuple[Any, str]]:
        self._read_on()
        self._at = _ARCHIVE_START.match(self._buffer).end()  # type: ignore[union-attr]
        try:
            while self._next_character():
                if not self._take("["):
                    yield self._value()
                    continue
                while not self._take("]"):
                    yield self._value()
                    if not self._take(",") and self._next_character() not in ("]", ""):
                        raise self._error("expected a comma", self._at)
        except EOFError:
            self._remarks.bad_row(self._n_values + 1, "the file is cut short")

    def _read_on(self) -> bool:
        """A long value doubles the buffer, so that it is parsed in linear time."""
        rest = self._buffer[self._at :]
        if len(rest) >= MAX_LINE_CHARACTERS:
            raise self._error(
                f"a record must be under {MAX_LINE_CHARACTERS:,} characters", self._at
            )
        room = min(max(_BUFFER_CHARACTERS, len(rest)), MAX_LINE_CHARACTERS - len(rest))
        if more := self._file.read(room):
            self._n_lines += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = rest + more, 0
        return bool(more)

    def _next_character(self) -> str:
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_on():
                return self._buffer[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        is_next = self._next_character() == mark
        self._at += is_next
        return is_next

    def _value(self) -> tuple[Any, str]:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated")
                if not is_open and error.pos < len(self._buffer) - _LONGEST_WORD:
                    raise self._error(error.msg, error.pos) from None
                if self._read_on():
                    continue
                if not is_open and self._buffer[error.pos :].rstrip().endswith(("}", "]")):
                    raise self._error(error.msg, error.pos) from None
                raise EOFError from None
            except (ValueError, RecursionError):
                raise self._error(BAD_RECORD, self._at) from None
            else:
                source, self._at = self._buffer[self._at : end], end
                self._n_values += 1
                return value, source

    def _error(self, problem: str, at: int) -> ValueError:
        line = self._n_lines + self._buffer.count("\n", 0, at) + 1
        return self._remarks.error(f"bad JSON on line {line}: {problem}", self._n_values + 1)
