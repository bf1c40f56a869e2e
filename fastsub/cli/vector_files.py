"""Reading and writing the vector files that commands name."""

from collections.abc import Callable

import fastsub as fs
from fastsub._checks import check_integer
from fastsub.cli.options import (
    Arguments,
    Parser,
    add_tokenizer_options,
    check_tokenizer_agrees,
    chosen_tokenizer,
    given,
    has_tokenizer_options,
)
from fastsub.io import signatures
from fastsub.io.streams import check_output, format_suffix, is_compressed
from fastsub.io.unpacking import as_plain_file, kind_of_file
from fastsub.loading import kind_of, load_fasttext

_FORMAT_OF_SUFFIX = {".safetensors": "fastsub", ".bin": "binary", ".txt": "text", ".vec": "text"}


def add_vector_options(parser: Parser) -> None:
    group = parser.add_argument_group("word2vec, GloVe and fastText vector files")
    group.add_argument("--limit", type=int, metavar="N", help="read the first N rows only")
    group.add_argument(
        "--vector-encoding", default="utf-8", metavar="NAME", help="of the words (default: utf-8)"
    )
    group.add_argument("--errors", choices=["strict", "replace", "ignore"], help="for bad bytes")
    add_tokenizer_options(parser)


def load_vectors(
    path: str, arguments: Arguments, *, caller_applies_limit: bool = False
) -> "fs.WordVectors":
    """A file that fastsub saved is opened whole, whatever --limit is."""
    kind = kind_of_file(path)
    if kind == signatures.FASTTEXT_MODEL:
        return _load_fasttext_vectors(path, arguments)
    if kind != signatures.SAFETENSORS:
        options = given(arguments, "limit", "errors")
        options["encoding"] = arguments.vector_encoding
        return fs.WordVectors.from_word2vec(path, chosen_tokenizer(arguments), **options)
    with as_plain_file(path) as plain:
        # Most of an embedding model is its output tables, which are left unread.
        loaded = fs.load(plain, mmap=kind_of(plain) == "embedding model")
    vectors = getattr(loaded, "vectors_", loaded)
    if not isinstance(vectors, fs.WordVectors):
        raise ValueError(f"{path}: holds a {type(loaded).__name__}, where vectors are needed")
    check_tokenizer_agrees(arguments, path, vectors.tokenizer)
    if arguments.limit is not None and not caller_applies_limit:
        raise ValueError(f"{path}: --limit is for word2vec, GloVe and fastText files only")
    return vectors


def _load_fasttext_vectors(path: str, arguments: Arguments) -> "fs.WordVectors":
    """Its file names no tokenizer, so the options may give it one."""
    if arguments.limit is not None:
        check_integer("limit", arguments.limit, 1)
    with as_plain_file(path) as plain:
        vectors: fs.WordVectors = load_fasttext(plain, "vectors", arguments.limit)
    if has_tokenizer_options(arguments):
        vectors.tokenizer = chosen_tokenizer(arguments)
    return vectors


def add_vector_format(parser: Parser) -> None:
    parser.add_argument(
        "--output-format", choices=["fastsub", "binary", "text"], help="default: by suffix"
    )


def vector_writer(arguments: Arguments) -> Callable[["fs.WordVectors"], None]:
    """Checks the output before any work."""
    output = arguments.output
    target = arguments.output_format or _FORMAT_OF_SUFFIX.get(format_suffix(output))
    if target is None:
        raise ValueError(f"{output}: its suffix names no format; pass --output-format")
    if target == "fastsub" and (is_compressed(output) or output == "-"):
        raise ValueError(f"{output}: only word2vec files can be compressed or piped")
    check_output(output)
    if target == "fastsub":
        return lambda vectors: vectors.save(output)
    return lambda vectors: vectors.to_word2vec(output, binary=target == "binary")
