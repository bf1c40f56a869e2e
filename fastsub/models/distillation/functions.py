"""A teacher that is a function from a list of texts to labels of any kind."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse

from fastsub.models.distillation.labels import read_any
from fastsub.models.distillation.teacher import Teacher
from fastsub.targets import forms
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.label_lists import LabelLists


class FunctionTeacher(Teacher):
    """An answer is JSON: a label, a list, a dict's "items", or a table's "row" as items too.

    One batch may not show the kind of label, so answers stay as they were given until all are in.
    """

    batch_size = 64  # each text may cost money, and a failure loses its batch

    def __init__(self, function: Callable[[list[str]], Any], kind: type[Kind] | None) -> None:
        self._function, self.kind = function, kind
        self._first: list[bytes] = []

    def answer(self, batch: list[str]) -> list[bytes]:
        result = self._function(list(batch))  # it may change the list
        try:
            labels = _one_by_one(result)
            if len(labels) != len(batch):
                raise ValueError(f"expected a label for each, not {len(labels):,}")
            answers = [json.dumps(label, default=_plain).encode() for label in labels]
            self.labels(answers + self._first)
        except (TypeError, ValueError) as error:
            texts = f"{len(batch):,} texts that start with {batch[0]!r:.60}"
            raise ValueError(f"the teacher's answers to {texts} will not do: {error}") from error
        self._first = self._first or answers[:1]
        return answers

    def labels(self, answers: Sequence[bytes]) -> Labels:
        stored, kind = list(map(json.loads, answers)), self.kind
        labels: list[Any] = [
            dict(*each.values()) if isinstance(each, dict) else each for each in stored
        ]
        if kind is None and all(isinstance(each, dict) and "row" in each for each in stored):
            table = np.array([list(row.values()) for row in labels])
            kind = LabelLists if forms.is_flag_table(table) else None
        return read_any(labels, kind)


def _one_by_one(labels: Any) -> list[Any]:
    if isinstance(labels, (str, bytes, Mapping, set)) or not hasattr(labels, "__iter__"):
        raise TypeError(f"expected a list of labels, not {labels!r:.60}")
    if len(getattr(labels, "shape", ())) != 2:
        return [{"items": list(x.items())} if isinstance(x, Mapping) else x for x in labels]
    rows = np.asarray(labels.toarray() if issparse(labels) else labels).tolist()
    if labels.shape[1] == 1:
        return [cell for (cell,) in rows]
    columns = list(getattr(labels, "columns", range(labels.shape[1])))
    return [{"row": list(zip(columns, row, strict=True))} for row in rows]


def _plain(value: Any) -> Any:
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if not hasattr(value, "tolist"):  # as NumPy's and PyTorch's have
        raise TypeError(f"{value!r:.60} is no label")
    return value.tolist()
