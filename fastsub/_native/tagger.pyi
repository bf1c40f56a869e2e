from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native.text import RawTexts, WordIndex

SPELLING_BUCKETS: int
SPELLING_DIM: int

def spelling_ids(tokens: list[str]) -> NDArray[np.int32]: ...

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
        scale: float,
        subspace: NDArray[np.float32] | None,
        spelling: NDArray[np.float32] | None,
        hidden: NDArray[np.float32],
        hidden_bias: NDArray[np.float32],
        tags: NDArray[np.float32],
        intercept: NDArray[np.float32],
        n_tags: int,
    ) -> None: ...
    def free_caches(self) -> None: ...
    def tag(self, texts: RawTexts, n_threads: int) -> TaggedTexts: ...
