"""The texts that a command answers one by one: lines, or a column of a table."""

import argparse
import sys
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from fastsub._checks import check_integer
from fastsub.cli import options
from fastsub.cli.options import Arguments, Parser
from fastsub.io.json_lines import is_json_lines
from fastsub.io.lines import open_lines
from fastsub.io.streams import find_files
from fastsub.io.table import Key, Layout, Record, Table, is_table, read_table

_TEXTS_AT_ONCE = 8192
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
    """In constant memory. Each file gives at least one, and someone typing gets one a line."""
    layout = Layout(arguments.text_column, header=arguments.header)
    is_told_of_table = layout != Layout()
    if arguments.lines and is_told_of_table:
        raise ValueError("--lines takes no --text-column or --header")
    for path in find_files(arguments.files or "-"):
        is_typed = path == "-" and sys.stdin.isatty()
        size = 1 if is_typed else min(usual_size, _TEXTS_AT_ONCE)
        if arguments.batch_size is not None:
            size = check_integer("--batch-size", arguments.batch_size, 1)
        with open_lines(path, arguments.encoding) as lines:
            first = _take(lines, size)
            if is_told_of_table or (
                not (arguments.lines or is_typed) and _has_columns(path, first)
            ):
                yield from _of_table(read_table(path, chain(first, lines), layout), layout, size)
            else:
                yield Batch(first)
                while texts := _take(lines, size):
                    yield Batch(texts)


def _take(lines: Iterator[str], n_lines: int) -> list[str]:
    taken, size = [], 0
    for line in islice(lines, n_lines):
        taken.append(line)
        if (size := size + len(line)) > _CHARACTERS_AT_ONCE:
            break
    return taken


def _has_columns(path: str, sample: list[str]) -> bool:
    lines = list(filter(str.strip, sample))
    if not lines:
        return False
    has_tabs = sum("\t" in line.strip() for line in lines) > max(1, 0.9 * len(lines))
    is_fasttext = lines[0].startswith("__label__")
    return has_tabs or is_fasttext or is_table(path, lines[0]) or is_json_lines(path, lines)


def _of_table(table: Table, layout: Layout, size: int) -> Iterator[Batch]:
    if not table.sample:
        yield Batch([], table, [])
        return
    column = table.find_text(layout)
    # In a table of one column, an empty row is an empty text.
    remaining = (record for record in table.records if record.cells or len(table.columns) == 1)
    while records := list(islice(remaining, size)):
        yield Batch([table.text_of(record, column) for record in records], table, records, column)
