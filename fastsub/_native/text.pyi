from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

RULES_VERSION: int
VERSION_SHIFT: int
NUL_IS_SPACE: int
TWEET: int
LOWERCASE: int
SPLIT_CONTRACTIONS: int
TEXT_SLACK: int
WORD_SLACK: int
PRUNED: int
SURFACE_MARK: int
FEATURE_KINDS: dict[str, int]
POOLINGS: dict[str, int]
UNITS_AT_ONCE: int
FASTTEXT_PADDING: float

class Source:
    def __len__(self) -> int: ...

class RawTexts(Source):
    n_bytes: int

class Texts(RawTexts):
    def __init__(
        self,
        texts: Iterable[Any],
        rules: int,
        first_number: int = 0,
        max_bytes: int = ...,
        checks_lists: bool = True,
    ) -> None: ...
    def tokens(self) -> list[list[str]]: ...
    def fingerprints(self) -> NDArray[np.uint64]: ...
    def spans(self) -> list[tuple[int, int]]: ...

def decode_words(utf8: NDArray[np.uint8], offsets: NDArray[np.int64]) -> list[str]: ...
def hash_words(
    utf8: NDArray[np.uint8], offsets: NDArray[np.int64], ids: NDArray[np.int64]
) -> NDArray[np.uint64]: ...

class WordIndex:
    def __init__(
        self, utf8: NDArray[np.uint8], offsets: NDArray[np.int64], slots: NDArray[np.uint64]
    ) -> None: ...
    def fill_slots(self) -> int: ...
    def find(self, word: str) -> int: ...
    def find_all(
        self, utf8: NDArray[np.uint8], offsets: NDArray[np.int64]
    ) -> NDArray[np.int32]: ...

def ngram_hashes(
    utf8: NDArray[np.uint8], offsets: NDArray[np.int64], shortest: int, longest: int
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]: ...

class Subwords:
    def __init__(
        self,
        shortest: int,
        longest: int,
        matrix: NDArray[np.float32],
        hashes: NDArray[np.uint32] | None,
        rows: NDArray[np.int32] | None,
    ) -> None: ...
    def vectors(
        self, utf8: NDArray[np.uint8], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.float32], NDArray[np.int64]]: ...

def mean_vectors(
    texts: Source,
    index: WordIndex,
    matrix: NDArray[np.float32],
    subwords: Subwords | None,
    joined: tuple[WordIndex, NDArray[np.float32]] | None,
) -> NDArray[np.float32]: ...
def renumber(ids: NDArray[np.int32], new_ids: NDArray[np.int32]) -> None: ...

class Counter:
    def __init__(self, n_lanes: int = 0, reads_surface: bool = False) -> None: ...
    def __len__(self) -> int: ...
    def count_lines(
        self, chunk: bytes, rules: int, mid_sentence: bool
    ) -> tuple[NDArray[np.int32], dict[str, int]]: ...
    def count_texts(self, texts: RawTexts) -> tuple[NDArray[np.int32], int]: ...
    def add_texts(self, texts: RawTexts) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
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

class KeyCounter:
    keys: NDArray[np.uint64]
    counts: NDArray[np.float64]
    def __init__(self, capacity: int) -> None: ...
    def __len__(self) -> int: ...
    def add(self, keys: NDArray[np.uint64], counts: NDArray[np.float64]) -> None: ...
    def keep(self, is_kept: NDArray[np.uint8]) -> None: ...

class Features:
    def __init__(
        self,
        kind: str,
        index: WordIndex,
        scopes: NDArray[np.uint8] | None,
        keys: NDArray[np.uint64],
        room: int = 0,
        fasttext: tuple[int, ...] | None = None,
        reads_surface: bool = False,
    ) -> None: ...
    def sum_subwords(self, rows: NDArray[np.float32]) -> None: ...
    def keys(self) -> NDArray[np.uint64]: ...
    def encode(
        self,
        texts: Source,
        places: bool = False,
        evidence: NDArray[np.float64] | None = None,
        rule: tuple[bool, bool, float, float] | None = None,
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...

class Table:
    splits: NDArray[np.int32] | None
    def __init__(self, intercept: NDArray[np.float32], prior: tuple[Any, ...] | None) -> None: ...
    def add_block(
        self,
        features: Features,
        keys: NDArray[np.uint64] | None,
        pooling: str,
        width: int,
        n_pooled: int,
        output_layer: NDArray[np.float32] | None,
        row_type: str,
        values: NDArray[np.uint8],
        scales: NDArray[np.float32] | None = None,
        starts: NDArray[np.int64] | None = None,
        columns: NDArray[np.int32] | None = None,
    ) -> None: ...

class Pass:
    def __init__(self, tables: Iterable[Table], n_lanes: int, largest_cache: int = ...) -> None: ...
    def predict_each(
        self, texts: Source, rules: int, outputs: list[str | NDArray[np.float64]], n_threads: int
    ) -> list[NDArray[Any]]: ...
    def top_of_one(
        self, text: str, rules: int, output: str, k: int, threshold: float, labels: tuple[str, ...]
    ) -> tuple[tuple[str, ...], NDArray[np.float64]]: ...
    def predict(
        self, texts: Source, output: str | NDArray[np.float64], n_threads: int
    ) -> NDArray[Any]: ...

class ArrowTexts(RawTexts):
    n_copied_bytes: int

class ArrowReader:
    def __init__(self, columns: Iterable[Any]) -> None: ...
    def __iter__(self) -> ArrowReader: ...
    def __next__(self) -> str: ...
    def take(self, rules: int, size: int, max_bytes: int) -> ArrowTexts: ...

class TextRange(RawTexts):
    def __init__(self, whole: RawTexts, start: int, size: int) -> None: ...

def select_top(
    rows: NDArray[np.float64],
    threshold: float,
    best: NDArray[np.int32],
    probabilities: NDArray[np.float64],
) -> None: ...
def label_pairs(
    best: NDArray[np.int32], probabilities: NDArray[np.float64], classes: NDArray[np.object_]
) -> list[list[tuple[Any, float]]]: ...

MAX_NAMES: int
NO_RANK: int

def cut_lines(data: NDArray[np.uint8], max_lines: int) -> tuple[int, int]: ...

class RecordFormat:
    def __init__(
        self,
        names: Iterable[tuple[bytes, int, int, bool]],
        max_line_bytes: int,
        max_keys: int,
        needs_text: bool,
    ) -> None: ...

class Records(RawTexts):
    data: NDArray[np.uint8]
    odd_runs: list[tuple[int, int, int, int]]
    n_missing: int
    def __init__(
        self, format: RecordFormat, array: NDArray[np.uint8], length: int, n_lines: int, rules: int
    ) -> None: ...
    def part(self, first: int, stop: int) -> Records: ...
    def with_rules(self, rules: int) -> Records: ...
    def line_bounds(self) -> NDArray[np.int64]: ...

ALL_DIGITS: int
FOUR_PLACES: int

def join_spans(parts: list[Any], n_rows: int) -> NDArray[np.uint8]: ...
def object_bounds(
    data: NDArray[np.uint8], starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> NDArray[np.int64]: ...
def write_numbers(
    pieces: NDArray[np.uint8],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    chosen: NDArray[np.int64],
    numbers: NDArray[np.float64],
    digits: int,
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
def write_texts(
    records: Records, separator: int, verbatim: bool
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...

ORTHOGRAPHIC_BUCKETS: int
ORTHOGRAPHIC_DIM: int

def orthographic_ids(tokens: list[str]) -> NDArray[np.int32]: ...

class TaggedTexts:
    def as_lists(self, labels: list[Any], with_tokens: bool) -> list[list[Any]]: ...

class Tagger:
    def __init__(
        self,
        kernels: object,
        index: WordIndex,
        rules: int,
        cache_bytes: int,
        *,
        embeddings: NDArray[np.float32],
        subwords: Subwords | None,
        scale: float,
        subspace: NDArray[np.float32] | None,
        orthography: NDArray[np.float32] | None,
        hidden: NDArray[np.float32],
        hidden_bias: NDArray[np.float32],
        tags: NDArray[np.float32],
        intercept: NDArray[np.float32],
        n_tags: int,
    ) -> None: ...
    def free_caches(self) -> None: ...
    def tag(self, texts: RawTexts, n_threads: int) -> TaggedTexts: ...
