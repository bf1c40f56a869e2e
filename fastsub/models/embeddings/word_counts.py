"""The counts that decide which words have a vector. They add up over calls of `partial_fit`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native.text import hash_words
from fastsub.io.container import Container
from fastsub.text.corpus import Corpus
from fastsub.text.vocabulary import Vocabulary

MAX_RARE_WORDS = 1 << 20  # 16 MB
# A whole hash of a short word could be inverted. These bits still keep a million words apart.
_HASH_BITS = 48


@dataclass(frozen=True, eq=False)
class WordCounts:
    """The words that have reached `min_count`, and hashes of those that have yet to.

    A rare word may be someone's number or address, so it is never kept as text.
    """

    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary.from_words([]))
    counts: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    rare_hashes: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    rare_counts: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def n_tokens(self) -> int:
        return int(self.counts.sum() + self.rare_counts.sum())

    def with_corpus(self, corpus: Corpus, min_count: int) -> "WordCounts":
        """Adds the corpus's counts. Words that now reach `min_count` follow the known ones."""
        words = corpus._vocabulary
        if not len(self.counts) + len(self.rare_counts):  # a corpus may have many millions more
            words = words.first(min(len(words), corpus._count_frequent(min_count) + MAX_RARE_WORDS))
        rows, added = self.vocabulary.ids_of(words), corpus.counts[: len(words)]
        counts, unknown = self.counts.copy(), np.flatnonzero(rows < 0)
        counts[rows[rows >= 0]] += added[rows >= 0]

        hashes = hash_words(words.utf8, words.offsets, unknown) >> np.uint64(64 - _HASH_BITS)
        _, met_now, met_before = np.intersect1d(hashes, self.rare_hashes, return_indices=True)
        totals = added[unknown]
        totals[met_now] += self.rare_counts[met_before]
        is_new = totals >= min_count

        rare_hashes = np.append(hashes[~is_new], np.delete(self.rare_hashes, met_before))
        rare_counts = np.append(totals[~is_new], np.delete(self.rare_counts, met_before))
        # The commonest stay, and of equals the latest, so that a full list still admits words.
        kept = np.argsort(-rare_counts, kind="stable")[:MAX_RARE_WORDS]
        return WordCounts(
            self.vocabulary.followed_by(words.take(unknown[is_new])),
            np.append(counts, totals[is_new]),
            rare_hashes[kept],
            rare_counts[kept],
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        rare = {"rare_hashes": self.rare_hashes, "rare_counts": self.rare_counts}
        return {"counts": self.counts, **rare, **self.vocabulary.to_arrays()}

    @classmethod
    def from_container(cls, container: Container) -> "WordCounts":
        vocabulary = Vocabulary.from_container(container)
        counts = container.read("counts", np.int64, len(vocabulary))
        if counts.min() < 1:
            raise ValueError("its counts are damaged")
        if container.version < 3:  # rare words were not counted
            return cls(vocabulary, counts)
        hashes = container.read("rare_hashes", np.uint64, None)
        rare_counts = container.read("rare_counts", np.int64, len(hashes))
        if np.any(rare_counts < 1):
            raise ValueError("its counts are damaged")
        return cls(vocabulary, counts, hashes, rare_counts)
