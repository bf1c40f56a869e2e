"""A teacher that is a function from a list of texts to labels of any kind."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from fastsub._checks import warn_caller
from fastsub._labels import choose_spellings, describe_merges, fold_label, merge_soft_labels
from fastsub.io.tables.soft_labels import ranked_pairs
from fastsub.models.distillation.labels import UnclearKindError, are_scores, has_fraction, read_any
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
        self._numbers: dict[bytes, Any] = {}  # its distinct answers, while all are whole numbers
        self._are_whole = True

    def answer(self, batch: list[str]) -> list[bytes]:
        result = self._function(list(batch))  # it may change the list
        try:
            labels = _one_by_one(result)
            if len(labels) != len(batch):
                raise ValueError(f"expected a label for each, not {len(labels):,}")
            answers = [json.dumps(label, default=_plain).encode() for label in labels]
            with suppress(UnclearKindError):  # that can wait until they are stored
                self.labels(answers + self._first)
        except (TypeError, ValueError) as error:
            texts = f"{len(batch):,} texts that start with {batch[0]!r:.60}"
            raise ValueError(f"the teacher's answers to {texts} will not do: {error}") from error
        self._first = self._first or answers[:1]
        return answers

    def check_so_far(self, answers: Sequence[bytes]) -> None:
        if self.kind is None and self._are_whole:
            self._numbers |= {answer: json.loads(answer) for answer in answers}
            numbers = self._numbers.values()
            self._are_whole = all(type(x) in (int, float) and not has_fraction(x) for x in numbers)
            if self._are_whole and len(set(numbers)) > 1:  # a run of 0.0 may yet lead to fractions
                are_scores(numbers)

    def remark_on(self, answers: Sequence[bytes]) -> None:
        if spellings := self._spellings(_unpacked(answers)):
            warn_caller(f"in the teacher's answers, {describe_merges(spellings)}")

    def labels(self, answers: Sequence[bytes]) -> Labels:
        labels, kind = _unpacked(answers), self.kind
        if kind is None and all(answer.startswith(b'{"row"') for answer in answers):
            table = np.array([list(row.values()) for row in labels])
            kind = LabelLists if forms.is_flag_table(table) else None
        if spellings := self._spellings(labels):
            soft = (label for label in labels if isinstance(label, dict))
            merge_soft_labels(soft, spellings, kind is LabelLists)
            labels = [_respelled(label, spellings) for label in labels]
        return read_any(labels, kind)

    def _spellings(self, labels: list[Any]) -> dict[str, str]:
        """Those that give way to another, as they would in a file."""
        names = chain.from_iterable(x if isinstance(x, (list, dict)) else [x] for x in labels)
        counts = Counter(name for name in names if isinstance(name, str))
        chosen = choose_spellings(name for name, _ in counts.most_common())
        return {old: new for old in counts if (new := chosen[fold_label(old)]) != old}


class PredictTeacher(FunctionTeacher):
    """A classifier with no probabilities. Its classes are distinct, however alike they look."""

    def _spellings(self, labels: list[Any]) -> dict[str, str]:
        return {}


def _unpacked(answers: Sequence[bytes]) -> list[Any]:
    return [dict(*x.values()) if isinstance(x, dict) else x for x in map(json.loads, answers)]


def _respelled(label: Any, spellings: dict[str, str]) -> Any:
    if isinstance(label, list):
        return [_respelled(name, spellings) for name in label]
    return spellings.get(label, label) if isinstance(label, str) else label


def _one_by_one(labels: Any) -> list[Any]:
    if isinstance(labels, (str, bytes, Mapping, set)) or not hasattr(labels, "__iter__"):
        raise TypeError(f"expected a list of labels, not {labels!r:.60}")
    if len(getattr(labels, "shape", ())) != 2:
        return list(map(_as_stored, labels))
    rows = np.asarray(forms.unwrapped(labels)).tolist()
    if labels.shape[1] == 1:
        return [cell for (cell,) in rows]
    columns = forms.column_names(labels, labels.shape[1])
    return [{"row": list(zip(columns, row, strict=True))} for row in rows]


def _as_stored(label: Any) -> Any:
    """A pipeline of transformers gives its best class, a list of classes, or two lists."""
    if isinstance(label, list) and (pairs := ranked_pairs(label)):
        return {"items": pairs}
    if not isinstance(label, Mapping):
        return label
    if best := ranked_pairs([label]):
        return best[0][0]
    if label.keys() - {"sequence"} == {"labels", "scores"}:
        return {"items": list(zip(label["labels"], label["scores"], strict=True))}
    return {"items": list(label.items())}


def _plain(value: Any) -> Any:
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if not hasattr(value, "tolist"):  # as NumPy's and PyTorch's have
        raise TypeError(f"{value!r:.60} is no label")
    return value.tolist()
