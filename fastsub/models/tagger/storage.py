"""A tagger's weights in a file, which leaves out the spelling buckets that training never used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub.io.container import Container
from fastsub.kernels.arrays import as_ids
from fastsub.models.optimizers import Weights


def to_arrays(weights: Weights) -> dict[str, NDArray[Any]]:
    if "spelling" not in weights:
        return weights
    used = np.flatnonzero(weights["spelling"].any(axis=1))
    return {**weights, "spelling": weights["spelling"][used], "spelling_buckets": used}


def read_weights(container: Container, shapes: dict[str, tuple[int, ...]]) -> Weights:
    weights = container.read_floats({name: shapes[name] for name in shapes if name != "spelling"})
    if "spelling" in shapes:
        table = weights["spelling"] = np.zeros(shapes["spelling"], np.float32)
        saved = container.read("spelling_buckets", np.int64, None)
        used = as_ids("its spelling buckets", saved, (None,), 0, len(table) - 1)
        table[used] = container.read("spelling", np.float32, len(used), table.shape[1])
    return weights
