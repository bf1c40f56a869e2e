"""`compare`: the difference between two models, and the texts whose answers changed."""

import numpy as np
import pytest
from simulated import Given, numbered
from toy import ratings, sentiment, topics

import fastsub as fs
from fastsub.evaluation import classifier_report, compare


def fitted(texts, labels):
    return fs.TextClassifier(random_state=0).fit(texts, labels)


@pytest.mark.parametrize(("n_mended", "winner"), [(0, None), (3, None), (12, "new")])
def test_pairing_finds_a_small_gain_but_not_one_of_a_few_texts(n_mended, winner):
    old, new = (Given(np.eye(2)[1 * (np.arange(1000) < n)]) for n in (700, 700 + n_mended))
    texts, labels = numbered(range(1000)), [1] * 1000
    comparison = compare(old, new, texts, labels)
    assert (comparison.winner, comparison.scores["accuracy"]) == (
        winner,
        pytest.approx(n_mended / 1000),
    )
    assert [row["index"] for row in comparison.rows] == list(range(700, 700 + n_mended))
    assert compare(new, old, texts, labels).winner == (winner and "old")
    assert ("same answer" in comparison.verdict) == (not n_mended)


def test_classes_that_differ_in_number_and_spelling():
    texts, labels = sentiment(150)
    old = fitted(texts, [{"neutral": "other"}.get(label, label.upper()) for label in labels])
    new = fitted(texts, labels)
    texts, labels = sentiment(90, 1)
    labels[::9] = ["angry"] * 10
    comparison = compare(old, new, iter(texts), iter(labels))
    before, after = (classifier_report(model, texts, labels).scores for model in (old, new))
    assert list(comparison.intervals) == list(comparison.scores)
    for name in ("accuracy", "macro_f1", "semeval_f1", "calibration_error"):
        assert (comparison.old_scores[name], comparison.new_scores[name]) == (
            before[name],
            after[name],
        )
        assert comparison.scores[name] == after[name] - before[name]
    by_class = {row["label"]: row for row in comparison.classes}
    assert sorted(by_class) == ["angry", "negative", "neutral", "other", "positive"]
    assert (by_class["neutral"]["old_f1"], by_class["other"]["support"]) == (0, 0)
    assert by_class["neutral"]["low"] > 0.5
    assert by_class["positive"]["low"] < 0 < by_class["positive"]["high"]
    was, now = np.char.lower(old.predict(texts)), new.predict(texts)
    assert sorted(row["index"] for row in comparison.rows) == np.flatnonzero(was != now).tolist()
    for row in comparison.rows:
        is_right = [row[age].lower() == labels[row["index"]] for age in ("old", "new")]
        assert row["change"] == (
            "broken" if is_right[0] else "mended" if is_right[1] else "neither"
        )
    assert comparison.verdict.startswith("The new model is better: accuracy")


def test_two_classes_that_one_class_of_the_other_model_could_be():
    texts, labels = sentiment(90)
    cased = [{"positive": "US", "negative": "us"}.get(label, label) for label in labels]
    old, new = fitted(texts, [label.title() for label in cased]), fitted(texts, cased)
    for pair in ((old, new), (new, old)):
        comparison = compare(*pair, texts, cased)
        assert sum(row["support"] for row in comparison.classes) == 90


def test_lists_against_lists_and_against_one_class(classifier):
    texts, labels = topics(150)
    old, new = fitted(texts, labels[1:] + labels[:1]), fitted(texts, labels)
    assert compare(old, new, *topics(90, 1)).verdict.startswith("The new model is better: micro_f1")
    for pair in ((classifier, new), (new, classifier)):
        assert list(compare(*pair, *sentiment(30)).scores) == ["texts", "accuracy", "macro_f1"]
    with pytest.raises(ValueError, match=r"the old model: .* gives just one"):
        compare(classifier, new, texts, labels)


def test_regressors(regressor, classifier):
    texts, true = ratings(80, seed=1)
    old = fs.TextRegressor(random_state=0).fit(texts, true[::-1])
    comparison = compare(old, regressor, texts, true)
    assert (comparison.winner, comparison.classes) == ("new", [])
    assert comparison.intervals["rmse"][1] < 0 < comparison.intervals["pearson"][0]
    growth = [
        abs(row["new"] - row["true"]) - abs(row["old"] - row["true"]) for row in comparison.rows
    ]
    assert [row["change"] for row in comparison.rows] == [
        "broken" if x > 0 else "mended" for x in growth
    ]
    with pytest.raises(
        ValueError, match="old model is a classifier of 3 classes and the new one a reg"
    ):
        compare(classifier, regressor, texts, true)
