"""Teachers that need no transformer, a few labels, and the agreement."""

import numpy as np
import pandas as pd
import pytest
from fasttext_twin import Twin
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from toy import KINDS, sentiment, topics

import fastsub as fs
from fastsub.models.distillation import few_labels, job, student
from fastsub.targets import read_labels

TEXTS, LABELS = sentiment(300)
NEW_TEXTS, NEW_LABELS = sentiment(60, seed=1)
TOPICS, LISTS = topics(300)
NEW_TOPICS, NEW_LISTS = topics(60, seed=1)
SCORE_OF = {"positive": 2.0, "neutral": 0.0, "negative": -2.5}
SCORES, NEW_SCORES = ([SCORE_OF[label] for label in each] for each in (LABELS, NEW_LABELS))
ORDER = sorted(KINDS)


def distill(teacher, texts=TEXTS, **options):
    return fs.distill(teacher, texts, **{"random_state": 0, "n_threads": 1} | options)


def kinds_in(texts):
    return [[kind for kind in ORDER if kind in text] for text in texts]


def classes(texts):
    return [kind for (kind,) in kinds_in(texts)]


def flags(texts):
    return np.array([[kind in text for kind in ORDER] for text in texts], int)


class Recorder:
    def __init__(self, function=classes):
        self.function, self.asked = function, []

    def __call__(self, texts):
        self.asked += texts
        return self.function(texts)


@pytest.mark.parametrize(
    ("function", "likeliest"),
    [
        (classes, 1),
        (lambda texts: np.array(classes(texts))[:, None], 1),
        (lambda texts: map(np.str_, classes(texts)), 1),
        (lambda texts: [dict.fromkeys(KINDS, 1) | {c: 3} for c in classes(texts)], 0.6),
        (lambda texts: pd.DataFrame(0.1 + 0.7 * flags(texts), columns=ORDER), 0.8),
    ],
)
def test_a_function_may_give_classes_votes_or_probabilities(function, likeliest):
    model = distill(function)
    assert (model.predict(NEW_TEXTS).tolist(), model.agreement_) == (NEW_LABELS, 1)
    assert model.predict_proba(NEW_TEXTS).max(axis=1).mean() == pytest.approx(likeliest, abs=0.04)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (kinds_in, {}),
        (lambda texts: list(map(set, kinds_in(texts))), {}),
        (lambda texts: pd.DataFrame(flags(texts), columns=ORDER), {}),
        (lambda texts: pd.DataFrame(0.9 * flags(texts), columns=ORDER), {"multi_label": True}),
    ],
)
def test_a_function_may_give_several_labels(function, options):
    assert distill(function, TOPICS, **options).predict(NEW_TOPICS) == NEW_LISTS


def test_the_kind_of_label_is_that_of_all_the_answers_and_not_of_the_first():
    texts = sorted(TEXTS, key=lambda text: "neutral" not in text)
    model = distill(lambda texts: [SCORE_OF[c] or 0 for c in classes(texts)], texts)
    np.testing.assert_allclose(model.predict(NEW_TEXTS), NEW_SCORES, atol=0.3)
    assert isinstance(model, fs.TextRegressor)
    assert 0.98 < model.agreement_ < 1
    sure_at_first = distill(lambda texts: np.maximum(flags(texts), flags(texts)[:, :1] / 9), texts)
    assert sure_at_first.predict(NEW_TEXTS).tolist() == list(map(ORDER.index, NEW_LABELS))


@pytest.mark.parametrize(
    ("estimator", "labels", "expected"),
    [
        (LogisticRegression(), LABELS, NEW_LABELS),
        (LinearSVC(), LABELS, NEW_LABELS),
        (LinearSVC(), np.ceil(SCORES), np.ceil(NEW_SCORES)),
    ],
)
def test_a_pipeline_teaches_its_classes(estimator, labels, expected):
    teacher = make_pipeline(CountVectorizer(), estimator).fit(TEXTS, labels)
    model = distill(teacher)
    assert model.predict(NEW_TEXTS).tolist() == list(expected)
    if hasattr(teacher, "predict_proba"):
        errors = model.predict_proba(NEW_TEXTS) - teacher.predict_proba(NEW_TEXTS)
        assert np.abs(errors).mean() < 0.03


@pytest.mark.parametrize(
    "estimator",
    [
        OneVsRestClassifier(LogisticRegression()),
        OneVsRestClassifier(LinearSVC()),
        RandomForestClassifier(10, random_state=0),
    ],
)
def test_a_pipeline_teaches_its_several_labels(estimator):
    teacher = make_pipeline(CountVectorizer(), estimator).fit(TOPICS, flags(TOPICS))
    expected = [list(map(ORDER.index, labels)) for labels in NEW_LISTS]
    assert distill(teacher, TOPICS).predict(NEW_TOPICS) == expected


def test_our_models_and_any_regressor_teach_what_they_know(tmp_path, write):
    for teacher in fs.TextRegressor(random_state=0), make_pipeline(CountVectorizer(), Ridge()):
        found = distill(teacher.fit(TEXTS, SCORES)).predict(NEW_TEXTS)
        np.testing.assert_allclose(found, NEW_SCORES, atol=0.5)
    fs.TextClassifier(random_state=0).fit(TOPICS, LISTS).save(tmp_path / "model")
    assert distill(fs.load(tmp_path / "model"), TOPICS).predict(NEW_TOPICS) == NEW_LISTS
    theirs = fs.load(write(bytes(Twin()), "model.bin"))
    assert distill(theirs).classes_.tolist() == sorted(theirs.classes_)


def test_each_text_is_asked_about_once_and_blank_or_labelled_ones_never():
    teacher = Recorder()
    distill(teacher, pd.Series([*TEXTS, None, " ", *TEXTS]))
    assert sorted(teacher.asked) == sorted(set(TEXTS))
    corrected = [text.upper() for text in TEXTS if "neutral" in text]
    labels = ["Positive"] * len(corrected)
    teacher = Recorder(lambda texts: classes(map(str.lower, texts)))
    model = distill(teacher, labelled=(corrected, labels))
    assert not any("neutral" in text for text in teacher.asked)
    assert set(model.predict([text.lower() for text in corrected])) == {"positive"}


def test_the_agreement_is_on_texts_that_its_student_never_saw():
    """Only memory could give these labels, and each text has a near copy."""
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abcdefgh"), 12)) for _ in range(500)]
    coins = dict(zip(texts, rng.integers(2, size=len(texts)).tolist(), strict=True))
    both = texts + [f"{text.upper()}!" for text in texts]
    model = distill(lambda asked: [coins[text[:12].lower()] for text in asked], both)
    assert 0.3 < model.agreement_ < 0.7


def test_the_student_trains_on_the_held_out_texts_too_unless_they_are_very_few(monkeypatch):
    fit, counts = fs.TextClassifier.fit, []

    def counting(self, texts, labels, weights):
        counts.append(np.count_nonzero(weights))
        return fit(self, texts, labels, weights)

    monkeypatch.setattr(fs.TextClassifier, "fit", counting)
    distill(classes)
    monkeypatch.setattr(student, "MOST_HELD", 5)
    distill(classes)
    assert counts == [pytest.approx(270, abs=3), 300, 295]
    assert np.isnan(distill(classes, ["positive", "negative"]).agreement_)


def test_a_seed_gives_the_same_student_on_any_threads(vectors):
    first, second = (distill(classes, vectors=vectors, n_threads=n) for n in (1, 2))
    assert np.array_equal(first.predict_proba(NEW_TEXTS), second.predict_proba(NEW_TEXTS))
    assert first.coverage_ == 1


def paired(n, seed):
    """Each text has two telling words: one that the labelled texts have, and one that they lack."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(2, n)
    return [f"{'ab'[k]}{rng.integers(3)} {'xy'[k] * 4} z{rng.integers(99)}" for k in labels], labels


@pytest.mark.parametrize(
    ("as_label", "expected"),
    [
        (int, [0, 1]),
        (lambda k: {k: 3, 1 - k: 1}, [0, 1]),
        (lambda k: [["ham"], ["spam", "junk"]][k], [["ham"], ["junk", "spam"]]),
        (lambda k: 0.01 + k, [pytest.approx(0, abs=0.3), pytest.approx(1, abs=0.3)]),
    ],
)
def test_with_no_teacher_it_learns_the_words_that_go_with_the_labelled_ones(as_label, expected):
    texts, labels = paired(40, seed=0)
    labelled = [text[:2] + text[7:] for text in texts], [as_label(k) for k in labels.tolist()]
    model = distill(None, paired(300, seed=1)[0], labelled=labelled)
    assert list(model.predict(["xxxx z1", "yyyy z1"])) == expected


@pytest.mark.parametrize("most", [20, 20_000])
@pytest.mark.parametrize("is_useful", [True, False])
def test_an_encoder_counts_for_as_much_as_it_knows(rng, monkeypatch, is_useful, most):
    monkeypatch.setattr(few_labels, "MAX_CENTRES", most)
    monkeypatch.setattr(few_labels, "MAX_CANDIDATES", 10 * most)
    monkeypatch.setattr(few_labels, "_ROWS_AT_ONCE", 100)
    texts = [f"word{i}" for i in range(300)] if is_useful else TEXTS
    encodings = rng.normal(size=(300, 3)) + 5 * is_useful * flags(TEXTS)
    model = fs.TextClassifier(random_state=0).fit(texts[:90], LABELS[:90]).predictor_
    given = read_labels(LABELS[:90])
    found = few_labels.guess_labels(model, texts[90:], given, encodings.astype("f"), rng)
    assert np.mean(np.take(found.names, found.matrix.heaviest()) == LABELS[90:]) > 0.97


def test_scores_for_the_labelled_points_are_those_of_leaving_each_out(rng):
    points = few_labels._unit_rows(rng.normal(size=(12, 5)).astype("f"))
    truth = np.eye(2, dtype="f")[rng.integers(2, size=10)]
    scores, left_out = few_labels._kernel_ridge(points, truth, rng)
    kernel = np.exp(few_labels.KERNEL_SHARPNESS * (points @ points.T - 1))

    def plain(kept, row):
        ridged = kernel[np.ix_(kept, kept)] + few_labels.RIDGE * np.eye(len(kept))
        return kernel[row, kept] @ np.linalg.solve(ridged, (truth - truth.mean(axis=0))[kept])

    expected = [plain(np.setdiff1d(range(10), row), row) for row in range(12)]
    np.testing.assert_allclose(np.vstack([left_out, scores]), expected, atol=1e-4)


def test_a_class_that_only_the_labelled_texts_have_is_learnt_with_a_warning():
    labelled = [f"spam{i} spam" for i in range(20)] + TEXTS[:5], ["spam"] * 20 + LABELS[:5]
    with pytest.warns(UserWarning, match="only `labelled` has 'spam'"):
        model = distill(
            lambda texts: [[*k, "neutral"][0] for k in kinds_in(texts)], labelled=labelled
        )
    assert model.predict(["spam", "positive1"]).tolist() == ["spam", "positive"]


def test_labelled_scores_join_a_teachers():
    labelled = [f"spam{i} spam" for i in range(60)], [9] * 60
    model = distill(lambda texts: flags(texts) @ [-1.5, 0, 1], labelled=labelled)
    assert model.predict(["spam"])[0] > 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": []}, "no texts"),
        ({"texts": "one text"}, "not one string"),
        ({"texts": ["a", 3]}, "text 1 is 3"),
        ({"labelled": TEXTS}, "must be a pair"),
        ({"labelled": ([], [])}, "has no texts"),
        ({"labelled": (NEW_TEXTS, LABELS)}, "60 texts and 300 labels"),
        ({"labelled": (NEW_TEXTS[:2], [0.5, np.nan])}, "score 1 is nan"),
        ({"labelled": (NEW_TEXTS[:2], ["pos", "neg"])}, "such as 'pos', but the teacher gives 'n"),
        ({"labelled": (TEXTS, LABELS)}, "every text is in"),
        ({"vectors": "glove.txt"}, "vectors must be"),
        ({"tokenizer": "bert"}, "tokenizer must be"),
        ({"class_weight": "even"}, "class_weight must be"),
        ({"n_threads": 0}, "n_threads"),
        ({"random_state": -1}, "random_state"),
        ({"cache": "answers"}, "name it with `cache_key`"),
        ({"cache_key": "first"}, "needs `cache`"),
    ],
)
def test_bad_input_fails_before_the_long_wait(options, message):
    teacher = Recorder()
    with pytest.raises((TypeError, ValueError), match=message):
        distill(teacher, **options)
    assert len(teacher.asked) <= 2 * job.N_TRIAL_TEXTS


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: None, "expected a list of labels, not None"),
        (lambda texts: "x" * len(texts), "expected a list of labels"),
        (lambda texts: classes(texts)[1:], "a label for each, not 63"),
        (lambda texts: [*classes(texts)[1:], None], "label 63 is None"),
        (lambda texts: [np.nan] * len(texts), "score 0 is nan"),
        (lambda texts: [object()] * len(texts), "is no label"),
        (lambda texts: [{"label": "good", "why": 0.9}] * len(texts), "label 0 has 'good'"),
        (lambda texts: (classes if TEXTS[0] in texts else kinds_in)(texts), "is no list"),
    ],
)
def test_a_bad_answer_stops_it_at_once(function, message):
    teacher = Recorder(function)
    with pytest.raises(ValueError, match=message):
        distill(teacher)
    assert len(teacher.asked) <= 128


def test_teachers_that_will_not_do(classifier, write, tmp_path):
    pipeline = make_pipeline(CountVectorizer(), RandomForestClassifier(2, random_state=0))
    regressor = fs.TextRegressor(random_state=0).fit(TEXTS, SCORES)
    for teacher, options, message in [
        (None, {}, "pass some texts as `labelled`"),
        (None, {"labelled": (["a", "b"], ["x", "x"])}, "two classes are needed"),
        (3, {}, "teacher must be"),
        (write("model"), {}, "is a file"),
        (tmp_path / "missing", {}, "is not a folder"),
        (lambda texts: ["same"] * len(texts), {}, "the only label is 'same'"),
        (lambda texts: [0.5] * len(texts), {"class_weight": "f1"}, "takes no `class_weight`"),
        (pipeline.fit(TEXTS, 2 * flags(TEXTS)), {}, "several outputs"),
        (classifier, {"multi_label": True}, "takes no `multi_label`"),
        (classifier, {"labelled": (["a"], ["spam"])}, "'spam', which the teacher lacks"),
        (regressor, {"labelled": (["a"], ["spam"])}, "must give scores"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            distill(teacher, **options)
    with pytest.raises(NotFittedError):
        distill(fs.TextClassifier())


def test_it_prints_nothing_unless_asked(capsys):
    distill(classes)
    assert capsys.readouterr() == ("", "")
    distill(classes, verbose=True)
    assert "teacher: 100%" in capsys.readouterr().err
