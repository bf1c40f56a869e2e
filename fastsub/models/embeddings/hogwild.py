"""What keeps Hogwild training on many cores from spoiling the rows of frequent words.

Workers share the matrices without locks, so a change is computed from a row that others are
changing too. If 64 of them moved the commonest word at once, each as far as one alone would,
training would diverge. So a row's learning rate is capped in inverse proportion to the updates that
it can expect to have under way.

Each worker also trains its own copy of the hottest words, which spares the cores from passing their
cache lines to and fro. The cap on such a word applies as its copies are merged.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native.kernels import PART, RATE_LIMITS
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.ngram_index import sum_over_words
from fastsub.models.embeddings.settings import Settings

# The most that a row's learning rate times its pairs under way may be.
INPUT_BUDGET = 0.5
OUTPUT_BUDGET = 0.5

MANY_WORKERS = 8
TILES_UNDER_WAY = 160  # that a few others have not yet merged, in all: about a segment
FEWEST_TOKENS_TO_COPY = 10_000_000  # over all epochs; copies slow the start of learning
_BYTES_FOR_COPIES = 100e6

Shares = NDArray[np.floating[Any]]


class Copying(NamedTuple):
    hot_share_of_tiles: float  # a word that is in more is copied
    tiles_per_merge: int
    least_share: float = 0  # of a copy's change that is merged, whatever the word's cap

    @classmethod
    def of(cls, settings: Settings, n_workers: int, n_tokens: int) -> "Copying":
        if n_workers >= MANY_WORKERS:
            return cls(0.4, 4)
        is_light = settings.name == "cbow" and not settings.subwords  # others do more with a row
        if not is_light or settings.epochs * n_tokens < FEWEST_TOKENS_TO_COPY:
            return cls(np.inf, 1)
        # A copy pays from three uses. The mean of the copies cannot overshoot.
        tiles_per_merge = TILES_UNDER_WAY // (n_workers - 1)
        return cls(3 / tiles_per_merge, tiles_per_merge, 1 / n_workers)


class Limits(NamedTuple):
    rates: NDArray[Any]
    hot_words: NDArray[np.int32]
    tiles_per_merge: int
    least_share: float


def rate_limits(
    settings: Settings,
    centres: Shares,
    tokens: Shares,
    noise: Shares,
    tile_size: int,
    n_workers: int,
    matrices: Matrices,
    n_tokens: int,
) -> Limits | None:
    """It is given each word's share of the centres, of the kept tokens and of the negatives."""
    if n_workers == 1:
        return None
    uses = tile_size * tokens + settings.n_draws * noise
    room = int(_BYTES_FOR_COPIES / (2 * n_workers * matrices.n_bytes / len(uses)))
    hot_share_of_tiles, tiles_per_merge, least_share = Copying.of(settings, n_workers, n_tokens)
    n_hot = np.count_nonzero(uses > hot_share_of_tiles)
    hot_words = np.argsort(-uses, kind="stable")[: min(n_hot, room)].astype(np.int32)
    if matrices.composition is not None:  # a copy would not follow the rows that others share
        hot_words = hot_words[np.diff(matrices.composition.indptr)[hot_words] == 1]

    n_slots, n_context = matrices.outputs.shape[1], _pairs_per_token(settings, matrices)
    others = (n_workers - 1) * tile_size
    input_pairs = others * centres * n_context
    output_pairs = others * (tokens + noise) / 2 * (n_context if settings.name == "skipgram" else 1)
    input_pairs[hot_words] *= tiles_per_merge
    output_pairs[hot_words] *= tiles_per_merge
    if settings.name == "structured-skipgram":  # a shared row is in use for one slot of a tile
        output_pairs /= n_slots
        output_pairs[hot_words] *= n_slots

    rates = np.empty(len(uses), RATE_LIMITS)
    rates["input"] = INPUT_BUDGET / np.maximum(input_pairs, 1e-9)
    rates["output"] = OUTPUT_BUDGET / np.maximum(output_pairs, 1e-9)
    rates["hot_place"] = -1
    rates["hot_place"][hot_words] = np.arange(len(hot_words))
    is_needed = (
        len(hot_words) or min(rates["input"].min(), rates["output"].min()) < settings.learning_rate
    )
    return Limits(rates, hot_words, tiles_per_merge, least_share) if is_needed else None


def limited_parts(
    settings: Settings, centres: Shares, tile_size: int, n_workers: int, matrices: Matrices
) -> NDArray[Any]:
    """The words' parts, for the kernel. A tile bounds the uses of a word but not of an n-gram, so
    a part has a ceiling even on one thread."""
    composition = matrices.composition
    assert composition is not None
    pairs = n_workers * tile_size * _pairs_per_token(settings, matrices) * centres
    limits = INPUT_BUDGET / np.maximum(sum_over_words(composition, pairs), 1e-9)
    parts = np.empty(composition.nnz, PART)
    parts["row"], parts["weight"] = composition.indices, composition.data
    parts["rate_limit"] = limits[composition.indices]
    return parts


def _pairs_per_token(settings: Settings, matrices: Matrices) -> int:
    return matrices.outputs.shape[1] if settings.architecture.is_structured else settings.window + 1
