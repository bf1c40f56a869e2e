"""Keeping the best share of all the shards: score them, find the cut, and then copy.

The scores go to disk as they come, 8 bytes a record, so memory is level and no run repeats them.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.head import Doubles
from fastsub.io.atomic import StrPath, naming_a_full_disk
from fastsub.io.devices import is_device
from fastsub.io.drafts import hidden_prefix
from fastsub.io.tables.batches import Batch, Needs, is_file
from fastsub.io.tables.opening import Input
from fastsub.jobs import shards
from fastsub.jobs.record_writers import check_can_be_copied, copy_records
from fastsub.jobs.route import Route, Step, Writer

_SCORE_BYTES, _SCORES_AT_ONCE = 8, 1 << 18
_DIGIT_BITS, _SIGN = 16, np.uint64(1 << 63)
_N_BINS = 20


def keep_best(
    share: float, route: Route, paths: list[str], output: StrPath, score: Step, settings: object
) -> dict[str, Any]:
    if streams := [path for path in paths if not is_file(path)]:
        raise ValueError(f"{streams[0]}: is a pipe, and `best` must read its input twice")
    is_folder = shards.is_folder(output, paths)
    paths = [path for _, path in sorted({os.path.abspath(x): x for x in paths}.items())]

    def name_of(path: str) -> str:
        state = os.path.abspath(path), os.path.realpath(path), shards.state_of(path, is_input=True)
        return shards.fingerprint(route, settings, state)

    names = {path: name_of(path) for path in paths}
    with ExitStack() as stack:
        run = stack.enter_context(
            shards.open_outputs(output, paths, route, lambda: (share, list(names.values())))
        )
        if is_folder:
            store = Path(output, shards.RECEIPTS, ".scores")
        elif os.fspath(output) == "-" or is_device(output):
            store = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        else:
            store = Path(output).with_name(f"{hidden_prefix(Path(output))}scores")
        files = {path: store / name for path, name in names.items()}
        current = set(names.values())
        for old in store.glob("*"):
            if old.stem not in current:
                old.unlink(missing_ok=True)
        shards.side_by_side(route, lambda narrow, x: _save(narrow, x, files[x], score), paths)
        threshold, tie_ends = _find_cut(list(files.values()), share)

        def copy(route: Route, path: str, output: StrPath) -> shards.Counts:
            def keeps(batch: Batch, n_before: int) -> NDArray[np.bool_]:
                scores = np.fromfile(
                    files[path], float, len(batch.texts), offset=n_before * _SCORE_BYTES
                )
                if name_of(path) != names[path] or len(scores) < len(batch.texts):
                    raise ValueError(f"{path}: has changed since it was scored; run this again")
                wins_ties = n_before + np.arange(len(scores)) < tie_ends[files[path]]
                return np.where(wins_ties, scores >= threshold, scores > threshold)

            return copy_records(route, path, output, keeps)

        found = {"threshold": threshold if threshold < np.inf else None}
        counts = run(copy) | found | {"histogram": _histogram(list(files.values()))}
        if not is_folder:
            shutil.rmtree(store, ignore_errors=True)
    return counts


class _ScoreWriter(Writer):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def needs(self, opened: Input) -> Needs:
        check_can_be_copied(opened)
        opened.remarks.refuses_wrappers = True
        return Needs(has_every_text=True)

    def write(self, formatted: Doubles) -> None:
        self._file.write((formatted + 0.0).tobytes())  # which makes -0 the same as 0
        self._file.flush()


def _save(route: Route, path: str, whole: Path, score: Step) -> None:
    """It goes on from the last score that an earlier run saved."""
    with shards.locked(whole.with_suffix(".lock")), naming_a_full_disk(whole.parent):
        if whole.exists():
            return
        with (part := whole.with_suffix(".part")).open("ab") as file:
            n_saved = file.tell() // _SCORE_BYTES
            file.truncate(n_saved * _SCORE_BYTES)

            def unsaved(batch: Batch, n_before: int) -> Any:
                n_known = max(0, n_saved - n_before)
                return (
                    score(batch, n_before)[n_known:] if n_known < len(batch.texts) else np.empty(0)
                )

            route.run_files([path], unsaved, _ScoreWriter(file))
            os.fsync(file.fileno())
        part.replace(whole)


def _chunks(files: Iterable[Path]) -> Iterator[Doubles]:
    for path in files:
        with path.open("rb") as file:
            while block := file.read(_SCORES_AT_ONCE * _SCORE_BYTES):
                yield np.frombuffer(block)


def _find_cut(files: list[Path], share: float) -> tuple[float, dict[Path, int]]:
    """The lowest score that is kept and, in each file, the record up to which that score is."""
    n_left = round(share * (sum(path.stat().st_size for path in files) // _SCORE_BYTES))
    tie_ends = dict.fromkeys(files, 0)
    if not n_left:
        return np.inf, tie_ends
    threshold, n_left = _select(files, n_left)
    for path in files:
        n_before = 0
        for scores in _chunks([path]):
            if len(ties := np.flatnonzero(scores == threshold)[:n_left]):
                n_left, tie_ends[path] = n_left - len(ties), n_before + int(ties[-1]) + 1
            n_before += len(scores)
    return threshold, tie_ends


def _select(files: list[Path], rank: int) -> tuple[float, int]:
    """The score of that rank, from 1, and its rank among its equals. It is a radix selection."""
    n_digits, known = 1 << _DIGIT_BITS, 0
    for shift in range(64 - _DIGIT_BITS, -1, -_DIGIT_BITS):
        counts = np.zeros(n_digits, np.int64)
        for scores in _chunks(files):
            bits = scores.view(np.uint64)
            keys = np.where(scores < 0, bits, ~bits ^ _SIGN)  # they rise as the scores fall
            digits = (keys >> np.uint64(shift)) - np.uint64(known << _DIGIT_BITS)
            counts += np.bincount(digits[digits < n_digits].view(np.int64), minlength=n_digits)
        digit = int(counts.cumsum().searchsorted(rank))
        known, rank = known << _DIGIT_BITS | digit, rank - int(counts[:digit].sum())
    key = np.uint64(known)
    return float((key if key >= _SIGN else ~key ^ _SIGN).view(float)), rank


def _histogram(files: list[Path]) -> dict[str, list[Any]]:
    if not (ranges := [(scores.min(), scores.max()) for scores in _chunks(files)]):
        return {"edges": [], "counts": []}
    edges = np.unique(np.linspace(np.min(ranges), np.max(ranges), _N_BINS + 1))
    edges = edges.repeat(2) if len(edges) == 1 else edges
    counts = np.sum([np.histogram(scores, edges)[0] for scores in _chunks(files)], axis=0)
    return {"edges": edges.tolist(), "counts": counts.tolist()}
