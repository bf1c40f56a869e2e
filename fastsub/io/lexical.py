"""Word similarity and analogy sets: a few words a line."""

import csv
import math
import re

from fastsub.io.atomic import StrPath
from fastsub.io.streams import read_text, split_lines

_MAX_TITLE_ROWS = 5


def read_similarities(path: StrPath, *, encoding: str = "utf-8") -> list[tuple[str, str, float]]:
    """Rows of two words and their similarity. Titles and a header above them are skipped."""
    pairs = []
    for place, (number, cells) in enumerate(_rows(path, encoding)):
        if len(cells) == 3 and math.isfinite(similarity := _number(cells[2])):
            pairs.append((cells[0], cells[1], similarity))
        elif pairs or place >= _MAX_TITLE_ROWS:
            raise ValueError(f"{path}, line {number}: expected two words and a number")
    if not pairs:
        raise ValueError(f"{path}: has no rows of two words and a number")
    return pairs


def read_analogies(path: StrPath, *, encoding: str = "utf-8") -> list[list[str]]:
    """Rows of four words, a:b::c:d. Titles, and headings that start with a colon, are skipped."""
    questions = []
    for place, (number, cells) in enumerate(_rows(path, encoding)):
        if len(cells) == 4 and cells[0] != ":":
            questions.append(cells)
        elif not cells[0].startswith(":") and (questions or place >= _MAX_TITLE_ROWS):
            raise ValueError(f"{path}, line {number}: expected four words")
    if not questions:
        raise ValueError(f"{path}: has no rows of four words")
    return questions


def _rows(path: StrPath, encoding: str) -> list[tuple[int, list[str]]]:
    rows = []
    for number, line in enumerate(split_lines(read_text(path, encoding)), 1):
        delimiter = next((mark for mark in "\t;|," if mark in line), " ")
        plain = re.sub("[\r\0]", " ", line[:10_000])
        cells = next(
            csv.reader([plain], delimiter=delimiter, skipinitialspace=delimiter != " "), []
        )
        cells = [cell.strip() for cell in cells if cell.strip()]
        if cells and not cells[0].startswith("# ") and cells[0] != "#":
            rows.append((number, cells))
    return rows


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
