"""The arguments that all the scikit-learn estimators take, check and save alike."""

from typing import Any, TypeVar

import numpy as np

from fastsub.vectors import WordVectors

Pair = TypeVar("Pair", bound=tuple[Any, Any])


def check_vectors(vectors: WordVectors) -> None:
    if not isinstance(vectors, WordVectors):
        raise TypeError(
            f"vectors must be WordVectors, such as a model's vectors_, not {vectors!r:.60}"
        )


def saved_settings(model: Any) -> dict[str, Any]:
    """The parameters that a file records, as JSON values. Of a mapper, only that there was one."""
    return {
        name: bool(value) if name == "map_unseen" else np.asarray(value).item()
        for name, value in model.get_params(deep=False).items()
        if name not in ("vectors", "random_state", "n_threads", "verbose")
    }


def check_pair(validation: Pair) -> Pair:
    if len(validation) != 2:
        raise ValueError("validation must be a pair, like the first two arguments of fit")
    return validation
