"""Mapping unseen words into a task-trained space (Madhyastha et al., 2016)."""

from fastsub.io.container import Container
from fastsub.models.mapper.base import Mapper
from fastsub.models.mapper.neighbours import NeighbourMapper
from fastsub.models.mapper.network import EmbeddingMapper

__all__ = ["EmbeddingMapper", "Mapper", "NeighbourMapper", "load_mapper"]


def load_mapper(container: Container) -> Mapper:
    is_network = "W1" in container
    return (EmbeddingMapper if is_network else NeighbourMapper)._from_container(container)
