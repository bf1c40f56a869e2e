from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native.arrow import *  # noqa: F403
from fastsub._native.records import *  # noqa: F403
from fastsub._native.tagger import *  # noqa: F403
from fastsub._native.top import *  # noqa: F403

RULES_VERSION: int
VERSION_SHIFT: int
NUL_IS_SPACE: int
TWEET: int
LOWERCASE: int
SPLIT_CONTRACTIONS: int
TEXT_SLACK: int
HASH_VERSION: int
WORD_SLACK: int
PRUNED: int
FEATURE_KINDS: dict[str, int]
POOLINGS: dict[str, int]

class Source:
    def __len__(self) -> int: ...

class RawTexts(Source):
    n_bytes: int

class Texts(RawTexts):
    has_warned: bool
    def __init__(
        self,
        texts: Iterable[Any],
        rules: int,
        first_number: int = 0,
        max_bytes: int = ...,
        quiet: bool = False,
    ) -> None: ...
    def tokens(self) -> list[list[str]]: ...
    def spans(self) -> list[tuple[int, int]]: ...

def decode_words(utf8: NDArray[np.uint8], offsets: NDArray[np.int64]) -> list[str]: ...

class WordIndex:
    def __init__(
        self, utf8: NDArray[np.uint8], offsets: NDArray[np.int64], slots: NDArray[np.uint64]
    ) -> None: ...
    def fill_slots(self) -> int: ...
    def find(self, word: str) -> int: ...
    def find_all(
        self, utf8: NDArray[np.uint8], offsets: NDArray[np.int64]
    ) -> NDArray[np.int32]: ...

def renumber(ids: NDArray[np.int32], new_ids: NDArray[np.int32]) -> None: ...

class Counter:
    def __init__(self, n_lanes: int = 0) -> None: ...
    def __len__(self) -> int: ...
    def count_lines(
        self, chunk: bytes, rules: int, fields: bytes | None, mid_sentence: bool
    ) -> tuple[NDArray[np.int32], dict[str, int]]: ...
    def count_texts(self, texts: Texts) -> tuple[NDArray[np.int32], int]: ...
    def add_texts(self, texts: Texts) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
    def merge(self, part: Counter) -> NDArray[np.int32]: ...
    def counts(self) -> NDArray[np.int64]: ...
    def prune(self, min_count: int) -> NDArray[np.int32]: ...
    def rank(
        self,
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64], NDArray[np.int32]]: ...

class TokenizedTexts(Source):
    def __init__(
        self,
        index: WordIndex,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        rows: NDArray[np.int64],
    ) -> None: ...

class Features:
    def __init__(
        self,
        kind: str,
        index: WordIndex,
        scopes: NDArray[np.uint8] | None,
        keys: NDArray[np.uint64],
        room: int = 0,
        fasttext: tuple[int, ...] | None = None,
    ) -> None: ...
    def sum_subwords(self, rows: NDArray[np.float32]) -> None: ...
    def keys(self) -> NDArray[np.uint64]: ...
    def encode(
        self, texts: Source, places: bool = False
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...

class Table:
    splits: NDArray[np.int32] | None
    def __init__(self, intercept: NDArray[np.float32], n_lanes: int) -> None: ...
    def add_block(
        self,
        features: Features,
        pooling: str,
        width: int,
        n_pooled: int,
        last_step: NDArray[np.float32] | None,
        values: NDArray[np.uint8],
        scales: NDArray[np.float32] | None = None,
        starts: NDArray[np.int64] | None = None,
        columns: NDArray[np.int32] | None = None,
    ) -> None: ...
    def choose(
        self, texts: Source, shifts: NDArray[np.float64] | None, n_threads: int
    ) -> NDArray[np.int32]: ...
    def predict(self, texts: Source, kind: str, n_threads: int) -> NDArray[np.float64]: ...
