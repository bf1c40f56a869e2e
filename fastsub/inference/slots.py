"""Rows of predictions as `csrc/inference/rows.c` writes them: slots, each some text and a number.

The texts are made once, so C needs to know nothing of labels.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.answers import AnswerSpec
from fastsub.inference.head import Doubles
from fastsub.inference.pipeline import Scores
from fastsub.io.results import encode

_NO_NUMBER = -1.0
_BITS = 1 << np.arange(63)


class Filled(NamedTuple):
    pieces: bytes
    piece_starts: NDArray[np.int64]
    chosen: NDArray[np.int64]  # a piece for each slot of each row
    numbers: Doubles | None


class Slots(Protocol):
    def fill(self, scores: Scores) -> Filled: ...


class LabelSlots:
    """`start` makes the first slot's text from a label. `later` has one after each probability."""

    def __init__(self, spec: AnswerSpec, start: Callable[[Any], str], later: Sequence[str]) -> None:
        self._head, self._start, self._later = spec.head, start, later
        labels = [] if self._head.kind.link.has_sigmoids else self._head.classes.tolist()
        self._pieces = _packed([*later, *map(start, labels)])

    def fill(self, scores: Scores) -> Filled:
        pieces, labels, n_later = self._pieces, scores.chosen, len(self._later)
        if self._head.kind.link.has_sigmoids:
            distinct, labels = _distinct_rows(labels)
            pieces = _packed([*self._later, *map(self._start, self._head.kind.answers(distinct))])
        if not n_later:
            return Filled(*pieces, labels.astype(np.int64)[:, None], None)
        chosen = np.empty((len(labels), 1 + n_later), np.int64)
        chosen[:, 0], chosen[:, 1:] = n_later + labels, np.arange(n_later)
        return Filled(*pieces, chosen, _with_last_slot(scores.probabilities))


class TopSlots:
    """`first` and `later` have a text for each class, and then one for none.

    `ends` has one for a row with some class, and one for a row with none.
    """

    def __init__(
        self, spec: AnswerSpec, first: Sequence[str], later: Sequence[str], ends: Sequence[str]
    ) -> None:
        self._spec, self._n_choices = spec, len(first)
        self._pieces = _packed([*first, *later, *ends])

    def fill(self, scores: Scores) -> Filled:
        (best, values), n_choices = self._spec.ranked(scores.probabilities), self._n_choices
        chosen = np.empty((len(best), best.shape[1] + 1), np.int64)
        chosen[:, :-1] = np.where(best < 0, n_choices - 1, best)
        chosen[:, 1:-1] += n_choices
        chosen[:, -1] = 2 * n_choices + (best[:, 0] < 0)
        values[best < 0] = _NO_NUMBER
        return Filled(*self._pieces, chosen, _with_last_slot(values))


def _packed(texts: Sequence[str]) -> tuple[bytes, NDArray[np.int64]]:
    pieces = list(map(encode, texts))
    return b"".join(pieces), np.cumsum([0, *map(len, pieces)])


def _with_last_slot(numbers: Doubles) -> Doubles:
    return np.hstack([numbers, np.full((len(numbers), 1), _NO_NUMBER)])


def _distinct_rows(flags: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """And which of them each row is. Integers sort much faster than rows do."""
    if flags.shape[1] <= len(_BITS):
        keys = flags @ _BITS[: flags.shape[1]]
    else:
        packed = np.packbits(flags, axis=1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return flags[firsts], places
