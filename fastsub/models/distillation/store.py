"""Keeps a teacher's answers on disk, so that no text is paid for twice.

Each teacher has a folder, named by its identity. It holds files that are written once and never
changed, each with the answers of a few seconds. An answer is found by a digest of its text.
"""

import time
from collections.abc import Sequence
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

import numpy as np

from fastsub._checks import warn_caller
from fastsub.io.atomic import StrPath, check_writable
from fastsub.io.container import Arrays, open_container, write_container
from fastsub.io.drafts import remove_dead_drafts

SECONDS_BETWEEN_WRITES = 10
DIGEST_BYTES = 16
_KIND, _SUFFIX = "answers", ".safetensors"


def digest(text: str) -> bytes:
    return sha256(text.encode(errors="surrogatepass")).digest()[:DIGEST_BYTES]


class AnswerStore:
    """Without a folder, it keeps the answers in memory alone."""

    def __init__(self, folder: StrPath | None = None, identity: str = "") -> None:
        self._teacher = digest(identity).hex()
        self._folder = None if folder is None else Path(folder, self._teacher)
        self._answers: dict[bytes, bytes] = {}
        self._unwritten: dict[bytes, bytes] = {}
        self._last_write = time.monotonic()
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            check_writable(self._folder / _SUFFIX)
            self._read_folder(self._folder)

    def __contains__(self, text: str) -> bool:
        return digest(text) in self._answers

    def __getitem__(self, text: str) -> bytes:
        return self._answers[digest(text)]

    def add(self, texts: Sequence[str], answers: Sequence[bytes]) -> None:
        added = dict(zip(map(digest, texts), answers, strict=True))
        self._answers |= added
        self._unwritten |= added
        if time.monotonic() - self._last_write >= SECONDS_BETWEEN_WRITES:
            self.write()

    def write(self) -> None:
        if self._folder and self._unwritten:
            digests, answers = b"".join(self._unwritten), self._unwritten.values()
            arrays: Arrays = {
                "digests": np.frombuffer(digests, np.uint8).reshape(-1, DIGEST_BYTES),
                "answers": np.frombuffer(b"".join(answers), np.uint8),
                "offsets": np.cumsum([0, *map(len, answers)], dtype=np.int64),
            }
            # By its texts, so that two runs at once cannot replace each other's answers.
            name = sha256(digests).hexdigest()[: 2 * DIGEST_BYTES] + _SUFFIX
            write_container(self._folder / name, _KIND, {"teacher": self._teacher}, arrays)
        self._unwritten, self._last_write = {}, time.monotonic()

    def _read_folder(self, folder: Path) -> None:
        for draft in folder.glob(f".*{_SUFFIX}.*"):  # left by a run that was killed
            remove_dead_drafts(folder / (draft.name.split(".")[1] + _SUFFIX))
        for path in sorted(folder.glob(f"*{_SUFFIX}")):
            try:
                self._answers |= self._read_file(path)
            except ValueError as error:
                warn_caller(f"{error}; its answers are not used, so you may delete it")

    def _read_file(self, path: Path) -> dict[bytes, bytes]:
        with open_container(path, _KIND) as container:
            if container.params["teacher"] != self._teacher:
                raise ValueError("it is another teacher's")
            digests = container.read("digests", np.uint8, None, DIGEST_BYTES)
            offsets = container.read("offsets", np.int64, len(digests) + 1).tolist()
            content = container.read("answers", np.uint8, offsets[-1]).tobytes()
        answers = (content[start:end] for start, end in pairwise(offsets))
        return dict(zip(map(bytes, digests), answers, strict=True))
