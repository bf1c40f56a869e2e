"""Scoring classifiers and regressors of texts: on a test set, by folds, or against each other."""

from collections.abc import Callable, Iterable, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsub._checks import RandomState, check_integer, draw_seed
from fastsub._limits import MAX_FOLDS
from fastsub.evaluation.class_comparison import ClassComparison
from fastsub.evaluation.class_report import ClassReport
from fastsub.evaluation.class_tallies import ClassListTally, OneClassTally
from fastsub.evaluation.comparison import Comparison
from fastsub.evaluation.folds import deal_folds, join_groups, number_groups
from fastsub.evaluation.number_comparison import NumberComparison
from fastsub.evaluation.number_report import NumberReport
from fastsub.evaluation.number_tally import NumberTally
from fastsub.evaluation.report import Report
from fastsub.evaluation.sample import Sample
from fastsub.evaluation.tally import Tally
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.targets import read_labels
from fastsub.targets.kind import Answer, Kind, Labels
from fastsub.targets.matrix import Indices
from fastsub.text.copies import originals_of
from fastsub.text.tokenizer import Text, iterate_texts

_TALLIES: dict[Answer, type[Tally]] = {
    Answer.CLASS: OneClassTally,
    Answer.CLASS_LIST: ClassListTally,
    Answer.NUMBER: NumberTally,
}
_REPORTS: dict[Answer, Callable[[Any, Sample, str], Report]] = {
    Answer.CLASS: ClassReport,
    Answer.CLASS_LIST: ClassReport,
    Answer.NUMBER: NumberReport,
}
_COMPARISONS: dict[Answer, Callable[..., Comparison]] = {
    Answer.CLASS: ClassComparison,
    Answer.CLASS_LIST: ClassComparison,
    Answer.NUMBER: NumberComparison,
}


def score_classifier(
    model: Predictor, texts: Iterable[Text], labels: Sequence[Any]
) -> dict[str, float]:
    """Scores a classifier's predictions against the true labels.

    Parameters
    ----------
    model : Predictor, or a fitted classifier of texts
        What is scored. A regressor is scored as by `score_regressor`.
    texts : iterable of texts
        Each is a string or a list of tokens.
    labels : array-like of shape (n_texts,) or (n_texts, n_classes)
        In a form that `TextClassifier.fit` takes. A label that equals no class is compared as
        text: whatever its letter case, Unicode form, surrounding spaces or final ".0".

    Returns
    -------
    dict of str to float
        "accuracy", which is of whole lists if the model is multi-label, and "macro_f1", over the
        classes that some text has or is given. Then "micro_f1" if it is multi-label, or else
        "semeval_f1" if the labels include both "positive" and "negative". If some labels are none
        of the model's classes, they are misses, and "unknown_labels" counts them. Against votes or
        probabilities, those scores are against the majority, and "cross_entropy" and "agreement"
        are against the shares.

    Raises
    ------
    ValueError
        If no label is one of the model's classes.
    """
    return _tally(as_predictor(model), texts, labels, is_detailed=False)[0].scores()


def score_regressor(model: Any, texts: Iterable[Text], scores: ArrayLike) -> dict[str, float]:
    """Scores a regressor's predictions against the true scores.

    Parameters
    ----------
    model : Predictor, or a fitted TextRegressor
        What is scored. A classifier is scored as by `score_classifier`.
    texts : iterable of texts
        Each is a string or a list of tokens.
    scores : array-like of shape (n_texts,)
        Finite numbers.

    Returns
    -------
    dict of str to float
        The correlations "pearson" and "spearman"; "r2"; the mean absolute error "mae" and the root
        mean squared error "rmse"; and "baseline_mae" and "baseline_rmse", the errors of always
        answering the mean of `scores`. The first three are NaN if all of `scores` are the same,
        and the correlations are if all the predictions are.
    """
    return _tally(as_predictor(model), texts, scores, is_detailed=False)[0].scores()


def classifier_report(
    model: Any, texts: Iterable[Text], labels: Sequence[Any], *, groups: ArrayLike | None = None
) -> Report:
    """Finds where a classifier fails on some labelled texts.

    Parameters
    ----------
    model, texts, labels
        As for `score_classifier`.
    groups : array-like of shape (n_texts,), optional
        Texts of one group, such as an author, are resampled together for the intervals, as copies
        always are.

    Returns
    -------
    Report
        Its scores, confusions, calibration and most confident mistakes.
    """
    return _report(model, texts, labels, groups)


def regressor_report(
    model: Any, texts: Iterable[Text], scores: ArrayLike, *, groups: ArrayLike | None = None
) -> Report:
    """Finds where a regressor fails on some scored texts.

    Parameters
    ----------
    model, texts, scores
        As for `score_regressor`.
    groups : array-like of shape (n_texts,), optional
        Texts of one group, such as an author, are resampled together for the intervals, as copies
        always are.

    Returns
    -------
    Report
        Its scores, calibration and worst misses. The page has a scatter plot too.
    """
    return _report(model, texts, scores, groups)


def cross_validate(
    model: Any,
    texts: Iterable[Text],
    labels: Sequence[Any],
    folds: int = 5,
    *,
    groups: ArrayLike | None = None,
    random_state: RandomState = None,
) -> Report:
    """Judges each text by a copy of a model that was fitted to the other folds.

    Copies of a text, such as its retweets, stay in one fold.

    Parameters
    ----------
    model : TextClassifier, TextRegressor, NLSEClassifier or LogLinearClassifier
        Only its parameters are used, and it is left as it is.
    texts : iterable of texts
        Each is a string or a list of tokens.
    labels : array-like of shape (n_texts,) or (n_texts, n_classes)
        In a form that the model's `fit` takes. A regressor's are its scores.
    folds : int, default=5
        From 2 to the number of texts, and at most 1,000. Each gets its share of each class, or of
        each tenth of the scores.
    groups : array-like of shape (n_texts,), optional
        Texts of one group, such as an author, stay in one fold too. Each fit is given its groups.
    random_state : int, numpy Generator or RandomState, optional
        Seeds the folds. The fits have the model's `random_state`.

    Returns
    -------
    Report
        One, on all the texts.

    Raises
    ------
    ValueError
        If there are fewer groups, or texts that are not copies, than folds.
    """
    from sklearn.base import clone

    if not hasattr(model, "_kind"):
        raise TypeError(
            f"model must be one of fastsub's classifiers or regressors of texts, not {model!r:.60}"
        )
    texts, truth = _read(texts, labels, model._kind())
    check_integer("folds", folds, 2, min(MAX_FOLDS, max(2, len(texts))))
    numbers, rng = number_groups(groups, len(texts)), np.random.default_rng(draw_seed(random_state))
    tally = _TALLIES[truth.kind.answer](truth, np.sort(truth.kind.of(truth).classes), True)
    joined = join_groups(originals_of(texts), numbers)
    fold_of = deal_folds(tally.strata(), joined, folds, rng)
    for fold in range(folds):
        held, rest = np.flatnonzero(fold_of == fold), np.flatnonzero(fold_of != fold)
        if len((taught := truth.take(rest)).names) == 1:
            raise ValueError(
                f"without one fold, the only label is {taught.names[0]!r:.60}; the others need "
                "texts in more than one group, that are not copies"
            )
        fitted = clone(model).fit(
            [texts[i] for i in rest], taught, groups=None if groups is None else numbers[rest]
        )
        tally.add(fitted.predictor_, [texts[i] for i in held], held)
    return _REPORTS[tally.answer](tally, Sample(texts, joined, fold_of), type(model).__name__)


def compare(
    old: Any,
    new: Any,
    texts: Iterable[Text],
    labels: Sequence[Any],
    *,
    groups: ArrayLike | None = None,
) -> Comparison:
    """Tells whether a new model is better than an old one, on texts that neither was trained on.

    Parameters
    ----------
    old, new : Predictor, or a fitted model of texts
        Two classifiers, whose classes may differ, or two regressors.
    texts, labels
        As for `score_classifier` or `score_regressor`.
    groups : array-like of shape (n_texts,), optional
        Texts of one group, such as an author, are resampled together for the intervals, as copies
        always are.

    Returns
    -------
    Comparison
        Each score's difference with its interval, a verdict, and the texts whose answers changed.

    Raises
    ------
    ValueError
        If one is a classifier and the other a regressor, or if the labels do not suit one.
    """
    models = {"old": as_predictor(old), "new": as_predictor(new)}
    check_comparable(*models.values())
    texts, labels, tallies = list(iterate_texts(texts)), _sized(labels), []
    for age, model in models.items():
        try:
            tallies.append(_tally(model, texts, labels, is_detailed=True)[0])
        except ValueError as error:
            raise ValueError(f"in scoring the {age} model: {error}") from error
    sample = Sample(texts, _joined_groups(texts, groups))
    title = f"{_name(new)}, against an old {_name(old).lower()}"
    return _COMPARISONS[tallies[1].answer](*tallies, sample, title)


def check_comparable(old: Predictor, new: Predictor) -> None:
    if old._head.kind.has_classes != new._head.kind.has_classes:
        raise ValueError(
            f"the old model is a {_name(old).lower()} and the new one a {_name(new).lower()}, so "
            "they have no score in common; compare two classifiers or two regressors"
        )


def _sized(labels: Any) -> Any:
    return labels if isinstance(labels, Sized) else list(labels)


def _read(texts: Iterable[Text], labels: Any, kind: type[Kind] | None) -> tuple[list[Text], Labels]:
    texts = list(iterate_texts(texts))
    truth = read_labels(_sized(labels), kind)
    if len(texts) != len(truth) or not texts:
        raise ValueError(f"there are {len(texts):,} texts, but {len(truth):,} labels")
    return texts, truth


def _joined_groups(texts: list[Text], groups: ArrayLike | None) -> Indices:
    return join_groups(originals_of(texts), number_groups(groups, len(texts)))


def _tally(
    model: Predictor, texts: Iterable[Text], labels: Any, *, is_detailed: bool
) -> tuple[Tally, list[Text]]:
    kind = model._head.kind
    texts, truth = _read(texts, labels, type(kind))
    tally = _TALLIES[kind.answer](truth, kind.classes, is_detailed)
    tally.add(model, texts, np.arange(len(texts)))
    return tally, texts


def _report(model: Any, texts: Iterable[Text], labels: Any, groups: ArrayLike | None) -> Report:
    tally, texts = _tally(as_predictor(model), texts, labels, is_detailed=True)
    sample = Sample(texts, _joined_groups(texts, groups))
    return _REPORTS[tally.answer](tally, sample, _name(model))


def _name(model: Any) -> str:
    kind = as_predictor(model)._head.kind
    return f"{'Classifier' if kind.has_classes else 'Regressor'} of {kind}"
