"""What `evaluate` and `train --folds` share: a model's report, printed and as a page."""

from typing import Any

import fastsub as fs
from fastsub.cli import output
from fastsub.cli.options import Arguments, Parser
from fastsub.io.streams import check_output


def add_report_option(parser: Parser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="write a page on where it fails")


def check_report(arguments: Arguments) -> None:
    if arguments.report == "-":
        raise ValueError("--report needs a file, since the scores go to standard output")
    if arguments.report:
        check_output(arguments.report)


def show_report(report: "fs.evaluation.Report", arguments: Arguments) -> dict[str, Any]:
    """With --json it prints nothing, and returns the facts for the caller to print."""
    if arguments.report:
        report.save_html(arguments.report)
    if arguments.json:
        return report.scores | report._facts()
    output.print_lines([str(report)])
    return {}
