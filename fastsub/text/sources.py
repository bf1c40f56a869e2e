"""Where a corpus comes from: files or Python texts, read in chunks that any thread can count."""

import codecs
import errno
import glob
import io
import json
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.io.atomic import StrPath
from fastsub.io.streams import looks_binary, open_bytes, reading, wrong_encoding
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches

CHUNK_BYTES = 1 << 21
MAX_UNBROKEN_BYTES = 1 << 26  # the longest JSON record, and the longest run with no white space
MAX_FIELD_DEPTH = 32

_PADDING = bytes(native.TEXT_SLACK)


class Counted(NamedTuple):
    """What counting a chunk found. The ids are those of the counter that did it."""

    ids: NDArray[np.int32]
    n_sentences: int
    n_lines: int = 0
    n_records_with_text: int = 0
    n_lines_not_utf8: int = 0
    ends_at_bad_record: bool = False


Chunk = Callable[[native.Counter], Counted]
Source = Generator[Chunk, None, None]


def text_source(texts: Iterable[Text], tokenizer: Tokenizer) -> Source:
    for batch in pack_batches(texts, tokenizer):
        yield lambda counter, batch=batch: Counted(*counter.count_texts(batch))  # type: ignore[misc]


def find_files(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """Expands globs, in sorted order. A name that exists is never taken for a pattern."""
    patterns = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
    if not patterns:
        raise ValueError("no files were given")
    files = []
    for pattern in map(os.path.expanduser, patterns):
        if os.path.isdir(pattern):
            problem = f"a folder, where files are needed; pass {os.path.join(pattern, '*')!r}"
            raise IsADirectoryError(errno.EISDIR, problem, pattern)
        if pattern == "-" or os.path.exists(pattern):
            files.append(pattern)
        elif matches := sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True))):
            files += matches
        else:
            raise FileNotFoundError(errno.ENOENT, "no such file", pattern[:200])
    return files


def pack_fields(text_field: str | Sequence[str] | None) -> bytes | None:
    if text_field is None:
        return None
    names = [text_field] if isinstance(text_field, str) else list(text_field)
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(f"text_field must be a name or a list of names, not {text_field!r}")
    fields = [field.strip() for name in names for field in name.split(",")]
    if not all(
        field and "\0" not in field and field.count(".") < MAX_FIELD_DEPTH for field in fields
    ):
        raise ValueError(f"text_field {text_field!r} has an empty or unusable name")
    return "".join(f"{field}\0" for field in fields).encode()


def file_source(path: str, tokenizer: Tokenizer, fields: bytes | None, encoding: str) -> Source:
    """Chunks end at line ends. A line longer than a chunk is cut between tokens."""
    rest, mid_sentence, has_old_ends = b"", False, False
    for number, block in enumerate(_utf8_blocks(path, encoding)):
        if number == 0:
            block = block.removeprefix(codecs.BOM_UTF8)
            _check_start(path, block, fields, encoding)
            has_old_ends = b"\n" not in block and b"\r" in block
        if has_old_ends:
            block = block.replace(b"\r", b"\n")
        cut = block.rfind(b"\n") + 1
        ends_line = cut > 0
        if not ends_line and fields is None:
            cut = max(map(block.rfind, b" \t\r")) + 1
        if cut:
            padded = b"".join([rest, memoryview(block)[:cut], _PADDING])
            yield _lines(padded, tokenizer, fields, mid_sentence)
            rest, mid_sentence = block[cut:], not ends_line
        else:
            rest += block
            if len(rest) > MAX_UNBROKEN_BYTES:
                missing = "white space" if fields is None else "line break"
                raise ValueError(f"{path}: has {MAX_UNBROKEN_BYTES >> 20} MiB with no {missing}")
    if rest or mid_sentence:
        yield _lines(rest + b"\n" + _PADDING, tokenizer, fields, mid_sentence)


def _utf8_blocks(path: str, encoding: str) -> Generator[bytes, None, None]:
    with reading(path, encoding), open_bytes(path) as file:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
        else:
            text = io.TextIOWrapper(file, encoding, newline="")
            yield from iter(lambda: text.read(CHUNK_BYTES).encode(), b"")


def _check_start(path: str, block: bytes, fields: bytes | None, encoding: str) -> None:
    if block[4:9] == b"\0\0\0\0{":
        raise ValueError(f"{path}: a saved file, not text; open it with fastsub.load")
    if block.startswith((b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\3\4")):
        raise ValueError(f"{path}: compressed data; unpack it, or name it .gz, .bz2, .xz or .zst")
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or looks_binary(
        block.count(b"\0", 0, 4096), min(len(block), 4096)
    ):
        raise wrong_encoding(path, encoding)
    if fields is None and is_json_record(
        block.lstrip().partition(b"\n")[0].decode(errors="replace"), path
    ):
        raise ValueError(
            f"{path}: this is JSON Lines; name the field that holds the text with text_field "
            "(--text-field), such as 'text'"
        )


def is_json_record(line: str, path: str = "") -> bool:
    try:
        return line.startswith("{") and bool(json.loads(line))
    except (ValueError, RecursionError):
        return not {".json", ".jsonl", ".ndjson"}.isdisjoint(Path(path).suffixes)


def _lines(padded: bytes, tokenizer: Tokenizer, fields: bytes | None, mid_sentence: bool) -> Chunk:
    def count(counter: native.Counter) -> Counted:
        ids, read = counter.count_lines(padded, tokenizer._rules, fields, mid_sentence)
        return Counted(
            ids,
            read["n_sentences"],
            read["n_lines"],
            read["n_records_with_text"],
            read["n_lines_not_utf8"],
            read["status"] == native.BAD_RECORD,
        )

    return count
