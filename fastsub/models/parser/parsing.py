"""Encoded sentences: the oracle's steps through them, and greedy parsing. Needs PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.io.conllu import Sentence
from fastsub.models.optimizers import Floats, Weights
from fastsub.models.parser.inventory import Inventory
from fastsub.models.parser.lifting import projective_parents
from fastsub.models.parser.transitions import FIRST_WORD, Configurations, oracle
from fastsub.models.supervised.examples import Examples
from fastsub.models.supervised.forest import Forest, Ints
from fastsub.torch import autograd
from fastsub.torch.networks import parser_network

_TOKENS_AT_ONCE = 16_384

Ids = NDArray[np.int32]


class OracleSteps(NamedTuple):
    nodes: Ids
    relations: Ids
    moves: Ints


@dataclass
class EncodedTreebank:
    treebank: Sequence[Sentence]
    examples: Examples
    inventory: Inventory
    activation: str

    def __post_init__(self) -> None:
        self.words = np.concatenate([np.full(FIRST_WORD, -1, np.int32), self.examples.ids])
        self.tags = self.inventory.node_tags(self.treebank)

    def oracle_steps(self, n_sentences: int) -> OracleSteps:
        """Every configuration on the way to the trees of the first sentences, with its move."""
        treebank = self.treebank[:n_sentences]
        forest = Forest.of(treebank)
        state = Configurations(forest.offsets)
        gold = projective_parents(forest), self.inventory.relation_ids(treebank)
        steps = [(*state.features(), moves) for moves in oracle(state, *gold)]
        return OracleSteps(*map(np.concatenate, zip(*steps, strict=True)))

    def network(self, nodes: Ids, relations: Ids, mask: Floats | None = None) -> autograd.Network:
        return parser_network(self.tags[:, nodes], relations, self.activation, mask)

    def parse(self, weights: Weights, first: int = 0) -> list[Sentence]:
        """The sentences from `first` on, each with its predicted tree."""
        batches = self.examples.batches_from(first, _TOKENS_AT_ONCE)
        return [
            sentence for rows in batches if len(rows) for sentence in self._parse(weights, rows)
        ]

    def _parse(self, weights: Weights, rows: Ints) -> list[Sentence]:
        offsets, inventory = self.examples.offsets[rows[0] : rows[-1] + 2], self.inventory
        start, offsets = offsets[0], offsets - offsets[0]
        state = Configurations(offsets)
        for _ in state.steps():
            nodes, relations = state.features()
            nodes[nodes >= FIRST_WORD] += start
            scores = autograd.logits(self.network(nodes, relations), weights, self.words[nodes])
            allowed = state.allowed(inventory.fits_word, inventory.fits_root)
            # Even scores that overflow must choose an allowed move.
            state.apply(np.where(allowed, np.nan_to_num(scores), -np.inf).argmax(axis=1))
        heads = np.maximum(0, 1 + state.parents() - offsets[:-1].repeat(np.diff(offsets)))
        names = np.array(inventory.relations, object)[state.relations[FIRST_WORD:]]
        parts = (np.split(column, offsets[1:-1]) for column in (heads, names))
        return [
            self.treebank[i]._with_parse(*parse) for i, *parse in zip(rows, *parts, strict=True)
        ]
