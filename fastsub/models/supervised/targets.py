"""What a model is to predict: classes, each text's labels, and how much each counts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import check_choice, check_label_lengths
from fastsub._limits import MAX_CLASSES
from fastsub.metrics import _flag_columns, _label_lists, _scored_classes
from fastsub.models.params import check_pair
from fastsub.models.supervised.dataset import Examples, Rows
from fastsub.text.tokenizer import Text, iterate_texts

ClassWeight = str | Mapping[Any, float] | None
Validation = tuple[Iterable[Text], Any] | None


@dataclass
class Targets:
    """Of the training texts, and then of any validation texts."""

    classes: NDArray[Any]
    labels: Examples  # as places in `classes`: one for each text, unless it is multi-label
    is_multilabel: bool

    @classmethod
    def of(cls, training: "Labelled", held: "Labelled") -> "Targets":
        if held.is_multilabel and not training.is_multilabel:
            raise ValueError("the validation texts have lists of labels, but the others do not")
        classes = find_classes(training.labels if training.columns is None else training.columns)
        ids = np.concatenate([class_ids(part.labels, classes) for part in (training, held)])
        offsets = np.concatenate([[0], training.lengths, held.lengths]).cumsum()
        return cls(classes, Examples(ids, offsets), training.is_multilabel)

    def indicators(self, rows: Rows, classes: slice = slice(None)) -> NDArray[np.bool_]:
        """Whether each of these texts has each of a run of classes."""
        first, end, _ = classes.indices(len(self.classes))
        places, lengths = self.labels.places(rows)
        texts, ids = np.arange(len(rows)).repeat(lengths), self.labels.ids[places]
        is_wanted = (first <= ids) & (ids < end)
        found = np.zeros((len(rows), end - first), bool)
        found[texts[is_wanted], ids[is_wanted] - first] = True
        return found

    def strata(self) -> NDArray[np.integer]:
        """The group within which each text is split: its class, or else its rarest, or none."""
        if not self.is_multilabel:
            return self.labels.ids
        ranks = np.argsort(np.argsort(np.bincount(self.labels.ids), kind="stable"))
        strata = np.full(len(self.labels.lengths), len(self.classes))
        texts = np.arange(len(strata)).repeat(self.labels.lengths)
        np.minimum.at(strata, texts, ranks[self.labels.ids])
        return strata

    def totals(self, rows: Rows, weights: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each class, the summed weight of those of these texts that have it."""
        places, lengths = self.labels.places(rows)
        repeated = weights[rows].repeat(lengths)
        return np.bincount(self.labels.ids[places], repeated, len(self.classes)).astype(float)


@dataclass
class Labelled:
    """Texts as a caller gave them, and their labels, checked and laid end to end."""

    texts: list[Text]
    labels: NDArray[Any]
    lengths: NDArray[np.int64]
    is_multilabel: bool = False
    columns: NDArray[Any] | None = None  # if a table named the classes, even any that no text has

    @classmethod
    def check(cls, texts: Iterable[Text], labels: Any) -> "Labelled":
        texts, lists = list(iterate_texts(texts)), _label_lists(labels)
        values = np.asarray(labels, object) if lists is None else np.fromiter(lists, object)
        if values.shape != (len(texts),):
            raise ValueError(
                f"expected a label for each of {len(texts):,} texts, not shape {values.shape}"
            )
        if not texts:
            raise ValueError("there are no texts")
        if lists is None:
            return cls(texts, check_labels(values), np.ones(len(texts), np.int64))
        flat = check_labels(np.fromiter(chain.from_iterable(lists), object))
        return cls(texts, flat, np.fromiter(map(len, lists), np.int64), True, _flag_columns(labels))

    @classmethod
    def check_validation(cls, validation: Validation) -> "Labelled":
        if validation is None:
            return cls([], np.empty(0), np.empty(0, np.int64))
        return cls.check(*check_pair(validation))


def check_labels(values: NDArray[np.object_]) -> NDArray[Any]:
    kinds = {_kind(label) for label in values}
    if None in kinds:
        at = [_kind(label) for label in values].index(None)
        raise ValueError(f"label {at} is {values[at]!r}; labels must be strings, integers or bools")
    if len(kinds) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(map(str, kinds)))}; use one type")
    check_label_lengths(values)
    return np.array(values.tolist())


def _kind(label: Any) -> str | None:
    if isinstance(label, str):
        return "strings"
    if isinstance(label, (bool, np.bool_)):
        return "bools"
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return "numbers"
    return None


def find_classes(labels: NDArray[Any]) -> NDArray[Any]:
    classes = np.unique(labels)
    if not len(classes):
        raise ValueError("no example has a label")
    if len(classes) < 2:
        raise ValueError(f"the only label is {classes.tolist()[0]!r}; two classes are needed")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"there are {len(classes):,} classes, and the limit is {MAX_CLASSES:,}")
    return classes


def class_ids(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int32]:
    if unknown := set(labels.tolist()) - set(classes.tolist()):
        raise ValueError(f"the validation label {min(unknown)!r} is not among the training labels")
    return classes.searchsorted(labels).astype(np.int32)


def check_class_weight(class_weight: ClassWeight, classes: NDArray[Any]) -> None:
    if not isinstance(class_weight, Mapping):
        check_choice("class_weight, unless it is a dict,", class_weight, (None, "f1", "balanced"))
    elif unknown := class_weight.keys() - set(classes.tolist()):
        raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label")
    else:
        check_weights([class_weight.get(label, 1) for label in classes.tolist()])


def class_weights(
    class_weight: ClassWeight,
    classes: NDArray[Any],
    totals: NDArray[Any],
    for_f1: Callable[[NDArray[np.float64], NDArray[np.bool_]], NDArray[np.float64]],
) -> NDArray[np.float64]:
    """`totals` says how common each class is.

    `for_f1` gives a model's weights for "f1", from the balanced ones and whether each is scored.
    """
    if isinstance(class_weight, Mapping):
        return np.array([class_weight.get(label, 1) for label in classes.tolist()], float)
    if class_weight is None:
        return np.ones(len(classes))
    weights: NDArray[np.float64] = totals.sum() / (len(classes) * totals)
    is_scored = np.isin(np.arange(len(classes)), _scored_classes(classes))
    return for_f1(weights, is_scored) if class_weight == "f1" else weights


def sample_weights(sample_weight: ArrayLike | None, n_texts: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_texts)
    if np.shape(sample_weight) != (n_texts,):
        raise ValueError(f"sample_weight must have one number for each of {n_texts:,} texts")
    return check_weights(sample_weight)


def check_weights(values: ArrayLike) -> NDArray[np.float64]:
    weights = np.asarray(values, float)
    if not (np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()):
        raise ValueError(
            "sample_weight and class_weight must be finite, not negative, and not all 0"
        )
    return weights
