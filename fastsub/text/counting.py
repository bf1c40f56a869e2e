"""Counts sources on many threads, and numbers their tokens by rank.

Each thread counts a chunk by itself, merges that into the total, and spills the chunk's ids to
disk. Only when the counts are final can ids become ranks, in a second pass that also puts the
chunks back in order. So the result does not depend on the threads.
"""

import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub._threads import map_ahead
from fastsub.io.atomic import writing_temporary_files
from fastsub.io.container import Scalar
from fastsub.text.sources import Chunk, Counted, Source
from fastsub.text.vocabulary import Vocabulary

Place = tuple[int, int]  # a source's number, and a chunk's within it


class _Spilled(NamedTuple):
    start: int
    n_ids: int


class _Readers:
    """Hands out chunks. While one thread decompresses a source, others open the next."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._idle = [(number, 0) for number in reversed(range(len(sources)))]
        self._n_busy = 0
        self._changed = threading.Condition()
        self._stopped = False

    def take(self) -> tuple[Place, Chunk] | None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._idle or not self._n_busy or self._stopped)
                if self._stopped or not self._idle:
                    return None
                source, number = self._idle.pop()
                self._n_busy += 1
            chunk = next(self._sources[source], None)
            with self._changed:
                self._n_busy -= 1
                if chunk:
                    self._idle.append((source, number + 1))
                self._changed.notify_all()
            if chunk:
                return (source, number), chunk

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()


class Counting:
    """One corpus being built. Its temporary files go in `folder`, and have no names."""

    def __init__(self, folder: str | None, max_types: int | None, n_threads: int) -> None:
        self.found: dict[Place, Counted] = {}
        self._folder, self._max_types, self._n_threads = folder, max_types, n_threads
        self._total = native.Counter()
        self._lock = threading.Lock()
        self._spill = self._new_file()
        self._n_spilled = 0
        # Pruning renumbers the words. It starts a new era, and spills the map from the old one.
        self._eras: list[dict[Place, _Spilled]] = [{}]
        self._era_maps: list[_Spilled] = []

    def close(self) -> None:
        self._spill.close()

    @property
    def n_words(self) -> int:
        return len(self._total)

    def count_here(self, source: Source, report: Callable[[int], object]) -> None:
        """Reads on this thread alone, as a database cursor demands, and counts on the others."""
        per_thread = threading.local()

        def count_chunk(numbered: tuple[int, Chunk]) -> int:
            if not hasattr(per_thread, "counter"):
                per_thread.counter = native.Counter(vector_lanes())
            number, chunk = numbered
            return self._add((0, number), chunk(per_thread.counter), per_thread.counter).n_sentences

        # If `report` raises, closing waits for the threads, which write to the spill file.
        with closing(map_ahead(count_chunk, enumerate(source), self._n_threads)) as counts:
            for n_sentences in counts:
                report(n_sentences)

    def count(self, sources: Sequence[Source], report: Callable[[int], object]) -> None:
        """Reads and counts on every thread."""
        readers = _Readers(sources)

        def work() -> None:
            counter = native.Counter(vector_lanes())
            try:
                while taken := readers.take():
                    counted = self._add(taken[0], taken[1](counter), counter)
                    report(counted.n_sentences)
            finally:
                readers.stop()

        try:
            with ThreadPoolExecutor(self._n_threads) as pool:
                helpers = [pool.submit(work) for _ in range(self._n_threads - 1)]
                work()
            for helper in helpers:
                helper.result()
        finally:
            for source in sources:
                source.close()

    def _add(self, place: Place, counted: Counted, counter: native.Counter) -> Counted:
        with self._lock:
            new_ids = self._total.merge(counter)
            spilled = self._eras[-1][place] = self._reserve(len(counted.ids))
            if self._max_types is not None and len(self._total) > self._max_types:
                self._prune(self._max_types)
        native.renumber(counted.ids, new_ids)
        self._write(self._spill, spilled.start, counted.ids)
        self.found[place] = counted._replace(ids=np.empty(0, np.int32))
        return counted

    def _reserve(self, n_ids: int) -> _Spilled:
        self._n_spilled += n_ids
        return _Spilled(self._n_spilled - n_ids, n_ids)

    def _prune(self, max_types: int) -> None:
        """Drops the rarest words, leaving room enough that it is not needed again at once."""
        counts, n_kept = self._total.counts(), max_types * 3 // 4
        new_ids = self._total.prune(int(np.partition(counts, -n_kept - 1)[-n_kept - 1]) + 1)
        self._era_maps.append(self._reserve(len(new_ids)))
        self._write(self._spill, self._era_maps[-1].start, new_ids)
        self._eras.append({})

    def finish(self) -> tuple[Vocabulary, NDArray[np.int64], NDArray[np.int32]]:
        """Returns the ranked words, their counts and the ids, all mapped. There must be some."""
        utf8, offsets, counts, ranks = self._total.rank()
        starts, n_ids = {}, 0
        for place, spilled in sorted(entry for era in self._eras for entry in era.items()):
            starts[place], n_ids = n_ids, n_ids + spilled.n_ids

        with self._new_file() as ordered:

            def move(place: Place, spilled: _Spilled) -> None:
                self._write(ordered, starts[place], self._read_ranked(spilled, ranks))

            with ThreadPoolExecutor(self._n_threads) as pool:
                for era in reversed(self._eras):
                    list(pool.map(move, era, era.values()))
                    if self._era_maps:
                        ranks = self._read_ranked(self._era_maps.pop(), ranks)
            ids = np.memmap(ordered, np.int32, "r")
        vocabulary = Vocabulary(self._on_disk(utf8), self._on_disk(offsets))
        return vocabulary, self._on_disk(counts), np.asarray(ids)

    def _on_disk(self, array: NDArray[Scalar]) -> NDArray[Scalar]:
        """Leaves the memory to training, which uses few of the words."""
        with self._new_file() as file:
            self._write(file, 0, array)
            return np.asarray(np.memmap(file, array.dtype, "r"))

    def _read_ranked(self, spilled: _Spilled, ranks: NDArray[np.int32]) -> NDArray[np.int32]:
        ids = np.empty(spilled.n_ids, np.int32)
        _transfer(os.preadv, self._spill, spilled.start, ids)
        native.renumber(ids, ranks)
        return ids

    def _new_file(self) -> BinaryIO:
        with writing_temporary_files(self._folder):
            return tempfile.TemporaryFile(dir=self._folder)

    def _write(self, file: BinaryIO, start: int, array: NDArray[Any]) -> None:
        with writing_temporary_files(self._folder):
            _transfer(os.pwritev, file, start, array)


def _transfer(call: Callable[..., int], file: BinaryIO, start: int, array: NDArray[Any]) -> None:
    """Threads share the file, so they name a position. The system may do less than was asked."""
    remaining, position = array.view(np.uint8), start * array.itemsize
    while len(remaining):
        n_done = call(file.fileno(), [remaining], position)
        remaining, position = remaining[n_done:], position + n_done
