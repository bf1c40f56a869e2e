"""Little evidence gives a low probability."""

import numpy as np
import pytest
from scipy.optimize import check_grad

import fastsub as fs
from fastsub.models.classifier import blend


def intents(n, seed=0):
    """Of 40 classes. A text has three words of its class's ten, and five that any may have."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(40, size=n)
    telling, common = rng.integers(10, size=(n, 3)), rng.integers(30, size=(n, 5))
    texts = [
        " ".join([*(f"topic{label}x{i}" for i in some), *(f"word{i}" for i in others)])
        for label, some, others in zip(labels, telling, common, strict=True)
    ]
    return [f"{text} 1" if k == 7 else text for text, k in zip(texts, labels, strict=True)], labels


@pytest.fixture(scope="module")
def model():
    return fs.TextClassifier(random_state=0).fit(*intents(1200))


def test_one_short_word_is_not_as_sure_as_a_sentence(model):
    texts, labels = intents(200, seed=1)
    assert np.median(model.predict_proba(texts).max(axis=1)) > 0.9
    assert model.score(texts, labels) > 0.95
    assert model.predict(["1"]) == [7]
    assert model.predict_top(["1", ""], threshold=0.5) == [[], []]


def test_unknown_words_count_against_a_text(model):
    known = "topic3x1 topic3x2 word1 word2"
    alone, diluted = model.predict_proba([known, f"{known} qzqz jvjv zqzq vjvj"])[:, 3]
    assert 1 - diluted > 10 * (1 - alone)


def test_the_blend_judges_what_prediction_runs_but_for_the_last_rounding(monkeypatch):
    monkeypatch.setattr(blend, "compact", lambda block: block)
    held = intents(1000, seed=1)
    held = (
        [" ".join([*text.split()[: 1 + i % 8], f"wordy{i}"]) for i, text in enumerate(held[0])],
        held[1],
    )
    model = fs.TextClassifier(validation_fraction=0, random_state=0)
    model.fit(*intents(400), validation=held)
    losses = -np.log(model.predict_proba(held[0])[np.arange(1000), held[1]])
    assert model.validation_loss_ == pytest.approx(losses.mean(), rel=1e-3)


def test_the_blends_gradient_is_that_of_its_loss(monkeypatch, rng):
    problems, start = [], blend._Problem.__init__

    def record(problem, *arguments):
        start(problem, *arguments)
        problems.append(problem)

    monkeypatch.setattr(blend._Problem, "__init__", record)
    texts, labels = intents(100)
    texts = [f"{text[: 9 * (i % 5)]} rare{i}" for i, text in enumerate(texts)]
    fs.TextClassifier(random_state=0).fit(texts, labels % 3)
    loss, x = problems[0].loss, rng.normal(size=problems[0].n_unknowns) / 3
    assert check_grad(lambda x: loss(x)[0], lambda x: loss(x)[1], x) < 1e-3
