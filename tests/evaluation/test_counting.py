"""`class_shares`, and how often its intervals hold the truth."""

import logging

import numpy as np
import pandas as pd
import pytest
from fasttext_twin import WORDS, Twin
from scipy import stats
from toy import KINDS, ratings, sentiment, topics

import fastsub as fs
from fastsub.evaluation import class_shares
from fastsub.evaluation.estimation import Guesses, estimate_means

CLASSES = sorted(KINDS)
TEXTS, LABELS = sentiment(2000, seed=5)
N_TRIALS = 2000


def trials(guessed, true, n, rng, is_bounded=True):
    """The share of intervals that hold the truth, and their mean width. A column is a trial."""
    rows = np.array([rng.choice(len(true), n, replace=False) for _ in range(N_TRIALS)]).T
    corpus = Guesses.of(guessed[:, None])
    mean, below, above = estimate_means(corpus, guessed[rows], true[rows], is_bounded)
    assert (below + above).min() > 0
    holds = (mean - below <= true.mean()) & (true.mean() <= mean + above)
    return holds.mean(), (below + above).mean()


def corpus_of(share, skill, rng, n_texts=20_000):
    """The model was trained on even shares."""
    true = (rng.random(n_texts) < share).astype(float)
    return 1 / (1 + np.exp(-skill * (2 * true - 1) - rng.normal(0, 1.5, n_texts))), true


@pytest.mark.parametrize("n_texts", [400, 20_000])
@pytest.mark.parametrize(("skill", "most_width"), [(-1, 1.03), (0, 1.03), (1.5, 0.85)])
def test_300_labels_hold_the_truth_95_times_in_100(skill, most_width, n_texts, rng):
    guessed, true = corpus_of(0.25, skill, rng, n_texts)
    coverage, width = trials(guessed, true, 300, rng)
    assert 0.93 <= coverage <= 0.97
    assert width < most_width * 2 * 1.96 * true.std(ddof=1) * np.sqrt(1 / 300 - 1 / n_texts)


@pytest.mark.parametrize(
    ("share", "skill", "n"),
    [(0.01, 0, 300), (0.01, 3, 300), (0.002, 2, 300), (0.3, 1.5, 2), (0.3, 0, 10), (0.1, 1.5, 30)],
)
def test_rare_classes_and_tiny_audits_hold_it_too(share, skill, n, rng):
    assert trials(*corpus_of(share, skill, rng), n, rng)[0] >= 0.93


@pytest.mark.parametrize("error_rate", [0, 0.005, 0.02, 0.04])
def test_a_model_that_is_sure_and_nearly_always_right(error_rate, rng):
    true = (rng.random(20_000) < 0.3).astype(float)
    coverage, width = trials(abs(true - (rng.random(len(true)) < error_rate)), true, 300, rng)
    assert coverage >= 0.93
    assert width < 0.06


@pytest.mark.parametrize(("n", "most"), [(300, 0.97), (10, 1)])
def test_the_mean_of_skewed_scores(n, most, rng):
    true = rng.beta(1, 5, 20_000)
    guessed = 0.3 + true / 2 + rng.normal(0, 0.05, len(true))
    assert 0.93 <= trials(guessed, true, n, rng, is_bounded=False)[0] <= most


@pytest.mark.parametrize("n_found", [0, 1, 40, 150, 300])
def test_with_nothing_from_the_model_it_is_wilsons_interval(n_found):
    true = (np.arange(300) < n_found).astype(float)[:, None]
    corpus = Guesses(10**9, *np.array([[1e8], [0.1], [0.1]]))
    mean, below, above = estimate_means(corpus, np.full_like(true, 0.1), true, True)
    wilson = stats.binomtest(n_found, 300).proportion_ci(method="wilson")
    assert mean + above == pytest.approx(wilson.high, abs=1e-3)
    assert max(0, *(mean - below)) == pytest.approx(wilson.low, abs=1e-3)


@pytest.fixture(scope="module")
def weak():
    """Half of its training labels are another text's."""
    texts, labels = sentiment(300)
    return fs.TextClassifier(random_state=0).fit(texts, labels[:150] + labels[:150])


def test_an_audit_corrects_a_corpus_whose_shares_have_shifted(weak, rng):
    texts, labels = np.array(TEXTS), np.array(LABELS)
    is_kept = (labels == "negative") | (rng.random(len(labels)) < 0.2)
    texts, labels = texts[is_kept], labels[is_kept]
    truth = np.mean(labels == "negative")
    assert class_shares(weak, texts)["negative"].share < truth - 0.1
    found = []
    for _ in range(200):
        drawn = rng.choice(len(texts), 100, replace=False)
        shares = class_shares(weak, texts, (texts[drawn], labels[drawn]))
        assert sum(share for share, _, _ in shares.values()) == pytest.approx(1)
        assert all(0 <= low <= share <= high <= 1 for share, low, high in shares.values())
        found.append(shares["negative"])
    share, low, high = np.transpose(found)
    assert share.mean() == pytest.approx(truth, abs=0.01)
    assert 0.91 <= np.mean((low <= truth) & (truth <= high)) <= 0.99


def test_without_an_audit_it_is_the_mean_probability_and_says_why(classifier, caplog):
    with caplog.at_level(logging.WARNING):
        shares = class_shares(classifier, iter(TEXTS * 10))
    means = classifier.predict_proba(TEXTS).mean(axis=0)
    assert shares == {
        k: (pytest.approx(m), None, None) for k, m in zip(CLASSES, means, strict=True)
    }
    assert "no interval: with no `audit`" in caplog.text


def test_one_label_gives_no_interval_and_all_the_labels_give_the_truth(weak):
    assert class_shares(weak, TEXTS, (TEXTS[:1], LABELS[:1])) == class_shares(weak, TEXTS)
    whole = class_shares(weak, pd.Series(TEXTS), (pd.Series(TEXTS), pd.Series(LABELS)))
    assert whole == {k: pytest.approx([LABELS.count(k) / len(LABELS)] * 3) for k in CLASSES}


def test_a_label_that_is_no_class_has_a_share_and_a_class_with_no_label_an_interval(classifier):
    labels = [{"neutral": "spam", "positive": " POSITIVE"}.get(y, y) for y in LABELS[:300]]
    shares = class_shares(classifier, TEXTS, (TEXTS[:300], labels))
    assert list(shares) == [*CLASSES, "spam"]
    assert shares["spam"].low < LABELS.count("neutral") / len(LABELS) < shares["spam"].high
    assert shares["neutral"].low == 0
    assert 0.005 < shares["neutral"].high < 0.03
    assert sum(each.share for each in shares.values()) == pytest.approx(1)


def test_votes_count_by_their_shares(classifier):
    votes = [{"neutral": 1} | {label: 3} for label in LABELS[:300]]
    _, low, high = class_shares(classifier, TEXTS, (TEXTS[:300], votes))["positive"]
    assert low < 0.75 * LABELS.count("positive") / len(LABELS) < high < low + 0.04


def test_label_lists_need_not_sum_to_one():
    model, (texts, lists) = fs.TextClassifier(random_state=0).fit(*topics(100)), topics(1000, 1)
    shares = class_shares(model, texts, (texts[:200], lists[:200]))
    for name, (_, low, high) in shares.items():
        assert low < np.mean([name in labels for labels in lists]) < high < low + 0.08
    assert sum(each.share for each in shares.values()) > 1.1


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (2000, 1), (0, 1e-9)])
def test_a_regressors_mean_is_corrected_even_outside_its_range(regressor, origin, unit):
    texts, scores = ratings(2000, seed=3)
    scores = origin + unit * (scores + 1)
    ((name, (_, low, high)),) = class_shares(regressor, texts, (texts[:200], scores[:200])).items()
    assert name == "mean"
    assert low < scores.mean() < high
    assert class_shares(regressor, texts)["mean"].share == pytest.approx(
        regressor.predict(texts).mean()
    )


@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
def test_fasttexts_models(loss, write, rng):
    model = fs.load(write(bytes(Twin(loss)), "model.bin"))
    texts = [" ".join(rng.choice(WORDS, 3)) for _ in range(1000)]
    labels = model.predict(texts)
    for name, (_, low, high) in class_shares(model, texts, (texts[:200], labels[:200])).items():
        assert low <= np.mean([name in np.ravel(label) for label in labels]) <= high


@pytest.mark.parametrize(
    ("texts", "audit", "problem"),
    [
        ([], None, "no texts to count"),
        (TEXTS, (TEXTS[:5], LABELS[:4]), "5 texts and 4 labels"),
        (TEXTS, ([], []), "0 texts"),
        (TEXTS, (TEXTS[:3], ["a", "b", "c"]), "no label is a class"),
        (TEXTS[100:], (TEXTS[:100], LABELS[:100]), "corpus lacks .* of the audit's 100 texts"),
        (TEXTS[:5], (TEXTS[:5] * 2, LABELS[:5] * 2), "has 10 texts, and the corpus only 5"),
        (TEXTS, TEXTS[:3], "a pair of texts and their labels"),
    ],
    ids=range(7),
)
def test_bad_input(classifier, texts, audit, problem):
    with pytest.raises((ValueError, TypeError), match=problem):
        class_shares(classifier, texts, audit)


def test_a_few_edited_texts_are_a_warning(classifier):
    with pytest.warns(UserWarning, match="lacks 1 of the audit's 50 texts, such as 'filler1'"):
        class_shares(classifier, TEXTS, (["filler1", *TEXTS[1:50]], LABELS[:50]))
