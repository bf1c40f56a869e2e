"""A student learns what its teacher meant: its choices, its kind of label, and its classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import fastsub as fs

TEXTS = [f"level{i % 3} word{i // 3}" for i in range(300)]
LEVELS = np.arange(300) % 3
CHANCES = np.array([0.02, 0.3, 0.9])[LEVELS]  # the middle one is "no" by probability alone
SHARES = [{"yes": p, "no": 1 - p} for p in CHANCES]
NAMES = ["anger", "joy", "love"]


def distill(teacher, **options):
    return fs.distill(teacher, TEXTS, random_state=0, n_threads=1, **options)


def by_level(answer):
    return lambda texts: [answer(int(text[5]), TEXTS.index(text)) for text in texts]


def ours(**options):
    return fs.TextClassifier(class_weight={"yes": 8}, random_state=0, n_threads=1, **options)


def with_threshold():
    pipeline = make_pipeline(CountVectorizer(token_pattern=r"level\d"), LogisticRegression())
    labels = np.where(np.random.default_rng(0).random(300) < CHANCES, "yes", "no")
    return FixedThresholdClassifier(pipeline, threshold=0.15).fit(TEXTS, labels)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ours().fit(TEXTS, SHARES),
        lambda: ours(multi_label=True).fit(TEXTS, SHARES).predictor_,
        lambda: make_pipeline(ours(multi_label=True)).fit(TEXTS, SHARES),
        with_threshold,
    ],
)
def test_the_student_chooses_as_the_teacher_does(make):
    model = distill(teacher := make())
    assert "yes" in teacher.predict(TEXTS)[1]
    assert list(model.predict(TEXTS)) == list(teacher.predict(TEXTS))
    assert model.agreement_ == 1


def test_the_agreement_is_with_the_teachers_choices_under_another_class_weight():
    teacher = ours().fit(TEXTS, SHARES)
    model = distill(teacher, class_weight="balanced")
    assert model.predict(TEXTS)[1] == "no"
    truth = np.mean(model.predict(TEXTS) == teacher.predict(TEXTS))
    assert model.agreement_ == pytest.approx(truth, abs=0.2)


@pytest.mark.parametrize("number", [lambda k, i: 40 * k + i % 9, lambda k, i: 40.0 * k])
def test_whole_numbers_need_a_kind_and_their_answers_are_kept(number, tmp_path):
    asked, options = [], {"cache": tmp_path, "cache_key": "judge"}

    def teacher(texts):
        asked.extend(texts)
        return by_level(number)(texts)

    for _ in range(2):
        with pytest.raises(ValueError, match='pass `kind="classes"` or `kind="scores"`'):
            distill(teacher, **options)
        assert len(asked) == 64
    assert distill(teacher, kind="scores", **options).predict(TEXTS)[1] == pytest.approx(42, abs=5)
    assert distill(teacher, kind="classes", **options).classes_[0] == 0
    assert asked == TEXTS


@pytest.mark.parametrize("teacher", [None, by_level(lambda k, i: k)])
def test_labelled_whole_floats_need_a_kind(teacher):
    labelled = TEXTS[:30], pd.Series(LEVELS[:30], dtype=float)
    with pytest.raises(ValueError, match=r"in `labelled`.*`kind="):
        distill(teacher, labelled=labelled)
    assert distill(teacher, labelled=labelled, kind="classes").classes_.tolist() == [0, 1, 2]
    assert isinstance(distill(teacher, labelled=labelled, kind="scores"), fs.TextRegressor)


def test_what_is_clear_needs_no_kind_and_takes_no_other():
    assert distill(by_level(lambda k, i: 100 * k)).classes_.tolist() == [0, 100, 200]
    labelled = TEXTS[:30], 1.0 * LEVELS[:30]
    assert isinstance(distill(by_level(lambda k, i: k / 2), labelled=labelled), fs.TextRegressor)
    tree = make_pipeline(CountVectorizer(), DecisionTreeRegressor(random_state=0))
    assert isinstance(distill(tree.fit(TEXTS, LEVELS)), fs.TextRegressor)
    for options, message in [
        ({"kind": "scores"}, "the teacher gives classes"),
        ({"kind": "scores", "multi_label": True}, "no `multi_label`"),
        ({"kind": "numbers"}, "kind must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            distill(with_threshold(), **options)


@pytest.mark.parametrize("form", [str, lambda name: [name], lambda name: {name: 1, "joy": 0.1}])
def test_a_functions_spellings_are_one_class(form):
    teacher = by_level(lambda k, i: form(NAMES[k] if i > 200 else f"{NAMES[k].upper()} "))
    with pytest.warns(UserWarning, match="merged the label 'ANGER ' into 'anger'"):
        assert distill(teacher).classes_.tolist() == NAMES


def test_a_classifiers_classes_stay_apart():
    teacher = make_pipeline(CountVectorizer(), LinearSVC(random_state=0))
    teacher.fit(TEXTS, np.take(["US", "Us", "us"], LEVELS))
    assert distill(teacher).classes_.tolist() == ["US", "Us", "us"]


def ranked(k):
    return [NAMES[k], NAMES[k - 1], NAMES[k - 2]], [0.7, 0.2, 0.1]


@pytest.mark.parametrize(
    ("answer", "likeliest"),
    [
        (lambda k, i: {"label": NAMES[k], "score": 0.7}, 1),
        (lambda k, i: [{"label": c, "score": p} for c, p in zip(*ranked(k), strict=True)], 0.7),
        (lambda k, i: {"sequence": TEXTS[i], "labels": ranked(k)[0], "scores": ranked(k)[1]}, 0.7),
    ],
)
def test_a_function_may_give_a_pipelines_output(answer, likeliest):
    model = distill(by_level(answer))
    assert model.predict(TEXTS[:3]).tolist() == NAMES
    assert model.predict_proba(TEXTS).max(axis=1).mean() == pytest.approx(likeliest, abs=0.04)


def test_a_pipelines_numbered_class_is_a_class():
    assert distill(by_level(lambda k, i: {"label": k, "score": 0.9})).classes_.tolist() == [0, 1, 2]
