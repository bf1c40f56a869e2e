"""Reading, making and joining the labels that a student learns from."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._labels import ClassIndex
from fastsub.targets import forms, read_labels
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.matrix import Doubles, TargetMatrix
from fastsub.targets.scores import Scores

FEW_CLASSES = 5  # so many integers are classes, however large they are


class UnclearKindError(ValueError):
    """The labels could be classes or scores."""


def read_any(labels: Any, kind: type[Kind] | None) -> Labels:
    """As a classifier reads them, but that numbers with fractions are scores."""
    if kind is None and np.iterable(labels) and getattr(labels, "ndim", 1) == 1:
        kind = Scores if are_scores(np.fromiter(labels, object)) else None
    return read_labels(labels, kind)


def are_scores(cells: Collection[Any]) -> bool:
    """Whole numbers could be classes too, so they are refused, unless they are a few integers."""
    if any(map(has_fraction, cells)):
        return True
    if not all(isinstance(cell, Real) for cell in cells):
        return False
    distinct = sorted(set(cells))
    are_few = len(distinct) <= FEW_CLASSES or all(abs(cell) < 10 for cell in distinct)
    if are_few and all(isinstance(cell, Integral) for cell in cells):
        return False
    raise UnclearKindError(
        f"the labels are whole numbers from {distinct[0]} to {distinct[-1]}, which could be "
        'classes or scores; pass `kind="classes"` or `kind="scores"`'
    )


def has_fraction(cell: Any) -> bool:
    return isinstance(cell, Real) and not (isinstance(cell, Integral) or float(cell).is_integer())


def of_probabilities(outputs: Kind, probabilities: Doubles) -> Labels:
    """What a model with these outputs teaches."""
    if isinstance(outputs, Scores):
        return Scores.read(outputs.choose(probabilities))
    if not outputs.link.has_sigmoids:  # fastText's one-vs-all chooses one class by sigmoids
        probabilities = probabilities + np.finfo(np.float32).tiny
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    matrix = TargetMatrix.of_dense(probabilities)
    return Labels(type(outputs), outputs.classes.tolist(), matrix, are_declared=True)


def of_choices(outputs: Kind, chosen: NDArray[Any]) -> Labels:
    """`chosen` is as `Kind.choose` gives it."""
    matrix = TargetMatrix.of_dense(outputs.indicators(chosen))
    return Labels(type(outputs), outputs.classes.tolist(), matrix, are_declared=True)


def joined(taught: Labels, given: Labels) -> Labels:
    """The teacher's, and then the user's. A class of both takes the teacher's spelling."""
    if taught.kind is Scores:
        return Scores.read(np.concatenate([Scores.numbers(taught), Scores.numbers(given)]))
    columns = ClassIndex(taught.names).find(given.names)
    new = np.flatnonzero(columns < 0)
    columns[new] = len(taught.names) + np.arange(len(new))
    names = forms.check_labels(taught.names + [given.names[k] for k in new])
    matrix = TargetMatrix.stacked([taught.matrix, given.matrix.renumbered(columns)])
    return replace(taught, names=names, matrix=matrix)
