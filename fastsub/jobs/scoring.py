"""The step that asks models about a batch's texts."""

import hashlib
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub._threads import map_in_threads, worker_thread_count
from fastsub.inference.head import Doubles, Head
from fastsub.inference.multi import MultiPredictor
from fastsub.inference.predictor import Predictor
from fastsub.io.tables.batches import Batch
from fastsub.io.tables.layout import Layout
from fastsub.jobs.route import Route

_PROBABILITIES_A_BATCH = 1 << 20


class Scores(NamedTuple):
    chosen: NDArray[Any]  # as `Kind.choose` gives it
    probabilities: Doubles  # it may have no columns, unless they were asked for


class Scorer:
    """It gives a list of `Scores`, one for each model."""

    def __init__(self, *models: Predictor, needs_probabilities: bool = True) -> None:
        self._models = models
        self._together = MultiPredictor({str(n): model for n, model in enumerate(models)})
        self._shifts = None if needs_probabilities else models[0]._head.logit_shifts

    def __call__(self, batch: Batch, n_before: int) -> list[Scores]:
        first = self._models[0]
        texts = _packed(batch, first)
        if self._shifts is not None:
            chosen = first._table.compiled.predict(texts, self._shifts, 1)
            return [Scores(chosen, np.empty((len(chosen), 0)))]
        pairs = zip(self._models, self._together._probabilities(texts, 1), strict=True)
        return [Scores(model._head.kind.choose(rows), rows) for model, rows in pairs]

    def route(self, layout: Layout, batch_size: int | None, n_threads: int | None) -> Route:
        """With batches that suit the models. Threads default to the fewest that any allows."""
        limits = (model.n_threads if n_threads is None else n_threads for model in self._models)
        size = 1 + _PROBABILITIES_A_BATCH // sum(len(model.classes_) for model in self._models)
        return Route(layout, batch_size, min(map(worker_thread_count, limits)), size)

    def digests(self, n_threads: int) -> list[str]:
        """Of the models as saved, and so the same in any process."""
        return list(map_in_threads(_digest, self._models, n_threads))


def class_number(head: Head, label: Any, asker: str) -> int:
    """The label may be spelt as text, and as fastText spells it."""
    head.kind.check_has_classes(asker)
    classes = head.classes.tolist()
    for names in classes, list(map(str, classes)), [f"{head.label_prefix}{c}" for c in classes]:
        if label in names:
            return int(names.index(label))
    raise ValueError(
        f"{asker} names {label!r:.40}, and the model's classes are "
        f"{', '.join(map(repr, classes[:30]))}{', ...' * (len(classes) > 30)}"
    )


def _packed(batch: Batch, model: Predictor) -> native.RawTexts:
    texts, rules = batch.texts, model.tokenizer._rules
    if isinstance(texts, native.Records):
        return texts.with_rules(rules)
    if isinstance(texts, list):
        return native.Texts(texts, rules)
    return native.ArrowReader([texts]).take(rules, len(texts), sys.maxsize)


def _digest(model: Predictor) -> str:
    digest = hashlib.sha256()
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
