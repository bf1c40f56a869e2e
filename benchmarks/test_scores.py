"""TextRegressor on four sets of scores beside ridge regression, and TextClassifier on votes.

`--rounds` is the number of seeds.
"""

from collections import defaultdict

import numpy as np
import peers
import pytest
import tasks
from figures import reaches

import fastsub as fs

SETS = "valence", "arousal", "tweets", "stars"
RECORDED_MEANS = {"no vectors": 68.8, "vectors": 72.1}  # in docs/benchmarks.md


@pytest.fixture(scope="module")
def systems(tweet_vectors):
    return {"no vectors": None, "vectors": tweet_vectors(200, corpus="tasks")}


def paths(data, name):
    return [data / "scores" / name / f"{part}.tsv" for part in tasks.PARTS]


def read_scores(path):
    return fs.io.read_labelled(path, score_column=0, text_column=1, header=False)


def read_votes(path):
    lines = path.read_text("utf-8").split("\n")[:-1]
    cells, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return texts, np.loadtxt(cells, delimiter=",")


def test_the_four_sets_of_scores(report, data, systems, rounds):
    runs = defaultdict(list)
    for name in SETS:
        training, development, (texts, scores) = map(read_scores, paths(data, name))
        for system, vectors in systems.items():
            for seed in range(rounds):
                model = fs.TextRegressor(vectors, random_state=seed)
                found = model.fit(*training, validation=development).predict(texts)
                runs[system].append(np.corrcoef(found, scores)[0, 1])
        ridges = (ridge.fit(*training) for ridge in peers.tf_idf_ridges())
        best = max(ridges, key=lambda ridge: ridge.score(*development))
        runs["ridge"].append(np.corrcoef(best.predict(texts), scores)[0, 1])
    means = {name: 100 * np.reshape(r, (len(SETS), -1)).mean(axis=1) for name, r in runs.items()}
    rows = [[name, *map("{:.1f}".format, r), f"{r.mean():.2f}"] for name, r in means.items()]
    report.add_table(["Pearson's r x 100", *SETS, "Mean"], rows)
    for system in systems:
        assert means[system].mean() > means["ridge"].mean()
        assert reaches(means[system], RECORDED_MEANS[system])


def test_votes_beside_their_majorities(report, data, systems, rounds):
    training, development, (texts, truth) = map(read_votes, paths(data, "votes"))
    forms = {"shares": lambda votes: votes, "majorities": lambda votes: votes.argmax(axis=1)}
    for system, vectors in systems.items():
        losses = defaultdict(list)
        for name, form in forms.items():
            held = development[0], form(development[1])
            for seed in range(rounds):
                model = fs.TextClassifier(vectors, random_state=seed)
                model.fit(training[0], form(training[1]), validation=held)
                losses[name].append(
                    fs.evaluation.score_classifier(model, texts, truth)["cross_entropy"]
                )
        soft, hard = (np.mean(losses[name]) for name in forms)
        what = f"Cross-entropy against the votes, trained on shares / majorities; {system}"
        report.add(what, f"{soft:.4f} / {hard:.4f}", result=f"{1 - soft / hard:.1%} lower")
        assert soft < hard
