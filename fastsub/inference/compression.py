"""A smaller table: 8-bit rows, without the words and keys that matter least for their size.

A row matters by how often it is met, times the square of how far it lies from the unknown row that
would stand in for it. Words are taken to follow Zipf's law in the order of their vocabulary, or
of the task's if they come earlier there. For a pair or an n-gram, the last column is its IDF, which
tells how rare it is.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.inference.matrix import Floats, QuantizedMatrix, SparseMatrix, in_pieces
from fastsub.inference.table import Block, Doubles, Table
from fastsub.text.vocabulary import Vocabulary

Ids = NDArray[np.int64]

_PRUNED_KINDS = ("words", "terms", "char n-grams")
_WIDEST_FLOAT_ROW = 8
_ZIPF_EXPONENT = 1.2
_RAREST_IDF = 10  # its scale is lost in 8 bits; this is that of 16,000 texts
_NUMBER_BYTES = 8  # of a key, a word's offset, a sparse row's start, and a sparse entry


class _Candidates(NamedTuple):
    """The words of a vocabulary, in all the blocks that share it, or else one block's keys."""

    worths: Doubles
    costs: Doubles  # in bytes


def compress(table: Table, max_bytes: float) -> Table:
    """`max_bytes` is for the arrays of its blocks."""
    blocks = list(map(quantized, table.blocks))
    if _size(blocks) > max_bytes:
        _prune(blocks, _size(blocks) - max_bytes)
    if (excess := _size(blocks) - max_bytes) > 0:
        raise ValueError(
            f"the model is up to {excess:,.0f} bytes over `max_bytes`, and has nothing more that "
            "can be pruned; raise it, or pass None for 8-bit rows alone"
        )
    return Table(blocks, table.intercept, table.prior)


def compact(block: Block) -> Block:
    """As small as costs no accuracy and no speed. Narrow rows take less room than their keys."""
    return quantized(block) if block.width > _WIDEST_FLOAT_ROW else block


def _size(blocks: list[Block]) -> int:
    of_words = sum(words.utf8.nbytes + words.offsets.nbytes for words in _vocabularies(blocks))
    return of_words + sum(map(_array_bytes, blocks))


def _prune(blocks: list[Block], spare: float) -> None:
    pruned = [block for block in blocks if block.features.kind in _PRUNED_KINDS]
    if not pruned:
        return
    groups: dict[Vocabulary | Block, _Candidates] = {block: _keys(block) for block in pruned}
    for vocabulary in _vocabularies(pruned):
        sharing = [block for block in pruned if block.features.vocabulary is vocabulary]
        groups[vocabulary] = _words(sharing, pruned[0].features.vocabulary)
    kept = dict(zip(groups, _choose(list(groups.values()), spare), strict=True))
    smaller = {key: key.take(ids) for key, ids in kept.items() if isinstance(key, Vocabulary)}
    for place, block in enumerate(blocks):
        if block in kept:
            words = block.features.vocabulary
            blocks[place] = _with_only(block, smaller[words], kept[words], kept[block])


def _vocabularies(blocks: list[Block]) -> list[Vocabulary]:
    return list(dict.fromkeys(block.features.vocabulary for block in blocks))


def _array_bytes(block: Block) -> int:
    rows = [block.rows] if isinstance(block.rows, np.ndarray) else block.rows
    arrays = *rows, block.features.keys, block.features.scopes, block.output_layer
    return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))


def quantized(block: Block) -> Block:
    """In 8 bits, unless its rows are sparse and that would be larger."""
    if block.pooling == "window":
        return block.rounded(np.int8)
    rows, n_rows = block.rows, 1 + len(block.features)
    is_smaller = not isinstance(rows, SparseMatrix) or (
        n_rows * (rows.width + 1) < _NUMBER_BYTES * (n_rows + len(rows.values))
    )
    if isinstance(rows, QuantizedMatrix) or not is_smaller:
        return block
    factors = _balance(block) if block.pooling == "unit length" else np.ones(1, np.float32)
    codes = np.vstack([QuantizedMatrix.of(piece * factors).codes for piece in in_pieces(rows)])
    return replace(block, rows=QuantizedMatrix(codes))


def _balance(block: Block) -> Floats:
    """A row has one scale, so its squared length must be about as large as its weights. Scaling
    those by a factor, and that by its square, changes no logit."""
    rows = next(in_pieces(block.rows))
    weights, squares = np.abs(rows[:, :-1]).max(axis=1), rows[:, -1]
    is_used = (weights > 0) & (squares > 0)
    factor = np.median(weights[is_used] / squares[is_used]) if is_used.any() else 1
    return np.array([factor] * block.n_pooled + [factor**2], np.float32)


def _of_each_row(block: Block, measure: Callable[[Floats], NDArray[np.floating]]) -> Doubles:
    """For each id, so without the unknown row."""
    return np.concatenate(list(map(measure, in_pieces(block.rows))), dtype=float)[1:]


def _squared_distances(block: Block) -> Doubles:
    weights, unknown = np.ones(block.width), block.rows.take(np.zeros(1, int), axis=0)
    weights[-1] = block.pooling != "unit length"
    if block.pooling == "window" and block.output_layer is not None:  # it has the units' scales
        of_units = np.square(block.output_layer, dtype=float).sum(axis=1).reshape(2, -1).sum(axis=0)
        weights = np.tile(of_units, 3)
    return _of_each_row(block, lambda rows: np.square(rows - unknown, dtype=float) @ weights)


def _row_bytes(block: Block) -> Doubles:
    if isinstance(block.rows, SparseMatrix):
        return _NUMBER_BYTES * (1.0 + np.diff(block.rows.starts)[1:])
    return np.full(len(block.features), block.width + float(block.pooling != "window"))


def _shares(worths: Doubles) -> Doubles:
    """Blocks pool in ways that cannot be compared, so each counts alike."""
    return worths / (worths.sum() or 1)


def _keys(block: Block) -> _Candidates:
    keyed = slice(len(block.features) - len(block.features.keys), None)
    worths = _squared_distances(block)[keyed]
    if block.pooling == "unit length" and len(worths):
        idf = _of_each_row(block, lambda rows: rows[:, -1])[keyed]
        worths *= np.exp(-_RAREST_IDF * np.clip(idf / (idf.max() or 1), 0, 1))
    return _Candidates(_shares(worths), _row_bytes(block)[keyed] + _NUMBER_BYTES)


def _words(blocks: list[Block], task_words: Vocabulary) -> _Candidates:
    vocabulary = blocks[0].features.vocabulary
    n_words = len(vocabulary)
    ranks, task_ranks = np.arange(n_words), task_words.ids_of(vocabulary)
    frequencies = (
        1 + np.minimum(ranks, task_ranks, where=task_ranks >= 0, out=ranks)
    ) ** -_ZIPF_EXPONENT
    worths, costs = np.zeros(n_words), np.diff(vocabulary.offsets) + float(_NUMBER_BYTES)
    for block in blocks:
        forms, scopes = (block.features.n_forms, n_words), block.features.scopes
        of_words = slice(forms[0] * n_words)
        worths += _shares(
            frequencies * _squared_distances(block)[of_words].reshape(forms).sum(axis=0)
        )
        costs += _row_bytes(block)[of_words].reshape(forms).sum(axis=0) + (scopes is not None)
        if scopes is not None:
            worths[scopes > 0] = np.inf  # a negator acts on other words' rows
    return _Candidates(worths, costs)


def _choose(groups: list[_Candidates], n_spare_bytes: float) -> list[Ids]:
    """For each group, the ids that stay once the least worth for a byte have gone."""
    worths, costs = map(np.concatenate, zip(*groups, strict=True))
    order = np.argsort(worths / costs, kind="stable")
    is_kept = np.ones(len(order), bool)
    is_kept[order[: np.searchsorted(costs[order].cumsum(), n_spare_bytes) + 1]] = False
    ends = np.cumsum([len(group.costs) for group in groups])
    return list(map(np.flatnonzero, np.split(is_kept | np.isinf(worths), ends[:-1])))


def _with_only(block: Block, vocabulary: Vocabulary, words: Ids, keys: Ids) -> Block:
    old, rows = block.features, block.rows
    n_words, scopes = len(old.vocabulary), None if old.scopes is None else old.scopes[words]
    ids = [words + form * n_words for form in range(old.n_forms)] + [keys + old.n_forms * n_words]
    kept = np.append(0, 1 + np.concatenate(ids))
    features = replace(old, vocabulary=vocabulary, scopes=scopes, keys=old.keys[keys])
    rows = rows[kept] if isinstance(rows, np.ndarray) else rows.subset(kept)
    return replace(block, features=features, rows=rows)
