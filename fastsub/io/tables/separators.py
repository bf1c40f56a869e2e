"""Which mark separates a table's cells, when the user has not said."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from fastsub._limits import MAX_LINE_CHARACTERS
from fastsub.io.tables.remarks import Remarks

_SAMPLE_ROWS = 500
_MOST = 0.7  # of the rows, which leaves room for titles in a short file
_NAMED_MARKS = {"csv": ",", "tsv": "\t"}
_DECIMAL_COMMA = re.compile(
    r"(?<![^;|\t])([-+−]?\d[\d.]*),(\d+(?:[eE][-+]?\d+|\s?%)?)(?![^;|\t\n])"
)


class _Evidence(NamedTuple):
    """For a mark. The earlier fields outrank the later."""

    is_tight: bool  # in prose, a space follows it
    regular_share: float  # of the rows, cut to one width
    is_named: bool  # by the suffix
    cut_share: float


def allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def find_separator(sample: list[str], form: str, remarks: Remarks) -> str:
    """A file of one column counts as separated by tabs."""
    lines, named = list(filter(str.strip, sample))[:_SAMPLE_ROWS], _NAMED_MARKS.get(form)
    at_spaces = remarks.layout.holds_words
    best, rivals = "\t", list[str]()
    if lines and (named == "," or 2 * sum("\t" in line for line in lines) < len(lines)):
        marks = {mark: _weigh(lines, mark, mark == named) for mark in ",;|\t"}
        enough = max(0.5, 0.9 * max(evidence.cut_share for evidence in marks.values()))
        good = {mark: evidence for mark, evidence in marks.items() if evidence.cut_share >= enough}
        best = max(good, key=good.__getitem__, default="\t")
        regular_share = marks[best].regular_share
        if at_spaces and 2 * sum(f"{best} " in line for line in lines) < len(lines):
            widths = Counter(len(re.findall("[^ ]+", x)) for x in lines if " " in x.strip(" "))
            if max(widths.values(), default=0) / len(lines) >= regular_share:
                return " "
        # Typed texts have commas, but not on every line.
        is_typed_text = not remarks.layout.needs_columns and marks[best].cut_share < _MOST
        is_loose = not marks[best].is_tight and regular_share < _MOST
        if not good or (is_loose and (named == "\t" or is_typed_text)):
            return "\t"
        as_regular = (m for m in good if m != best and good[m].regular_share >= regular_share)
        rivals = [m for m in as_regular if good[m].is_tight >= good[best].is_tight or m == named]
    if best != named and rivals:
        raise remarks.error(
            f"its cells could be separated in two ways; pass `separator={best!r}` or "
            f"`separator={rivals[0]!r}`"
        )
    if lines and best != named and not at_spaces:
        remarks.guess("separator", best)
    return best


def has_cells(lines: list[str]) -> bool:
    """Whether some mark cuts most of these lines alike, as none does in prose."""
    found = (_weigh(lines[:_SAMPLE_ROWS], mark, False) for mark in ",;|\t")
    return len(lines) > 2 and any(
        evidence.is_tight and evidence.regular_share >= _MOST for evidence in found
    )


def _weigh(lines: list[str], mark: str, is_named: bool) -> _Evidence:
    allow_long_cells()
    lines = [re.sub("[\r\0]", " ", line) + "\n" for line in lines]
    if mark == ",":
        lines = [_DECIMAL_COMMA.sub(r"\1.\2", x) if re.search("[;|\t]", x) else x for x in lines]
    rows = list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
    cut = [row for row in rows if len(row) > 1]
    n_regular = max(Counter(map(len, cut)).values(), default=0)
    n_tight = sum(line.count(mark) > line.count(f"{mark} ") for line in lines)
    return _Evidence(
        is_tight=n_tight >= 0.9 * len(cut),
        regular_share=n_regular / len(rows),
        is_named=is_named,
        cut_share=len(cut) / len(rows),
    )
