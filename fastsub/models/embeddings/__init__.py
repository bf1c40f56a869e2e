"""The four word2vec architectures, on one driver."""

from fastsub.models.embeddings.estimators import (
    ARCHITECTURES,
    CBOW,
    CWindow,
    EmbeddingModel,
    SkipGram,
    StructuredSkipGram,
    load_model,
)

__all__ = [
    "ARCHITECTURES",
    "CBOW",
    "CWindow",
    "EmbeddingModel",
    "SkipGram",
    "StructuredSkipGram",
    "load_model",
]
