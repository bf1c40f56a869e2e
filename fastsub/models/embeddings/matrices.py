"""A model's words, and its two matrices of weights."""

import mmap
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsub._machine import usable_memory
from fastsub.io.container import Arrays, Container, Scalar
from fastsub.io.mapped import check_mapped
from fastsub.kernels.arrays import padded_width
from fastsub.models.embeddings.ngram_index import NgramIndex
from fastsub.models.embeddings.settings import Settings
from fastsub.models.embeddings.word_counts import WordCounts
from fastsub.text.corpus import Corpus
from fastsub.text.tokenizer import Tokenizer, restore_tokenizer
from fastsub.vectors import WordVectors

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Outputs = NDArray[np.floating[Any]]

ALL_SLOTS = slice(None)
_ROWS_AT_ONCE = 4096


@dataclass
class Matrices:
    """`inputs` is (V, width), and `outputs` is (V, slots, width). N-grams add input rows.

    While they are trained, both are padded with zeros to a multiple of 16 values a row.
    The outputs are in float16, unless they were loaded from a file that has them in float32.
    """

    words: WordCounts
    tokenizer: Tokenizer
    inputs: NDArray[np.float32]
    outputs: Outputs
    slots: slice = field(default_factory=lambda: ALL_SLOTS)  # of the model's; a rank has some only
    ngrams: NgramIndex | None = None

    @classmethod
    def for_words(
        cls,
        words: WordCounts,
        tokenizer: Tokenizer,
        settings: Settings,
        slots: slice = ALL_SLOTS,
        earlier: "Matrices | None" = None,
    ) -> "Matrices":
        """Untouched matrices. The words of any `earlier` ones must come first."""
        ngrams = None
        if earlier and earlier.ngrams:
            ngrams = earlier.ngrams.grown_for(words.vocabulary)
        elif settings.subwords:
            ngrams = NgramIndex.for_words(words.vocabulary, settings.subwords)
        inputs, outputs = _zeros(
            n_words=len(words.counts),
            n_inputs=ngrams.n_rows if ngrams else len(words.counts),
            n_slots=len(range(settings.n_slots)[slots]),
            width=padded_width(settings.dim),
            bytes_in_use=earlier.n_bytes if earlier else 0,
        )
        return cls(words, tokenizer, inputs, outputs, slots, ngrams)

    @classmethod
    def for_corpus(cls, corpus: Corpus, settings: Settings, slots: slice = ALL_SLOTS) -> "Matrices":
        """Untouched matrices for the words that reach `min_count`."""
        words = WordCounts().with_corpus(corpus, settings.min_count)
        if not len(words.counts):
            raise ValueError(
                f"no word occurs min_count={settings.min_count} times (the commonest occurs "
                f"{corpus.counts[0]}); lower min_count, or use more text"
            )
        return cls.for_words(words, corpus.tokenizer, settings, slots)

    def __getstate__(self) -> dict[str, Any]:
        check_mapped(self.inputs, self.outputs)
        return vars(self)

    @property
    def n_bytes(self) -> int:
        return self.inputs.nbytes + self.outputs.nbytes

    @cached_property
    def composition(self) -> "csr_array | None":
        """Each word's weight for each input row. None without sub-words."""
        return self.ngrams.composition(self.words.vocabulary) if self.ngrams else None

    def check_whole(self) -> None:
        if self.slots != ALL_SLOTS:
            raise ValueError(
                "this rank holds only part of the model; save its vectors_, or give fit a "
                "checkpoint, which loads as the whole model"
            )

    def copy_weights(self, source: "Matrices") -> None:
        check_mapped(source.inputs, source.outputs)
        n_words, width = len(source.outputs), source.inputs.shape[1]
        self.inputs[:n_words, :width] = source.inputs[:n_words]
        self.outputs[:n_words] = source.outputs
        of_ngrams = source.inputs[n_words:]
        self.inputs[len(self.outputs) :][: len(of_ngrams), :width] = of_ngrams

    def drop_padding(self, dim: int) -> None:
        """Closes up the input rows where they lie, so that the vectors need no second matrix."""
        n_rows = len(self.inputs)
        closed = self.inputs.reshape(-1)[: n_rows * dim].reshape(n_rows, dim)
        for start in range(0, n_rows, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            closed[rows] = self.inputs[rows, :dim].copy()
        self.inputs = closed

    def vectors(self, dim: int) -> WordVectors:
        return self._vectors_of(np.ascontiguousarray(self.inputs[:, :dim]))

    def snapshot(self, dim: int) -> WordVectors:
        """Vectors that further training leaves alone."""
        return self._vectors_of(self.inputs[:, :dim].copy())

    def _vectors_of(self, inputs: NDArray[np.float32]) -> WordVectors:
        if self.ngrams is None:
            return WordVectors._from_parts(self.words.vocabulary, inputs, self.tokenizer)
        subwords = self.ngrams.subwords(inputs)  # first, since it checks the rows
        assert self.composition is not None
        matrix = self.composition @ inputs
        vectors = WordVectors._from_parts(self.words.vocabulary, matrix, self.tokenizer)
        return vectors._with_subwords(subwords)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: Arrays = {"inputs": self.inputs, "outputs": self.outputs}
        ngrams = self.ngrams.to_arrays() if self.ngrams else {}
        return {**arrays, **self.words.to_arrays(), **ngrams}

    @classmethod
    def from_container(cls, container: Container, settings: Settings) -> "Matrices":
        words, lengths = WordCounts.from_container(container), settings.subwords
        n_words, width = len(words.counts), padded_width(settings.dim)
        inputs = container.read_or_map("inputs", np.float32, None if lengths else n_words, None)
        container.verify()  # the vectors may be a copy of these
        matrices = cls(
            words,
            restore_tokenizer(container.params["tokenizer"]),
            inputs=inputs,
            outputs=container.read_or_map(
                "outputs", type_of_outputs(container), n_words, settings.n_slots, width
            ),
            ngrams=lengths and NgramIndex.from_container(container, lengths, n_words, len(inputs)),
        )
        if matrices.inputs.shape[1] not in (settings.dim, width):
            raise ValueError("its matrices are damaged")
        return matrices


def type_of_outputs(container: Container) -> type[np.floating[Any]]:
    return np.float32 if container.holds("outputs", np.float32) else np.float16


def _zeros(
    *, n_words: int, n_inputs: int, n_slots: int, width: int, bytes_in_use: int
) -> tuple[NDArray[np.float32], NDArray[np.float16]]:
    needed = width * (4 * n_inputs + 2 * n_words * n_slots) + bytes_in_use

    def refusal(reason: str) -> MemoryError:
        return MemoryError(
            f"the matrices for {n_words:,} words need {_size(needed)}, and {reason}; raise "
            "min_count, or lower dim or window"
        )

    if needed > usable_memory():
        raise refusal(f"there is {_size(usable_memory())} of memory")
    try:
        inputs = _huge_zeros(np.float32, n_inputs, width)
        return inputs, _huge_zeros(np.float16, n_words, n_slots, width)
    except OSError as error:  # only the system knows how much of such a limit is left
        raise refusal("the system refuses that much memory (see ulimit -v and -d)") from error


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.1f} MB"


def _huge_zeros(dtype: type[Scalar], *shape: int) -> NDArray[Scalar]:
    """Training reads rows at random, so with small pages nearly every row would miss the TLB."""
    memory = mmap.mmap(-1, np.dtype(dtype).itemsize * int(np.prod(shape)), mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # only Linux has them, and not every Linux
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype).reshape(shape)
