"""Predictions as JSON Lines, TSV or CSV.

Each format is here twice: written out for batches of Python values, and as slots for C to fill.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, BinaryIO

from fastsub._native import text as native
from fastsub.inference.answers import AnswerSpec, check_no_late_column, free_name, input_cells
from fastsub.inference.head import Doubles
from fastsub.inference.pipeline import Scores, WriteRange
from fastsub.inference.slots import Slots, TopSlots
from fastsub.io.results import RowFormat, as_json, encode
from fastsub.io.tables.batches import Batch
from fastsub.io.tables.layout import Key
from fastsub.io.tables.records import JsonRecord, Record, TabularFile


class TextWriter(ABC):
    _slots: Slots
    _separator, _verbatim = 0, False

    def __init__(self, file: BinaryIO, spec: AnswerSpec, keeps_columns: bool) -> None:
        self._file, self._spec, self._classes = file, spec, spec.head.classes.tolist()
        self.keeps_columns, self.takes_arrow = keeps_columns, not keeps_columns
        self.needs_probabilities = spec.needs_probabilities

    def write(self, batch: Batch, scores: Scores) -> None:
        self._file.write(encode(self._header(batch)))
        if batch.arrow is None:
            self._file.write(encode(self._format(batch, scores)))
        else:
            self.prepare(None, scores)(0, len(scores.chosen))

    def prepare(self, records: native.Records | None, scores: Scores) -> WriteRange:
        kept, filled = records if self.keeps_columns else None, self._slots.fill(scores)
        rows, starts = native.write_rows(kept, *filled, self._separator, self._verbatim)
        return lambda start, stop: self._file.write(rows.data[starts[start] : starts[stop]])

    @abstractmethod
    def fallback_keys(self, table: TabularFile | None) -> list[str] | None: ...

    def _header(self, batch: Batch) -> str:
        return ""

    @abstractmethod
    def _format(self, batch: Batch, scores: Scores) -> str: ...


class JsonWriter(TextWriter):
    def __init__(self, file: BinaryIO, spec: AnswerSpec, keeps_columns: bool) -> None:
        super().__init__(file, spec, keeps_columns)
        self._slots = self._slots_named(spec.fields)

    def fallback_keys(self, table: TabularFile | None) -> list[str]:
        if not self.keeps_columns:
            return []
        names = [free_name(name, table.columns if table else ()) for name in self._spec.fields]
        self._slots = self._slots_named(names)
        return names

    def _slots_named(self, names: list[str]) -> Slots:
        start = f"{'' if self.keeps_columns else '{'}{as_json(names[0])}: "
        if self._spec.top:
            items = [f'{{"label": {as_json(label)}, "probability": ' for label in self._classes]
            first = [f"{start}[{item}" for item in [*items, ""]]
            later = [*(f"}}, {item}" for item in items), ""]
            return TopSlots(self._spec.ranked, first, later, ["}]}\n", "]}\n"])
        end, later = "}\n", []
        if self._spec.proba:
            keys = [as_json({label: 0})[1:-2] for label in self._classes]
            end = f", {as_json(names[1])}: {{{keys[0]}"
            later = [*(f", {key}" for key in keys[1:]), "}}\n"]
        return self._spec.column.slots(start, as_json, end, later)

    def _format(self, batch: Batch, scores: Scores) -> str:
        answers, fields = self._answers(scores), self._spec.fields
        if not self.keeps_columns:
            return "".join(
                f"{as_json(dict(zip(fields, answer, strict=True)))}\n" for answer in answers
            )
        columns, rows = batch.table.columns if batch.table else [], []
        is_by_line = batch.table and batch.table.remarks.unit == "line"
        records: Sequence[Record | None] = batch.records or [None] * len(answers)
        for cells, record, answer in zip(input_cells(batch), records, answers, strict=True):
            taken = {*columns, *cells}
            added = {
                free_name(name, taken): value for name, value in zip(fields, answer, strict=True)
            }
            if is_by_line and cells and isinstance(record, JsonRecord):
                rows.append(f"{record.source.strip()[:-1].rstrip()}, {as_json(added)[1:]}\n")
            else:
                rows.append(f"{as_json(cells | added)}\n")
        return "".join(rows)

    def _answers(self, scores: Scores) -> list[list[Any]]:
        """For each text, a value for each of the spec's fields."""
        if self._spec.top:
            return [
                [[{"label": label, "probability": value} for label, value in pairs]]
                for pairs in self._spec.pairs(scores.probabilities)
            ]
        answers = [[value] for value in self._spec.column.values(scores.chosen)]
        if self._spec.proba:
            for answer, row in zip(answers, scores.probabilities.tolist(), strict=True):
                answer.append(dict(zip(self._classes, row, strict=True)))
        return answers


class DelimitedWriter(TextWriter):
    def __init__(
        self, file: BinaryIO, spec: AnswerSpec, keeps_columns: bool, mark: str, verbatim: bool
    ) -> None:
        super().__init__(file, spec, keeps_columns)
        self._form, self._separator, self._verbatim = RowFormat(mark, verbatim), ord(mark), verbatim
        self._cells = {label: self._form.value(label) for label in self._classes}
        self._spell = spec.column.cell_spelling(self._form)
        self._columns: list[Key] | None = None
        self._slots = self._slots_between(mark)

    def fallback_keys(self, table: TabularFile | None) -> list[str] | None:
        """C keeps no cell but a line's text."""
        is_one_cell = table is None and self._columns in (None, ["text"])
        return [] if is_one_cell or not self.keeps_columns else None

    def _slots_between(self, mark: str) -> Slots:
        spec = self._spec
        if spec.top:
            first = [cell + mark for cell in [*self._cells.values(), ""]]
            return TopSlots(spec.ranked, first, [mark + cell for cell in first], ["\n", "\n"])
        if spec.proba:
            later = [*[mark] * (len(self._classes) - 1), "\n"]
            return spec.column.slots("", self._spell, mark, later)
        if self.keeps_columns:
            return spec.column.slots("", self._spell, "\n", [])
        return spec.column.slots("", lambda value: self._form.line([self._spell(value)]), "\n", [])

    def _header(self, batch: Batch) -> str:
        """There is one if the kept columns had one, or with probabilities."""
        if self._columns is not None:
            return ""
        columns: list[Key] = batch.table.columns if batch.table else ["text"]
        self._columns, spec = columns if self.keeps_columns else [], self._spec
        has_names = self.keeps_columns and batch.table and batch.table.has_names
        if not (spec.proba or spec.top or has_names):
            return ""
        ranked = [f"{field}_{n + 1}" for n in range(spec.top) for field in ("label", "probability")]
        names = dict.fromkeys(map(str, self._columns))
        for name in ranked or [spec.column.name, *(self._classes if spec.proba else ())]:
            names[free_name(str(name), names)] = None
        return self._form.join([list(map(self._form.value, names))])

    def _format(self, batch: Batch, scores: Scores) -> str:
        rows = self._top_cells(scores.probabilities) if self._spec.top else self._answers(scores)
        if self.keeps_columns:
            rows = [kept + row for kept, row in zip(self._kept(batch), rows, strict=True)]
        return self._form.join(rows)

    def _top_cells(self, probabilities: Doubles) -> list[list[str]]:
        return [
            [cell for label, value in pairs for cell in (self._cells[label], f"{value:.4f}")]
            + ["", ""] * (self._spec.top - len(pairs))
            for pairs in self._spec.pairs(probabilities)
        ]

    def _answers(self, scores: Scores) -> list[list[str]]:
        rows = [[self._spell(value)] for value in self._spec.column.values(scores.chosen)]
        if self._spec.proba:
            for row, values in zip(rows, scores.probabilities.tolist(), strict=True):
                row += map("{:.4f}".format, values)
        return rows

    def _kept(self, batch: Batch) -> list[list[str]]:
        columns, records, form = self._columns or [], input_cells(batch), self._form
        check_no_late_column(records, columns)
        writers = [(key, form.text if key == batch.text_column else form.value) for key in columns]
        return [[write(cells.get(key)) for key, write in writers] for cells in records]
