"""What a model is to predict: classes, each text's labels, and how much each counts."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import chain, compress, repeat
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import check_choice, check_label_lengths
from fastsub._labels import ClassIndex, label_array
from fastsub._limits import MAX_CLASSES
from fastsub.metrics import _flag_columns, _label_lists
from fastsub.models.params import check_pair
from fastsub.models.supervised.dataset import Examples, Indices
from fastsub.text.tokenizer import Text, iterate_texts

ClassWeight = str | Mapping[Any, float] | None
Validation = tuple[Iterable[Text], Any] | None


@dataclass
class Targets:
    """Of the training texts, and then of any validation texts.

    The classes are in the order of their first texts. Random draws follow that order, so a model
    does not depend on what its classes are called.
    """

    classes: NDArray[Any]
    labels: Examples  # as places in `classes`: one for each text, unless it is multi-label
    is_multilabel: bool

    @classmethod
    def of(cls, training: "Labelled", held: "Labelled") -> "Targets":
        if held.is_multilabel and not training.is_multilabel:
            raise ValueError("the validation texts have lists of labels, but the others do not")
        classes = find_classes(training.labels if training.columns is None else training.columns)
        ids = class_ids(training.labels, classes)
        order = _order_of_appearance(ids, training.lengths, len(classes))
        classes, ids = classes[order], order.argsort().astype(np.int32)[ids]
        held_labels = _distinct(class_ids(held.labels, classes), held.lengths)
        labels = Examples.joined([_distinct(ids, training.lengths), held_labels])
        return cls(classes, labels, training.is_multilabel)

    def indicators(self, rows: Indices, classes: slice = slice(None)) -> NDArray[np.bool_]:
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

    def totals(self, rows: Indices, weights: NDArray[np.floating]) -> NDArray[np.float64]:
        """For each class, the summed weight of those of these texts that have it."""
        places, lengths = self.labels.places(rows)
        repeated = weights[rows].repeat(lengths)
        return np.bincount(self.labels.ids[places], repeated, len(self.classes)).astype(float)


def _order_of_appearance(ids: NDArray[np.int32], lengths: Indices, n_classes: int) -> Indices:
    """Labels that first appear in the same text are told apart by their other texts."""
    texts, firsts = np.arange(len(lengths)).repeat(lengths), np.full(n_classes, len(lengths))
    np.minimum.at(firsts, ids, texts)
    return np.lexsort((np.bincount(ids, np.sqrt(1 + texts), n_classes), firsts))


def _distinct(ids: NDArray[np.int32], lengths: Indices) -> tuple[NDArray[np.int32], Indices]:
    """Each text's classes once, and in order, however its list had them."""
    texts = np.arange(len(lengths)).repeat(lengths)
    kept = np.unique(texts * MAX_CLASSES + ids, return_index=True)[1]
    return ids[kept], np.bincount(texts[kept], minlength=len(lengths))


@dataclass
class Labelled:
    """Texts as a caller gave them, and their labels, checked and laid end to end."""

    texts: Iterable[Text]  # to be read once
    labels: list[Any]
    lengths: NDArray[np.int64]
    is_multilabel: bool = False
    columns: NDArray[Any] | None = None  # if a table named the classes, even any that no text has

    @classmethod
    def check(cls, texts: Iterable[Text], labels: Any) -> "Labelled":
        remaining, lists = iterate_texts(texts), _label_lists(labels)
        values = np.asarray(labels, object) if lists is None else np.fromiter(lists, object)
        if isinstance(texts, Sized):
            _check_count(len(texts), values.shape)
        elif values.ndim != 1 or not len(values):
            _check_count(sum(1 for _ in remaining), values.shape)
        else:
            remaining = _counted(remaining, values.shape)
        if lists is None:
            return cls(remaining, check_labels(values.tolist()), np.ones(len(values), np.int64))
        flat, lengths = list(chain.from_iterable(lists)), np.fromiter(map(len, lists), np.int64)
        return cls(remaining, check_labels(flat), lengths, True, _flag_columns(labels))

    @classmethod
    def check_validation(cls, validation: Validation) -> "Labelled":
        if validation is None:
            return cls([], [], np.empty(0, np.int64))
        return cls.check(*check_pair(validation))

    def only(self, is_kept: NDArray[np.bool_]) -> "Labelled":
        if is_kept.all():
            return self
        texts = compress(self.texts, chain(is_kept, repeat(True)))  # any too many must be met
        labels = list(compress(self.labels, is_kept.repeat(self.lengths)))
        return replace(self, texts=texts, labels=labels, lengths=self.lengths[is_kept])


def _check_count(n_texts: int, shape: tuple[int, ...]) -> None:
    if shape != (n_texts,):
        raise ValueError(f"expected a label for each of {n_texts:,} texts, not shape {shape}")
    if not n_texts:
        raise ValueError("there are no texts")


def _counted(texts: Iterator[Text], shape: tuple[int, ...]) -> Iterator[Text]:
    """An iterator's length shows only at its end."""
    n_texts = 0
    for text in texts:
        n_texts += 1
        yield text
    _check_count(n_texts, shape)


def check_labels(values: list[Any]) -> list[Any]:
    kinds = {_kind(label) for label in values}
    if None in kinds:
        at = [_kind(label) for label in values].index(None)
        raise ValueError(f"label {at} is {values[at]!r}; labels must be strings, integers or bools")
    if len(kinds) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(map(str, kinds)))}; use one type")
    check_label_lengths(set(values))
    return values


def _kind(label: Any) -> str | None:
    if isinstance(label, str):
        return "strings"
    if isinstance(label, (bool, np.bool_)):
        return "bools"
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return "numbers"
    return None


def find_classes(labels: Collection[Any]) -> NDArray[Any]:
    classes = np.unique(label_array(list(dict.fromkeys(labels))))
    if not len(classes):
        raise ValueError("no example has a label")
    if len(classes) < 2:
        raise ValueError(f"the only label is {classes.tolist()[0]!r}; two classes are needed")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"there are {len(classes):,} classes, and the limit is {MAX_CLASSES:,}")
    return classes


def class_ids(labels: Sequence[Any], classes: NDArray[Any]) -> NDArray[np.int32]:
    problem = "the validation label {} is not among the training labels"
    return ClassIndex(classes.tolist()).require(labels, problem)


def match_labels(labels: Sequence[Any], classes: NDArray[Any]) -> NDArray[np.int32]:
    """The class of each label to score by, or -1: a fold may well have a class that others lack."""
    return ClassIndex(classes.tolist()).find_some(labels)


def check_class_weight(class_weight: ClassWeight, classes: NDArray[Any]) -> None:
    if isinstance(class_weight, Mapping):
        given_weights(class_weight, classes)
    else:
        check_choice("class_weight, unless it is a dict,", class_weight, (None, "f1", "balanced"))


def given_weights(given: Mapping[Any, float], classes: NDArray[Any]) -> NDArray[np.float64]:
    index, weights = ClassIndex(classes.tolist()), np.ones(len(classes))
    ids = index.require(list(given), "class_weight names {}, which is not a label")
    if (uses := np.bincount(ids, minlength=1)).max() > 1:
        raise ValueError(
            f"class_weight names the class {index.classes[int(uses.argmax())]!r} twice"
        )
    weights[ids] = list(given.values())
    return _check_weights("class_weight", weights)


def sample_weights(sample_weight: ArrayLike | None, n_texts: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_texts)
    if np.shape(sample_weight) != (n_texts,):
        raise ValueError(f"sample_weight must have one number for each of {n_texts:,} texts")
    return _check_weights("sample_weight", sample_weight)


def _check_weights(name: str, values: ArrayLike) -> NDArray[np.float64]:
    weights = np.asarray(values, float)
    if not (np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()):
        raise ValueError(f"{name} must be finite, not negative, and not all 0")
    return weights
