"""The child-sum TreeLSTM of Tai, Socher and Manning (2015), over dependency parses."""

from fastsub.models.treelstm.estimator import TreeLSTMClassifier

__all__ = ["TreeLSTMClassifier"]
