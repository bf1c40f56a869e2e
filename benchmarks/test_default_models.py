"""The default classifier and tagger, beside peers whose settings are chosen on development data."""

from collections import defaultdict
from functools import partial
from itertools import chain
from statistics import median

import numpy as np
import peers
import pytest
import tasks
from figures import reaches, spread
from measure import seconds
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import train_test_split
from tasks import ark, semeval, semeval_scores, wnut

import fastsub as fs

SEEDS = range(3)
SEMEVAL_WEIGHTS = tasks.CLASS_WEIGHTS["SemEval"]

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


def macro_f1(true, predicted):
    return f1_score(true, predicted, average="macro")


@pytest.fixture(scope="module")
def contenders(tweet_vectors):
    """Functions from a seed to a model. Ours has no choice of settings."""
    candidates = {
        "TF-IDF": peers.tf_idf(),
        "fastText": peers.fasttext(),
        "MiniLM": peers.mini_lm().settings(),
    }

    def best_on(train, dev, metric=fs.metrics.semeval_f1, class_weight=SEMEVAL_WEIGHTS):
        def ours(seed):
            return fs.NLSEClassifier(
                tweet_vectors(200), class_weight=class_weight, random_state=seed
            )

        def score(make):
            return metric(dev[1], make(0).fit(*train).predict(dev[0]))

        best = {name: max(settings, key=score) for name, settings in candidates.items()}
        return {"NLSE": ours} | best

    return best_on


def test_beside_peers(report, data, contenders):
    """They take turns, on all cores. No time includes learning the vectors, or MiniLM itself."""
    train, runs = semeval(data, "train2013"), defaultdict(list)
    tests = [semeval(data, f"test{year}") for year in tasks.YEARS]
    texts, labels = (list(chain(*parts)) for parts in zip(*tests, strict=True))
    chosen = contenders(train, semeval(data, "dev2013"))
    for seed in SEEDS:
        peers.mini_lm().seen.clear()
        for name, make in chosen.items():
            model = make(seed)
            times = seconds(partial(model.fit, *train)), seconds(partial(model.predict, texts))
            accuracy = 100 * accuracy_score(labels, model.predict(texts))
            runs[name].append([*times, accuracy, *semeval_scores(data, model)])
    for name, rows in runs.items():
        fitting, predicting, accuracies, *years = np.transpose(rows)
        scores = " / ".join(map(spread, [*years, np.mean(years, axis=0), accuracies]))
        speeds = f"fits in {median(fitting):.2g} s; {len(texts) / median(predicting):,.0f} a second"
        report.add(f"{name}: F1 in 2013 / 2014 / 2015 / mean / accuracy", scores, result=speeds)
    f1 = {name: np.mean(np.array(rows)[:, -len(tests) :]) for name, rows in runs.items()}
    assert max(f1, key=f1.get) == "NLSE"
    assert reaches(f1["NLSE"], 70.2, 0.1)


def test_learning_curve(figures, data, contenders):
    """Each seed draws its own labels."""
    (texts, labels), series = semeval(data, "train2013"), defaultdict(dict)

    def draw(size, seed):
        if size == len(texts):
            return texts, labels
        return train_test_split(texts, labels, train_size=size, stratify=labels, random_state=seed)[
            ::2
        ]

    for size in (200, 500, 1000, 2000, 5000, len(texts)):
        for name, make in contenders(draw(size, 0), semeval(data, "dev2013")).items():
            models = (make(seed).fit(*draw(size, seed)) for seed in SEEDS)
            series[name][size] = [semeval_scores(data, model).mean() for model in models]
    figures.add("learning-curve", "Learning curve", "labels", "mean SemEval F1", series)
    for size in series["NLSE"]:
        assert max(series, key=lambda name: np.mean(series[name][size])) == "NLSE", size


@pytest.mark.parametrize("task", [tasks.sst_fine, tasks.sst_binary, tasks.ewt_genres])
def test_other_tasks(report, data, tweet_vectors, contenders, task):
    train, dev, (texts, labels) = (task(data, part) for part in ("train", "dev", "test"))
    makers, vectors = contenders(train, dev, macro_f1, "f1"), tweet_vectors(200)
    if task is not tasks.ewt_genres:  # the published recipe diverges on long texts
        makers["NLSE.paper"] = lambda seed: fs.NLSEClassifier.paper(vectors, random_state=seed)
    f1 = {}
    for name, make in makers.items():
        predictions = [make(seed).fit(*train).predict(texts) for seed in SEEDS]
        scores = [
            [100 * metric(labels, p) for p in predictions] for metric in (accuracy_score, macro_f1)
        ]
        f1[name] = np.mean(scores[1])
        report.add(f"{task.__name__}, {name}: accuracy / macro F1", " / ".join(map(spread, scores)))
    assert f1["NLSE"] > min(f1[peer] for peer in ("TF-IDF", "fastText"))


def test_tagger(report, data, tweet_vectors):
    train, test = ark(data, "train"), ark(data, "test")
    taggers = [fs.WindowTagger(tweet_vectors(50), random_state=seed) for seed in SEEDS]
    fitting = median(seconds(partial(tagger.fit, *train)) for tagger in taggers)
    accuracies = [100 * tagger.score(*test) for tagger in taggers]
    report.add(
        "WindowTagger, e=50: accuracy", spread(accuracies), result=f"fits in {fitting:.2g} s"
    )
    assert reaches(accuracies, 91.1, 0.3)


def subword_taggers(tweet_vectors):
    vectors = tweet_vectors(200, subwords=(3, 6))
    return (fs.WindowTagger(vectors, random_state=seed) for seed in SEEDS)


def test_tagger_with_subwords(report, data, tweet_vectors):
    train, test = ark(data, "train"), ark(data, "test")
    taggers = subword_taggers(tweet_vectors)
    accuracies = [100 * tagger.fit(*train).score(*test) for tagger in taggers]
    report.add("WindowTagger with sub-words: accuracy", spread(accuracies))
    assert reaches(accuracies, 91.4, 0.1)


def test_entities_with_subwords(report, data, tweet_vectors):
    train, (sentences, gold) = wnut(data, "train"), wnut(data, "test")
    taggers = subword_taggers(tweet_vectors)
    found = (tagger.fit(*train).predict(sentences) for tagger in taggers)
    scores = [100 * fs.evaluation.entity_scores(gold, tags)["entity_f1"] for tags in found]
    report.add("WindowTagger with sub-words: entity F1 on WNUT-17", spread(scores))
    assert reaches(scores, 31.8, 1.3)
