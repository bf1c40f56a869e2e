"""The dependency trees of many sentences, end to end in flat arrays."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fastsub.io.conllu import Sentence

Ints = NDArray[np.int64]


class Forest:
    """Words are numbered through all the sentences. A root's parent is -1."""

    def __init__(self, heads: Sequence[Sequence[int]]) -> None:
        """Takes each sentence's heads as CoNLL-U has them."""
        lengths = np.fromiter(map(len, heads), np.int64)
        self.offsets = np.append(0, np.cumsum(lengths))
        self.firsts = self.offsets[:-1].repeat(lengths)  # of each word's sentence
        numbers = np.fromiter(chain.from_iterable(heads), np.int64)
        self.parents = np.where(numbers > 0, self.firsts + numbers - 1, -1)

    @classmethod
    def of(cls, parses: Sequence[Sentence]) -> "Forest":
        return cls([parse.heads or () for parse in parses])

    @cached_property
    def depths(self) -> Ints:
        """By pointer jumping, so that a deep tree takes few passes."""
        above, depths = self.parents.copy(), (self.parents >= 0).astype(np.int64)
        while len(rising := np.flatnonzero(above >= 0)):
            depths[rising] += depths[above[rising]]
            above[rising] = above[above[rising]]
        return depths

    def spans(self) -> tuple[Ints, Ints, NDArray[np.bool_]]:
        """Where each subtree starts and ends in its sentence, and whether it has no gap."""
        starts = np.arange(len(self.parents)) - self.firsts
        ends, sizes = starts + 1, np.ones_like(starts)
        levels = np.split(np.argsort(self.depths), np.cumsum(np.bincount(self.depths)))
        for level in reversed(levels[1:]):
            np.minimum.at(starts, self.parents[level], starts[level])
            np.maximum.at(ends, self.parents[level], ends[level])
            np.add.at(sizes, self.parents[level], sizes[level])
        return starts, ends, sizes == ends - starts

    def by_level(self, words: Ints) -> tuple[Ints, list[int], Ints]:
        """Orders the words of some whole sentences by depth, the deepest first and the roots last.

        Returns them, the size of each level, and each one's parent as a place in the next level.
        """
        words = np.sort(words)
        order = np.argsort(-self.depths[words], kind="stable")
        sizes = np.bincount(self.depths[words])[::-1]
        places = np.empty_like(order)
        places[order] = np.arange(len(order)) - (np.cumsum(sizes) - sizes).repeat(sizes)
        return words[order], sizes.tolist(), places[words.searchsorted(self.parents[words[order]])]
