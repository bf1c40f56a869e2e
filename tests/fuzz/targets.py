"""Where each fuzz target is, and its first inputs."""

import struct

from fuzz import fasttext_files, saved_files, text_files


def _arrow_seeds():
    """Offsets of each width, and views. The first byte chooses among those."""
    ends = 0, 3, 3, 20, 150, 199, 200
    views = struct.pack("<i12s4i", 3, b"abc", 40, 0, 0, 100)
    return [
        struct.pack("<8i", 0, *ends),
        struct.pack("<8q", 1, *ends),
        struct.pack("<i12s", 2, b"ab") + views,
    ]


def home_of(name):
    """The module that has a function of that name, unless the target is in C."""
    return {"saved": saved_files, "fasttext": fasttext_files}.get(name, text_files)


def seeds_of(name):
    if name == "arrow":
        return _arrow_seeds()
    if name == "parquet":
        return list(text_files.parquet_seeds())
    home = home_of(name)
    return list(map(str.encode, home.SEEDS[name])) if home is text_files else home.SEEDS
