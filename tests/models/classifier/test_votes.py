"""Classifiers that learn from votes, or from another model's probabilities."""

import numpy as np
import pytest
from toy import KINDS, sentiment

import fastsub as fs

CLASSES = sorted(KINDS)
MIXTURES = np.array([[0.6, 0.4, 0], [0.1, 0.6, 0.3], [0, 0.1, 0.9]])
MODELS = fs.TextClassifier, fs.NLSEClassifier, fs.LogLinearClassifier


def mixed(n, seed=0):
    """Each kind of telling word has its shares of the classes."""
    texts, labels = sentiment(n, seed)
    return texts, MIXTURES[np.searchsorted(CLASSES, labels)]


def as_dicts(shares):
    return [dict(zip(CLASSES, row, strict=True)) for row in shares.tolist()]


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_learns_the_shares_and_not_just_their_leader(vectors, kind):
    (texts, shares), (new, expected) = mixed(600), mixed(200, seed=1)
    soft = kind(vectors, random_state=0).fit(texts, as_dicts(shares))
    hard = kind(vectors, random_state=0).fit(texts, shares.argmax(axis=1))
    assert soft.classes_.tolist() == CLASSES
    assert np.abs(soft.predict_proba(new) - expected).mean() < 0.05
    assert np.abs(hard.predict_proba(new) - expected).mean() > 0.15
    assert soft.score(new, as_dicts(expected)) > 0.9


@pytest.mark.parametrize("kind", MODELS)
def test_unanimous_votes_give_the_model_that_classes_do(vectors, kind):
    texts, labels = sentiment(90)
    voted, plain = (
        kind(vectors, random_state=0).fit(texts, given).predict_proba(texts)
        for given in ([{label: 3} for label in labels], labels)
    )
    assert np.array_equal(voted, plain)


def test_every_part_learns_from_shares(vectors):
    model = fs.TextClassifier(vectors, random_state=0).fit(*mixed(600))
    assert min(part["score"] for part in model.parts_.values()) > 0.8


def test_independent_probabilities_need_not_sum_to_one():
    (texts, shares), (new, expected) = mixed(600), mixed(200, seed=1)
    model = fs.TextClassifier(multi_label=True, random_state=0).fit(texts, shares**0.5)
    assert np.abs(model.predict_proba(new) - expected**0.5).mean() < 0.05
    assert model.predict(["negative1 filler1 filler2 filler3 filler4 filler5"]) == [[0, 1]]


@pytest.mark.parametrize("class_weight", [None, "f1", "balanced"])
def test_a_class_that_got_no_vote_is_kept_and_never_given(class_weight):
    texts, shares = mixed(300)
    labels = [{"other": 0} | label for label in as_dicts(shares)]
    model = fs.TextClassifier(class_weight=class_weight, random_state=0).fit(texts, labels)
    assert model.classes_.tolist() == sorted([*CLASSES, "other"])
    assert "other" not in model.predict(texts)


def test_votes_and_classes_can_validate_each_other():
    (texts, shares), (held, labels) = mixed(300), sentiment(1200, seed=1)
    sure = fs.TextClassifier(random_state=0).fit(texts, as_dicts(shares), validation=(held, labels))
    unsure = fs.TextClassifier(random_state=0)
    unsure.fit(held, labels, validation=(texts * 4, as_dicts(shares) * 4))
    assert sure.predict_proba(held).max(axis=1).mean() > 0.9
    assert unsure.predict_proba(held).max(axis=1).mean() < 0.95


def test_an_answer_is_right_if_it_ties_for_the_most_votes():
    model = fs.TextClassifier(random_state=0).fit(*sentiment(90))
    labels = [{"neutral": 2, "positive": 2}, {"neutral": 3, "positive": 2}]
    assert model.score(["positive1", "positive1"], labels) == 0.5
