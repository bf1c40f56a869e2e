"""The texts that a command answers one by one: lines, or a column of a table."""

import os
import sys
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from fastsub._checks import check_integer
from fastsub.cli import options
from fastsub.cli.options import Arguments, Parser
from fastsub.io.lines import take
from fastsub.io.streams import find_files
from fastsub.io.tables.columns import find_text, warn_of_printed_bytes
from fastsub.io.tables.header import warn_of_a_hidden_header
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.opening import open_input
from fastsub.io.tables.table import SAMPLE_ROWS, Column, Record, Table

_TEXTS_AT_ONCE = 8192


class Batch(NamedTuple):
    texts: list[str]
    table: Table | None = None
    records: list[Record] | None = None
    text_column: Column = "text"


def add_text_options(parser: Parser, owns_format: bool = True) -> None:
    parser.add_argument(
        "files", nargs="*", help="a text a line, or tables (default: standard input)"
    )
    group = parser.add_argument_group("the input")
    group.add_argument("--lines", action="store_true", help="a line is a text, whatever it holds")
    group.add_argument(
        "--text-column",
        "--text-field",
        type=options.column,
        metavar="NAME",
        help="of a table: a name, or a position from 0",
    )
    options.add_table_options(group, owns_format)
    group.add_argument("--batch-size", type=int, metavar="N", help="1 answers each line at once")


def batches(
    arguments: Arguments, usual_size: int = _TEXTS_AT_ONCE, all_columns: bool = False
) -> Iterator[Batch]:
    """In constant memory. Someone typing gets one for each line."""
    given = options.table_options(arguments) | options.given(arguments, "text_column")
    if arguments.lines and given.keys() & {"format", "text_column", "header", "separator", "sheet"}:
        raise ValueError("--lines takes no --text-column, --header or other option of a table")
    layout = Layout(**given, format="lines") if arguments.lines else Layout(**given)
    for path in find_files(arguments.files or "-"):
        is_typed = path == "-" and sys.stdin.isatty()
        size = 1 if is_typed else min(usual_size, _TEXTS_AT_ONCE)
        if arguments.batch_size is not None:
            size = check_integer("--batch-size", arguments.batch_size, 1)
        is_plain = is_typed and not (layout.format or layout.names_columns)
        own = Layout(**given, format="lines") if is_plain else layout
        n_sampled = SAMPLE_ROWS if os.path.isfile(path) else min(size, SAMPLE_ROWS)
        with open_input(path, own, n_sampled) as opened:
            if opened.format == "lines":
                warn_of_printed_bytes(opened.first_lines, opened.remarks)
                lines = opened.lines()
                while texts := take(lines, size):
                    yield Batch(texts)
            else:
                yield from _of_table(opened.table(), size, all_columns)


def _of_table(table: Table, size: int, all_columns: bool) -> Iterator[Batch]:
    if not table.sample:
        yield Batch([], table, [])
        return
    column, n_missing = find_text(table), 0
    table.needed += [] if all_columns else [column]
    table.remarks.tell_guesses()
    warn_of_a_hidden_header(table, column)
    # In a table of one column, an empty row is an empty text.
    keeps_empty = table.is_typed or len(table.columns) == 1
    remaining = (record for record in table.records if record.cells or keeps_empty)
    while taken := take(remaining, size, attrgetter("size")):
        texts, records = [], []
        for record in taken:
            if (text := table.text_of(record, column)) is not None:
                texts.append(text)
                records.append(record)
                n_missing += not text and table.is_typed and record.get(column) is None
        yield Batch(texts, table, records, column)
    if n_missing:
        wanted = "text" if callable(column) or "," in str(column) else repr(column)
        table.remarks.doubt(f"{n_missing:,} records have no {wanted}, and count as empty texts")
