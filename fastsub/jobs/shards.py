"""A folder with an output for each input, which several runs and workers may fill.

A receipt tells what its output was made from. It is written before the output gets its name, so
a file that no receipt describes is not ours, however a run ended. Only the first runs of a job
list the folder, so a worker's time does not grow with the shards of the others.
"""

import errno
import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import fastsub
from fastsub._checks import warn_caller
from fastsub.io.atomic import StrPath, check_writable, copy_access, naming_a_full_disk, replacing
from fastsub.io.drafts import draft_folder, remove_dead_drafts
from fastsub.io.same_file import check_not_an_input
from fastsub.io.streams import check_output
from fastsub.jobs.route import Route

Item = TypeVar("Item")
Result = TypeVar("Result")
Counts = list[int]  # of a file's records, and of those written
Job = Callable[[Route, str, StrPath], Counts]  # from an input to an output

RECEIPTS = ".fastsub"

_MAX_RECEIPT_BYTES = 1 << 16


class Shard(NamedTuple):
    input: str
    output: Path
    receipt: Path

    def draft_target(self) -> Path:
        """A new draft lists its neighbours, so it lies apart, if it can be renamed from there."""
        for folder in (drafts := self.receipt.with_name(".drafts")), self.output.parent:
            folder.mkdir(parents=True, exist_ok=True)
        is_one_disk = drafts.stat().st_dev == self.output.parent.stat().st_dev
        return drafts / self.output.name if is_one_disk else self.output


def fingerprint(route: Route, *settings: object) -> str:
    """A digest of these, the version and the options of reading."""
    options = {name: value for name, value in vars(route.layout).items() if name != "said"}
    return hashlib.sha256(repr([fastsub.__version__, options, settings]).encode()).hexdigest()


def is_folder(output: StrPath, paths: Sequence[str]) -> bool:
    """Whether `output` is to be one. It refuses an output that cannot serve."""
    if not (len(paths) > 1 or os.path.isdir(output) or os.fspath(output).endswith(os.sep)):
        check_output(output)
        check_not_an_input(output, paths)
        return False
    if os.fspath(output) == "-" or (os.path.exists(output) and not os.path.isdir(output)):
        raise ValueError(f"`output` must be a folder here, not {os.fspath(output)!r}")
    if "-" in paths:
        raise ValueError("standard input has no name for a folder; make `output` a file")
    return True


@contextmanager
def open_outputs(
    output: StrPath, paths: Sequence[str], route: Route, settings: Callable[[], object]
) -> Iterator[Callable[[Job], dict[str, int]]]:
    """Yields what runs a job on each input, and counts. Only a folder asks for `settings`."""

    def counted(counts: list[Counts], n_skipped: int) -> dict[str, int]:
        n_records, n_kept = map(sum, zip(*counts, strict=True))
        return {"records": n_records, "kept": n_kept, "files": len(counts), "skipped": n_skipped}

    if not is_folder(output, paths):
        yield lambda job: counted([job(route, paths[0], output)], 0)
        return
    folder = OutputFolder(Path(output), paths, fingerprint(route, settings()))
    with folder.claimed():
        yield lambda job: counted(*folder.fill(route, job))


def side_by_side(
    route: Route, work: Callable[[Route, Item], Result], shards: Sequence[Item]
) -> list[Result]:
    """In any order. Shards share the threads, since one must unpack and pack all of each."""
    if (n_at_once := min(route.n_threads, len(shards))) < 2:
        return [work(route, shard) for shard in shards]
    narrow = replace(route, n_threads=route.n_threads // n_at_once)
    with ThreadPoolExecutor(n_at_once) as pool:
        try:
            started = [pool.submit(work, narrow, shard) for shard in shards]
            return [done.result() for done in as_completed(started)]
        except BaseException:
            route.is_stopped.set()
            pool.shutdown(cancel_futures=True)
            raise


class OutputFolder:
    """`fingerprint` stands for all that an output depends on, but for its input.

    An output has its input's path, from the deepest folder that holds all the inputs.
    """

    def __init__(self, folder: Path, inputs: Sequence[str], fingerprint: str) -> None:
        self._folder, self._fingerprint = folder, fingerprint
        paths = {os.path.abspath(path): path for path in inputs}
        root = os.path.commonpath(list(map(os.path.dirname, paths)))
        self._shards = [
            self._shard(given, os.path.relpath(path, root)) for path, given in paths.items()
        ]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Runs with one fingerprint may share the folder. Each holds a lock that is named so."""
        inputs = [shard.input for shard in self._shards]
        inodes = {os.stat(path).st_ino for path in inputs}  # so as not to compare every pair
        for shard in self._shards:
            if shard.output.exists() and shard.output.stat().st_ino in inodes:
                check_not_an_input(shard.output, inputs)
            self._check_is_ours(shard)
        self._folder.mkdir(exist_ok=True)
        claim = self._folder / RECEIPTS / ".runs" / f"{self._fingerprint}.run"
        with ExitStack() as held:
            with locked(claim.with_name("claims.lock")):
                for other in set(claim.parent.glob("*.run")) - {claim}:
                    self._remove_if_ended(other)
                    claim.write_bytes(b"")
                held.enter_context(locked(claim, fcntl.LOCK_SH))
            self._check_none_is_stale(claim)
            yield

    def fill(self, route: Route, job: Job) -> tuple[list[Counts], int]:
        """Returns the counts of each shard, and how many shards were finished already."""
        for shard in self._shards:
            remove_dead_drafts(shard.draft_target())  # a run may be killed as it ends a shard
        found = {shard: self._finished(shard) for shard in self._shards}
        waiting = [shard for shard, counts in found.items() if counts is None]
        for shard in waiting:
            check_writable(shard.output)
        made = side_by_side(route, lambda narrow, shard: self._make(shard, narrow, job), waiting)
        return [*filter(None, found.values()), *made], len(found) - len(waiting)

    def _make(self, shard: Shard, route: Route, job: Job) -> Counts:
        with locked(shard.receipt.with_suffix(".lock")):
            if counts := self._finished(shard):  # by a worker that was given the same shard
                return counts
            self._check_is_ours(shard)
            receipt = self._dependencies(shard)  # before the input is read, as it may change
            with naming_a_full_disk(shard.output), draft_folder(shard.draft_target()) as folder:
                draft, receipt_draft = folder / shard.output.name, folder / shard.receipt.name
                receipt["counts"] = counts = job(route, shard.input, draft)
                receipt["output"] = state_of(draft)
                with replacing(receipt_draft) as written:
                    written.write_text(json.dumps(receipt))
                self._check_is_ours(shard)
                if shard.output.exists():
                    copy_access(shard.output, draft)
                    shard.output.unlink()
                shutil.move(receipt_draft, shard.receipt)
                draft.replace(shard.output)
            return counts

    def _finished(self, shard: Shard) -> Counts | None:
        """What was counted in making the output, if that is still current."""
        receipt = _read(shard.receipt)
        current = self._dependencies(shard) | {"output": state_of(shard.output)}
        counts = receipt.get("counts")
        has_counts = isinstance(counts, list) and list(map(type, counts)) == [int, int]
        is_current = current.items() <= receipt.items() and os.path.isfile(shard.input)
        return counts if has_counts and is_current else None

    def _dependencies(self, shard: Shard) -> dict[str, Any]:
        path = os.path.realpath(shard.input)
        return {
            "fingerprint": self._fingerprint,
            "input": path,
            "input_state": state_of(path, True),
        }

    def _check_is_ours(self, shard: Shard) -> None:
        """If another worker replaces the output meanwhile, the check under the lock decides."""
        state, receipt = state_of(shard.output), _read(shard.receipt)
        if state is None or state != state_of(shard.output):
            return
        owner = str(receipt.get("input"))
        if state != receipt.get("output"):
            problem = "has changed since it was written" if receipt else "has no receipt of ours"
        elif os.path.exists(owner) and not os.path.samefile(owner, shard.input):
            problem = f"was made from {owner}"
        else:
            return
        raise ValueError(
            f"{shard.output}: {problem}, and {shard.input} would replace it; remove it, or choose "
            "another folder"
        )

    def _remove_if_ended(self, claim: Path) -> None:
        try:
            with locked(claim, fcntl.LOCK_EX | fcntl.LOCK_NB):
                claim.unlink(missing_ok=True)
        except BlockingIOError:
            raise ValueError(
                f"{self._folder}: another run is writing here, with other models or options; wait "
                "for it, or choose another folder"
            ) from None

    def _check_none_is_stale(self, claim: Path) -> None:
        """No output may stay that was made in another way, or that repeats one of this run's."""
        replaced = {shard.output for shard in self._shards}
        foreign = {} if claim.stat().st_size else dict(self._foreign_outputs())
        if not foreign:  # which holds until another kind of run comes, and removes the claim
            with naming_a_full_disk(self._folder), claim.open("r+") as file:
                file.write("Every output has this fingerprint.\n")
        # The receipts of version 0.1 have a digest that cannot be compared with a fingerprint.
        undecided = {output for output, receipt in foreign.items() if "recipe" in receipt}
        if stale := {*(foreign.keys() - undecided), *self._repeats()} - replaced:
            raise ValueError(
                f"{self._folder}: holds {len(stale):,} stale or repeated outputs of earlier runs, "
                f"such as {min(stale)}; remove them, or choose another folder"
            )
        if left := undecided - replaced:
            warn_caller(
                f"{self._folder}: also holds {len(left):,} outputs of an earlier version, such as "
                f"{min(left)}; remove them if they had another model or rule"
            )

    def _foreign_outputs(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Those with another fingerprint, and their receipts."""
        for parent, _, names in os.walk(top := self._folder / RECEIPTS):
            for path in (Path(parent, name) for name in names if name.endswith(".done")):
                output, receipt = self._folder / path.relative_to(top).with_suffix(""), _read(path)
                if output.exists() and receipt.get("fingerprint") != self._fingerprint:
                    yield output, receipt

    def _repeats(self) -> Iterator[Path]:
        """Each output of an input is named by more or less of its path."""
        for path in (shard.input for shard in self._shards):
            real = os.path.realpath(path)
            for parts in {Path(real).parts, Path(os.path.abspath(path)).parts}:
                for start in range(1, len(parts)):
                    other = self._shard(path, os.path.join(*parts[start:]))
                    if other.output.exists() and _read(other.receipt).get("input") == real:
                        yield other.output

    def _shard(self, path: str, name: str) -> Shard:
        return Shard(path, self._folder / name, self._folder / RECEIPTS / f"{name}.done")


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """The system frees the lock, however its holder ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:  # NFS locks only a file that is open for that use
        try:
            fcntl.flock(file, how)
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                raise
        yield


def state_of(path: StrPath, is_input: bool = False) -> list[int] | None:
    """A copy can restore the time of a file's last write, but not that of its last change."""
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns, *[status.st_ctime_ns] * is_input]


def _read(receipt: Path) -> dict[str, Any]:
    """One that is missing or damaged vouches for nothing."""
    try:
        with receipt.open("rb") as file:
            content = json.loads(file.read(_MAX_RECEIPT_BYTES))
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
