"""Rows of results, as TSV, CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

FORMATS = {".tsv": "tsv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}

_FORMULA = re.compile(r"\s*[-=+@]")
_HARMLESS = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?|[-=+@]")


def text_cell(text: str | None) -> str:
    """A spreadsheet would run a cell that starts like a formula, and an apostrophe stops it."""
    return f"'{text}" if text and _FORMULA.match(text) else text or ""


def value_cell(value: Any) -> str:
    """As `text_cell`, but that a number such as -1, and a lone sign, are left as they are."""
    if isinstance(value, (dict, list)):
        return json.dumps(value, ensure_ascii=False)
    text = "" if value is None else str(value)
    return text_cell(text) if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def format_rows(rows: Iterable[Sequence[str]], separator: str) -> str:
    """Quotes as spreadsheets do, and ends each row with a line feed."""
    lines: list[str] = []
    # The writer quotes only the line ends that it is told of.
    sink = SimpleNamespace(write=lines.append)
    csv.writer(sink, delimiter=separator, lineterminator="\r\n").writerows(rows)
    return "".join(f"{line[:-2]}\n" for line in lines)
