"""The counts behind precision, recall and F1."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Counts(NamedTuple):
    """For each class: how many texts were rightly given it, were given it, and have it."""

    hits: NDArray[np.int64]
    predicted: NDArray[np.int64]
    support: NDArray[np.int64]

    @classmethod
    def of(cls, true: NDArray[Any], given: NDArray[Any], n_classes: int) -> "Counts":
        """Of each text's class, where -1 is any other; or of two tables of texts by classes."""
        if true.ndim == 2:
            return cls(*(flags.sum(axis=0) for flags in (true & given, given, true)))
        columns = true[true == given], given, true
        return cls(*(np.bincount(ids + 1, minlength=1 + n_classes)[1:] for ids in columns))

    def f1(self) -> NDArray[np.float64]:
        return np.asarray(2 * self.hits / np.maximum(self.predicted + self.support, 1))

    def macro_f1(self, default: float) -> float:
        """Over the classes that some text has or was given, if there is one."""
        scores = self.f1()[self.predicted + self.support > 0]
        return float(scores.mean()) if len(scores) else default

    def micro_f1(self) -> float:
        return float(Counts(*np.sum(self, axis=1)).f1())
