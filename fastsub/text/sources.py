"""Where a corpus comes from: files or Python texts, read in chunks that any thread can count."""

import codecs
import io
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._limits import MAX_FIELD_DEPTH, MAX_TOKEN_BYTES
from fastsub._native import text as native
from fastsub.io.header import Key, Layout
from fastsub.io.json_lines import is_json_lines
from fastsub.io.lines import open_lines
from fastsub.io.streams import check_is_text, open_bytes, reading
from fastsub.io.table import is_table, read_table
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches

CHUNK_BYTES = 1 << 21

_SAMPLE_BYTES = 1 << 16
_PADDING = bytes(native.TEXT_SLACK)


class Counted(NamedTuple):
    """What counting a chunk found. The ids are those of the counter that did it."""

    ids: NDArray[np.int32]
    n_sentences: int
    n_lines: int = 0
    n_records_with_text: int | None = None  # of JSON Lines
    n_lines_not_utf8: int = 0
    ends_at_bad_record: bool = False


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
        raise ValueError(f"text_field must be a name or a list of names, not {text_field!r}")
    fields = [field.strip() for name in names for field in name.split(",")]
    if not all(field and "\0" not in field for field in fields):
        raise ValueError(f"text_field {text_field!r} has an empty or unusable name")
    if max(field.count(".") for field in fields) >= MAX_FIELD_DEPTH:
        raise ValueError(f"a name in text_field may have {MAX_FIELD_DEPTH} parts at most")
    return ",".join(fields)


def file_source(path: str, tokenizer: Tokenizer, field: Key | None, encoding: str) -> Source:
    """Lines of text and JSON Lines go to C as bytes. Other tables are split into cells here."""
    with closing(_utf8_blocks(path, encoding)) as blocks:
        first = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        check_is_text(path, first, encoding)
        rest: Iterable[bytes] = blocks
        if b"\n" not in first and b"\r" in first:
            first, rest = first.replace(b"\r", b"\n"), (b.replace(b"\r", b"\n") for b in blocks)
        sample = first.lstrip()[:_SAMPLE_BYTES].decode(errors="replace").split("\n")
        is_json = is_json_lines(path, sample)
        if is_json and not isinstance(field, str):
            raise ValueError(
                f"{path}: this is JSON Lines; name the field that holds the text with text_field "
                "(--text-field), such as 'text'"
            )
        if is_json or (field is None and not is_table(path, sample[0])):
            fields = f"{field},".replace(",", "\0").encode() if is_json else None
            yield from _line_chunks(path, chain([first], rest), tokenizer, fields)
            return
    if sample[0]:
        yield from _table_chunks(path, tokenizer, field, encoding)


def _table_chunks(path: str, tokenizer: Tokenizer, field: Key | None, encoding: str) -> Source:
    if not os.path.isfile(path):
        raise ValueError(f"{path}: a pipe must hold lines of text, or JSON Lines, and not a table")
    with open_lines(path, encoding) as lines:
        table = read_table(path, lines, layout := Layout(field))
        column = table.find_text(layout, option="text_field")
        yield from text_source((table.text_of(row, column) for row in table.records), tokenizer)


def _line_chunks(
    path: str, blocks: Iterable[bytes], tokenizer: Tokenizer, fields: bytes | None
) -> Source:
    """Chunks end at line ends. A line longer than a chunk is cut between tokens."""
    rest, mid_sentence = bytearray(), False
    for block in blocks:
        cut = block.rfind(b"\n") + 1
        ends_line = cut > 0
        if not ends_line and fields is None:
            cut = max(map(block.rfind, b" \t\r")) + 1
        if cut:
            padded = b"".join([rest, memoryview(block)[:cut], _PADDING])
            yield _lines(padded, tokenizer, fields, mid_sentence)
            rest, mid_sentence = bytearray(block[cut:]), not ends_line
        else:
            rest += block
            if len(rest) > MAX_TOKEN_BYTES:
                missing = "white space" if fields is None else "line break"
                raise ValueError(f"{path}: has {MAX_TOKEN_BYTES >> 20} MiB with no {missing}")
    if rest or mid_sentence:
        yield _lines(b"".join([rest, b"\n", _PADDING]), tokenizer, fields, mid_sentence)


def _utf8_blocks(path: str, encoding: str) -> Generator[bytes, None, None]:
    with reading(path, encoding), open_bytes(path) as file:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
        else:
            text = io.TextIOWrapper(file, encoding, newline="")
            yield from iter(lambda: text.read(CHUNK_BYTES).encode(), b"")


def _lines(padded: bytes, tokenizer: Tokenizer, fields: bytes | None, mid_sentence: bool) -> Chunk:
    def count(counter: native.Counter) -> Counted:
        ids, read = counter.count_lines(padded, tokenizer._rules, fields, mid_sentence)
        return Counted(
            ids,
            read["n_sentences"],
            read["n_lines"],
            read["n_records_with_text"] if fields else None,
            read["n_lines_not_utf8"],
            read["status"] == native.BAD_RECORD,
        )

    return count
