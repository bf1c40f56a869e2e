"""The word2vec formats, text and binary, and their relatives: GloVe and fastText's `.vec`."""

import codecs
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fastsub._limits import MAX_VECTOR_WORD_BYTES
from fastsub.io import signatures
from fastsub.io.atomic import StrPath
from fastsub.io.streams import open_bytes, open_output, reading
from fastsub.io.vector_rows import MAX_ROW_BYTES, NAME_THE_ENCODING, BadRow, open_rows

_ASCII_SPACE = re.compile(r"\s", re.ASCII)
_GLOVE_LAST_WORD = b"<unk>"  # GloVe writes it after the rows that its header counts
_ADVICE = {
    signatures.COMPRESSED: "; unpack it, or name it .gz, .bz2, .xz or .zst",
    signatures.FASTTEXT_MODEL: "; open it with fastsub.load",
    signatures.PICKLE: "; open it with gensim, and use `WordVectors.from_gensim`",
    signatures.TAR: "; unpack it",
    signatures.ZIP: "; unpack it",
}


def read_word2vec(
    path: StrPath, limit: int | None, encoding: str, errors: str
) -> tuple[list[str], NDArray[np.float32]]:
    """Memory grows with the rows that are really there, whatever the header claims."""
    words: dict[str, None] = {}
    repeated: list[str] = []
    values = bytearray()
    n_read = 0
    with reading(path, encoding), open_bytes(path) as raw:
        file, start = raw, raw.read(MAX_ROW_BYTES)
        if kind := signatures.kind_of(start):
            raise ValueError(f"{path}: {kind}, not word2vec vectors{_ADVICE.get(kind, '')}")
        if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):  # digits are not ASCII
            file, encoding = (
                BytesIO((start + raw.read()).decode(encoding, errors).encode()),
                "utf-8",
            )
            start = file.read(MAX_ROW_BYTES)
        try:
            n_claimed, dim, rows = open_rows(start, file)
            for raw_word, vector in islice(rows, limit):
                if n_claimed is not None and n_read >= n_claimed + (raw_word == _GLOVE_LAST_WORD):
                    raise BadRow(f"the header promises only {n_claimed:,} rows")
                word = _decode(raw_word, encoding, errors)
                if word in words:
                    repeated.append(word)
                else:
                    words[word] = None
                    values += vector
                n_read += 1
        except BadRow as problem:
            raise ValueError(f"{path}, row {n_read + 1}: {problem}") from None
    if n_read != limit and n_claimed is not None and n_read < n_claimed:
        raise ValueError(
            f"{path}: the header promises {n_claimed:,} rows, but there are {n_read:,}"
        )
    if not words:
        raise ValueError(f"{path}: holds no vectors")
    for oddity in _oddities(words, repeated, n_claimed):
        warnings.warn(f"{path}: {oddity}", stacklevel=3)
    matrix = np.frombuffer(values, np.float32).reshape(-1, dim)
    bad_rows = np.flatnonzero(~np.isfinite(matrix.sum(axis=1, dtype=np.float64)))
    if len(bad_rows):
        word = list(words)[bad_rows[0]]
        raise ValueError(f"{path}, row {bad_rows[0] + 1}: {word!r} has a NaN or an infinity")
    return list(words), matrix


def _oddities(words: dict[str, None], repeated: list[str], n_claimed: int | None) -> Iterator[str]:
    if repeated:
        yield (
            f"{len(repeated):,} rows repeat a word, such as {repeated[0]!r}; "
            "the first vector of each is kept"
        )
    if n_claimed is not None and len(words) + len(repeated) > n_claimed:
        yield "the header does not count the last row, '<unk>', as in GloVe's files; it is kept"
    if "" in words:
        yield "a row has an empty word; its vector is kept, as that of ''"


def _decode(word: bytes, encoding: str, errors: str) -> str:
    if len(word) > MAX_VECTOR_WORD_BYTES:
        raise BadRow(f"a word is longer than {MAX_VECTOR_WORD_BYTES:,} bytes")
    try:
        return word.decode(encoding, errors)
    except UnicodeDecodeError:
        raise BadRow(
            f"the word {word[:50]!r} is not {encoding}. If it is cut inside a character, pass "
            f'errors="replace" or errors="ignore"; else {NAME_THE_ENCODING}'
        ) from None


def write_word2vec(
    path: StrPath, words: Sequence[str], matrix: Iterable[NDArray[np.float32]], binary: bool
) -> None:
    for word in words:
        if not word or _ASCII_SPACE.search(word):
            problem = "it has white space" if word else "it is empty"
            raise ValueError(f"word2vec files cannot hold the word {word!r}: {problem}")
        if len(word.encode()) > MAX_VECTOR_WORD_BYTES:
            raise ValueError(f"the word {word[:50]!r} has over {MAX_VECTOR_WORD_BYTES:,} bytes")
    rows = list(matrix)
    numbers = b" ".join([b"%.9g"] * len(rows[0]))  # nine digits give back the same float32
    with open_output(path) as file:
        file.write(b"%d %d\n" % (len(rows), len(rows[0])))
        for word, vector in zip(words, rows, strict=True):
            row = vector.tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(b"%s %s\n" % (word.encode(), row))
