"""From logits to probabilities, and from those to answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_label_lengths
from fastsub._labels import label_array
from fastsub._limits import MAX_CLASSES
from fastsub._native import text as native
from fastsub.inference.tree import Splits, class_shares, even_log_probabilities
from fastsub.targets.kind import Kind
from fastsub.targets.matrix import Floats
from fastsub.text.fasttext import LABEL_PREFIX

Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Head:
    """`kind` makes the answers. The other fields are for models that fastText trained."""

    kind: Kind
    has_sigmoids: bool = False  # though it chooses one class
    splits: Splits | None = None  # with them the softmax is hierarchical, and logits are its nodes'
    class_counts: NDArray[np.int64] | None = None  # in training
    label_prefix: str = LABEL_PREFIX  # what fastText writes before each class

    @property
    def classes(self) -> NDArray[Any]:
        return self.kind.classes

    @cached_property
    def output(self) -> str:
        if self.splits is not None:
            return "tree"
        return "sigmoids" if self.has_sigmoids else self.kind.link.name

    @cached_property
    def logit_shifts(self) -> Doubles | None:
        """If there are any, the largest logit plus its shift is the choice."""
        return self.kind.logit_shifts if self.output == "softmax" else None

    def label_list(self, probabilities: Doubles) -> list[Any]:
        """Each text's answer, as plain Python values."""
        return self.kind.answer_list(self.kind.choose(probabilities))

    def contributions(self, added: Doubles, start: Floats, totals: Doubles) -> Doubles:
        """As `Kind.contributions`. A softmax ignores what is added to all classes alike."""
        if self.splits is not None:
            added = class_shares(self.splits, added, totals)
        if self.output != "sigmoids":
            added = added - added.mean(axis=1, keepdims=True)
        return self.kind.contributions(added, start, totals)

    def baseline(self, start: Floats) -> Any:
        """What the contributions add to. A tree's nodes have no intercept."""
        if self.splits is None:
            return self.kind.baseline(start.copy())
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
