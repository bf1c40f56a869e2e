"""Sets the kernel up for a corpus: sampling, the size of tiles and blocks, and the hot words."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native import kernels as native
from fastsub.kernels.isa import isa_rank
from fastsub.kernels.skipgram import context_offsets
from fastsub.models.embeddings.settings import Settings
from fastsub.models.embeddings.tables import Tables
from fastsub.text.corpus import Corpus

NOISE_POWER = 0.75
MAX_REPEATS = 4
LARGEST_BLOCK = 4096
MULTIPLY_ADDS_IN_A_BLOCK = 2**31  # some tens of milliseconds, which bounds the wait for Ctrl-C

HOT_OVERLAP = 1.0
HOT_BYTES = 100e6
INPUT_PULL, OUTPUT_PULL = 0.1, 0.1

Floats = NDArray[np.floating[Any]]


class Plan(NamedTuple):
    kernel: native.Embedding
    n_blocks: int


def make_plan(
    tables: Tables, corpus: Corpus, settings: Settings, seed: int, n_threads: int
) -> Plan:
    rows = _rows_of_corpus_words(tables, corpus)
    keep, noise = _keep_probabilities(tables.counts, settings.sample), tables.counts**NOISE_POWER
    noise /= noise.sum()
    n_draws = settings.negative * settings.architecture.draws_a_negative
    tile_size = _tile_size(settings, noise)
    cost_of_token = 3 * (n_draws + 2 * settings.window) * settings.n_slots * tables.inputs.shape[1]
    block_size = int(np.clip(MULTIPLY_ADDS_IN_A_BLOCK // cost_of_token, 1, LARGEST_BLOCK))

    kernel = native.Embedding(
        isa_rank(),
        settings.architecture.code,
        tables.inputs,
        tables.outputs,
        context_offsets(settings.window),
        corpus._ids,
        window=settings.window,
        block_size=block_size,
        tile_size=min(tile_size, block_size),
        max_repeats=MAX_REPEATS,
        n_draws=n_draws,
        draw_weight=settings.negative / n_draws,
        seed=seed,
    )
    thresholds = (keep[rows] * 2**31).astype(np.uint32)
    kernel.set_sampling(
        np.stack([rows.view(np.uint32), thresholds], axis=1), native.build_alias(noise)
    )

    n_blocks = -(-len(corpus._ids) // block_size)
    kept = np.bincount(rows[rows >= 0], corpus.counts[: len(rows)][rows >= 0], len(keep)) * keep
    if not kept.any():
        raise ValueError("no word of the corpus is in the model or reaches min_count")
    _set_hot_words(kernel, tables, kept / n_blocks, tile_size, min(n_threads, n_blocks))
    return Plan(kernel, n_blocks)


def _rows_of_corpus_words(tables: Tables, corpus: Corpus) -> NDArray[np.int32]:
    """Each corpus word's row in the tables, or -1, as far as the last word that has one."""
    rows = tables.vocabulary.ids_of(corpus._vocabulary)
    return rows[: len(rows) - int(np.argmax(rows[::-1] >= 0))].copy()


def _keep_probabilities(counts: NDArray[np.int64], sample: float) -> Floats:
    if not sample:
        return np.ones(len(counts))
    rarity = sample * float(counts.sum()) / counts
    return np.minimum(1, np.sqrt(rarity) + rarity)


def _tile_size(settings: Settings, noise: Floats) -> int:
    """A negative takes the updates of a whole tile at once. In a tiny vocabulary one word is most
    of the negatives, and so many updates would overshoot."""
    draws_of_commonest = settings.negative * float(noise.max())
    return max(1, int(settings.architecture.tile_size / max(1, 2 * draws_of_commonest)))


def _set_hot_words(
    kernel: native.Embedding, tables: Tables, in_a_block: Floats, tile_size: int, n_workers: int
) -> None:
    """Gives each worker its own copy of the words that others would be writing at the same time."""
    overlap = (n_workers - 1) * tile_size * in_a_block / in_a_block.sum()
    bytes_of_copies = 2 * n_workers * tables.n_bytes / len(in_a_block)
    room = int((HOT_BYTES + 0.1 * tables.n_bytes) / bytes_of_copies)
    n_hot = min(int(np.count_nonzero(overlap > HOT_OVERLAP)), room)
    if not n_hot:
        return
    words = np.argsort(-overlap, kind="stable")[:n_hot].astype(np.int32)
    index = np.full(len(overlap), -1, np.int32)
    index[words] = np.arange(n_hot)
    pulls = np.outer(in_a_block[words], [INPUT_PULL, OUTPUT_PULL])
    kernel.set_hot_words(words, index, _merge_shares(pulls, n_workers).astype(np.float32))


def _merge_shares(pulls: Floats, n_workers: int) -> Floats:
    """The share of each worker's change that adds up to what one worker would have done alone.

    A block takes a row 1 - exp(-pull) of the way to its optimum. Small changes add up whole; those
    that have each gone all the way are averaged.
    """
    shares: Floats = np.expm1(-n_workers * pulls) / (n_workers * np.expm1(-pulls))
    return shares
