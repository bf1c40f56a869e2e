"""Saving a run as it goes, and taking it up again.

A checkpoint is a saved model with a position in it, so `load` opens one too.
"""

import errno
import os
import zlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from fastsub._checks import check_integer, check_number
from fastsub._progress import log
from fastsub.io.atomic import StrPath, check_room, check_writable
from fastsub.io.container import Container, open_container, write_container
from fastsub.io.devices import is_device
from fastsub.io.drafts import remove_dead_drafts
from fastsub.models.embeddings.matrices import Matrices, Outputs, type_of_outputs
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.settings import Settings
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
_MAX_SEGMENT_SIZE = 1 << 20
_KEYS_IN_FILE = {"segment_size": "block_size", "n_segments": "n_blocks"}  # of a position


def write_model(
    path: StrPath, settings: Settings, matrices: Matrices, losses: list[float], **more: Any
) -> None:
    params = {"settings": asdict(settings), "tokenizer": describe_tokenizer(matrices.tokenizer)}
    write_container(path, KIND, {**params, "losses": losses, **more}, matrices.to_arrays())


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


def settings_to_resume(path: StrPath | None) -> Settings | None:
    if path is None or not os.path.exists(path):
        return None
    with open_container(path, KIND) as container:
        return Settings(**container.params["settings"])


def tokenizer_to_resume(path: StrPath | None, tokenizer: Tokenizer | str) -> Tokenizer:
    """Raw text must be cut by the version of the rules that any checkpoint was."""
    if path is None or not os.path.exists(path):
        return as_tokenizer(tokenizer)
    with open_container(path, KIND) as container:
        saved = restore_tokenizer(container.params["tokenizer"])
    return with_rules_of(as_tokenizer(tokenizer), saved)


def write_checkpoint(path: StrPath, run: Run, matrices: Matrices) -> None:
    position = {_KEYS_IN_FILE.get(name, name): x for name, x in asdict(run.position).items()}
    progress = {"position": position, "corpus": _fingerprint(run.corpus)}
    write_model(path, run.settings, matrices, run.position.losses, **progress)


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
    position = Position(
        *(saved["position"][_KEYS_IN_FILE.get(f.name, f.name)] for f in fields(Position))
    )
    check_integer("its segment size", position.segment_size, 1, _MAX_SEGMENT_SIZE)
    check_integer("its seed", position.seed, 0, 2**64 - 1)
    check_integer(
        "its segment", position.n_segments, 0, (len(corpus._ids) - 1) // position.segment_size
    )
    check_integer("its count of pairs", position.n_pairs, 0, 2**63)
    position.loss, *position.losses = map(float, [position.loss, *position.losses])
    check_integer("its count of epochs", len(position.losses), 0, settings.epochs)
    return position


def saved_outputs(container: Container, like: Matrices) -> Outputs:
    outputs = container.map("outputs", type_of_outputs(container), *like.outputs.shape)
    container.verify()
    return outputs


class Checkpoint:
    def __init__(self, path: StrPath, seconds: float, matrices: Matrices) -> None:
        self._path, self._seconds = path, seconds
        self.exists = self._prepare(matrices)

    def _prepare(self, matrices: Matrices) -> bool:
        exists = os.path.exists(self._path)
        remove_dead_drafts(Path(self._path).resolve())
        # Each checkpoint is written beside the one before it.
        check_room(self._path, (1 if exists else 2) * matrices.n_bytes)
        return exists

    def restore(self, matrices: Matrices, corpus: Corpus, settings: Settings) -> Position:
        with open_container(self._path, KIND) as container:
            position = check_position(container, corpus, settings)
            container.read_into("inputs", matrices.inputs)
            matrices.outputs[:] = saved_outputs(container, matrices)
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
        write_checkpoint(self._path, run, run.matrices)


def _fingerprint(corpus: Corpus) -> list[int]:
    """Every word and count, and enough ids to tell another order of the lines."""
    ids = corpus._ids
    parts = corpus._vocabulary.utf8, corpus.counts, ids[:_SAMPLED_IDS], ids[-_SAMPLED_IDS:]
    return [len(ids), *(zlib.crc32(part.data) for part in parts)]
