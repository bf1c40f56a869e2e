"""A report's numbers, beside scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.preprocessing import MultiLabelBinarizer
from toy import sentiment, topics

import fastsub as fs


def spoiled(make, n, seed):
    texts, labels = make(n, seed)
    labels[::3] = labels[1::3]
    return texts, labels


def columns(records, *names):
    return np.array([[record[name] for record in records] for name in names])


@pytest.mark.parametrize("make", [sentiment, topics])
def test_the_scores_and_the_curves(make):
    model = fs.TextClassifier(random_state=0).fit(*spoiled(make, 300, 0))
    model.predictor_._batch_size = 70
    texts, labels = spoiled(make, 600, 1)
    report = fs.evaluation.classifier_report(model, texts, labels)
    true, given, probabilities = labels, model.predict(texts), model.predict_proba(texts)
    if make is topics:
        true, given = map(MultiLabelBinarizer(classes=model.classes_).fit_transform, (true, given))
        stated, outcomes = probabilities.ravel(), true.ravel()
        assert report.scores["micro_f1"] == pytest.approx(
            metrics.f1_score(true, given, average="micro")
        )
    else:
        stated, outcomes = probabilities.max(1), model.classes_[probabilities.argmax(1)] == true
        matrix = metrics.confusion_matrix(true, given)
        counts = [row["count"] for row in report.confusions]
        assert counts == sorted(matrix[~np.eye(3, dtype=bool)], reverse=True)
        first = report.confusions[0]
        assert (
            matrix[tuple(model.classes_.searchsorted([first["true"], first["predicted"]]))]
            == counts[0]
        )

    expected = metrics.precision_recall_fscore_support(true, given)
    assert columns(report.classes, "precision", "recall", "f1", "support") == pytest.approx(
        np.array(expected)
    )
    assert report.scores["macro_f1"] == pytest.approx(expected[2].mean())
    assert report.scores["accuracy"] == metrics.accuracy_score(true, given)
    shares, means, counts = columns(report.calibration, "share", "probability", "count")
    assert [shares, means] == pytest.approx(
        np.array(calibration_curve(outcomes, stated, n_bins=10))
    )
    assert report.scores["calibration_error"] == pytest.approx(
        np.average(abs(shares - means), weights=counts)
    )
    assert (report.coverage[-1]["answered"], report.coverage[-1]["accuracy"]) == (
        1,
        report.scores["accuracy"],
    )
    assert len(report.mistakes) == 20
    assert all(set(row["true"]) != set(row["predicted"]) for row in report.mistakes)


def test_the_surest_answers_and_the_surest_mistakes(classifier):
    texts, labels = spoiled(sentiment, 300, 1)
    report = fs.evaluation.classifier_report(classifier, texts, labels)
    sureness, is_right = (
        classifier.predict_proba(texts).max(axis=1),
        classifier.predict(texts) == labels,
    )
    for row in report.coverage:
        is_answered = sureness >= row["threshold"]
        assert (is_answered.mean(), is_right[is_answered].mean()) == (
            row["answered"],
            row["accuracy"],
        )
    assert [row["probability"] for row in report.mistakes] == sorted(sureness[~is_right])[:-21:-1]


def test_confusions_among_lists():
    model = fs.TextClassifier(random_state=0).fit(*topics(300))
    texts = ["filler1 positive1 filler2 neutral1 filler3"] * 2
    report = fs.evaluation.classifier_report(model, texts, [["negative", "NEUTRAL"], ["neutral"]])
    assert report.confusions == [{"true": "negative", "predicted": "positive", "count": 1}]


def test_a_model_of_one_label_refuses_lists(classifier):
    with pytest.raises(ValueError, match="gives just one"):
        fs.evaluation.classifier_report(classifier, ["a"], [["positive", "negative"]])


@pytest.mark.parametrize("make", [sentiment, topics])
def test_cross_validation_judges_each_text_once(make):
    texts, labels = make(150)
    model = fs.TextClassifier(random_state=0)
    report = fs.evaluation.cross_validate(model, texts, labels, 3, random_state=0)
    assert (report.scores["texts"], hasattr(model, "predictor_")) == (150, False)
    assert report.scores["macro_f1"] > 0.95


def test_cross_validation_never_shows_a_model_its_test_texts(rng):
    """Each text is a word of its own, and one class has a single text."""
    texts, labels = [chr(0x4E00 + i) for i in range(201)], [*rng.choice(["a", "c"], 200), "b"]
    model = fs.TextClassifier(random_state=0)
    report = fs.evaluation.cross_validate(model, texts, labels, random_state=0)
    assert report.scores["accuracy"] < 0.65
    assert report.classes[1] == {"label": "b", "precision": 0, "recall": 0, "f1": 0, "support": 1}
    for folds in (1, 202):
        with pytest.raises(ValueError, match="folds"):
            fs.evaluation.cross_validate(model, texts, labels, folds)


def test_a_model_keeps_its_classes_that_differ_in_letter_case_apart():
    texts, labels = sentiment(300)
    cased = [{"positive": "US", "negative": "us"}.get(label, label) for label in labels]
    model = fs.TextClassifier(random_state=0).fit(texts, cased)
    for report in (
        fs.evaluation.classifier_report(model, texts, cased),
        fs.evaluation.cross_validate(model, texts, cased, 2, random_state=0),
    ):
        assert [(row["label"], row["f1"]) for row in report.classes] == [
            ("US", 1),
            ("neutral", 1),
            ("us", 1),
        ]
    swapped = [label.swapcase() for label in cased]
    share = cased.count("neutral") / 300
    assert fs.evaluation.score_classifier(model, texts, swapped)["accuracy"] == share
    assert model.score(texts, swapped) == share
    with pytest.raises(ValueError, match="'Us' could be the class 'US' or 'us'"):
        model.score(texts[:1], ["Us"])
