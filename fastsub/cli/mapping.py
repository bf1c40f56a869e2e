"""The command that completes task-trained vectors: map."""

import argparse
import sys
from collections import Counter

import fastsub as fs
from fastsub.cli import options, output, vector_files
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.lines import open_lines
from fastsub.io.word_counts import read_word_counts
from fastsub.text.tokenizer import Tokenizer, as_tokenizer, with_rules_of

_THRESHOLDS = {
    "min_pair_count": (int, "uses that a word needs to be learned from"),
    "min_keep_count": (int, "uses that it needs to keep its trained vector"),
}
_NETWORK = {
    "hidden_dim": (int, "hidden units"),
    "loss_l1_ratio": (float, "the weight of the absolute error, from 0 to 1"),
    "l1": (float, "the penalty on the weights' sizes"),
    "l2": (float, "the penalty on their squares"),
    "max_iter": (int, "the most iterations of L-BFGS"),
    "validation_fraction": (float, "the share of the words held out, to stop early"),
}


def add_commands(commands: Commands) -> None:
    parser = options.add_command(commands, "map", map_words, "glove.txt tuned.txt -o complete.txt")
    parser.add_argument("initial", help="the vectors before training: ours, word2vec or GloVe")
    parser.add_argument("trained", help="the vectors after it, of all the words or of some")
    parser.add_argument("-o", "--output", required=True, help=".safetensors, .bin, .txt or .vec")
    vector_files.add_vector_format(parser)
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--counts", metavar="FILE", help="each training word and its count, a line")
    group.add_argument("--text", metavar="FILE", help="the task's training text, to count words in")
    options.add_numbers(parser, _THRESHOLDS | _NETWORK)
    parser.add_argument("--residual", action=argparse.BooleanOptionalAction, help="learn shifts")
    parser.add_argument("--n-neighbours", type=int, metavar="N", help="use the baseline instead")
    options.add_run_options(parser)
    options.add_encoding(parser)
    vector_files.add_vector_options(parser)


def map_words(arguments: Arguments) -> None:
    """Move the words that a task's training never saw as it moved the others."""
    write = vector_files.vector_writer(arguments)
    mapper = _chosen_mapper(arguments)
    initial = vector_files.load_vectors(arguments.initial, arguments)
    trained = vector_files.load_vectors(arguments.trained, arguments)
    counts = read_word_counts(arguments.counts, arguments.encoding) if arguments.counts else None
    if arguments.text:
        counts = _count_words(arguments.text, arguments.encoding, initial.tokenizer)
    complete = mapper.complete(initial, trained, counts)
    write(complete)
    sizes = {"words": len(complete), "pairs": mapper.n_pairs_}
    shifts = {"relative_shift": mapper.relative_shift_, "explained_shift": mapper.explained_shift_}
    output.announce(arguments, **sizes, **shifts if arguments.json else {})
    if not (arguments.json or arguments.quiet):
        print(mapper._describe_shifts(), file=sys.stderr)


def _count_words(path: str, encoding: str, of_vectors: Tokenizer) -> Counter[str]:
    """Another tool's tokenizer is unknown, so a word has its highest count under any of ours."""
    with open_lines(path, encoding) as text:
        lines, counts = list(text), Counter[str]()
    cased = with_rules_of(fs.TweetTokenizer(lowercase=False), of_vectors)
    for tokenizer in (of_vectors, cased, as_tokenizer("whitespace")):
        corpus = fs.Corpus.from_texts(lines, tokenizer)
        counts |= Counter(dict(zip(corpus.words, corpus.counts.tolist(), strict=True)))
    return counts


def _chosen_mapper(arguments: Arguments) -> "fs.EmbeddingMapper | fs.NeighbourMapper":
    shared = given(arguments, *_THRESHOLDS, "random_state", "n_threads")
    network = given(arguments, *_NETWORK, "residual")
    if arguments.n_neighbours is None:
        return fs.EmbeddingMapper(**shared, **network, verbose=not arguments.quiet)
    if network:
        raise ValueError(f"--n-neighbours takes no --{next(iter(network)).replace('_', '-')}")
    return fs.NeighbourMapper(n_neighbours=arguments.n_neighbours, **shared)
