"""The texts that a command answers one by one: lines, or a column of a table."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastsub.cli import options, output
from fastsub.cli.options import Arguments, Parser
from fastsub.io.streams import find_files
from fastsub.io.tables.batches import Batch, Needs
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.opening import Input
from fastsub.jobs.route import Route, Writer


def add_text_options(parser: Parser, has_batch_size: bool = True) -> None:
    parser.add_argument(
        "files", nargs="*", help="a text a line, or tables (default: standard input)"
    )
    group = parser.add_argument_group("the input")
    group.add_argument("--lines", action="store_true", help="a line is a text, whatever it holds")
    group.add_argument(
        "--text-column",
        type=options.column,
        metavar="NAME",
        help="of a table: a name, or a position from 0",
    )
    options.add_table_options(group)
    parser.set_defaults(batch_size=None)
    if has_batch_size:
        group.add_argument(
            "--batch-size", type=int, metavar="N", help="1 answers each line at once"
        )


def layout_options(arguments: Arguments) -> dict[str, Any]:
    given = options.table_options(arguments) | options.given(arguments, "text_column")
    if arguments.lines and given.keys() & {"format", "text_column", "header", "separator", "sheet"}:
        raise ValueError("--lines takes no --text-column, --header or other option of a table")
    return given | ({"format": "lines"} if arguments.lines else {})


class _Printer(Writer):
    def needs(self, opened: Input) -> Needs:
        return Needs(python_values=True)

    def write(self, formatted: Iterable[str]) -> None:
        output.print_lines(formatted)


def print_answers(arguments: Arguments, answer: Callable[[list[str]], Iterable[str]]) -> None:
    """`answer` gives the lines for some texts."""
    paths = find_files(arguments.files or "-")
    _route(arguments).run_files(paths, lambda batch, _: answer(batch.texts), _Printer())


def batches(arguments: Arguments) -> Iterator[Batch]:
    route = _route(arguments)
    for path in find_files(arguments.files or "-"):
        with route.open(path) as opened:
            yield from route.read(opened, Needs(python_values=True))


def _route(arguments: Arguments) -> Route:
    return Route(Layout(**layout_options(arguments)), arguments.batch_size)
