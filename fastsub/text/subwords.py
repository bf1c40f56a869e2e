"""Vectors for words that no vocabulary holds, from their character n-grams."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._limits import MAX_FASTTEXT_NGRAM, MAX_VECTOR_DIM
from fastsub._native import text as native
from fastsub.io.container import Container
from fastsub.io.mapped import check_mapped
from fastsub.text.vocabulary import Vocabulary

Words = Vocabulary | Iterable[str]


def check_lengths(lengths: Any) -> tuple[int, int]:
    """The fewest and the most characters in an n-gram."""
    if not isinstance(lengths, (tuple, list)) or len(lengths) != 2:
        raise ValueError(f"subwords must be two n-gram lengths, such as (3, 6), not {lengths!r}")
    shortest = check_integer("the length of the shortest n-gram", lengths[0], 1, MAX_FASTTEXT_NGRAM)
    longest = check_integer("the length of the longest", lengths[1], shortest, MAX_FASTTEXT_NGRAM)
    return shortest, longest


def ngram_hashes(
    words: Words, lengths: tuple[int, int]
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """fastText's hashes of the n-grams of "<word>": word `i` has those from `offsets[i]` on.

    An n-gram that a word has twice is listed twice.
    """
    packed = _packed(words)
    return native.ngram_hashes(packed.utf8, packed.offsets, *check_lengths(lengths))


def count_ngrams(words: Vocabulary, lengths: tuple[int, int]) -> int:
    """How many `ngram_hashes` would list, found without listing them."""
    shortest, longest = lengths
    continuation_bytes = np.flatnonzero(words.utf8 >> 6 == 0b10)
    bracketed = np.diff(words.offsets - continuation_bytes.searchsorted(words.offsets)) + 2
    total = sum(int(np.maximum(bracketed - n + 1, 0).sum()) for n in range(shortest, longest + 1))
    return total - 2 * len(words) * (shortest == 1)  # a bracket alone is no n-gram


@dataclass(frozen=True, eq=False)
class Subwords:
    """Rows for character n-grams.

    The n-gram whose hash is `hashes[i]` has the row `rows[i]`, which others may share. Any other
    n-gram is unknown. Without the two, as in fastText, an n-gram's row is `hash % len(matrix)`.
    """

    lengths: tuple[int, int]
    matrix: NDArray[np.float32]
    hashes: NDArray[np.uint32] | None = None  # rising
    rows: NDArray[np.int32] | None = None

    def __post_init__(self) -> None:
        """Checks all that C relies on."""
        check_lengths(self.lengths)
        hashes, rows, n_rows = self.hashes, self.rows, len(self.matrix)
        check_integer("the dimension", self.dim, 1, MAX_VECTOR_DIM)
        if hashes is None or rows is None:
            fits = hashes is None and rows is None and n_rows > 0
        else:
            fits = len(hashes) == len(rows) and bool(
                np.all(hashes[:-1] < hashes[1:]) and np.all((rows >= 0) & (rows < n_rows))
            )
        if not fits:
            raise ValueError("its n-grams do not fit their rows")

    def __reduce__(self) -> tuple[Any, ...]:
        check_mapped(self.matrix)
        return type(self), (self.lengths, self.matrix, self.hashes, self.rows)

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    @cached_property
    def compiled(self) -> native.Subwords:
        return native.Subwords(*self.lengths, self.matrix, self.hashes, self.rows)

    def vectors(self, words: Words) -> NDArray[np.float32]:
        """For each word, the mean of the rows of its known n-grams, or zeros if it has none."""
        return self.vectors_and_counts(words)[0]

    def vectors_and_counts(self, words: Words) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """And how many n-grams each is the mean of."""
        packed = _packed(words)
        return self.compiled.vectors(packed.utf8, packed.offsets)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any] | None] = {
            "ngram_lengths": np.array(self.lengths, np.int32),
            "ngram_matrix": self.matrix,
            "ngram_hashes": self.hashes,
            "ngram_rows": self.rows,
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_container(cls, container: Container) -> "Subwords | None":
        """None if the file has no sub-words."""
        if "ngram_lengths" not in container:
            return None
        shortest, longest = container.read("ngram_lengths", np.int32, 2).tolist()
        matrix = container.read_or_map("ngram_matrix", np.float32, None, None)
        if "ngram_hashes" not in container:
            return cls((shortest, longest), matrix)
        hashes = container.read("ngram_hashes", np.uint32, None)
        return cls(
            (shortest, longest), matrix, hashes, container.read("ngram_rows", np.int32, None)
        )


def _packed(words: Words) -> Vocabulary:
    return words if isinstance(words, Vocabulary) else Vocabulary.from_words(words, "surrogatepass")
