from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float32]
_Ids: TypeAlias = NDArray[np.int32]
_Places: TypeAlias = NDArray[np.int64]
_Scalar = TypeVar("_Scalar", bound=np.generic)

HAS_OPENMP: bool
ROW_ALIGNMENT: int
LOW_RANK_STRIP: int
SVM_WIDTHS: tuple[int, ...]
PART: np.dtype[Any]
RATE_LIMITS: np.dtype[Any]
CBOW: int
SKIPGRAM: int
CWINDOW: int
STRUCTURED_SKIPGRAM: int

def instruction_sets() -> list[str]: ...
def capsule(isa: int) -> object: ...
def spin_fma(isa: int, rounds: int) -> float: ...
def return_freed_memory() -> None: ...
def aligned_zeros(shape: int | tuple[int, ...], dtype: type[_Scalar]) -> NDArray[_Scalar]: ...
def build_alias(weights: NDArray[np.floating[Any]]) -> NDArray[np.uint32]: ...
def copy_rows(matrix: _Floats, rows: _Places, out: _Floats, n_threads: int) -> None: ...
def find_changes(matrix: _Floats, rows: _Places, copies: _Floats, n_threads: int) -> None: ...
def merge_changes(
    matrix: _Floats,
    rows: _Places,
    local: _Floats,
    total: _Floats,
    axis: _Floats,
    shares: _Floats,
    n_threads: int,
) -> None: ...

class Embedding:
    def __init__(
        self,
        isa: int,
        architecture: int,
        inputs: _Floats,
        outputs: NDArray[np.floating[Any]],
        offsets: _Ids,
        ids: _Ids,
        *,
        dim: int,
        window: int,
        segment_size: int,
        tile_size: int,
        max_repeats: int,
        n_draws: int,
        draw_weight: float = 1,
        seed: int = 0,
        group_size: int = 1,
        allows_bf16: bool = False,
        max_pending_steps: int = ...,
        clip_at: tuple[float, float] = ...,
    ) -> None: ...
    def set_sampling(self, types: NDArray[np.uint32], noise: NDArray[np.uint32]) -> None: ...
    def set_limits(
        self, limits: NDArray[Any], hot_words: _Ids, tiles_per_merge: int, least_share: float = 0
    ) -> None: ...
    def set_parts(self, parts: NDArray[Any], offsets: _Places, rate_scale: float) -> None: ...
    def set_before_update(self, function: int) -> None: ...
    def start_rows(self, score: float, first: int, last: int, n_threads: int) -> None: ...
    def train_segments(
        self,
        epoch: int,
        segments: _Places,
        rates: _Floats,
        n_threads: int,
        stop: NDArray[np.uint8] | None = None,
    ) -> NDArray[Any]: ...
    def train_tile(self, negatives: _Ids, rate: float) -> float: ...

def take_lists(source: _Ids | int, offsets: _Places, rows: _Places) -> tuple[_Ids, _Places]: ...
def count_ids(examples: Any, weights: NDArray[np.float64], counts: NDArray[np.float64]) -> None: ...
def sum_values(examples: Any, values: _Floats) -> NDArray[np.float64]: ...
def note_users(examples: Any, users: _Places, extremes: _Places) -> None: ...

class Messages:
    def __init__(
        self,
        isa: int,
        embeddings: _Floats,
        ids: _Ids,
        offsets: _Places,
        targets: Any = None,
        weights: _Floats | None = None,
        pool_scales: _Floats | None = None,
        has_bias: bool = False,
        first_trained: int = 0,
        has_sigmoids: bool = False,
    ) -> None: ...
    def forward(
        self, subspace: _Floats, classes: _Floats, messages: _Places, out: _Floats
    ) -> None: ...
    def backward(
        self,
        subspace: _Floats,
        classes: _Floats,
        messages: _Places,
        step: float,
        target_subspace: _Floats,
        target_classes: _Floats,
        target_embeddings: _Floats | None = None,
    ) -> float: ...

class Machines:
    weights: list[_Floats]
    def __init__(self, isa: int, problem: Any, first_machine: int, width: int) -> None: ...
    def run(
        self, stage: str, shard: int, texts: _Places, terms: Any, ngram_groups: Any, shares: _Floats
    ) -> None: ...

class LowRankTrainer:
    def __init__(
        self,
        isa: int,
        term_rows: _Floats,
        group_rows: _Floats,
        class_rows: _Floats,
        *,
        n_classes: int,
        n_words: int,
        group_ngrams: Any,
        targets: Any,
        text_weights: _Floats,
        kept_shares: _Floats,
        settings: tuple[float, ...],
    ) -> None: ...
    def run(
        self, texts: _Places, terms: Any, ngram_groups: Any, rates: _Floats, key: int
    ) -> None: ...

class WindowTrainer:
    def __init__(
        self,
        isa: int,
        weights: _Floats,
        *,
        embeddings: _Floats,
        lengths: _Places,
        n_classes: int,
        n_units: int,
        batch_size: int,
        word_dropout: float,
        unit_dropout: float,
        decay: float,
    ) -> None: ...
    def load(self, words: Any, targets: Any, has_sigmoids: bool, text_weights: _Floats) -> None: ...
    def step(self, batch: _Places, rate: float, key: int) -> float: ...
