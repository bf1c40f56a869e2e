"""Rows of results, as TSV, CSV or JSON Lines."""

import json
import re
from collections.abc import Container, Iterable, Sequence
from typing import Any

from fastsub._checks import check_choice
from fastsub.io.atomic import StrPath
from fastsub.io.streams import format_suffix

FORMATS = {".tsv": "tsv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
FORMATS |= {".parquet": "parquet", ".pq": "parquet"}

# One more apostrophe goes before any that a text has there, so that reading can take one off.
_FORMULA = re.compile(r"'*\s*[-=+@]")
_HARMLESS = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?|[-=+@]")
# A spreadsheet may split at any of these marks, whichever the file's own is.
_SPLIT_IN_TSV, _SPLIT_IN_CSV = r"[,;]\s*[-=+@]", "[,;\t]"


class RowFormat:
    """Cells that a spreadsheet keeps as text or, if `verbatim`, that a program reads unchanged."""

    def __init__(self, separator: str, verbatim: bool = False) -> None:
        self.separator, self.verbatim = separator, verbatim
        risky = "" if verbatim else "|" + (_SPLIT_IN_TSV if separator == "\t" else _SPLIT_IN_CSV)
        self._needs_quotes = re.compile(f'["\r\n{re.escape(separator)}]{risky}').search

    def text(self, text: str | None) -> str:
        """A spreadsheet would run a cell that starts like a formula, and an apostrophe stops it."""
        is_risky = text and not self.verbatim and _FORMULA.match(text)
        return self._quoted(f"'{text}" if is_risky else text or "")

    def value(self, value: Any) -> str:
        """As `text`, but that a number such as -1, and a lone sign, are left as they are."""
        if isinstance(value, (dict, list)):
            return self._quoted(as_json(value))
        text = "" if value is None else str(value)
        return self._quoted(text) if _HARMLESS.fullmatch(text) else self.text(text)

    def line(self, cells: Sequence[str]) -> str:
        """Takes finished cells. A row of one empty cell must not pass for no row."""
        return self.separator.join(cells) or '""'

    def join(self, rows: Iterable[Sequence[str]]) -> str:
        return "".join(self.line(row) + "\n" for row in rows)

    def _quoted(self, cell: str) -> str:
        return quoted(cell) if self._needs_quotes(cell) else cell


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def has_apostrophes(cells: Iterable[str]) -> bool:
    """Whether `RowFormat` may have written them: none is a formula that it would have stopped."""
    risky = (cell for cell in cells if _FORMULA.match(cell))
    return all(cell[0] == "'" or _HARMLESS.fullmatch(cell) for cell in risky)


def without_apostrophe(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def choose_format(output: StrPath, given: str | None) -> str:
    if given is not None:
        check_choice("`output_format`", given, dict.fromkeys(FORMATS.values()))
    elif format_suffix(output) in (".xls", ".xlsx"):
        raise ValueError(f"{output}: fastsub writes .parquet, .tsv, .csv or .jsonl only")
    return given or FORMATS.get(format_suffix(output), "tsv")


def free_name(name: str, taken: Container[Any]) -> str:
    """The input's own `label` keeps its name."""
    while name in taken:
        name = f"predicted_{name}"
    return name


def encode(text: str) -> bytes:
    """JSON input may hold half a surrogate pair, which leaves as the escape that it came as."""
    return text.encode(errors="backslashreplace")


def as_json(value: Any) -> str:
    """Parquet has dates, decimals and bytes, which JSON lacks."""
    return json.dumps(value, ensure_ascii=False, default=str)
