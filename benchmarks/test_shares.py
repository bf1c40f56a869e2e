"""How often the intervals of `class_shares` hold the truth, and their width beside the labels'.

Each corpus is drawn from a task's test texts, so that its shares are far from the training set's.
"""

import numpy as np
import pytest
import tasks
from scipy.stats import norm
from test_scores import paths, read_scores

import fastsub as fs
from fastsub.evaluation.shares import Census

N_AUDITS, N_LABELS, N_TEXTS = 1000, 300, 10_000
SCALE = norm.ppf(0.975) ** 2 * (1 / N_LABELS - 1 / N_TEXTS)
CORPORA = {
    "SemEval": [
        {"negative": 0.5, "neutral": 0.3, "positive": 0.2},
        {"negative": 0.1, "neutral": 0.15, "positive": 0.75},
    ],
    "emotion": [{"anger": 0.1, "joy": 0.2, "optimism": 0.5, "sadness": 0.2}],
    "SST-2": [{"negative": 0.85, "positive": 0.15}],
}


@pytest.fixture(scope="module")
def vectors(tweet_vectors):
    return tweet_vectors(200, corpus="tasks")


def draw_corpus(texts, labels, weights, rng):
    rows = rng.choice(len(texts), N_TEXTS, p=weights / weights.sum())
    return np.array(texts, object)[rows], np.array(labels)[rows]


def audits(model, texts, labels, rng):
    """Each audit's rows and its (share, low, high) for each class. The corpus is read only once."""
    probabilities = model.predictor_.predict_proba(texts)
    drawn = np.array([rng.choice(N_TEXTS, N_LABELS, replace=False) for _ in range(N_AUDITS)])
    found = []
    for rows in drawn:
        census = Census(model.predictor_, (texts[rows], labels[rows]))
        census.add(None, census.summarise(None, probabilities))
        found.append(list(census.counts()[0].shares.values()))
    public = fs.evaluation.class_shares(model, texts, (texts[rows], labels[rows]))
    assert np.allclose(list(public.values()), found[-1])
    return drawn, np.array(found)


def wilson_widths(flags):
    """Of the labels alone, with the same allowance for the corpus's size."""
    shares = flags.mean(axis=1)
    return 2 * np.sqrt(SCALE * shares * (1 - shares) + SCALE**2 / 4) / (1 + SCALE)


def add_row(report, what, found, truth, their_widths):
    """Returns each class's coverage, and how much narrower the intervals are."""
    _, low, high = found.T
    coverage = ((truth >= low.T) & (truth <= high.T)).mean(axis=0)
    ours, theirs = (high - low).mean(), their_widths.mean()
    held = f"{coverage.mean():.1%} hold ({coverage.min():.1%} to {coverage.max():.1%} by class)"
    gain = 1 - ours / theirs
    report.add(
        what, f"{held}; width {ours:.4f}", "labels alone", f"{theirs:.4f}", f"{gain:.1%} narrower"
    )
    return coverage, gain


@pytest.mark.parametrize("task", CORPORA)
def test_corpora_whose_shares_have_shifted(report, data, vectors, task):
    ((training, development, (texts, labels)),) = tasks.splits(data, task)
    model = fs.TextClassifier(vectors, random_state=0).fit(*training, validation=development)
    trained = "/".join(f"{training[1].count(k) / len(training[1]):.0%}" for k in model.classes_)
    rng, results = np.random.default_rng(0), []
    for wanted in CORPORA[task]:
        per_text = {label: share / labels.count(label) for label, share in wanted.items()}
        corpus = draw_corpus(texts, labels, np.array([per_text[y] for y in labels]), rng)
        flags, (drawn, found) = corpus[1][:, None] == model.classes_, audits(model, *corpus, rng)
        what = f"{task}: {'/'.join(map('{:.0%}'.format, wanted.values()))}, trained on {trained}"
        results.append(add_row(report, what, found, flags.mean(0), wilson_widths(flags[drawn])))
    for coverage, gain in results:
        assert 0.93 <= coverage.mean() <= 0.97
        assert gain >= 0.1


def test_the_mean_of_a_corpus_whose_scores_are_higher(report, data, vectors):
    training, development, (texts, scores) = map(read_scores, paths(data, "tweets"))
    model = fs.TextRegressor(vectors, random_state=0).fit(*training, validation=development)
    rng = np.random.default_rng(0)
    texts, scores = draw_corpus(texts, scores, np.exp(np.array(scores) / np.std(scores)), rng)
    drawn, found = audits(model, texts, scores, rng)
    what = f"Tweets' ratings: mean {scores.mean():.2f}, trained on {np.mean(training[1]):.2f}"
    widths = 2 * np.sqrt(SCALE) * scores[drawn].std(axis=1, ddof=1)
    coverage, gain = add_row(report, what, found, scores.mean(), widths)
    assert 0.93 <= coverage.mean() <= 0.97
    assert gain >= 0.1
