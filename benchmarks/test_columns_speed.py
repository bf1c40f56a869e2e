"""Predicting from a column beside a list, and the top k beside NumPy, on one core."""

import numpy as np
import pytest
from measure import race

import fastsub as fs

pa = pytest.importorskip("pyarrow")
pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")

N_LABELLED = 8000
COLUMNS = {
    "string": pa.array,
    "string view": lambda texts: pa.array(texts, pa.string_view()),
    "chunks of 10": lambda texts: pa.chunked_array(
        texts[start : start + 10] for start in range(0, len(texts), 10)
    ),
}


def fit(tweets, n_classes):
    """Random vectors, since only their words bear on speed."""
    words = fs.Corpus.from_texts(tweets).words[:60_000]
    matrix = np.random.default_rng(0).standard_normal((len(words), 50), np.float32) / 5
    model = fs.NLSEClassifier(fs.WordVectors(words, matrix), epochs=1, n_threads=1, random_state=0)
    return model.fit(tweets[:N_LABELLED], np.arange(N_LABELLED) % n_classes).predictor_


@pytest.fixture(scope="module")
def predictor(raw_tweets):
    return fit(raw_tweets, 3)


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column(benchmark, report, rounds, predictor, raw_tweets, kind):
    """The list is already made. A pass over so many tweets leaves few of them cached."""
    column = COLUMNS[kind](raw_tweets)
    ours, theirs = race(
        benchmark,
        lambda: predictor.predict(column),
        lambda: predictor.predict(raw_tweets),
        3 * rounds,
    )
    report.add_race(f"predict, an Arrow column: {kind}", ours, "a list", theirs, False)


def test_the_top_5_of_1000_classes(benchmark, report, rounds, raw_tweets):
    """NumPy's five are not even sorted."""
    model, tweets = fit(raw_tweets, 1000), raw_tweets[-20_000:]
    ours, theirs = race(
        benchmark,
        lambda: model.predict_top(tweets, 5),
        lambda: model.predict_proba(tweets).argpartition(-5)[:, -5:],
        2 * rounds,
    )
    report.add_race("predict_top, 5 of 1,000", ours, "predict_proba, argpartition", theirs, False)
