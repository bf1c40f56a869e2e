"""What a file of predictions says of each text, and which columns of the input it keeps."""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.inference.answer_columns import AnswerColumn, answer_column
from fastsub.inference.head import Doubles, Head, ranked
from fastsub.io.tables.batches import Batch
from fastsub.io.tables.layout import Key


@dataclass(frozen=True)
class AnswerSpec:
    """The answer, with or without every class's probability; or else the `top` classes."""

    head: Head
    proba: bool
    top: int  # or 0
    threshold: float

    @cached_property
    def column(self) -> AnswerColumn:
        return answer_column(self.head.kind)

    @property
    def fields(self) -> list[str]:
        return ["top"] if self.top else [self.column.name, "probabilities"][: 1 + self.proba]

    @property
    def needs_probabilities(self) -> bool:
        return self.proba or self.top > 0

    def ranked(self, probabilities: Doubles) -> tuple[NDArray[np.int32], Doubles]:
        return ranked(probabilities, self.top, self.threshold)

    def pairs(self, probabilities: Doubles) -> list[list[tuple[Any, float]]]:
        return native.label_pairs(*self.ranked(probabilities), self.head.kind.class_values)


def free_name(name: str, taken: Container[Any]) -> str:
    """The input's own `label` keeps its name."""
    while name in taken:
        name = f"predicted_{name}"
    return name


def input_cells(batch: Batch) -> list[dict[Key, Any]]:
    if batch.table is None or batch.records is None:
        return [{"text": text} for text in batch.texts]
    blank = {} if batch.table.is_typed else dict.fromkeys(batch.table.columns, "")
    return [blank | record.cells for record in batch.records]


def check_no_late_column(records: Iterable[dict[Key, Any]], columns: Collection[Key]) -> None:
    if late := {key for record in records for key in record}.difference(columns):
        raise ValueError(
            f"the column {late.pop()!r} is not in the first rows of the input, so the output "
            "has no place for it; use `output_format='jsonl'`"
        )
