"""How often intervals hold the truth, and how often `compare` finds a difference that is not there.

`pytest -s -m large tests/evaluation/test_simulations.py` prints the manual's figures.
"""

from functools import partial

import numpy as np
import pytest
from simulated import classes, lists, numbered, stars

from fastsub.evaluation import classifier_report, compare
from fastsub.evaluation.tally import Tally


def zipf(n_classes):
    return 1 / np.arange(1, n_classes + 1)


POPULATIONS = {
    "2 classes": partial(classes, priors=[1, 1], skill=1.0),
    "3 classes": partial(classes, priors=[5, 3, 2], skill=1.5),
    "3 classes, too sure": partial(classes, priors=[5, 3, 2], skill=1.5, sharpness=1.5),
    "3 classes, near twins": partial(classes, priors=[5, 3, 2], skill=1.5, shared=0.97),
    "2 rare classes of 4": partial(classes, priors=[60, 38, 1, 1], skill=2.5),
    "nearly perfect": partial(classes, priors=[1, 1], skill=3.6),
    "77 classes, most rare": partial(classes, priors=zipf(77), skill=3.2),
    "100 classes": partial(classes, priors=np.ones(100), skill=3.5),
    "lists of 12": partial(lists, priors=0.3 * zipf(12), skill=2.5),
    "stars": stars,
}


def large(*values):
    return pytest.param(*values, marks=pytest.mark.large)


@pytest.fixture(autouse=True)
def no_examples_of_mistakes(monkeypatch):
    monkeypatch.setattr(Tally, "_keep_worst", lambda *_: None)


@pytest.mark.parametrize(
    ("name", "n_texts", "n_trials", "least"),
    [
        ("2 rare classes of 4", 200, 30, 0.8),
        ("100 classes", 300, 10, 0.8),
        large("3 classes", 300, 500, 0.92),
        large("3 classes, too sure", 300, 500, 0.92),
        large("2 rare classes of 4", 200, 500, 0.92),
        large("nearly perfect", 100, 500, 0.92),
        large("77 classes, most rare", 400, 200, 0.92),
        large("100 classes", 300, 200, 0.92),
        large("lists of 12", 300, 500, 0.92),
        large("stars", 100, 1000, 0.92),
    ],
)
def test_intervals_hold_the_populations_scores(rng, name, n_texts, n_trials, least):
    size = max(20_000, n_texts * n_trials)
    labels, model = POPULATIONS[name](rng, size)
    truth = classifier_report(model, numbered(range(size)), labels).scores
    del truth["texts"]
    holds = []
    for rows in rng.integers(size, size=(n_trials, n_texts)):
        # Drawn twice, a text would count as a copy.
        texts = [f"{text} {place}" for place, text in enumerate(numbered(rows))]
        intervals = classifier_report(model, texts, labels[rows]).intervals
        holds.append([intervals[k][0] <= score <= intervals[k][1] for k, score in truth.items()])
    shares = np.mean(holds, axis=0)
    print(name, dict(zip(truth, shares.round(3).tolist(), strict=True)))
    assert shares.min() >= least


@pytest.mark.parametrize(
    ("name", "n_texts", "n_copies", "n_trials"),
    [
        ("2 classes", 100, 1, 200),
        large("2 classes", 200, 1, 1000),
        large("2 classes", 40, 10, 1000),
        large("3 classes, near twins", 500, 1, 1000),
        large("lists of 12", 100, 1, 500),
        large("stars", 200, 1, 1000),
    ],
)
def test_equally_good_models_differ_one_time_in_twenty(rng, name, n_texts, n_copies, n_trials):
    rows, winners = np.arange(n_texts).repeat(n_copies), []
    for _ in range(n_trials):
        labels, old, new = POPULATIONS[name](rng, n_texts, n_models=2)
        winners.append(compare(old, new, numbered(rows), labels[rows]).winner)
    share = 1 - winners.count(None) / n_trials
    print(name, n_texts, n_copies, round(share, 3))
    assert 0.03 <= share <= 0.07
