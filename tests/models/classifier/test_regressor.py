"""`TextRegressor`, from its fit to its file."""

import joblib
import numpy as np
import pytest
from toy import KINDS, ratings, unseen_sentiment

import fastsub as fs

NEW, EXPECTED = ratings(300, seed=1)


@pytest.fixture(scope="module")
def regressor(vectors):
    return fs.TextRegressor(vectors, random_state=0).fit(*ratings(400))


def test_it_explains_all_but_the_noise(regressor):
    assert regressor.score(NEW, EXPECTED) > 0.9
    assert regressor.validation_score_ > 0.95
    assert regressor.predict(NEW).dtype == np.float64


def test_vectors_score_the_words_that_training_lacked(regressor):
    texts, labels = unseen_sentiment(200)
    levels = np.searchsorted(sorted(KINDS), labels)
    assert np.corrcoef(regressor.predict(texts), levels)[0, 1] > 0.9


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, 1.7e9), (-3, 10)])
def test_the_unit_of_the_scores_does_not_matter(scale, shift):
    texts, scores = ratings(200)
    plain, moved = (
        fs.TextRegressor(random_state=0).fit(texts, given).predict(NEW)
        for given in (scores, scale * scores + shift)
    )
    np.testing.assert_allclose((moved - shift) / scale, plain, atol=1e-3 if scale > 0 else 0.2)


@pytest.mark.parametrize("n_texts", [100, 600])
def test_a_stray_score_does_not_move_the_answers(n_texts):
    texts, scores = ratings(n_texts)
    scores[7] = 999
    with pytest.warns(UserWarning, match="1 of the scores, such as 999, lie far"):
        model = fs.TextRegressor(random_state=0).fit(texts, scores)
    assert model.score(NEW, EXPECTED) > 0.8


def test_a_few_high_scores_are_learnt():
    texts, scores = ratings(1000)
    gems = [f"a rare gem filler{i} sparkles{i}" for i in range(5)]
    model = fs.TextRegressor(random_state=0).fit(texts + gems, [*scores, *[9] * 5])
    assert model.predict(["a rare gem filler7 sparkles"])[0] > scores.max()


def test_it_has_no_classes_to_rank(regressor):
    with pytest.raises(ValueError, match="needs a classifier"):
        regressor.predictor_.predict_top(NEW)


def test_skewed_scores_keep_their_mean():
    texts, scores = ratings(1500)
    predicted = fs.TextRegressor(random_state=0).fit(texts, np.exp(scores)).predict(NEW)
    assert predicted.mean() == pytest.approx(np.exp(EXPECTED).mean(), rel=0.05)


def test_a_text_with_no_known_word_gets_the_mean(regressor):
    found = regressor.predict(["", "???", "Привет"])
    np.testing.assert_allclose(found, ratings(400)[1].mean(), atol=0.02)
    assert regressor.predictor_.intercept_ == pytest.approx(found[0])


def test_two_texts_are_enough():
    low, high = fs.TextRegressor().fit(["bad bad", "good good"], [1, 5]).predict(["bad", "good"])
    assert 1 <= low < high <= 5


def test_an_explanation_sums_to_the_score(regressor):
    for text in [*NEW[:20], "", "unknown positive1 ???", " ".join(NEW)]:
        total = regressor.predictor_.intercept_ + sum(push for _, push in regressor.explain(text))
        assert total == pytest.approx(regressor.predict([text])[0], abs=1e-6)
    without_windows = fs.TextRegressor(random_state=0).fit(*ratings(400))  # which credit neighbours
    pushes = dict(without_windows.explain("filler1 negative2 filler3"))
    assert min(pushes, key=pushes.get) == "negative2"


def test_the_top_words_are_those_that_move_a_score_most(regressor):
    top = regressor.top_words(3)
    for pole, start, sign in [("high", "positive", 1), ("low", "negative", -1)]:
        words, values = zip(*top[pole], strict=True)
        assert all(word.startswith(start) for word in words)
        assert list(values) == sorted(values, reverse=sign > 0)
        assert values[0] == pytest.approx(regressor.explain([words[0]])[0][1], abs=1e-6)


def test_an_answer_does_not_depend_on_its_batch(regressor):
    whole, predictor = regressor.predict(NEW).tolist(), regressor.predictor_
    assert [regressor.predict([text])[0] for text in NEW] == whole
    assert [score for score, _ in predictor.predict_stream(NEW, batch_size=7)] == whole
    assert regressor.predict([]).shape == (0,)


def test_it_is_saved_mapped_and_compressed(regressor, tmp_path):
    expected = regressor.predict(NEW)
    regressor.save(tmp_path / "model")
    joblib.dump(regressor, tmp_path / "pickle")
    for loaded in fs.load(tmp_path / "model"), joblib.load(tmp_path / "pickle", mmap_mode="r"):
        assert np.array_equal(loaded.predict(NEW), expected)
    regressor.compress(30_000).save(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size <= 30_000 < (tmp_path / "model").stat().st_size
    assert np.abs(fs.load(tmp_path / "small").predict(NEW) - expected).mean() < 0.05
