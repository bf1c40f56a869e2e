"""The window part: ReLU units on the vectors of three words in a row, pooled over the text."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsub._native.kernels import ROW_ALIGNMENT, WindowTrainer, aligned_zeros
from fastsub.inference.table import Block, Floats, Table
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.parts.base import Job, Schedule, in_runs
from fastsub.models.classifier.parts.words import Words
from fastsub.models.classifier.pool import StoppablePool
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Indices
from fastsub.text.features import Features

N_MEMBERS, N_UNITS = 2, 32  # averaged, they beat one that is as wide as both; wider gains nothing
BATCH_SIZE, RATE = 32, 0.006
TOTAL_DECAY, MAX_DECAY = 200, 0.5  # spread over the steps, so that more texts are held back less
WORD_DROPOUT, UNIT_DROPOUT = 0.15, 0.3
INPUT_LENGTH = 6.0
SCHEDULE = Schedule(usual=6, least_texts=16_000, most_tokens=3_000_000)

_WORDS_AT_ONCE = 8192


class Network(NamedTuple):
    """Views of one array of weights, laid out as `fs_window` has them."""

    weights: Floats
    S: Floats
    Y: Floats

    @classmethod
    def zeros(cls, dim: int, n_units: int, n_classes: int) -> "Network":
        n_projecting, n_pooled = (dim + 1) * 3 * n_units, 2 * n_units + ROW_ALIGNMENT
        weights = aligned_zeros((n_projecting + n_classes * n_pooled,), np.float32)
        S, Y = np.split(weights, [n_projecting])
        return cls(weights, S.reshape(dim + 1, -1), Y.reshape(n_classes, -1))


class WindowPart:
    name = "window"
    usual_weight = 0.3
    weighs_classes = True
    is_sharded = False

    def __init__(self, task: Task, words: Words) -> None:
        self._task, self._words = task, words
        self._centre = words.used.matrix.mean(axis=0)
        self._examples = task.dataset.encode(Features("words", words.used._vocabulary))
        self._embeddings = self._inputs(words.used.matrix)

    def _inputs(self, vectors: Floats) -> Floats:
        """Centred, and all of one length."""
        centred = vectors - self._centre
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        inputs: Floats = centred * (INPUT_LENGTH / np.where(lengths > 0, lengths, 1))
        return inputs

    def jobs(self, rows: Indices, rng: np.random.Generator) -> list[Job]:
        return [partial(self._train, rows, seeded) for seeded in rng.spawn(N_MEMBERS)]

    def _start(self, rows: Indices, rng: np.random.Generator) -> Network:
        dim, n_classes = self._embeddings.shape[1], self._task.n_outputs
        _, S, Y = network = Network.zeros(dim, N_UNITS, n_classes)
        S[:dim] = rng.uniform(-0.04, 0.04, S[:dim].shape)
        Y[:, : 2 * N_UNITS] = rng.uniform(-0.1, 0.1, (n_classes, 2 * N_UNITS))
        Y[:, 2 * N_UNITS] = self._task.prior_logits(rows, self._task.balanced_weights)
        return network

    def _train(self, rows: Indices, rng: np.random.Generator, pool: StoppablePool) -> Network:
        network, n_batches = self._start(rows, rng), -(-len(rows) // BATCH_SIZE)
        task, epochs = self._task, SCHEDULE.epochs(self._task, rows)
        trainer = WindowTrainer(
            isa_rank(),
            network.weights,
            embeddings=self._embeddings,
            lengths=self._examples.lengths,
            n_classes=self._task.n_outputs,
            n_units=N_UNITS,
            batch_size=BATCH_SIZE,
            word_dropout=WORD_DROPOUT,
            unit_dropout=UNIT_DROPOUT,
            decay=min(MAX_DECAY, TOTAL_DECAY / (epochs * n_batches)),
        )
        rates = np.linspace(RATE, 0, epochs * n_batches, endpoint=False).reshape(epochs, -1)
        for epoch_rates in rates:
            batches = np.array_split(rng.permutation(rows), n_batches)
            steps = zip(epoch_rates, rng.integers(1 << 63, size=n_batches), strict=True)
            for run, places in in_runs(task, batches):
                words, weights = self._examples.take(run), task.balanced_weights[run]
                trainer.load(words, task.targets.take(run), task.kind.link.has_sigmoids, weights)
                for batch in places:
                    pool.check_cancelled()
                    trainer.step(batch, *next(steps))
        return network

    def fold(self, results: Sequence[Network], is_final: bool) -> Table:
        """Averaging the logits of several networks is one network with all of their units."""
        S = np.hstack([np.hsplit(network.S, 3)[i] for i in range(3) for network in results])
        Y = np.array([network.Y.T for network in results]) / np.float32(len(results))
        output_layer = np.vstack([*Y[:, :N_UNITS], *Y[:, N_UNITS : 2 * N_UNITS]])
        vectors = self._words.of_table(is_final)
        rows = np.tile(S[-1], (1 + len(vectors), 1))
        for start in range(0, len(vectors), _WORDS_AT_ONCE):
            inputs = self._inputs(vectors.matrix[start : start + _WORDS_AT_ONCE])
            rows[1 + start : 1 + start + len(inputs)] += inputs @ S[:-1]
        block = Block(
            Features("words", vectors._vocabulary),
            "window",
            rows,
            np.ascontiguousarray(output_layer),
        )
        return Table([block.rounded(np.int8)], Y[:, 2 * N_UNITS].sum(axis=0))

    def release(self) -> None:
        del self._examples, self._embeddings
