"""Prediction from a folded model: table, head and predictor. It needs no scikit-learn."""
