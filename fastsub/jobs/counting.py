"""Takes a census of whole files, as a writer at the end of their route."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastsub._limits import MAX_GROUPS
from fastsub._native import text as native
from fastsub.evaluation.shares import Census, Count, Group
from fastsub.inference.predictor import Predictor
from fastsub.io.labelled import LabelledTexts
from fastsub.io.tables.batches import Batch, Needs
from fastsub.io.tables.columns import group_column
from fastsub.io.tables.examples import group_name
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.opening import Input
from fastsub.io.tables.periods import period_of
from fastsub.jobs.route import Writer
from fastsub.jobs.scoring import Scorer, Scores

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
    is_grouped, scorer = layout.group_column is not None, Scorer(predictor)
    writer = _GroupWriter(census, period) if is_grouped else _CorpusWriter(census, predictor)
    scorer.route(layout, None, n_threads).run_files(paths, scorer, writer)
    counts = census.counts()
    n_texts = sum(count.n_texts for count in counts)
    if len(counts) > max(_MANY_GROUPS, n_texts / 2):
        problem = f"{len(counts):,} values for {n_texts:,} texts"
        raise ValueError(_too_many_groups(problem, counts[0].group))
    return sorted(counts, key=lambda count: _order(count.group))


class _CorpusWriter(Writer):
    """A blank line between texts is no text, just as an empty row of a table is none."""

    def __init__(self, census: Census, predictor: Predictor) -> None:
        self._census, self._of_blank = census, predictor.predict_proba([""])[0]

    def needs(self, opened: Input) -> Needs:
        return Needs(has_every_text=True)

    def format(self, batch: Batch, answers: list[Scores]) -> Any:
        rows = answers[0].probabilities
        if not batch.table and isinstance(batch.texts, native.Records):
            (data, starts, ends), is_text = batch.lines, rows[:, 0] != self._of_blank[0]
            for i in np.flatnonzero(~is_text):
                is_text[i] = bool(data[starts[i] : ends[i]].tobytes().decode().strip())
            rows = rows[is_text]
        elif not batch.table:
            rows = rows[[bool(text.strip()) for text in batch.texts]]
        return self._census.summarise(None, rows) if len(rows) else None

    def write(self, formatted: Any) -> None:
        if formatted:
            self._census.add(None, formatted)


class _GroupWriter(Writer):
    def __init__(self, census: Census, period: str | None) -> None:
        self._census, self._period = census, period

    def needs(self, opened: Input) -> Needs:
        if opened.format == "lines":
            problem = "is read as a text a line, and so has no column for `group_column`"
            raise opened.remarks.error(f"{problem}; if it is a table, pass `format`")
        return Needs(all_columns=True, python_values=True, has_every_text=True)

    def format(self, batch: Batch, answers: list[Scores]) -> tuple[Batch, Scores]:
        return batch, answers[0]

    def write(self, formatted: tuple[Batch, Scores]) -> None:
        batch, scores = formatted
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
            self._census.add(group, self._census.summarise(group, scores.probabilities[places]))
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
