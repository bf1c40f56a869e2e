"""The sub-space classifier of texts, and its baseline."""

from fastsub.models.classifier.loglinear import LogLinearClassifier
from fastsub.models.classifier.nlse import NLSEClassifier

__all__ = ["LogLinearClassifier", "NLSEClassifier"]
