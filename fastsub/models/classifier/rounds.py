"""Trains every part in every round: once on all the texts, and once without each held-out fold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastsub._progress import log, progress_bar
from fastsub.inference.table import Floats
from fastsub.models.classifier.parts.base import Job, Part, Task
from fastsub.models.classifier.pool import stoppable_pool
from fastsub.models.supervised.dataset import Rows
from fastsub.models.supervised.splits import stratified_folds

ENOUGH_HELD = 1000  # texts; with fewer, another fold is held out
MAX_ROUNDS = 10
MAX_HELD, MAX_HELD_LOGITS = 20_000, 1 << 22  # more would only slow the blend
NEGLIGIBLE_SHARE = 0.03  # of the texts: not worth training again for


class Round(NamedTuple):
    training: Rows
    held: Rows


class Trained(NamedTuple):
    part: Part
    results: list[Any]  # of its jobs in the last round
    held_logits: Floats  # in the order of the rounds


def plan_rounds(task: Task, fraction: float, rng: np.random.Generator) -> list[Round]:
    """The last one gives the final model, and holds out any validation texts."""
    targets, n_training = task.targets, task.dataset.n_training
    room = max(ENOUGH_HELD, min(MAX_HELD, MAX_HELD_LOGITS // len(targets.classes)))
    rows = np.flatnonzero(task.weights[:n_training])
    validation = n_training + np.sort(rng.permutation(len(task.dataset) - n_training)[:room])
    rounds, n_held = [], len(validation)
    for fold in stratified_folds(targets.strata()[rows], fraction, MAX_ROUNDS, rng):
        if n_held < ENOUGH_HELD and len(held := np.sort(rng.permutation(rows[fold])[:room])):
            rounds.append(Round(np.setdiff1d(rows, held, assume_unique=True), held))
            n_held += len(held)
    if len(rounds) == 1 and len(rounds[0].held) < NEGLIGIBLE_SHARE * len(rows):
        return [Round(rounds[0].training, np.append(rounds[0].held, validation))]
    return [*rounds, Round(rows, validation)]


def train_parts(
    task: Task,
    parts: Sequence[Part],
    rounds: Sequence[Round],
    rng: np.random.Generator,
    n_threads: int,
    verbose: bool,
) -> list[Trained]:
    """Every job has its own seed, so the result is the same on any number of threads."""

    def run(job: Job) -> Any:
        return job(pulse)

    logits: list[list[Floats]] = [[] for _ in parts]
    final: list[list[Any]] = [[] for _ in parts]
    rngs = rng.spawn(len(parts))
    steps = [(i, own) for own in rounds for i in range(len(parts))]
    with (
        stoppable_pool(n_threads) as (pool, pulse),
        progress_bar(
            verbose, " and ".join(part.name for part in parts), "fits", total=len(steps)
        ) as bar,
    ):
        pending = [pool.map(run, parts[i].jobs(own.training, rngs[i])) for i, own in steps]
        for (i, own), results in zip(steps, pending, strict=True):
            final[i] = list(results)
            logits[i].append(_held_logits(task, parts[i], final[i], own.held))
            log.info("trained the %s part on %d texts", parts[i].name, len(own.training))
            bar.update()
    for part in parts:
        part.release()
    return list(map(Trained, parts, final, map(np.vstack, logits)))


def _held_logits(task: Task, part: Part, results: list[Any], rows: Rows) -> Floats:
    if not len(rows):
        return np.empty((0, len(task.targets.classes)), np.float32)
    table = part.fold(results, is_final=False)
    batches = map(task.dataset.texts, task.dataset.tokens.batches(rows))
    logits = [table.compiled.predict(own, "logits", 1) for own in batches]
    return np.vstack(logits, dtype=np.float32)
