"""Keeps each text's truth and answer. Probabilities are met a batch at a time, and not kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.predictor import Predictor
from fastsub.targets.kind import Answer, Labels
from fastsub.targets.matrix import Doubles, Indices
from fastsub.text.tokenizer import Text

N_BINS = 10
N_MISTAKES = 20

Columns = dict[str, list[Any]]


class Mistake(NamedTuple):
    size: float  # the probability of the wrong decision, or the distance from the true score
    text: Text
    true: Any
    predicted: Any
    tokens: list[tuple[str, str, float]]  # the space before each, it as typed, and its push


class Tally(ABC):
    """Of one form of answer, against `truth`. `classes` are the outputs that the models may have.

    Only if it `is_detailed` does it find what a report needs beyond the scores.
    """

    answer: ClassVar[Answer]
    main_score: ClassVar[str]  # on which a comparison's verdict rests

    def __init__(self, truth: Labels, classes: NDArray[Any], is_detailed: bool) -> None:
        self.n_texts, self._is_detailed = len(truth), is_detailed
        self.mistakes: list[Mistake] = []

    @abstractmethod
    def strata(self) -> Indices:
        """The group within which each text is dealt to the folds."""

    @abstractmethod
    def add(self, model: Predictor, texts: Sequence[Text], rows: Indices) -> None:
        """`rows` are the places of these texts in the truth. Each is added once."""

    @abstractmethod
    def scores(self) -> dict[str, float]: ...

    @property
    @abstractmethod
    def errors(self) -> Doubles:
        """How wrong each text's answer is."""

    @property
    @abstractmethod
    def doubts(self) -> Doubles:
        """The higher, the likelier that a text's label is wrong."""

    @abstractmethod
    def results(self, rows: Indices) -> Columns:
        """The "true" and "predicted" answers of these texts, and what else is known of them."""

    def _keep_worst(
        self, sizes: Doubles, is_wrong: NDArray[np.bool_], describe: Callable[[int], Mistake]
    ) -> None:
        least = self.mistakes[-1].size if len(self.mistakes) == N_MISTAKES else -np.inf
        wrong = np.flatnonzero(is_wrong & (sizes > least))
        self.mistakes += map(describe, wrong[np.argsort(-sizes[wrong], kind="stable")[:N_MISTAKES]])
        self.mistakes.sort(key=lambda mistake: -mistake.size)
        del self.mistakes[N_MISTAKES:]


def token_pushes(model: Predictor, text: Text, direction: Doubles) -> list[tuple[str, str, float]]:
    """`direction` says how each column of the model's contributions counts towards a push."""
    pushes = (model._explain(text)[1] @ direction).tolist()
    return [(*typed, push) for typed, push in zip(_as_typed(model, text), pushes, strict=True)]


def _as_typed(model: Predictor, text: Text) -> list[tuple[str, str]]:
    """Each token, after whatever stands between it and the last."""
    if not isinstance(text, str):
        return [(" ", token) for token in text]
    spans = model.tokenizer.spans(text)
    ends = [0, *(end for _, end in spans)]
    return [
        (text[last:start], text[start:end]) for last, (start, end) in zip(ends, spans, strict=False)
    ]
