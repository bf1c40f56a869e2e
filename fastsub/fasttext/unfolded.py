"""What folding leaves in a fastText model's file, read when it is first asked for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fastsub._native import text as native
from fastsub.inference.fasttext import input_rows
from fastsub.io.atomic import StrPath
from fastsub.io.container import reporting_damage
from fastsub.io.fasttext_model import Entries, Floats, ModelFile, is_fasttext_model
from fastsub.io.unpacking import as_plain_file
from fastsub.text.fasttext import FastTextTokenizer
from fastsub.text.features import Features


class SmallParts(NamedTuple):
    words: Entries
    outputs: Floats


class Unfolded:
    """`path` is where the model is about to be read from, if that is a file."""

    def __init__(self, path: StrPath | None = None) -> None:
        self._path = ""
        if isinstance(path, (str, os.PathLike)):
            self._path = os.path.join(os.getcwd(), path)  # a program may change its folder
            self._when_loaded = _size_and_time(path)

    def __getstate__(self) -> dict[str, Any]:
        """Without what was read, so that use changes no byte of a pickle."""
        return {key: value for key, value in vars(self).items() if not hasattr(Unfolded, key)}

    @cached_property
    def small_parts(self) -> SmallParts:
        with self._reopened() as model:
            return SmallParts(model.words, model.outputs.read(0, model.outputs.n_rows))

    @cached_property
    def words(self) -> list[str]:
        return [word.decode() for word in self.small_parts.words.names()]

    def mean_input(self, text: str) -> Floats:
        features, rows = self._inputs
        ids, _ = features.encode(native.Texts([text], FastTextTokenizer()._rules))
        distinct, counts = np.unique(ids, return_counts=True)
        return np.asarray(counts @ rows[1 + distinct] / max(len(ids), 1), np.float32)

    @cached_property
    def _inputs(self) -> tuple[Features, Floats]:
        with self._reopened() as model:
            return input_rows(model)

    @contextmanager
    def _reopened(self) -> Iterator[ModelFile]:
        self._check_unchanged()
        with as_plain_file(self._path) as path:
            if not is_fasttext_model(path):
                raise ValueError(
                    f"{path}: fastsub saved it, so it lacks fastText's dictionary and matrices"
                )
            with open(path, "rb") as file, reporting_damage(path):
                yield ModelFile(file)
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        if not self._path:
            raise ValueError("fastText's dictionary and matrices need `load_model` with a path")
        if not os.path.isfile(self._path) or _size_and_time(self._path) != self._when_loaded:
            raise ValueError(
                f"{self._path}: it has changed or gone since the model was loaded, and fastText's "
                "dictionary and matrices were left in it; load it again"
            )


def _size_and_time(path: StrPath) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
