"""What `evaluate` and `train --folds` share: a model's report, printed, as a page and as rows."""

import os
from itertools import combinations
from typing import Any

import fastsub as fs
from fastsub.cli import output
from fastsub.cli.options import Arguments, Parser
from fastsub.io.labelled import LabelledTexts
from fastsub.io.streams import check_output

_FILES_NAMED = 3


def add_report_options(parser: Parser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="write a page on where it fails")
    parser.add_argument(
        "--rows", metavar="FILE", help="write each row's result, likely wrong labels first"
    )


def check_report(arguments: Arguments) -> None:
    """Before the work starts."""
    paths = {"--report": arguments.report, "--rows": arguments.rows}
    for flag, path in paths.items():
        if path == "-":
            raise ValueError(f"{flag} needs a file, since the scores go to standard output")
    if arguments.report:
        check_output(arguments.report)
    if arguments.rows:
        from fastsub.evaluation.row_files import check_rows_file

        check_rows_file(arguments.rows)
    paths["-o"] = getattr(arguments, "output", None)
    for first, second in combinations(filter(paths.get, paths), 2):
        if os.path.realpath(paths[first]) == os.path.realpath(paths[second]):
            raise ValueError(f"{first} and {second} must be different files")


def show_report(
    report: "fs.evaluation.Report", found: LabelledTexts, model_name: str, arguments: Arguments
) -> dict[str, Any]:
    """With --json it prints nothing, and returns the facts for the caller to print."""
    if arguments.report:
        report.save_html(arguments.report, heading=f"{model_name} on {_data_name(found)}")
    if arguments.rows:
        report._sample.places = found.places
        report.save_rows(arguments.rows)
    if arguments.json:
        return report.scores | {"intervals": report.intervals} | report._facts()
    output.print_lines([str(report)])
    return {}


def _data_name(found: LabelledTexts) -> str:
    paths = (os.fspath(examples.remarks.path) for examples in found.files)
    names = ["standard input" if path == "-" else path for path in paths]
    if len(names) > _FILES_NAMED:
        return f"{names[0]} and {len(names) - 1:,} more files"
    return ", ".join(names)
