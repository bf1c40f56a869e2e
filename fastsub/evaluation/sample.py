"""The texts that a report is about, and where they came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fastsub.evaluation.tally import Columns, Tally
from fastsub.targets.matrix import Indices
from fastsub.text.tokenizer import Text


def _indices(rows: Indices) -> Columns:
    return {"index": rows.tolist()}


@dataclass
class Sample:
    texts: Sequence[Text]
    groups: Indices  # numbers the texts that stay together: copies, and the caller's groups
    folds: Indices | None = None
    places: Callable[[Indices], Columns] = _indices

    def columns(self, rows: Indices, results: Columns) -> Columns:
        """The results of these texts, between their places and the texts themselves."""
        folds = {} if self.folds is None else {"fold": (1 + self.folds[rows]).tolist()}
        return self.places(rows) | results | folds | {"text": [self.texts[i] for i in rows]}

    def by_doubt(self, tally: Tally) -> Columns:
        rows = np.argsort(-tally.doubts, kind="stable")
        return self.columns(rows, tally.results(rows))

    def method(self, how_scored: str) -> str:
        n_texts, n_groups = len(self.texts), 1 + int(self.groups.max())
        if self.folds is not None:
            how_scored = f"{1 + self.folds.max()}-fold cross-validation"
        method = f"{how_scored} on {n_texts:,} text{'s' * (n_texts > 1)}."
        if n_groups == 1:
            return f"{method} A single group or text has no intervals."
        grouped = f" of {n_groups:,} groups, with copies together" if n_groups < n_texts else ""
        return f"{method} Intervals are 95%, by a bootstrap{grouped}."
