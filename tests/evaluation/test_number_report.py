"""A regressor's report, beside SciPy's and scikit-learn's numbers."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from toy import ratings, sentiment

import fastsub as fs
from fastsub.evaluation import cross_validate, regressor_report, score_regressor
from fastsub.inference.head import Head
from fastsub.targets.scores import Scores


def test_the_scores_with_ties_on_both_sides(regressor):
    texts, true = ratings(200, seed=1)
    texts, true = texts + texts[:50], np.append(true, true[50:100]).round()
    predicted, mean = regressor.predict(texts), np.full(250, true.mean())
    assert score_regressor(regressor, iter(texts), true) == pytest.approx(
        {
            "pearson": stats.pearsonr(true, predicted)[0],
            "spearman": stats.spearmanr(true, predicted)[0],
            "r2": metrics.r2_score(true, predicted),
            "mae": metrics.mean_absolute_error(true, predicted),
            "rmse": metrics.mean_squared_error(true, predicted) ** 0.5,
            "baseline_mae": metrics.mean_absolute_error(true, mean),
            "baseline_rmse": metrics.mean_squared_error(true, mean) ** 0.5,
        }
    )


def test_the_worst_misses_and_the_calibration(regressor):
    texts, true = ratings(200, seed=1)
    report, predicted = regressor_report(regressor, texts, true), regressor.predict(texts)
    worst = np.argsort(-abs(true - predicted))[:20]
    assert [(row["text"], row["true"], row["predicted"]) for row in report.mistakes] == [
        (texts[i], true[i], predicted[i]) for i in worst
    ]
    assert report.mistakes[0]["tokens"] == regressor.explain(texts[worst[0]])
    assert texts[worst[0]] in str(report)
    tenths = predicted.argsort().reshape(10, 20)
    assert [row["true"] for row in report.calibration] == pytest.approx(true[tenths].mean(axis=1))
    assert report.classes == report.confusions == report.coverage == []


@pytest.mark.parametrize(("unit", "origin"), [(1e-200, 0), (1e140, 0), (1, 1e9)])
def test_the_unit_does_not_matter(regressor, tmp_path, unit, origin):
    plain, (texts, true) = regressor.predictor_, ratings(50, seed=1)
    head = Head(Scores(origin + unit * plain.classes_))
    model = fs.Predictor._from_parts(plain.tokenizer, plain._table, head)
    report = regressor_report(model, texts, origin + unit * true)
    for name, value in score_regressor(plain, texts, true).items():
        scale = unit if name.endswith(("mae", "rmse")) else 1
        assert report.scores[name] / scale == pytest.approx(value, rel=1e-4)
    printed = float(str(report).splitlines()[-10].split()[0])
    assert (printed - report.mistakes[0]["true"]) / unit == pytest.approx(0, abs=0.02)
    report.save_html(tmp_path / "page.html")
    assert "nan" not in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("texts", [["positive1"], ["positive1", "negative1", ""], [["a", "b"]] * 3])
def test_equal_scores_have_errors_but_no_correlation(regressor, tmp_path, texts):
    for true in (0.1, regressor.predict(texts)[0]):
        report = regressor_report(regressor, texts, [true] * len(texts))
        assert np.isnan([report.scores[name] for name in ("pearson", "spearman", "r2")]).all()
        assert report.scores["mae"] == pytest.approx(abs(regressor.predict(texts) - true).mean())
        report.save_html(tmp_path / "page.html")
        assert "baseline_mae   0\n" in str(report)


def test_the_model_and_not_the_function_decides_the_scores(regressor, classifier):
    rated, labelled = ratings(20), sentiment(20)
    assert "pearson" in fs.evaluation.classifier_report(regressor, *rated).scores
    assert "accuracy" in score_regressor(classifier, *labelled)
    with pytest.raises(ValueError, match="scores need a TextRegressor"):
        score_regressor(classifier, *rated)
    with pytest.raises(ValueError, match=r"score 0 is '.*'; scores must be finite"):
        score_regressor(regressor, *labelled)
    with pytest.raises(ValueError, match="20 texts, but 19"):
        score_regressor(regressor, rated[0], rated[1][1:])


def test_folds_share_out_the_scores_and_keep_copies_and_groups_whole(monkeypatch):
    texts, true = ratings(150)
    true[:15] += 100
    fit, taught = fs.TextRegressor.fit, []

    def spy(self, texts, scores, groups):
        taught.append((texts, Scores.numbers(scores)))
        return fit(self, texts, scores, groups=groups)

    monkeypatch.setattr(fs.TextRegressor, "fit", spy)
    copies = [f"RT @name: {text}" for text in texts[100:125]]
    groups = [*range(125), *range(100, 125), *range(200, 225)]
    model, scores = fs.TextRegressor(random_state=0), [*true, *true[100:125]]
    report = cross_validate(model, texts + copies, scores, 3, groups=groups, random_state=0)
    for seen, numbers in taught:
        assert (numbers > 50).sum() == pytest.approx(10, abs=1)
        for trio in zip(texts[100:125], texts[125:], copies, strict=True):
            assert len({text in seen for text in trio}) == 1
    assert (len(taught), report.scores["texts"]) == (3, 175)
    assert all(row["true"] == true[texts.index(row["text"])] for row in report.mistakes[:15])


def test_cross_validation_finds_what_can_be_learnt_and_no_more(rng):
    (texts, true), model = ratings(150, seed=2), fs.TextRegressor(random_state=0)
    assert cross_validate(model, texts, true, 3, random_state=0).scores["pearson"] > 0.85
    noise = np.tile(rng.permutation(true), 2)
    assert cross_validate(model, texts * 2, noise, 3, random_state=0).scores["r2"] < 0.05
    with pytest.raises(ValueError, match=r"without one fold, the only label is 0\.5"):
        cross_validate(model, texts[:30], [0.5] * 29 + [1], random_state=1)
