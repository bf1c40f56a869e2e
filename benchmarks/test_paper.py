"""The experiments of Astudillo et al. (2015), under the paper's settings.

They assert the main findings and figures of docs/paper.md.
"""

import numpy as np
import pytest
from figures import reaches, spread
from tasks import CLASS_WEIGHTS, YEARS, ark, semeval, semeval_scores

import fastsub as fs

SEEDS = range(5)
UPDATES = {"FIX": "none", "TRAIN-ALL": "all", "TRAIN-OOV": "oov"}


@pytest.fixture(scope="module")
def scores(data, tweet_vectors):
    train = semeval(data, "train2013")

    def of(make, dim=600, **settings):
        """A row for each year, of a score for each seed."""
        if isinstance(make, type):  # the published recipe has no class weights
            settings["class_weight"] = CLASS_WEIGHTS["SemEval"]
        models = (make(tweet_vectors(dim), random_state=seed, **settings) for seed in SEEDS)
        return np.transpose([semeval_scores(data, model.fit(*train)) for model in models])

    return of


def by_year(points):
    lines = {year: {x: rows[i] for x, rows in points.items()} for i, year in enumerate(YEARS)}
    return lines | {"mean": {x: rows.mean(axis=0) for x, rows in points.items()}}


def test_figure_2(figures, scores):
    points = {0: scores(fs.LogLinearClassifier.paper)}
    points |= {s: scores(fs.NLSEClassifier.paper, subspace_dim=s) for s in (1, 2, 5, 10, 20, 50)}
    figures.add("figure-2", "Figure 2, e=600", "s", "SemEval F1", by_year(points))
    assert all(points[s].mean() > points[0].mean() for s in (5, 10, 20, 50))


def test_figure_3a(figures, scores):
    """A star marks a model that updates its embeddings."""
    points = {
        name + star: scores(kind.paper, update_embeddings=update)
        for name, kind in (("LOG-LINEAR", fs.LogLinearClassifier), ("NLSE", fs.NLSEClassifier))
        for star, update in (("", "none"), ("*", "all"))
    }
    figures.add("figure-3a", "Figure 3a, e=600", "model", "SemEval F1", by_year(points), False)
    assert reaches(points["LOG-LINEAR"], 59.9, 1.5)
    assert reaches(points["NLSE"], 67.0, 0.7)


def test_figure_3b(report, scores):
    """With a log-linear model that is tuned as NLSE is, since the paper's rate does not suit it."""
    means = {}
    for name, make, settings in (
        ("NLSEClassifier.paper", fs.NLSEClassifier.paper, {}),
        ("NLSEClassifier", fs.NLSEClassifier, {}),
        ("NLSEClassifier, no negation", fs.NLSEClassifier, {"negators": None}),
        ("LogLinearClassifier", fs.LogLinearClassifier, {}),
    ):
        rows = scores(make, **settings)
        ours, mean = " / ".join(map(spread, rows)), f"mean {spread(rows.mean(axis=0))}"
        report.add(f"Figure 3b, e=600: {name}", ours, "published", "72.4 / 72.3 / 65.8", mean)
        means[name] = rows.mean()
    assert reaches(means["NLSEClassifier"], 70.1)
    assert means["NLSEClassifier"] > means["NLSEClassifier, no negation"]
    assert means["NLSEClassifier, no negation"] > means["LogLinearClassifier"]


def test_embedding_sizes(figures, scores):
    series = {
        name: {dim: scores(make, dim).mean(axis=0) for dim in (50, 200, 400, 600)}
        for name, make in (("paper", fs.NLSEClassifier.paper), ("default", fs.NLSEClassifier))
    }
    figures.add("sizes", "Embedding sizes", "e", "mean SemEval F1", series)
    assert all(reaches(own, 65.8, 0.7) for sizes in series.values() for own in sizes.values())


def test_figure_5(figures, data, tweet_vectors):
    train, dev, test = (ark(data, part) for part in ("train", "dev", "test"))

    def accuracy(**settings):
        tagger = fs.WindowTagger.paper(tweet_vectors(50), **settings)
        return 100 * tagger.fit(*train, validation=dev).score(*test)

    series = {
        name: {
            s: [accuracy(subspace_dim=s, update_embeddings=update, random_state=i) for i in SEEDS]
            for s in (0, 10, 30, 50)
        }
        for name, update in UPDATES.items()
    }
    figures.add("figure-5", "Figure 5, e=50", "s", "tagging accuracy", series)
    assert reaches(series["TRAIN-ALL"][0], 88.4, 0.4)
    assert np.mean(series["TRAIN-ALL"][0]) > max(map(np.mean, series["FIX"].values()))
