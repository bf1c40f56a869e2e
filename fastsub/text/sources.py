"""Where a corpus comes from: files or Python texts, read in chunks that any thread can count."""

import codecs
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._limits import MAX_FIELD_DEPTH, MAX_TOKEN_BYTES
from fastsub._native import text as native
from fastsub.io.tables.columns import check_texts, find_text, warn_of_printed_bytes
from fastsub.io.tables.layout import Key, Layout
from fastsub.io.tables.opening import Input, open_input
from fastsub.io.tables.records import TabularFile
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches

CHUNK_BYTES = 1 << 21

_PADDING = bytes(native.TEXT_SLACK)


class Counted(NamedTuple):
    """What counting a chunk found. The ids are those of the counter that did it."""

    ids: NDArray[np.int32]
    n_sentences: int
    n_lines: int = 0
    n_records_with_text: int = 0  # of a table
    n_records_without: int = 0
    n_lines_not_utf8: int = 0
    n_bad_records: int = 0
    first_bad_line: int = 0  # from 0
    ends_at_bad_record: bool = False
    has_utf8: bool = False  # beyond ASCII


TextField = str | int | Sequence[str] | None
Chunk = Callable[[native.Counter], Counted]
Source = Generator[Chunk, None, None]


def text_source(texts: Iterable[Text], tokenizer: Tokenizer) -> Source:
    for batch in pack_batches(texts, tokenizer):
        yield lambda counter, batch=batch: Counted(*counter.count_texts(batch))  # type: ignore[misc]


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
            yield from _line_chunks(opened, tokenizer, None)
        elif opened.format == "jsonl" and (names := _json_field(opened)):
            yield from _line_chunks(opened, tokenizer, f"{names},".replace(",", "\0").encode())
        else:
            for table in (table for table in opened.tables() if table.sample):
                yield from _table_chunks(table, tokenizer)


def _json_field(opened: Input) -> str | None:
    """The dotted names of the texts, unless the records need more than that."""
    first, given = opened.preview_json(), opened.remarks.layout.text_column
    if first is None:
        return None
    if isinstance(given, str):
        check_texts(first, given)
        return given
    column = find_text(first)
    is_one_key = column in first.columns and not {*".,\0"}.isdisjoint(str(column))
    return column if isinstance(column, str) and column.isascii() and not is_one_key else None


def _table_chunks(table: TabularFile, tokenizer: Tokenizer) -> Source:
    column, n_records, n_without = find_text(table), 0, 0
    table.needed.append(column)
    table.remarks.log_guesses()

    def texts() -> Iterator[str]:
        nonlocal n_records, n_without
        for record in table.records:
            n_records += 1
            n_without += table.is_typed and record.get(column) is None
            if text := table.text_of(record, column):
                is_long = len(text) > MAX_TOKEN_BYTES // 4
                if (
                    is_long
                    and max(map(len, text.encode(errors="replace").split() or [b""]))
                    > MAX_TOKEN_BYTES
                ):
                    raise table.remarks.error(_too_long("white space"), record.number)
                yield text

    yield from text_source(texts(), tokenizer)
    yield lambda counter: Counted(
        *counter.count_texts(native.Texts((), 0)), 0, n_records - n_without, n_without
    )


def _line_chunks(opened: Input, tokenizer: Tokenizer, fields: bytes | None) -> Source:
    """Chunks end at line ends. A line longer than a chunk is cut between tokens."""
    rest, mid_sentence, skips = bytearray(), False, opened.remarks.layout.skip_bad_rows
    breaks = b"\n \t\r" if fields is None else b"\n"
    for block in _utf8_blocks(opened):
        if len(rest) + len(block) > MAX_TOKEN_BYTES:
            room = MAX_TOKEN_BYTES - (len(rest) - 1 - max(map(rest.rfind, breaks)))
            if len(block) > room and all(block.find(mark, 0, room + 1) < 0 for mark in breaks):
                raise opened.remarks.error(_too_long("line break" if fields else "white space"))
        ends_line = b"\n" in block
        if cut := 1 + (block.rfind(b"\n") if ends_line else max(map(block.rfind, breaks))):
            padded = b"".join([rest, memoryview(block)[:cut], _PADDING])
            yield _lines(padded, tokenizer, fields, mid_sentence, skips)
            rest, mid_sentence = bytearray(block[cut:]), not ends_line
        else:
            rest += block
    if rest or mid_sentence:
        yield _lines(b"".join([rest, b"\n", _PADDING]), tokenizer, fields, mid_sentence, skips)


def _too_long(missing: str) -> str:
    return f"has over {MAX_TOKEN_BYTES >> 20} MiB with no {missing}"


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


def _lines(
    padded: bytes, tokenizer: Tokenizer, fields: bytes | None, mid_sentence: bool, skips: bool
) -> Chunk:
    def count(counter: native.Counter) -> Counted:
        ids, read = counter.count_lines(padded, tokenizer._rules, fields, mid_sentence)
        is_fatal = bool(read["n_bad_records"]) and not skips
        valid = padded.decode(errors="ignore") if read["n_lines_not_utf8"] else padded
        has_utf8 = not valid.isascii()
        return Counted(ids, **read, ends_at_bad_record=is_fatal, has_utf8=has_utf8)

    return count
