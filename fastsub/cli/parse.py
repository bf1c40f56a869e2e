"""Commands for dependency trees: train-parser and parse."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

import fastsub as fs
from fastsub.cli import options, training, vector_files
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.atomic import check_writable
from fastsub.io.conllu import Sentence, stream_conllu
from fastsub.io.streams import check_output
from fastsub.loading import load_kind

_WORDS_AT_ONCE = 16_384
_SETTINGS = {
    "hidden_dim": (int, "hidden units"),
    "dropout": (float, "the share of hidden units that a step leaves out"),
    "word_dropout": (float, "the share of words that a step treats as unknown"),
    "epochs": (int, "passes over the treebank"),
    "learning_rate": (float, "the optimizer's rate"),
    "batch_size": (int, "moves in one step"),
}


def add_commands(commands: Commands) -> None:
    example = "train.conllu --vectors vectors.safetensors -o parser.safetensors"
    parser = options.add_command(commands, "train-parser", train_parser, example)
    parser.add_argument("file", help="a treebank, in CoNLL-U")
    training.add_training_options(parser, _SETTINGS)
    training.add_optimizer(parser)
    parser.add_argument("--activation", choices=["relu", "cube"], help="default: relu")
    parser.add_argument("--pos", choices=["upos", "xpos", "both", "none"], help="the tags to read")
    options.add_encoding(parser)
    vector_files.add_vector_options(parser)

    example = "parser.safetensors tagged.conllu -o parsed.conllu"
    parser = options.add_command(commands, "parse", parse, example, has_json=False)
    parser.add_argument("model", help="a parser")
    parser.add_argument("file", nargs="?", default="-", help="CoNLL-U (default: standard input)")
    options.add_result_file(parser)
    options.add_encoding(parser)
    options.add_threads(parser)


def train_parser(arguments: Arguments) -> None:
    """Fit a dependency parser to a treebank."""
    check_writable(arguments.output)
    treebank = fs.io.read_conllu(arguments.file, encoding=arguments.encoding)
    held = arguments.validation
    validation = fs.io.read_conllu(held, encoding=arguments.encoding) if held else None
    settings = given(arguments, *_SETTINGS, "optimizer", "activation", "pos")
    model = training.make_model(fs.DependencyParser, arguments, settings)
    model.fit(treebank, validation=validation).save(arguments.output)
    training.announce_model(arguments, model, sentences=len(treebank))


def parse(arguments: Arguments) -> None:
    """Fill in the HEAD and DEPREL columns of CoNLL-U, and keep all the rest."""
    check_output(arguments.output)
    model = load_kind(arguments.model, "parser")
    model.n_threads = arguments.n_threads
    with closing(stream_conllu(arguments.file, arguments.encoding)) as treebank:
        parsed = chain.from_iterable(map(model.predict, _batches(treebank)))
        fs.io.write_conllu(parsed, arguments.output)


def _batches(treebank: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Cut where the parser would cut the whole treebank, so that its sums round in the same way."""
    batch, n_words = [], 0
    for sentence in treebank:
        batch.append(sentence)
        n_words += len(sentence)
        if n_words >= _WORDS_AT_ONCE:
            yield batch
            batch, n_words = [], n_words % _WORDS_AT_ONCE
    if batch:
        yield batch
