"""What a fitted classifier tells of itself."""

import sys
from itertools import count, islice

import numpy as np
import pytest
from scipy.special import softmax
from toy import KINDS, sentiment

import fastsub as fs

TEXTS, LABELS = sentiment(300)


@pytest.fixture(params=[(3, "sum"), (3, "mean"), (30, "sum")])
def model(request, vectors):
    """With 30 classes, the table holds activations."""
    n_classes, pooling = request.param
    model = fs.NLSEClassifier(vectors, n_models=2, epochs=2, pooling=pooling, random_state=0)
    return model.fit(TEXTS, np.arange(300) % n_classes)


@pytest.mark.parametrize("text", ["", "Filler1 unheard positive2!", ["filler1", "filler1"]])
def test_an_explanation_adds_up_to_the_prediction(model, text):
    explanation = model.explain(text)
    assert [token for token, _ in explanation] == model.predictor_.tokenizer(text)
    logits = [sum(values[label] for _, values in explanation) for label in model.classes_]
    found = softmax(logits + model.predictor_.intercept_)
    np.testing.assert_allclose(found, model.predict_proba([text])[0], rtol=1e-5)


@pytest.mark.parametrize("limit", [None, 7])
def test_top_words_are_the_best_explanations(model, vectors, limit):
    values = {word: model.explain([word])[0][1] for word in vectors.words[:limit]}
    for label, top in model.top_words(3, limit=limit).items():
        expected = sorted((value[label] for value in values.values()), reverse=True)[:3]
        assert [values[word][label] for word, _ in top] == pytest.approx(expected, abs=1e-6)
        assert [value for _, value in top] == pytest.approx(expected, abs=1e-6)


def test_top_words_are_of_their_class(classifier):
    top = classifier.top_words(5)
    assert all(word.startswith(kind) for kind in KINDS for word, _ in top[kind])


def test_adapted_vectors_are_the_projection(classifier, vectors):
    adapted, S = classifier.adapted_vectors(), classifier._projection.S
    assert (adapted.words, adapted.tokenizer) == (vectors.words, vectors.tokenizer)
    np.testing.assert_allclose(adapted.matrix, vectors.matrix @ S.T, atol=1e-5)


def test_an_endless_stream_is_read_a_batch_at_a_time(classifier):
    numbers = count()
    stream = classifier.predictor_.predict_stream((TEXTS[i % 300] for i in numbers), batch_size=7)
    labels, rows = zip(*islice(stream, 20), strict=True)
    assert list(labels) == classifier.predict(TEXTS[:20]).tolist()
    assert np.array_equal(rows, classifier.predict_proba(TEXTS[:20]))
    assert next(numbers) == 21


def test_the_history_shows_loss_and_scores(classifier, tmp_path):
    pytest.importorskip("matplotlib", reason="needs the plot extra")
    figure = fs.plot.history(classifier)
    curves = [list(axes.lines[0].get_ydata()) for axes in figure.axes]
    assert curves == [classifier.loss_, classifier.validation_scores_]
    figure.savefig(tmp_path / "history.svg")
    with pytest.raises(ValueError, match="fitted"):
        fs.plot.history(classifier.predictor_)


def test_a_plot_names_its_extra(classifier, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(ImportError, match="`plot` extra"):
        fs.plot.history(classifier)
