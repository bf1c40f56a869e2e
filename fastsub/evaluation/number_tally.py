"""A regressor's answers, against the true scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.evaluation.tally import N_BINS, Columns, Mistake, Tally, token_pushes
from fastsub.inference.predictor import Predictor
from fastsub.targets.kind import Answer, Labels
from fastsub.targets.matrix import Doubles, Indices
from fastsub.targets.scores import Scores, pearson
from fastsub.text.tokenizer import Text


class NumberTally(Tally):
    answer, main_score = Answer.NUMBER, "rmse"

    def __init__(self, truth: Labels, classes: NDArray[Any], is_detailed: bool) -> None:
        super().__init__(truth, classes, is_detailed)
        self.true, self.predicted = Scores.numbers(truth), np.zeros(len(truth))

    def strata(self) -> Indices:
        return tenths(self.true)

    def add(self, model: Predictor, texts: Sequence[Text], rows: Indices) -> None:
        self.predicted[rows] = predicted = model.predict(texts)
        true = self.true[rows]
        errors = np.abs(predicted - true)

        def describe(i: int) -> Mistake:
            tokens = token_pushes(model, texts[i], np.ones(1))
            return Mistake(float(errors[i]), texts[i], float(true[i]), float(predicted[i]), tokens)

        if self._is_detailed:
            self._keep_worst(errors, errors > 0, describe)

    def scores(self) -> dict[str, float]:
        true, predicted = self.true, self.predicted
        shifted = true - true[0]  # so that equal scores are exactly their mean
        errors, deviations = self.errors, np.abs(shifted - shifted.mean())
        rmse, baseline = _root_mean_square(errors), _root_mean_square(deviations)
        ratio = rmse / baseline if baseline else np.nan
        return {
            "pearson": pearson(true, predicted),
            "spearman": pearson(ranks(true), ranks(predicted)),
            "r2": 1 - ratio * ratio,
            "mae": float(errors.mean()),
            "rmse": rmse,
            "baseline_mae": float(deviations.mean()),
            "baseline_rmse": baseline,
        }

    @property
    def errors(self) -> Doubles:
        return np.abs(self.predicted - self.true)

    @property
    def doubts(self) -> Doubles:
        return self.errors

    def results(self, rows: Indices) -> Columns:
        true, predicted = self.true[rows], self.predicted[rows]
        columns = {"true": true, "predicted": predicted, "error": predicted - true}
        return {name: values.tolist() for name, values in columns.items()}


def tenths(values: Doubles) -> Indices:
    """Which tenth of the values each is in, from the lowest. Equal ones are in the same."""
    return (ranks(values) * N_BINS / len(values)).astype(np.int64)


def ranks(values: Doubles) -> Doubles:
    """From a half. Equal values share the mean of theirs."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[places])


def _root_mean_square(sizes: Doubles) -> float:
    """The squares of tiny numbers would vanish, if they were not scaled first."""
    largest = sizes.max() or 1
    return float(largest * np.sqrt(np.mean((sizes / largest) ** 2)))
