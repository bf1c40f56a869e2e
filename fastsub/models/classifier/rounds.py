"""Trains every part in every round: once without each held-out fold, and once on all the texts."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fastsub._progress import log, progress_bar
from fastsub._threads import map_in_threads
from fastsub.inference.table import Floats
from fastsub.models.classifier.blend import Judged
from fastsub.models.classifier.parts.base import Part
from fastsub.models.classifier.pool import stoppable_pool
from fastsub.models.classifier.task import ENOUGH_JUDGED, Task
from fastsub.models.supervised.dataset import Indices
from fastsub.text.features import Evidence

MAX_ROUNDS = 10


class Round(NamedTuple):
    training: Indices
    held: Indices


class Trained(NamedTuple):
    part: Part
    results: list[Any]  # of its jobs in the last round
    judged: Judged  # on the held-out texts, in the order of the rounds


def plan_rounds(task: Task, fraction: float, rng: np.random.Generator) -> list[Round]:
    """The last one gives the final model, and holds out any validation texts."""
    validation = np.sort(rng.permutation(task.validation)[: task.most_judged])
    rounds, n_held = [], task.n_distinct(validation)
    for held in islice(task.folds(fraction, task.most_judged, rng), MAX_ROUNDS):
        if n_held >= ENOUGH_JUDGED:
            break
        if len(held):
            judged = np.sort(rng.permutation(held)[: task.most_judged])  # one group may be more
            rounds.append(Round(np.delete(task.training, held), judged))
            n_held += task.n_distinct(judged)
    return [*rounds, Round(task.training, validation)]


def train_parts(
    task: Task,
    parts: Sequence[Part],
    rounds: Sequence[Round],
    rng: np.random.Generator,
    n_threads: int,
    verbose: bool,
) -> list[Trained]:
    """Every job has its seed, so the result is the same on any number of threads."""
    judged: list[list[tuple[Floats, Evidence]]] = [[] for _ in parts]
    final: list[list[Any]] = [[] for _ in parts]
    rngs = rng.spawn(len(parts))
    steps = [(i, *each) for each in rounds for i in range(len(parts))]
    title = " and ".join(part.name for part in parts)
    with (
        stoppable_pool(n_threads) as pool,
        progress_bar(verbose, title, "fits", total=len(steps)) as bar,
    ):
        jobs = (parts[i].jobs(training, rngs[i]) for i, training, _ in steps)
        started = (pool.map(lambda job: job(pool), each) for each in jobs)
        pending = started if any(part.is_sharded for part in parts) else iter(list(started))
        for i, training, held in steps:
            final[i].clear()  # before a round that waited its turn needs the room
            final[i] += next(pending)
            judged[i].append(_judge(task, parts[i], final[i], held))
            log.info("trained the %s part on %d texts", parts[i].name, len(training))
            bar.update()
    for part in parts:
        part.release()
    return list(map(Trained, parts, final, map(_joined, parts, judged)))


def _judge(task: Task, part: Part, results: list[Any], rows: Indices) -> tuple[Floats, Evidence]:
    """Runs a round's table on its held-out texts, just as prediction will."""
    if not len(rows):
        return np.empty((0, task.n_outputs), np.float32), Evidence.joined([])
    table, dataset = part.fold(results, is_final=False), task.dataset

    def predict(batch: Indices) -> Any:
        return table.compiled.predict(dataset.texts(batch), "logits", 1)

    logits = list(map_in_threads(predict, dataset.tokens.batches(rows), dataset.n_threads))
    rule = task.evidence_rule(by_share=True)
    evidence = [dataset.evidence(block.features, rows, rule) for block in table.blocks]
    return np.vstack(logits, dtype=np.float32), Evidence.of_all(evidence)


def _joined(part: Part, rounds: list[tuple[Floats, Evidence]]) -> Judged:
    logits, evidence = zip(*rounds, strict=True)
    return Judged(
        np.vstack(logits), Evidence.joined(evidence), part.usual_weight, part.weighs_classes
    )
