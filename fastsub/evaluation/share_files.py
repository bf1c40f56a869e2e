"""Takes a census of whole files, as a writer at the end of their pipeline."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from fastsub._limits import MAX_GROUPS
from fastsub._native import text as native
from fastsub.evaluation.shares import Census, Count, Group
from fastsub.inference.pipeline import Pipeline, Scores, WriteRange
from fastsub.inference.predictor import Predictor
from fastsub.io.labelled import LabelledTexts
from fastsub.io.tables.batches import Batch, batch_size_for, is_typed_in, open_texts
from fastsub.io.tables.columns import group_column
from fastsub.io.tables.examples import group_name
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.periods import period_of
from fastsub.io.tables.records import TabularFile
from fastsub.targets.matrix import Doubles

_MANY_GROUPS = 100


def count_files(
    predictor: Predictor,
    paths: Iterable[str],
    layout: Layout,
    audit: LabelledTexts | None,
    period: str | None = None,
    n_threads: int | None = None,
) -> list[Count]:
    """One for each value of the layout's `group_column`, in order, or one for all the texts."""
    names = audit.groups if audit else None
    groups = names and [name and (period_of(name, period) or name) for name in names]
    census = Census(predictor, audit and (audit.texts(), audit.labels), groups)
    pipeline = Pipeline(predictor, n_threads)
    for path in paths:
        size = batch_size_for(path, None, pipeline.usual_size)
        with open_texts(path, layout, size) as opened:
            writer = _CorpusWriter(census, predictor, opened.format == "lines")
            if layout.group_column is not None:
                if opened.format == "lines":
                    problem = "is read as a text a line, and so has no column for `group_column`"
                    raise opened.remarks.error(f"{problem}; if it is a table, pass `format`")
                writer = _GroupWriter(census, predictor, period)
            for _ in pipeline.run(opened, writer, size, not is_typed_in(path)):
                pass
    counts = census.counts()
    n_texts = sum(count.n_texts for count in counts)
    if len(counts) > max(_MANY_GROUPS, n_texts / 2):
        problem = f"{len(counts):,} values for {n_texts:,} texts"
        raise ValueError(_too_many_groups(problem, counts[0].group))
    return sorted(counts, key=lambda count: _order(count.group))


class _CorpusWriter:
    """A blank line between texts is no text, just as an empty row of a table is none."""

    keeps_columns, takes_arrow, needs_probabilities = False, True, True

    def __init__(self, census: Census, predictor: Predictor, has_lines: bool) -> None:
        self._census, self._has_lines = census, has_lines
        self._of_blank = predictor.predict_proba([""])[0]

    def write(self, batch: Batch, scores: Scores) -> None:
        rows = scores.probabilities
        self._add(None, rows[[bool(t.strip()) for t in batch.texts]] if self._has_lines else rows)

    def fallback_keys(self, table: TabularFile | None) -> list[str] | None:
        return []

    def prepare(self, records: native.Records, scores: Scores) -> WriteRange:
        rows, is_text = scores.probabilities, np.ones(len(records), bool)
        if self._has_lines and (may_be_blank := rows[:, 0] == self._of_blank[0]).any():
            lines, starts = records.lines(may_be_blank.view(np.uint8))
            for i in np.flatnonzero(may_be_blank):
                line = lines[starts[i] : starts[i + 1]].tobytes()
                is_text[i] = bool(line.decode(errors="replace").strip())
        rows = rows if is_text.all() else rows[is_text]
        waiting = [self._census.summarise(None, rows)] if len(rows) else []

        def add_once(start: int, stop: int) -> None:
            """The order does not matter, so all the ranges go in with the first."""
            if waiting:
                self._census.add(None, waiting.pop())

        return add_once

    def _add(self, group: Group, probabilities: Doubles) -> None:
        if len(probabilities):
            self._census.add(group, self._census.summarise(group, probabilities))


class _GroupWriter(_CorpusWriter):
    """Only Python's readers give a record's other cells."""

    keeps_columns, takes_arrow = True, False

    def __init__(self, census: Census, predictor: Predictor, period: str | None) -> None:
        super().__init__(census, predictor, False)
        self._period = period

    def fallback_keys(self, table: TabularFile | None) -> None:
        return None

    def write(self, batch: Batch, scores: Scores) -> None:
        if not (batch.table and batch.records):
            return
        remarks, column = batch.table.remarks, group_column(batch.table)
        if column is None or column == batch.text_column:
            raise remarks.error("`group_column` is also the column of the texts")
        rows, has_times = defaultdict(list), False
        for row, record in enumerate(batch.records):
            if isinstance(cell := record.get(column), (dict, list)):
                remarks.bad_row(record.number, f"the group is {cell!r:.40}, not one value")
                continue
            name = group_name(cell)
            if not (period := name and period_of(name, self._period)) and name and self._period:
                problem = f"`period` needs dates, such as 2024-05-17 09:30, not {name!r:.40}"
                remarks.bad_row(record.number, problem)
                continue
            has_times |= bool(period) and period != name
            rows[period or name].append(row)
        if has_times and not self._period:
            remarks.note("times are grouped by day; `period` takes hour, month or year too")
        for group, places in rows.items():
            self._add(group, scores.probabilities[places])
            if len(self._census.guesses) > MAX_GROUPS:
                raise remarks.error(_too_many_groups(f"over {MAX_GROUPS:,} values", group))


def _too_many_groups(problem: str, example: Group) -> str:
    return (
        f"the column of `group_column` has {problem}, such as {example!r:.40}; it needs values "
        "that many texts share, such as topics, or times written as 2024-05-17 09:30"
    )


def _order(group: Group) -> tuple[bool, int, str]:
    """Whole numbers by size, then the rest as text, and last the texts with no group."""
    name = group or ""
    return group is None, len(name) if name.isdecimal() else 1 << 62, name
