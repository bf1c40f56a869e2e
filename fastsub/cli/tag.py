"""Commands that label each token: train-tagger and tag."""

import argparse
import json

import fastsub as fs
from fastsub.cli import options, training, vector_files
from fastsub.cli.options import Arguments, Commands, as_cell, given
from fastsub.io.container import open_container

_SETTINGS = {
    "subspace_dim": (int, "the size of the sub-space; 0 for none"),
    "hidden_dim": (int, "hidden units"),
    "window": (int, "tokens seen on each side"),
    "dropout": (float, "the share of units that a step leaves out"),
    "epochs": (int, "passes over the sentences"),
    "learning_rate": (float, "the optimizer's rate"),
    "batch_size": (int, "sentences in one step"),
}


def add_commands(commands: Commands) -> None:
    example = "train.conll --vectors vectors.safetensors -o tagger.safetensors"
    parser = options.add_command(commands, "train-tagger", train_tagger, example)
    parser.add_argument("file", help="a token and its tag a line; an empty line ends a sentence")
    training.add_training_options(parser, _SETTINGS)
    training.add_optimizer(parser)
    parser.add_argument("--spelling", action=argparse.BooleanOptionalAction)
    options.add_encoding(parser)
    vector_files.add_vector_options(parser)

    parser = options.add_command(commands, "tag", tag, "tagger.safetensors < tweets.txt")
    parser.add_argument("model", help="a tagger")
    parser.add_argument("files", nargs="*", help="a text a line (default: standard input)")
    options.add_json(parser)
    options.add_encoding(parser)


def train_tagger(arguments: Arguments) -> None:
    """Fit a window tagger to tagged sentences."""
    training.check_training_output(arguments)
    sentences, tags = fs.io.read_tagged(arguments.file, encoding=arguments.encoding)
    held = arguments.validation
    validation = fs.io.read_tagged(held, encoding=arguments.encoding) if held else None
    settings = given(arguments, *_SETTINGS, "optimizer", "spelling")
    model = training.make_model(fs.WindowTagger, arguments, settings)
    model.fit(sentences, tags, validation=validation).save(arguments.output)
    sizes = f"{len(model.classes_):,} tags from {len(tags):,} sentences"
    training.announce_model(arguments, model, sizes)


def tag(arguments: Arguments) -> None:
    """Print each token of each line of text with its tag, and then an empty line."""
    with open_container(arguments.model, "tagger") as container:
        model = fs.WindowTagger._from_container(container)
    as_text = json.dumps if arguments.json else _as_rows
    for lines in options.line_batches(arguments.files, arguments.encoding):
        options.print_lines(map(as_text, model.tag(lines)))


def _as_rows(pairs: list[tuple[str, object]]) -> str:
    return "".join(f"{as_cell(token)}\t{as_cell(tag)}\n" for token, tag in pairs)
