"""What a kind of label must do, and what most kinds do alike."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsub._labels import ClassIndex, label_array
from fastsub._limits import MAX_CLASSES
from fastsub.targets.links import SOFTMAX, Link
from fastsub.targets.matrix import Doubles, Floats, Indices, TargetMatrix

ClassWeight = str | Mapping[Any, float] | None
Self = TypeVar("Self", bound="Kind")


class Answer(Enum):
    """What `Kind.choose` gives a text. Reports and files of predictions have a class for each."""

    CLASS = auto()  # its number
    CLASS_LIST = auto()  # a flag for each class
    NUMBER = auto()


@dataclass(frozen=True, eq=False)
class Labels:
    """Labels as a caller gave them, checked. `matrix` has a column for each of `names`."""

    kind: type["Kind"]
    names: list[Any]
    matrix: TargetMatrix
    are_declared: bool = False  # by columns or keys, so that a name counts even if no text has it

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, rows: Indices) -> "Labels":
        matrix = self.matrix.take(rows)
        if self.are_declared:
            return replace(self, matrix=matrix)
        used, columns = np.unique(matrix.columns, return_inverse=True)
        names = [self.names[k] for k in used.tolist()]
        return Labels(self.kind, names, replace(matrix, columns=columns.astype(np.int32)))


class Contrasts(NamedTuple):
    """The questions of yes or no that the linear machines learn, one a machine."""

    targets: TargetMatrix  # how far each text's answer to each is yes
    n_machines: int
    output_layer: Floats | None = None  # from their scores to the logits, unless those are the same


class Trial(NamedTuple):
    """How a model did on the texts that it held out."""

    truth: Floats
    probabilities: Doubles
    text_weights: NDArray[np.floating]
    n_distinct: int


@dataclass(frozen=True, eq=False)
class Kind(ABC):
    """A model's outputs, and all that depends on the kind of label that they stand for.

    Each field is an array with a value for each output, or None. A model's file stores them all.
    """

    classes: NDArray[Any]

    name: ClassVar[str]  # in a model's file
    answer: ClassVar[Answer]
    link: ClassVar[Link] = SOFTMAX
    balance: ClassVar[float] = 0.5  # the power of its stratum's rarity by which a text counts more

    def __str__(self) -> str:
        return f"{len(self.classes)} classes"

    # Reading labels

    @classmethod
    def recognises(cls, labels: Any) -> bool:
        """Whether a classifier should take these labels for this kind, without being told."""
        return False

    @classmethod
    @abstractmethod
    def read(cls, labels: Any) -> Labels: ...

    @classmethod
    def of(cls: type[Self], labels: Labels) -> Self:
        """With the outputs that these training labels need.

        Classes are in the order of their first texts. Random draws follow that order, so a model
        does not depend on what its classes are called.
        """
        named = cls(find_classes(labels.names))
        return named.reordered(_order_of_appearance(named.encode(labels), len(named.classes)))

    def encode(self, labels: Labels) -> TargetMatrix:
        merged = labels.matrix.renumbered(class_ids(labels.names, self.classes)).merged()
        return replace(merged, values=merged.values.clip(max=1))

    def reordered(self: Self, order: Indices) -> Self:
        return replace(self, **{name: array[order] for name, array in self.arrays().items()})

    def arrays(self) -> dict[str, NDArray[Any]]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in values.items() if array is not None}

    # Training

    def strata(self, targets: TargetMatrix) -> NDArray[np.integer]:
        """The group within which each text is dealt to the folds."""
        return targets.heaviest()

    @property
    def n_rivals(self) -> int:
        """How many answers a text's words must tell apart: by default yes or no, high or low."""
        return 2

    def contrasts(self, targets: TargetMatrix) -> Contrasts:
        return Contrasts(targets, len(self.classes))

    def loss(self, logits: Doubles, truth: Floats) -> tuple[Doubles, Doubles, Doubles]:
        """What the blend lowers: each text's loss, its gradient, and its probabilities."""
        losses, probabilities = self.link.cross_entropy(logits, truth)
        return losses, probabilities - truth, probabilities

    def tuned(self: Self, class_weight: ClassWeight, shares: Doubles, trial: Trial) -> Self:
        """With its choices set as `class_weight` asks. `shares` are the outputs' in training."""
        return self

    @abstractmethod
    def quality(self, trial: Trial) -> float:
        """The usual metric, or NaN if there are too few texts for it."""

    # Answering

    @abstractmethod
    def choose(self, probabilities: Doubles) -> NDArray[Any]:
        """Each text's answer, as numbers."""

    @abstractmethod
    def answers(self, chosen: NDArray[Any]) -> Any:
        """Those as `predict` gives them."""

    @abstractmethod
    def answer_list(self, chosen: NDArray[Any]) -> list[Any]:
        """Those as plain Python values."""

    @property
    def has_classes(self) -> bool:
        """Whether its outputs and their probabilities mean something to users."""
        return self.answer is not Answer.NUMBER

    def check_has_classes(self, asker: str) -> None:
        if not self.has_classes:
            raise ValueError(f"{asker} needs a classifier, and this is a regressor of {self}")

    def indicators(self, chosen: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each text is given each class."""
        raise ValueError(f"the model gives {self.name}, and has no classes to choose among")

    def are_right(self, chosen: NDArray[Any], truth: Labels) -> NDArray[np.bool_]:
        """A label that is no class is a miss."""
        raise ValueError(f"the model gives {self.name}, and so has no accuracy")

    def score(self, chosen: NDArray[Any], truth: Labels, weights: Doubles) -> float:
        """What a model's `score` gives, by scikit-learn's convention."""
        return float(np.average(self.are_right(chosen, truth), weights=weights))

    @property
    def logit_shifts(self) -> Doubles | None:
        """If `choose` takes the largest logit after adding these, it needs no probabilities."""
        return None

    @cached_property
    def class_values(self) -> NDArray[np.object_]:
        """The classes as Python values, which lists of labels then share."""
        return self.classes.astype(object)

    # Explaining

    def facts(self) -> dict[str, Any]:
        """What `fastsub info` says of it."""
        arrays = self.arrays()
        classes = {"classes": arrays.pop("classes").tolist()}
        return classes | {name: array.round(4).tolist() for name, array in arrays.items()}

    def baseline(self, logits: Floats) -> Any:
        """What the contributions of a text's tokens add to, from the logits of an empty text."""
        return logits

    def contributions(self, added: Doubles, start: Floats, totals: Doubles) -> Doubles:
        """What rows of logits add to the answer, as parts of texts that add `totals` to `start`."""
        return added

    def named(self, contributions: Doubles) -> list[Any]:
        classes = self.classes.tolist()
        return [dict(zip(classes, row, strict=True)) for row in contributions.tolist()]

    def poles(self) -> tuple[list[Any], Indices, Doubles]:
        """What words are ranked for: each name, its column of contributions, and its sign."""
        return self.classes.tolist(), np.arange(len(self.classes)), np.ones(len(self.classes))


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


def _order_of_appearance(targets: TargetMatrix, n_classes: int) -> Indices:
    """Classes that first appear in the same text are told apart by their other texts."""
    firsts = np.full(n_classes, len(targets))
    np.minimum.at(firsts, targets.columns, targets.rows)
    return np.lexsort((targets.totals(n_classes, np.sqrt(1 + np.arange(len(targets)))), firsts))
