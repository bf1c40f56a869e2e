"""What a table means when an annotation tool exported it: where its labels are, and which count."""

from collections.abc import Sequence

from fastsub.io.tables import label_studio
from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import Cells


class Export:
    """An ordinary table, in which every row counts."""

    label_column: Key | None = None
    needed: Sequence[Key] = ()  # to tell which rows count
    passes_over_unlabelled = False
    has_imported_columns = False  # whose names say nothing of what the annotators chose

    def may_be_label(self, column: Key) -> bool:
        return True

    def counts(self, cells: Cells) -> bool:
        return True


class _Prodigy(Export):
    needed = ("answer",)

    def __init__(self, has_choices: bool) -> None:
        self.label_column = "accept" if has_choices else None

    def may_be_label(self, column: Key) -> bool:
        return column != "answer" and not str(column).startswith("_")

    def counts(self, cells: Cells) -> bool:
        return _answer(cells) == "accept"


class _LabelStudio(Export):
    passes_over_unlabelled = True

    def __init__(self, sample: Sequence[Cells]) -> None:
        self.has_imported_columns = not any(str(key).startswith("data.") for key in sample[0])

    def may_be_label(self, column: Key) -> bool:
        return label_studio.may_be_label(column)


def _answer(cells: Cells) -> str:
    return str(cells.get("answer")).strip().lower()


def find_export(sample: Sequence[Cells], label_column: Key | None) -> Export:
    """Prodigy's answers are themselves the labels if the user says so, or it has no others."""
    if any(map(label_studio.is_export, sample)):
        return _LabelStudio(sample)
    answers = [_answer(cells) for cells in sample if "answer" in cells]
    has_choices = any(isinstance(cells.get("accept"), list) for cells in sample)
    has_labels = (
        has_choices or label_column is not None or any("label" in cells for cells in sample)
    )
    if 2 * sum(answer in ("accept", "reject", "ignore") for answer in answers) > len(answers):
        return _Prodigy(has_choices) if has_labels and label_column != "answer" else Export()
    return Export()
