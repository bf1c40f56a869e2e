"""Naming a file by its first bytes, for errors about one that is not what was asked for."""

import re

COMPRESSED = "compressed data"
FASTTEXT_MODEL = "a fastText model"
OFFICE = "an Excel workbook or another Office file"
PARQUET = "a Parquet file"
PICKLE = "a Python pickle, such as gensim's `save` writes"
SAFETENSORS = "a safetensors file"
TAR = "a tar archive"
ZIP = "a zip archive or an Excel workbook"

# A signature that text could spell must have a control character after it.
_SIGNATURES = {
    COMPRESSED: rb"\x1f\x8b|BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd",
    FASTTEXT_MODEL: rb"\xba\x16\x4f\x2f",
    PICKLE: rb"\x80[\x02-\x05]",
    TAR: rb".{257}ustar(\0|  \0)",
    ZIP: rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    "a 7z or RAR archive": rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07",
    OFFICE: rb"\xd0\xcf\x11\xe0",
    PARQUET: rb"PAR1[\0-\x08\x0e-\x1f]",
    "an Arrow or Feather file": rb"ARROW1\0\0",
    "a NumPy array file": rb"\x93NUMPY",
    "an HDF5 file": rb"\x89HDF\r\n",
    "an SQLite database": rb"SQLite format 3\0",
    SAFETENSORS: rb".{4}\0\0\0\0\{",
    "a Git LFS pointer to a file that was not fetched": rb"version https://git-lfs\.",
}


def kind_of(start: bytes) -> str | None:
    """A phrase such as "a Parquet file", if the kind is well known. 512 bytes are enough."""
    kinds = (kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL))
    return next(kinds, None)
