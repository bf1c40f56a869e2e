"""Models that fastText trained, run by fastsub, by fastText and by fastertext, on one core."""

import os
from functools import cache

import numpy as np
import pytest
from measure import race_from_cold, seconds
from tasks import semeval, splits

import fastsub as fs

MODELS = {
    "word pairs": {"wordNgrams": 2},
    # As its language identifier is.
    "character n-grams, hs, 176 classes": {"dim": 16, "minn": 2, "maxn": 4, "loss": "hs"},
}
CASES = [("tweets", "word pairs"), ("IMDB reviews", "word pairs"), ("tweets", [*MODELS][1])]


@pytest.fixture(scope="module")
def trained(data, raw_tweets, tmp_path_factory):
    """The file of a model, with fastText's 2,000,000 buckets, and texts that are new to it."""
    fasttext = pytest.importorskip("fasttext")

    @cache
    def of(corpus, name):
        if corpus == "tweets":
            (texts, labels), new_texts = semeval(data, "train2013"), raw_tweets
        else:
            (((texts, labels), development, test),) = splits(data, "IMDB")
            new_texts = development[0] + test[0]
        if name != "word pairs":
            labels = np.random.default_rng(0).zipf(1.3, len(texts)) % 176
            new_texts = new_texts[:30_000]
        train = tmp_path_factory.mktemp("fasttext") / "train.txt"
        train.write_text("".join(map("__label__{} {}\n".format, labels, texts)), encoding="utf-8")
        settings = {"lr": 0.5, "epoch": 5, "thread": 12, "verbose": 0, **MODELS[name]}
        path = train.with_name("model.bin")
        fasttext.train_supervised(str(train), **settings).save_model(str(path))
        return path, new_texts

    return of


@pytest.mark.parametrize("call", ["Predictor.predict", "fastsub.fasttext"])
@pytest.mark.parametrize(("corpus", "name"), CASES)
def test_beside_fasttext(benchmark, report, rounds, trained, corpus, name, call):
    path, texts = trained(corpus, name)
    peer = pytest.importorskip("fasttext").load_model(str(path))

    def predict(model):
        return (model if call == "Predictor.predict" else fs.fasttext.Model(model)).predict(texts)

    ours, theirs = race_from_cold(
        benchmark, rounds, fs.load(path), predict, lambda: peer.predict(texts)
    )
    report.add_race(f"{call}, {name}, {len(texts):,} {corpus}", ours, "fastText", theirs)


@pytest.mark.parametrize(("corpus", "name"), CASES)
def test_beside_fastertext(benchmark, report, rounds, trained, corpus, name, monkeypatch):
    """It returns arrays with the likeliest class, and we the probabilities of all."""
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    library = pytest.importorskip("fastertext", reason="needs Python 3.12")
    path, texts = trained(corpus, name)
    peer = library.load_model(str(path))
    ours, theirs = race_from_cold(
        benchmark,
        rounds,
        fs.load(path),
        lambda model: model.predict_proba(texts),
        lambda: peer.batch(texts),
    )
    report.add_race(f"predict_proba, {name}, {len(texts):,} {corpus}", ours, "fastertext", theirs)


def test_probabilities_size_and_loading(report, trained, tmp_path):
    """With two classes and word pairs, at fastText's default dimension."""
    load_theirs = pytest.importorskip("fasttext").load_model
    path, texts = trained("IMDB reviews", "word pairs")
    ours, theirs = fs.fasttext.load_model(path), load_theirs(str(path))
    rows = [np.array(model.predict(texts, k=2)[1]) for model in (ours, theirs)]
    report.add(
        "Largest difference from fastText's probabilities", f"{abs(np.subtract(*rows)).max():.2g}"
    )
    for how, model in {"saved": fs.load(path), "compressed": fs.load(path).compress()}.items():
        model.save(tmp_path / how)
        small, large = (os.path.getsize(own) / 1e6 for own in (tmp_path / how, path))
        sizes = f"{small:.1f} MB", "fastText", f"{large:.0f} MB", f"1/{large / small:.0f}"
        report.add(f"Its model of two classes, {how}", *sizes)
    del theirs
    times = [seconds(lambda: fs.load(path))], [seconds(lambda: load_theirs(str(path)))]
    report.add_race("Loading that .bin", times[0], "fastText", times[1], False)
