"""How each form of answer is written: as a value of JSON, a cell, slots for C, and Arrow."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.slots import ClassListSlots, ClassSlots, NumberSlots, Slots
from fastsub.io.results import RowFormat
from fastsub.targets.kind import Answer, Kind
from fastsub.targets.scores import significant_digits

SCORE_DIGITS = 6

Spelling = Callable[[Any], str]


class AnswerColumn(ABC):
    """`chosen` is always what `Kind.choose` gave."""

    name = "label"

    def __init__(self, kind: Kind) -> None:
        self._kind, self._classes = kind, kind.classes.tolist()

    @property
    def most_classes(self) -> int:
        """In one answer."""
        return 1

    def values(self, chosen: NDArray[Any]) -> list[Any]:
        return self._kind.answer_list(chosen)

    @abstractmethod
    def cell_spelling(self, form: RowFormat) -> Spelling:
        """From one of `values` to its cell of TSV or CSV."""

    @abstractmethod
    def slots(self, before: str, spell: Spelling, after: str, later: Sequence[str]) -> Slots:
        """The answer is between `before` and `after`. Each probability has one of `later`."""

    @abstractmethod
    def as_arrow(self, chosen: NDArray[Any], classes: Any) -> Any:
        """`classes` is an Arrow array."""


class ClassColumn(AnswerColumn):
    def cell_spelling(self, form: RowFormat) -> Spelling:
        return {label: form.value(label) for label in self._classes}.__getitem__

    def slots(self, before: str, spell: Spelling, after: str, later: Sequence[str]) -> Slots:
        return ClassSlots([before + spell(label) + after for label in self._classes], later)

    def as_arrow(self, chosen: NDArray[Any], classes: Any) -> Any:
        return classes.take(chosen)


class ClassListColumn(AnswerColumn):
    @property
    def most_classes(self) -> int:
        return len(self._classes)

    def cell_spelling(self, form: RowFormat) -> Spelling:
        """The labels have commas between them or, if any class has a comma, are a JSON list."""
        if any("," in str(label) for label in self._classes):
            return form.value
        return lambda labels: form.value(",".join(map(str, labels)))

    def slots(self, before: str, spell: Spelling, after: str, later: Sequence[str]) -> Slots:
        return ClassListSlots(
            lambda flags: [before + spell(labels) + after for labels in self.values(flags)], later
        )

    def as_arrow(self, chosen: NDArray[Any], classes: Any) -> Any:
        return arrow_lists(chosen, classes.take(chosen.nonzero()[1]))


class NumberColumn(AnswerColumn):
    """In text, a number is rounded to the digits that matter, and written as Python writes it."""

    name = "score"

    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self._n_digits = significant_digits(kind.classes, SCORE_DIGITS)

    def values(self, chosen: NDArray[Any]) -> list[Any]:
        # Below the normal doubles, too few digits are left to round.
        numbers = np.where(np.abs(chosen) < np.finfo(float).tiny, 0.0, chosen)
        return [float(f"{number:.{self._n_digits}g}") for number in numbers.tolist()]

    def cell_spelling(self, form: RowFormat) -> Spelling:
        return str

    def slots(self, before: str, spell: Spelling, after: str, later: Sequence[str]) -> Slots:
        return NumberSlots(before, self._n_digits, after)

    def as_arrow(self, chosen: NDArray[Any], classes: Any) -> Any:
        import pyarrow as pa

        return pa.array(chosen)


def answer_column(kind: Kind) -> AnswerColumn:
    columns: dict[Answer, type[AnswerColumn]] = {
        Answer.CLASS: ClassColumn,
        Answer.CLASS_LIST: ClassListColumn,
        Answer.NUMBER: NumberColumn,
    }
    return columns[kind.answer](kind)


def arrow_lists(is_taken: NDArray[np.bool_], items: Any) -> Any:
    """A list for each row of `is_taken`, with as many of the items as it has flags."""
    import pyarrow as pa

    starts = np.concatenate([[0], is_taken.sum(axis=1).cumsum()])
    return pa.ListArray.from_arrays(starts.astype(np.int32), items)
