"""What the commands that learn from labels share."""

import argparse
from collections.abc import Mapping
from typing import Any

from fastsub.cli import options, output
from fastsub.cli.options import Arguments, Group, Parser, given
from fastsub.cli.vector_files import load_vectors

UPDATE_SETTINGS = "rescale", "update_embeddings", "min_update_count", "map_unseen"


def add_training_options(parser: Parser, numbers: Mapping[str, tuple[type, str]]) -> None:
    add_files(parser, required=True)
    add_settings(parser, numbers)
    options.add_run_options(parser)


def add_files(parser: Parser, required: bool) -> None:
    parser.add_argument(
        "--vectors", required=required, metavar="FILE", help="ours, word2vec or GloVe"
    )
    parser.add_argument(
        "-o", "--output", required=required, metavar="FILE", help="the model to write"
    )
    parser.add_argument("--validation", metavar="FILE", help="held-out data to tune the model by")


def add_settings(parser: Group, numbers: Mapping[str, tuple[type, str]]) -> None:
    """This model's `numbers`, and the settings that all the papers' models have."""
    parser.add_argument("--paper", action="store_true", help="start from the published recipe")
    options.add_numbers(parser, numbers)
    parser.add_argument(
        "--update-embeddings", choices=["none", "all", "oov"], help="oov: words with no vector"
    )
    options.add_numbers(parser, {"min_update_count": (int, "uses that a word needs to be updated")})
    parser.add_argument(
        "--map-unseen", action=argparse.BooleanOptionalAction, help="move the other words alike"
    )
    parser.add_argument(
        "--rescale", action=argparse.BooleanOptionalAction, help="suit the steps to the vectors"
    )


def add_optimizer(parser: Parser) -> None:
    parser.add_argument(
        "--optimizer", choices=["adam", "adagrad", "momentum"], help="default: adam"
    )


def make_model(kind: Any, arguments: Arguments, settings: Mapping[str, Any]) -> Any:
    make = kind.paper if arguments.paper else kind
    shared = given(arguments, *UPDATE_SETTINGS, "random_state", "n_threads")
    vectors = load_vectors(arguments.vectors, arguments)
    return make(vectors, **settings, **shared, verbose=not arguments.quiet)


def announce_model(arguments: Arguments, model: Any, **sizes: Any) -> None:
    output.announce(arguments, **sizes, coverage=model.coverage_, loss=model.loss_[-1])
