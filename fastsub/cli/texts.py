"""The texts that a command answers one by one: lines, or a column of a table."""

import argparse
import os
import sys
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from fastsub._checks import check_integer
from fastsub.cli import options
from fastsub.cli.options import Arguments, Parser
from fastsub.io.header import Key, Layout
from fastsub.io.json_lines import is_json_lines
from fastsub.io.lines import open_lines
from fastsub.io.streams import find_files
from fastsub.io.table import Record, Table, is_table, read_table

_TEXTS_AT_ONCE = 8192
_LINES_SAMPLED = 1000
_CHARACTERS_AT_ONCE = 1 << 22


class Batch(NamedTuple):
    texts: list[str]
    table: Table | None = None
    records: list[Record] | None = None
    text_column: Key = "text"


def add_text_options(parser: Parser) -> None:
    parser.add_argument(
        "files", nargs="*", help="a text a line, CSV, TSV or JSON Lines (default: standard input)"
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
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a table has one"
    )
    group.add_argument("--batch-size", type=int, metavar="N", help="1 answers each line at once")
    options.add_encoding(group)


def batches(arguments: Arguments, usual_size: int = _TEXTS_AT_ONCE) -> Iterator[Batch]:
    """In constant memory. Someone typing gets one for each line."""
    layout = Layout(arguments.text_column, header=arguments.header)
    if arguments.lines and layout != Layout():
        raise ValueError("--lines takes no --text-column or --header")
    for path in find_files(arguments.files or "-"):
        is_typed = path == "-" and sys.stdin.isatty()
        size = 1 if is_typed else min(usual_size, _TEXTS_AT_ONCE)
        if arguments.batch_size is not None:
            size = check_integer("--batch-size", arguments.batch_size, 1)
        n_sampled = _LINES_SAMPLED if os.path.isfile(path) else min(size, _LINES_SAMPLED)
        with open_lines(path, arguments.encoding) as opened:
            first = _take(opened, n_sampled)
            lines = chain(first, opened)
            if layout != Layout() or not (arguments.lines or is_typed or _is_plain(path, first)):
                table = read_table(path, lines, layout, n_sampled)
                yield from _of_table(table, layout, size, arguments.quiet)
            else:
                while texts := _take(lines, size):
                    yield Batch(texts)


def _take(lines: Iterator[str], n_lines: int) -> list[str]:
    taken, size = [], 0
    for line in islice(lines, n_lines):
        taken.append(line)
        if (size := size + len(line)) > _CHARACTERS_AT_ONCE:
            break
    return taken


def _is_plain(path: str, sample: list[str]) -> bool:
    lines = list(filter(str.strip, sample))
    has_tabs = sum("\t" in line.strip() for line in lines) > max(1, 0.9 * len(lines))
    return not lines or not (has_tabs or is_table(path, lines[0]) or is_json_lines(path, lines))


def _of_table(table: Table, layout: Layout, size: int, quiet: bool) -> Iterator[Batch]:
    if not table.sample:
        yield Batch([], table, [])
        return
    column = table.find_text(layout)
    if (
        not quiet
        and len(table.columns) > 1
        and table.find("", layout.text_column, layout.text_names) is None
    ):
        print(f"{table.path}: the texts seem to be in column {column!r}", file=sys.stderr)
    if layout.header is None and table.may_hide_a_header(column):
        warnings.warn(f"{table.path}: if its first row is a header, pass --header", stacklevel=1)
    # In a table of one column, an empty row is an empty text.
    keeps_empty, n_missing = table.is_json or len(table.columns) == 1, 0
    remaining = (record for record in table.records if record.cells or keeps_empty)
    while records := list(islice(remaining, size)):
        n_missing += table.is_json and sum(record.get(column) is None for record in records)
        yield Batch([table.text_of(record, column) for record in records], table, records, column)
    if n_missing:
        problem = f"{n_missing:,} records have no {column!r}, and count as empty texts"
        warnings.warn(f"{table.path}: {problem}", stacklevel=1)
