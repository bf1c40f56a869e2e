"""The command that keeps or drops whole records: filter."""

import math
import sys
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from fastsub.cli import options, shards, texts
from fastsub.cli.options import Arguments, Commands
from fastsub.jobs.filtering import filter_files
from fastsub.loading import load_kind
from fastsub.targets.scores import significant_digits

_BAR_CHARACTERS = 40


def add_commands(commands: Commands) -> None:
    example = "model.safetensors shards/*.jsonl.gz --keep good --best 0.1 -o kept/"
    parser = options.add_command(commands, "filter", filter_records, example)
    parser.add_argument("model", help="a classifier or a regressor")
    texts.add_text_options(parser)
    group = parser.add_argument_group("the output, which has whole records, unchanged")
    shards.add_output(group)
    for flag, description in [
        ("--keep", "those given this label, or with at least this probability of it; repeatable"),
        ("--drop", "likewise, those to leave out"),
    ]:
        group.add_argument(flag, action="append", metavar="LABEL[=P]", help=description)
    group.add_argument(
        "--at-least",
        type=float,
        metavar="X",
        help="those with this score or more; with --keep, that label's probability is the score",
    )
    group.add_argument(
        "--best", type=float, metavar="SHARE", help="the highest scores of all the files, as 0.1"
    )
    options.add_threads(parser)


def filter_records(arguments: Arguments) -> None:
    """Keep the records that a model chooses, or scores highest."""
    layout = shards.layout_options(arguments)
    model = load_kind(arguments.model, "classifier")
    classes = set(map(str, model.classes_.tolist()))
    counts = filter_files(
        model,
        arguments.files or "-",
        arguments.output,
        keep=_conditions(arguments.keep, classes),
        drop=_conditions(arguments.drop, classes),
        **options.given(arguments, "at_least", "best", "batch_size", "n_threads"),
        **layout,
    )
    if "histogram" in counts and counts["records"] and not (arguments.json or arguments.quiet):
        print(*_histogram_lines(**counts["histogram"]), sep="\n", file=sys.stderr)
    found = counts.get("threshold")
    least = "" if found is None else f", with scores of at least {found!r}"
    shards.report(
        arguments, counts, f"kept {counts['kept']:,} of {counts['records']:,} records{least}"
    )


def _histogram_lines(edges: list[float], counts: list[int]) -> list[str]:
    names = [f"{edge:.{significant_digits(np.array(edges), 3)}g}" for edge in edges]
    width, most = max(map(len, names), default=0), max(counts, default=0)
    return [
        f"{low:>{width}} to {high:<{width}}  {count:{len(f'{most:,}')},}  "
        + "#" * math.ceil(_BAR_CHARACTERS * count / most)
        for low, high, count in zip(names[:-1], names[1:], counts, strict=True)
    ]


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
