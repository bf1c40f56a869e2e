"""Opening any saved file."""

from importlib import import_module
from operator import attrgetter
from typing import Any

from fastsub.io.atomic import StrPath
from fastsub.io.container import open_container, reporting_damage
from fastsub.io.fasttext_model import ModelFile, is_fasttext_model, read_settings
from fastsub.io.unpacking import Source, as_plain_file

# Each is imported only if a file needs it.
_LOADERS = {
    "classifier": ("inference.predictor", "Predictor._from_container"),
    "corpus": ("text.corpus", "Corpus._from_container"),
    "embedding model": ("models.embeddings", "load_model"),
    "mapper": ("models.mapper", "load_mapper"),
    "parser": ("models.parser", "DependencyParser._from_container"),
    "tagger": ("models.tagger", "WindowTagger._from_container"),
    "treelstm": ("models.treelstm", "TreeLSTMClassifier._from_container"),
    "vectors": ("vectors", "WordVectors._from_container"),
}
# A model of labels is always read, so that a server survives whatever happens to its file.
_MAPPABLE_KINDS = ("vectors", "embedding model")


def load(path: Source, *, mmap: bool = False, verify: bool = False) -> Any:
    """Opens any file that a `save` wrote, a checkpoint, or a model that fastText trained.

    Parameters
    ----------
    path : path, bytes or binary file
        A file's name, or its content. A name that ends in .gz, .bz2, .xz or .zst is unpacked.
    mmap : bool, default=False
        Map saved vectors, or an embedding model, in place of reading them. They then open at once,
        and processes share their memory, but the file must not be overwritten while they are in
        use. A corpus is always mapped, and any other file is always read.
    verify : bool, default=False
        Compare mapped arrays with their checksums now, and not when all of one is first read.

    Returns
    -------
    object
        Of the class that was saved. A `TextClassifier`, an `NLSEClassifier` or a
        `LogLinearClassifier` opens as a `Predictor`, and a checkpoint as its embedding model.
        A classifier in fastText's `.bin` or `.ftz` is folded into a `Predictor` as it is read; its
        `classes_` have no `__label__`. Its `skipgram` and `cbow` models open as `WordVectors`,
        with their sub-words and the "tweet" tokenizer.

    Raises
    ------
    ValueError
        If the file is damaged, of another kind, or of a newer version.
    """
    return load_kind(path, None, mmap=mmap, verify=verify)


def load_kind(source: Source, kind: str | None, *, mmap: bool = False, verify: bool = False) -> Any:
    with as_plain_file(source) as path:
        if is_fasttext_model(path):
            return load_fasttext(path, kind)
        with open_container(path, kind) as container:
            if container.kind not in _LOADERS:
                raise ValueError(f"it holds a teacher's {container.kind}, for `distill` alone")
            container.mmap = mmap and container.kind in _MAPPABLE_KINDS
            module, loader = _LOADERS[container.kind]
            loaded = attrgetter(loader)(import_module(f"fastsub.{module}"))(container)
            if verify:
                container.verify()
            return loaded


def kind_of(source: StrPath) -> str:
    with as_plain_file(source) as path:
        if is_fasttext_model(path):
            with open(path, "rb") as file, reporting_damage(path):
                return read_settings(file).kind
        with open_container(path) as container:
            return container.kind


def load_fasttext(path: StrPath, kind: str | None, limit: int | None = None) -> Any:
    """From a plain file. `limit` is the most words of its vectors to read."""
    from fastsub.inference.fasttext import fold_fasttext
    from fastsub.text.fasttext_vectors import read_vectors
    from fastsub.text.tokenizer import TweetTokenizer
    from fastsub.vectors import WordVectors

    found = kind_of(path)
    if kind not in (None, found):
        problem = f"it is a fastText model of the kind {found!r}, where {kind!r} is needed"
        raise ValueError(f"{path}: {problem}")
    with open(path, "rb") as file, reporting_damage(path):
        if found == "classifier":
            return fold_fasttext(ModelFile(file))
        vocabulary, matrix, subwords = read_vectors(ModelFile(file), limit)
    vectors = WordVectors._from_parts(vocabulary, matrix, TweetTokenizer())._with_subwords(subwords)
    vectors._has_exact_look_up = True
    return vectors
