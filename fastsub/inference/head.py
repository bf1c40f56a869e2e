"""From logits to probabilities, and from those to labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_label_lengths
from fastsub._labels import label_array
from fastsub._limits import MAX_CLASSES
from fastsub._native import text as native
from fastsub.inference.tree import Splits, class_shares, even_log_probabilities
from fastsub.text.fasttext import LABEL_PREFIX

Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Head:
    """A softmax, which chooses the class with the largest `class_weight * probability`.

    With `thresholds` it is a sigmoid for each class, and chooses all that reach their thresholds.
    The other fields are for models that fastText trained.
    """

    classes: NDArray[Any]
    class_weight: Doubles | None = None
    thresholds: Doubles | None = None
    has_sigmoids: bool = False  # though it chooses one class
    splits: Splits | None = None  # with them the softmax is hierarchical, and logits are its nodes'
    class_counts: NDArray[np.int64] | None = None  # in training
    label_prefix: str = LABEL_PREFIX  # what fastText writes before each class

    @property
    def is_multilabel(self) -> bool:
        return self.thresholds is not None

    @cached_property
    def output(self) -> str:
        if self.splits is not None:
            return "tree"
        return "sigmoids" if self.has_sigmoids or self.is_multilabel else "softmax"

    @cached_property
    def _values(self) -> NDArray[np.object_]:
        """The classes as Python values, which lists of labels then share."""
        return self.classes.astype(object)

    @cached_property
    def logit_shifts(self) -> Doubles | None:
        """With these added, the largest logit is that of the class that a softmax chooses."""
        with np.errstate(divide="ignore"):
            return None if self.class_weight is None else np.log(self.class_weight)

    def reordered(self, order: NDArray[np.int64]) -> "Head":
        """With the classes in that order."""
        arrays = {name: getattr(self, name) for name in ("classes", "class_weight", "thresholds")}
        return replace(self, **{name: a[order] for name, a in arrays.items() if a is not None})

    def choose(self, probabilities: Doubles) -> NDArray[Any]:
        """The number of each text's class or, if multi-label, whether it has each class."""
        if self.thresholds is not None:
            return probabilities >= self.thresholds
        if self.class_weight is not None:
            probabilities = probabilities * self.class_weight
        best: NDArray[np.int64] = probabilities.argmax(1)
        return best

    def indicators(self, probabilities: Doubles) -> NDArray[np.bool_]:
        """Whether each text is given each class."""
        chosen = self.choose(probabilities)
        return chosen if self.is_multilabel else chosen[:, None] == np.arange(len(self.classes))

    def labels(self, chosen: NDArray[Any]) -> Any:
        """An array of labels or, if multi-label, a list of lists."""
        if self.thresholds is None:
            return self.classes.take(chosen)
        return [self._values[row].tolist() for row in chosen]

    def answer(self, probabilities: Doubles) -> Any:
        return self.labels(self.choose(probabilities))

    def label_list(self, probabilities: Doubles) -> list[Any]:
        """Each text's label, or list of them, as plain Python values."""
        chosen = self.choose(probabilities)
        labels: list[Any] = (
            self.labels(chosen) if self.is_multilabel else self._values.take(chosen).tolist()
        )
        return labels

    def centred(self, shares: Doubles, totals: Doubles | None = None) -> Doubles:
        """What each row of shares adds to the classes. Without `totals`, each is a text's all.

        A softmax ignores what is added to all classes alike.
        """
        if self.splits is not None:
            shares = class_shares(self.splits, shares, shares if totals is None else totals)
        return shares if self.output == "sigmoids" else shares - shares.mean(axis=1, keepdims=True)

    def baseline(self, intercept: NDArray[np.float32]) -> NDArray[np.float32]:
        """The classes' logits, to which those shares add. A tree's nodes have no intercept."""
        if self.splits is None:
            return intercept.copy()
        return even_log_probabilities(self.splits).astype(np.float32)


def ranked(probabilities: Doubles, k: int, threshold: float) -> tuple[NDArray[np.int32], Doubles]:
    """Each row's `k` likeliest class numbers, padded with -1, and their probabilities."""
    shape = len(probabilities), k
    best, values = np.empty(shape, np.int32), np.empty(shape)
    native.select_top(probabilities, threshold, best, values)
    return best, values


def restore_classes(saved: Any) -> NDArray[Any]:
    kinds = set(map(type, saved)) if isinstance(saved, list) else set()
    if kinds not in ({str}, {int}, {bool}, {float}) or not 2 <= len(saved) <= MAX_CLASSES:
        raise ValueError("its classes are damaged")
    check_label_lengths(saved)
    return label_array(saved)
