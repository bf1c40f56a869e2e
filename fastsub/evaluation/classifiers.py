"""Scoring classifiers of texts: on a test set, or by cross-validation."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fastsub._checks import RandomState, check_integer, check_label_lengths, draw_seed
from fastsub._labels import ClassIndex, label_array
from fastsub._limits import MAX_CLASSES, MAX_FOLDS
from fastsub.evaluation.folds import deal_folds, join_groups, number_groups
from fastsub.evaluation.report import Report
from fastsub.evaluation.tally import DetailedTally, Tally
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.metrics import _label_lists
from fastsub.text.copies import originals_of
from fastsub.text.tokenizer import Text, iterate_texts

AnyTally = TypeVar("AnyTally", bound=Tally)


def score_classifier(
    model: Predictor, texts: Iterable[Text], labels: Sequence[Any]
) -> dict[str, float]:
    """Scores a classifier's predictions against the true labels.

    Parameters
    ----------
    model : Predictor, or a fitted classifier of texts
        What is scored.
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
        of the model's classes, they are misses, and "unknown_labels" counts them.

    Raises
    ------
    ValueError
        If no label is one of the model's classes.
    """
    return _tally(Tally, model, texts, labels).scores()


def classifier_report(model: Any, texts: Iterable[Text], labels: Sequence[Any]) -> Report:
    """Finds where a classifier fails on some labelled texts.

    Parameters
    ----------
    model, texts, labels
        As for `score_classifier`.

    Returns
    -------
    Report
        Its scores, confusions, calibration and most confident mistakes.
    """
    return Report(_tally(DetailedTally, model, texts, labels))


def cross_validate(
    model: Any,
    texts: Iterable[Text],
    labels: Sequence[Any],
    folds: int = 5,
    *,
    groups: ArrayLike | None = None,
    random_state: RandomState = None,
) -> Report:
    """Judges each text by a copy of a classifier that was fitted to the other folds.

    Copies of a text, such as its retweets, stay in one fold.

    Parameters
    ----------
    model : TextClassifier, NLSEClassifier or LogLinearClassifier
        Only its parameters are used, and it is left as it is.
    texts : iterable of texts
        Each is a string or a list of tokens.
    labels : array-like of shape (n_texts,) or (n_texts, n_classes)
        In a form that the model's `fit` takes.
    folds : int, default=5
        From 2 to the number of texts, and at most 1,000. Each gets its share of each class.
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

    if not hasattr(model, "explain") or not hasattr(model, "fit"):
        raise TypeError(f"model must be one of fastsub's classifiers of texts, not {model!r:.60}")
    texts, given, is_multilabel = _check_lengths(texts, labels)
    check_integer("folds", folds, 2, min(MAX_FOLDS, max(2, len(texts))))
    numbers, rng = number_groups(groups, len(texts)), np.random.default_rng(draw_seed(random_state))
    names = [str(sorted(map(str, label)) if is_multilabel else label) for label in given]
    # Numbered by their first texts, so that the folds do not depend on what classes are called.
    strata = number_groups(names, len(names))
    fold_of = deal_folds(strata, join_groups(originals_of(texts), numbers), folds, rng)
    tally = None
    for fold in range(folds):
        held, rest = np.flatnonzero(fold_of == fold), np.flatnonzero(fold_of != fold)
        if not is_multilabel and strata.any() and not np.ptp(strata[rest]):
            raise ValueError(
                f"without one fold, every text has the label {given[rest[0]]!r:.60}; the other "
                "classes need texts in more than one group, that are not copies"
            )
        training = [texts[i] for i in rest], [given[i] for i in rest]
        fitted = clone(model).fit(*training, groups=None if groups is None else numbers[rest])
        # Only now, when `fit` has said what is wrong with any label.
        tally = tally or DetailedTally(_classes_of(given, is_multilabel), is_multilabel)
        tally.add(fitted.predictor_, [texts[i] for i in held], [given[i] for i in held])
    assert tally
    return Report(tally)


def _classes_of(labels: list[Any], are_lists: bool) -> list[Any]:
    distinct = dict.fromkeys(chain.from_iterable(labels) if are_lists else labels)
    return list(np.unique(label_array(list(distinct))).tolist())


def _tally(kind: type[AnyTally], model: Any, texts: Iterable[Text], labels: Any) -> AnyTally:
    predictor = as_predictor(model)
    texts, labels, are_lists = _check_lengths(texts, labels)
    classes = predictor.classes_.tolist()
    distinct = list(dict.fromkeys(chain.from_iterable(labels) if are_lists else labels))
    places = ClassIndex(classes).find_some(distinct)
    unknown = [label for label, place in zip(distinct, places, strict=True) if place < 0]
    if len(unknown) > MAX_CLASSES:
        raise ValueError(
            f"{len(unknown):,} of the labels, such as {unknown[0]!r:.60}, are no class"
        )
    tally = kind(classes, predictor._head.kind.link.has_sigmoids, unknown)
    if are_lists != tally.is_multilabel:
        labels = [_only_label(label) if are_lists else [label] for label in labels]
    tally.add(predictor, texts, labels)
    return tally


def _only_label(labels: list[Any]) -> Any:
    if len(labels) != 1:
        raise ValueError(f"a text has the labels {labels!r:.60}, but the model gives just one")
    return labels[0]


def _check_lengths(texts: Iterable[Text], labels: Any) -> tuple[list[Text], list[Any], bool]:
    """Returns them as lists, and whether each label is a list."""
    texts, lists = list(iterate_texts(texts)), _label_lists(labels)
    labels = lists or (labels.tolist() if hasattr(labels, "tolist") else list(labels))
    if len(texts) != len(labels) or not texts:
        raise ValueError(f"there are {len(texts):,} texts, but {len(labels):,} labels")
    if not lists and isinstance(labels[0], list):
        raise ValueError("expected a label for each text, not a table of them")
    check_label_lengths(set(chain.from_iterable(lists) if lists else labels))
    return texts, labels, bool(lists)
