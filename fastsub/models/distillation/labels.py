"""Reading, making and joining the labels that a student learns from."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsub._labels import ClassIndex
from fastsub.targets import forms, read_labels
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.matrix import Doubles, TargetMatrix
from fastsub.targets.scores import Scores


def read_any(labels: Any, kind: type[Kind] | None) -> Labels:
    """As a classifier reads them, but that floats are scores."""
    if kind is None and np.iterable(labels) and getattr(labels, "ndim", 1) == 1:
        kind = Scores if any(isinstance(cell, (float, np.floating)) for cell in labels) else None
    return read_labels(labels, kind)


def of_probabilities(outputs: Kind, probabilities: Doubles) -> Labels:
    """What a model with these outputs teaches."""
    if isinstance(outputs, Scores):
        return Scores.read(outputs.choose(probabilities))
    if not outputs.link.has_sigmoids:  # fastText's one-vs-all chooses one class by sigmoids
        probabilities = probabilities + np.finfo(np.float32).tiny
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    matrix = TargetMatrix.of_dense(probabilities)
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
