"""Saving a run as it goes, and taking it up again.

A checkpoint is a saved model with a position in it, so `load` opens one too.
"""

import os
import time
import zlib
from dataclasses import asdict
from typing import Any

from fastsub.io.atomic import StrPath, check_room, check_writable, remove_drafts
from fastsub.io.container import open_container, write_container
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.settings import Settings
from fastsub.models.embeddings.tables import Tables
from fastsub.text.corpus import Corpus
from fastsub.text.tokenizer import describe_tokenizer

KIND = "embedding model"
_SAMPLED_IDS = 1 << 16


def write_model(
    path: StrPath, settings: Settings, tables: Tables, losses: list[float], **more: Any
) -> None:
    params = {"settings": asdict(settings), "tokenizer": describe_tokenizer(tables.tokenizer)}
    write_container(path, KIND, {**params, "losses": losses, **more}, tables.to_arrays())


class Checkpoint:
    def __init__(self, path: StrPath, seconds: float, resume: bool) -> None:
        check_writable(path)
        self.exists = os.path.exists(path)
        if self.exists and not resume:
            raise FileExistsError(
                f"{path}: a checkpoint is there already; pass resume=True (--resume) to go on "
                "from it, or remove it"
            )
        self._path, self._seconds, self._saved_at = path, seconds, time.monotonic()

    def prepare(self, tables: Tables) -> None:
        """A checkpoint is written beside the one before it, so there must be room for two."""
        remove_drafts(self._path)
        check_room(self._path, (1 if self.exists else 2) * tables.n_bytes)
        self._saved_at = time.monotonic()

    def restore(self, tables: Tables, corpus: Corpus, settings: Settings) -> Position:
        with open_container(self._path, KIND) as container:
            saved = container.params
            if "position" not in saved:
                raise ValueError("it is a finished model, not a checkpoint")
            for name, value in asdict(settings).items():
                if saved["settings"][name] != value:
                    raise ValueError(f"it has {name}={saved['settings'][name]!r}, not {value!r}")
            if saved["corpus"] != _fingerprint(corpus):
                raise ValueError("it was made from another corpus")
            container.read_into("inputs", tables.inputs)
            container.read_into("outputs", tables.outputs)
            return Position(**saved["position"])

    def save_if_due(self, run: Run) -> None:
        if time.monotonic() - self._saved_at >= self._seconds:
            self.save(run)

    def save(self, run: Run) -> None:
        run.check_finite()
        progress = {"position": asdict(run.position), "corpus": _fingerprint(run.corpus)}
        write_model(self._path, run.settings, run.tables, run.position.losses, **progress)
        self._saved_at = time.monotonic()


def _fingerprint(corpus: Corpus) -> list[int]:
    """Every word and count, and enough ids to tell another order of the lines."""
    ids = corpus._ids
    parts = corpus._vocabulary.utf8, corpus.counts, ids[:_SAMPLED_IDS], ids[-_SAMPLED_IDS:]
    return [len(ids), *(zlib.crc32(part.data) for part in parts)]
