"""Which format a file is in: by the user's options, then by its suffix, then by its content."""

import re

from fastsub.io import signatures
from fastsub.io.atomic import StrPath
from fastsub.io.streams import format_suffix
from fastsub.io.tables import fasttext
from fastsub.io.tables.cells import is_name
from fastsub.io.tables.header import MAX_TITLE_ROWS
from fastsub.io.tables.layout import plain
from fastsub.io.tables.remarks import Remarks
from fastsub.io.tables.separators import has_cells

DELIMITED = "delimited"  # by a separator that is still to be found

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".json", ".js"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
}
_RECORD_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_DOCUMENT_START = re.compile(r'\s*(window\.YTD\.[\w.]+\s*=\s*\[|(\[\s*)?\{\s*"[^"]*"\s*:)')
_LINES_CHECKED = 5


def named_format(path: StrPath) -> str | None:
    return _FORMAT_OF_SUFFIX.get(format_suffix(path))


def binary_format(start: bytes, remarks: Remarks) -> str | None:
    """Before any decoding. Many programs give the suffix of a workbook to a table of text."""
    if given := remarks.layout.format:
        return given if given in ("parquet", "excel") else None
    named, kind = named_format(remarks.path), signatures.kind_of(start)
    if named == "parquet" or kind == signatures.PARQUET:
        return "parquet"
    is_workbook = named == "excel" or remarks.layout.sheet is not None
    return "excel" if is_workbook and kind in (signatures.ZIP, signatures.OFFICE) else None


def text_format(first_lines: list[str], remarks: Remarks) -> str:
    """The suffix yields only to content that cannot be what it names."""
    layout, lines = remarks.layout, list(filter(str.strip, first_lines))
    named = named_format(remarks.path)
    if layout.format:
        return layout.format
    if found := _marked_format(lines[:_LINES_CHECKED], named, bool(layout.separator)):
        if found != named and (found, named) != ("jsonl", "json"):
            remarks.guess("format", found)
        return found
    if named in ("csv", "tsv"):
        return named
    if named in ("json", "jsonl") and not lines:  # as a shard of which nothing was kept
        return "jsonl"
    if layout.needs_columns or layout.names_columns or (lines and _is_header(lines[0], remarks)):
        return DELIMITED
    has_tabs = sum("\t" in line.strip() for line in lines) > max(1, 0.9 * len(lines))
    if has_tabs and not layout.is_corpus:
        return DELIMITED
    if has_cells(lines):
        # In a corpus, tabs may stand between words, but then spaces do not.
        has_phrases = has_tabs and 2 * sum(" " in line.strip() for line in lines) > len(lines)
        if has_phrases or any(_is_header(line, remarks) for line in lines[:MAX_TITLE_ROWS]):
            return DELIMITED
        raise remarks.error(
            f"each line could be a text, or a row of a table; pass `format='lines'`, or "
            f"`format={'tsv' if has_tabs else 'csv'!r}` to read its texts only"
        )
    return "lines"


def _marked_format(lines: list[str], named: str | None, has_separator: bool) -> str | None:
    """Those whose lines bear a mark of their own."""
    if not lines:
        return None
    is_named_json = named in ("json", "jsonl") and any(x.lstrip()[0] in "[{" for x in lines)
    is_cell = named in ("csv", "tsv") and lines[0].rstrip()[-1] not in "{[]}"
    if not (has_separator or is_cell):
        if lines[0].lstrip()[0] != "[" and are_json_lines(lines):
            return "jsonl"
        if is_named_json or _DOCUMENT_START.match("\n".join(lines)):
            return "json"
    return "fasttext" if fasttext.has_labels(lines) else None


def are_json_lines(lines: list[str]) -> bool:
    """Whether most are whole records. A lone line may be longer than the sample."""
    records = [line for line in lines if _RECORD_START.match(line)]
    n_whole = sum(line.rstrip().endswith("}") or len(lines) == 1 for line in records)
    return 2 * n_whole >= max(1, len(lines))


def _is_header(line: str, remarks: Remarks) -> bool:
    cells = [cell.strip('"') for cell in re.split("[\t,;|]", line[:10_000])]
    names = set(map(plain, cells))
    # Prose has a space after a comma, and a header seldom has.
    is_terse = not any(cell.startswith(" ") for cell in cells) or "label" in names
    has_text = not names.isdisjoint(remarks.layout.text_names)
    return len(cells) > 1 and is_terse and has_text and all(map(is_name, cells))
