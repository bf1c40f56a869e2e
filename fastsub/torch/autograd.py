"""Runs a PyTorch network on NumPy weights, so that optimizers and files need no PyTorch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from fastsub._threads import run_openmp

Array = NDArray[Any]
Tensors = Mapping[str, torch.Tensor]
Network = Callable[[Tensors, torch.Tensor], torch.Tensor]  # from weights and vectors to logits


def look_up(table: torch.Tensor, ids: Array) -> torch.Tensor:
    return torch.nn.functional.embedding(torch.from_numpy(ids), table)


def _as_tensors(weights: Mapping[str, Array], words: Array) -> tuple[Tensors, Array, Array]:
    """E is cut to the rows that `words` use, where -1 is zeros. Returns them, and the new ids."""
    rows, ids = np.unique(words.ravel(), return_inverse=True)
    E = np.zeros((len(rows), weights["E"].shape[1]), weights["E"].dtype)
    E[rows >= 0] = weights["E"][rows[rows >= 0]]
    tensors = {name: torch.from_numpy(array) for name, array in {**weights, "E": E}.items()}
    return tensors, rows, ids.reshape(words.shape)


def logits(network: Network, weights: Mapping[str, Array], words: Array) -> Array:
    tensors, _, ids = _as_tensors(weights, words)
    return np.asarray(run_openmp(lambda: network(tensors, look_up(tensors["E"], ids)).numpy()))


def gradients(
    network: Network, weights: Mapping[str, Array], words: Array, targets: Array, first_trained: int
) -> tuple[float, dict[str, tuple[Array, Array | slice]]]:
    """The mean cross-entropy over the targets that are not -1, and its gradients.

    Each gradient comes with the rows that it is for. Rows of E before `first_trained` get none.
    """
    tensors, rows, ids = _as_tensors(weights, words)
    is_trained = rows >= first_trained
    leaves = {name: t for name, t in tensors.items() if name != "E" or is_trained.any()}

    def backward() -> float:
        with torch.enable_grad():
            for tensor in leaves.values():
                tensor.requires_grad_()
            scores = network(tensors, look_up(tensors["E"], ids))
            true = torch.from_numpy(targets).long()
            loss = torch.nn.functional.cross_entropy(scores, true, ignore_index=-1)
            loss.backward()
        return float(loss.item())

    loss = run_openmp(backward)
    found: dict[str, tuple[Array, Array | slice]] = {
        name: (tensor.grad.numpy(), slice(None)) for name, tensor in leaves.items()
    }
    if "E" in found:
        found["E"] = found["E"][0][is_trained], rows[is_trained]
    return loss, found
