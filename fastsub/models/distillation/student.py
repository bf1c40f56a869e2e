"""Fits the student, and measures its agreement with the teacher."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from fastsub._threads import thread_count
from fastsub.evaluation.folds import held_out_folds
from fastsub.models.classifier import TextClassifier, TextRegressor
from fastsub.targets.classes import Classes
from fastsub.targets.kind import ClassWeight, Kind, Labels
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.matrix import Indices
from fastsub.targets.scores import Scores, pearson
from fastsub.text.copies import originals_of
from fastsub.vectors import WordVectors

LABELLED_WEIGHT = 2.0  # beside a text that the teacher labelled
HELD_SHARE, MOST_HELD = 0.1, 2000  # of the texts, to measure the agreement by
NEGLIGIBLE_SHARE = 0.02  # of the texts: too few to train again for

Student = TextClassifier | TextRegressor


@dataclass
class StudentMaker:
    vectors: WordVectors | None
    class_weight: ClassWeight
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        thread_count(self.settings["n_threads"])
        self.new(Classes)._check_params()

    def new(self, kind: type[Kind]) -> Student:
        if kind is not Scores:
            choices: dict[str, Any] = {
                "class_weight": self.class_weight,
                "multi_label": kind is LabelLists,
            }
            return TextClassifier(self.vectors, **self.settings | choices)
        if self.class_weight is not None:
            raise ValueError("the student learns scores, so it takes no `class_weight`")
        return TextRegressor(self.vectors, **self.settings)

    def fit(self, texts: list[str], labels: Labels, weights: Any = None) -> Student:
        return self.new(labels.kind).fit(texts, cast(Any, labels), weights)


def fit_student(
    maker: StudentMaker,
    taught: list[str],
    known: list[str],
    labels: Labels,
    choices: Labels | None,
    rng: np.random.Generator,
) -> Student:
    """The labels are those of `taught`, and then of `known`. `choices` are a `Teacher`'s."""
    texts, outputs = taught + known, labels.kind.of(labels)
    weights = np.repeat([1, LABELLED_WEIGHT], [len(taught), len(known)])
    strata = outputs.strata(outputs.encode(labels))[: len(taught)]
    held = next(held_out_folds(strata, originals_of(taught), HELD_SHARE, MOST_HELD, rng))
    without_held = weights.copy()
    without_held[held] = 0
    student = maker.fit(texts, labels, without_held)
    agreement = _agreement(student, texts, labels if choices is None else choices, held)
    if len(held) > NEGLIGIBLE_SHARE * len(texts):
        student = maker.fit(texts, labels, weights)
    student.agreement_ = agreement
    return student


def _agreement(student: Student, texts: list[str], labels: Labels, held: Indices) -> float:
    if not len(held):
        return np.nan
    predictor, truth = student.predictor_, labels.take(held)
    chosen = predictor._choose([texts[i] for i in held])
    if labels.kind is Scores:
        return pearson(Scores.numbers(truth), chosen)
    return float(predictor._head.kind.are_right(chosen, truth).mean())
