"""The window model of Collobert et al. (2011), with the sub-space of Astudillo et al. (2015)."""

from typing import TYPE_CHECKING, Any

from fastsub._lazy import find_name

if TYPE_CHECKING:
    from fastsub.models.tagger.estimator import WindowTagger

__all__ = ["WindowTagger"]


def __getattr__(name: str) -> Any:
    """The estimator imports scikit-learn, which a loaded tagger does without."""
    return find_name(__name__, {"WindowTagger": "estimator"}, name)
