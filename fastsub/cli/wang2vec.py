"""`fastsub wang2vec`: wang2vec's flags and files, on our kernels."""

import argparse
import os

from fastsub.cli import options
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.streams import check_output

_ARCHITECTURE_OF_TYPE = {0: "cbow", 1: "skipgram", 2: "cwindow", 3: "structured-skipgram"}
_REFUSED = {
    "hs": "hierarchical softmax",
    "nce": "noise-contrastive estimation",
    "classes": "clustering the words",
    "negative_classes": "drawing negatives by class",
}


def add_commands(commands: Commands) -> None:
    example = "-train tokens.txt -output vectors.txt -type 3 -size 50"
    parser = options.add_command(commands, "wang2vec", wang2vec, example, has_json=False)
    flag = parser.add_argument
    flag("-train", required=True, metavar="FILE", help="tokenised text")
    flag("-output", metavar="FILE", help="the word2vec file to write")
    flag(
        "-type", type=int, default=1, choices=_ARCHITECTURE_OF_TYPE, help=f"{_ARCHITECTURE_OF_TYPE}"
    )
    flag("-size", dest="dim", type=int, default=100, help="the size of a vector")
    flag("-window", type=int, default=5, help="words on each side")
    flag("-sample", type=float, default=1e-3, help="thin out words more frequent than this")
    flag("-negative", type=int, default=5, help="noise words a prediction")
    flag("-iter", dest="epochs", type=int, default=5, help="passes over the text")
    flag("-min-count", type=int, default=5, help="leave out rarer words")
    flag("-alpha", type=float, help="default: 0.025, or 0.05 for types 0 and 2")
    flag("-binary", type=int, default=0, help="if 1, write the binary format")
    flag("-threads", dest="n_threads", type=int, help="default, and at most: all cores")
    flag("-debug", type=int, default=2, help="below 2, show no progress")
    flag("-save-vocab", metavar="FILE", help="write each word and its count")
    flag("-read-vocab", metavar="FILE", help="train these words only, with these counts")
    flag("-cap", type=int, default=0, help="if 1, clamp the vectors to [-50, 50] at the end")
    flag("-encoding", default="utf-8", help="of -train; the output is always UTF-8")
    for name in _REFUSED:
        flag(f"-{name.replace('_', '-')}", default="0", help=argparse.SUPPRESS)


def wang2vec(arguments: Arguments) -> None:
    """Train with wang2vec's flags, and write its files."""
    from fastsub._threads import thread_count
    from fastsub.models.embeddings import ARCHITECTURES
    from fastsub.models.embeddings.wang2vec import train_as_wang2vec

    for name, meaning in _REFUSED.items():
        if getattr(arguments, name) != "0":
            raise ValueError(f"-{name.replace('_', '-')} is not supported: it asks for {meaning}")
    outputs = given(arguments, "output", "save_vocab").values()
    if not outputs:
        raise ValueError("there is nothing to write; give -output or -save-vocab")
    for output in outputs:
        check_output(output)
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise ValueError("-output and -save-vocab must be different files")

    model = ARCHITECTURES[_ARCHITECTURE_OF_TYPE[arguments.type]](
        **given(arguments, "dim", "window", "sample", "negative", "epochs", "min_count"),
        learning_rate=arguments.alpha,
        # Scripts carry the thread count of the machine that they were written for.
        n_threads=min(thread_count(arguments.n_threads), thread_count(None)),
        random_state=1,
        verbose=arguments.debug >= 2 and not arguments.quiet,
    )
    files = given(arguments, "output", "save_vocab", "read_vocab", "encoding")
    train_as_wang2vec(
        model, arguments.train, **files, binary=bool(arguments.binary), cap=bool(arguments.cap)
    )
