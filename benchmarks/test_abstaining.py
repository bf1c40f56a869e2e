"""How well a threshold on the top probability turns away texts of no class.

The peer's threshold is on the margin of a TF-IDF SVM. `--rounds` is the number of seeds, and of
draws of the intents that are left out.
"""

from collections import defaultdict

import numpy as np
import peers
import pytest
import tasks

import fastsub as fs

KEPT, N_LEFT_OUT, PEER = 0.95, 17, "TF-IDF's margin"
SCRAPS = ["1", "tomorrow", ""]


@pytest.fixture(scope="module")
def systems(tweet_vectors):
    return {"no vectors": None, "vectors": tweet_vectors(200, corpus="tasks")}


def judges(systems, training, development, seed):
    """For each system, a function from texts to how sure it is of each class."""
    yield PEER, peers.tf_idf_svm(seed).fit(*training).decision_function
    for name, vectors in systems.items():
        model = fs.TextClassifier(vectors, random_state=seed)
        yield name, model.fit(*training, validation=development).predict_proba


def let_through(judge, of_a_class, of_none):
    threshold = np.quantile(judge(of_a_class).max(axis=1), 1 - KEPT)
    return np.mean(judge(of_none).max(axis=1) >= threshold)


def only(rows, classes):
    texts, labels = zip(*(row for row in zip(*rows, strict=True) if row[1] in classes), strict=True)
    return list(texts), list(labels)


def check(report, title, shares):
    for name, found in shares.items():
        by_seed = " / ".join(map("{:.1%}".format, found))
        report.add(f"{title}: {name}", by_seed, result=f"mean {np.mean(found):.1%}")
    assert max(map(np.mean, shares.values())) == np.mean(shares[PEER])


def test_tweets_and_scraps_given_to_a_model_of_intents(report, data, systems, rounds):
    ((training, development, (texts, _)),) = tasks.splits(data, "Banking")
    ((*_, (tweets, _)),) = tasks.splits(data, "emotion")
    shares, tops = defaultdict(list), defaultdict(list)
    for seed in range(rounds):
        for name, judge in judges(systems, training, development, seed):
            shares[name].append(let_through(judge, texts, tweets))
            tops[name].append(judge(SCRAPS).max(axis=1))
    for name in systems:
        highest = " / ".join(map("{:.2f}".format, np.max(tops[name], axis=0)))
        report.add(f"Top probability of {SCRAPS}, the highest over the seeds: {name}", highest)
    check(report, "Tweets let through", shares)
    assert all(np.max(tops[name]) < 0.5 for name in systems)


def test_intents_that_training_lacked(report, data, systems, rounds):
    ((training, development, test),) = tasks.splits(data, "Banking")
    shares = defaultdict(list)
    for seed in range(rounds):
        shuffled = np.random.default_rng(seed).permutation(np.unique(training[1]))
        left_out, known = map(set, np.split(shuffled, [N_LEFT_OUT]))
        for name, judge in judges(systems, only(training, known), only(development, known), seed):
            shares[name].append(let_through(judge, only(test, known)[0], only(test, left_out)[0]))
    check(report, "Other intents let through", shares)
