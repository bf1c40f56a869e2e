"""Where a corpus comes from: files or Python texts, read in chunks that any thread can count."""

import codecs
import operator
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._limits import MAX_FIELD_DEPTH, MAX_TOKEN_BYTES
from fastsub._native import text as native
from fastsub.io.tables.batches import Batch, Needs, TextColumn
from fastsub.io.tables.columns import warn_of_printed_bytes
from fastsub.io.tables.layout import Key, Layout
from fastsub.io.tables.line_buffers import LineBuffer, LineBufferReader, has_fast_path
from fastsub.io.tables.opening import Input, open_input
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches

CHUNK_BYTES = 1 << 21
_CHUNK_RECORDS = 1 << 16

_PADDING = bytes(native.TEXT_SLACK)


class Counted(NamedTuple):
    """What counting a chunk found. The ids are those of the counter that did it."""

    ids: NDArray[np.int32]
    n_sentences: int
    n_lines: int = 0
    n_records_with_text: int = 0  # of a table
    n_records_without: int = 0
    n_lines_not_utf8: int = 0
    has_utf8: bool = False  # beyond ASCII


TextField = str | int | Sequence[str] | None
Chunk = Callable[[native.Counter], Counted]
Source = Generator[Chunk, None, None]


def text_source(texts: Iterable[Text], tokenizer: Tokenizer) -> Source:
    for batch in pack_batches(texts, tokenizer):
        yield partial(_count_texts, batch)


def check_text_field(text_field: TextField) -> Key | None:
    """A position, or the names with commas between."""
    if text_field is None or isinstance(text_field, int):
        return text_field
    names = [text_field] if isinstance(text_field, str) else list(text_field)
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(f"`text_field` must be a name or a list of names, not {text_field!r}")
    fields = [field.strip() for name in names for field in name.split(",")]
    if not all(field and "\0" not in field for field in fields):
        raise ValueError(f"`text_field={text_field!r}` has an empty or unusable name")
    if max(field.count(".") for field in fields) >= MAX_FIELD_DEPTH:
        raise ValueError(f"a name in `text_field` may have {MAX_FIELD_DEPTH} parts at most")
    return ",".join(fields)


def file_source(path: str, tokenizer: Tokenizer, layout: Layout) -> Source:
    """Lines of text, and a field of JSON Lines, go to C as bytes. Other tables come as texts."""
    with open_input(path, layout) as opened:
        if opened.format == "lines":
            warn_of_printed_bytes(opened.first_lines, opened.remarks)
            yield from _line_chunks(opened, tokenizer)
        elif has_fast_path(opened):
            reader = _JsonReader(opened, _CHUNK_RECORDS, Needs(), tokenizer._rules)
            yield from _record_chunks(reader.texts, reader.batches(1), tokenizer)
            yield _no_texts(
                n_lines=reader.n_lines, n_lines_not_utf8=reader.n_not_utf8, has_utf8=reader.has_utf8
            )
        else:
            for table in (table for table in opened.tables() if table.sample):
                table.needed.append((texts := TextColumn(table, Needs())).column)
                batches = texts.batches(table.records, _CHUNK_RECORDS)
                yield from _record_chunks(texts, batches, tokenizer)


class _JsonReader(LineBufferReader):
    """It counts the lines with bytes that are not UTF-8, where others refuse the first."""

    n_not_utf8, has_utf8 = 0, False

    def scan(self, buffer: LineBuffer) -> tuple[LineBuffer, native.Records]:
        _, records = scanned = super().scan(buffer)
        if not (self.has_utf8 or records.odd_runs):
            self.has_utf8 = bool(buffer.data[: buffer.length].max() >= 0x80)
        return scanned

    def decode(self, data: bytes, n_before: int) -> Iterator[str]:
        valid = data.decode(errors="ignore").encode()
        self.has_utf8 |= not valid.isascii()
        if valid != data:
            self.n_not_utf8 += sum(map(operator.ne, valid.split(b"\n"), data.split(b"\n")))
            data = data.decode(errors="replace").encode()
        return super().decode(data, n_before)


def _record_chunks(
    texts: TextColumn | None, batches: Iterable[Batch], tokenizer: Tokenizer
) -> Source:
    n_records = 0
    for batch in batches:
        n_records += len(batch.texts)
        if batch.records is None:
            yield partial(_count_texts, batch.texts)
            continue
        for record, text in zip(batch.records, batch.texts, strict=True):
            words = text.encode(errors="replace").split() if 4 * len(text) > MAX_TOKEN_BYTES else ()
            if batch.table and any(len(word) > MAX_TOKEN_BYTES for word in words):
                raise batch.table.remarks.error(_too_long(), record.number)
        yield from text_source(batch.texts, tokenizer)
    n_without = texts.n_missing if texts else 0
    yield _no_texts(n_records_with_text=n_records - n_without, n_records_without=n_without)


def _count_texts(texts: native.RawTexts, counter: native.Counter) -> Counted:
    return Counted(*counter.count_texts(texts))


def _no_texts(**counts: Any) -> Chunk:
    return lambda counter: _count_texts(native.Texts((), 0), counter)._replace(**counts)


def _line_chunks(opened: Input, tokenizer: Tokenizer) -> Source:
    """Chunks end at line ends. A line longer than a chunk is cut between tokens."""
    rest, mid_sentence, breaks = bytearray(), False, b"\n \t\r"
    for block in _utf8_blocks(opened):
        if len(rest) + len(block) > MAX_TOKEN_BYTES:
            room = MAX_TOKEN_BYTES - (len(rest) - 1 - max(map(rest.rfind, breaks)))
            if len(block) > room and all(block.find(mark, 0, room + 1) < 0 for mark in breaks):
                raise opened.remarks.error(_too_long())
        ends_line = b"\n" in block
        if cut := 1 + (block.rfind(b"\n") if ends_line else max(map(block.rfind, breaks))):
            padded = b"".join([rest, memoryview(block)[:cut], _PADDING])
            yield _lines(padded, tokenizer, mid_sentence)
            rest, mid_sentence = bytearray(block[cut:]), not ends_line
        else:
            rest += block
    if rest or mid_sentence:
        yield _lines(b"".join([rest, b"\n", _PADDING]), tokenizer, mid_sentence)


def _too_long() -> str:
    return f"has over {MAX_TOKEN_BYTES >> 20} MiB with no white space"


def _utf8_blocks(opened: Input) -> Iterator[bytes]:
    if codecs.lookup(opened.remarks.layout.encoding).name in ("utf-8", "utf-8-sig"):
        blocks = iter(lambda: opened.file.read(CHUNK_BYTES), b"")
    else:
        text = opened.text()
        blocks = iter(lambda: text.read(CHUNK_BYTES).encode(), b"")
    first = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    if b"\n" not in first and b"\r" in first:
        return (block.replace(b"\r", b"\n") for block in chain([first], blocks))
    return chain([first], blocks)


def _lines(padded: bytes, tokenizer: Tokenizer, mid_sentence: bool) -> Chunk:
    def count(counter: native.Counter) -> Counted:
        ids, read = counter.count_lines(padded, tokenizer._rules, mid_sentence)
        valid = padded.decode(errors="ignore") if read["n_lines_not_utf8"] else padded
        has_utf8 = not valid.isascii()
        return Counted(ids, **read, has_utf8=has_utf8)

    return count
