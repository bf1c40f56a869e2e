"""Sets the kernel up for a corpus: sampling, and the size of tiles and segments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native import kernels as native
from fastsub.kernels.arrays import padded_width
from fastsub.kernels.isa import isa_rank
from fastsub.kernels.skipgram import context_offsets
from fastsub.models.embeddings.hogwild import limited_parts, rate_limits
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.sampling import Floats, Sampling
from fastsub.models.embeddings.settings import Settings
from fastsub.text.corpus import Corpus

# If one word is more of the negatives than this, the vocabulary is a toy. Threads would only undo
# each other's work, and rounding would spoil the cancelling of negatives that are targets.
TOY_NOISE_SHARE = 0.2
MAX_REPEATS = 4
MAX_PENDING_STEPS = 5  # for one input: fewer would cost time, and more would overshoot
MULTIPLY_ADDS_PER_SEGMENT = 2**33  # a fraction of a second, which bounds the wait for Ctrl-C


class Plan(NamedTuple):
    kernel: native.Embedding
    n_segments: int
    n_workers: int
    corpus_rows: NDArray[np.int32]
    sampling: Sampling


def choose_segment_size(settings: Settings) -> int:
    rows_per_token = settings.n_slots * settings.n_draws + 2 * settings.window
    affordable = MULTIPLY_ADDS_PER_SEGMENT // (3 * rows_per_token * padded_width(settings.dim))
    return max(1, min(affordable, settings.architecture.segment_size))


def make_plan(
    matrices: Matrices,
    corpus: Corpus,
    settings: Settings,
    seed: int,
    segment_size: int,
    n_threads: int,
) -> Plan:
    rows = _rows_of_corpus_words(matrices, corpus)
    keep, centre, noise = sampling = Sampling.of(matrices.words.counts, settings)
    n_draws, is_toy = settings.n_draws, noise.max() > TOY_NOISE_SHARE
    tile_size = _tile_size(settings, noise)

    kernel = native.Embedding(
        isa_rank(),
        settings.architecture.code,
        matrices.inputs,
        matrices.outputs,
        context_offsets(settings.window)[matrices.slots].copy(),
        corpus._ids,
        dim=settings.dim,
        window=settings.window,
        segment_size=segment_size,
        tile_size=min(tile_size, segment_size),
        max_repeats=MAX_REPEATS,
        group_size=settings.architecture.group_size,
        n_draws=n_draws,
        draw_weight=settings.negative / n_draws,
        seed=seed,
        clip_at=settings.architecture.clip_at,
        max_pending_steps=MAX_PENDING_STEPS,
        allows_bf16=settings.architecture.allows_bf16 and not is_toy,
    )
    thresholds = ((chances[rows] * 2**31).astype(np.uint32) for chances in (keep, centre))
    kernel.set_sampling(
        np.stack([rows.view(np.uint32), *thresholds], axis=1), native.build_alias(noise)
    )

    n_segments = -(-len(corpus._ids) // segment_size)
    counts = np.bincount(rows[rows >= 0], corpus.counts[: len(rows)][rows >= 0], len(keep))
    if not (counts * centre).any():
        raise ValueError("no word of the corpus is in the model's vocabulary")
    n_workers = 1 if is_toy else min(n_threads, n_segments)
    centres, tokens = (counts * chances / (counts * chances).sum() for chances in (centre, keep))
    shares = centres, tokens, noise
    if limits := rate_limits(settings, *shares, tile_size, n_workers, matrices, corpus.n_tokens):
        kernel.set_limits(*limits)
    if matrices.composition is not None:
        parts = limited_parts(settings, centres, tile_size, n_workers, matrices)
        offsets = matrices.composition.indptr.astype(np.int64)
        kernel.set_parts(parts, offsets, rate_scale=settings.architecture.part_rate_scale)
    return Plan(kernel, n_segments, n_workers, rows, sampling)


def _rows_of_corpus_words(matrices: Matrices, corpus: Corpus) -> NDArray[np.int32]:
    """Each corpus word's row in the matrices, or -1, as far as the last word that has one."""
    rows = matrices.words.vocabulary.ids_of(corpus._vocabulary)
    return rows[: len(rows) - int(np.argmax(rows[::-1] >= 0))].copy()


def _tile_size(settings: Settings, noise: Floats) -> int:
    """A negative takes the updates of a whole tile at once. In a tiny vocabulary one word is most
    of the negatives, and so many updates would overshoot."""
    draws_of_commonest = settings.negative * float(noise.max())
    return max(1, int(settings.architecture.tile_size / max(1, 2 * draws_of_commonest)))
