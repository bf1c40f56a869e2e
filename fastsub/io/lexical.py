"""Word similarity and analogy sets: a few words a line."""

import math
import re

from fastsub.io.atomic import StrPath
from fastsub.io.tables.delimited import Row
from fastsub.io.tables.header import MAX_TITLE_ROWS
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.opening import open_input

_FIRST_COLUMN_NAME = re.compile(r"(w|word|term|concept)[ _]?1|word[ _]?a", re.IGNORECASE)
_SCORE_NAME = re.compile(r"sim(ilarity|lex.*)?|score|human.*|rating", re.IGNORECASE)


def read_similarities(path: StrPath, *, encoding: str = "utf-8") -> list[tuple[str, str, float]]:
    """Reads rows of two words and their similarity.

    Titles, comments, and a header with a name such as "word1" are skipped. If that header also has
    a name such as "score", other columns are ignored.

    Parameters
    ----------
    path : path, or "-" for standard input
        It may be compressed. Tabs, spaces, commas or semicolons separate the columns.
    encoding : str, default="utf-8"
        It is never guessed.

    Returns
    -------
    list of (str, str, float)
        The pairs that `fastsub.evaluation.word_similarity` takes.
    """
    pairs = []
    for line, cells, _ in _rows(path, encoding):
        if len(cells) != 3 or not math.isfinite(similarity := _number(cells[2])):
            raise ValueError(f"{path}, line {line}: expected two words and a number, and no more")
        pairs.append((cells[0], cells[1], similarity))
    if not pairs:
        raise ValueError(f"{path}: has no rows of two words and a number")
    return pairs


def read_analogies(path: StrPath, *, encoding: str = "utf-8") -> list[list[str]]:
    """Reads rows of four words, a:b::c:d.

    Titles, comments, a header, and headings that start with a colon are skipped.

    Parameters
    ----------
    path, encoding
        As for `read_similarities`.

    Returns
    -------
    list of list of str
        The questions that `fastsub.evaluation.analogy_accuracy` takes, each `[a, b, c, d]`.
    """
    questions = []
    for line, cells, _ in _rows(path, encoding):
        if len(cells) == 4 and cells[0] != ":":
            questions.append(cells)
        elif not cells[0].startswith(":"):
            raise ValueError(f"{path}, line {line}: expected four words, and no more")
    if not questions:
        raise ValueError(f"{path}: has no rows of four words")
    return questions


def _rows(path: StrPath, encoding: str) -> list[Row]:
    """Those below any title and header, without comments."""
    with open_input(
        path, Layout(encoding=encoding, needs_columns=True, holds_words=True)
    ) as opened:
        rows = [
            Row(line, [cell.strip() for cell in cells])
            for line, cells, _ in opened.rows()
            if cells and cells[0].split()[:1] != ["#"]
        ]
    for place, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if columns := _named_columns(row.cells):
            picked = ((r.number, [r.cells[i] for i in columns if i < len(r.cells)]) for r in rows)
            rows = [Row(*row) for row in picked][place + 1 :]
            break
    rows = [Row(line, list(filter(None, cells)) or [""]) for line, cells, _ in rows]
    return rows[next((place for place, row in enumerate(rows) if len(row.cells) > 1), 0) :]


def _named_columns(cells: list[str]) -> list[int]:
    """If this is a header, the places of its words and of any score."""
    first = next((i for i, cell in enumerate(cells) if _FIRST_COLUMN_NAME.fullmatch(cell)), None)
    if first is None:
        return [0, 1, 2, 3] if cells == ["a", "b", "c", "d"] else []
    score = next((i for i, cell in enumerate(cells) if _SCORE_NAME.fullmatch(cell)), None)
    return list(range(first, len(cells))) if score is None else [first, first + 1, score]


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
