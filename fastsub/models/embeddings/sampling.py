"""How often each word is kept as context, trained as a centre, and drawn as a negative."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.models.embeddings.settings import Settings

# Unigram noise is thinned at least this much, or a few words would be most of the negatives.
MOST_NOISE_SAMPLE = 1e-3

Floats = NDArray[np.floating[Any]]


class Sampling(NamedTuple):
    """Each has a number for each word."""

    keep: Floats  # the chance that a use is kept
    centre: Floats  # the chance that it is kept, and that a skip-gram predicts its context
    noise: Floats  # its share of the negatives

    @classmethod
    def of(cls, counts: NDArray[np.int64], settings: Settings) -> "Sampling":
        sample = settings.sample
        noise: Floats
        if settings.has_unigram_noise:
            noise = counts * _chances(counts, min(sample or 1, MOST_NOISE_SAMPLE))
        else:
            noise = counts**settings.architecture.noise_power
        centre = _chances(counts, sample * settings.centre_share)
        return cls(_chances(counts, sample), centre, noise / noise.sum())


def _chances(counts: NDArray[np.int64], sample: float) -> Floats:
    """word2vec's subsampling."""
    if not sample:
        return np.ones(len(counts))
    rarity = sample * float(counts.sum()) / counts
    return np.minimum(1, np.sqrt(rarity) + rarity)
