"""A folder of outputs, one for each input, with a receipt for each that tells if it is current."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fastsub.io.atomic import StrPath, replacing
from fastsub.io.same_file import check_not_an_input

_RECEIPTS = ".fastsub"
_MAX_RECEIPT_BYTES = 1 << 16


class Shard(NamedTuple):
    input: str
    output: Path
    receipt: Path


class OutputFolder:
    """`fingerprint` stands for all that an output depends on, but for its input.

    An output has its input's path, from the deepest folder that holds all the inputs.
    """

    def __init__(self, folder: StrPath, inputs: Sequence[str], fingerprint: str) -> None:
        self._folder, self._fingerprint = Path(folder), fingerprint
        paths = {os.path.abspath(path): path for path in inputs}
        root = os.path.commonpath(list(map(os.path.dirname, paths)))
        self.shards = [
            self._shard(given, os.path.relpath(path, root)) for path, given in paths.items()
        ]

    def check_outputs(self) -> None:
        """None may be an input, or have come from another shard of the same name."""
        inputs = [shard.input for shard in self.shards]
        inodes = {os.stat(path).st_ino for path in inputs}  # so as not to compare every pair
        for shard in self.shards:
            if shard.output.exists() and shard.output.stat().st_ino in inodes:
                check_not_an_input(shard.output, inputs)
            owner = _read(shard.receipt).get("input")
            is_owned = isinstance(owner, str) and os.path.exists(owner) and shard.output.exists()
            if is_owned and not os.path.samefile(str(owner), shard.input):
                raise ValueError(
                    f"{shard.output}: was made from {owner}, and {shard.input} would replace it; "
                    "give both in one run, remove it, or choose another folder"
                )

    def finished(self, shard: Shard) -> list[int] | None:
        """What was counted in making the output, if that is still current."""
        receipt = _read(shard.receipt)
        counts = receipt.pop("counts", None)
        is_current = receipt == self.dependencies(shard) | {"output": _state(shard.output)}
        return (
            counts if is_current and _are_counts(counts) and os.path.isfile(shard.input) else None
        )

    def dependencies(self, shard: Shard) -> dict[str, Any]:
        """The receipt's first part. Take it before the input is read, which may change after."""
        path = os.path.realpath(shard.input)
        return {"fingerprint": self._fingerprint, "input": path, "input_state": _state(path, True)}

    def write_receipt(self, shard: Shard, dependencies: dict[str, Any], counts: list[int]) -> None:
        shard.receipt.parent.mkdir(parents=True, exist_ok=True)
        with replacing(shard.receipt) as draft:
            draft.write_text(
                json.dumps(dependencies | {"output": _state(shard.output), "counts": counts})
            )

    def leftovers(self) -> Iterator[Path]:
        """Outputs of earlier runs that this one leaves, though they are stale or repeated."""
        current, top = {shard.receipt for shard in self.shards}, self._folder / _RECEIPTS
        inputs = {os.path.realpath(shard.input) for shard in self.shards}
        for path in sorted(set(top.rglob("*.done")) - current):
            source = str(_read(path).get("input"))
            old = self._shard(source, str(path.relative_to(top)).removesuffix(".done"))
            if old.output.exists() and (source in inputs or self.finished(old) is None):
                yield old.output

    def _shard(self, path: str, name: str) -> Shard:
        return Shard(path, self._folder / name, self._folder / _RECEIPTS / f"{name}.done")


def _state(path: StrPath, is_input: bool = False) -> list[int] | None:
    """A copy can restore the time of a file's last write, but not that of its last change."""
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns, *[status.st_ctime_ns] * is_input]


def _are_counts(counts: Any) -> bool:
    return isinstance(counts, list) and list(map(type, counts)) == [int, int]


def _read(receipt: Path) -> dict[str, Any]:
    """One that is missing or damaged vouches for nothing."""
    try:
        with receipt.open("rb") as file:
            content = json.loads(file.read(_MAX_RECEIPT_BYTES))
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
