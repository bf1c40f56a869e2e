"""scikit-learn's own checks, as far as they apply."""

import inspect

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.utils import estimator_checks as checks
from sklearn.utils.validation import check_array
from toy import sentiment, tagged

import fastsub as fs

WITH_VECTORS = [
    fs.NLSEClassifier,
    fs.LogLinearClassifier,
    fs.WindowTagger,
    fs.DependencyParser,
    fs.TreeLSTMClassifier,
]


def test_the_mapper_passes_the_checks_for_arrays():
    mapper = fs.EmbeddingMapper(hidden_dim=4, max_iter=5)
    results = checks.check_estimator(mapper, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert list(failed) == ["check_fit_score_takes_y"]  # its y is named `trained`
    assert len(results) > 40


class RegressorOfRows(fs.TextRegressor):
    """Spells each number as a word, so that the checks for arrays can run."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(self.spelled(X), y, sample_weight)

    def predict(self, X):
        return super().predict(self.spelled(X))

    def score(self, X, y, sample_weight=None):
        return super().score(self.spelled(X), y, sample_weight)

    def spelled(self, X):
        return [[f"c{j}v{round(2 * x)}" for j, x in enumerate(row)] for row in check_array(X)]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = False, True
        return tags


def test_the_regressor_passes_the_checks_that_apply_to_texts():
    results = checks.check_estimator(RegressorOfRows(n_threads=1), on_fail=None, on_skip=None)
    assert {r["check_name"] for r in results if r["status"] == "failed"} == {
        "check_n_features_in",  # texts have no columns
        "check_n_features_in_after_fitting",
        "check_sample_weight_equivalence_on_dense_data",  # IDF counts texts, and not their weights
    }
    assert len(results) > 50


@pytest.mark.parametrize(
    "check",
    [
        checks.check_estimator_repr,
        checks.check_no_attributes_set_in_init,
        checks.check_get_params_invariance,
        checks.check_set_params,
        checks.check_parameters_default_constructible,
        checks.check_do_not_raise_errors_in_init_or_set_params,
        checks.check_mixin_order,
        checks.check_valid_tag_types,
    ],
)
@pytest.mark.parametrize(
    "kind", [*WITH_VECTORS, fs.NeighbourMapper, fs.TextClassifier, fs.TextRegressor]
)
def test_the_others_pass_the_checks_that_need_no_data(vectors, kind, check):
    """The rest fit on random numbers, which are neither texts nor pairs of one dimension."""
    check(kind.__name__, kind(vectors) if kind in WITH_VECTORS else kind())


@pytest.mark.parametrize("kind", WITH_VECTORS[:3])
def test_fit_keeps_the_parameters_and_forgets_the_last_fit(vectors, kind):
    make = tagged if kind is fs.WindowTagger else sentiment
    model, (texts, labels) = kind(vectors, epochs=2, random_state=0), make(60)
    with pytest.raises(NotFittedError):
        model.predict(texts)
    before, names = model.get_params(), set(vars(model))
    assert model.fit(*make(30, seed=1)).fit(texts, labels) is model
    assert model.get_params() == before
    assert all("_" in (name[0], name[-1]) for name in vars(model).keys() - names)
    assert model.loss_ == clone(model).fit(texts, labels).loss_


@pytest.mark.parametrize("kind", [*WITH_VECTORS[:3], fs.TextClassifier])
def test_x_and_y_stand_for_the_first_arguments(vectors, kind):
    X, y = (tagged if kind is fs.WindowTagger else sentiment)(60)
    model, plain = (kind(vectors, random_state=0) for _ in range(2))
    model.fit(y=y, X=X)
    assert list(model.predict(X=X)) == list(plain.fit(X, y=y).predict(X))
    assert model.score(X=X, y=y) == plain.score(X, y)
    if is_classifier(model):
        assert np.array_equal(model.predict_proba(X=X), plain.predict_proba(texts=X))
        with pytest.raises(TypeError, match="`X` stands for `texts`"):
            model.fit(X=X, texts=X, labels=y)


@pytest.mark.parametrize("kind", [fs.EmbeddingMapper, fs.NeighbourMapper])
def test_a_mapper_takes_both_names_of_its_arguments(rng, kind):
    X, y = rng.normal(size=(2, 9, 3))
    mapper, plain = kind(random_state=0).fit(X=X, y=y), kind(random_state=0).fit(X, trained=y)
    assert np.array_equal(mapper.transform(X=X), plain.transform(initial=X))


def test_metadata_is_routed_to_fit_and_score(vectors):
    texts, labels = sentiment(90)
    is_neutral = np.array(labels) == "neutral"
    with config_context(enable_metadata_routing=True):
        model = fs.NLSEClassifier(vectors, random_state=0).set_fit_request(sample_weight="fitting")
        search = GridSearchCV(model.set_score_request(sample_weight=True), {"epochs": [3]}, cv=2)
        search.fit(X=texts, y=labels, fitting=1e-6 + is_neutral, sample_weight=1.0 * ~is_neutral)
    assert (set(search.predict(texts)), search.best_score_) == ({"neutral"}, 0)


def test_cross_validation_gives_probabilities(vectors):
    model, (texts, labels) = fs.NLSEClassifier(vectors, random_state=0), sentiment(300)
    assert is_classifier(model)
    probabilities = cross_val_predict(model, texts, labels, cv=2, method="predict_proba")
    assert np.mean(np.unique(labels)[probabilities.argmax(axis=1)] == labels) > 0.9


@pytest.mark.parametrize(
    "kind",
    [
        *WITH_VECTORS,
        fs.TextClassifier,
        fs.TextRegressor,
        fs.EmbeddingMapper,
        fs.NeighbourMapper,
        fs.CBOW,
        fs.StructuredSkipGram,
    ],
)
def test_every_model_takes_the_common_parameters_by_keyword(kind):
    _, *others = inspect.signature(kind).parameters.values()
    assert {"random_state", "n_threads", "verbose"} <= {parameter.name for parameter in others}
    assert {parameter.kind for parameter in others} == {inspect.Parameter.KEYWORD_ONLY}
