"""Predictions as Parquet, with the fields that they have in JSON."""

from typing import Any

import numpy as np
import pyarrow as pa

from fastsub._native import text as native
from fastsub.inference.answer_columns import arrow_lists
from fastsub.inference.answers import AnswerSpec, check_no_late_column, free_name, input_cells
from fastsub.inference.pipeline import Scores, WriteRange
from fastsub.io.tables.batches import Batch
from fastsub.io.tables.layout import Key
from fastsub.io.tables.parquet_writing import RowGroupWriter, as_column, kind_of
from fastsub.io.tables.records import TabularFile


class ParquetAnswerWriter:
    takes_arrow = True

    def __init__(self, groups: RowGroupWriter, spec: AnswerSpec, keeps_columns: bool) -> None:
        self._groups, self._spec, self.keeps_columns = groups, spec, keeps_columns
        classes = spec.head.classes.tolist()
        self._classes = as_column("label", classes, kind_of(classes))
        self._names = as_column("label", classes, str).to_pylist()
        self._kinds: dict[Key, type] | None = None
        self.needs_probabilities, no_rows = (
            spec.needs_probabilities,
            np.empty((0, len(classes))),
        )
        groups.empty = self._rows(None, Scores(spec.head.kind.choose(no_rows), no_rows))

    def write(self, batch: Batch, scores: Scores) -> None:
        kept = self._kept(batch) if self.keeps_columns else None
        if len(scores.chosen):
            self._groups.write(self._rows(kept, scores))
        else:
            self._groups.empty = self._rows(kept, scores)

    def fallback_keys(self, table: TabularFile | None) -> list[str] | None:
        return None if self.keeps_columns else []

    def prepare(self, records: native.Records, scores: Scores) -> WriteRange:
        rows = self._rows(None, scores)
        return lambda start, stop: self._groups.write(rows.slice(start, stop - start))

    def _kept(self, batch: Batch) -> Any:
        if batch.arrow is not None:
            return batch.arrow
        if (table := batch.table) and not table.sample:
            return None
        if self._kinds is None:
            self._kinds = (
                {key: kind_of(table.sampled(key)) for key in table.columns}
                if table
                else {"text": str}
            )
        check_no_late_column(records := input_cells(batch), self._kinds)
        columns = [
            as_column(key, [cells.get(key) for cells in records], kind)
            for key, kind in self._kinds.items()
        ]
        return pa.record_batch(columns, list(map(str, self._kinds)))

    def _rows(self, kept: Any, scores: Scores) -> Any:
        names, columns = self._spec.fields, self._answers(scores)
        if kept is None:
            return pa.record_batch(columns, names)
        for name, column in zip(names, columns, strict=True):
            kept = kept.append_column(free_name(name, kept.schema.names), column)
        return kept

    def _answers(self, scores: Scores) -> list[Any]:
        spec, (chosen, probabilities) = self._spec, scores
        if spec.top:
            best, values = spec.ranked(probabilities)
            parts = [self._classes.take(best[best >= 0]), values[best >= 0]]
            pairs = pa.StructArray.from_arrays(parts, ["label", "probability"])
            return [arrow_lists(best >= 0, pairs)]
        columns = [spec.column.as_arrow(chosen, self._classes)]
        if spec.proba:
            columns.append(pa.StructArray.from_arrays(list(probabilities.T), self._names))
        return columns
