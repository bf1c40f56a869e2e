"""The n-gram part for many classes with many short texts: one softmax, with weights of low rank.

An SVM a class would read every text once for every 16 classes, and give each n-gram a weight for
most of them. Here a feature has a short row, which one layer turns into all the logits. The blocks
are those of `ngrams.py`, but that a word's weight is in the same row as the sum of its n-grams.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsub._native.kernels import LOW_RANK_STRIP, ROW_ALIGNMENT, LowRankTrainer, aligned_zeros
from fastsub.inference.compression import quantized
from fastsub.inference.table import Block, Floats, Table
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.parts.base import Job
from fastsub.models.classifier.parts.ngram_texts import Limits, NgramTexts
from fastsub.models.classifier.pool import StoppablePool
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Indices

# With less to learn from, the SVMs are as accurate, and quick and small enough.
LEAST_CLASSES, LEAST_TEXTS_A_CLASS, LEAST_LOGITS = 33, 100, 4_000_000
MOST_MEAN_TOKENS = 64  # on long texts with noisy labels, the SVMs are more accurate

LIMITS = Limits(term_words=1 << 14, pairs=1 << 16, summed_words=1 << 19, ngrams=1 << 18)
CLASSES_A_STRIP, MAX_STRIPS = 256, 4  # in 8 bits, a strip of a row is one cache line

RATE = 3
KEPT_SHARE, LEAST_KEPT_TOKENS = 0.35, 3  # of a text, in each step
STEPS, LEAST_EPOCHS, MOST_EPOCHS = 2_000_000, 3, 24


class Settings(NamedTuple):
    """`fs_low_rank` describes them."""

    margin: float = 20
    class_rate: float = 0.0012
    damping: float = 1
    term_value: float = 0.35
    word_value: float = 3


SETTINGS = Settings()


class LowRankPart:
    name = "ngrams"
    usual_weight = 0.33
    weighs_classes = False  # they were trained against each other
    is_sharded = False

    @staticmethod
    def suits(task: Task) -> bool:
        n_classes, n_texts = task.kind.n_rivals, task.dataset.n_training
        least_texts = max(LEAST_LOGITS / n_classes, LEAST_TEXTS_A_CLASS * n_classes)
        are_short = task.dataset.tokens.offsets[n_texts] <= MOST_MEAN_TOKENS * n_texts
        return n_classes >= LEAST_CLASSES and n_texts >= least_texts and bool(are_short)

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self._task, self._texts = task, NgramTexts.of(task.dataset, LIMITS, rng)
        self._width = LOW_RANK_STRIP * min(MAX_STRIPS, -(-task.n_outputs // CLASSES_A_STRIP))
        shares = LEAST_KEPT_TOKENS / task.dataset.tokens.lengths.clip(1)
        self._kept_shares = shares.clip(KEPT_SHARE, 1).astype(np.float32)

    def jobs(self, rows: Indices, rng: np.random.Generator) -> list[Job]:
        return [partial(self._train, rows, rng.spawn(1)[0])]

    def _start(self, rows: Indices, rng: np.random.Generator) -> list[Floats]:
        """The rows of the terms, of the groups and of the classes, as `fs_low_rank` has them."""
        n_classes, n_words = self._task.n_outputs, len(self._texts.features[1].vocabulary)
        terms, groups, ngrams = self._texts.frequencies(rows)
        sizes = len(terms.idf), len(groups.idf), n_classes + -n_classes % ROW_ALIGNMENT
        of_terms, of_groups, of_classes = arrays = [
            aligned_zeros((size, self._width), np.float32) for size in sizes
        ]
        of_terms[:, -1], of_groups[:, -1] = terms.idf, np.append(groups.idf[:n_words], ngrams.idf)
        directions = rng.normal(size=(n_classes, self._width - 2))
        of_classes[:n_classes, :-2] = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        return arrays

    def _train(self, rows: Indices, rng: np.random.Generator, pool: StoppablePool) -> Table:
        task, texts, arrays = self._task, self._texts, self._start(rows, rng)
        trainer = LowRankTrainer(
            isa_rank(),
            *arrays,
            n_classes=task.n_outputs,
            n_words=len(texts.features[1].vocabulary),
            group_ngrams=texts.group_ngrams,
            targets=task.targets,
            text_weights=task.balanced_weights,
            kept_shares=self._kept_shares,
            settings=SETTINGS,
        )
        epochs = min(MOST_EPOCHS, max(LEAST_EPOCHS, round(STEPS / len(rows))))
        for n_left in range(epochs, 0, -1):
            first, last = RATE * n_left / epochs, RATE * (n_left - 1) / epochs
            rates = np.linspace(first, last, len(rows), endpoint=False, dtype=np.float32)
            key = int(rng.integers(1 << 63))
            for batch, groups in texts.ngram_groups.runs(rng.permutation(rows)):
                pool.check_cancelled()
                trainer.run(batch, texts.terms.take(batch), groups, rates, key)
                rates = rates[len(batch) :]
        return self._table(*arrays)

    def _table(self, of_terms: Floats, of_groups: Floats, of_classes: Floats) -> Table:
        n_classes, n_words = self._task.n_outputs, len(self._texts.features[1].vocabulary)
        summed = self._texts.by_group(of_groups[n_words:])
        summed[1 : 1 + n_words] += of_groups[:n_words]
        output_layer, blocks = of_classes[:n_classes, :-2].T.copy(), []
        each_rows = np.pad(of_terms, [(1, 0), (0, 0)]), summed
        for features, rows in zip(self._texts.features, each_rows, strict=True):
            rows[:, -2] = rows[:, -1]  # the squared length takes the place of AdaGrad's sum
            blocks.append(Block(features, "unit length", rows[:, :-1], output_layer))
        # The first block's words are the model's.
        return Table([quantized(block) for block in blocks[::-1]], np.zeros(n_classes, np.float32))

    def fold(self, results: Sequence[Table], is_final: bool) -> Table:
        return results[0]

    def release(self) -> None:
        del self._texts
