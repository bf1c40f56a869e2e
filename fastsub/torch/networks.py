"""The arithmetic of the parser and of the TreeLSTM. A `mask` is the dropout of the last layer."""

from collections.abc import Sequence

import torch
from torch.nn.functional import linear

from fastsub.torch.autograd import Array, Network, Tensors, look_up


def parser_network(tags: Array, relations: Array, activation: str, mask: Array | None) -> Network:
    """Scores the transitions of each configuration (Chen and Manning, 2014).

    `tags` is (columns, configurations, features), and a word's columns are added.
    """

    def network(weights: Tensors, vectors: torch.Tensor) -> torch.Tensor:
        first, *others = (look_up(weights["tags"], column) for column in tags)
        parts = vectors, sum(others, first), look_up(weights["relations"], relations)
        inputs = torch.cat([part.flatten(1) for part in parts], dim=1)
        hidden = linear(inputs, weights["H"], weights["hidden_bias"])
        return _classify(weights, hidden**3 if activation == "cube" else hidden.relu(), mask)

    return network


def tree_network(sizes: Sequence[int], parents: Array, mask: Array | None) -> Network:
    """Scores the classes of each node with a child-sum TreeLSTM (Tai et al., 2015).

    The nodes of all the trees come level by level, the deepest first, and `sizes` has the size of
    each level. `parents` has each node's parent, as a place in the next level.
    """

    def network(weights: Tensors, vectors: torch.Tensor) -> torch.Tensor:
        width = len(weights["U_forget"])
        inputs = linear(vectors, weights["W"], weights["gate_bias"])
        uplinks = torch.from_numpy(parents).split(sizes)
        h = c = inputs.new_zeros(0, width)
        states = []
        for level, above in zip(inputs.split(sizes), (uplinks[0][:0], *uplinks), strict=False):
            gates, forget = level.split([3 * width, width], dim=1)
            forget = (forget.index_select(0, above) + linear(h, weights["U_forget"])).sigmoid()
            zeros = level.new_zeros(len(level), width)
            gates = gates + linear(zeros.index_add(0, above, h), weights["U"])
            admit, emit, update = gates.chunk(3, dim=1)
            c = (admit.sigmoid() * update.tanh()).index_add(0, above, forget * c)
            h = emit.sigmoid() * c.tanh()
            states.append(h)
        return _classify(weights, torch.cat(states), mask)

    return network


def _classify(weights: Tensors, hidden: torch.Tensor, mask: Array | None) -> torch.Tensor:
    kept = hidden if mask is None else hidden * torch.from_numpy(mask)
    return linear(kept, weights["Y"], weights["intercept"])
