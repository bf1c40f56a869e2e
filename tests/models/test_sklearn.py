"""scikit-learn's own checks, as far as they apply."""

import inspect

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict
from sklearn.utils import estimator_checks as checks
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
@pytest.mark.parametrize("kind", [*WITH_VECTORS, fs.NeighbourMapper, fs.TextClassifier])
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
