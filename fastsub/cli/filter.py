"""The command that keeps or drops whole records: filter."""

import sys
from collections.abc import Collection
from contextlib import suppress

from fastsub.cli import options, output, texts
from fastsub.cli.options import Arguments, Commands
from fastsub.inference.filtering import filter_files
from fastsub.io.streams import find_files
from fastsub.loading import load_kind


def add_commands(commands: Commands) -> None:
    example = "model.safetensors shards/*.jsonl.gz --keep spam=0.9 -o kept/"
    parser = options.add_command(commands, "filter", filter_records, example)
    parser.add_argument("model", help="a classifier")
    texts.add_text_options(parser)
    group = parser.add_argument_group("the output, which has whole records, unchanged")
    group.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="PATH",
        help="a folder or, for one input, a file (default: standard output)",
    )
    for flag, description in [
        ("--keep", "those given this label, or with at least this probability of it; repeatable"),
        ("--drop", "likewise, those to leave out"),
    ]:
        group.add_argument(flag, action="append", metavar="LABEL[=P]", help=description)
    options.add_threads(parser)


def filter_records(arguments: Arguments) -> None:
    """Keep the records that a classifier chooses."""
    if arguments.json and arguments.output == "-":
        raise ValueError("--json prints the counts, so the records need --output")
    layout = texts.layout_options(arguments)
    if layout.pop("sheet", None) is not None:
        raise ValueError("a workbook cannot be filtered; save it as CSV")
    find_files(arguments.files or "-")
    model = load_kind(arguments.model, "classifier")
    classes = set(map(str, model.classes_.tolist()))
    counts = filter_files(
        model,
        arguments.files or "-",
        arguments.output,
        keep=_conditions(arguments.keep, classes),
        drop=_conditions(arguments.drop, classes),
        **options.given(arguments, "batch_size", "n_threads"),
        **layout,
    )
    if arguments.json:
        output.print_facts({"output": arguments.output, **counts}, arguments)
    elif not arguments.quiet:
        message = "kept {kept:,} of {records:,} records"
        if counts["skipped"]:
            message += "; {skipped:,} of {files:,} files were finished already"
        print(message.format(**counts), file=sys.stderr)


def _conditions(words: list[str] | None, classes: Collection[str]) -> dict[str, object]:
    """A label may itself have an equals sign."""
    conditions: dict[str, object] = {}
    for word in words or ():
        label, least = (word, None) if word in classes or "=" not in word else word.rsplit("=", 1)
        if label in conditions:
            raise ValueError(f"the label {label!r} is named twice")
        conditions[str(label)] = least
        with suppress(ValueError):  # the library says what a probability is
            conditions[str(label)] = least and float(least)
    return conditions
