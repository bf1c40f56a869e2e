"""The sub-space part: NLSE's model, with negation. Its rate falls to 0, so it holds nothing out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fastsub.inference.table import Table
from fastsub.kernels.arrays import TrainingSet
from fastsub.models.classifier.folding import fold
from fastsub.models.classifier.parts.base import Job, Schedule, in_runs
from fastsub.models.classifier.parts.words import Words
from fastsub.models.classifier.pool import StoppablePool
from fastsub.models.classifier.subspace import Subspace, Weights
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.conditioning import choose_scales
from fastsub.models.supervised.dataset import Indices
from fastsub.models.supervised.lexicon import Lexicon
from fastsub.models.supervised.negation import find_scopes
from fastsub.text.features import Features

N_MEMBERS, N_UNITS, RATE = 2, 20, 0.015
SCHEDULE = Schedule(usual=12, least_texts=12_000, most_tokens=2_000_000)
NEGATORS = "english"

_TEXTS_A_RATE = 256


class SubspacePart:
    name = "subspace"
    usual_weight = 0.25
    weighs_classes = True
    is_sharded = False

    def __init__(self, task: Task, words: Words) -> None:
        self._task, self._words = task, words
        lexicon, self._examples = Lexicon.encode(words.used, task.dataset, negators=NEGATORS)
        norm = lexicon.typical_norm(self._examples, len(task.dataset))
        self._scales = choose_scales(self._examples, norm, "mean")
        self._embeddings = lexicon.rows
        self._embeddings *= np.float32(self._scales.embedding)
        self._lexicon = replace(lexicon, rows=lexicon.rows[:0].copy())

    def _data(self, rows: Indices) -> TrainingSet:
        examples, task = self._examples.take(rows), self._task
        return TrainingSet(
            embeddings=self._embeddings,
            ids=examples.ids,
            offsets=examples.offsets,
            targets=task.targets.take(rows),
            weights=task.balanced_weights[rows],
            pool_scales=(self._scales.pool / np.maximum(examples.lengths, 1)).astype(np.float32),
            has_bias=True,
            first_trained=len(self._embeddings),
            has_sigmoids=task.kind.link.has_sigmoids,
        )

    def jobs(self, rows: Indices, rng: np.random.Generator) -> list[Job]:
        return [partial(self._train, rows, seeded) for seeded in rng.spawn(N_MEMBERS)]

    def _train(self, rows: Indices, rng: np.random.Generator, pool: StoppablePool) -> Weights:
        n_classes = self._task.n_outputs
        model = Subspace.start(
            self._data(rows[:1]), N_UNITS, n_classes, (rows, rows[:0]), RATE, rng
        )
        model.classes[:, -1] = self._task.prior_logits(rows, self._task.balanced_weights)
        epochs = SCHEDULE.epochs(self._task, rows)
        order = np.concatenate([model.draw_order() for _ in range(epochs)])
        starts = range(0, len(order), _TEXTS_A_RATE)
        rates = (RATE * (1 - start / len(order)) for start in starts)
        for run, places in in_runs(self._task, np.split(order, starts[1:])):
            model = replace(model, data=self._data(run))  # with the same weights
            for batch in places:
                model.descend(batch, next(rates), pool.check_cancelled)
        return model.weights()

    def fold(self, results: Sequence[Weights], is_final: bool) -> Table:
        vectors = self._words.of_table(is_final)
        features = Features("words", vectors._vocabulary)
        if self._lexicon.features.scopes is not None:
            scopes = find_scopes(NEGATORS, vectors._vocabulary, vectors.tokenizer)
            features = replace(features, scopes=scopes)
        lexicon = replace(self._lexicon, vectors=vectors, features=features)
        return fold(results, lexicon, self._scales, "mean", None)[1]

    def release(self) -> None:
        del self._examples, self._embeddings
