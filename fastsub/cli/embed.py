"""Commands that read raw text: tokenize, corpus, embed and from-transformer."""

import os
import signal
from pathlib import Path

import fastsub as fs
from fastsub.cli import options, output, texts
from fastsub.cli.options import Arguments, Commands, Parser, given
from fastsub.io.atomic import check_writable
from fastsub.io.streams import find_files
from fastsub.loading import load_kind
from fastsub.text.tokenizer import Tokenizer

_ARCHITECTURES = ["structured-skipgram", "skipgram", "cbow", "cwindow"]
_SETTINGS = {
    "dim": (int, "the size of a vector (default: 100)"),
    "window": (int, "words of context on each side (default: 5; 10 if skipgram with --subwords)"),
    "negative": (int, "noise words a prediction (default: 25 if structured-skipgram, else 5)"),
    "epochs": (int, "passes over the corpus (default: from 40 if it is small to 5 if it is large)"),
    "learning_rate": (float, "the starting rate (default: by the model and the epochs)"),
    "sample": (
        float,
        "thin out words more frequent than this; 0 for none "
        "(default: 0.001; 0.0001 if skipgram with --subwords)",
    ),
    "min_count": (int, "leave out rarer words (default: 5)"),
}
_WORDS_TO_ENCODE = {
    "min_count": (int, "leave out the texts' rarer words (default: 1)"),
    "limit": (int, "take only the first N of the model's words (default: all)"),
}


def add_commands(commands: Commands) -> None:
    parser = options.add_command(commands, "tokenize", tokenize, "tweets.txt > tokens.txt")
    texts.add_text_options(parser)
    options.add_tokenizer_options(parser)

    parser = options.add_command(commands, "corpus", corpus, "'tweets/*.gz' -o tweets.corpus")
    _add_corpus_options(parser, "the corpus file to write")
    options.add_threads(parser)

    parser = options.add_command(commands, "embed", embed, "tweets.txt -o vectors.safetensors")
    _add_corpus_options(parser, "the vectors file to write; `convert` makes word2vec files")
    parser.add_argument(
        "--architecture",
        choices=_ARCHITECTURES,
        default=_ARCHITECTURES[0],
        help="default: the first",
    )
    options.add_numbers(parser, _SETTINGS)
    parser.add_argument(
        "--subwords",
        type=int,
        nargs=2,
        metavar=("MIN", "MAX"),
        help="also learn character n-grams of these lengths, such as 3 6: a vector for any word",
    )
    parser.add_argument("--checkpoint", metavar="FILE", help="save the run here as it goes")
    parser.add_argument("--checkpoint-seconds", type=float, metavar="N", help="default: 600")
    parser.add_argument("--resume", action="store_true", help="go on from the checkpoint, if any")
    parser.add_argument("--mpi", action="store_true", help="share the work among mpiexec's ranks")
    options.add_run_options(parser)

    example = "sentence-transformers/all-MiniLM-L6-v2 train.tsv -o vectors.safetensors"
    parser = options.add_command(commands, "from-transformer", from_transformer, example)
    parser.add_argument("name", help="a model on the Hugging Face Hub, or its folder")
    _add_corpus_options(parser, "the vectors file to write", n_files="*")
    options.add_numbers(parser, _WORDS_TO_ENCODE)
    options.add_threads(parser)


def _add_corpus_options(parser: Parser, output_help: str, n_files: str = "+") -> None:
    parser.add_argument(
        "files", nargs=n_files, help="a text a line, or tables; globs, or - for a pipe"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=output_help)
    parser.add_argument(
        "--text-field",
        "--text-column",
        action="append",
        metavar="NAME",
        help="a table's column, or a dotted name in JSON Lines; repeat that for fall-backs",
    )
    parser.add_argument("--max-types", type=int, metavar="N", help="bound memory: drop rare words")
    options.add_table_options(parser)
    options.add_tokenizer_options(parser)


def tokenize(arguments: Arguments) -> None:
    """Print each text's tokens, with spaces between them."""
    tokenizer = options.chosen_tokenizer(arguments)
    as_line = output.as_json if arguments.json else " ".join
    for batch in texts.batches(arguments):
        output.print_lines(map(as_line, tokenizer.tokenize_many(batch.texts)))


def corpus(arguments: Arguments) -> None:
    """Tokenise and count text once, for any number of `embed` runs."""
    built = _read_text(arguments, options.chosen_tokenizer(arguments), arguments.output)
    sizes = {"sentences": built.n_sentences, "tokens": built.n_tokens, "words": len(built.counts)}
    output.announce(arguments, **sizes)


def embed(arguments: Arguments) -> None:
    """Learn word vectors from text, or from a saved corpus."""
    if not arguments.mpi:
        return _embed(arguments)
    from fastsub.distributed import MPI
    from fastsub.distributed.communicator import joining

    is_root = MPI.COMM_WORLD.rank == 0
    arguments.quiet |= not is_root
    try:
        with joining(MPI.COMM_WORLD):
            if not all(map(os.path.isfile, find_files(arguments.files))):
                raise ValueError("--mpi cannot read a pipe, since every rank needs the whole text")
            _embed(arguments, MPI.COMM_WORLD, is_root)
    except BaseException as error:
        if is_root:  # every rank has failed, and one report is enough
            raise
        raise SystemExit(
            128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1
        ) from None


def _embed(arguments: Arguments, comm: object = None, is_root: bool = True) -> None:
    from fastsub.models.embeddings import ARCHITECTURES
    from fastsub.models.embeddings.checkpoint import tokenizer_to_resume

    files = find_files(arguments.files)
    if is_root:
        check_writable(arguments.output)
    if (
        arguments.checkpoint
        and Path(arguments.checkpoint).resolve() == Path(arguments.output).resolve()
    ):
        raise ValueError("--checkpoint and --output must be different files")
    settings = given(arguments, *_SETTINGS, "subwords", "random_state", "n_threads")
    model = ARCHITECTURES[arguments.architecture](**settings, verbose=not arguments.quiet)
    run_options = given(arguments, "checkpoint", "checkpoint_seconds", "resume")
    model._check(**run_options if is_root else {})

    source = _saved_corpus(arguments, files)
    if source is None:
        tokenizer = tokenizer_to_resume(arguments.checkpoint, options.chosen_tokenizer(arguments))
        source = _read_text(arguments, tokenizer, None)
    if arguments.checkpoint:  # schedulers warn with SIGTERM before they kill
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
    vectors = model.fit(source, **run_options, comm=comm).vectors_
    if is_root:
        vectors.save(arguments.output)
        output.announce(arguments, words=len(vectors), dim=vectors.dim, loss=model.loss_[-1])


def from_transformer(arguments: Arguments) -> None:
    """Make word vectors with a sentence encoder, for its vocabulary and the words of any texts."""
    check_writable(arguments.output)
    tokenizer, source = options.chosen_tokenizer(arguments), None
    if arguments.files:
        saved = _saved_corpus(arguments, find_files(arguments.files))
        source = saved or _read_text(arguments, tokenizer, None)
    settings = given(arguments, *_WORDS_TO_ENCODE, "n_threads")
    vectors = fs.WordVectors.from_transformer(
        arguments.name, source, tokenizer=tokenizer, **settings, verbose=not arguments.quiet
    )
    vectors.save(arguments.output)
    output.announce(arguments, words=len(vectors), dim=vectors.dim)


def _saved_corpus(arguments: Arguments, files: list[str]) -> "fs.Corpus | None":
    if len(files) != 1 or not options.is_saved(files[0]):
        return None
    saved: fs.Corpus = load_kind(files[0], "corpus")
    options.check_tokenizer_agrees(arguments, files[0], saved.tokenizer)
    return saved


def _read_text(arguments: Arguments, tokenizer: Tokenizer, save_to: str | None) -> "fs.Corpus":
    fields = arguments.text_field
    return fs.Corpus.from_files(
        arguments.files,
        tokenizer,
        save_to=save_to,
        verbose=not arguments.quiet,
        text_field=fields and options.column(",".join(fields)),
        **options.table_options(arguments),
        **given(arguments, "max_types", "n_threads"),
    )
