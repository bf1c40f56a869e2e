"""The transition-based dependency parser of Chen and Manning (2014)."""

from fastsub.models.parser.estimator import DependencyParser

__all__ = ["DependencyParser"]
