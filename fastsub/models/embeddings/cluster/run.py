"""One rank's training loop. All ranks train the same segments in rounds, and sum their changes."""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from fastsub._checks import all_finite
from fastsub.distributed.communicator import Communicator
from fastsub.distributed.exchange import Exchange, Floats, Indices, Numbers
from fastsub.models.embeddings.cluster.shares import OutputSample, merge_shares
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.ngram_index import sum_over_words
from fastsub.models.embeddings.run import Flag, Position, Run, interrupts_held
from fastsub.models.embeddings.settings import Settings
from fastsub.text.corpus import Corpus

SEGMENTS_PER_ROUND = 32  # a word that recurs in a round travels once, but its copies drift apart
SEGMENTS_PER_THREAD = 4  # threads wait for each other at the end of a round
MIN_ROUNDS = 32  # in an epoch; with fewer, frequent words learn too little
_N_TALLIES = 4  # the numbers that travel before the sample of output rows


class ClusterRun(Run):
    def __init__(
        self,
        matrices: Matrices,
        corpus: Corpus,
        settings: Settings,
        position: Position,
        n_threads: int,
        world: Communicator,
    ) -> None:
        position.seed = world.values(position.seed)[0]
        super().__init__(matrices, corpus, settings, position, n_threads)
        self._world, self._exchange = world, Exchange(world, matrices.inputs, self.plan.n_workers)
        wanted = max(
            SEGMENTS_PER_ROUND, SEGMENTS_PER_THREAD * max(world.values(self.plan.n_workers))
        )
        self._segments_per_round = max(1, min(wanted, self.plan.n_segments // MIN_ROUNDS))
        self._sample = OutputSample(matrices, self.plan.sampling.noise, world.rank, world.size)
        self._is_stopping = False
        self.read_clock()

    def read_clock(self) -> None:
        self._time = self._world.values(time.monotonic())[0]

    def clock(self) -> float:
        """Rank 0's, at the last exchange, so that all ranks agree when a checkpoint is due."""
        return self._time

    def train(
        self,
        verbose: bool = False,
        after_call: Callable[[Run], None] | None = None,
        after_epoch: Callable[[], bool] = lambda: False,
    ) -> None:
        def stops_anywhere() -> bool:
            return any(self._world.values(after_epoch()))

        # Ranks hear Ctrl-C at different moments, so each only passes it on with its next round.
        # The idle threads of BLAS would spin on the cores that train.
        with interrupts_held() as self._interrupted, threadpool_limits(1, "blas"):
            super().train(verbose and self._world.is_root, after_call, stops_anywhere)

    def _advance(self, order: NDArray[np.int64], stop: Flag) -> float:
        position, plan = self.position, self.plan
        segments = order[position.n_segments :][: self._segments_per_round]
        rates, (rows, uses) = self._rates(len(segments)), self._rows_used(segments)

        def train() -> Numbers:
            tallies = self.kernel.train_segments(
                len(position.losses), segments, rates, plan.n_workers
            )
            now = time.monotonic() if self._world.is_root else 0
            sums = tallies["loss"].sum(), tallies["n_pairs"].sum(), self._interrupted[0], now
            return np.append(sums, self._sample.local_rows())

        def weigh(sums: Numbers) -> tuple[Floats, Floats]:
            outputs = sums[_N_TALLIES:].reshape(-1, self.matrices.inputs.shape[1])
            if not all_finite(outputs):
                raise self._diverged()
            return merge_shares(outputs, rates[0] * self.settings.n_slots * uses, self._world.size)

        earlier = self._exchange.run_round(rows, train, weigh)
        position.n_segments += len(segments)
        self._take_in(earlier)
        if self._is_stopping or position.n_segments == plan.n_segments:
            self.settle()
        loss = self._end_call()
        if self._is_stopping:
            raise KeyboardInterrupt
        return loss

    def _rows_used(self, segments: Indices) -> tuple[Indices, Numbers]:
        """The input rows that these segments may change, and how often each should be trained."""
        size, corpus_rows = self.position.segment_size, self.plan.corpus_rows
        ids = np.concatenate([self.corpus._ids[segment * size :][:size] for segment in segments])
        # As unsigned numbers, the ends of sentences are past every word too.
        counts = np.bincount(np.minimum(ids.view(np.uint32), len(corpus_rows)))[: len(corpus_rows)]
        used = np.flatnonzero(counts)
        rows = corpus_rows[used].astype(np.int64)
        uses = counts[used] * self.plan.sampling.centre[rows]
        if self.matrices.composition is None:
            return rows, uses
        uses = sum_over_words(self.matrices.composition[rows], uses)
        uses *= self.settings.architecture.part_rate_scale
        return np.flatnonzero(uses), uses[uses > 0]

    def _take_in(self, sums: Numbers | None) -> None:
        if sums is not None:
            loss, n_pairs, n_interrupted, self._time = sums[:_N_TALLIES].tolist()
            self._is_stopping |= n_interrupted > 0
            self._add_losses(np.array([loss]), int(n_pairs))

    def settle(self) -> None:
        """Waits for the last round, after which all ranks agree on weights and position."""
        self._take_in(self._exchange.merge())
