"""Predicting, tokenising, starting up and training, each beside a peer, on one core."""

import sys
from statistics import median

import numpy as np
import pytest
from measure import race, race_from_cold, run, seconds, split_hash_add
from nltk.tokenize import TweetTokenizer as NltkTokenizer
from peers import FastText

import fastsub as fs
from fastsub.kernels.arrays import TrainingSet
from fastsub.models.classifier.subspace import Subspace
from fastsub.models.supervised.dataset import Dataset
from fastsub.targets.matrix import TargetMatrix
from fastsub.text.features import Features

N_LABELLED = 8000

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


@pytest.fixture(scope="module")
def lines(tokenised):
    return tokenised.read_text(encoding="utf-8").split("\n")[:-1]


@pytest.fixture(scope="module")
def vectors(tokenised):
    """Random, since only their words and their size bear on speed."""
    words = fs.Corpus.from_files(tokenised, "whitespace").words[:60_000]
    matrix = np.random.default_rng(0).standard_normal((len(words), 200), np.float32) / 5
    return fs.WordVectors(words, matrix)


@pytest.fixture(scope="module")
def predictor(vectors, raw_tweets):
    model = fs.NLSEClassifier(vectors, epochs=1, n_threads=1, random_state=0)
    return model.fit(raw_tweets[:N_LABELLED], np.arange(N_LABELLED) % 3).predictor_


@pytest.fixture(scope="module")
def fasttext_model(lines):
    """At its defaults, which have no n-grams to slow it."""
    peer = FastText(epoch=5, lr=0.1, wordNgrams=1, seed=0)
    return peer.fit(lines[:N_LABELLED], np.arange(N_LABELLED) % 3).model


@pytest.fixture(scope="module")
def models(vectors, predictor, fasttext_model, raw_tweets, lines):
    """Each with its peer. With nothing held out, a TextClassifier keeps all its parts."""
    labels = np.arange(N_LABELLED) % 3
    paired = FastText(epoch=5, lr=0.1, wordNgrams=2, seed=0).fit(lines[:N_LABELLED], labels).model
    models = {"NLSEClassifier": (predictor, "fastText", fasttext_model)}
    for name, own in {"no vectors": None, "all parts": vectors}.items():
        model = fs.TextClassifier(own, validation_fraction=0, random_state=0)
        folded = model.fit(raw_tweets[:N_LABELLED], labels).predictor_
        models[f"TextClassifier, {name}"] = folded, "fastText with word pairs", paired
    models["TextClassifier, compressed"] = folded.compress(), "fastText with word pairs", paired
    return models


@pytest.mark.parametrize("per_text", [1, 100])
@pytest.mark.parametrize(
    "name",
    [
        "NLSEClassifier",
        *(f"TextClassifier, {n}" for n in ("no vectors", "all parts", "compressed")),
    ],
)
def test_predict(benchmark, report, rounds, tmp_path, models, raw_tweets, lines, name, per_text):
    """We get raw texts, and fastText tokenised ones. A document is 100 tweets."""
    texts, tokenised = (
        [" ".join(own[i : i + per_text]) for i in range(0, len(own), per_text)]
        for own in (raw_tweets, lines)
    )
    (model, peer_name, peer), limits = models[name], []
    limit = split_hash_add(texts, tmp_path)
    ours, theirs = race_from_cold(
        benchmark,
        2 * rounds,
        model,
        lambda copy: copy.predict(texts),
        lambda: peer.predict(tokenised),
        lambda: limits.append(seconds(limit)),
    )
    what = f"{name}, {len(texts):,} {'tweets' if per_text == 1 else 'documents'}"
    report.add_race(what, ours, peer_name, theirs)
    share = f"{median(limits) / median(ours):.0%} of its speed"
    report.add(
        what, f"{median(ours):.3g} s", "split, hash and add", f"{median(limits):.3g} s", share
    )


def test_text_that_defeats_the_cache(benchmark, report, rounds, predictor, raw_tweets):
    """No chunk comes twice. There are as many, and they are about as long, as the tweets'."""
    letters = np.random.default_rng(0).integers(97, 123, (len(raw_tweets), 14, 7), np.uint8)
    letters[:, :, -1] = ord(" ")
    texts = [row.tobytes().decode() for row in letters]
    ours, theirs = race_from_cold(
        benchmark,
        rounds,
        predictor,
        lambda copy: copy.predict(texts),
        lambda: predictor.predict(raw_tweets),
    )
    report.add_race("NLSEClassifier, random words", ours, "tweets that it has met", theirs, False)


def test_one_tweet_a_call(benchmark, report, rounds, predictor, fasttext_model, raw_tweets, lines):
    """fastText gets a list of one too, since its call on one string fails under NumPy 2."""

    def one_by_one(model, texts):
        for text in texts[:50_000]:
            model.predict([text])

    ours, theirs = race(
        benchmark,
        lambda: one_by_one(predictor, raw_tweets),
        lambda: one_by_one(fasttext_model, lines),
        3 * rounds,
    )
    report.add_race("predict, 50,000 calls of one tweet", ours, "fastText", theirs)


def test_first_prediction(benchmark, report, rounds, predictor, tmp_path):
    predictor.save(path := tmp_path / "model")
    program = "import fastsub, sys; fastsub.load(sys.argv[1]).predict(['best day ever'])"
    ours, theirs = race(
        benchmark,
        lambda: run(sys.executable, "-I", "-c", program, path),
        lambda: run(sys.executable, "-I", "-c", "import numpy"),
        7 * rounds,
    )
    report.add_race("Import, load and first prediction", ours, "import numpy", theirs, False)


def test_tokenize_many(benchmark, report, rounds, raw_tweets):
    tweets = raw_tweets[::10]
    tokenizer, peer = fs.TweetTokenizer(), NltkTokenizer(preserve_case=False, reduce_len=True)
    ours, theirs = race(
        benchmark,
        lambda: tokenizer.tokenize_many(tweets),
        lambda: list(map(peer.tokenize, tweets)),
        2 * rounds,
    )
    report.add_race(f"tokenize_many, {len(tweets):,} tweets", ours, "NLTK", theirs)


def test_an_epoch_of_the_paper_recipe(benchmark, report, rounds, vectors, raw_tweets):
    """One text a step, e=600 and s=10. Both start from ids, with unknown words as row 0."""
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)  # at these sizes, more are slower
    rng, labels = np.random.default_rng(0), np.arange(N_LABELLED, dtype=np.int32) % 3
    E = rng.standard_normal((1 + len(vectors), 600), np.float32) / 10
    E[0] = 0
    dataset = Dataset.tokenize(vectors.tokenizer, raw_tweets[:N_LABELLED], [])
    examples = dataset.encode(Features("words", vectors._vocabulary))
    ids, ones = examples.ids + 1, np.ones(N_LABELLED, np.float32)
    one_hot = TargetMatrix.of_classes(labels)
    data = TrainingSet(E, ids, examples.offsets, one_hot, ones, ones, False, len(E))
    model = Subspace.start(data, 10, 3, (np.arange(N_LABELLED), np.arange(0)), 0.01, rng)

    table, targets = torch.from_numpy(E), torch.from_numpy(labels).long()
    texts = torch.from_numpy(ids).long().split(examples.lengths.tolist())
    S = torch.tensor(model.subspace[:, :600], requires_grad=True)
    Y = torch.tensor(model.classes[:, :10], requires_grad=True)

    def torch_epoch():
        for i in rng.permutation(N_LABELLED).tolist():
            logits = Y @ torch.sigmoid(table[texts[i]] @ S.T).sum(0)
            loss = torch.nn.functional.cross_entropy(logits, targets[i])
            for weights, gradient in zip((S, Y), torch.autograd.grad(loss, (S, Y)), strict=True):
                weights.data.sub_(gradient, alpha=0.01)

    ours, theirs = race(benchmark, lambda: model.train_epoch(1), torch_epoch, rounds)
    report.add_race("An epoch of NLSEClassifier.paper, e=600", ours, "PyTorch", theirs)
