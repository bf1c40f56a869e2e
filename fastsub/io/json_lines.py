"""JSON Lines, a record at a time. Corpora have a faster reader of one field, in C."""

import json
import re
from itertools import islice
from typing import Any

from fastsub._limits import MAX_JSON_DEPTH
from fastsub.io.atomic import StrPath
from fastsub.io.streams import format_suffix

_RECORD_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_DOCUMENT_START = re.compile(r'\s*((\[\s*\{\s*|\{[ \t\r]*\n\s*)"[^"]*"\s*:|\{"[^"]*":\{"0":)')
_LINES_CHECKED = 5


def is_json_lines(path: StrPath, sample: list[str]) -> bool:
    """Whether most of the first lines start as records. It refuses one JSON document."""
    lines = list(islice(filter(str.strip, sample), _LINES_CHECKED))
    start, is_named_json = "\n".join(lines), format_suffix(path) in (".json", ".jsonl", ".ndjson")
    if _DOCUMENT_START.match(start) or (is_named_json and start.startswith("[")):
        raise ValueError(
            f"{path}: this is one JSON document; save it as JSON Lines, with a record on each line"
        )
    return 2 * sum(bool(_RECORD_START.match(line)) for line in lines) >= max(1, len(lines))


def bad_record(path: StrPath, number: int) -> ValueError:
    return ValueError(
        f"{path}, line {number}: not a JSON object, or one nested more than {MAX_JSON_DEPTH} deep"
    )


def parse_record(path: StrPath, number: int, line: str) -> dict[Any, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        raise bad_record(path, number) from None
    may_be_deep = line.count("{") + line.count("[") > MAX_JSON_DEPTH
    if not isinstance(record, dict) or (may_be_deep and _depth(record) > MAX_JSON_DEPTH):
        raise bad_record(path, number)
    return record


def _depth(record: dict[str, Any]) -> int:
    depth, level = 0, list[Any]([record])
    while level:
        inner = (v for part in level for v in (part.values() if isinstance(part, dict) else part))
        depth, level = depth + 1, [value for value in inner if isinstance(value, (dict, list))]
    return depth


def find_field(record: dict[Any, Any], names: str) -> Any:
    """The first value at any of these dotted names, which have commas between them."""
    for name in names.split(","):
        value: Any = record
        for part in name.strip().split("."):
            value = value.get(part) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None
