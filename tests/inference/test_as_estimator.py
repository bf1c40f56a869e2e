"""A loaded model works where the fitted one does."""

import numpy as np
import pytest
from fasttext_twin import TEXTS, TWINS, Twin
from sklearn import metrics
from sklearn.base import is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted
from toy import ratings, sentiment, topics

import fastsub as fs


def two_classes(n, seed=0):
    texts, labels = sentiment(n, seed)
    return texts, [label if label == "positive" else "other" for label in labels]


def votes(n, seed=0):
    texts, labels = sentiment(n, seed)
    return texts, [{"neutral": 1} | {label: 3} for label in labels]


TASKS = {task.__name__: task for task in (sentiment, two_classes, votes, topics, ratings)}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """For each task: the model as fitted and as loaded, and new texts, some labelled wrongly."""
    found, path = {}, tmp_path_factory.mktemp("models") / "model"
    for name, task in TASKS.items():
        kind = fs.TextRegressor if task is ratings else fs.TextClassifier
        (fitted := kind(random_state=0).fit(*task(150))).save(path)
        texts, labels = task(90, seed=1)
        found[name] = fitted, fs.load(path), texts[:70] + texts[:69:-1], labels
    return found


@pytest.mark.parametrize("task", TASKS)
def test_it_is_the_same_kind_of_fitted_estimator_with_the_same_score(models, task):
    fitted, loaded, texts, labels = models[task]
    check_is_fitted(loaded)
    assert get_tags(loaded) == get_tags(fitted)
    assert (is_regressor(loaded), is_classifier(loaded)) == (task == "ratings", task != "ratings")
    assert 0.3 < loaded.score(X=iter(texts), y=labels) == fitted.score(texts, labels) < 1
    with pytest.raises(ValueError, match="a label for each of 89 texts, not 90"):
        loaded.score(texts[1:], labels)


@pytest.mark.parametrize("task", ["sentiment", "topics", "ratings"])
def test_the_score_is_scikit_learns(models, task, rng):
    _, loaded, texts, labels = models[task]
    true, found, weights = labels, loaded.predict(texts), rng.random(len(texts))
    if task == "topics":
        true, found = map(MultiLabelBinarizer().fit(labels).transform, (true, found))
    metric = metrics.r2_score if task == "ratings" else metrics.accuracy_score
    expected = metric(true, found, sample_weight=weights)
    assert loaded.score(texts, labels, weights) == pytest.approx(expected)


def test_r2_of_a_column_of_equal_scores_and_of_one(models):
    _, loaded, texts, scores = models["ratings"]
    assert loaded.score(texts, scores[:, None]) == loaded.score(texts, scores)
    assert loaded.score(texts[:3], [0.1] * 3) == 0
    assert loaded.score(texts[:1] * 3, loaded.predict(texts[:1] * 3)) == 1
    assert np.isnan(loaded.score(texts[:1], [1.0]))
    with pytest.raises(ValueError, match="score 1 is nan"):
        loaded.score(texts[:2], [1, np.nan])


@pytest.mark.parametrize(
    ("task", "scorers"),
    [
        ("sentiment", ["accuracy", "f1_macro", "neg_log_loss", "roc_auc_ovr"]),
        ("two_classes", ["balanced_accuracy", "neg_log_loss", "roc_auc"]),
        ("ratings", ["r2", "neg_mean_absolute_error"]),
    ],
)
def test_scorers_give_what_they_give_the_fitted_model(models, task, scorers):
    fitted, loaded, *data = models[task]
    for scorer in map(metrics.get_scorer, scorers):
        assert scorer(loaded, *data) == scorer(fitted, *data)
    for scoring in (None, scorers[-1]):
        ours, theirs = (
            cross_val_score(FrozenEstimator(model), *data, cv=2, scoring=scoring)
            for model in (loaded, fitted)
        )
        assert ours.tolist() == theirs.tolist()


WRAPPERS = {
    "calibrated": ("sentiment", CalibratedClassifierCV),
    "threshold": ("two_classes", lambda model: FixedThresholdClassifier(model, threshold=1e-3)),
    "votes": ("sentiment", lambda m: VotingClassifier([("a", m), ("b", m)], voting="soft")),
    "mean": ("ratings", lambda model: VotingRegressor([("a", model), ("b", model)])),
    "pipeline": ("sentiment", lambda model: make_pipeline(FunctionTransformer(), model)),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_frozen_it_serves_other_estimators(models, name):
    task, wrap = WRAPPERS[name]
    fitted, loaded, texts, labels = models[task]
    ours, theirs = (wrap(FrozenEstimator(m)).fit(texts, labels) for m in (loaded, fitted))
    assert ours.predict(texts).tolist() == theirs.predict(texts).tolist()
    if is_classifier(ours):
        assert np.array_equal(ours.predict_proba(texts), theirs.predict_proba(texts))


def test_what_would_train_it_is_told_to_freeze_it(models):
    _, loaded, *data = models["sentiment"]
    with pytest.raises(TypeError, match="FrozenEstimator"):
        loaded.fit(*data)
    with pytest.raises(ValueError, match="FrozenEstimator"):
        cross_val_score(loaded, *data, cv=2)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "predict_top"])
def test_x_stands_for_the_texts(models, method):
    fitted, loaded, texts, _ = models["sentiment"]
    assert np.array_equal(getattr(loaded, method)(X=texts), getattr(fitted, method)(texts))


@pytest.mark.parametrize("task", [*TASKS, "NLSE"])
def test_a_fitted_model_compresses_as_its_file_does(models, classifier, task, tmp_path):
    fitted = classifier if task == "NLSE" else models[task][0]
    fitted.save(whole := tmp_path / "whole")
    size, texts = whole.stat().st_size - 100, sentiment(20, seed=2)[0]
    before = fitted.predictor_.predict_proba(texts)
    fitted.compress(size).save(tmp_path / "ours")
    fs.load(whole).compress(size).save(tmp_path / "theirs")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    assert (tmp_path / "ours").stat().st_size <= size
    assert np.array_equal(fitted.predictor_.predict_proba(texts), before)
    np.testing.assert_allclose(fitted.compress(None).predict_proba(texts), before, atol=0.05)


def unsorted(write, **settings):
    """A model of fastText's whose first classes are z, 1 and 2."""
    return fs.load(write(bytes(Twin(**settings)).replace(b"__label__0\0", b"__label__z\0"), "m"))


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("name", TWINS)
def test_sorting_fasttexts_classes_changes_no_answer(write, tmp_path, name, is_compressed):
    model = unsorted(write, **TWINS[name])
    model = model.compress(None) if is_compressed else model
    model.with_sorted_classes().save(tmp_path / "sorted")
    found, order = fs.load(tmp_path / "sorted"), model.classes_.argsort()
    assert found.classes_.tolist() == sorted(model.classes_)
    expected = model.predict_proba(TEXTS)[:, order]
    np.testing.assert_allclose(found.predict_proba(TEXTS), expected, atol=1e-6)
    for ours, theirs in zip(found.explain(TEXTS[0]), model.explain(TEXTS[0]), strict=True):
        assert ours[1] == pytest.approx(theirs[1])


@pytest.mark.parametrize("n_labels", [2, 3])
def test_scorers_never_mistake_fasttexts_classes(write, n_labels):
    model, scorer = unsorted(write, n_labels=n_labels), metrics.get_scorer("neg_log_loss")
    true = np.arange(len(TEXTS)) % n_labels
    labels = model.classes_[true]
    assert model.score(TEXTS, labels) == np.mean(model.predict(TEXTS) == labels)
    with pytest.raises(ValueError, match="with_sorted_classes"):
        scorer(model, TEXTS, labels)
    expected = np.log(model.predict_proba(TEXTS)[np.arange(len(TEXTS)), true]).mean()
    assert scorer(model.with_sorted_classes(), TEXTS, labels) == pytest.approx(expected)
