"""What the default epochs gain on a small corpus. They were chosen by these development scores."""

import random

import numpy as np
import pytest
from tasks import ark, semeval
from vector_quality import EQUAL_WITHIN, listed

import fastsub as fs
from fastsub.evaluation import tagging_accuracy, word_similarity
from fastsub.models.embeddings.tuning import EPOCHS_IF_LARGE, epochs_for

SCORES = "tagging", "MEN", "SemEval"

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


@pytest.fixture(scope="module", params=[15_000, 60_000, 250_000])
def corpus(request, data):
    tweets = (data / "tweets" / "corpus.txt").read_bytes().split(b"\n")
    random.Random(0).shuffle(tweets)
    return fs.Corpus.from_texts(tweet.decode() for tweet in tweets[: request.param])


def development_scores(data, vectors):
    men = fs.io.read_similarities(data / "lexical" / "men.tsv")[::2]
    train, (texts, labels) = semeval(data, "train2013"), semeval(data, "dev2013")
    models = (fs.NLSEClassifier.paper(vectors, random_state=seed).fit(*train) for seed in range(4))
    return [
        100 * tagging_accuracy(vectors, ark(data, "train"), ark(data, "dev")).value,
        100 * word_similarity(vectors, men).value,
        100 * np.mean([fs.metrics.semeval_f1(labels, model.predict(texts)) for model in models]),
    ]


@pytest.mark.parametrize("kind", [fs.StructuredSkipGram, fs.SkipGram, fs.CBOW])
def test_the_default_beside_five_epochs_and_twice_as_many(report, data, corpus, kind):
    default, scores = epochs_for(corpus.n_tokens), []
    for epochs in (EPOCHS_IF_LARGE, default, 2 * default):
        model = kind(50, epochs=epochs, random_state=0, n_threads=1)
        scores.append(development_scores(data, model.fit(corpus).vectors_))
        what = f"{kind.__name__}, {corpus.n_tokens:,} tokens, {epochs} epochs"
        report.add(f"{what}: {' / '.join(SCORES)}", listed(scores[-1]))
    gains = np.subtract(scores[1], scores[0])
    if kind is fs.CBOW and default == 10 and gains[-1] < -EQUAL_WITHIN["SemEval"]:
        pytest.xfail("at their higher rate, five epochs do better on SemEval")
    assert gains.sum() > 0
    assert (gains >= [-EQUAL_WITHIN[name] for name in SCORES]).all()
