"""The program that `workbook.py` starts. It prints messages as JSON Lines, and needs no fastsub."""

import json
import resource
import sys
from typing import Any

_CHARACTERS_AT_ONCE = 1 << 16


class _Refusal(Exception):
    pass


def _send(kind: str, content: Any) -> None:
    print(json.dumps([kind, content]))


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _choose_sheets(workbook: Any, wanted: list[str | int], min_width: int) -> list[str]:
    """Unasked, it is the only one that is visible and wide enough, which a cover seldom is."""
    names = workbook.sheet_names
    if wanted and wanted != ["*"]:
        return list(dict.fromkeys(name for each in wanted for name in _find_sheets(each, names)))
    visible = [tab.name for tab in workbook.sheets_metadata if str(tab.visible).endswith("Visible")]
    sheets = map(workbook.get_sheet_by_name, visible)
    widths = {sheet.name: sheet.width for sheet in sheets if sheet.start is not None}
    if not widths:
        raise _Refusal("all its sheets are empty")
    tables = [name for name in widths if widths[name] >= min_width] or list(widths)[:1]
    if tables[1:] and not wanted:
        raise _Refusal(
            f"it has the sheets {tables!r:.300}; name one or several with `sheet`, or pass "
            "`sheet='*'` for all"
        )
    return tables


def _find_sheets(wanted: str | int, names: list[str]) -> list[str]:
    """A name outranks a position, and a list with commas."""
    known = {str(place): name for place, name in enumerate(names)}
    known |= {name.casefold().strip(): name for name in names}
    whole = str(wanted).casefold().strip()
    parts = [whole] if whole in known else [part.strip() for part in whole.split(",")]
    if not known.keys() >= {*parts}:
        raise _Refusal(f"`sheet={wanted!r}` is not among {names!r:.300}")
    return [known[part] for part in parts]


def _print_rows(sheet: Any, max_characters: int) -> None:
    rows, size = [], 0
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        cells = list(map(_as_text, row)) if row.count("") < len(row) else []
        if (length := sum(map(len, cells))) >= max_characters:
            raise _Refusal(f"a row must be under {max_characters:,} characters", number)
        rows.append((number, cells))
        if (size := size + length + len(cells) + 1) >= _CHARACTERS_AT_ONCE:
            _send("rows", rows)
            rows, size = [], 0
    _send("rows", rows)


def main(wanted: list[str | int], min_width: int, max_bytes: int, max_characters: int) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if not 0 <= soft <= max_bytes:
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        workbook = CalamineWorkbook.from_filelike(sys.stdin.buffer)
        names = _choose_sheets(workbook, wanted, min_width)
        for name in names:
            _send("sheet", name if names[1:] else "")
            _print_rows(workbook.get_sheet_by_name(name), max_characters)
    except CalamineError as error:
        _send(
            "refusal",
            [f"not a workbook, or one that is damaged, locked or too large: {str(error)!a:.200}"],
        )
    except _Refusal as refusal:
        _send("refusal", refusal.args)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
