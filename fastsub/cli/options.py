"""What several commands share."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

import fastsub as fs
from fastsub.io.container import is_container
from fastsub.io.streams import open_lines
from fastsub.text.sources import find_files, is_json_record
from fastsub.text.tokenizer import Tokenizer, as_tokenizer

Arguments = argparse.Namespace
Parser = argparse.ArgumentParser
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"

_LINES_AT_ONCE = 8192
_FORMULA_STARTS = ("=", "+", "-", "@")


def add_command(
    commands: Commands, name: str, run: Callable[[Arguments], None], example: str
) -> Parser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(
        name,
        help=run.__doc__,
        description=run.__doc__,
        epilog=f"example: fastsub {name} {example}",
        allow_abbrev=False,
    )
    parser.set_defaults(run=run)
    return parser


def given(arguments: Arguments, *names: str) -> dict[str, Any]:
    """The options that the user set. The library supplies the defaults of the rest."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def add_run_options(parser: Parser) -> None:
    parser.add_argument("--random-state", "--seed", type=int, metavar="N", help="the seed")
    add_threads(parser)
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def add_numbers(parser: Parser, numbers: Mapping[str, tuple[type, str]]) -> None:
    for name, (kind, description) in numbers.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=description)


def add_threads(parser: Parser) -> None:
    parser.add_argument(
        "--n-threads", "--threads", type=int, metavar="N", help="default: all cores"
    )


def add_encoding(parser: Parser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the input (default: utf-8)")


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_tokenizer_options(parser: Parser) -> None:
    group = parser.add_argument_group("tokenizer, for input that has none of its own")
    group.add_argument("--tokenizer", choices=["tweet", "whitespace"], help="default: tweet")
    group.add_argument("--lowercase", action=argparse.BooleanOptionalAction, help="default: on")
    group.add_argument("--split-contractions", action="store_true", default=None, help="do + n't")


def chosen_tokenizer(arguments: Arguments) -> Tokenizer:
    options = given(arguments, "lowercase", "split_contractions")
    if arguments.tokenizer != "whitespace":
        return fs.TweetTokenizer(**options)
    if any(options.values()):
        raise ValueError("--lowercase and --split-contractions need --tokenizer tweet")
    return as_tokenizer("whitespace")


def check_tokenizer_agrees(arguments: Arguments, path: str, saved: Tokenizer) -> None:
    was_chosen = given(arguments, "tokenizer", "lowercase", "split_contractions")
    if was_chosen and chosen_tokenizer(arguments) != saved:
        raise ValueError(f"{path}: has its own tokenizer, {saved}; leave the tokenizer options out")


def is_saved(path: str) -> bool:
    return os.path.isfile(path) and is_container(path)


def check_not_an_input(output: str, *inputs: str) -> None:
    if os.path.isfile(output) and any(
        os.path.isfile(i) and os.path.samefile(i, output) for i in inputs
    ):
        raise ValueError(f"{output}: is an input, and the output would replace it")


def line_batches(paths: list[str], encoding: str) -> Iterator[list[str]]:
    """Lines in constant memory. Someone typing gets an answer to each."""
    for path in find_files(paths or "-"):
        size = 1 if path == "-" and sys.stdin.isatty() else _LINES_AT_ONCE
        with open_lines(path, encoding) as lines:
            batch = list(islice(lines, size))
            if batch and all(is_json_record(line, path) for line in batch[:3]):
                raise ValueError(f"{path}: this is JSON Lines, where a text a line is needed")
            while batch:
                yield batch
                batch = list(islice(lines, size))


def as_cell(label: Any) -> str:
    """A label as one cell that a spreadsheet will not run. "-1" and a lone "@" are harmless."""
    text = " ".join(str(label).split())
    is_formula = text.startswith(_FORMULA_STARTS) and text[1:] and text.strip("+-.0123456789")
    return f"'{text}" if is_formula else text


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def print_facts(facts: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(facts))
        return
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        shown = f"{value:.4g}" if isinstance(value, float) else value
        print(f"{name:{width}}  {shown}")


def announce(arguments: Arguments, message: str) -> None:
    if not arguments.quiet:
        print(message, file=sys.stderr)
