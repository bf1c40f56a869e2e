"""Seeded text with the statistics of tweets: their lengths, and a long-tailed Zipf law.

At 52M lines it has about 17M types, of which about 210,000 occur 40 times or more.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

MEAN_LENGTH = 16
BEND = 4700  # the rank at which frequency stops falling as 1 / rank
TAIL_EXPONENT = 1.6
ONE_OFF_SHARE = 0.015  # of tokens: typos, numbers and hashtags that never come again
_LETTERS = 7
_LINES_A_BLOCK = 100_000


def draw_ranks(rng: np.random.Generator, n: int) -> NDArray[np.int64]:
    """Inverts the distribution function of two power laws that meet at BEND."""
    head = np.log(BEND)
    mass = rng.random(n) * (head + 1 / (TAIL_EXPONENT - 1))
    tail_left = np.maximum(1 - (mass - head) * (TAIL_EXPONENT - 1), 1e-9)
    ranks = np.where(mass < head, np.exp(mass), BEND * tail_left ** (-1 / (TAIL_EXPONENT - 1)))
    one_offs = rng.integers(26**_LETTERS, size=n)
    return np.where(rng.random(n) < ONE_OFF_SHARE, one_offs, ranks.astype(np.int64) % 26**_LETTERS)


def tweet_blocks(n_lines: int, seed: int = 0) -> Iterator[bytes]:
    """A word is its rank in base 26, between two fixed letters."""
    rng = np.random.default_rng(seed)
    for start in range(0, n_lines, _LINES_A_BLOCK):
        lengths = 2 + rng.negative_binomial(
            5, 5 / (MEAN_LENGTH + 3), min(_LINES_A_BLOCK, n_lines - start)
        )
        ranks = draw_ranks(rng, int(lengths.sum()))
        letters = np.zeros((len(ranks), _LETTERS + 3), np.uint8)
        letters[:, 0], letters[:, -2], letters[:, -1] = ord("t"), ord("e"), ord(" ")
        letters[np.cumsum(lengths) - 1, -1] = ord("\n")
        for place in range(1, _LETTERS + 1):
            letters[:, place] = np.where(ranks > 0, ord("a") + ranks % 26, 0)
            ranks //= 26
        yield letters[letters > 0].tobytes()
