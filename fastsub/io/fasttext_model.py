"""fastText's .bin and .ftz: settings, a dictionary, an input matrix and an output matrix.

Each size is held against the bytes that are left before anything is allocated for it. The matrices
stay in the file, and are read in pieces.
"""

import os
import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._limits import (
    MAX_CLASSES,
    MAX_FASTTEXT_NGRAM,
    MAX_FASTTEXT_PIECE,
    MAX_TOKEN_BYTES,
    MAX_VECTOR_DIM,
)
from fastsub.io import signatures
from fastsub.io.atomic import StrPath
from fastsub.io.unpacking import kind_of_file

Floats = NDArray[np.float32]

_VERSIONS = 11, 12
_LOSSES = {1: "hs", 2: "ns", 3: "softmax", 4: "ova"}
_MODELS = {1: "cbow", 2: "skipgram", 3: "supervised"}
_N_CENTROIDS = 256
_PIECE_BYTES = 1 << 21
_MAX_INT32 = 2**31 - 1
# An entry is a word and this tail. What is left over matches too, so that no search is quadratic.
_TAIL = np.dtype([("end", "u1"), ("count", "<i8"), ("is_label", "u1")])
_ENTRY_OR_REST = re.compile(rb"[^\0]*\0.{9}|.+", re.DOTALL)


def is_fasttext_model(path: StrPath) -> bool:
    return kind_of_file(path) == signatures.FASTTEXT_MODEL


class Settings(NamedTuple):
    """Those that prediction needs, under fastText's names."""

    model: str
    loss: str
    dim: int
    word_ngrams: int
    minn: int
    maxn: int
    bucket: int

    @property
    def kind(self) -> str:
        """The kind of saved file that holds the same."""
        return "classifier" if self.model == "supervised" else "vectors"


class Entries(NamedTuple):
    """Entry `i` is `utf8[offsets[i]:offsets[i + 1]]`, though fastText lets any bytes in."""

    utf8: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    counts: NDArray[np.int64]

    def names(self) -> list[bytes]:
        content = self.utf8.tobytes()
        return [content[start:end] for start, end in pairwise(self.offsets.tolist())]


class _Cursor:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size, self.place = file, file.seek(0, os.SEEK_END), 0

    def require(self, n_bytes: int, what: str) -> None:
        if n_bytes > self.size - self.place:
            raise ValueError(
                f"it is cut short: it has {self.size:,} bytes, and needs at least "
                f"{self.place + n_bytes:,} to hold {what}"
            )

    def skip(self, n_bytes: int, what: str) -> int:
        """Returns where they start."""
        self.require(n_bytes, what)
        self.place += n_bytes
        return self.place - n_bytes

    def read_at(self, place: int, n_bytes: int) -> bytes:
        self.file.seek(place)
        if len(content := self.file.read(n_bytes)) < n_bytes:
            raise ValueError("it was cut short while it was being read")
        return content

    def read(self, n_bytes: int, what: str) -> bytes:
        return self.read_at(self.skip(n_bytes, what), n_bytes)

    def unpack(self, layout: str, what: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}"), what))


class Matrix:
    """Rows of plain floats."""

    def __init__(self, cursor: _Cursor, shape: tuple[int, int], what: str) -> None:
        self.n_rows, self.dim = shape
        self._cursor = cursor
        found = self._read_shape(what)
        if found != shape:
            raise ValueError(f"it is damaged: {what} has the shape {found}, and not {shape}")
        self._skip_rows(what)

    def pieces(self) -> Iterator[Floats]:
        """All the rows in order, a few megabytes at a time."""
        step = _PIECE_BYTES // (4 * self.dim)
        for first in range(0, self.n_rows, step):
            yield self._rows(first, min(step, self.n_rows - first))

    def read(self, first: int, n_rows: int) -> Floats:
        """A copy of some rows, which takes little more memory than they do."""
        rows, step = np.empty((n_rows, self.dim), np.float32), _PIECE_BYTES // (4 * self.dim)
        for start in range(0, n_rows, step):
            rows[start : start + step] = self._rows(first + start, min(step, n_rows - start))
        return rows

    def _read_shape(self, what: str) -> tuple[int, ...]:
        return self._cursor.unpack("2q", what)

    def _skip_rows(self, what: str) -> None:
        self._start = self._cursor.skip(4 * self.n_rows * self.dim, what)

    def _rows(self, first: int, n_rows: int) -> Floats:
        content = self._cursor.read_at(self._start + 4 * self.dim * first, 4 * self.dim * n_rows)
        return np.frombuffer(content, "<f4").reshape(n_rows, self.dim)


class QuantisedMatrix(Matrix):
    """Each piece of a row is a byte that names a centroid. With -qnorm, so is the row's length."""

    def _read_shape(self, what: str) -> tuple[int, ...]:
        self._has_norms, *shape = self._cursor.unpack("?2q", what)
        return tuple(shape)

    def _skip_rows(self, what: str) -> None:
        cursor = self._cursor
        (n_codes,) = cursor.unpack("I", what)
        self._start = cursor.skip(n_codes, what)
        self._centroids = _read_centroids(cursor, self.dim, what)
        if n_codes != self.n_rows * len(self._centroids):
            raise ValueError(f"it is damaged: {what} has the wrong number of codes")
        if self._has_norms:
            self._norms_start = cursor.skip(self.n_rows, what)
            self._norms = _read_centroids(cursor, 1, what)[0]

    def _rows(self, first: int, n_rows: int) -> Floats:
        n_pieces, _, width = self._centroids.shape
        content = self._cursor.read_at(self._start + n_pieces * first, n_pieces * n_rows)
        codes = np.frombuffer(content, np.uint8).reshape(n_rows, n_pieces)
        places = codes + _N_CENTROIDS * np.arange(n_pieces)
        pieces = self._centroids.reshape(-1, width).take(places, axis=0)
        rows: Floats = pieces.reshape(n_rows, -1)[:, : self.dim]
        if self._has_norms:
            content = self._cursor.read_at(self._norms_start + first, n_rows)
            rows *= self._norms[np.frombuffer(content, np.uint8)]
        return rows


def _read_centroids(cursor: _Cursor, dim: int, what: str) -> Floats:
    """Of shape (pieces, centroids, width). A last piece that is narrower is padded."""
    stored_dim, n_pieces, dsub, last_width = cursor.unpack("4i", what)
    width = check_integer("its -dsub", min(dsub, dim), 1, MAX_FASTTEXT_PIECE)
    if stored_dim != dim or divmod(dim - 1, width) != (n_pieces - 1, last_width - 1):
        raise ValueError(f"it is damaged: the centroids of {what} do not fit it")
    numbers = np.frombuffer(cursor.read(4 * _N_CENTROIDS * dim, what), "<f4")
    whole, last = np.split(numbers, [_N_CENTROIDS * (dim - last_width)])
    centroids = np.zeros((n_pieces, _N_CENTROIDS, width), np.float32)
    centroids[:-1] = whole.reshape(-1, _N_CENTROIDS, width)
    centroids[-1, :, :last_width] = last.reshape(_N_CENTROIDS, last_width)
    return centroids


class ModelFile:
    """A model's file, checked to its end. It must stay open while the matrices are read.

    `inputs` has a row for each word, and then one for each bucket of n-grams. In a pruned model,
    those are `kept_buckets` only. `outputs` has a row for each label or, in a model of word
    vectors, for each word.
    """

    def __init__(self, file: BinaryIO) -> None:
        cursor = _Cursor(file)
        self.settings = settings = _read_settings(cursor)
        is_classifier = settings.kind == "classifier"
        n_entries, n_words, n_labels, _, n_kept = cursor.unpack("3i2q", "its dictionary")
        if is_classifier:
            check_integer("its number of labels", n_labels, 2, MAX_CLASSES)
        if n_words < 1 or n_labels < 0 or n_entries != n_words + n_labels:
            raise ValueError("it is damaged: the sizes of its dictionary do not add up")
        n_rows = n_words + (settings.bucket if n_kept < 0 else n_kept)
        check_integer("its number of rows", n_rows, 1, _MAX_INT32 - 1)
        self.words = _read_entries(cursor, n_words, are_labels=False)
        self.labels = _read_entries(cursor, n_labels, are_labels=True)
        self.kept_buckets = None if n_kept < 0 else _read_kept_buckets(cursor, n_kept)

        (is_quantised,) = cursor.unpack("?", "its input matrix")
        if not is_classifier and (is_quantised or n_kept >= 0):
            raise ValueError("it is damaged: fastText quantises and prunes only classifiers")
        kind = QuantisedMatrix if is_quantised else Matrix
        self.inputs = kind(cursor, (n_rows, settings.dim), "its input matrix")
        (is_quantised_too,) = cursor.unpack("?", "its output matrix")
        kind = kind if is_quantised_too else Matrix
        n_outputs = n_labels if is_classifier else n_words
        self.outputs = kind(cursor, (n_outputs, settings.dim), "its output matrix")


def read_settings(file: BinaryIO) -> Settings:
    return _read_settings(_Cursor(file))


def _read_settings(cursor: _Cursor) -> Settings:
    _, version = cursor.unpack("2i", "its header")
    if version not in _VERSIONS:
        raise ValueError(f"it is in version {version} of fastText's format, and not in 11 or 12")
    dim, word_ngrams, loss, model, bucket, minn, maxn = cursor.unpack("i16x6i12x", "its header")
    if loss not in _LOSSES or model not in _MODELS:
        raise ValueError("it is damaged: it names no loss or model that fastText has")
    if version == 11 and _MODELS[model] == "supervised":  # those ignored -maxn
        maxn = 0
    return Settings(
        _MODELS[model],
        _LOSSES[loss],
        check_integer("its -dim", dim, 1, MAX_VECTOR_DIM),
        check_integer("its -wordNgrams", max(word_ngrams, 1), 1, MAX_FASTTEXT_NGRAM),
        check_integer("its -minn", minn, 0, MAX_FASTTEXT_NGRAM),
        check_integer("its -maxn", maxn, 0, MAX_FASTTEXT_NGRAM),
        check_integer("its -bucket", bucket, 0),
    )


def _read_entries(cursor: _Cursor, n_entries: int, are_labels: bool) -> Entries:
    words, lengths, counts = ([np.empty(0, dtype)] for dtype in (np.uint8, np.int64, np.int64))
    while n_entries:
        cursor.require(n_entries * _TAIL.itemsize, "its dictionary")
        content, sizes = _next_entries(cursor, n_entries)
        in_tails = (sizes.cumsum()[:, None] + np.arange(-_TAIL.itemsize, 0)).reshape(-1)
        tails = content[in_tails].view(_TAIL)
        if np.any(tails["is_label"] != are_labels):
            raise ValueError("it is damaged: its dictionary mixes words and labels")
        words.append(np.delete(content, in_tails))
        lengths.append(sizes - _TAIL.itemsize)
        counts.append(tails["count"].copy())
        n_entries -= len(sizes)
    offsets = np.append(0, np.concatenate(lengths).cumsum())
    return Entries(np.concatenate(words), offsets, np.concatenate(counts))


def _next_entries(cursor: _Cursor, limit: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The bytes of one whole entry or more, and the size of each."""
    n_left = cursor.size - cursor.place
    content = cursor.read_at(cursor.place, min(_PIECE_BYTES // 8, n_left))
    sizes = list(map(len, _ENTRY_OR_REST.findall(content)[:-1][:limit]))  # the last may be cut
    if not sizes:
        content = cursor.read_at(cursor.place, min(MAX_TOKEN_BYTES + _TAIL.itemsize, n_left))
        length = content.find(0) if 0 in content else len(content)
        if length > MAX_TOKEN_BYTES:
            raise ValueError(f"it has a word of over {MAX_TOKEN_BYTES >> 20} MiB")
        sizes = [length + _TAIL.itemsize]
    cursor.skip(sum(sizes), "its dictionary")
    return np.frombuffer(content, np.uint8, sum(sizes)), np.array(sizes)


def _read_kept_buckets(cursor: _Cursor, n_kept: int) -> NDArray[np.int32]:
    """In the order of their rows."""
    pairs = np.frombuffer(cursor.read(8 * n_kept, "its pruned buckets"), "<i4").reshape(-1, 2)
    buckets, rows = pairs[pairs[:, 1].argsort()].T
    is_each_once = np.array_equal(rows, np.arange(n_kept)) and len(np.unique(buckets)) == n_kept
    if not is_each_once or buckets.min(initial=0) < 0:
        raise ValueError("it is damaged: its pruned buckets do not fit its rows")
    return np.array(buckets, np.int32)
