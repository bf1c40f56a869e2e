import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from toy import KINDS, sentiment, unseen_sentiment

import fastsub as fs

TRAIN, TEST = sentiment(600), unseen_sentiment(300)


@pytest.mark.parametrize(
    "params",
    [{}, {"pooling": "sum"}, {"batch_size": 8, "learning_rate": 0.05}, {"validation_fraction": 0}],
)
@pytest.mark.bulk
def test_it_learns_words_that_no_label_showed(isa, vectors, params):
    model = fs.NLSEClassifier(vectors, random_state=0, **params).fit(*TRAIN)
    assert model.score(*TEST) > 0.95
    assert model.loss_[-1] < model.loss_[0]
    assert model.coverage_ == 1


@pytest.mark.parametrize("pooling", ["sum", "mean"])
@pytest.mark.parametrize("n_classes", [2, 6, 300])
def test_the_folded_table_is_the_model(vectors, rng, fit_weights, pooling, n_classes):
    labels = rng.permutation(600) % n_classes
    model = fs.NLSEClassifier(vectors, subspace_dim=3, n_models=2, epochs=2, pooling=pooling)
    weights = fit_weights(model.set_params(random_state=0), TRAIN[0], labels)
    tokens = ["filler1", "unheard", "positive2", "filler1"]
    rows = np.array([vectors[token] if token in vectors else np.zeros(20) for token in tokens])
    hidden = 1 / (1 + np.exp(-rows @ weights.S.T - weights.hidden_bias))
    odds = np.exp(weights.Y @ getattr(hidden, pooling)(axis=0) + weights.intercept)
    np.testing.assert_allclose(model.predict_proba([tokens])[0], odds / odds.sum(), rtol=1e-4)


def test_the_predictor_scores_what_training_scored(vectors):
    """Noisy labels, so that the score is not simply perfect, and texts that need rescaling."""
    texts, labels = sentiment(300, length=60)
    labels[::3] = labels[1::3]
    model = fs.NLSEClassifier(vectors, n_models=1, calibrate=False, random_state=0)
    model.fit(texts[:150], labels[:150], validation=(texts[150:], labels[150:]))
    score = f1_score(labels[150:], model.predict(texts[150:]), average="macro")
    assert 0.5 < score == pytest.approx(max(model.validation_scores_))


def test_the_best_epoch_is_kept(vectors):
    """The validation labels are wrong, so that they score best before the end."""
    held = TEST[0], list(map(dict(zip(KINDS, np.roll(KINDS, 1), strict=True)).get, TEST[1]))
    model = fs.NLSEClassifier(vectors, n_models=1, learning_rate=2e-4, random_state=0)
    scores = model.set_params(calibrate=False).fit(*TRAIN, validation=held).validation_scores_
    score = f1_score(held[1], model.predict(held[0]), average="macro")
    assert score == pytest.approx(max(scores)) != scores[-1]


def test_one_result_for_each_text_alone_or_in_a_batch(classifier):
    texts = ["", "zzz qqq", "positive1\npositive2", ["negative1", ""], *TEST[0]] * 70
    probabilities = classifier.predict_proba(iter(texts))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    for at in (0, 1, 2, 3, len(texts) - 1):
        assert np.array_equal(classifier.predict_proba([texts[at]])[0], probabilities[at])
    assert classifier.predict(texts)[2:4].tolist() == ["positive", "negative"]
    assert classifier.predict([]).shape == (0,)
    assert classifier.predict_proba([]).shape == (0, 3)


@pytest.mark.parametrize(
    "classes", [(3, -1, 7), (True, False, False), ("b", "a", "é"), (1.0, 2.0, 3.0)]
)
def test_labels_keep_their_type(vectors, tmp_path, classes):
    relabel = dict(zip(KINDS, classes, strict=True))
    frame = pd.DataFrame({"text": TRAIN[0], "label": map(relabel.get, TRAIN[1])}).sample(
        frac=1, random_state=0
    )
    model = fs.NLSEClassifier(vectors, random_state=0).fit(frame.text, frame.label)
    model.save(tmp_path / "model")
    loaded = fs.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(frame.text), model.predict_proba(frame.text))
    (label,) = loaded.predict(["filler1 filler2 positive1 filler3 filler4 filler5"]).tolist()
    assert (label, type(label)) == (classes[0], type(classes[0]))


@pytest.mark.bulk
def test_three_hundred_classes(rng):
    vectors = fs.WordVectors([f"w{i}" for i in range(300)], rng.normal(size=(300, 50)))
    labels = np.arange(6000) % 300
    texts = [f"w{label} " * 5 for label in labels]
    assert fs.NLSEClassifier(vectors, random_state=0).fit(texts, labels).score(texts, labels) > 0.9


@pytest.mark.parametrize("pooling", ["sum", "mean"])
@pytest.mark.bulk
def test_texts_of_five_thousand_tokens(vectors, pooling):
    model = fs.NLSEClassifier(vectors, n_models=2, pooling=pooling, random_state=0)
    assert model.fit(*sentiment(90, length=5000)).score(*unseen_sentiment(30, 5000)) > 0.9


def test_a_few_long_texts_do_not_undo_the_short_ones(vectors):
    texts, labels = sentiment(6, length=5000)
    model = fs.NLSEClassifier(vectors, pooling="sum", random_state=0)
    model.fit(TRAIN[0] + texts, TRAIN[1] + labels)
    assert model.score(*TEST) > 0.95


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_scale_of_the_vectors_does_not_matter(vectors, classifier, scale):
    scaled = fs.WordVectors(vectors.words, vectors.matrix * scale)
    model = fs.NLSEClassifier(scaled, random_state=0).fit(*TRAIN)
    np.testing.assert_allclose(
        model.predict_proba(TEST[0]), classifier.predict_proba(TEST[0]), atol=1e-3
    )


def test_sorted_rows_are_as_good_as_shuffled_ones_on_noisy_labels(vectors, rng):
    texts, labels = map(np.array, TRAIN)
    labels[::2] = rng.choice(KINDS, len(labels[::2]))

    def mean_score(rows):
        models = (fs.NLSEClassifier(vectors, n_models=1, random_state=seed) for seed in range(5))
        return np.mean([m.fit(texts[rows], labels[rows]).score(*TEST) for m in models])

    assert mean_score(np.argsort(labels)) > mean_score(np.arange(len(labels))) - 0.05 > 0.6


def test_rows_sorted_by_label_and_a_class_of_one(vectors):
    labels, texts = zip(
        *sorted(zip(TRAIN[1], TRAIN[0], strict=True)), ("rare", "filler1"), strict=True
    )
    model = fs.NLSEClassifier(vectors, random_state=0).fit(texts, labels)
    assert "rare" in model.classes_
    assert model.score(*TEST) > 0.95


def test_weights_decide_between_conflicting_labels(vectors):
    texts, labels = ["filler1"] * 200, ["a", "b"] * 100
    model = fs.NLSEClassifier(vectors, validation_fraction=0, random_state=0)
    assert model.fit(texts, labels, [3, 1] * 100).predict_proba(texts)[0, 0] == pytest.approx(
        0.75, abs=0.05
    )
    model.set_params(class_weight={"b": 3})
    assert model.fit(texts, labels, [2, 1] * 100).predict(texts[:1]) == ["b"]
    assert model.predict_proba(texts)[0, 0] == pytest.approx(2 / 3, abs=0.05)


def test_threads_do_not_change_the_model(vectors, classifier):
    for n_threads in (1, 3):
        model = fs.NLSEClassifier(vectors, random_state=0, n_threads=n_threads).fit(*TRAIN)
        assert np.array_equal(model.predict_proba(TEST[0]), classifier.predict_proba(TEST[0]))


def test_pickle_clone_and_threads(classifier):
    texts = TEST[0] * 10
    expected = classifier.predict_proba(texts)
    assert np.array_equal(pickle.loads(pickle.dumps(classifier)).predict_proba(texts), expected)
    with ThreadPoolExecutor(4) as pool:
        assert all(
            np.array_equal(p, expected) for p in pool.map(classifier.predict_proba, [texts] * 8)
        )
    assert clone(classifier).vectors is classifier.vectors
    with pytest.raises(NotFittedError):
        clone(classifier).predict(texts)


@pytest.mark.process
def test_pipeline_and_grid_search(vectors):
    pipeline = make_pipeline(fs.NLSEClassifier(vectors, n_models=1, random_state=0))
    search = GridSearchCV(pipeline, {"nlseclassifier__learning_rate": [1e-9, 0.01]}, cv=2, n_jobs=2)
    assert search.fit(*TRAIN).best_params_ == {"nlseclassifier__learning_rate": 0.01}


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        (["filler1"] * 2, ["a", "a"], {}, "two classes"),
        (["filler1"] * 2, ["a"], {}, "label for each"),
        (["filler1"] * 2, ["a", None], {}, "label 1 is None"),
        (["filler1"] * 2, [0.5, 1.5], {}, "label 0"),
        (["filler1"] * 2, ["a", 1], {}, "mix"),
        (["filler1", float("nan")], [0, 1], {}, "text 1 is nan"),
        (["", ""], [0, 1], {}, "empty"),
        ([], [], {}, "no texts"),
        ("ab", [0, 1], {}, "list"),
        (pd.DataFrame({"text": ["a", "b"]}), [0, 1], {}, "column"),
        (["filler1"] * 2, [0, 1], {"sample_weight": [1]}, "sample_weight"),
        (["filler1"] * 2, [0, 1], {"sample_weight": [1, -1]}, "sample_weight"),
        (["filler1"] * 2, [0, 1], {"validation": (["filler1"], [2])}, "validation label 2"),
    ],
)
def test_bad_examples(vectors, texts, labels, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fs.NLSEClassifier(vectors).fit(texts, labels, **options)


@pytest.mark.parametrize(
    "params",
    [
        {"subspace_dim": 0},
        {"pooling": "max"},
        {"class_weight": "even"},
        {"class_weight": {"happy": 2}},
        {"validation_fraction": 1},
        {"device": "tpu"},
        {"learning_rate": 1e38},
    ],
)
def test_bad_settings(vectors, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        fs.NLSEClassifier(vectors, **params).fit(*TRAIN)


def test_a_bare_string_asks_for_a_list(classifier):
    with pytest.raises(TypeError, match="list"):
        classifier.predict("positive1")


def test_an_absurd_learning_rate_is_an_error(vectors):
    with pytest.raises(ValueError, match="try a lower"):
        fs.NLSEClassifier(vectors, learning_rate=1e6, random_state=0).fit(*sentiment(200))


def test_only_the_proportions_of_sample_weights_count(vectors, rng):
    (texts, labels), weights = sentiment(200), rng.random(200)
    small, large = (
        fs.NLSEClassifier(vectors, random_state=0).fit(texts, labels, scale * weights)
        for scale in (1 / 256, 128)
    )
    np.testing.assert_allclose(small.predict_proba(texts), large.predict_proba(texts), atol=1e-5)


def test_a_one_column_array_is_not_taken_for_token_lists(classifier):
    with pytest.raises(TypeError, match="column"):
        classifier.predict(np.array([["a tweet"], ["another tweet"]]))
