"""The classifiers of texts: the blend of parts, the paper's sub-space model, and its baseline."""

from fastsub.models.classifier.loglinear import LogLinearClassifier
from fastsub.models.classifier.nlse import NLSEClassifier
from fastsub.models.classifier.regressor import TextRegressor
from fastsub.models.classifier.text import TextClassifier

__all__ = ["LogLinearClassifier", "NLSEClassifier", "TextClassifier", "TextRegressor"]
