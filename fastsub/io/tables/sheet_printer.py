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


def _choose_sheet(workbook: Any, wanted: str | int | None, min_width: int) -> Any:
    """Unasked, it is the first that is visible and wide enough, which a cover seldom is."""
    names = workbook.sheet_names
    if wanted is not None:
        places = {name.casefold(): place for place, name in enumerate(names)}
        place = places.get(str(wanted).casefold(), wanted)
        if not (isinstance(place, int) and 0 <= place < len(names)):
            raise _Refusal(f"`sheet={wanted!r}` is not among {names!r:.300}")
        return workbook.get_sheet_by_index(place)
    visible = [tab.name for tab in workbook.sheets_metadata if str(tab.visible).endswith("Visible")]
    filled = []
    for name in visible:
        if (sheet := workbook.get_sheet_by_name(name)).start is not None:
            filled.append(name)
            if sheet.width >= min_width:
                break
    if not filled:
        raise _Refusal("all its sheets are empty")
    if others := filled[:-1] + visible[visible.index(filled[-1]) + 1 :]:
        _send("sheets", [filled[-1], *others])
    return sheet if sheet.start is not None else workbook.get_sheet_by_name(filled[-1])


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


def main(sheet: str | int | None, min_width: int, max_bytes: int, max_characters: int) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if not 0 <= soft <= max_bytes:
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        workbook = CalamineWorkbook.from_filelike(sys.stdin.buffer)
        _print_rows(_choose_sheet(workbook, sheet, min_width), max_characters)
    except CalamineError as error:
        _send(
            "refusal",
            [f"not a workbook, or one that is damaged, locked or too large: {str(error)!a:.200}"],
        )
    except _Refusal as refusal:
        _send("refusal", refusal.args)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
