"""The one way through a file: a reader gives batches, a step answers, and a writer takes both."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from fastsub._checks import check_integer
from fastsub._threads import map_ahead, map_in_threads
from fastsub.io.tables import batches
from fastsub.io.tables.batches import Batch, Needs
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.line_buffers import LineBufferReader, has_fast_path
from fastsub.io.tables.opening import Input

# It is given a batch, and how many records of the file came before it. Any thread may call it.
Step = Callable[[Batch, int], Any]


class Writer:
    """Many threads may call `format` at once. `write` gets its results in the file's order."""

    def needs(self, opened: Input) -> Needs:
        return Needs()

    def start(self, first: Batch) -> None:
        """Before any batch of a file is formatted."""

    def format(self, batch: Batch, answers: Any) -> Any:
        return answers

    def write(self, formatted: Any) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Route:
    layout: Layout
    batch_size: int | None = None
    n_threads: int = 1
    usual_size: int = batches.TEXTS_AT_ONCE
    is_stopped: Event = field(default_factory=Event)

    def open(self, path: str) -> AbstractContextManager[Input]:
        return batches.open_texts(path, self.layout, self._size(path))

    def run_files(self, paths: Iterable[str], step: Step, writer: Writer) -> None:
        for path in paths:
            with self.open(path) as opened:
                self.run(opened, step, writer)

    def run(self, opened: Input, step: Step, writer: Writer) -> None:
        """In order, and in bounded memory."""

        def numbered() -> Iterator[tuple[Batch, int]]:
            n_before = 0
            for number, batch in enumerate(self.read(opened, writer.needs(opened))):
                if not number:
                    writer.start(batch)
                yield batch, n_before
                n_before += len(batch.texts)

        def answer(item: tuple[Batch, int]) -> Any:
            return writer.format(item[0], step(*item))

        def write(formatted: Any) -> None:
            writer.write(formatted)
            if self.is_stopped.is_set():
                raise CancelledError

        if self.n_threads > 1 and self._reads_ahead(opened):
            # Packing an output costs more than unpacking an input, so it has a thread to itself.
            done = map_ahead(write, map_in_threads(answer, numbered(), self.n_threads), 1)
            with closing(done):
                deque(done, 0)
        else:
            for item in numbered():
                write(answer(item))

    def read(self, opened: Input, needs: Needs) -> Iterator[Batch]:
        size = self._size(str(opened.remarks.path))
        if opened.format == "parquet" and not needs.python_values:
            return batches.arrow_batches(opened, size, needs)
        if self._reads_ahead(opened) and has_fast_path(opened) and not needs.python_values:
            return LineBufferReader(opened, size, needs).batches(self.n_threads)
        return batches.read_batches(opened, size, needs)

    def _reads_ahead(self, opened: Input) -> bool:
        """Someone may be waiting for the answer to one line before they send the next."""
        path = str(opened.remarks.path)
        return batches.is_file(path) or not (self.batch_size or batches.is_typed_in(path))

    def _size(self, path: str) -> int:
        """Someone typing gets an answer for each line."""
        if self.batch_size is not None:
            return check_integer("`batch_size`", self.batch_size, 1)
        return 1 if batches.is_typed_in(path) else min(self.usual_size, batches.TEXTS_AT_ONCE)
