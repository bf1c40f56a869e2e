"""What a token looks like: the clues that lower-cased vectors lack, and that unknown words have.

Saved taggers depend on these features and on their hash. A change needs a new format version.
"""

import re
import zlib
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

N_BUCKETS = 1 << 15
N_FEATURES = 7

_SHAPE_LENGTH = 6
_SHAPES = [
    (re.compile(run), mark) for run, mark in [("[a-z]+", "a"), ("[A-Z]+", "A"), ("[0-9]+", "0")]
]


def spelling_ids(tokens: Sequence[str]) -> NDArray[np.int32]:
    """The bucket of each feature of each token. Each distinct token is looked at once."""
    places = {token: place for place, token in enumerate(dict.fromkeys(tokens))}
    buckets = np.fromiter(chain.from_iterable(map(_buckets, places)), np.int32)
    rows = np.fromiter((places[token] for token in tokens), np.intp, len(tokens))
    return buckets.reshape(-1, N_FEATURES)[rows]


def _buckets(token: str) -> list[int]:
    shape, lower = token, token.lower()
    for run, mark in _SHAPES:
        shape = run.sub(mark, shape)
    ends = lower[:1], lower[:3], lower[-1:], lower[-2:], lower[-3:], lower[-4:]
    return [
        zlib.crc32(f"{kind}{feature}".encode(errors="surrogatepass")) % N_BUCKETS
        for kind, feature in enumerate([shape[:_SHAPE_LENGTH], *ends])
    ]
