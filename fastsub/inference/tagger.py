"""A trained tagger's network, laid out for `csrc/inference/tagger.c` to fold and run."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native import kernels
from fastsub._native import text as native
from fastsub._threads import openmp_thread_count, run_openmp, worker_thread_count
from fastsub.kernels.isa import isa_rank
from fastsub.text.subwords import Subwords
from fastsub.text.tokenizer import Text, Tokenizer, pack_batches
from fastsub.text.vocabulary import Vocabulary

Floats = NDArray[np.float32]

_CACHE_BYTES = 1 << 24  # of folded rows, for each thread
_BYTES_A_THREAD = 1 << 15  # fewer would not repay waking it, and filling its cache


def weight_shapes(
    dim: int, subspace_dim: int, spelling: bool, window: int, hidden_dim: int, n_tags: int
) -> dict[str, tuple[int, ...]]:
    """Of all but E."""
    token_dim = (subspace_dim or dim) + native.ORTHOGRAPHIC_DIM * spelling
    return {
        **({"S": (subspace_dim, dim)} if subspace_dim else {}),
        **(
            {"spelling": (native.ORTHOGRAPHIC_BUCKETS, native.ORTHOGRAPHIC_DIM)} if spelling else {}
        ),
        "H": (hidden_dim, (2 * window + 1) * token_dim),
        "hidden_bias": (hidden_dim,),
        "Y": (n_tags, hidden_dim),
        "intercept": (n_tags,),
    }


class FoldedTagger:
    """`weights` are as `weight_shapes` has them, and `E * scale` has a row for each word.

    Any `subwords` stand in for E where a word is unknown. Threads may share one.
    It copies no E, and folds a token only when it meets it.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        vocabulary: Vocabulary,
        E: Floats,
        scale: float,
        weights: Mapping[str, Floats],
        subwords: Subwords | None = None,
    ) -> None:
        S, H, Y = weights.get("S"), weights["H"], weights["Y"]
        word_dim = E.shape[1] if S is None else len(S)
        n_inputs = word_dim + native.ORTHOGRAPHIC_DIM * ("spelling" in weights)
        self._tokenizer = tokenizer
        self._compiled = native.Tagger(
            kernels.capsule(isa_rank()),
            vocabulary.index,
            tokenizer._rules,
            _CACHE_BYTES,
            embeddings=E,
            subwords=subwords.compiled if subwords else None,
            scale=scale,
            subspace=None if S is None else _padded(S.T),
            orthography=weights.get("spelling"),
            hidden=_padded(H.reshape(len(H), -1, n_inputs).T),
            hidden_bias=_padded(weights["hidden_bias"]),
            tags=_padded(Y.T),
            intercept=_padded(weights["intercept"]),
            n_tags=len(Y),
        )

    def tag(
        self, texts: Iterable[Text], labels: list[Any], n_threads: int | None, with_tokens: bool
    ) -> list[list[Any]]:
        """For each text, its tokens' labels, or else a (token, label) pair for each."""
        lists = []
        try:
            for batch in pack_batches(texts, self._tokenizer):
                lists += self._tag_batch(batch, n_threads).as_lists(labels, with_tokens)
        finally:
            self._compiled.free_caches()
        return lists

    def _tag_batch(self, batch: native.RawTexts, n_threads: int | None) -> native.TaggedTexts:
        n_shares = min(batch.n_bytes // _BYTES_A_THREAD, len(batch))
        if n_shares < 2:
            return self._compiled.tag(batch, 1)
        n_used = min(openmp_thread_count(worker_thread_count(n_threads)), n_shares)
        return run_openmp(partial(self._compiled.tag, batch, n_used))


def _padded(weights: Floats) -> Floats:
    """A copy whose rows start on cache lines."""
    *others, length = weights.shape
    padded = kernels.aligned_zeros((*others, length + -length % kernels.ROW_ALIGNMENT), np.float32)
    padded[..., :length] = weights
    return padded
