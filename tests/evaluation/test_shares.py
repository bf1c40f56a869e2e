"""Scores against votes and probabilities, beside a plain reckoning."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from toy import KINDS, sentiment, topics

import fastsub as fs

CLASSES = sorted(KINDS)


def votes(n, seed):
    """Of four voters, so that some tie."""
    texts, labels = sentiment(n, seed)
    chances = 0.2 + 0.4 * (np.array(labels)[:, None] == CLASSES)
    return texts, np.random.default_rng([seed, 1]).multinomial(4, chances)


def probabilities(n, seed):
    texts, lists = topics(n, seed)
    flags = np.array([[kind in listed for kind in CLASSES] for listed in lists])
    return texts, 0.4 * flags + 0.6 * np.random.default_rng([seed, 1]).random(flags.shape)


def test_scores_against_votes():
    texts, counts = votes(200, 0)
    model = fs.TextClassifier(random_state=0).fit(texts, pd.DataFrame(counts, columns=CLASSES))
    model.predictor_._batch_size = 70
    texts, counts = votes(300, 1)
    dicts = [dict(zip(map(str.upper, CLASSES), row, strict=True)) for row in counts.tolist()]
    report = fs.evaluation.classifier_report(model, texts, dicts)

    shares, stated = counts / 4, model.predict_proba(texts)
    given = stated.argmax(axis=1)
    got = shares[np.arange(300), given]
    majority = np.where(got == shares.max(axis=1), given, shares.argmax(axis=1))
    assert (majority != shares.argmax(axis=1)).any()
    expected = {
        "accuracy": model.score(texts, dicts),
        "macro_f1": f1_score(majority, given, average="macro"),
        "semeval_f1": f1_score(majority, given, labels=[0, 2], average="macro"),
        "cross_entropy": -(shares * np.log(stated)).sum(axis=1).mean(),
        "agreement": got.mean(),
    }
    reversed_columns = pd.DataFrame(counts[:, ::-1], columns=CLASSES[::-1])
    assert fs.evaluation.score_classifier(model, texts, reversed_columns) == pytest.approx(expected)
    assert {name: report.scores[name] for name in expected} == pytest.approx(expected)
    assert sum(row["share"] * row["count"] for row in report.calibration) == pytest.approx(
        got.sum()
    )


def test_unanimous_votes_have_the_same_scores_and_unknown_classes_count(classifier):
    def scores(*labels):
        return fs.evaluation.score_classifier(classifier, ["positive1", "negative1"], labels)

    unanimous = scores({"positive": 3, "unused": 0}, {"neutral": 3})
    assert unanimous["agreement"] == unanimous["accuracy"] == 0.5
    assert "unknown_labels" not in unanimous
    unknown = scores({"positive": 3, "angry": 1}, {"negative": 3})
    assert (unknown["accuracy"], unknown["agreement"], unknown["unknown_labels"]) == (1, 0.875, 1)
    assert unknown["cross_entropy"] == pytest.approx(-np.log(1e-15) / 8, abs=0.1)
    assert "agreement" not in scores("positive", "neutral")


def test_scores_against_independent_probabilities():
    model = fs.TextClassifier(multi_label=True, random_state=0).fit(*probabilities(200, 0))
    texts, true = probabilities(300, 1)
    report, stated = fs.evaluation.classifier_report(model, texts, true), model.predict_proba(texts)
    given = stated >= model.predictor_.thresholds_
    expected = {
        "accuracy": model.score(texts, true),
        "macro_f1": f1_score(true >= 0.5, given, average="macro"),
        "micro_f1": f1_score(true >= 0.5, given, average="micro"),
        "cross_entropy": -(true * np.log(stated) + (1 - true) * np.log(1 - stated)).sum() / 300,
        "agreement": np.where(given, true, 1 - true).prod(axis=1).mean(),
    }
    assert fs.evaluation.score_classifier(model, texts, true) == pytest.approx(expected)
    came_true = sum(row["share"] * row["count"] for row in report.calibration)
    assert came_true == pytest.approx(true.sum())
    assert "agreement" not in fs.evaluation.score_classifier(model, texts, true >= 0.5)


@pytest.mark.parametrize(("make", "multi_label"), [(votes, False), (probabilities, True)])
def test_cross_validation_reads_labels_as_the_model_does(make, multi_label):
    texts, labels = make(240, 0)
    model = fs.TextClassifier(multi_label=multi_label, random_state=0)
    scores = fs.evaluation.cross_validate(model, texts, labels, 3, random_state=0).scores
    assert ("micro_f1" in scores) == multi_label
    assert scores["cross_entropy"] < (3 * np.log(2) if multi_label else np.log(3)) - 0.05
    assert scores["calibration_error"] < 0.06
