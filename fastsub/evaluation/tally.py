"""Counts a classifier's hits and misses a batch at a time, in memory that no batch outlives."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._labels import ClassIndex
from fastsub.inference.predictor import Predictor
from fastsub.metrics import _polar_classes
from fastsub.targets.counts import Counts
from fastsub.text.tokenizer import Text

N_BINS = 10
N_MISTAKES = 20
_FLAGS_AT_ONCE = 1 << 23

Doubles = NDArray[np.float64]


class Mistake(NamedTuple):
    certainty: float  # the probability that the model gave to its wrong decision
    text: Text
    true: list[Any]
    predicted: list[Any]
    # Each token as it was typed, after the space before it, and its push towards that decision.
    tokens: list[tuple[str, str, float]]


class Batch(NamedTuple):
    """`true` and `given` are each text's class or, if multi-label, whether it has each class."""

    model: Predictor
    columns: NDArray[np.int32]  # the place of each of the model's classes among all
    texts: Sequence[Text]
    probabilities: Doubles  # of the model's classes
    chosen: NDArray[Any]  # as `given`, among the model's classes
    true: NDArray[Any]
    given: NDArray[Any]


class Tally:
    """What the scores need. The `unknown` labels are classes that the model can never give."""

    def __init__(
        self, classes: list[Any], is_multilabel: bool, unknown: Sequence[Any] = ()
    ) -> None:
        self.classes, self.is_multilabel = [*classes, *unknown], is_multilabel
        self._index, self._n_known = ClassIndex(self.classes), len(classes)
        self.counts = Counts(*np.zeros((3, len(self.classes)), np.int64))
        self._is_right: list[NDArray[np.bool_]] = []

    @property
    def is_right(self) -> NDArray[np.bool_]:
        return np.concatenate(self._is_right)

    def add(self, model: Predictor, texts: Sequence[Text], labels: Sequence[Any]) -> None:
        """Takes a label a text or, if multi-label, a list. The model may lack some classes."""
        columns = self._places(model.classes_.tolist())
        size = min(model._batch_size, 1 + _FLAGS_AT_ONCE // len(self.classes))
        for start in range(0, len(texts), size):
            rows = slice(start, start + size)
            true, probabilities = self._truth(labels[rows]), model.predict_proba(texts[rows])
            chosen = model._head.kind.choose(probabilities)
            given = self._widened(chosen, columns) if self.is_multilabel else columns[chosen]
            self._count(Batch(model, columns, texts[rows], probabilities, chosen, true, given))

    def scores(self) -> dict[str, float]:
        counts, polar = self.counts, _polar_classes(self.classes)
        scores = {"accuracy": float(self.is_right.mean()), "macro_f1": counts.macro_f1(0.0)}
        if self.is_multilabel:
            scores["micro_f1"] = counts.micro_f1()
        elif polar and counts.support[polar].all():
            scores["semeval_f1"] = float(counts.f1()[polar].mean())
        if n_unknown := int(counts.support[self._n_known :].sum()):
            scores["unknown_labels"] = n_unknown
        return scores

    def _places(self, labels: Sequence[Any]) -> NDArray[np.int32]:
        return self._index.require(labels, "the model has no class {}")

    def _truth(self, labels: Sequence[Any]) -> NDArray[Any]:
        if not self.is_multilabel:
            return self._places(labels)
        true = np.zeros((len(labels), len(self.classes)), bool)
        texts = np.arange(len(labels)).repeat(list(map(len, labels)))
        true[texts, self._places(list(chain.from_iterable(labels)))] = True
        return true

    def _widened(self, table: NDArray[Any], columns: NDArray[np.int32]) -> NDArray[Any]:
        """With zeros for the classes that the model lacks."""
        wide = np.zeros((len(table), len(self.classes)), table.dtype)
        wide[:, columns] = table
        return wide

    def _count(self, batch: Batch) -> None:
        more = Counts.of(batch.true, batch.given, len(self.classes))
        self.counts = Counts(*np.add(self.counts, more))
        self._is_right.append((batch.true == batch.given).reshape(len(batch.true), -1).all(axis=1))


class DetailedTally(Tally):
    """What a report needs too."""

    def __init__(
        self, classes: list[Any], is_multilabel: bool, unknown: Sequence[Any] = ()
    ) -> None:
        super().__init__(classes, is_multilabel, unknown)
        self.confusions: Counter[tuple[int, int]] = Counter()  # of a true class with another
        self.bins = np.zeros((3, N_BINS))  # by probability: how many, their sum, and how many true
        self.confidences: list[Doubles] = []  # that each text's whole answer is right
        self.mistakes: list[Mistake] = []

    def _count(self, batch: Batch) -> None:
        super()._count(batch)
        (self._count_lists if self.is_multilabel else self._count_single_labels)(batch)
        self.mistakes.sort(key=lambda mistake: -mistake.certainty)
        del self.mistakes[N_MISTAKES:]

    def _count_single_labels(self, batch: Batch) -> None:
        _, columns, texts, probabilities, chosen, true, given = batch
        rows, likeliest = np.arange(len(texts)), probabilities.argmax(axis=1)
        is_wrong, confidences = true != given, probabilities[rows, chosen]
        self.confusions.update(zip(true[is_wrong].tolist(), given[is_wrong].tolist(), strict=True))
        self.confidences.append(confidences)
        self._calibrate(probabilities[rows, likeliest], columns[likeliest] == true)
        for i in _surest(confidences, is_wrong):
            direction = (columns == given[i]).astype(float) - (columns == true[i])
            self._add_mistake(batch, i, confidences[i], direction)

    def _count_lists(self, batch: Batch) -> None:
        true, given = batch.true, batch.given
        texts, missed = (true > given).nonzero()
        pairs, in_their_place = (given > true)[texts].nonzero()
        self.confusions.update(zip(missed[pairs].tolist(), in_their_place.tolist(), strict=True))
        probabilities = self._widened(batch.probabilities, batch.columns)
        self._calibrate(probabilities.ravel(), true.ravel())
        certainties = np.where(given, probabilities, 1 - probabilities)
        self.confidences.append(certainties.prod(axis=1))
        certainties[true == given] = -1
        worst, highest = certainties.argmax(axis=1), certainties.max(axis=1)
        for i in _surest(highest, highest >= 0):
            direction = (batch.columns == worst[i]) * (1.0 if given[i, worst[i]] else -1.0)
            self._add_mistake(batch, i, highest[i], direction)

    def _calibrate(self, stated: Doubles, outcomes: NDArray[np.bool_]) -> None:
        bins = np.minimum(stated * N_BINS, N_BINS - 1).astype(int)
        self.bins += [np.bincount(bins, values, N_BINS) for values in (None, stated, outcomes)]

    def _add_mistake(self, batch: Batch, i: int, certainty: float, direction: Doubles) -> None:
        """`direction` says how each of the model's logits counts towards the wrong decision."""
        model, text = batch.model, batch.texts[i]
        pushes = (model._explain(text)[1] @ direction).tolist()
        tokens = [
            (*typed, push) for typed, push in zip(_as_typed(model, text), pushes, strict=True)
        ]
        true, given = (
            [self.classes[k] for k in (np.flatnonzero(row) if self.is_multilabel else [row])]
            for row in (batch.true[i], batch.given[i])
        )
        self.mistakes.append(Mistake(float(certainty), text, true, given, tokens))


def _surest(certainties: Doubles, is_wrong: NDArray[np.bool_]) -> list[int]:
    wrong = np.flatnonzero(is_wrong)
    return list(wrong[np.argsort(-certainties[wrong], kind="stable")[:N_MISTAKES]])


def _as_typed(model: Predictor, text: Text) -> list[tuple[str, str]]:
    """Each token, after whatever stands between it and the last."""
    if not isinstance(text, str):
        return [(" ", token) for token in text]
    spans = model.tokenizer.spans(text)
    ends = [0, *(end for _, end in spans)]
    return [
        (text[last:start], text[start:end]) for last, (start, end) in zip(ends, spans, strict=False)
    ]
