"""Fast word embeddings for tweets, and text classifiers that predict by table look-up.

`StructuredSkipGram` and its three relatives learn `WordVectors` from a `Corpus`. `TextClassifier`
learns labels from texts, and `TextRegressor` scores. `load` opens whatever was saved, and `io`
reads other files.
"""

import os as _os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastsub._lazy import find_name

if TYPE_CHECKING:
    from fastsub import cuda, evaluation, io, kernels, metrics, plot
    from fastsub import fasttext as fasttext
    from fastsub import torch as torch
    from fastsub.inference.multi import MultiPredictor
    from fastsub.inference.predictor import Predictor
    from fastsub.jobs.annotating import annotate_files
    from fastsub.jobs.filtering import filter_files
    from fastsub.jobs.predicting import predict_files
    from fastsub.loading import load
    from fastsub.models.classifier import (
        LogLinearClassifier,
        NLSEClassifier,
        TextClassifier,
        TextRegressor,
    )
    from fastsub.models.distillation import distill
    from fastsub.models.embeddings import CBOW, CWindow, SkipGram, StructuredSkipGram
    from fastsub.models.mapper import EmbeddingMapper, NeighbourMapper
    from fastsub.models.parser import DependencyParser
    from fastsub.models.tagger import WindowTagger
    from fastsub.models.treelstm import TreeLSTMClassifier
    from fastsub.text.corpus import Corpus
    from fastsub.text.tokenizer import TweetTokenizer
    from fastsub.vectors import WordVectors

__version__ = "0.2.0"
_IMPORTING_PROCESS = _os.getpid()  # `_threads` may be imported only after a fork
__all__ = [
    "CBOW",
    "CWindow",
    "Corpus",
    "DependencyParser",
    "EmbeddingMapper",
    "LogLinearClassifier",
    "MultiPredictor",
    "NLSEClassifier",
    "NeighbourMapper",
    "Predictor",
    "SkipGram",
    "StructuredSkipGram",
    "TextClassifier",
    "TextRegressor",
    "TreeLSTMClassifier",
    "TweetTokenizer",
    "WindowTagger",
    "WordVectors",
    "annotate_files",
    "cuda",
    "distill",
    "evaluation",
    "filter_files",
    "io",
    "kernels",
    "load",
    "metrics",
    "plot",
    "predict_files",
]

# Names are imported on first use: scikit-learn takes seconds to import, and only training needs it.
_HOMES = {
    "CBOW": "models.embeddings",
    "CWindow": "models.embeddings",
    "Corpus": "text.corpus",
    "DependencyParser": "models.parser",
    "EmbeddingMapper": "models.mapper",
    "LogLinearClassifier": "models.classifier",
    "MultiPredictor": "inference.multi",
    "NLSEClassifier": "models.classifier",
    "NeighbourMapper": "models.mapper",
    "Predictor": "inference.predictor",
    "SkipGram": "models.embeddings",
    "StructuredSkipGram": "models.embeddings",
    "TextClassifier": "models.classifier",
    "TextRegressor": "models.classifier",
    "TreeLSTMClassifier": "models.treelstm",
    "TweetTokenizer": "text.tokenizer",
    "WindowTagger": "models.tagger",
    "WordVectors": "vectors",
    "annotate_files": "jobs.annotating",
    "distill": "models.distillation",
    "filter_files": "jobs.filtering",
    "load": "loading",
    "predict_files": "jobs.predicting",
}


def __getattr__(name: str) -> Any:
    # These two are not in `__all__`: a star import must not hide PyTorch or fastText.
    if name in {*__all__, "fasttext", "torch"} - _HOMES.keys():
        return import_module(f"fastsub.{name}")
    return find_name(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
