"""Folds trained sub-space models into one projection, and that into a predictor's table."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import clone

from fastsub._checks import all_finite
from fastsub.inference.table import Block, Table
from fastsub.models.classifier.subspace import Floats, Weights
from fastsub.models.mapper import Mapper
from fastsub.models.mapper.rule import fit_on_pairs
from fastsub.models.supervised.conditioning import Scales
from fastsub.models.supervised.lexicon import Lexicon
from fastsub.text.features import Features
from fastsub.vectors import WordVectors

_WORDS_AT_ONCE = 8192


class Projection(NamedTuple):
    """`S @ E[word]` for any word, or `E[word]` if S has no rows."""

    vectors: WordVectors
    features: Features  # of the vectors' words, then any new ones
    S: Floats  # one for each form of a word, side by side
    trained_ids: NDArray[np.int32]
    trained: Floats  # projected already, since each model has other embeddings of these
    mappers: tuple[Mapper | None, ...] = (None, None)  # of all other words, and of negated ones

    @property
    def halves(self) -> list[Floats]:
        return np.hsplit(self.S, self.features.n_forms)

    def table(self, finish: Callable[[Floats], Floats]) -> Floats:
        """`finish` of the projection of an unknown word, each word, and each negated word."""
        unknown, E = finish(np.zeros((1, self.trained.shape[1]), np.float32)), self.vectors.matrix
        table = unknown.repeat(1 + len(self.features), axis=0)
        parts = self.features.by_form(table)
        for rows, S, mapper in zip(parts, self.halves, self.mappers, strict=False):
            for start in range(0, len(E), _WORDS_AT_ONCE):
                part = _project(E[start : start + _WORDS_AT_ONCE], S)
                rows[start : start + len(part)] = finish(mapper.transform(part) if mapper else part)
        table[1 + self.trained_ids] = finish(self.trained)
        return table

    def with_mapping(self, mapper: Mapper, counts: NDArray[np.int64]) -> "Projection":
        """Maps between projections, which are all that a word is to the models.

        `counts` are those of the trained ids.
        """
        forms, words = self.features.forms_and_words(self.trained_ids)
        is_kept, mappers = np.ones(len(words), bool), []
        for form, S in enumerate(self.halves):
            of_form = (words < len(self.vectors)) & (forms == form)
            initial = _project(self.vectors.matrix[words[of_form]], S)
            fitted, is_kept[of_form] = fit_on_pairs(
                clone(mapper), initial, self.trained[of_form], counts[of_form]
            )
            mappers.append(fitted)
        kept = self.trained_ids[is_kept], self.trained[is_kept]
        return Projection(self.vectors, self.features, self.S, *kept, tuple(mappers))

    def to_vectors(self) -> WordVectors:
        matrix = self.features.by_form(self.table(np.asarray))[0].copy()
        return WordVectors._from_parts(self.features.vocabulary, matrix, self.vectors.tokenizer)


def _project(rows: Floats, S: Floats) -> Floats:
    return rows @ S.T if len(S) else rows


def fold(
    models: Sequence[Weights],
    lexicon: Lexicon,
    scales: Scales,
    pooling: str,
    mapper: Mapper | None,
) -> tuple[Projection, Table]:
    """Averaging the logits of several models is one model with all of their hidden units."""
    if not len(models[0][0]):  # linear models, whose mean is one more
        models = [[np.mean(arrays, axis=0) for arrays in zip(*models, strict=True)]]
    dim, scale = lexicon.rows.shape[1], np.float32(scales.embedding)
    subspaces, classes, rows = zip(*models, strict=True)
    S, hidden_bias = np.vstack(subspaces)[:, :dim] * scale, np.vstack(subspaces)[:, dim].copy()
    trained = [
        _project(embeddings / scale, subspace[:, :dim] * scale)
        for embeddings, subspace in zip(rows, subspaces, strict=True)
    ]
    trained_ids = lexicon.ids[lexicon.first_trained :]
    projection = Projection(lexicon.vectors, lexicon.features, S, trained_ids, np.hstack(trained))
    if mapper:
        projection = projection.with_mapping(mapper, lexicon.counts[lexicon.first_trained :])
    Y = np.hstack([layer[:, :-1] for layer in classes]) * np.float32(scales.pool / len(models))
    Y *= 1 if len(S) else scale

    def finish(projected: Floats) -> Floats:
        hidden: Floats = expit(projected + hidden_bias) if len(S) else projected
        return hidden if Y.shape[1] < len(Y) else hidden @ Y.T

    table = projection.table(finish)
    if not all_finite(table):
        raise ValueError("the word vectors have a NaN or an infinity")
    intercept = np.mean([layer[:, -1] for layer in classes], axis=0)
    output_layer = Y.T.copy() if Y.shape[1] < len(Y) else None
    return projection, Table([Block(lexicon.features, pooling, table, output_layer)], intercept)
