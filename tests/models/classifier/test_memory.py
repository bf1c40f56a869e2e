"""Memory in step with the job, as tracemalloc sees NumPy's and Python's."""

import tracemalloc
from collections import deque

import numpy as np
import pytest
from toy import sentiment

import fastsub as fs
from fastsub.inference.head import Head
from fastsub.inference.table import Block, Table
from fastsub.targets.classes import Classes
from fastsub.text.features import Features

LONG = "x" * 1000


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_one_long_label_is_not_paid_for_by_every_text(vectors, tmp_path):
    texts, labels = sentiment(10_000)
    labels = [LONG if label == "neutral" else label for label in labels]
    model = fs.LogLinearClassifier(vectors, epochs=1, random_state=0)
    model.fit(texts[:300], labels[:300]).save(tmp_path / "model")
    loaded = fs.load(tmp_path / "model")
    jobs = {
        "fit": lambda: model.fit(texts, labels, validation=(texts, labels)),
        "predict": lambda: loaded.predict(texts),
        "stream": lambda: deque(loaded.predict_stream(texts), 0),
        "score": lambda: model.score(texts, labels),
        "report": lambda: fs.evaluation.classifier_report(loaded, texts, labels),
        "semeval": lambda: fs.metrics.semeval_f1(labels, labels),
    }
    assert [name for name, job in jobs.items() if peak_bytes(job) > 1000 * len(texts)] == []
    assert np.mean(model.predict(texts) == labels) == model.score(texts, labels) > 0.9


def test_ordinary_labels_come_as_numpy_strings(classifier):
    assert classifier.predict(["a"] * 600).dtype == classifier.classes_.dtype == "<U8"


def wide_predictor(vectors, rng, n_classes):
    """With small batches."""
    rows = rng.standard_normal((1 + len(vectors), n_classes), np.float32)
    table = Table([Block(Features("words", vectors._vocabulary), "sum", rows)], rows[0])
    model = fs.Predictor._from_parts(vectors.tokenizer, table, Head(Classes(np.arange(n_classes))))
    model._batch_size = 128
    return model


def test_probabilities_are_held_once(vectors, rng):
    wide, texts = wide_predictor(vectors, rng, 100), sentiment(200)[0] * 100
    expected = np.array([row for _, row in wide.predict_stream(texts)])
    assert np.array_equal(wide.predict_proba(iter(texts)), expected)
    assert peak_bytes(lambda: wide.predict_proba(texts)) < 1.3 * expected.nbytes


def test_scores_need_no_second_table_of_texts_by_classes(vectors, rng):
    wide, texts = wide_predictor(vectors, rng, 2000), sentiment(128)[0]
    labels = wide.predict(texts)
    for job in (fs.evaluation.score_classifier, fs.evaluation.classifier_report):
        assert peak_bytes(lambda job=job: job(wide, texts, labels)) < 1.7 * 128 * 2000 * 8


@pytest.mark.parametrize("kind", [fs.TextClassifier, fs.NLSEClassifier])
def test_fit_keeps_no_text_of_an_iterator(vectors, kind):
    class Text(str):
        n_alive = most_alive = 0

        def __init__(self, _):
            Text.n_alive += 1
            Text.most_alive = max(Text.most_alive, Text.n_alive)

        def __del__(self):
            Text.n_alive -= 1

    texts, labels = sentiment(90)
    model = kind(vectors, random_state=0)
    expected = model.fit(texts, labels, validation=(texts, labels)).predict_proba(texts)
    model.fit(map(Text, texts), labels, validation=(map(Text, texts), labels))
    assert Text.most_alive <= 3
    assert np.array_equal(model.predict_proba(texts), expected)
    for n_texts in (89, 91):
        with pytest.raises(ValueError, match=rf"each of {n_texts} texts, not 90"):
            model.fit(iter(sentiment(n_texts)[0]), labels)
