"""A table of texts in any of its formats, with its header and its columns found."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from fastsub.io import semeval
from fastsub.io.atomic import StrPath
from fastsub.io.delimited import Row, split_rows
from fastsub.io.json_lines import find_field, is_json_lines, parse_record
from fastsub.io.lines import look_ahead
from fastsub.io.streams import format_suffix

# Usual names of the two columns, the surest first.
TEXT_NAMES = (
    *("text", "tweet", "tweet text", "full text", "sentence"),
    *("message", "content", "review", "comment", "body"),
)
LABEL_NAMES = ("label", "labels", "sentiment", "class", "polarity", "category")

_MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 1000
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*", re.IGNORECASE)

Key = str | int  # a column's name or, where there is no header, its position


class Layout(NamedTuple):
    """What the user said of a table, and the names that its columns usually have."""

    text_column: Key | None = None
    label_column: Key | None = None
    header: bool | None = None
    text_names: Sequence[str] = TEXT_NAMES
    label_names: Sequence[str] = LABEL_NAMES


class Record(NamedTuple):
    line: int
    cells: dict[Key, Any]  # it may lack some columns, and an empty row lacks all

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

    def __post_init__(self) -> None:
        first = list(islice(self.records, _SAMPLE_ROWS))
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
        if best is None or not (wordiness(columns[best])[0] or len(self.columns) == 1):
            raise ValueError(
                f"{self.path}: no column holds words; pass {option} if one is the text"
            )
        return best

    def text_of(self, record: Record, column: Key) -> str:
        """An empty cell, or a JSON null, is an empty text."""
        text = record.get(column)
        if not isinstance(text, (str, type(None))):
            raise ValueError(f"{self.path}, line {record.line}: the text is not a string")
        return text or ""


def is_table(path: StrPath, first_line: str) -> bool:
    """Whether a file that could hold a text on each line has columns, by its name or header."""
    cells = [plain(cell.strip(' "')) for cell in re.split("[\t,;]", first_line[:10_000])]
    is_header = len(cells) > 1 and max(map(len, cells)) <= 40 and {"text", "tweet"} & set(cells)
    return bool(is_header) or format_suffix(path) in (".csv", ".tsv")


def read_table(path: StrPath, lines: Iterator[str], layout: Layout) -> Table:
    """TSV, CSV, JSON Lines or fastText's format. Its records are read as they are used."""
    sample, lines = look_ahead(lines)
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    if is_json_lines(path, sample):
        records = (Record(n, parse_record(path, n, line)) for n, line in numbered)
        return Table(path, [], records, is_json=True)
    if _FASTTEXT_LABEL.search(next(filter(str.strip, sample), "")):
        return Table(path, ["label", "text"], (_fasttext_record(path, *line) for line in numbered))
    return table_of_rows(path, split_rows(path, lines), layout)


def _fasttext_record(path: StrPath, number: int, line: str) -> Record:
    labels = _FASTTEXT_LABEL.findall(line)
    if len(labels) != 1:
        raise ValueError(f"{path}, line {number}: expected one __label__, not {len(labels)}")
    return Record(number, {"label": labels[0], "text": _FASTTEXT_LABEL.sub("", line).strip()})


def table_of_rows(path: StrPath, rows: Iterator[Row], layout: Layout) -> Table:
    first = list(islice(rows, _SAMPLE_ROWS))
    filled, rows = [row for row in first if row.cells], chain(first, rows)
    columns: list[Key]
    if header := _find_header(filled, layout):
        # A spreadsheet lets the last columns go without a name.
        width = max(len(header.cells), _usual_width(filled))
        columns = _distinct_names(header.cells + [""] * (width - len(header.cells)))
        # Files joined end to end repeat it.
        repeat = header.cells if width > 1 else None
        rows = (row for row in rows if row.line > header.line and row.cells != repeat)
    else:
        columns = list(range(_usual_width(filled)))
        if semeval.is_original([row.cells for row in filled]):
            rows = (Row(row.line, semeval.restore(row.cells, len(columns))) for row in rows)
    return Table(path, columns, (_record(path, row, columns) for row in rows))


def _usual_width(rows: list[Row]) -> int:
    """Of widths that are equally common, the greatest: the others have empty cells."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _find_header(rows: list[Row], layout: Layout) -> Row | None:
    if layout.header is False or not rows:
        return None
    given = {plain(name) for name in layout[:2] if isinstance(name, str)}
    width = _usual_width(rows)
    # "target" marks a header, though in stance data that column is the topic.
    other_names = {*layout.label_names, "target", "id"}
    for row in rows[:_MAX_TITLE_ROWS]:
        cells = set(map(plain, row.cells))
        is_usual = cells & {*layout.text_names} and cells & other_names
        if len(row.cells) > 1 and (given <= cells if given else is_usual):
            return row
    row = next(row for row in rows if len(row.cells) >= min(2, width))
    surest = {*layout.text_names[:2], *layout.label_names[:3]}
    return row if layout.header or given or surest & set(map(plain, row.cells)) else None


def _distinct_names(cells: list[str]) -> list[Key]:
    names: dict[Key, None] = {}
    for place, cell in enumerate(cells):
        name = cell.strip()
        while name in names:
            name += f" {place}"
        names[name] = None
    return list(names)


def _record(path: StrPath, row: Row, columns: list[Key]) -> Record:
    if len(row.cells) > len(columns):
        raise ValueError(
            f"{path}, line {row.line}: {len(row.cells)} columns, where others have "
            f"{len(columns)}; a text that holds the separator must be quoted"
        )
    return Record(row.line, dict(zip(columns, row.cells, strict=False)))


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def by_column(records: Iterable[Record]) -> dict[Key, list[Any]]:
    columns = defaultdict(list)
    for record in records:
        for key, cell in record.cells.items():
            columns[key].append(cell)
    return columns


def wordiness(column: Sequence[Any]) -> tuple[int, int]:
    texts = {cell for cell in column if isinstance(cell, str) and not _NUMBER.fullmatch(cell)}
    return sum(len(text.split()) for text in texts), sum(map(len, texts))
