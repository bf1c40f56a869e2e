"""What the commands that copy whole records share: annotate and filter."""

import sys
from typing import Any

from fastsub.cli import output, texts
from fastsub.cli.options import Arguments, Group
from fastsub.io.streams import find_files


def add_output(group: Group) -> None:
    where = "a folder or, for one input, a file (default: standard output)"
    group.add_argument("-o", "--output", default="-", metavar="PATH", help=where)


def layout_options(arguments: Arguments) -> dict[str, Any]:
    """A model may take long to load, so this checks the other arguments first."""
    if arguments.json and arguments.output == "-":
        raise ValueError("--json prints the counts, so the records need --output")
    layout = texts.layout_options(arguments)
    if layout.pop("sheet", None) is not None:
        raise ValueError("a workbook's rows cannot be copied unchanged; save it as CSV")
    find_files(arguments.files or "-")
    return layout


def report(arguments: Arguments, counts: dict[str, Any], summary: str) -> None:
    if arguments.json:
        output.print_facts({"output": arguments.output, **counts}, arguments)
    elif not arguments.quiet:
        skipped = "; {skipped:,} of {files:,} files were finished already".format(**counts)
        print(summary + skipped * bool(counts["skipped"]), file=sys.stderr)
