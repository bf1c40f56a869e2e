"""The four classifiers of the paper: log-linear and NLSE, each with E fixed or updated."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score
from toy import sentiment, unseen_sentiment

import fastsub as fs

TRAIN, TEST = sentiment(600), unseen_sentiment(300)

every_model = pytest.mark.parametrize("model", [fs.LogLinearClassifier, fs.NLSEClassifier])


@every_model
@pytest.mark.parametrize("update", ["none", "all", "oov"])
def test_each_learns_and_leaves_the_vectors_alone(vectors, tmp_path, model, update):
    before = vectors.matrix.copy()
    texts = TRAIN[0] + [
        f"filler{i % 9} {word} {word}" for i in range(90) for word in ("foo", "bar")
    ]
    labels = TRAIN[1] + ["positive", "negative"] * 90
    fitted = model(vectors, update_embeddings=update, learning_rate=0.02, random_state=0)
    fitted.fit(texts, labels).save(tmp_path / "model")
    loaded = fs.load(tmp_path / "model")
    assert fitted.score(*TEST) > 0.9
    assert fitted.coverage_ == 3780 / 4140
    assert (loaded.predict(texts[-2:]).tolist() == labels[-2:]) == (update != "none")
    assert np.array_equal(loaded.predict_proba(texts), fitted.predict_proba(texts))
    assert np.array_equal(vectors.matrix, before)


@pytest.mark.parametrize("update", ["none", "all", "oov"])
def test_only_the_chosen_embeddings_move(vectors, update):
    model = fs.LogLinearClassifier(vectors, update_embeddings=update, random_state=0)
    adapted = model.fit(
        [f"{text} Foo" for text in TRAIN[0][:2]] + TRAIN[0][2:], TRAIN[1]
    ).adapted_vectors()
    assert adapted.words == vectors.words + ["foo"] * (update != "none")
    assert np.array_equal(adapted["positive11"], vectors["positive11"])
    assert np.array_equal(adapted["positive1"], vectors["positive1"]) == (update != "all")


@every_model
@pytest.mark.parametrize("n_classes", [3, 30])
@pytest.mark.parametrize("batch_size", [1, 4])
def test_the_table_scores_what_training_scored(vectors, rng, model, n_classes, batch_size):
    """Random labels, so that the score is not simply perfect, and texts that need rescaling."""
    texts = [f"{text} w{i // 2}" for i, text in enumerate(sentiment(150, length=60)[0])]
    labels = rng.permutation(150) % n_classes
    fitted = model(vectors, update_embeddings="all", batch_size=batch_size, random_state=0)
    fitted.n_models, fitted.calibrate = 1, False
    held = [f"filler1 {text}" for text in texts]
    predicted = fitted.fit(texts, labels, validation=(held, labels)).predict(held)
    score = f1_score(labels, predicted, average="macro")
    assert score == pytest.approx(max(fitted.validation_scores_))


def test_the_paper_baseline_is_a_linear_model(vectors, fit_weights):
    model = clone(fs.LogLinearClassifier.paper(vectors, random_state=0))
    odds = np.exp(fit_weights(model, *TRAIN).Y @ (vectors["filler1"] + vectors["positive1"]))
    found = model.predict_proba(["filler1 unheard positive1"])[0]
    np.testing.assert_allclose(found, odds / odds.sum(), rtol=1e-4)


@pytest.mark.bulk
def test_the_log_linear_model_learns_long_texts(vectors):
    model = fs.LogLinearClassifier(vectors, random_state=0).fit(*sentiment(300, length=5000))
    assert model.score(*unseen_sentiment(30, 5000)) > 0.9


def test_a_gpu_updates_no_embeddings(simulated, vectors):
    model = fs.NLSEClassifier(vectors, epochs=1, update_embeddings="all", device="auto")
    assert model.fit(*TRAIN).device_ == "cpu"
    with pytest.raises(ValueError, match="update_embeddings"):
        model.set_params(device="cuda").fit(*TRAIN)
