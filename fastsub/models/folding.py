"""Folds trained sub-space models into one projection, and that into a predictor's table."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fastsub._checks import all_finite
from fastsub.models.conditioning import Scales
from fastsub.models.lexicon import Lexicon
from fastsub.models.subspace import Floats, Subspace
from fastsub.predictor import Weights
from fastsub.text.vocabulary import Vocabulary
from fastsub.vectors import WordVectors

_WORDS_AT_ONCE = 8192


class Projection(NamedTuple):
    """`S @ E[word]` for any word, or `E[word]` if S has no rows."""

    vectors: WordVectors
    vocabulary: Vocabulary  # the vectors' words, then any new ones
    S: Floats  # with negation, two side by side
    trained_ids: NDArray[np.int32]
    trained: Floats  # projected already, since each model has its own embeddings of these

    def table(self, finish: Callable[[Floats], Floats]) -> Floats:
        """`finish` of the projection of an unknown word, each word, and each negated word."""
        unknown, E = finish(np.zeros((1, self.trained.shape[1]), np.float32)), self.vectors.matrix
        halves = np.hsplit(self.S, self.S.shape[1] // self.vectors.dim)
        table = unknown.repeat(1 + len(halves) * len(self.vocabulary), axis=0)
        for own, S in zip(np.vsplit(table[1:], len(halves)), halves, strict=True):
            for start in range(0, len(E), _WORDS_AT_ONCE):
                part = E[start : start + _WORDS_AT_ONCE]
                own[start : start + len(part)] = finish(_project(part, S))
        table[1 + self.trained_ids] = finish(self.trained)
        return table

    def to_vectors(self) -> WordVectors:
        matrix = self.table(np.asarray)[1 : 1 + len(self.vocabulary)].copy()
        return WordVectors._from_parts(self.vocabulary, matrix, self.vectors.tokenizer)


def _project(rows: Floats, S: Floats) -> Floats:
    return rows @ S.T if len(S) else rows


def fold(
    models: Sequence[Subspace], lexicon: Lexicon, scales: Scales
) -> tuple[Projection, Weights]:
    """Averaging the logits of several models is one model with all of their hidden units."""
    dim, scale = lexicon.rows.shape[1], np.float32(scales.embedding)
    subspaces, classes, rows = zip(*(model.best for model in models), strict=True)
    S, hidden_bias = np.vstack(subspaces)[:, :dim] * scale, np.vstack(subspaces)[:, dim].copy()
    trained = [
        _project(own / scale, subspace[:, :dim] * scale)
        for own, subspace in zip(rows, subspaces, strict=True)
    ]
    words = lexicon.vectors, lexicon.vocabulary
    projection = Projection(*words, S, lexicon.trained_ids, np.hstack(trained))
    Y = np.hstack([own[:, :-1] for own in classes]) * np.float32(scales.pool / len(models))
    Y *= 1 if len(S) else scale

    def finish(projected: Floats) -> Floats:
        hidden: Floats = expit(projected + hidden_bias) if len(S) else projected
        return hidden if Y.shape[1] < len(Y) else hidden @ Y.T

    table = projection.table(finish)
    if not all_finite(table):
        raise ValueError("the word vectors have a NaN or an infinity")
    intercept = np.mean([own[:, -1] for own in classes], axis=0)
    return projection, Weights(table, S, hidden_bias, Y, intercept, lexicon.scopes)
