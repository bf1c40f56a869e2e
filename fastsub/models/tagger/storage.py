"""A tagger in a file, which leaves out the spelling buckets that training never used."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite, check_choice, check_integer, check_number
from fastsub._limits import MAX_TAGGER_WINDOW, MAX_UNITS
from fastsub.inference.head import restore_classes
from fastsub.inference.tagger import weight_shapes
from fastsub.io.container import Container
from fastsub.kernels.arrays import as_ids
from fastsub.models.optimizers import Shapes, Weights
from fastsub.vectors import WordVectors

_SETTINGS = (
    *("subspace_dim", "hidden_dim", "window", "spelling", "dropout", "epochs", "optimizer"),
    *("learning_rate", "batch_size", "rescale", "update_embeddings"),
)
_LATER_SETTINGS = {  # earlier files lack them
    "min_update_count": 1,
    "map_unseen": False,
    "word_dropout": 0.0,
    "spelling_dropout": 0.0,
}
_UNSAVED_SETTINGS = {"random_state": None, "n_threads": None, "verbose": False}


def check_sizes(settings: Mapping[str, Any]) -> tuple[int, bool, int, int]:
    """Returns the settings that shape the weights, as `weight_shapes` takes them."""
    check_choice("spelling", settings["spelling"], [True, False])
    return (
        check_integer("subspace_dim", settings["subspace_dim"], 0, MAX_UNITS),
        bool(settings["spelling"]),
        check_integer("window", settings["window"], 0, MAX_TAGGER_WINDOW),
        check_integer("hidden_dim", settings["hidden_dim"], 1, MAX_UNITS),
    )


def to_arrays(weights: Weights) -> dict[str, NDArray[Any]]:
    if "spelling" not in weights:
        return weights
    used = np.flatnonzero(weights["spelling"].any(axis=1))
    return {**weights, "spelling": weights["spelling"][used], "spelling_buckets": used}


def read_tagger(container: Container) -> dict[str, Any]:
    """The attributes of a fitted `WindowTagger`. It checks all that C relies on, and maps nothing,
    so that a server survives its file being replaced."""
    params, vectors = container.params, WordVectors._from_container(container)
    settings = {name: params["settings"][name] for name in _SETTINGS}
    settings |= {
        name: params["settings"].get(name, value) for name, value in _LATER_SETTINGS.items()
    }
    classes = restore_classes(params["classes"])
    shapes = weight_shapes(vectors.dim, *check_sizes(settings), len(classes))
    weights = _read_weights(container, shapes)
    if not all(map(all_finite, weights.values())):
        raise ValueError("its weights are damaged")
    return {
        **settings,
        **_UNSAVED_SETTINGS,
        **dict(zip(["coverage_", "loss_", "validation_scores_"], params["history"], strict=True)),
        "vectors": vectors,
        "vectors_": vectors,
        "classes_": classes,
        "_weights": weights,
        "_scale": check_number("scale", params["scale"]),
        "_settings": settings,
    }


def _read_weights(container: Container, shapes: Shapes) -> Weights:
    weights = container.read_floats({name: shapes[name] for name in shapes if name != "spelling"})
    if "spelling" in shapes:
        table = weights["spelling"] = np.zeros(shapes["spelling"], np.float32)
        saved = container.read("spelling_buckets", np.int64, None)
        used = as_ids("its spelling buckets", saved, (None,), 0, len(table) - 1)
        table[used] = container.read("spelling", np.float32, len(used), table.shape[1])
    return weights
