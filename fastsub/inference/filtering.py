"""Filtering whole files, and many shards of them."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event
from typing import Any

import fastsub
from fastsub._checks import warn_caller
from fastsub.inference.filter_writers import Rule, open_filter_writer
from fastsub.inference.pipeline import Pipeline, threads_for
from fastsub.inference.predictor import Predictor, as_predictor
from fastsub.io.atomic import StrPath, check_writable
from fastsub.io.receipts import OutputFolder, Shard
from fastsub.io.same_file import check_not_an_input
from fastsub.io.streams import check_output, find_files, flush_standard_output
from fastsub.io.tables.batches import batch_size_for, is_typed_in, open_texts
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.recognition import DELIMITED, named_format


def filter_files(
    model: Any,
    files: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    keep: Any = None,
    drop: Any = None,
    text_column: str | int | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    skip_bad_rows: bool = False,
    encoding: str = "utf-8",
    batch_size: int | None = None,
    n_threads: int | None = None,
) -> dict[str, int]:
    """Copies the records that a classifier keeps, unchanged and in their own format.

    It is `fastsub filter`.

    Parameters
    ----------
    model, files
        As for `predict_files`.
    output : path
        A folder, which gets a file for each input, if it is one, ends in "/", or there are several
        inputs. A rerun skips those files that are finished, and still current. Else it is one file,
        or "-" for standard output.
    keep : label, list of labels, or dict, optional
        Keep only the records that are given one of these labels. A dict has the probability that
        each needs instead, or None.
    drop : label, list of labels, or dict, optional
        Likewise, those to leave out, whatever `keep` says.
    text_column, format, separator, header, skip_bad_rows, encoding, batch_size, n_threads
        As for `predict_files`.

    Returns
    -------
    dict
        The numbers of "records" and of those "kept", in all the "files", and how many of the files
        were "skipped" as finished.
    """
    predictor = as_predictor(model)
    layout = Layout(
        text_column=text_column,
        header=header,
        format=format,
        separator=separator,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    run = _Filter(predictor, Rule(predictor._head, keep, drop), layout, batch_size)
    n_threads = threads_for(predictor, n_threads)
    paths = find_files(files)
    if len(paths) > 1 or os.path.isdir(output) or os.fspath(output).endswith(os.sep):
        counts, n_skipped = run.into_folder(paths, output, n_threads)
    else:
        check_output(output)
        check_not_an_input(output, paths)
        counts, n_skipped = [run.into_file(paths[0], output, n_threads)], 0
    n_records, n_kept = map(sum, zip(*counts, strict=True))
    return {"records": n_records, "kept": n_kept, "files": len(counts), "skipped": n_skipped}


class _Filter:
    def __init__(
        self, predictor: Predictor, rule: Rule, layout: Layout, batch_size: int | None
    ) -> None:
        self._predictor, self._rule, self._layout = predictor, rule, layout
        self._batch_size, self._is_stopped = batch_size, Event()

    def into_file(self, path: str, output: StrPath, n_threads: int) -> list[int]:
        """Returns the numbers of records, and of those kept."""
        pipeline = Pipeline(self._predictor, n_threads)
        size = batch_size_for(path, self._batch_size, pipeline.usual_size)
        reads_ahead = self._batch_size is None and not is_typed_in(path)
        with open_texts(path, self._layout, size) as opened:
            _check_suffix(output, path, opened.format)
            with open_filter_writer(self._rule, opened, output) as writer:
                for _ in pipeline.run(opened, writer, size, reads_ahead):
                    flush_standard_output(output)
                    if self._is_stopped.is_set():
                        raise CancelledError
        return [writer.n_records, writer.n_kept]

    def into_folder(
        self, paths: list[str], output: StrPath, n_threads: int
    ) -> tuple[list[list[int]], int]:
        """Returns the counts of each shard, and how many shards were finished already."""
        if os.fspath(output) == "-" or (os.path.exists(output) and not os.path.isdir(output)):
            raise ValueError(f"`output` must be a folder here, not {os.fspath(output)!r}")
        if "-" in paths:
            raise ValueError("standard input has no name for a folder; make `output` a file")
        folder = OutputFolder(output, paths, self._fingerprint())
        folder.check_outputs()
        Path(output).mkdir(exist_ok=True)
        found = {shard: folder.finished(shard) for shard in folder.shards}
        waiting = [shard for shard, counts in found.items() if counts is None]
        for shard in waiting:
            shard.output.parent.mkdir(parents=True, exist_ok=True)
            check_writable(shard.output)
        counts = [*filter(None, found.values()), *self._make(folder, waiting, n_threads)]
        if leftovers := list(folder.leftovers()):
            warn_caller(
                f"{output}: also holds {len(leftovers):,} stale or repeated outputs of earlier "
                f"runs, such as {leftovers[0]}; remove them"
            )
        return counts, len(found) - len(waiting)

    def _make(self, folder: OutputFolder, shards: list[Shard], n_threads: int) -> list[list[int]]:
        """Shards go side by side, since one thread must unpack and pack all of each."""
        n_at_once = min(n_threads, len(shards))

        def make(shard: Shard) -> list[int]:
            dependencies = folder.dependencies(shard)
            counts = self.into_file(shard.input, shard.output, n_threads // n_at_once)
            folder.write_receipt(shard, dependencies, counts)
            return counts

        if n_at_once < 2:
            return list(map(make, shards))
        pool = ThreadPoolExecutor(n_at_once)
        try:
            return [done.result() for done in as_completed([pool.submit(make, s) for s in shards])]
        finally:
            self._is_stopped.set()
            pool.shutdown(cancel_futures=True)

    def _fingerprint(self) -> str:
        """A digest of the version, the rule, the options of reading, and the model as saved."""
        options = {name: value for name, value in vars(self._layout).items() if name != "said"}
        digest = hashlib.sha256(
            repr([fastsub.__version__, self._rule.keep, self._rule.drop, options]).encode()
        )
        with tempfile.TemporaryDirectory() as folder:
            self._predictor.save(path := Path(folder, "model"))
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()


def _check_suffix(output: StrPath, path: str, found: str) -> None:
    named = named_format(output)
    may_be = ("csv", "tsv") if found == DELIMITED else (found,)
    if named not in (None, named_format(path), *may_be):
        raise ValueError(f"{output}: is named as {named}, but records keep their input's format")
