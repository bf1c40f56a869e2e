"""Scoring classifiers of texts: on a test set, or by cross-validation."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fastsub._checks import RandomState, check_integer, check_label_lengths, draw_seed
from fastsub._limits import MAX_FOLDS
from fastsub.evaluation.report import Report
from fastsub.evaluation.tally import Tally
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.metrics import _label_lists
from fastsub.text.tokenizer import Text, iterate_texts

N_MISTAKES = 20


def score_classifier(
    model: Predictor, texts: Iterable[Text], labels: Sequence[Any]
) -> dict[str, float]:
    """Accuracy, macro F1 and, if the labels include positive and negative, SemEval's F1.

    Of a multi-label model, the accuracy is that of whole lists, and there is a micro F1 too.
    Labels are compared as text, ignoring letter case, since that is how files hold them.
    """
    return _tally(model, texts, labels, 0).scores()


def classifier_report(model: Any, texts: Iterable[Text], labels: Sequence[Any]) -> Report:
    """Where a `Predictor` or a fitted classifier fails. Labels are as for `score_classifier`."""
    return Report(_tally(model, texts, labels, N_MISTAKES))


def cross_validate(
    model: Any,
    texts: Iterable[Text],
    labels: Sequence[Any],
    folds: int = 5,
    *,
    random_state: RandomState = None,
) -> Report:
    """A report on all the texts, each judged by a copy of `model` that was fitted to other folds.

    Every fold gets its share of each class. `model` itself is left as it is.
    """
    from sklearn.base import clone

    if not hasattr(model, "explain") or not hasattr(model, "fit"):
        raise TypeError(f"model must be one of fastsub's classifiers of texts, not {model!r:.60}")
    texts, lists = _check_lengths(texts, labels)
    check_integer("folds", folds, 2, min(MAX_FOLDS, max(2, len(texts))))
    is_multilabel = _label_lists(labels) is not None
    given = lists if is_multilabel else [label for (label,) in lists]
    shuffled = np.random.default_rng(draw_seed(random_state)).permutation(len(texts)).tolist()
    by_label = sorted(shuffled, key=lambda i: sorted(map(str, lists[i])))
    fold_of = np.argsort(by_label) % folds
    tally = None
    for fold in range(folds):
        held, rest = np.flatnonzero(fold_of == fold), np.flatnonzero(fold_of != fold)
        fitted = clone(model).fit([texts[i] for i in rest], [given[i] for i in rest])
        # Only now, when `fit` has said what is wrong with any label.
        tally = tally or Tally(
            np.unique([x for own in lists for x in own]), is_multilabel, N_MISTAKES
        )
        tally.add(fitted.predictor_, [texts[i] for i in held], [lists[i] for i in held])
    assert tally
    return Report(tally)


def _tally(model: Any, texts: Iterable[Text], labels: Sequence[Any], n_mistakes: int) -> Tally:
    predictor = as_predictor(model)
    tally = Tally(predictor.classes_, predictor._head.is_multilabel, n_mistakes)
    tally.add(predictor, *_check_lengths(texts, labels))
    return tally


def _check_lengths(texts: Iterable[Text], labels: Any) -> tuple[list[Text], list[list[Any]]]:
    texts, lists = list(iterate_texts(texts)), _label_lists(labels) or [[x] for x in labels]
    check_label_lengths(label for own in lists for label in own)
    if len(texts) != len(lists) or not texts:
        raise ValueError(f"there are {len(texts):,} texts, but {len(lists):,} labels")
    return texts, lists
