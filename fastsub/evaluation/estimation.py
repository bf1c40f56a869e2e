"""The mean over a corpus, from a model's guesses for all its texts and true values for a sample.

It is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic, 2023), for a
sample that is drawn from the corpus without replacement. Each column is a quantity of its own.
"""

from typing import NamedTuple

import numpy as np

from fastsub.targets.matrix import Doubles

CONFIDENCE = 0.95
FEWEST_LABELLED = 2  # one text shows no spread
_TRUST = 0.5  # how many texts, as far from the mean as any can be, vouch for a weight of 1
_ROUNDING = 1e-9  # guesses that are all the same differ by less, which must not be fitted
_TINY = 1e-100  # stands for 0 in a divisor


class Guesses(NamedTuple):
    """A summary of what the model says of some texts."""

    n_texts: int
    total: Doubles
    least: Doubles
    most: Doubles

    @classmethod
    def of(cls, values: Doubles) -> "Guesses":
        columns = np.ascontiguousarray(values.T)  # NumPy is slow to reduce down narrow rows
        return cls(len(values), columns.sum(axis=1), columns.min(axis=1), columns.max(axis=1))

    def joined(self, other: "Guesses") -> "Guesses":
        extremes = np.minimum(self.least, other.least), np.maximum(self.most, other.most)
        return Guesses(self.n_texts + other.n_texts, self.total + other.total, *extremes)


def estimate_means(
    corpus: Guesses, guessed: Doubles, true: Doubles, is_bounded: bool
) -> tuple[Doubles, Doubles, Doubles]:
    """Each column's mean, and how far its interval reaches below and above that.

    `guessed` and `true` have a row for each text of the sample. True values run from 0 to 1. Unless
    they are bounded, those of other texts may lie further out.
    """
    from scipy.special import ndtri, stdtrit

    n, centred = len(true), guessed - guessed.mean(axis=0)
    # A rare class has too few texts in the sample to fit a weight by themselves.
    prior = _TRUST * (corpus.most - corpus.least) ** 2 + _ROUNDING
    spread = (centred**2).sum(axis=0) + prior
    products = centred * (true - true.mean(axis=0))
    weight = ((products.sum(axis=0) + prior) / spread).clip(min=0)
    errors = true - weight * guessed
    bias, gap = errors.mean(axis=0), corpus.total / corpus.n_texts - guessed.mean(axis=0)

    # Each text's pull on the estimate. It has a part in the weight too, and so hides some error.
    slopes = centred / spread
    pulls = (errors - bias) * (1 + n * gap * slopes) / np.sqrt(1 - 1 / n - centred * slopes)
    tail = (1 + CONFIDENCE) / 2
    quantile = ndtri(tail) if is_bounded else stdtrit(n - 1, tail)
    scale = quantile**2 * (1 / n - 1 / corpus.n_texts)
    # Any text may be of any class, but a score seldom lies at the far end from its guess.
    least, most = (corpus.least, corpus.most) if is_bounded else (guessed.mean(axis=0),) * 2
    below = _reach(-pulls, bias + weight * most, scale, is_bounded)
    above = _reach(pulls, 1 - weight * least - bias, scale, is_bounded)
    return true.mean(axis=0) + weight * gap, below, above


def _reach(pulls: Doubles, worst: Doubles, scale: float, is_bounded: bool) -> Doubles:
    """The `d` for which `d**2 = scale * variance`, if the true mean is `d` above the estimate.

    The variance is that of the pulls, once they are reweighted to have that mean, to the second
    order. So this is a score interval, which for bare labels is close to Wilson's. The sample may
    have missed every one of the `worst` errors that can be, so there is always room for a few.
    """
    squares = pulls**2
    variance = squares.mean(axis=0)
    skew, tails = ((squares * x).mean(axis=0) / (variance + _TINY) for x in (pulls, squares))
    variance += scale * (tails - skew**2 - variance).clip(min=0)
    a, b = 1 + scale * is_bounded, scale * skew / 2
    root = (b + np.sqrt(b**2 + a * scale * variance)) / a
    return np.asarray(np.maximum(root, worst * scale / (1 + scale)))
