"""Opening any saved file."""

from importlib import import_module
from operator import attrgetter
from typing import Any

from fastsub.io.atomic import StrPath
from fastsub.io.container import open_container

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


def load(path: StrPath) -> Any:
    """Opens a corpus, or any file that a `save` wrote. A classifier opens as a `Predictor`."""
    return load_kind(path, None)


def load_kind(path: StrPath, kind: str | None) -> Any:
    with open_container(path, kind) as container:
        module, loader = _LOADERS[container.kind]
        return attrgetter(loader)(import_module(f"fastsub.{module}"))(container)
