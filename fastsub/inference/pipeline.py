"""Scores a file's texts on all cores, and hands them to a writer in order, in bounded memory."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub._threads import map_in_threads, worker_thread_count
from fastsub.inference.head import Doubles
from fastsub.inference.predictor import Predictor
from fastsub.io.tables.batches import Batch, arrow_batches, read_batches
from fastsub.io.tables.line_buffers import LineBuffer, LineBufferReader, has_fast_path
from fastsub.io.tables.opening import Input
from fastsub.io.tables.records import TabularFile

_PROBABILITIES_A_BATCH = 1 << 20

WriteRange = Callable[[int, int], object]  # writes the rows from one number up to another


class Scores(NamedTuple):
    chosen: NDArray[Any]  # as `Kind.choose` gives it
    probabilities: Doubles  # it may have no columns, unless the writer `needs_probabilities`


class Writer(Protocol):
    """What is written for each text. Only `prepare` is called on other threads."""

    keeps_columns: bool
    takes_arrow: bool
    needs_probabilities: bool

    def write(self, batch: Batch, scores: Scores) -> None: ...

    def fallback_keys(self, table: TabularFile | None) -> list[str] | None:
        """A JSON record with one of these keys goes to `write`. `None` sends every line there."""

    def prepare(self, records: native.Records, scores: Scores) -> WriteRange: ...


def threads_for(predictor: Predictor, n_threads: int | None) -> int:
    return worker_thread_count(predictor.n_threads if n_threads is None else n_threads)


class Pipeline:
    def __init__(self, predictor: Predictor, n_threads: int | None) -> None:
        self._n_threads = threads_for(predictor, n_threads)
        self._predictor = copy(predictor)
        self._predictor.n_threads = self._n_threads
        self.usual_size = 1 + _PROBABILITIES_A_BATCH // len(predictor.classes_)

    def run(self, opened: Input, writer: Writer, size: int, reads_ahead: bool) -> Iterator[None]:
        """It pauses each time that it has written something."""
        if reads_ahead and has_fast_path(opened):
            yield from self._run_buffers(LineBufferReader(opened, size), writer)
        else:
            read = (
                arrow_batches if opened.format == "parquet" and writer.takes_arrow else read_batches
            )
            for batch in read(opened, size, writer.keeps_columns):
                self._write(batch, writer)
                yield

    def _run_buffers(self, reader: LineBufferReader, writer: Writer) -> Iterator[None]:
        rules = self._predictor.tokenizer._rules

        def answer(buffer: LineBuffer) -> tuple[LineBuffer, native.Records, WriteRange]:
            records = reader.scan(buffer, rules)
            return buffer, records, writer.prepare(records, self._score(records, writer))

        if (fallback_keys := writer.fallback_keys(reader.table)) is not None:
            reader.enable_fast_path(fallback_keys)
        for batch in reader.first_batches():
            self._write(batch, writer)
            yield
        for buffer, records, write_range in map_in_threads(
            answer, reader.buffers(), self._n_threads
        ):
            for part in reader.in_order(buffer, records):
                if isinstance(part, Batch):
                    self._write(part, writer)
                elif part:
                    write_range(part.start, part.stop)
            yield
        reader.warn_of_missing()

    def _write(self, batch: Batch, writer: Writer) -> None:
        probabilities = self._predictor.predict_proba(batch.texts)
        writer.write(batch, Scores(self._predictor._head.kind.choose(probabilities), probabilities))

    def _score(self, records: native.Records, writer: Writer) -> Scores:
        lookup, head = self._predictor._table.compiled, self._predictor._head
        if head.logit_shifts is not None and not writer.needs_probabilities:
            return Scores(lookup.choose(records, head.logit_shifts, 1), np.empty((len(records), 0)))
        probabilities = lookup.predict(records, head.output, 1)
        return Scores(head.kind.choose(probabilities), probabilities)
