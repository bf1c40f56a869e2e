"""Labels find their classes across files as they do within one."""

from enum import Enum

import numpy as np
import pytest
from toy import sentiment, tagged, topics

import fastsub as fs
from fastsub._labels import fold_label

CLASSIFIERS = [fs.TextClassifier, fs.NLSEClassifier]
# A model's three classes, and how another file spells them.
SPELLINGS = [
    (["pos", "caf\u00e9", "stra\u00dfe"], [" Pos ", "CAFE\u0301", "STRASSE"]),
    ([1, 0, -1], ["1", "0.0", " -1"]),
    (["1", "0", "-1.0"], [1, 0.0, -1]),
    ([True, False, False], ["true", "FALSE", "False"]),
]


def respelled(labels, names):
    return [names[["positive", "negative", "neutral"].index(label)] for label in labels]


def test_only_a_whole_number_loses_its_ending():
    labels = " 7.0", "-7.0", "70", "v7.0", "1.2.0", "7.00"
    assert list(map(fold_label, labels)) == ["7", "-7", "70", "v7.0", "1.2.0", "7.00"]


@pytest.mark.parametrize(("own", "other"), SPELLINGS)
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_other_spellings_change_nothing(vectors, kind, own, other):
    (texts, labels), (held, truth) = sentiment(90), sentiment(60, seed=1)
    truth[::4] = truth[1::4]

    def outcome(names):
        model = kind(vectors, class_weight={names[0]: 3}, random_state=0)
        true = respelled(truth, names)
        model.fit(texts, respelled(labels, own), validation=(held, true))
        report = fs.evaluation.classifier_report(model, held, true)
        scores = model.score(held, true), fs.evaluation.score_classifier(model, held, true)
        return *scores, report.classes, model.predict_proba(held).tolist()

    assert outcome(other) == outcome(own)
    assert 0.5 < outcome(other)[0] < 1


def test_two_spellings_in_a_list_are_one_label():
    (texts, labels), (held, truth) = topics(120), topics(60, seed=1)

    def outcome(true):
        model = fs.TextClassifier(random_state=0).fit(texts, labels, validation=(held, true))
        scores = model.score(held, true), fs.evaluation.score_classifier(model, held, true)
        return *scores, model.validation_loss_

    assert outcome([[*map(str.upper, own), *map(str.title, own)] for own in truth]) == outcome(
        truth
    )


def test_labels_with_no_class(classifier):
    texts = ["positive1 positive2"] * 2
    assert classifier.score(texts, ["Positive", "other"]) == 0.5
    with pytest.raises(ValueError, match="no label is a class: the first is 'pos'"):
        classifier.score(texts, ["pos", "neg"])


def test_labels_that_numpy_would_cut_keep_their_values():
    texts, labels = sentiment(60)
    names = ["a", "a\0", Enum("Mood", {"FLAT": "flat"}, type=str).FLAT]
    model = fs.TextClassifier(random_state=0).fit(texts, respelled(labels, names))
    assert model.classes_.tolist() == ["a", "a\0", "flat"]
    assert model.score(texts, respelled(labels, names)) == 1


def test_a_class_has_one_weight():
    with pytest.raises(ValueError, match="names the class 'positive' twice"):
        fs.TextClassifier(class_weight={"positive": 2, "Positive": 3}).fit(*sentiment(30))


def test_tags_match_as_labels_do_and_keep_their_case(vectors):
    sentences, tags = tagged(60)
    tags = [[*own[:3], "CUE", "filler"] for own in tags]
    loud = [[tag if tag == "cue" else tag.upper() for tag in own] for own in tags]
    model = fs.WindowTagger(vectors, epochs=10, random_state=0, n_threads=1)
    model.fit(sentences, tags, validation=(sentences, loud))
    assert model.score(sentences, loud) == max(model.validation_scores_) > 0.95
    assert model.score(sentences, [list(map(str.swapcase, own)) for own in tags]) <= 0.6


def test_semeval_f1_folds_labels_alike():
    true, predicted = np.array([" Positive", "NEGATIVE", "other"]), ["positive", "negative", "x"]
    assert fs.metrics.semeval_f1(true, predicted) == 1
    assert fs.metrics.semeval_f1(["1.0", "0.0"], [1, 1], positive=1, negative=0) == 1 / 3
