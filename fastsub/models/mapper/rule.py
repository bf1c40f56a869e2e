"""Which words are trained, which a mapper learns from, and which it maps.

Every model, and `Mapper.complete`, decides that here. A count is of a word in the task's training
data, and a new word is one with no initial vector.

| A word is        | If                                                              |
| ---------------- | --------------------------------------------------------------- |
| trained          | `update_embeddings` covers it, and it has `min_update_count`    |
| a pair           | it is trained, is not new, and has `min_pair_count`             |
| kept, not mapped | it is trained, and is new or has `min_keep_count`               |
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.models.optimizers import Floats

if TYPE_CHECKING:
    from fastsub.models.mapper.base import Mapper

Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Fitted(NamedTuple):
    mapper: "Mapper | None"  # None if there was no pair, and then no word is mapped
    is_kept: Mask  # of the words that it was given; it maps the rest, and every untrained word


def which_to_train(counts: Counts, is_new: Mask, update: str, min_update_count: int) -> Mask:
    is_covered = (update == "all") | (is_new & (update == "oov"))
    return is_covered & (counts >= min_update_count)


def fit_on_pairs(mapper: "Mapper", initial: Floats, trained: Floats, counts: Counts) -> Fitted:
    """The rows are those of the trained words that are not new."""
    is_pair = counts >= mapper.min_pair_count
    if not is_pair.any():
        return Fitted(None, np.ones(len(counts), bool))
    return Fitted(mapper.fit(initial[is_pair], trained[is_pair]), counts >= mapper.min_keep_count)
