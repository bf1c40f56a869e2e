"""Which records a filter keeps, and copying those unchanged in each format."""

import codecs
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import compress
from numbers import Real
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.inference.head import Head
from fastsub.inference.pipeline import Scores, WriteRange
from fastsub.io.atomic import StrPath
from fastsub.io.lines import SourceLines
from fastsub.io.streams import open_output
from fastsub.io.tables.batches import Batch
from fastsub.io.tables.opening import Input
from fastsub.io.tables.parquet import kept_rows, refusing_damage
from fastsub.io.tables.records import JsonRecord, TabularFile

Conditions = list[tuple[int, float | None]]  # a class's number, and the probability that it needs


class Rule:
    """A text is kept if it meets one condition of `keep`, if that has any, and none of `drop`."""

    def __init__(self, head: Head, keep: Any, drop: Any) -> None:
        head.kind.check_has_classes("a filter by `keep` or `drop`")
        self._head = head
        self.keep, self.drop = self._conditions("keep", keep), self._conditions("drop", drop)
        if not (self.keep or self.drop):
            raise ValueError("name a class with `keep` or `drop`")

    def keeps(self, scores: Scores) -> NDArray[np.bool_]:
        is_kept = ~self._meets(self.drop, scores)
        return is_kept & self._meets(self.keep, scores) if self.keep else is_kept

    def _meets(self, conditions: Conditions, scores: Scores) -> NDArray[np.bool_]:
        meets = np.zeros(len(scores.chosen), bool)
        for number, least in conditions:
            if least is not None:
                meets |= scores.probabilities[:, number] >= least
            else:
                meets |= self._head.kind.indicators(scores.chosen)[:, number]
        return meets

    def _conditions(self, option: str, given: Any) -> Conditions:
        if not isinstance(given, Mapping):
            is_list = isinstance(given, Iterable) and not isinstance(given, str)
            given = dict.fromkeys(given if is_list else [] if given is None else [given])
        classes, conditions = self._head.classes.tolist(), Conditions()
        names = list(map(str, classes))
        for label, least in given.items():
            if label not in classes and label not in names:
                raise ValueError(
                    f"`{option}` names {label!r:.40}, and the model's classes are "
                    f"{', '.join(map(repr, classes[:30]))}{', ...' * (len(classes) > 30)}"
                )
            if not (least is None or (isinstance(least, Real) and 0 <= float(least) <= 1)):
                raise ValueError(f"`{option}` needs a probability, from 0 to 1, not {least!r:.40}")
            number = classes.index(label) if label in classes else names.index(label)
            conditions.append((number, None if least is None else float(least)))
        return sorted(conditions, key=str)


class FilterWriter:
    """Copies the records of one file that the rule keeps, and counts them."""

    keeps_columns = takes_arrow = True

    def __init__(self, rule: Rule) -> None:
        self._rule, self.n_records, self.n_kept = rule, 0, 0
        self.needs_probabilities = any(least is not None for _, least in rule.keep + rule.drop)

    def write(self, batch: Batch, scores: Scores) -> None:
        is_kept = self._rule.keeps(scores)
        self._count(is_kept)
        self._copy(batch, is_kept)

    def fallback_keys(self, table: TabularFile | None) -> list[str] | None:
        return None

    def prepare(self, records: native.Records, scores: Scores) -> WriteRange:
        raise NotImplementedError

    def _copy(self, batch: Batch, is_kept: NDArray[np.bool_]) -> None:
        raise NotImplementedError

    def _count(self, is_kept: NDArray[np.bool_]) -> None:
        self.n_records += len(is_kept)
        self.n_kept += int(np.count_nonzero(is_kept))


class _TextFilterWriter(FilterWriter):
    def __init__(self, rule: Rule, opened: Input, file: BinaryIO) -> None:
        super().__init__(rule)
        self._file, opened.remarks.refuses_wrappers = file, True
        self._encoder = codecs.getincrementalencoder(opened.remarks.layout.encoding)()

    def write_text(self, text: str, is_last: bool = False) -> None:
        self._file.write(self._encoder.encode(text, is_last))


class _LineFilterWriter(_TextFilterWriter):
    """For formats whose records are whole lines."""

    def __init__(self, rule: Rule, opened: Input, file: BinaryIO) -> None:
        super().__init__(rule, opened, file)
        self._sources = opened.sources = SourceLines()

    def fallback_keys(self, table: TabularFile | None) -> list[str]:
        return []

    def prepare(self, records: native.Records, scores: Scores) -> WriteRange:
        is_kept = self._rule.keeps(scores)
        lines, starts = records.lines(is_kept.view(np.uint8))

        def write(start: int, stop: int) -> None:
            self._count(is_kept[start:stop])
            self._file.write(lines.data[starts[start] : starts[stop]])

        return write

    def _copy(self, batch: Batch, is_kept: NDArray[np.bool_]) -> None:
        if batch.table is None:
            rows = [self._sources.take_next() for _ in batch.texts]
        else:
            self.write_text(self._sources.take_up_to(batch.table.heading_end))
            rows = [self._sources.take(record.number) for record in batch.records or ()]
        self.write_text("".join(compress(rows, is_kept)))


class _ArrayFilterWriter(_TextFilterWriter):
    """For a JSON document, whose records go into one array."""

    _mark = "\n"

    def _copy(self, batch: Batch, is_kept: NDArray[np.bool_]) -> None:
        kept = compress(batch.records or (), is_kept)
        if sources := [record.source for record in kept if isinstance(record, JsonRecord)]:
            self.write_text(self._mark + ",\n".join(sources))
            self._mark = ",\n"


class _ParquetFilterWriter(FilterWriter):
    def __init__(self, rule: Rule, groups: Any) -> None:
        super().__init__(rule)
        self._groups = groups

    def _copy(self, batch: Batch, is_kept: NDArray[np.bool_]) -> None:
        self._groups.write(kept_rows(batch.arrow, is_kept))


@contextmanager
def open_filter_writer(rule: Rule, opened: Input, output: StrPath) -> Iterator[FilterWriter]:
    if opened.format == "excel":
        raise opened.remarks.error("a workbook cannot be filtered; save it as CSV")
    if opened.format == "parquet":
        with refusing_damage(opened.remarks):
            from fastsub.io.tables.parquet_writing import codec_of, open_parquet

            codec = codec_of(opened.file)
        with open_parquet(output, codec) as groups:
            yield _ParquetFilterWriter(rule, groups)
        return
    with open_output(output) as file:
        is_array = opened.format == "json"
        writer = (_ArrayFilterWriter if is_array else _LineFilterWriter)(rule, opened, file)
        writer.write_text("[" if is_array else "")
        yield writer
        writer.write_text("\n]\n" if is_array else "", is_last=True)
