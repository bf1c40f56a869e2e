"""Opening any saved file."""

from typing import Any

from fastsub.io.atomic import StrPath
from fastsub.io.container import open_container


def load(path: StrPath) -> Any:
    """Opens a corpus, or any file that a `save` wrote. A classifier opens as a `Predictor`."""
    with open_container(path) as container:
        if container.kind == "classifier":
            from fastsub.predictor import Predictor

            return Predictor._from_container(container)
        if container.kind == "vectors":
            from fastsub.vectors import WordVectors

            return WordVectors._from_container(container)
        if container.kind == "corpus":
            from fastsub.text.corpus import Corpus

            return Corpus._from_container(container)
        if container.kind == "tagger":
            from fastsub.models.tagger import WindowTagger

            return WindowTagger._from_container(container)
        if container.kind == "parser":
            from fastsub.models.parser import DependencyParser

            return DependencyParser._from_container(container)
        if container.kind == "treelstm":
            from fastsub.models.treelstm import TreeLSTMClassifier

            return TreeLSTMClassifier._from_container(container)
        if container.kind == "mapper":
            from fastsub.models.mapper import load_mapper

            return load_mapper(container)
        from fastsub.models.embeddings import load_model

        return load_model(container)
