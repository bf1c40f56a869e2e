"""The one format that fastsub saves in: safetensors, with a JSON description in its metadata."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from fastsub._limits import MAX_HEADER_BYTES
from fastsub._native.kernels import aligned_zeros
from fastsub.io import signatures
from fastsub.io.atomic import StrPath, replacing
from fastsub.io.checksums import checksum, seal, unseal
from fastsub.io.mapped import MappedBytes, check_mapped

# The newest format version of each kind of file.
VERSIONS = {
    "corpus": 1,
    "vectors": 2,
    "embedding model": 4,
    "classifier": 4,
    "tagger": 2,
    "mapper": 1,
    "parser": 2,
    "treelstm": 2,
    "answers": 1,
}

_DESCRIPTION = "fastsub"
_HEADER_LIMIT = f"a header of {MAX_HEADER_BYTES >> 20} MiB"
_ROOM_FOR_ARRAYS = 1 << 14  # for their names and shapes
_PIECE_BYTES = 1 << 18  # still in the cache when its checksum is taken
_MAX_BYTES_CHECKED_UNASKED = 1 << 26  # of a mapped array, as it is opened: a few milliseconds
_ADVICE = {
    None: "; if it holds word vectors, read it with `WordVectors.from_word2vec`",
    signatures.COMPRESSED: (
        "; unpack it, or give a model the suffix .gz, .bz2, .xz or .zst; read word vectors with "
        "`WordVectors.from_word2vec`"
    ),
    signatures.TAR: "; unpack it",
    signatures.ZIP: "; unpack it",
}
_DTYPE_NAMES = {
    np.float16: "F16",
    np.float32: "F32",
    np.float64: "F64",
    np.int32: "I32",
    np.int64: "I64",
    np.uint8: "U8",
    np.int8: "I8",
    np.int16: "I16",
    np.uint32: "U32",
    np.uint64: "U64",
}

Scalar = TypeVar("Scalar", bound=np.generic)
Reader = TypeVar("Reader")
Arrays = Mapping[str, NDArray[Any]]


def write_container(path: StrPath, kind: str, params: Mapping[str, Any], arrays: Arrays) -> None:
    description = {"kind": kind, "version": VERSIONS[kind], "params": params}
    check_mapped(*arrays.values())  # or damage would get a good checksum
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    checksums = {name: checksum([array]) for name, array in arrays.items()}
    # One key only: the library writes several in an order that changes from run to run.
    metadata = {_DESCRIPTION: seal(description, checksums)}
    if len(json.dumps(metadata)) > MAX_HEADER_BYTES - _ROOM_FOR_ARRAYS:
        raise ValueError(f"{path}: its labels and settings would not fit in {_HEADER_LIMIT}")
    with replacing(path) as draft:
        try:
            save_file(dict(arrays), draft, metadata)
        except SafetensorError as error:
            raise OSError(f"{path}: could not be written: {error}") from error


def fill_array(draft: StrPath, name: str, pieces: Iterable[NDArray[Any]]) -> None:
    """Overwrites an array of a new file with contiguous pieces, for one too large to hold."""
    with open(draft, "rb") as saved, open(draft, "r+b") as file:
        container = Container(saved, draft)

        def written(piece: NDArray[Any]) -> NDArray[Any]:
            file.write(piece.data)
            return piece

        header = file.read(container._data_start)
        file.seek(container._span(name).start)
        checksums = container._checksums | {name: checksum(map(written, pieces))}
        old = container._header["__metadata__"][_DESCRIPTION]
        file.seek(header.index(json.dumps(old).encode()))
        file.write(json.dumps(seal(json.loads(old), checksums)).encode())


class Container:
    """An open file. Its arrays are of the file as it was opened, even if it is since replaced.

    An array is compared with its checksum as it is read. A large one that is mapped is compared
    later, by `check_mapped`.
    """

    def __init__(self, file: BufferedReader, path: StrPath) -> None:
        self._file, self._path = file, path
        self.mmap = False  # whether the user asked for vectors to be mapped
        self._mapped: list[MappedBytes] = []
        header_size = int.from_bytes(file.read(8), "little")
        self._header = json.loads(file.read(header_size))
        self._data_start = 8 + header_size
        description = json.loads(self._header["__metadata__"][_DESCRIPTION])
        self._checksums = unseal(description, self._header.keys() - {"__metadata__"})
        self.has_checksums = bool(self._checksums)
        self.kind: str = description["kind"]
        self.version: int = description["version"]
        self.params: dict[str, Any] = description["params"]

    def __contains__(self, name: str) -> bool:
        return name in self._header

    def holds(self, name: str, dtype: type[np.generic]) -> bool:
        return bool(self._header[name]["dtype"] == _DTYPE_NAMES[dtype])

    def reader(self, by_version: Mapping[int, Reader]) -> Reader:
        """The one place where a kind's loader branches on the version of its format."""
        if self.version not in by_version:
            raise ValueError(f"its format has no version {self.version!r}")
        return by_version[self.version]

    def read(self, name: str, dtype: type[Scalar], *shape: int | None) -> NDArray[Scalar]:
        """Copies an array into memory. `None` in the shape stands for any size."""
        array = aligned_zeros(self._check_shape(name, dtype, shape), dtype)
        self.read_into(name, array)
        return array

    def read_floats(self, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, NDArray[np.float32]]:
        return {name: self.read(name, np.float32, *shape) for name, shape in shapes.items()}

    def read_into(self, name: str, array: NDArray[Any]) -> None:
        self._check_shape(name, array.dtype.type, array.shape)
        flat = array.reshape(-1).view(np.uint8).data
        pieces = (flat[start:][:_PIECE_BYTES] for start in range(0, len(flat), _PIECE_BYTES))

        def filled(piece: memoryview) -> memoryview:
            if self._file.readinto(piece) != len(piece):
                raise ValueError("it is cut short")
            return piece

        self._file.seek(self._span(name).start)
        found = checksum(map(filled, pieces))
        if found != self._checksums.get(name, found):
            raise ValueError(f"it is damaged: its array {name!r} does not match its checksum")

    def map(self, name: str, dtype: type[Scalar], *shape: int | None) -> NDArray[Scalar]:
        """Maps an array, read-only. Its pages are read when they are used."""
        found, span = self._check_shape(name, dtype, shape), self._span(name)
        if not span or span.start % np.dtype(dtype).alignment:
            return self.read(name, dtype, *shape)
        pages = MappedBytes(self._file, span, self._path, name, self._checksums.get(name))
        self._mapped.append(pages)
        if len(span) <= _MAX_BYTES_CHECKED_UNASKED:
            pages.check()
        return np.frombuffer(pages, dtype, offset=pages.start).reshape(found)

    def read_or_map(self, name: str, dtype: type[Scalar], *shape: int | None) -> NDArray[Scalar]:
        """Maps the array only if the user asked for that."""
        return (self.map if self.mmap else self.read)(name, dtype, *shape)

    def verify(self) -> None:
        """Checks the arrays that have been mapped, in constant memory."""
        for pages in self._mapped:
            pages.check()

    def _span(self, name: str) -> range:
        """Where an array's bytes are in the file."""
        return range(*(self._data_start + offset for offset in self._header[name]["data_offsets"]))

    def _check_shape(
        self, name: str, dtype: type[np.generic], shape: tuple[int | None, ...]
    ) -> tuple[int, ...]:
        found = tuple(self._header[name]["shape"])
        fits = len(found) == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, found, strict=True)
        )
        if not (self.holds(name, dtype) and fits):
            raise ValueError(f"its array {name!r} has the wrong type or shape")
        return found


def is_container(path: StrPath) -> bool:
    """Whether a file starts as safetensors does: a length under 4 GB, then a JSON object."""
    with open(path, "rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"


@contextmanager
def open_container(path: StrPath, kind: str | None = None) -> Iterator[Container]:
    """Opens a file of one kind, or of any. Errors inside the block are reported as damage to it."""
    with open(path, "rb") as file:
        if not file.seekable():
            raise ValueError(f"{path}: a saved file cannot be read from a pipe")
        start = file.peek(512)[:512]
        if len(start) > 8 and start[8:9] != b"{":
            found = signatures.kind_of(start)
            what = f"{found}, " if found else ""
            raise ValueError(f"{path}: {what}not a file that fastsub saved{_ADVICE.get(found, '')}")
        if len(start) > 8 and int.from_bytes(start[:8], "little") > MAX_HEADER_BYTES:
            raise ValueError(f"{path}: not a file that fastsub saved: it exceeds {_HEADER_LIMIT}")
        try:
            with safe_open(path, "numpy") as validated:
                is_ours = _DESCRIPTION in (validated.metadata() or {})
        except SafetensorError as error:
            raise ValueError(
                f"{path}: not a file that fastsub saved, or one that is cut short ({error})"
            ) from error
        if not is_ours:
            raise ValueError(f"{path}: a safetensors file, but not one that fastsub saved")
        with reporting_damage(path):
            container = Container(file, path)
            is_newer = container.version > VERSIONS.get(container.kind, 0)
        if is_newer:
            raise ValueError(f"{path}: was saved by a newer fastsub; upgrade to open it")
        if kind not in (None, container.kind):
            raise ValueError(f"{path}: its kind is {container.kind!r}, where {kind!r} is needed")
        with reporting_damage(path):
            yield container


@contextmanager
def reporting_damage(path: StrPath) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path}: cannot be opened: it lacks {error}") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path}: cannot be opened: {error}") from error
