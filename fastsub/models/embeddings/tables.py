"""A model's words, and its two tables of weights."""

import mmap
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._machine import usable_memory
from fastsub.io.container import Arrays, Container
from fastsub.kernels.arrays import padded_width
from fastsub.models.embeddings.settings import Settings
from fastsub.text.corpus import Corpus
from fastsub.text.tokenizer import Tokenizer, restore_tokenizer, with_rules_of
from fastsub.text.vocabulary import Vocabulary
from fastsub.vectors import WordVectors

ALL_SLOTS = slice(None)
_ROWS_AT_ONCE = 4096


@dataclass
class Tables:
    """`inputs` is (V, width), and `outputs` is (V, slots, width).

    While they are trained, both are padded with zeros to a whole number of cache lines a row.
    """

    vocabulary: Vocabulary
    tokenizer: Tokenizer
    counts: NDArray[np.int64]
    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    slots: slice = field(default_factory=lambda: ALL_SLOTS)  # of the model's; a rank has some only

    @classmethod
    def for_corpus(cls, corpus: Corpus, settings: Settings, slots: slice = ALL_SLOTS) -> "Tables":
        """Untouched tables for the words that reach `min_count`."""
        n_words = n_frequent_words(corpus, settings.min_count)
        if not n_words:
            raise ValueError(
                f"no word occurs min_count={settings.min_count} times (the commonest occurs "
                f"{corpus.counts[0]}); lower min_count, or use more text"
            )
        vocabulary, counts = corpus._vocabulary.first(n_words), corpus.counts[:n_words].copy()
        return cls(
            vocabulary, corpus.tokenizer, counts, *_allocate(n_words, settings, slots), slots
        )

    @classmethod
    def for_words(
        cls, counts: dict[str, int], tokenizer: Tokenizer, settings: Settings
    ) -> "Tables":
        values = np.array(list(counts.values()), np.int64)
        return cls(
            Vocabulary.from_words(counts), tokenizer, values, *_allocate(len(counts), settings)
        )

    def grown_for(self, corpus: Corpus, settings: Settings) -> "Tables":
        """Untouched tables for these words, and after them the corpus's frequent new ones."""
        if with_rules_of(corpus.tokenizer, self.tokenizer) != self.tokenizer:
            raise ValueError(f"the corpus has {corpus.tokenizer}, but the model {self.tokenizer}")
        if self.outputs.shape[1:] != (settings.n_slots, padded_width(settings.dim)):
            raise ValueError("dim and window cannot change between calls of partial_fit")
        rows = self.vocabulary.ids_of(corpus._vocabulary)
        new = np.flatnonzero(rows[: n_frequent_words(corpus, settings.min_count)] < 0)
        counts = np.concatenate([self.counts, corpus.counts[new]])
        counts[rows[rows >= 0]] += corpus.counts[rows >= 0]
        words = self.vocabulary.words + [corpus._vocabulary[i] for i in new.tolist()]
        tables = _allocate(len(words), settings, bytes_in_use=self.n_bytes)
        return Tables(Vocabulary.from_words(words), self.tokenizer, counts, *tables)

    @property
    def n_bytes(self) -> int:
        return self.inputs.nbytes + self.outputs.nbytes

    def check_whole(self) -> None:
        if self.slots != ALL_SLOTS:
            raise ValueError(
                "this rank holds only part of the model; save its vectors_, or give fit a "
                "checkpoint, which loads as the whole model"
            )

    def copy_weights(self, source: "Tables") -> None:
        n_words, width = source.inputs.shape
        self.inputs[:n_words, :width], self.outputs[:n_words] = source.inputs, source.outputs

    def drop_padding(self, dim: int) -> None:
        """Closes up the input rows where they lie, so that the vectors need no second table."""
        n_words = len(self.inputs)
        closed = self.inputs.reshape(-1)[: n_words * dim].reshape(n_words, dim)
        for start in range(0, n_words, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            closed[rows] = self.inputs[rows, :dim].copy()
        self.inputs = closed

    def vectors(self, dim: int) -> WordVectors:
        matrix = np.ascontiguousarray(self.inputs[:, :dim])
        return WordVectors._from_parts(self.vocabulary, matrix, self.tokenizer)

    def snapshot(self, dim: int) -> WordVectors:
        """Vectors that further training leaves alone."""
        return WordVectors._from_parts(self.vocabulary, self.inputs[:, :dim].copy(), self.tokenizer)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: Arrays = {"counts": self.counts, "inputs": self.inputs, "outputs": self.outputs}
        return {**arrays, **self.vocabulary.to_arrays()}

    @classmethod
    def from_container(cls, container: Container, settings: Settings) -> "Tables":
        vocabulary = Vocabulary.from_container(container)
        n_words, width = len(vocabulary), padded_width(settings.dim)
        tables = cls(
            vocabulary,
            restore_tokenizer(container.params["tokenizer"]),
            container.read("counts", np.int64, n_words),
            container.map("inputs", np.float32, n_words, None),
            container.map("outputs", np.float32, n_words, settings.n_slots, width),
        )
        if tables.inputs.shape[1] not in (settings.dim, width) or tables.counts.min() < 1:
            raise ValueError("its tables are damaged")
        return tables


def n_frequent_words(corpus: Corpus, min_count: int) -> int:
    return int(np.count_nonzero(corpus.counts >= min_count))


def _allocate(
    n_words: int, settings: Settings, slots: slice = ALL_SLOTS, bytes_in_use: int = 0
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    width, n_slots = padded_width(settings.dim), len(range(settings.n_slots)[slots])
    needed = 4 * n_words * width * (1 + n_slots) + bytes_in_use

    def refusal(reason: str) -> MemoryError:
        return MemoryError(
            f"the tables for {n_words:,} words need {_size(needed)}, and {reason}; raise "
            "min_count, or lower dim or window"
        )

    if needed > usable_memory():
        raise refusal(f"there is {_size(usable_memory())} of memory")
    try:
        return _huge_zeros(n_words, width), _huge_zeros(n_words, n_slots, width)
    except OSError as error:  # only the system knows how much of such a limit is left
        raise refusal("the system refuses that much memory (see ulimit -v and -d)") from error


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.1f} MB"


def _huge_zeros(*shape: int) -> NDArray[np.float32]:
    """Training reads rows at random, so with small pages nearly every row would miss the TLB."""
    memory = mmap.mmap(-1, 4 * int(np.prod(shape)), mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # only Linux has them, and not every Linux
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.float32).reshape(shape)
