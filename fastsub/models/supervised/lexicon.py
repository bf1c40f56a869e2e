"""The words that a task uses, in a small matrix that training may change."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastsub.models.mapper.rule import which_to_train
from fastsub.models.supervised.dataset import Dataset
from fastsub.models.supervised.examples import Examples
from fastsub.models.supervised.negation import Negators, word_features
from fastsub.text.features import Features
from fastsub.text.vocabulary import Vocabulary
from fastsub.vectors import WordVectors

Floats = NDArray[np.float32]

_SAMPLED_TOKENS = 20_000
_WORDS_AT_ONCE = 8192


@dataclass
class Lexicon:
    """Row `i` is a copy of the vector of word `used[i]`, so the caller's vectors never change.

    `vectors` has a row for each word of the task that sub-words give one. If embeddings are
    updated, the training words that still have no vector join the vocabulary, at zero. Of those
    added words, a model may store only the ones that `Dataset.is_public` allows.

    With negation, a row is twice as wide. A negated word has its vector in the second half, and
    any other in the first, so that the kernels learn two projections without knowing it.
    """

    vectors: WordVectors
    features: Features  # of the vectors' words, and then any new ones
    ids: NDArray[np.int32]  # the feature that each row stands for
    counts: NDArray[np.int64]  # in the training texts
    rows: Floats
    first_trained: int  # the rows before it stay fixed
    private: NDArray[np.int32]  # the added words that may not be stored

    @classmethod
    def encode(
        cls,
        vectors: WordVectors,
        dataset: Dataset,
        update: str = "none",
        min_count: int = 1,
        negators: Negators = None,
        *,
        adds_private_words: bool = False,
    ) -> tuple["Lexicon", Examples]:
        """Returns it with the texts, whose ids are its rows.

        A row is trained if `update` allows that, and the training texts use it `min_count` times.
        A model that `adds_private_words` must keep its vectors `without_private_words`.
        """
        allowed = dataset.vocabulary if adds_private_words else dataset.public_words
        n_known, vectors = len(vectors), vectors._covering(allowed)
        vocabulary = vectors._vocabulary
        if update != "none":
            is_wanted = (dataset.counts >= min_count) & (dataset.is_public | adds_private_words)
            vocabulary = _with_new_words(vectors, dataset, is_wanted)
        features, examples = word_features(dataset, vocabulary, negators, vectors.tokenizer)
        ids = np.flatnonzero(examples.count(np.arange(len(dataset)), len(features))).astype(
            np.int32
        )
        counts = examples.count(np.arange(dataset.n_training), len(features))[ids]
        forms, words = features.forms_and_words(ids)
        is_trained = which_to_train(counts, words >= n_known, update, min_count)
        order = np.lexsort((forms, words, is_trained))
        row_of = np.full(len(features) + 1, -1, np.int32)
        row_of[ids[order]] = np.arange(len(ids))
        examples.renumber(row_of)

        forms, words = forms[order], words[order]
        old = np.flatnonzero(words < len(vectors))
        by_form = np.zeros((len(ids), features.n_forms, vectors.dim), np.float32)
        for some in np.split(old, range(_WORDS_AT_ONCE, len(old), _WORDS_AT_ONCE)):
            by_form[some, forms[some]] = vectors.matrix[words[some]]
        rows = by_form.reshape(len(ids), features.n_forms * vectors.dim)
        private = vocabulary.ids_of(dataset.vocabulary)[~dataset.is_public]
        first_trained, private = int(np.sum(~is_trained)), private[private >= n_known]
        lexicon = cls(vectors, features, ids[order], counts[order], rows, first_trained, private)
        return lexicon, examples

    @property
    def used(self) -> NDArray[np.int32]:
        return self.features.forms_and_words(self.ids)[1]

    @property
    def is_trained(self) -> bool:
        return self.first_trained < len(self.rows)

    def typical_norm(self, examples: Examples, n_texts: int) -> float:
        """The root mean square length of the first texts' rows that came from a caller's vector."""
        is_old, texts = np.append(self.used < len(self.vectors), False), np.arange(n_texts)
        step = 1 + examples.count(texts, len(self.ids))[is_old[:-1]].sum() // _SAMPLED_TOKENS
        sampled, n_seen = [np.empty(0, np.int32)], 0
        for _, run in examples.runs(texts):
            known = run.ids[is_old[run.ids]]
            sampled.append(known[-n_seen % step :: step].copy())
            n_seen += len(known)
        squares = np.einsum("ij,ij->i", self.rows, self.rows, dtype=float)[np.concatenate(sampled)]
        return float(np.sqrt(squares.sum() / max(1, len(squares))))

    def moved_rows(self) -> NDArray[np.int64]:
        """Those that are trained, and started from one of the caller's vectors."""
        trained = self.used[self.first_trained :]
        return self.first_trained + np.flatnonzero(trained < len(self.vectors))

    def vectors_with(self, rows: Floats) -> WordVectors:
        """All the vectors, with these trained rows in their places."""
        vocabulary = self.features.vocabulary
        matrix = np.zeros((len(vocabulary), self.vectors.dim), np.float32)
        matrix[: len(self.vectors)], matrix[self.used] = self.vectors.matrix, rows
        return self.vectors._with_rows(vocabulary, matrix)

    def without_private_words(self, vectors: WordVectors) -> WordVectors:
        """Of the caller's vectors, or of what `vectors_with` gave."""
        if not len(private := self.private[self.private < len(vectors)]):
            return vectors
        kept = np.delete(np.arange(len(vectors)), private)
        return vectors._with_rows(vectors._vocabulary.take(kept), vectors.matrix[kept])


def _with_new_words(
    vectors: WordVectors, dataset: Dataset, is_wanted: NDArray[np.bool_]
) -> Vocabulary:
    is_new = is_wanted & (vectors._vocabulary.ids_of(dataset.vocabulary) < 0)
    new_words = dataset.vocabulary.take(np.flatnonzero(is_new)).words
    return Vocabulary.from_words(vectors.words + sorted(new_words))
