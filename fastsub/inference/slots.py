"""Rows of predictions as `csrc/inference/rows.c` writes them: slots, each some text and a number.

A row's last slot has no number. The texts are made once, so C needs to know nothing of labels.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.head import Doubles
from fastsub.inference.pipeline import Scores
from fastsub.io.results import encode

_NO_NUMBER = -1.0
_BITS = 1 << np.arange(63)

Ranking = Callable[[Doubles], tuple[NDArray[np.int32], Doubles]]


class Filled(NamedTuple):
    pieces: bytes
    piece_starts: NDArray[np.int64]
    chosen: NDArray[np.int64]  # a piece for each slot of each row
    numbers: Doubles | None
    score_digits: int = 0  # or 0, if the numbers are probabilities


class Slots(Protocol):
    def fill(self, scores: Scores) -> Filled: ...


class ClassSlots:
    """`firsts` has the first slot's text for each class. `later` has one after each probability."""

    def __init__(self, firsts: Sequence[str], later: Sequence[str]) -> None:
        self._pieces, self._n_later = _packed([*later, *firsts]), len(later)

    def fill(self, scores: Scores) -> Filled:
        n_later = self._n_later
        chosen = np.empty((len(scores.chosen), 1 + n_later), np.int64)
        chosen[:, 0], chosen[:, 1:] = n_later + scores.chosen, np.arange(n_later)
        return Filled(*self._pieces, chosen, scores.probabilities if n_later else None)


class ClassListSlots:
    """Each distinct list of a batch is a class. `firsts` makes their texts from their flags."""

    def __init__(
        self, firsts: Callable[[NDArray[np.bool_]], list[str]], later: Sequence[str]
    ) -> None:
        self._firsts, self._later = firsts, later

    def fill(self, scores: Scores) -> Filled:
        distinct, places = _distinct_rows(scores.chosen)
        return ClassSlots(self._firsts(distinct), self._later).fill(scores._replace(chosen=places))


class NumberSlots:
    def __init__(self, before: str, n_digits: int, after: str) -> None:
        self._pieces, self._n_digits = _packed([before, after]), n_digits

    def fill(self, scores: Scores) -> Filled:
        chosen = np.tile(np.arange(2), (len(scores.chosen), 1))
        return Filled(*self._pieces, chosen, scores.chosen[:, None], self._n_digits)


class TopSlots:
    """`first` and `later` have a text for each class, and then one for none.

    `ends` has one for a row with some class, and one for a row with none.
    """

    def __init__(
        self, ranked: Ranking, first: Sequence[str], later: Sequence[str], ends: Sequence[str]
    ) -> None:
        self._ranked, self._n_choices = ranked, len(first)
        self._pieces = _packed([*first, *later, *ends])

    def fill(self, scores: Scores) -> Filled:
        (best, values), n_choices = self._ranked(scores.probabilities), self._n_choices
        chosen = np.empty((len(best), best.shape[1] + 1), np.int64)
        chosen[:, :-1] = np.where(best < 0, n_choices - 1, best)
        chosen[:, 1:-1] += n_choices
        chosen[:, -1] = 2 * n_choices + (best[:, 0] < 0)
        values[best < 0] = _NO_NUMBER
        return Filled(*self._pieces, chosen, values)


def _packed(texts: Sequence[str]) -> tuple[bytes, NDArray[np.int64]]:
    pieces = list(map(encode, texts))
    return b"".join(pieces), np.cumsum([0, *map(len, pieces)])


def _distinct_rows(flags: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """And which of them each row is. Integers sort much faster than rows do."""
    if flags.shape[1] <= len(_BITS):
        keys = flags @ _BITS[: flags.shape[1]]
    else:
        packed = np.packbits(flags, axis=1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return flags[firsts], places
