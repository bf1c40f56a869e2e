"""The parameters by which a model updates its embeddings, and maps the words that it missed."""

from typing import TYPE_CHECKING, Any, TypeAlias

from fastsub._checks import check_choice, check_integer, draw_seed

if TYPE_CHECKING:  # the mappers import scikit-learn, which a loaded tagger must not
    from fastsub.models.mapper import Mapper

MapUnseen: TypeAlias = "bool | Mapper"


def check_updates(model: Any) -> None:
    check_choice("update_embeddings", model.update_embeddings, ["none", "all", "oov"])
    check_integer("min_update_count", model.min_update_count, 1)
    if hasattr(model.map_unseen, "complete"):
        model.map_unseen._check_params()
    else:
        check_choice("map_unseen, unless it is a mapper,", model.map_unseen, [True, False])
    if model.map_unseen and model.update_embeddings != "all":
        raise ValueError('map_unseen learns from moved vectors, so needs update_embeddings="all"')


def new_mapper(model: Any) -> "Mapper":
    """An unfitted copy of the model's mapper, with the model's seed and threads if it has none."""
    from sklearn.base import clone

    from fastsub.models.mapper import EmbeddingMapper, Mapper

    given = model.map_unseen
    mapper: Mapper = clone(given) if isinstance(given, Mapper) else EmbeddingMapper()
    inherited = {"random_state": draw_seed(model.random_state), "n_threads": model.n_threads}
    unset = {name for name, value in mapper.get_params().items() if value is None}
    mapper.set_params(**{name: inherited[name] for name in unset & inherited.keys()})
    return mapper
