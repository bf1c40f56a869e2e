"""Commands that label each token: train-tagger and tag."""

import argparse

import fastsub as fs
from fastsub.cli import options, output, texts, training, vector_files
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.atomic import check_writable
from fastsub.io.results import RowFormat
from fastsub.loading import load_kind

_SETTINGS = {
    "subspace_dim": (int, "the size of the sub-space; 0 for none"),
    "hidden_dim": (int, "hidden units"),
    "window": (int, "tokens seen on each side"),
    "dropout": (float, "the share of units that a step leaves out"),
    "word_dropout": (float, "the share of words that a step treats as unknown"),
    "spelling_dropout": (float, "the share of tokens whose orthographic features a step hides"),
    "perturbation": (float, "how far a step moves the tokens against the tagger; 0 for not at all"),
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
    parser.add_argument(
        "--spelling", action=argparse.BooleanOptionalAction, help="use orthographic features"
    )
    options.add_layout_options(parser)
    vector_files.add_vector_options(parser)

    parser = options.add_command(commands, "tag", tag, "tagger.safetensors < tweets.txt")
    parser.add_argument("model", help="a tagger")
    texts.add_text_options(parser)
    options.add_verbatim(parser)


def train_tagger(arguments: Arguments) -> None:
    """Fit a window tagger to tagged sentences."""
    check_writable(arguments.output)
    layout, held = options.tagged_layout(arguments), arguments.validation
    sentences, tags = fs.io.read_tagged(arguments.file, **layout)
    validation = fs.io.read_tagged(held, **layout) if held else None
    settings = given(arguments, *_SETTINGS, "optimizer", "spelling")
    model = training.make_model(fs.WindowTagger, arguments, settings)
    model.fit(sentences, tags, validation=validation).save(arguments.output)
    training.announce_model(arguments, model, sentences=len(tags), classes=len(model.classes_))


def tag(arguments: Arguments) -> None:
    """Print each token of each text with its tag, and then an empty line."""
    model = load_kind(arguments.model, "tagger")
    cell = str if arguments.verbatim else RowFormat("\t").value

    def as_rows(pairs: list[tuple[str, object]]) -> str:
        return "".join(f"{cell(token)}\t{cell(tag)}\n" for token, tag in pairs)

    spell = output.as_json if arguments.json else as_rows
    texts.print_answers(arguments, lambda some: map(spell, model.tag(some)))
