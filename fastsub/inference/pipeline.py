"""Runs a job over the texts of a file: on all cores, in order, and in bounded memory."""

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
from fastsub.io.tables.blocks import Block, BlockReader, has_blocks
from fastsub.io.tables.opening import Input
from fastsub.io.tables.table import Table

_PROBABILITIES_A_BATCH = 1 << 20

RangeWriter = Callable[[int, int], object]  # writes the rows from one number up to another


class Scores(NamedTuple):
    chosen: NDArray[Any]  # as `Head.choose` gives it
    probabilities: Doubles  # it may have no columns, unless the job `needs_probabilities`


class Job(Protocol):
    """What is written for each text. Only `prepare` is called on other threads."""

    keeps_columns: bool
    takes_arrow: bool
    needs_probabilities: bool

    def write(self, batch: Batch, scores: Scores) -> None: ...

    def odd_keys(self, table: Table | None) -> list[str] | None:
        """Of the JSON records that `prepare` cannot take, or `None` if it can take no line."""

    def prepare(self, records: native.Records, scores: Scores) -> RangeWriter: ...


def threads_for(predictor: Predictor, n_threads: int | None) -> int:
    return worker_thread_count(predictor.n_threads if n_threads is None else n_threads)


class Pipeline:
    def __init__(self, predictor: Predictor, n_threads: int | None) -> None:
        self._n_threads = threads_for(predictor, n_threads)
        self._predictor = copy(predictor)
        self._predictor.n_threads = self._n_threads
        self.usual_size = 1 + _PROBABILITIES_A_BATCH // len(predictor.classes_)

    def run(self, opened: Input, job: Job, size: int, reads_ahead: bool) -> Iterator[None]:
        """It pauses each time that it has written something."""
        if reads_ahead and has_blocks(opened):
            yield from self._run_blocks(BlockReader(opened, size), job)
        else:
            read = arrow_batches if opened.format == "parquet" and job.takes_arrow else read_batches
            for batch in read(opened, size, job.keeps_columns):
                self._write(batch, job)
                yield

    def _run_blocks(self, reader: BlockReader, job: Job) -> Iterator[None]:
        rules = self._predictor.tokenizer._rules

        def answer(block: Block) -> tuple[Block, native.Records, RangeWriter]:
            records = reader.scan(block, rules)
            return block, records, job.prepare(records, self._score(records, job))

        if (odd_keys := job.odd_keys(reader.table)) is not None:
            reader.hand_over(odd_keys)
        for batch in reader.first_batches():
            self._write(batch, job)
            yield
        for block, records, write_range in map_in_threads(answer, reader.blocks(), self._n_threads):
            for part in reader.in_order(block, records):
                if isinstance(part, Batch):
                    self._write(part, job)
                elif part:
                    write_range(part.start, part.stop)
            yield
        reader.tell_missing()

    def _write(self, batch: Batch, job: Job) -> None:
        probabilities = self._predictor.predict_proba(batch.texts)
        job.write(batch, Scores(self._predictor._head.choose(probabilities), probabilities))

    def _score(self, records: native.Records, job: Job) -> Scores:
        table, head = self._predictor._table.compiled, self._predictor._head
        if head.output == "softmax" and not job.needs_probabilities:
            return Scores(table.choose(records, head.logit_shifts, 1), np.empty((len(records), 0)))
        probabilities = table.predict(records, head.output, 1)
        return Scores(head.choose(probabilities), probabilities)
