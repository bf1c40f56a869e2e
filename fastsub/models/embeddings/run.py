"""The training loop, which regains control from C every second or two."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite
from fastsub._progress import log_epoch, progress_bar
from fastsub._threads import run_openmp
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.plan import choose_segment_size, make_plan
from fastsub.models.embeddings.settings import Settings
from fastsub.text.corpus import Corpus

FINAL_RATE_SHARE = 1e-4
SECONDS_PER_CALL = 2  # threads wait for each other at its end, so it should hold many segments
DIVERGED_LOSS = 20  # times the loss of untrained matrices
_BYTES_PER_CALL = 1 << 27

Flag = NDArray[np.uint8]

_BAR = "{desc} {percentage:3.0f}%|{bar}| {rate_fmt}{postfix}, {elapsed} gone, {remaining} left"


@dataclass
class Position:
    """How far a run has come. With the matrices, it is all that resuming needs."""

    seed: int
    segment_size: int  # kept, so that a run can be resumed after the default has changed
    losses: list[float] = field(default_factory=list)  # of finished epochs; NaN if one had no pair
    n_segments: int = 0  # this and the rest are of the unfinished epoch
    loss: float = 0.0
    n_pairs: int = 0

    @classmethod
    def at_start(cls, settings: Settings, seed: int) -> "Position":
        return cls(seed, choose_segment_size(settings))


def reported_losses(losses: list[float], settings: Settings) -> list[float]:
    """Subsampling may leave an epoch no pair. It changes no weight, so the loss before stands."""
    score = settings.first_score
    reported = [math.log1p(math.exp(-score)) + settings.negative * math.log1p(math.exp(score))]
    for loss in losses:
        reported.append(reported[-1] if math.isnan(loss) else loss)
    return reported[1:]


class Run:
    def __init__(
        self,
        matrices: Matrices,
        corpus: Corpus,
        settings: Settings,
        position: Position,
        n_threads: int,
    ) -> None:
        self.matrices, self.corpus, self.settings, self.position = (
            matrices,
            corpus,
            settings,
            position,
        )
        plan = make_plan(
            matrices, corpus, settings, position.seed, position.segment_size, n_threads
        )
        self.plan, self.kernel, self._segments_per_call = plan, plan.kernel, plan.n_workers

    def clock(self) -> float:
        return time.monotonic()

    def start_rows(self, first: int = 0) -> None:
        n_rows = len(self.matrices.inputs)
        step = max(
            1, _BYTES_PER_CALL // (self.matrices.inputs[0].nbytes + self.matrices.outputs[0].nbytes)
        )
        start_rows = partial(
            self.kernel.start_rows, self.settings.first_score, n_threads=self.plan.n_workers
        )
        for start in range(first, n_rows, step):
            run_openmp(partial(start_rows, first=start, last=min(start + step, n_rows)))

    def train(
        self,
        verbose: bool = False,
        after_call: Callable[["Run"], None] | None = None,
        after_epoch: Callable[[], bool] = lambda: False,
    ) -> None:
        """Runs the epochs that are left, or until `after_epoch` returns True."""
        position, epochs = self.position, self.settings.epochs
        total = epochs * self.corpus.n_tokens
        options = {"total": total, "initial": total * self._done(0), "bar_format": _BAR}
        shown = reported_losses([*position.losses, math.nan], self.settings)[-1]
        with progress_bar(verbose, "training", "words", unit_scale=True, **options) as bar:
            while (epoch := len(position.losses)) < epochs:
                order = np.random.default_rng([position.seed, epoch]).permutation(
                    self.plan.n_segments
                )
                bar.set_description_str(f"epoch {epoch + 1}/{epochs}", refresh=False)
                while len(position.losses) == epoch:
                    with interrupts_held() as stop:
                        loss = self._advance(order, stop)
                    self.corpus._check_file()  # before its work is saved or returned
                    if not math.isnan(loss):
                        shown = loss
                    bar.set_postfix_str(f"loss {shown:.4f}", refresh=False)
                    bar.update(int(total * self._done(0)) - bar.n)
                    if after_call:
                        after_call(self)
                log_epoch(epoch + 1, epochs, shown)
                if after_epoch():
                    break
        self.check_finite()

    def _done(self, more_segments: NDArray[np.int64] | int) -> NDArray[np.float64]:
        """The share of the run that is done after some more segments."""
        segments = (
            len(self.position.losses) * self.plan.n_segments
            + self.position.n_segments
            + more_segments
        )
        return np.divide(segments, self.settings.epochs * self.plan.n_segments)

    def _advance(self, order: NDArray[np.int64], stop: Flag) -> float:
        """Trains some segments, and returns the epoch's mean loss so far."""
        position = self.position
        segments = order[position.n_segments :][: self._segments_per_call]
        started = time.perf_counter()
        train = partial(
            self.kernel.train_segments,
            epoch=len(position.losses),
            segments=segments,
            rates=self._rates(len(segments)),
            n_threads=self.plan.n_workers,
            stop=stop,
        )
        with ThreadPoolExecutor(1) as other:  # this thread stays free to handle signals
            try:
                tallies = other.submit(train).result()
            finally:
                stop[0] = True
        growth = min(4, SECONDS_PER_CALL / (time.perf_counter() - started))
        self._segments_per_call = max(self.plan.n_workers, int(len(segments) * growth))
        self._add_losses(tallies["loss"], int(tallies["n_pairs"].sum()))
        position.n_segments += len(tallies)
        return self._end_call()

    def _rates(self, n_segments: int) -> NDArray[np.float32]:
        """Before each of the next segments, and after the last."""
        decay = np.maximum(1 - self._done(np.arange(n_segments + 1)), FINAL_RATE_SHARE)
        return (self.settings.learning_rate * decay).astype(np.float32)

    def _add_losses(self, losses: NDArray[np.float64], n_pairs: int) -> None:
        untrained_loss = n_pairs * (1 + self.settings.negative) * math.log(2)
        if not losses.sum() <= DIVERGED_LOSS * untrained_loss:
            raise self._diverged()
        # Added one by one, so that the sum does not depend on how the calls fell.
        self.position.loss = float(np.cumsum([self.position.loss, *losses])[-1])
        self.position.n_pairs += n_pairs

    def _end_call(self) -> float:
        """Returns the epoch's mean loss so far, and starts the next epoch if this one is done."""
        position = self.position
        loss = position.loss / position.n_pairs if position.n_pairs else math.nan
        if position.n_segments == self.plan.n_segments:
            position.losses.append(loss)
            position.n_segments, position.loss, position.n_pairs = 0, 0.0, 0
        return loss

    def check_finite(self) -> None:
        if not all_finite(self.matrices.inputs):
            raise self._diverged()

    def _diverged(self) -> ValueError:
        return ValueError(
            f"training diverged at learning_rate={self.settings.learning_rate:g}; try a lower one"
        )


@contextmanager
def interrupts_held() -> Iterator[Flag]:
    """Ctrl-C sets the flag, and is raised at the end, where the position and the matrices agree."""
    handler, flag = signal.getsignal(signal.SIGINT), np.zeros(1, np.uint8)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield flag
        return
    caught = []

    def hold(*arguments: Any) -> None:
        caught.append(arguments)
        flag[0] = True

    signal.signal(signal.SIGINT, hold)
    try:
        yield flag
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        handler(*caught[0])
