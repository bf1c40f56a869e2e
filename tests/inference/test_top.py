import tracemalloc

import numpy as np
import pytest
from pinned import saved
from toy import sentiment

import fastsub as fs
from fastsub._native import text as native
from fastsub.inference.head import Head
from fastsub.inference.table import Block, Table
from fastsub.targets.classes import Classes
from fastsub.text.features import Features
from fastsub.text.vocabulary import Vocabulary

TEXTS = ["", "best day ever", "not a good day", "rain stopped the match", *sentiment(20)[0]]


def plain_top(row, k, threshold):
    ranked = sorted(range(len(row)), key=lambda place: -row[place])
    return [place for place in ranked if row[place] >= threshold][:k]


def many_classes(n_classes, rng):
    features = Features("words", Vocabulary.from_words(map(str, range(50))))
    block = Block(features, "sum", rng.standard_normal((51, n_classes), np.float32))
    table = Table([block], np.zeros(n_classes, np.float32))
    return fs.Predictor._from_parts(fs.TweetTokenizer(), table, Head(Classes(np.arange(n_classes))))


@pytest.mark.parametrize("n_classes", [1, 2, 3, 8, 33])
@pytest.mark.parametrize("threshold", [0, 0.5, 1])
def test_selection_is_a_stable_sort(n_classes, threshold, rng):
    rows = rng.integers(0, 9, (50, n_classes)) / 8  # full of ties, also with the threshold
    for k in range(1, n_classes + 1):
        best, probabilities = np.empty((50, k), np.int32), np.empty((50, k))
        native.select_top(rows, threshold, best, probabilities)
        for row, own, values in zip(rows, best.tolist(), probabilities.tolist(), strict=True):
            expected = plain_top(row, k, threshold)
            assert own == expected + [-1] * (k - len(expected))
            assert values == row[expected].tolist() + [0] * (k - len(expected))


@pytest.mark.parametrize(
    "name", ["classifier-2", "many-class-classifier-1", "multi-label-classifier-2"]
)
@pytest.mark.parametrize(("k", "threshold"), [(1, 0), (2, 0.3), (10**12, 0), (3, 1)])
def test_the_pairs_are_the_largest_of_predict_proba(name, k, threshold):
    model = fs.load(saved(name))
    classes, rows = model.classes_.tolist(), model.predict_proba(TEXTS).tolist()
    expected = [[(classes[i], row[i]) for i in plain_top(row, k, threshold)] for row in rows]
    assert repr(model.predict_top(iter(TEXTS), k, threshold)) == repr(expected)  # types too


def test_a_classifier_gives_its_predictors_pairs(classifier):
    assert classifier.predict_top(X=TEXTS, k=2, threshold=0.1) == (
        classifier.predictor_.predict_top(TEXTS, 2, 0.1)
    )
    assert {len(pairs) for pairs in classifier.predict_top(TEXTS)} == {1}
    assert classifier.predict_top([]) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [("k", 0), ("k", 1.5), ("threshold", -0.1), ("threshold", 90), ("threshold", np.nan)],
)
def test_a_bad_option_is_named_even_with_no_texts(classifier, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        classifier.predict_top([], **{name: value})


@pytest.mark.parametrize("n_threads", [1, 3])
def test_the_classes_left_out_take_no_memory(n_threads, rng):
    model, texts = many_classes(5000, rng), [str(i % 50) for i in range(1000)]
    model.n_threads, expected = n_threads, model.predict(texts).tolist()
    tracemalloc.start()
    pairs = model.predict_top(texts, 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [own[0][0] for own in pairs] == expected
    assert peak < 6e6  # all the probabilities are 40 MB
