"""The arguments that several commands share."""

import argparse
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import fastsub as fs
from fastsub.io.container import is_container
from fastsub.io.tables.layout import FORMATS
from fastsub.text.tokenizer import Tokenizer, as_tokenizer, with_rules_of

_TWEET_OPTIONS = "lowercase", "split_contractions", "rules_version"

Arguments = argparse.Namespace
Parser = argparse.ArgumentParser
Group: TypeAlias = "argparse._ActionsContainer"
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[Arguments], None],
    example: str,
    has_json: bool = True,
) -> Parser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(
        name,
        help=run.__doc__,
        description=run.__doc__,
        epilog=f"example:\n  fastsub {name} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(run=run, parser=parser)
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    if has_json:
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def given(arguments: Arguments, *names: str) -> dict[str, Any]:
    """The options that the user set. The library supplies the defaults of the rest."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def add_run_options(parser: Parser) -> None:
    """The library draws a fresh seed, but a command that is run again should give the same."""
    parser.add_argument(
        "--random-state", "--seed", type=int, default=0, metavar="N", help="the seed (default: 0)"
    )
    add_threads(parser)


def add_numbers(parser: Group, numbers: Mapping[str, tuple[type, str]]) -> None:
    for name, (kind, description) in numbers.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=description)


def add_threads(parser: Parser) -> None:
    parser.add_argument(
        "--n-threads", "--threads", type=int, metavar="N", help="default: all cores"
    )


def add_encoding(parser: Group) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the input (default: utf-8)")


def add_result_file(parser: Group) -> None:
    parser.add_argument(
        "-o", "--output", default="-", metavar="FILE", help="default: standard output"
    )


def add_table_options(group: Group) -> None:
    group.add_argument(
        "--input-format", dest="format", choices=FORMATS, help="default: by suffix, then by content"
    )
    group.add_argument(
        "--separator", type=separator, metavar="MARK", help=r"between the cells; a tab is '\t'"
    )
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether it has one")
    group.add_argument(
        "--sheet",
        action="append",
        type=column,
        metavar="NAME",
        help="of a workbook, or a position; several, as in Jan,Feb; or '*' for all",
    )
    group.add_argument(
        "--skip-bad-rows", action="store_true", default=None, help="and count them in a warning"
    )
    add_encoding(group)


def table_options(arguments: Arguments) -> dict[str, Any]:
    return given(arguments, "format", "separator", "header", "sheet", "skip_bad_rows", "encoding")


def add_layout_options(parser: Parser, has_label_lists: bool = False) -> None:
    group = parser.add_argument_group("files with labels, where the layout cannot be told")
    for option in ("--text-column", "--label-column"):
        group.add_argument(option, type=column, metavar="NAME", help="or a position, from 0")
    if has_label_lists:
        add_label_kind_options(group)
    add_table_options(group)


def add_label_kind_options(group: Group) -> None:
    group.add_argument(
        "--score-column", type=column, metavar="NAME", help="a number, in place of a label"
    )
    group.add_argument("--label-separator", metavar="MARK", help="between several in one cell")
    group.add_argument(
        "--label-columns",
        type=columns,
        metavar="A,B",
        help="a column for each class: 0 and 1, votes or probabilities",
    )
    group.add_argument(
        "--merge-labels",
        action=argparse.BooleanOptionalAction,
        help="that differ only in letter case (default: if one is rare); --no-merge-labels takes "
        "every label as it is written",
    )


def tagged_layout(arguments: Arguments) -> dict[str, Any]:
    if arguments.skip_bad_rows:
        raise ValueError("--skip-bad-rows is not for tagged sentences, which would lose tokens")
    return table_options(arguments) | given(arguments, "text_column", "label_column")


def labelled_layout(arguments: Arguments) -> dict[str, Any]:
    of_labels = "label_column", "label_separator", "label_columns", "merge_labels"
    return table_options(arguments) | given(arguments, "text_column", "score_column", *of_labels)


def label_kind_of(model: "fs.Predictor", arguments: Arguments) -> dict[str, Any]:
    """The model says what kind of label a file must have."""
    if not model._head.kind.has_classes:
        return {"has_scores": True}
    if arguments.score_column is not None:
        raise ValueError(f"{arguments.model}: is a classifier, so it takes no --score-column")
    return {"multi_label": model._head.output == "sigmoids", "has_known_classes": True}


def add_verbatim(parser: Group) -> None:
    parser.add_argument(
        "--verbatim", action="store_true", help="for a program to read: add no apostrophes"
    )


def separator(text: str) -> str:
    return "\t" if text.lower() in (r"\t", "tab") else text


def columns(text: str) -> list[str | int]:
    return [column(name.strip()) for name in text.split(",")]


def column(text: str) -> str | int:
    return int(text) if text.removeprefix("-").isdecimal() else text


def add_tokenizer_options(parser: Parser) -> None:
    group = parser.add_argument_group("tokenizer, for input that has none of its own")
    group.add_argument("--tokenizer", choices=["tweet", "whitespace"], help="default: tweet")
    group.add_argument("--lowercase", action=argparse.BooleanOptionalAction, help="default: on")
    group.add_argument("--split-contractions", action="store_true", default=None, help="do + n't")
    group.add_argument("--rules-version", type=int, metavar="N", help="default: the newest")


def chosen_tokenizer(arguments: Arguments) -> Tokenizer:
    options = given(arguments, *_TWEET_OPTIONS)
    if arguments.tokenizer != "whitespace":
        return fs.TweetTokenizer(**options)
    if any(options.values()):
        raise ValueError(
            "--rules-version, --lowercase and --split-contractions need --tokenizer tweet"
        )
    return as_tokenizer("whitespace")


def has_tokenizer_options(arguments: Arguments) -> bool:
    return bool(given(arguments, "tokenizer", *_TWEET_OPTIONS))


def check_tokenizer_agrees(arguments: Arguments, path: str, saved: Tokenizer) -> None:
    chosen = chosen_tokenizer(arguments)
    if arguments.rules_version is None:
        chosen = with_rules_of(chosen, saved)
    if has_tokenizer_options(arguments) and chosen != saved:
        raise ValueError(f"{path}: has its own tokenizer, {saved}; leave the tokenizer options out")


def is_saved(path: str) -> bool:
    return os.path.isfile(path) and is_container(path)
