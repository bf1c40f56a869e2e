"""The arc-standard system, which advances a whole batch of sentences in step.

Move 0 shifts. Move `1 + 2r` makes the second word of the stack a dependent of the top one, by
relation `r`, and move `2 + 2r` does the reverse.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastsub.models.supervised.forest import Ints

NOTHING, ROOT, FIRST_WORD = range(3)  # nodes; the words follow, through all the sentences
N_NODE_FEATURES, N_RELATION_FEATURES = 18, 12
SHIFT = 0

Flags = NDArray[np.bool_]


class Configurations:
    """A stack is a linked list. ROOT is at the bottom of each, and NOTHING beyond every edge."""

    def __init__(self, offsets: Ints) -> None:
        n_nodes = FIRST_WORD + offsets[-1]
        self.next, self.end = FIRST_WORD + offsets[:-1], FIRST_WORD + offsets[1:]
        self.top = np.full(len(self.next), ROOT)
        self.below, self.heads = np.full((2, n_nodes), NOTHING)
        self.relations = np.full(n_nodes, -1)
        # On the left and on the right, each node's outermost dependent, and the one inside that.
        self.outer, self.inner = np.full((2, 2, n_nodes), NOTHING)

    def steps(self) -> Iterator[None]:
        """Yields until every sentence is parsed. Those that are leave the batch."""
        while (is_open := (self.next < self.end) | (self.top != ROOT)).any():
            self.top, self.next, self.end = self.top[is_open], self.next[is_open], self.end[is_open]
            yield

    def features(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Chen and Manning's 18 nodes, and for the last 12 their relations, from 1, or else 0."""
        second = self.below[self.top]
        ahead = [np.where(self.next + i < self.end, self.next + i, NOTHING) for i in range(3)]
        nodes = [self.top, second, self.below[second], *ahead]
        for node in (self.top, second):
            for outer, inner in zip(self.outer, self.inner, strict=True):
                nodes += [outer[node], inner[node], outer[outer[node]]]
        table = np.stack(nodes, axis=1).astype(np.int32)
        return table, (1 + self.relations[table[:, -N_RELATION_FEATURES:]]).astype(np.int32)

    def allowed(self, fits_word: Flags, fits_root: Flags) -> Flags:
        """The moves that lead to one tree, given which relations may join a word, or the root."""
        has_next, second = (self.next < self.end)[:, None], self.below[self.top, None]
        allowed = np.empty((len(self.top), 1 + 2 * len(fits_word)), bool)
        allowed[:, :1] = has_next
        allowed[:, 1::2] = (second >= FIRST_WORD) & fits_word
        allowed[:, 2::2] = allowed[:, 1::2] | ((second == ROOT) & ~has_next & fits_root)
        return allowed

    def apply(self, moves: Ints) -> None:
        shifts = moves == SHIFT
        self.below[self.next[shifts]] = self.top[shifts]
        self.top[shifts] = self.next[shifts]
        self.next[shifts] += 1

        relations, sides = np.divmod(moves[~shifts] - 1, 2)
        top = self.top[~shifts]
        second = self.below[top]
        heads, dependents = np.where(sides, second, top), np.where(sides, top, second)
        self.heads[dependents], self.relations[dependents] = heads, relations
        self.inner[sides, heads], self.outer[sides, heads] = self.outer[sides, heads], dependents
        self.outer[:, ROOT] = self.inner[:, ROOT] = NOTHING  # all the sentences share this node
        self.below[heads], self.top[~shifts] = self.below[second], heads

    def parents(self) -> Ints:
        """Of each word, as a `Forest` numbers them."""
        return np.asarray(self.heads[FIRST_WORD:] - FIRST_WORD)


def oracle(state: Configurations, parents: Ints, relations: Ints) -> Iterator[Ints]:
    """Yields each step's moves towards these projective trees, and then makes them."""
    heads = np.concatenate([[-1, -1], parents + FIRST_WORD])
    labels = np.concatenate([[0, 0], relations])
    n_missing = np.bincount(heads[FIRST_WORD:], minlength=len(heads))
    for _ in state.steps():
        top, second = state.top, state.below[state.top]
        goes_left = heads[second] == top
        goes_right = (heads[top] == second) & (n_missing[top] == 0)
        moves = np.select(
            [goes_left, goes_right], [1 + 2 * labels[second], 2 + 2 * labels[top]], SHIFT
        )
        yield moves
        n_missing[top[goes_left]] -= 1
        n_missing[second[goes_right]] -= 1
        state.apply(moves)
