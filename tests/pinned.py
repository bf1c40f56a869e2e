"""The files of `saved/`, which a release wrote, and what they must go on giving."""

import json
from pathlib import Path

from treebanks import parsed

SAVED = Path(__file__).with_name("saved")
PINNED = json.loads((SAVED / "pinned.json").read_text(encoding="utf-8"))
KINDS = [
    "corpus",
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
]


def saved(kind):
    return SAVED / f"{kind}-1.safetensors"


def pinned_parses():
    return [parsed(*pair) for pair in zip(PINNED["tokens"], PINNED["heads"], strict=True)]
