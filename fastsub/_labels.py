"""Which spellings of a label are one class, and how an array holds labels."""

import operator
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

LONGEST_PADDED_LABEL = 64  # characters


def fold_label(label: str) -> str:
    """Without its letter case, Unicode form, surrounding spaces, or a whole number's ".0"."""
    folded = unicodedata.normalize("NFKC", label).casefold().strip()
    is_whole_number = folded.removeprefix("-").removesuffix(".0").isdecimal()
    return folded.removesuffix(".0") if is_whole_number else folded


def choose_spellings(commonest_first: Iterable[str]) -> dict[str, str]:
    """For each folded label, its lower-case spelling if that is there, and else its commonest."""
    chosen: dict[str, str] = {}
    for label in sorted(commonest_first, key=lambda label: not label.islower()):
        chosen.setdefault(fold_label(label), label)
    return chosen


def describe_merges(spellings: Mapping[Any, str]) -> str:
    merged = [f"{old!r} into {new!r}" for old, new in spellings.items()]
    more = f", and {len(merged) - 3:,} more" if merged[3:] else ""
    return f"merged the label {', '.join(merged[:3])}{more}"


def merge_soft_labels(
    labels: Iterable[dict[Any, float]], spellings: Mapping[Any, str], multi_label: bool
) -> None:
    """Votes for two spellings add up. Independent probabilities could then pass 1."""
    merge = max if multi_label else operator.add
    for label in labels:
        for old in [name for name in label if name in spellings]:
            label[spellings[old]] = merge(label.pop(old), label.get(spellings[old], 0.0))


def label_array(labels: Sequence[Any]) -> NDArray[Any]:
    """Of objects, if NumPy's strings would not do: each takes the room of the longest, in NULs."""
    if not all(isinstance(label, str) for label in labels):
        return np.array(labels)
    names = list(map(str.__str__, labels))  # of an enum's member, its value
    fits = all(len(name) <= LONGEST_PADDED_LABEL and not name.endswith("\0") for name in names)
    return np.array(names, str if fits else object)


class ClassIndex:
    """Finds a label's class: the one that it equals, or else is written as, or else folds to.

    Some files keep a label's type and others do not, so `1` and `"1"` find each other.
    """

    def __init__(self, classes: Sequence[Any]) -> None:
        self.classes = classes
        self._exact = {key: k for k, label in enumerate(classes) for key in (str(label), label)}

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for k, label in enumerate(self.classes):
            places[fold_label(str(label))].append(k)
        return dict(places)

    def find(self, labels: Collection[Any]) -> NDArray[np.int32]:
        """The place of each among the classes, or -1."""
        places = {label: self._place(label) for label in dict.fromkeys(labels)}
        return np.fromiter(map(places.__getitem__, labels), np.int32, len(labels))

    def find_some(self, labels: Sequence[Any]) -> NDArray[np.int32]:
        """As `find`, but if no label has a class, these are the labels of some other task."""
        places = self.find(labels)
        if len(places) and places.max() < 0:
            first = f"{labels[0]!r:.60}"
            raise ValueError(f"no label is a class: the first is {first}; the model has {self}")
        return places

    def require(self, labels: Sequence[Any], problem: str) -> NDArray[np.int32]:
        """As `find`, but a label with no class is an error: `problem`, with the label for {}."""
        places = self.find(labels)
        if places.min(initial=0) < 0:
            label = f"{labels[int(places.argmin())]!r:.60}"
            raise ValueError(f"{problem.format(label)}; the classes are {self}")
        return places

    def __str__(self) -> str:
        shown = [f"{label!r:.60}" for label in self.classes[:20]]
        return ", ".join(shown + ["..."] * (len(shown) < len(self.classes)))

    def _place(self, label: Any) -> int:
        for spelling in (label, str(label)):
            if spelling in self._exact:
                return self._exact[spelling]
        place, *others = self._folded.get(fold_label(str(label)), [-1])
        if others:
            raise ValueError(
                f"the label {label!r} could be the class {self.classes[place]!r} or "
                f"{self.classes[others[0]]!r}; spell it as one of them"
            )
        return place
