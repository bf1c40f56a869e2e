"""Every text's result, and the table of thresholds."""

import numpy as np
import pytest
from toy import ratings, sentiment, topics

import fastsub as fs
from fastsub.evaluation import classifier_report, cross_validate


@pytest.mark.parametrize("make", [sentiment, topics, ratings])
def test_planted_wrong_labels_come_first_out_of_fold(make):
    texts, labels = make(240)
    planted = range(0, 240, 24)
    for i in planted:
        if make is ratings:
            labels[i] += 3 * (-1 if labels[i] > labels.mean() else 1)
        else:
            labels[i] = next(other for other in labels if set(other) != set(labels[i]))
    model = (fs.TextRegressor if make is ratings else fs.TextClassifier)(random_state=0)
    rows = cross_validate(model, texts, labels, 3, random_state=0).rows
    assert sorted(row["index"] for row in rows) == list(range(240))
    assert len({row["index"] for row in rows[:10]} & set(planted)) >= 9
    assert {row["fold"] for row in rows} == {1, 2, 3}
    for row in rows:
        label = labels[row["index"]]
        assert row["text"] == texts[row["index"]]
        assert row["true"] == (sorted(label) if make is topics else label)


def test_rows_have_the_models_answers_and_probabilities(classifier):
    texts, labels = sentiment(30, 1)
    labels[3] = "angry"
    rows = classifier_report(classifier, texts, labels).rows
    assert (rows[0]["index"], rows[0]["right"], rows[0]["true_probability"]) == (3, False, 0)
    for row in rows[1:]:
        stated = dict(classifier.predictor_.predict_top([row["text"]], 3)[0])
        assert row["predicted"] == classifier.predict([row["text"]])[0]
        for name in ("true", "predicted"):
            assert row[f"{name}_probability"] == stated[row[name]]


@pytest.mark.parametrize("make", [sentiment, topics])
def test_thresholds_are_those_of_predict_top_whatever_the_class_weights(make):
    texts, labels = make(200)
    labels[::3] = labels[1::3]
    weights = {"positive": 30} if make is sentiment else "balanced"
    model = fs.TextClassifier(class_weight=weights, random_state=0).fit(texts, labels).predictor_
    texts, labels = make(100, 1)
    labels[::4] = labels[1::4]
    table = classifier_report(model, texts, labels).thresholds
    assert table[0]["answered"] == 1 > table[-1]["answered"]
    for row in table:
        pairs = zip(model.predict_top(texts, threshold=row["threshold"]), labels, strict=True)
        hits = [top[0][0] in np.atleast_1d(true) for top, true in pairs if top]
        assert (row["answered"], row["accuracy"]) == (len(hits) / 100, np.mean(hits))
