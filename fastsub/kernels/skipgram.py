"""One tile of embedding training."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import check_integer, check_number
from fastsub._limits import MAX_NEGATIVE, MAX_TILE, MAX_TRAINED_DIM, MAX_WINDOW
from fastsub._native import kernels as native
from fastsub.kernels.arrays import as_ids, check_destination, pad_rows
from fastsub.kernels.isa import isa_rank


def context_offsets(window: int) -> NDArray[np.int32]:
    """The position that each slot of a structured model's output matrix stands for."""
    return np.array([*range(-window, 0), *range(1, window + 1)], np.int32)


def skipgram_step(
    inputs: NDArray[np.float32],
    outputs: NDArray[np.float32],
    ids: ArrayLike,
    negatives: ArrayLike,
    learning_rate: float,
) -> float:
    """Trains a structured skip-gram on one tile, in place.

    Every gradient comes from the matrices as they were at the start. It computes in float32 on
    every instruction set. Rows are used where they lie if e is a multiple of 16, and copied out and
    back otherwise.

    Parameters
    ----------
    inputs : float32 ndarray of shape (V, e)
        The word vectors. It must be contiguous and writable.
    outputs : float32 ndarray of shape (V, 2 * window, e)
        Likewise. Each word has a row for each offset from -window to window, without 0.
    ids : array-like of int, of shape (n_tokens,)
        The tile's words, as rows of the matrices. -1 ends a sentence.
    negatives : array-like of int, of shape (n_negatives,)
        At least one noise word. Every pair has them all, less any that is the pair's context word.
    learning_rate : float
        The size of the step. With 0, only the loss is computed.

    Returns
    -------
    float
        The loss before the step, summed over the pairs and their negatives.
    """
    check_destination("inputs", inputs, (None, None))
    check_destination("outputs", outputs, (len(inputs), None, inputs.shape[1]))
    if outputs.shape[1] % 2 or not outputs.size:
        raise ValueError(f"outputs must be (V, 2 * window, e), not {outputs.shape}")
    check_integer("the dimension", inputs.shape[1], 1, MAX_TRAINED_DIM)
    window = check_integer("the window", outputs.shape[1] // 2, 1, MAX_WINDOW)
    return train_tile(
        native.STRUCTURED_SKIPGRAM, window, inputs, outputs, ids, negatives, learning_rate
    )


def train_tile(
    architecture: int,
    window: int,
    inputs: NDArray[np.float32],
    outputs: NDArray[np.floating[Any]],
    ids: ArrayLike,
    negatives: ArrayLike,
    learning_rate: float,
    *,
    dim: int | None = None,
    **options: Any,
) -> float:
    """`skipgram_step` for any architecture, on matrices that are known to be of its shape.

    `dim` is for rows that are already padded: the columns past it are zeros. Such outputs may be
    in float16.
    """
    # Copies, since a view of a matrix would change as the step ran.
    ids = as_ids("ids", np.array(ids), (None,), -1, len(inputs) - 1)
    negatives = as_ids("negatives", np.array(negatives), (None,), 0, len(inputs) - 1)
    check_integer("the number of ids", len(ids), 0, MAX_TILE)
    check_integer("the number of negatives", len(negatives), 1, MAX_NEGATIVE)
    check_number("learning_rate", learning_rate, allow_zero=True)

    dim = dim or inputs.shape[1]
    if inputs.shape[1] % native.ROW_ALIGNMENT:
        words = np.union1d(ids[ids >= 0], negatives)
        padded = pad_rows(inputs[words], dim), pad_rows(outputs[words], dim)
        local_ids = np.where(ids >= 0, words.searchsorted(ids), -1)
        tile = local_ids, words.searchsorted(negatives)
        loss = train_tile(architecture, window, *padded, *tile, learning_rate, dim=dim, **options)
        inputs[words], outputs[words] = padded[0][..., :dim], padded[1][..., :dim]
        return loss

    size = max(1, len(ids))
    model = native.Embedding(
        isa_rank(),
        architecture,
        inputs,
        outputs,
        context_offsets(window),
        ids,
        dim=dim,
        window=window,
        segment_size=size,
        tile_size=size,
        max_repeats=size,
        n_draws=len(negatives),
        **options,
    )
    return model.train_tile(negatives, learning_rate)
