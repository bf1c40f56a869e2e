"""Scoring word vectors, classifiers, regressors, entities and parses on held-out data."""

from fastsub.evaluation.comparison import Comparison
from fastsub.evaluation.entities import entity_scores
from fastsub.evaluation.parses import attachment_scores
from fastsub.evaluation.report import Report
from fastsub.evaluation.shares import Share, class_shares
from fastsub.evaluation.text_models import (
    classifier_report,
    compare,
    cross_validate,
    regressor_report,
    score_classifier,
    score_regressor,
)
from fastsub.evaluation.vectors import Score, analogy_accuracy, tagging_accuracy, word_similarity

__all__ = [
    "Comparison",
    "Report",
    "Score",
    "Share",
    "analogy_accuracy",
    "attachment_scores",
    "class_shares",
    "classifier_report",
    "compare",
    "cross_validate",
    "entity_scores",
    "regressor_report",
    "score_classifier",
    "score_regressor",
    "tagging_accuracy",
    "word_similarity",
]
