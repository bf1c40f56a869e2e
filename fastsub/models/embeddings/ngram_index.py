"""Which rows of the input matrix a word's vector is the mean of, when it has sub-words.

N-grams that are in just the same words always take the same updates, so they share a row. Those of
one word alone share that word's row. On tweets, that leaves a third of the rows.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._machine import usable_memory
from fastsub.io.container import Container
from fastsub.text.subwords import Subwords, count_ngrams, ngram_hashes
from fastsub.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The commonest words have no n-grams: they need no help, and would be most of the work.
# Checkpoints depend on these two, so a change needs a new version of their format.
MAX_PLAIN_WORDS = 128
MAX_PLAIN_SHARE = 1 / 256

_BYTES_PER_NGRAM = 80  # of each word, at the most, while they are sorted into rows


@dataclass(frozen=True, eq=False)
class NgramIndex:
    """The input matrix has a row for each word, and then the rows that only n-grams have."""

    lengths: tuple[int, int]
    hashes: NDArray[np.uint32]  # rising
    rows: NDArray[np.int32]  # of each hash
    n_plain: int
    n_words: int
    n_rows: int

    @classmethod
    def for_words(cls, vocabulary: Vocabulary, lengths: tuple[int, int]) -> "NgramIndex":
        n_plain = min(MAX_PLAIN_WORDS, int(MAX_PLAIN_SHARE * len(vocabulary)))
        none = cls(lengths, np.empty(0, np.uint32), np.empty(0, np.int32), n_plain, 0, 0)
        return none.grown_for(vocabulary)

    def grown_for(self, vocabulary: Vocabulary) -> "NgramIndex":
        """For these words and some more after them. New rows of n-grams follow the old ones."""
        n_words, (hashes, words) = len(vocabulary), self._uses(vocabulary)
        is_new = ~np.isin(hashes, self.hashes)
        new_hashes, places = np.unique(hashes[is_new], return_inverse=True)
        # Sums of the words' random numbers are equal only for the same words.
        of_words = np.random.default_rng(0).integers(2**64, size=n_words, dtype=np.uint64)
        of_ngrams = np.zeros(len(new_hashes), np.uint64)
        np.add.at(of_ngrams, places, of_words[words[is_new]])
        _, firsts, groups = np.unique(
            np.concatenate([of_words, of_ngrams]), return_index=True, return_inverse=True
        )
        new_rows = np.sort(firsts).searchsorted(firsts)[groups[n_words:]]

        n_old_rows = self.n_rows - self.n_words
        new_rows[new_rows >= n_words] += n_old_rows
        old_rows = self.rows + (self.rows >= self.n_words) * (n_words - self.n_words)
        hashes = np.concatenate([self.hashes, new_hashes])
        order = np.argsort(hashes)
        rows = np.concatenate([old_rows, new_rows]).astype(np.int32)[order]
        n_rows = len(firsts) + n_old_rows
        return NgramIndex(self.lengths, hashes[order], rows, self.n_plain, n_words, n_rows)

    def _uses(self, vocabulary: Vocabulary) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
        """The hash and the word of every n-gram that is trained."""
        n_ngrams = count_ngrams(vocabulary, self.lengths)
        if _BYTES_PER_NGRAM * n_ngrams > usable_memory():
            raise MemoryError(
                f"the {len(vocabulary):,} words have {n_ngrams:,} n-grams, too many for the "
                f"memory; narrow subwords={self.lengths}, raise min_count, or drop very long tokens"
            )
        hashes, offsets = ngram_hashes(vocabulary, self.lengths)
        words = np.arange(len(vocabulary), dtype=np.int32).repeat(np.diff(offsets))
        return hashes[offsets[self.n_plain] :], words[offsets[self.n_plain] :]

    def composition(self, vocabulary: Vocabulary) -> "csr_array":
        """(words, rows). Times the input matrix, it gives the words' vectors."""
        from scipy.sparse import csr_array

        hashes, words = self._uses(vocabulary)
        places = self.hashes.searchsorted(hashes)
        if np.any(places == len(self.hashes)) or np.any(self.hashes[places] != hashes):
            raise ValueError("its n-grams are not those of its words")
        word_rows = np.arange(self.n_words, dtype=np.int32)
        words, rows = (
            np.concatenate([word_rows, words]),
            np.concatenate([word_rows, self.rows[places]]),
        )
        # A row's uses are summed as integers: as floats, those of a long word would drift.
        uses = csr_array((np.ones(len(words), int), (words, rows)), (self.n_words, self.n_rows))
        weights = uses.data / np.bincount(words).repeat(np.diff(uses.indptr))
        return csr_array((weights.astype(np.float32), uses.indices, uses.indptr), uses.shape)

    def subwords(self, inputs: NDArray[np.float32]) -> Subwords:
        return Subwords(self.lengths, inputs, self.hashes, self.rows)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        n_plain = np.array([self.n_plain], np.int64)
        return {"ngram_hashes": self.hashes, "ngram_rows": self.rows, "n_plain_words": n_plain}

    @classmethod
    def from_container(
        cls, container: Container, lengths: tuple[int, int], n_words: int, n_rows: int
    ) -> "NgramIndex":
        hashes = container.read("ngram_hashes", np.uint32, None)
        rows = container.read("ngram_rows", np.int32, len(hashes))
        (n_plain,) = container.read("n_plain_words", np.int64, 1).tolist()
        check_integer("its count of words with no n-grams", n_plain, 0, n_words)
        check_integer("its count of rows", n_rows, n_words)
        return cls(lengths, hashes, rows, n_plain, n_words, n_rows)


def sum_over_words(composition: "csr_array", of_words: NDArray[Any]) -> NDArray[np.float64]:
    """For each row, the sum over the words that it is a part of."""
    of_parts = of_words.repeat(np.diff(composition.indptr))
    return np.bincount(composition.indices, of_parts, composition.shape[1]).astype(np.float64)
