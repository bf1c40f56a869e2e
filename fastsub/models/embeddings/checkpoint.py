"""Saving a run as it goes, and taking it up again.

A checkpoint is a saved model with a position in it, so `load` opens one too.
"""

import errno
import os
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastsub._checks import check_integer, check_number
from fastsub._progress import log
from fastsub.io.atomic import StrPath, check_room, check_writable
from fastsub.io.container import Container, open_container, write_container
from fastsub.io.devices import is_device
from fastsub.io.drafts import remove_dead_drafts
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.settings import Settings
from fastsub.models.embeddings.tables import Tables
from fastsub.text.corpus import Corpus
from fastsub.text.tokenizer import (
    Tokenizer,
    as_tokenizer,
    describe_tokenizer,
    restore_tokenizer,
    with_rules_of,
)

KIND = "embedding model"
_SAMPLED_IDS = 1 << 16
_MAX_BLOCK_SIZE = 1 << 20


def write_model(
    path: StrPath, settings: Settings, tables: Tables, losses: list[float], **more: Any
) -> None:
    params = {"settings": settings.to_params(), "tokenizer": describe_tokenizer(tables.tokenizer)}
    write_container(path, KIND, {**params, "losses": losses, **more}, tables.to_arrays())


def check_checkpoint(path: StrPath | None, seconds: float, resume: bool) -> None:
    check_number("checkpoint_seconds", seconds, allow_zero=True)
    if path is None:
        if resume:
            raise ValueError("resume needs a checkpoint file to resume from")
        return
    check_writable(path)
    if is_device(path):
        raise OSError(errno.EINVAL, "a checkpoint must be an ordinary file", os.fspath(path))
    if os.path.exists(path) and not resume:
        raise FileExistsError(
            f"{path}: a file is there already; if it is this run's checkpoint, pass resume=True "
            "(--resume) to go on from it"
        )


def tokenizer_to_resume(path: StrPath | None, tokenizer: Tokenizer | str) -> Tokenizer:
    """Raw text must be cut by the version of the rules that any checkpoint was."""
    if path is None or not os.path.exists(path):
        return as_tokenizer(tokenizer)
    with open_container(path, KIND) as container:
        saved = restore_tokenizer(container.params["tokenizer"])
    return with_rules_of(as_tokenizer(tokenizer), saved)


def write_checkpoint(path: StrPath, run: Run, tables: Tables) -> None:
    progress = {"position": asdict(run.position), "corpus": _fingerprint(run.corpus)}
    write_model(path, run.settings, tables, run.position.losses, **progress)


def check_position(container: Container, corpus: Corpus, settings: Settings) -> Position:
    saved = container.params
    if "position" not in saved:
        raise ValueError("it is a finished model, not a checkpoint")
    theirs = asdict(Settings(**saved["settings"]))
    for name, value in asdict(settings).items():
        if theirs[name] != value:
            raise ValueError(f"it has {name}={theirs[name]!r}, not {value!r}")
    if saved["corpus"] != _fingerprint(corpus):
        tokenizer = restore_tokenizer(saved["tokenizer"])
        advice = "" if tokenizer == corpus.tokenizer else f"; make the corpus with {tokenizer}"
        raise ValueError(f"it was made from another corpus{advice}")
    position = Position(**saved["position"])
    check_integer("its block size", position.block_size, 1, _MAX_BLOCK_SIZE)
    check_integer("its seed", position.seed, 0, 2**64 - 1)
    check_integer("its block", position.n_blocks, 0, (len(corpus._ids) - 1) // position.block_size)
    check_integer("its count of pairs", position.n_pairs, 0, 2**63)
    position.loss, *position.losses = map(float, [position.loss, *position.losses])
    check_integer("its count of epochs", len(position.losses), 0, settings.epochs)
    return position


class Checkpoint:
    def __init__(self, path: StrPath, seconds: float, tables: Tables) -> None:
        self._path, self._seconds = path, seconds
        self.exists = self._prepare(tables)

    def _prepare(self, tables: Tables) -> bool:
        exists = os.path.exists(self._path)
        remove_dead_drafts(Path(self._path).resolve())
        # Each checkpoint is written beside the one before it.
        check_room(self._path, (1 if exists else 2) * tables.n_bytes)
        return exists

    def restore(self, tables: Tables, corpus: Corpus, settings: Settings) -> Position:
        with open_container(self._path, KIND) as container:
            position = check_position(container, corpus, settings)
            container.read_into("inputs", tables.inputs)
            container.read_into("outputs", tables.outputs)
            return position

    def start_interval(self, run: Run) -> None:
        self._saved_at = run.clock()

    def save_if_due(self, run: Run) -> None:
        if run.clock() - self._saved_at >= self._seconds:
            self.save(run)

    def save(self, run: Run) -> None:
        self._write(run)
        log.info("wrote the checkpoint %s", self._path)
        self.start_interval(run)

    def _write(self, run: Run) -> None:
        run.check_finite()
        write_checkpoint(self._path, run, run.tables)


def _fingerprint(corpus: Corpus) -> list[int]:
    """Every word and count, and enough ids to tell another order of the lines."""
    ids = corpus._ids
    parts = corpus._vocabulary.utf8, corpus.counts, ids[:_SAMPLED_IDS], ids[-_SAMPLED_IDS:]
    return [len(ids), *(zlib.crc32(part.data) for part in parts)]
