"""The files of `saved/`, which a release wrote, and what they must go on giving."""

import json
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from treebanks import parsed

SAVED = Path(__file__).with_name("saved")
PINNED = json.loads((SAVED / "pinned.json").read_text(encoding="utf-8"))
PINNED_2 = json.loads((SAVED / "pinned-2.json").read_text(encoding="utf-8"))
PINNED_3 = json.loads((SAVED / "pinned-3.json").read_text(encoding="utf-8"))
PINNED_4 = json.loads((SAVED / "pinned-4.json").read_text(encoding="utf-8"))
PINNED_4 |= json.loads((SAVED / "pinned-regressor-4.json").read_text(encoding="utf-8"))
KINDS = [
    "corpus",
    "second-rules-corpus",
    "vectors",
    "embedding-model",
    "checkpoint",
    "classifier",
    "negating-classifier",
    "log-linear-classifier",
    "many-class-classifier",
    "tagger",
    "mapper",
    "neighbour-mapper",
    "parser",
    "treelstm",
    *PINNED_2,
    *PINNED_4,
]


def saved(kind):
    """Version 1, unless the name ends in another."""
    return SAVED / f"{kind}{'' if kind[-1].isdigit() else '-1'}.safetensors"


def pinned_parses():
    return [parsed(*pair) for pair in zip(PINNED["tokens"], PINNED["heads"], strict=True)]


def rewritten(tmp_path, kind, change):
    arrays = load_file(saved(kind))
    with safe_open(saved(kind), "numpy") as file:
        description = json.loads(file.metadata()["fastsub"])
    change(arrays, description)
    save_file(arrays, tmp_path / "changed", {"fastsub": json.dumps(description)})
    return tmp_path / "changed"


def with_damaged_array(tmp_path, kind, name, damage):
    """With no checksums, so that the loader's own checks must find it."""

    def change(arrays, description):
        arrays[name] = damage(arrays[name]).copy()
        del description["crc32"], description["array_crc32"]

    return rewritten(tmp_path, kind, change)
