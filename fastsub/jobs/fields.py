"""What is written of a model's answer: as a value of JSON, as cells of a table, and in Arrow."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.inference.head import Doubles, ranked
from fastsub.io.results import RowFormat, as_json, encode
from fastsub.io.spans import Part, Spans
from fastsub.jobs.scoring import Scores
from fastsub.targets.kind import Answer, Kind
from fastsub.targets.scores import significant_digits

SCORE_DIGITS = 6

_LEFT_OUT = -1.0  # C writes no negative probability
_NOTHING = Spans.of_texts([""])
_BITS = 1 << np.arange(63)

Speller = Callable[[Scores], list[Part]]


class Field(ABC):
    name = "label"

    def __init__(self, kind: Kind) -> None:
        self._kind, self._classes = kind, kind.classes.tolist()

    def columns(self, name: str) -> list[str]:
        return [name]

    @abstractmethod
    def speller(self, form: RowFormat | None) -> Speller:
        """Of its cells in that form or, with none, of its JSON."""

    @abstractmethod
    def as_arrow(self, scores: Scores) -> Any: ...

    @cached_property
    def _arrow_classes(self) -> Any:
        from fastsub.io.tables.parquet_writing import as_column, kind_of

        return as_column("label", self._classes, kind_of(self._classes))


class Label(Field):
    def speller(self, form: RowFormat | None) -> Speller:
        labels = Spans.of_texts(map(form.value if form else as_json, self._classes))
        return lambda scores: [labels.take(scores.chosen)]

    def as_arrow(self, scores: Scores) -> Any:
        return self._arrow_classes.take(scores.chosen)


class LabelList(Field):
    def speller(self, form: RowFormat | None) -> Speller:
        """A cell has commas between its labels or, if any class has a comma, is a JSON list."""
        is_json = any("," in str(label) for label in self._classes)

        def spell(labels: list[Any]) -> str:
            if form is None:
                return as_json(labels)
            return form.value(labels if is_json else ",".join(map(str, labels)))

        def spell_distinct(scores: Scores) -> list[Part]:
            distinct, places = _distinct_rows(scores.chosen)
            return [Spans.of_texts(map(spell, self._kind.answer_list(distinct))).take(places)]

        return spell_distinct

    def as_arrow(self, scores: Scores) -> Any:
        return _arrow_lists(scores.chosen, self._arrow_classes.take(scores.chosen.nonzero()[1]))


class Number(Field):
    """A regressor's score, which text rounds to the digits that matter, or a probability."""

    name = "score"

    def __init__(self, kind: Kind, of_class: int | None = None) -> None:
        super().__init__(kind)
        self._of_class = of_class
        is_score = not kind.has_classes
        self.digits = (
            significant_digits(kind.classes, SCORE_DIGITS) if is_score else native.ALL_DIGITS
        )

    def values(self, scores: Scores) -> Doubles:
        return scores.chosen if self._of_class is None else scores.probabilities[:, self._of_class]

    def speller(self, form: RowFormat | None) -> Speller:
        return lambda scores: [_NOTHING.before(0, self.values(scores)[:, None], self.digits)]

    def as_arrow(self, scores: Scores) -> Any:
        import pyarrow as pa

        return pa.array(self.values(scores))


class _LabelProbability(Number):
    def values(self, scores: Scores) -> Doubles:
        return np.take_along_axis(scores.probabilities, scores.chosen[:, None], 1)[:, 0]


class _LabelListProbabilities(Field):
    def speller(self, form: RowFormat | None) -> Speller:
        marks = Spans.of_texts(["", ", "])
        quote = b'"' if form and form.separator != "\t" else b""  # many TSV files have no quoting

        def spell(scores: Scores) -> list[Part]:
            is_later = scores.chosen & (scores.chosen.cumsum(axis=1) > 1)
            numbers = np.where(scores.chosen, scores.probabilities, _LEFT_OUT)
            return [quote + b"[", marks.before(is_later, numbers, native.ALL_DIGITS), b"]" + quote]

        return spell

    def as_arrow(self, scores: Scores) -> Any:
        return _arrow_lists(scores.chosen, scores.probabilities[scores.chosen])


class LabelAndProbability(Field):
    """A multi-label model has a list for each."""

    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        of_chosen = _LabelProbability if kind.answer is Answer.CLASS else _LabelListProbabilities
        self._members = {"label": answer_field(kind), "probability": of_chosen(kind)}

    def columns(self, name: str) -> list[str]:
        return [f"{name}.{member}" for member in self._members]

    def speller(self, form: RowFormat | None) -> Speller:
        label, probability = (member.speller(form) for member in self._members.values())
        marks = ("", form.separator, "") if form else ('{"label": ', ', "probability": ', "}")
        first, between, last = map(str.encode, marks)
        return lambda scores: [first, *label(scores), between, *probability(scores), last]

    def as_arrow(self, scores: Scores) -> Any:
        members = self._members.items()
        return _arrow_struct({name: member.as_arrow(scores) for name, member in members})


class Probabilities(Field):
    name = "probabilities"

    def columns(self, name: str) -> list[str]:
        return list(map(str, self._classes))

    def speller(self, form: RowFormat | None) -> Speller:
        if form:
            marks, digits = ["", *form.separator * (len(self._classes) - 1)], native.FOUR_PLACES
        else:
            first, *later = (as_json({label: 0})[1:-2] for label in self._classes)
            marks, digits = [f"{{{first}", *(f", {key}" for key in later)], native.ALL_DIGITS
        spans, in_order, end = Spans.of_texts(marks), np.arange(len(marks)), b"" if form else b"}"
        return lambda scores: [spans.before(in_order, scores.probabilities, digits), end]

    def as_arrow(self, scores: Scores) -> Any:
        from fastsub.io.tables.parquet_writing import as_column

        names = as_column("label", self._classes, str).to_pylist()
        return _arrow_struct(dict(zip(names, scores.probabilities.T, strict=True)))


class Top(Field):
    """The `k` likeliest classes that reach a threshold, with their probabilities."""

    name = "top"

    def __init__(self, kind: Kind, k: int, threshold: float) -> None:
        super().__init__(kind)
        self._k, self._threshold = k, threshold

    def columns(self, name: str) -> list[str]:
        return [f"{word}_{n + 1}" for n in range(self._k) for word in ("label", "probability")]

    def speller(self, form: RowFormat | None) -> Speller:
        """The first place and the later ones each have a text for no class, and one for each."""
        if form:
            first = [form.value(label) + form.separator for label in [None, *self._classes]]
            later, ends, digits = [form.separator + x for x in first], ["", ""], native.FOUR_PLACES
        else:
            items = [f'{{"label": {as_json(label)}, "probability": ' for label in self._classes]
            first = [f"[{item}" for item in ["", *items]]
            later, ends, digits = ["", *(f"}}, {x}" for x in items)], ["}]", "]"], native.ALL_DIGITS
        marks, closings = Spans.of_texts(first + later), Spans.of_texts(ends)
        shifts = 1 + len(first) * (np.arange(self._k) > 0)

        def spell(scores: Scores) -> list[Part]:
            best, values = ranked(scores.probabilities, self._k, self._threshold)
            values[best < 0] = _LEFT_OUT
            is_empty = (best[:, 0] < 0).view(np.uint8)
            return [marks.before(best + shifts, values, digits), closings.take(is_empty)]

        return spell

    def as_arrow(self, scores: Scores) -> Any:
        best, values = ranked(scores.probabilities, self._k, self._threshold)
        pairs = {
            "label": self._arrow_classes.take(best[best >= 0]),
            "probability": values[best >= 0],
        }
        return _arrow_lists(best >= 0, _arrow_struct(pairs))


def answer_field(kind: Kind) -> Field:
    """What `predict` gives."""
    fields: dict[Answer, type[Field]] = {
        Answer.CLASS: Label,
        Answer.CLASS_LIST: LabelList,
        Answer.NUMBER: Number,
    }
    return fields[kind.answer](kind)


class Fields:
    """The new part of each row. Each field has its name, and the number of its model."""

    def __init__(self, fields: dict[str, tuple[int, Field]]) -> None:
        self.names, self._fields = list(fields), list(fields.values())
        self.columns = [column for name, (_, x) in fields.items() for column in x.columns(name)]

    def speller(
        self, form: RowFormat | None, names: list[str] | None = None
    ) -> Callable[[list[Scores]], list[Part]]:
        """Of their cells or, with no form, of members of a JSON object, perhaps renamed."""
        keys = [f"{as_json(name)}: " * (not form) for name in names or self.names]
        marks = [keys[0], *((form.separator if form else ", ") + key for key in keys[1:])]
        spellers = [
            (encode(mark), model, field.speller(form))
            for mark, (model, field) in zip(marks, self._fields, strict=True)
        ]
        return lambda scores: [
            part
            for mark, model, spell in spellers
            for part in (mark, *spell(scores[model]))
            if part
        ]

    def as_arrow(self, scores: list[Scores]) -> list[Any]:
        return [field.as_arrow(scores[model]) for model, field in self._fields]


def _arrow_lists(is_taken: NDArray[np.bool_], items: Any) -> Any:
    """A list for each row of `is_taken`, with as many of the items as it has flags."""
    import pyarrow as pa

    starts = np.concatenate([[0], is_taken.sum(axis=1).cumsum()])
    return pa.ListArray.from_arrays(starts.astype(np.int32), items)


def _arrow_struct(members: dict[str, Any]) -> Any:
    import pyarrow as pa

    return pa.StructArray.from_arrays(list(members.values()), list(members))


def _distinct_rows(flags: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """And which of them each row is. Integers sort much faster than rows do."""
    if flags.shape[1] <= len(_BITS):
        keys = flags @ _BITS[: flags.shape[1]]
    else:
        packed = np.packbits(flags, axis=1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return flags[firsts], places
