"""The word vectors that the parts read, and those that their tables serve."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite
from fastsub.models.supervised.dataset import Dataset
from fastsub.vectors import WordVectors

MAX_OTHER_WORDS = 200_000  # a table takes over 200 bytes a word, and vectors may have millions


class Words(NamedTuple):
    used: WordVectors  # by the task's texts
    served: WordVectors  # those, and the first of all, which in most vectors are the commonest

    @classmethod
    def of(cls, vectors: WordVectors, dataset: Dataset) -> "Words":
        served = vectors
        if len(vectors) > MAX_OTHER_WORDS:
            served = _take(vectors, np.union1d(_used(vectors, dataset), np.arange(MAX_OTHER_WORDS)))
        served = served._covering(dataset.public_words)
        if not all_finite(served.matrix):
            raise ValueError("the word vectors have a NaN or an infinity")
        return cls(_take(served, _used(served, dataset)), served)

    def of_table(self, is_final: bool) -> WordVectors:
        return self.served if is_final else self.used


def _used(vectors: WordVectors, dataset: Dataset) -> NDArray[np.int32]:
    ids = vectors._vocabulary.ids_of(dataset.vocabulary)
    return np.sort(ids[ids >= 0])


def _take(vectors: WordVectors, ids: NDArray[np.integer]) -> WordVectors:
    return vectors._with_rows(vectors._vocabulary.take(ids), vectors.matrix[ids])
