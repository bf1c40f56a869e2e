"""The window model of Collobert et al. (2011), with the sub-space of Astudillo et al. (2015)."""

from fastsub.models.tagger.estimator import WindowTagger

__all__ = ["WindowTagger"]
