"""Scoring word vectors, classifiers, entities and parses on held-out data."""

from fastsub.evaluation.classifiers import classifier_report, cross_validate, score_classifier
from fastsub.evaluation.entities import entity_scores
from fastsub.evaluation.parses import attachment_scores
from fastsub.evaluation.report import Report
from fastsub.evaluation.vectors import Score, analogy_accuracy, tagging_accuracy, word_similarity

__all__ = [
    "Report",
    "Score",
    "analogy_accuracy",
    "attachment_scores",
    "classifier_report",
    "cross_validate",
    "entity_scores",
    "score_classifier",
    "tagging_accuracy",
    "word_similarity",
]
