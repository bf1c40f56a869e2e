"""Counts a classifier's hits and misses a batch at a time, in memory that no batch outlives."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.predictor import Predictor
from fastsub.text.tokenizer import Text

N_BINS = 10

Flags = NDArray[np.bool_]
Doubles = NDArray[np.float64]


class Mistake(NamedTuple):
    certainty: float  # the probability that the model gave to its wrong decision
    text: Text
    true: list[Any]
    predicted: list[Any]
    # Each token as it was typed, after the space before it, and its push towards that decision.
    tokens: list[tuple[str, str, float]]


class Tally:
    def __init__(self, classes: NDArray[Any], is_multilabel: bool, n_mistakes: int) -> None:
        names = {str(label).lower(): label for label in classes.tolist()}
        self.classes, self._places = list(names.values()), {name: k for k, name in enumerate(names)}
        self.is_multilabel, self._n_mistakes = is_multilabel, n_mistakes
        self.hits, self.predicted, self.support = np.zeros((3, len(names)), np.int64)
        self.confusions: Counter[tuple[int, int]] = Counter()  # of a true class with another
        self.bins = np.zeros((3, N_BINS))  # by probability: how many, their sum, and how many true
        self.confidences: list[float] = []  # that each text's whole answer is right
        self.is_right: list[bool] = []
        self.mistakes: list[Mistake] = []

    def add(self, model: Predictor, texts: Sequence[Text], labels: Sequence[list[Any]]) -> None:
        """The model may lack some of the classes, or have one in two letter cases."""
        columns = np.array([self._place(label) for label in model.classes_.tolist()])
        for start in range(0, len(texts), model._batch_size):
            batch = slice(start, start + model._batch_size)
            true, own = self._indicators(labels[batch]), model.predict_proba(texts[batch])
            probabilities, given = np.zeros(true.shape), np.zeros_like(true)
            np.add.at(probabilities.T, columns, own.T)
            texts_given, classes_given = model._head.indicators(own).nonzero()
            given[texts_given, columns[classes_given]] = True
            self._count(true, given, probabilities)
            if self._n_mistakes:
                self._find_mistakes(model, columns, texts[batch], true, given, probabilities)

    def scores(self) -> dict[str, float]:
        sizes = self.support + self.predicted
        f1 = 2 * self.hits / np.maximum(sizes, 1)
        scores = {
            "accuracy": float(np.mean(self.is_right)),
            "macro_f1": float(f1.sum() / max(1, np.count_nonzero(sizes))),
        }
        polar = [self._places.get(name, -1) for name in ("positive", "negative")]
        if self.is_multilabel:
            scores["micro_f1"] = float(2 * self.hits.sum() / max(1, sizes.sum()))
        elif min(polar) >= 0 and self.support[polar].all():
            scores["semeval_f1"] = float(f1[polar].mean())
        return scores

    def _place(self, label: Any) -> int:
        place = self._places.get(str(label).lower())
        if place is None:
            raise ValueError(f"the model has no class {str(label)!r}; it has {self.classes[:20]}")
        return place

    def _indicators(self, labels: Sequence[list[Any]]) -> Flags:
        true = np.zeros((len(labels), len(self.classes)), bool)
        for row, own in zip(true, labels, strict=True):
            if len(own) != 1 and not self.is_multilabel:
                raise ValueError(f"a text has the labels {own!r:.60}, but the model gives just one")
            for label in own:
                row[self._place(label)] = True
        return true

    def _count(self, true: Flags, given: Flags, probabilities: Doubles) -> None:
        self.hits += (true & given).sum(axis=0)
        self.predicted += given.sum(axis=0)
        self.support += true.sum(axis=0)
        is_right = (true == given).all(axis=1)
        texts, missed = (true > given).nonzero()
        pairs, in_their_place = (given > true)[texts].nonzero()
        self.confusions.update(zip(missed[pairs].tolist(), in_their_place.tolist(), strict=True))
        if self.is_multilabel:
            confidences = np.where(given, probabilities, 1 - probabilities).prod(axis=1)
            stated, outcomes = probabilities.ravel(), true.ravel()
        else:
            confidences, likeliest = probabilities[given], probabilities.argmax(axis=1)
            stated, outcomes = probabilities.max(axis=1), true[np.arange(len(true)), likeliest]
        self.confidences += confidences.tolist()
        self.is_right += is_right.tolist()
        bins = np.minimum(stated * N_BINS, N_BINS - 1).astype(int)
        self.bins += [np.bincount(bins, values, N_BINS) for values in (None, stated, outcomes)]

    def _find_mistakes(
        self,
        model: Predictor,
        columns: NDArray[np.int64],
        texts: Sequence[Text],
        true: Flags,
        given: Flags,
        probabilities: Doubles,
    ) -> None:
        certainties = np.where(given > true, probabilities, -1)
        if self.is_multilabel:
            certainties = np.where(true > given, 1 - probabilities, certainties)
        worst, highest = certainties.argmax(axis=1), certainties.max(axis=1)
        rows = np.argsort(-highest, kind="stable")[: self._n_mistakes]
        for i in rows[highest[rows] >= 0]:
            direction = given[i].astype(float) - true[i]
            if self.is_multilabel:
                direction *= np.arange(len(direction)) == worst[i]
            pushes = model._explain(texts[i])[1] @ direction[columns]
            typed = zip(_as_typed(model, texts[i]), pushes.tolist(), strict=True)
            names = ([self.classes[k] for k in np.flatnonzero(row[i])] for row in (true, given))
            tokens = [(*token, push) for token, push in typed]
            self.mistakes.append(
                Mistake(float(highest[i]), texts[i], next(names), next(names), tokens)
            )
        self.mistakes.sort(key=lambda mistake: -mistake.certainty)
        del self.mistakes[self._n_mistakes :]


def _as_typed(model: Predictor, text: Text) -> list[tuple[str, str]]:
    """Each token, after whatever stands between it and the last."""
    if not isinstance(text, str):
        return [(" ", token) for token in text]
    spans = model.tokenizer.spans(text)
    ends = [0, *(end for _, end in spans)]
    return [
        (text[last:start], text[start:end]) for last, (start, end) in zip(ends, spans, strict=False)
    ]
