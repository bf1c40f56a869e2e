"""A table of texts in any of its formats, and the choice of its columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from fastsub.io import semeval
from fastsub.io.atomic import StrPath
from fastsub.io.delimited import Row, split_rows
from fastsub.io.header import (
    TEXT_NAMES,
    Key,
    Layout,
    column_names,
    find_header,
    is_name,
    plain,
    usual_width,
)
from fastsub.io.json_lines import find_field, is_json_lines, parse_record
from fastsub.io.streams import format_suffix

_SAMPLE_ROWS = 1000
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_NUMBER_OR_TIME = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*|.{0,20}\d:\d\d:\d\d.{0,12}", re.I)


class Record(NamedTuple):
    line: int
    cells: dict[Key, Any]  # it may lack some columns, and an empty row lacks all
    blanks: Sequence[Key] = ()  # the columns that it lacks because they were left empty

    def has(self, column: Key) -> bool:
        return column in self.cells or column in self.blanks or self.get(column) is not None

    def get(self, column: Key) -> Any:
        if column in self.cells or isinstance(column, int):
            return self.cells.get(column)
        return find_field(self.cells, column)


@dataclass
class Table:
    path: StrPath
    columns: list[Key]
    records: Iterator[Record]
    is_json: bool = False
    n_sampled: int = _SAMPLE_ROWS

    def __post_init__(self) -> None:
        first = list(islice(self.records, self.n_sampled))
        self.records = chain(first, self.records)
        self.sample = [record for record in first if record.cells]
        # JSON has no header to take them from.
        self.columns = self.columns or list({key: 0 for r in self.sample for key in r.cells})

    @property
    def has_names(self) -> bool:
        return any(isinstance(column, str) for column in self.columns)

    def find(self, option: str, wanted: Key | None, usual_names: Sequence[str]) -> Key | None:
        """The column that the user named, or else the first with a usual name, if any has one."""
        named = {plain(column): column for column in self.columns[::-1] if isinstance(column, str)}
        if wanted is None:
            return next((named[name] for name in usual_names if name in named), None)
        if isinstance(wanted, int):
            if -len(self.columns) <= wanted < len(self.columns):
                return self.columns[wanted]
        elif wanted in self.columns or any(find_field(r.cells, wanted) for r in self.sample):
            return wanted
        elif plain(wanted) in named:
            return named[plain(wanted)]
        raise ValueError(f"{self.path}: {option}={wanted!r} is not among {self.columns!r:.300}")

    def find_text(
        self, layout: Layout, label_column: Key | None = None, option: str = "text_column"
    ) -> Key:
        """With no name to go by, it is the column with the most words."""
        found = self.find(option, layout.text_column, layout.text_names)
        if found is not None:
            return found
        columns = by_column(self.sample)
        columns.pop(label_column, None)  # type: ignore[arg-type]
        best = max(columns, key=lambda column: wordiness(columns[column]), default=None)
        # Among JSON's many short strings, a text that is nested deeper would lose to any of them.
        n_needed = 2 * len(set(map(str, columns[best]))) if self.is_json and best else 1
        if best is None or (wordiness(columns[best])[0] < n_needed and self.columns != [0]):
            raise ValueError(
                f"{self.path}: no column holds words; pass {option} if one is the text"
            )
        return best

    def may_hide_a_header(self, text_column: Key) -> bool:
        """Whether the first row is all names, over texts that mostly are not."""
        if self.has_names or not all(map(is_name, self.sample[0].cells.values())):
            return False
        return 10 * sum(is_name(r.cells.get(text_column, "")) for r in self.sample) < len(
            self.sample
        )

    def text_of(self, record: Record, column: Key) -> str:
        """An empty cell, or a JSON null, is an empty text."""
        text = record.get(column)
        if not isinstance(text, (str, type(None))):
            raise ValueError(
                f"{self.path}, line {record.line}: the text is {text!r:.40}, not a string"
            )
        return text or ""


def is_table(path: StrPath, first_line: str) -> bool:
    """Whether a file that could hold a text on each line has columns, by its name or first line."""
    cells = [cell.strip('"') for cell in re.split("[\t,;|]", first_line[:10_000].rstrip("\r"))]
    names = set(map(plain, cells))
    # Prose has a space after a comma, and a header seldom has.
    is_terse = not any(cell.startswith(" ") for cell in cells) or "label" in names
    is_header = len(cells) > 1 and is_terse and all(map(is_name, cells)) and names & {*TEXT_NAMES}
    is_fasttext = first_line.startswith("__label__")
    return bool(is_header) or is_fasttext or format_suffix(path) in (".csv", ".tsv")


def read_table(
    path: StrPath, lines: Iterator[str], layout: Layout, n_sampled: int = _SAMPLE_ROWS
) -> Table:
    """TSV, CSV, JSON Lines or fastText's format. Its records are read as they are used.

    For the last two, it reads no more than `n_sampled` lines ahead.
    """
    sample = list(islice(lines, min(n_sampled, 20)))
    lines = chain(sample, lines)
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    if is_json_lines(path, sample):
        records = (Record(n, parse_record(path, n, line)) for n, line in numbered)
        return Table(path, [], records, True, n_sampled)
    if _FASTTEXT_LABEL.search(next(filter(str.strip, sample), "")):
        records = (_fasttext_record(path, *line) for line in numbered)
        return Table(path, ["label", "text"], records, False, n_sampled)
    return table_of_rows(path, split_rows(path, lines, lone_names=layout.text_names), layout)


def _fasttext_record(path: StrPath, number: int, line: str) -> Record:
    labels = _FASTTEXT_LABEL.findall(line)
    if not labels:
        raise ValueError(f"{path}, line {number}: expected one __label__ or more, not 0")
    label = labels if labels[1:] else labels[0]
    return Record(number, {"label": label, "text": _FASTTEXT_LABEL.sub("", line).strip()})


def table_of_rows(path: StrPath, rows: Iterator[Row], layout: Layout) -> Table:
    first = list(islice(rows, _SAMPLE_ROWS))
    filled, rows = [row for row in first if row.cells], chain(first, rows)
    columns: list[Key]
    if header := find_header(filled, layout):
        columns = column_names(header, [row for row in filled if row.line > header.line])
        # Files joined end to end repeat it.
        repeat = header.cells if len(columns) > 1 else None
        rows = (row for row in rows if row.line > header.line and row.cells != repeat)
    else:
        columns = list(range(usual_width(filled)))
        if semeval.is_original([row.cells for row in filled]):
            rows = (Row(row.line, semeval.restore(row.cells, len(columns))) for row in rows)
    return Table(path, columns, (_record(path, row, columns) for row in rows))


def _record(path: StrPath, row: Row, columns: list[Key]) -> Record:
    if len(row.cells) > len(columns):
        raise ValueError(
            f"{path}, line {row.line}: {len(row.cells)} columns, where others have "
            f"{len(columns)}; a text that holds the separator must be quoted"
        )
    blanks = columns[len(row.cells) : len(row.cells) + row.n_dropped] if row.n_dropped else ()
    return Record(row.line, dict(zip(columns, row.cells, strict=False)), blanks)


def by_column(records: Iterable[Record]) -> dict[Key, list[Any]]:
    columns = defaultdict(list)
    for record in records:
        for key, cell in record.cells.items():
            columns[key].append(cell)
    return columns


def wordiness(column: Sequence[Any]) -> tuple[int, int]:
    texts = {
        cell for cell in column if isinstance(cell, str) and not _NUMBER_OR_TIME.fullmatch(cell)
    }
    return sum(len(text.split()) for text in texts), sum(map(len, texts))
