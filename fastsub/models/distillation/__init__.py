"""Training a look-up on the answers of a slower model."""

from fastsub.models.distillation.job import distill

__all__ = ["distill"]
