"""The rows that a model folds into, and how a text pools them. `csrc/inference/table.c` runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub.inference.rows import ByteRows, Rows, SparseRows, native_arrays
from fastsub.text.features import Features

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Block:
    """A text's logits are `pool(rows[1 + ids]) @ last_step`, so row 0 is for unknown features.

    | pooling       | Gives                                                                     |
    | "sum", "mean" | that of the rows                                                          |
    | "unit length" | their sum, over the root of its last column, which is a squared length    |
    | "window"      | the maximum and then the mean, over the tokens, of ReLU(the first third   |
    |               | of the row before + the second of its own + the last of the row after)    |
    """

    features: Features
    pooling: str
    rows: Rows
    last_step: Floats | None = None  # without it, what is pooled is logits already

    @property
    def width(self) -> int:
        return self.rows.shape[1] if isinstance(self.rows, np.ndarray) else self.rows.width

    @property
    def n_pooled(self) -> int:
        sizes = {"unit length": self.width - 1, "window": self.width // 3 * 2}
        return sizes.get(self.pooling, self.width)

    def scaled(self, factors: Floats) -> "Block":
        """With each class's logits times its factor."""
        if self.last_step is not None:
            return replace(self, last_step=self.last_step * factors)
        rows, factors = (
            self.rows,
            np.pad(factors, (0, self.width - len(factors)), constant_values=1),
        )
        if isinstance(rows, SparseRows):
            return replace(self, rows=rows._replace(values=rows.values * factors[rows.columns]))
        assert not isinstance(rows, ByteRows)  # compressing comes last
        return replace(self, rows=rows * factors)

    def token_logits(self, text: native.Source, n_tokens: int) -> Doubles:
        """What each token of one text adds. The two words of a pair get half of it each."""
        (ids, _), places = self.features.encode(text), self.features.places(text)
        shares = _SHARES[self.pooling](self.rows.take(ids + 1, axis=0).astype(float))
        is_pair = self.features.is_pair(ids)
        shares[is_pair] /= 2
        pooled = np.zeros((n_tokens, self.n_pooled))
        np.add.at(pooled, places, shares)
        np.add.at(pooled, places[is_pair] - 1, shares[is_pair])
        return pooled if self.last_step is None else pooled @ self.last_step


def _unit_length_shares(rows: Doubles) -> Doubles:
    square = rows[:, -1].sum()
    return rows[:, :-1] * (square**-0.5 if square > 0 else 0)


def _window_shares(rows: Doubles) -> Doubles:
    """A window's share goes to its middle token, and a unit's maximum to the first that has it."""
    before, own, after = np.hsplit(np.pad(rows, [(1, 1), (0, 0)]), 3)
    units = np.maximum(before[:-2] + own[1:-1] + after[2:], 0)
    is_largest = units == units.max(axis=0, initial=0)
    return np.hstack([units * is_largest * (is_largest.cumsum(axis=0) == 1), units / len(rows)])


# For each pooling, the shares of its result that some rows have.
_SHARES = {
    "sum": lambda rows: rows,
    "mean": lambda rows: rows / len(rows),
    "unit length": _unit_length_shares,
    "window": _window_shares,
}


class Table:
    """Blocks, whose logits add to an intercept."""

    def __init__(self, blocks: Sequence[Block], intercept: Floats) -> None:
        self.blocks, self.intercept = list(blocks), intercept
        self.compiled = native.Table(intercept, vector_lanes())
        for block in blocks:
            self.compiled.add_block(
                block.features.compiled,
                block.pooling,
                block.width,
                block.n_pooled,
                block.last_step,
                **native_arrays(block.rows),
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.blocks, self.intercept)

    def token_logits(self, text: native.Source, n_tokens: int) -> Doubles:
        """A row for each token of one text. With the intercept, they sum to its logits."""
        logits = np.zeros((n_tokens, len(self.intercept)))
        for block in self.blocks:
            logits += block.token_logits(text, n_tokens)
        return logits
