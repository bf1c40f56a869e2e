"""Which row names the columns. If a row could be either a header or data, that is an error."""

import re
from itertools import takewhile

from fastsub.io.tables.cells import NO_VALUE, Contents, is_name, kind_of, names_ids
from fastsub.io.tables.delimited import Row
from fastsub.io.tables.layout import SURE_TEXT_NAMES, VAGUE_LABEL_NAMES, Layout, plain
from fastsub.io.tables.remarks import Remarks

MAX_TITLE_ROWS = 20
_LONGEST_HEADING = 200  # a survey's question is one
_ENOUGH_ROWS = 4  # to show what a column is like
# Any of these may be a label or a text, but a row that has nothing else is a header.
_HEADINGS = {
    *("input", "output", "question", "answer", "query", "prompt", "response", "phrase", "title"),
    *("headline", "description", "post", "email", "feedback", "type", "lang", "language", "mood"),
    *("texto", "texte", "testo", "tekst", "frase", "satz", "текст", "文本", "评论", "内容"),
    *("etiqueta", "étiquette", "clase", "classe", "klasse", "метка", "标签", "情感", "类别"),
}
_EITHER = "this could be a header or a row of data; pass `header=True` or `header=False`"


def find_header(rows: list[Row], width: int, remarks: Remarks) -> Row | None:
    """Takes the first rows that are not empty, and how many cells most of them have."""
    layout = remarks.layout
    if layout.header is False or not rows:
        return None
    full = [at for at, row in enumerate(rows) if _n_filled(row) > 1 or len(row.cells) >= width]
    wanted = layout.text_column, layout.label_column, layout.group_column
    given = {plain(name) for name in wanted if isinstance(name, str)}
    for at in (at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if row.width >= min(2, width)):
        if given <= _names(rows[at]) if given else _has_usual_names(rows, at, remarks):
            _check_rows_above(rows, at, remarks)
            return rows[at]
    first, *below = rows[min(full, default=0) :]
    if layout.header or given:
        return first
    if layout.holds_words or not _is_header(first, below, remarks):
        return None
    remarks.guess("header", True)
    return first


def find_titles(rows: list[Row], remarks: Remarks) -> list[Row]:
    """With no header, they are the first rows, if those alone have one cell."""
    titles = list(takewhile(lambda row: _n_filled(row) == 1, rows[:MAX_TITLE_ROWS]))
    is_alone = len(titles) == sum(_n_filled(row) == 1 for row in rows) < len(rows) - 1
    if not (titles and is_alone) or remarks.layout.header is False or remarks.layout.holds_words:
        return []
    if any(titles[-1].cells[-1] in row.cells for row in rows[len(titles) :]):  # it is a label
        return []
    is_set_apart = rows[len(titles)].number > titles[-1].number + 1
    for row in titles:
        if is_set_apart or row.cells[0].startswith("# "):
            remarks.skip(row.number, "title")
        else:
            remarks.bad_row(row.number, "this could be a title; if it is data, pass `header=False`")
    return titles


def _n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _names(row: Row) -> set[str]:
    return set(map(plain, row.cells))


def _columns(row: Row, below: list[Row]) -> list[tuple[str, Contents]]:
    """Each of its cells, with what is under it. Files joined end to end repeat their header."""
    others = [other.cells for other in below if other.cells != row.cells]
    if 4 * len(others) <= 3 * len(below):  # too many copies for that
        others = [other.cells for other in below]
    return [
        (cell.strip(), Contents(cells[at] for cells in others if at < len(cells)))
        for at, cell in enumerate(row.cells)
        if cell.strip()
    ]


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether a cell is one more of its column: a label that recurs, a number among numbers."""
    return len(row.cells) > 1 and any(
        (cell in under.values and (under.repeats or plain(cell) not in SURE_TEXT_NAMES))
        or kind_of(cell) == under.kind != "words"
        or NO_VALUE.fullmatch(cell)
        for cell, under in _columns(row, below)
    )


def _has_usual_names(rows: list[Row], at: int, remarks: Remarks) -> bool:
    """Those of both the text and the label settle it. Below titles, one will do."""
    layout, row, names = remarks.layout, rows[at], _names(rows[at])
    has_text, has_label = names & {*layout.text_names}, names & {*layout.label_names}
    if not (layout.holds_words or at) and len(names) > 1 and names <= _HEADINGS:
        return not _is_data(row, rows[1:])
    if layout.holds_words or (has_text and has_label):
        return bool(has_text and has_label)
    if not (at and (has_text or has_label) and all(map(is_name, row.cells)) and rows[at + 1 :]):
        return False
    n_as_full = sum(_n_filled(above) >= _n_filled(row) for above in rows[:at])
    if n_as_full and (n_as_full > 2 or names.isdisjoint(SURE_TEXT_NAMES)):
        return False
    if _is_data(row, rows[:at] + rows[at + 1 :]) or (
        n_as_full and any(_is_data(x, rows[at + 1 :]) for x in rows[:at])
    ):
        return False
    if len(row.cells) == 1 and not layout.header:
        raise remarks.error(_EITHER, row.number)
    return True


def _check_rows_above(rows: list[Row], at: int, remarks: Remarks) -> None:
    as_full = (row for row in rows[:at] if _n_filled(row) >= _n_filled(rows[at]))
    for row in (row for row in as_full if _is_data(row, rows[at + 1 :])):
        if not remarks.layout.header:
            raise remarks.error(
                f"this could be data, or a title above the header in {remarks.unit} "
                f"{rows[at].number}; pass `header=False`, or `header=True` to skip it",
                row.number,
            )
        remarks.skip(row.number, "title")


def _is_header(row: Row, below: list[Row], remarks: Remarks) -> bool:
    """Of the first full row."""
    columns, layout = _columns(row, below), remarks.layout
    if _is_numbered(row) and any(under.kind == "words" for _, under in columns):
        return True
    unlike = [(cell, under) for cell, under in columns if not _is_label(cell, under)]
    names = {plain(cell) for cell, _ in unlike}
    is_named = not names.isdisjoint([*layout.text_names, *layout.label_names])
    # The cells that are words, where there are none under them.
    heads = [
        (cell, under)
        for cell, under in unlike
        if kind_of(cell) in {"words", "code"} - {*under.kinds}
        if under.kinds and len(below) > 1 and "words" not in under.kinds
    ]
    if _is_data(row, below):
        is_doubtful = is_named or (bool(heads) and all(map(is_name, row.cells)))
    elif all(map(is_name, row.cells)):
        if is_named or heads or _is_plainly_no_data(row, below, columns, layout):
            return True
        is_doubtful = _stands_out(columns, len(below)) or _is_oddly_short(columns)
    else:
        # One word among numbers may be a bad label, but among ids, times or links it is a name.
        n_signs = len(heads) + is_named + any(_all_recur(under) for _, under in unlike)
        is_sure = any(under.kind != "number" or names_ids(cell) for cell, under in heads)
        if not names.isdisjoint(SURE_TEXT_NAMES) or is_sure or (n_signs > 1 and is_named):
            return True
        is_doubtful = is_named or bool(heads) or _stands_out(columns, len(below))
    if is_doubtful and max(map(len, row.cells)) <= _LONGEST_HEADING:
        raise remarks.error(_EITHER, row.number)
    return False


def _is_numbered(row: Row) -> bool:
    """As programs name columns: 0, 1 or V1, V2."""
    cells = [cell.strip() for cell in row.cells if cell.strip()]
    stem = cells[0][:-1]
    starts = (0, 1) if stem and cells[1:] else (0,)
    numbered = ([f"{stem}{start + n}" for n in range(len(cells))] for start in starts)
    return (bool(cells[1:]) or not stem) and is_name(stem) and cells in numbered


def _is_label(cell: str, under: Contents) -> bool:
    return under.repeats and cell in under.values


def _all_recur(under: Contents) -> bool:
    is_enough = under.values.total() >= _ENOUGH_ROWS
    return is_enough and under.repeats and 1 not in under.values.values()


def _is_plainly_no_data(
    row: Row, below: list[Row], columns: list[tuple[str, Contents]], layout: Layout
) -> bool:
    """Of a row of names: one has a usual part, or it is no label and all rows are much longer."""
    parts = {plain(part) for cell in row.cells for part in [cell, *re.split("[/_]", cell)]}
    usual = {*layout.text_names, *layout.label_names, *VAGUE_LABEL_NAMES} - {"y"}
    length = sum(map(len, row.cells))
    return not parts.isdisjoint(usual) or (
        any(_all_recur(under) for _, under in columns)
        and all(
            sum(map(len, other.cells)) >= 2 * length for other in below if other.cells != row.cells
        )
    )


def _stands_out(columns: list[tuple[str, Contents]], n_below: int) -> bool:
    """Whether a name is over an empty column, or over labels that it is not like."""
    is_brief = all(len(cell.split()) <= 8 or cell.endswith("?") for cell, _ in columns)
    for cell, under in columns if len(columns) > 1 and n_below > 1 else ():
        n_singles = list(under.values.values()).count(1)
        is_rare = under.repeats and 20 * n_singles <= n_below >= _ENOUGH_ROWS
        is_capital = cell.istitle() and all(map(str.islower, under.values))
        is_odd = is_rare or not under.values or (is_capital and not under.has_phrases)
        is_new = cell.casefold() not in map(str.casefold, under.values)
        if (_all_recur(under) and (is_new or is_brief)) or (is_brief and is_odd):
            return True
    return False


def _is_oddly_short(columns: list[tuple[str, Contents]]) -> bool:
    """Of a row of names: whether one is over texts that are hardly ever as short."""
    are_words = len(columns) > 1 and not any(" " in cell for cell, _ in columns)
    return any(
        10 * sum(map(is_name, under.values)) < len(under.values) >= _ENOUGH_ROWS
        or (are_words and len(under.values) > 1 and all(" " in text for text in under.values))
        for _, under in columns
    )
