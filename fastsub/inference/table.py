"""The rows that a model folds into, and how a text pools them. `csrc/inference/pass.h` runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub.inference.matrix import Matrix, QuantizedMatrix, SparseMatrix, native_arrays
from fastsub.inference.windows import rounded_window
from fastsub.text.features import Evidence, EvidenceRule, Features

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

POOLINGS = {
    "words": ["sum", "mean", "window"],
    "terms": ["unit length"],
    "char n-grams": ["unit length"],
    "fasttext": ["mean"],
}


@dataclass(frozen=True, eq=False)
class Block:
    """A text's logits are `pool(rows[1 + ids]) @ output_layer`, so row 0 is for unknown features.

    | pooling       | Gives                                                                     |
    | "sum", "mean" | that of the rows                                                          |
    | "unit length" | their sum, over the root of its last column, which is a squared length    |
    | "window"      | the maximum and then the mean, over the tokens, of ReLU(the first third   |
    |               | of the row before + the second of this one + the last of the row after)   |

    `POOLINGS` says which features go with which. Row 0 is zeros, unless they are "words".
    """

    features: Features
    pooling: str
    rows: Matrix
    output_layer: Floats | None = None  # without it, what is pooled is logits already

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    @property
    def n_pooled(self) -> int:
        sizes = {"unit length": self.width - 1, "window": self.width // 3 * 2}
        return sizes.get(self.pooling, self.width)

    def rounded(self, dtype: type[np.signedinteger[Any]]) -> "Block":
        """A window's rows as whole numbers of that type, unless they are as small already."""
        rows = self.rows
        if self.pooling != "window" or (
            isinstance(rows, np.ndarray) and rows.itemsize <= np.dtype(dtype).itemsize
        ):
            return self
        rows, output_layer = rounded_window(rows, self.output_layer, dtype)
        return replace(self, rows=rows, output_layer=output_layer)

    def scaled(self, factors: Floats, order: NDArray[np.int64]) -> "Block":
        """With each class's logits times its factor, and then the classes in that order."""
        if self.output_layer is not None:
            return replace(self, output_layer=(self.output_layer * factors).take(order, axis=1))
        rows, order = self.rows, np.append(order, np.arange(len(order), self.width))
        factors = np.pad(factors, (0, self.width - len(factors)), constant_values=1)
        if isinstance(rows, SparseMatrix):
            columns = order.argsort().astype(np.int32)[rows.columns]
            values = rows.values * factors[rows.columns]
            return replace(self, rows=rows._replace(values=values, columns=columns))
        assert not isinstance(rows, QuantizedMatrix)  # compressing comes last
        reordered = rows.take(order, axis=1)
        reordered *= factors[order]
        return replace(self, rows=reordered)

    def token_logits(self, text: native.Source, n_tokens: int) -> Doubles:
        """What each token of one text adds."""
        (ids, _), places = self.features.encode(text), self.features.places(text)
        shares = _SHARES[self.pooling](self.rows.take(ids + 1, axis=0).astype(float))
        pooled = np.zeros((n_tokens, self.n_pooled))
        for ends in places:  # so the two words of a pair get half of it each
            np.add.at(pooled, ends, shares / 2)
        return pooled if self.output_layer is None else pooled @ self.output_layer


def _unit_length_shares(rows: Doubles) -> Doubles:
    square = rows[:, -1].sum()
    return rows[:, :-1] * (square**-0.5 if square > 0 else 0)


def _window_shares(rows: Doubles) -> Doubles:
    """A window's share goes to its middle token, and a unit's maximum to the first that has it."""
    before, middle, after = np.hsplit(np.pad(rows, [(1, 1), (0, 0)]), 3)
    units = np.maximum(before[:-2] + middle[1:-1] + after[2:], 0)
    is_largest = units == units.max(axis=0, initial=0)
    return np.hstack([units * is_largest * (is_largest.cumsum(axis=0) == 1), units / len(rows)])


# For each pooling, the shares of its result that some rows have.
_SHARES = {
    "sum": lambda rows: rows,
    "mean": lambda rows: rows / len(rows),
    "unit length": _unit_length_shares,
    "window": _window_shares,
}


class Prior(NamedTuple):
    """What a table answers when it knows nothing of a text."""

    logits: Floats
    rule: EvidenceRule


class Table:
    """Blocks, whose logits add to an intercept.

    That alone would judge a text with no known word by the intercept, which favours the class with
    the shortest texts. So with a prior, the logits are `prior + strength * (their sum - prior)`,
    where `Evidence.strength` is 0 for such a text, and low for one of few known words.
    """

    def __init__(
        self, blocks: Sequence[Block], intercept: Floats, prior: Prior | None = None
    ) -> None:
        self.blocks = [block.rounded(np.int16) for block in blocks]
        self.intercept, self.prior, self.native = intercept, prior, native.Table(intercept, prior)
        for block in self.blocks:
            self.native.add_block(
                *block.features.with_keys_apart(),
                block.pooling,
                block.width,
                block.n_pooled,
                block.output_layer,
                **native_arrays(block.rows),
            )
        self.compiled = native.Pass([self.native], vector_lanes())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.blocks, self.intercept, self.prior)

    @property
    def empty_logits(self) -> Floats:
        return self.intercept if self.prior is None else self.prior.logits

    def token_logits(self, text: native.Source, n_tokens: int) -> Doubles:
        """A row for each token of one text. With `empty_logits`, they sum to its logits."""
        logits = np.zeros((n_tokens, len(self.intercept)))
        for block in self.blocks:
            logits += block.token_logits(text, n_tokens)
        if self.prior and n_tokens:
            logits += (self.intercept.astype(float) - self.prior.logits) / n_tokens
            rule = self.prior.rule
            logits *= Evidence.of_all(
                [b.features.evidence(text, rule) for b in self.blocks]
            ).strength(rule)
        return logits
