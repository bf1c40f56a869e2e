"""A report's intervals: beside exact ones, and against populations whose scores are known."""

import numpy as np
import pytest
import simulated
from scipy import stats
from simulated import Given, numbered
from toy import ratings, sentiment, topics

import fastsub as fs
from fastsub.evaluation import classifier_report


def of_hits(is_right, texts=None, groups=None):
    model = Given(np.tile([0.8, 0.2], (len(is_right), 1)))
    texts = texts or numbered(range(len(is_right)))
    return classifier_report(model, texts, np.where(is_right, 0, 1), groups=groups)


def width(report):
    return np.ptp(report.intervals["accuracy"])


def test_every_score_of_every_kind_has_one_that_holds_it(classifier, regressor):
    texts, labels = sentiment(60, 1)
    votes = [{label: 3, "angry": 1} for label in labels]
    lists = fs.TextClassifier(random_state=0).fit(*topics(100))
    cases = (classifier, texts, votes), (lists, *topics(60, 1)), (regressor, *ratings(60, 1))
    for case in cases:
        report = classifier_report(*case)
        assert list(report.intervals) == list(report.scores)
        assert report.intervals == classifier_report(*case).intervals
        for name, (low, high) in report.intervals.items():
            assert low <= report.scores[name] <= high
            assert (low == high) == (name in ("texts", "unknown_labels"))


@pytest.mark.parametrize(("n_right", "n_texts"), [(200, 200), (0, 200), (150, 200), (9000, 10000)])
def test_accuracy_has_nearly_wilsons_interval(n_right, n_texts):
    expected = stats.binomtest(n_right, n_texts).proportion_ci(method="wilson")
    found = of_hits(np.arange(n_texts) < n_right).intervals["accuracy"]
    assert found == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_copies_and_groups_add_no_certainty():
    once, tenfold = np.arange(100) < 70, np.arange(1000) % 100 < 70
    copies, groups = numbered(range(100)) * 10, np.arange(1000) % 100
    expected = pytest.approx(width(of_hits(once)), rel=0.1)
    assert width(of_hits(tenfold, copies)) == expected
    assert width(of_hits(tenfold, groups=groups)) == expected
    assert width(of_hits(tenfold)) * 10**0.5 == expected
    assert np.isnan(of_hits(once, groups=np.zeros(100)).intervals["accuracy"]).all()


def test_a_regressors_are_those_of_a_plain_bootstrap(rng):
    true, model = simulated.stars(rng, 400)
    rows = rng.integers(400, size=(2000, 400))
    x, y = true[rows], model.answers[rows]

    def pearson(*pair):
        return np.prod(stats.zscore(pair, axis=2), axis=0).mean(axis=1)

    plain = {
        "pearson": pearson(x, y),
        "spearman": pearson(*stats.rankdata([x, y], axis=2)),
        "r2": 1 - ((x - y) ** 2).mean(axis=1) / x.var(axis=1),
        "mae": abs(x - y).mean(axis=1),
        "rmse": ((x - y) ** 2).mean(axis=1) ** 0.5,
        "baseline_rmse": x.std(axis=1),
    }
    report = classifier_report(model, numbered(range(400)), true)
    for name, values in plain.items():
        expected = np.quantile(values, [0.025, 0.975])
        assert report.intervals[name] == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_a_model_that_is_too_sure_is_found_out(rng):
    labels, model = simulated.classes(rng, 1000, [1, 1, 1], 1.5, sharpness=2)
    report = classifier_report(model, numbered(range(1000)), labels)
    assert report.intervals["calibration_error"][0] > 0.06
    calibrated = Given(model.answers**0.5 / (model.answers**0.5).sum(axis=1, keepdims=True))
    comparison = fs.evaluation.compare(model, calibrated, numbered(range(1000)), labels)
    assert comparison.intervals["calibration_error"][1] < 0
