"""Opening any saved file."""

from importlib import import_module
from operator import attrgetter
from typing import Any

from fastsub.io.atomic import StrPath
from fastsub.io.container import open_container, reporting_damage
from fastsub.io.fasttext_model import ModelFile, is_fasttext_model, read_settings

# Each is imported only if a file needs it.
_LOADERS = {
    "classifier": ("inference.predictor", "Predictor._from_container"),
    "corpus": ("text.corpus", "Corpus._from_container"),
    "embedding model": ("models.embeddings", "load_model"),
    "mapper": ("models.mapper", "load_mapper"),
    "parser": ("models.parser", "DependencyParser._from_container"),
    "tagger": ("models.tagger.loaded", "load_tagger"),
    "treelstm": ("models.treelstm", "TreeLSTMClassifier._from_container"),
    "vectors": ("vectors", "WordVectors._from_container"),
}
# These copy the vectors that they map, so they read all of their file.
_COPYING_KINDS = ("parser", "treelstm")


def load(path: StrPath, *, verify: bool = False) -> Any:
    """Opens any file that a `save` wrote, a checkpoint, or a model that fastText trained.

    Parameters
    ----------
    path : path
        The file. What is read of it is compared with its checksums.
    verify : bool, default=False
        Also check arrays of over 64 MiB that are only memory-mapped: those of a corpus, of vectors
        and of an embedding model.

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
    return load_kind(path, None, verify=verify)


def load_kind(path: StrPath, kind: str | None, *, verify: bool = False) -> Any:
    if is_fasttext_model(path):
        return load_fasttext(path, kind)
    with open_container(path, kind) as container:
        if verify or container.kind in _COPYING_KINDS:
            container.verify()
        module, loader = _LOADERS[container.kind]
        return attrgetter(loader)(import_module(f"fastsub.{module}"))(container)


def kind_of(path: StrPath) -> str:
    if is_fasttext_model(path):
        with open(path, "rb") as file, reporting_damage(path):
            return read_settings(file).kind
    with open_container(path) as container:
        return container.kind


def load_fasttext(path: StrPath, kind: str | None, limit: int | None = None) -> Any:
    """`limit` is the most words of its vectors to read."""
    from fastsub.inference.fasttext import fold_fasttext
    from fastsub.text.fasttext_vectors import read_vectors
    from fastsub.text.tokenizer import TweetTokenizer
    from fastsub.vectors import WordVectors

    found = kind_of(path)
    if kind not in (None, found):
        problem = f"it is a fastText model, where the kind {kind!r} is needed; its own is {found!r}"
        raise ValueError(f"{path}: {problem}")
    with open(path, "rb") as file, reporting_damage(path):
        if found == "classifier":
            return fold_fasttext(ModelFile(file))
        vocabulary, matrix, subwords = read_vectors(ModelFile(file), limit)
    vectors = WordVectors._from_parts(vocabulary, matrix, TweetTokenizer())._with_subwords(subwords)
    vectors._has_exact_look_up = True
    return vectors
