"""TextClassifier with its defaults on 200 languages, beside fastText with character n-grams.

Each trains once, on two threads. fastText's times leave out the tokenising, which is done for it.
"""

import pytest
import tasks
from measure import THREADS, race_from_cold, seconds
from sklearn.metrics import f1_score

import fastsub as fs

PEER_SETTINGS = {
    "dim": 64, "minn": 2, "maxn": 5, "bucket": 1_000_000, "minCount": 100, "epoch": 8, "lr": 0.8
}  # fmt: skip


def as_lines(texts):
    return list(map(" ".join, fs.TweetTokenizer().tokenize_many(texts)))


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    """Both models, their seconds, and the bytes of their files."""
    (texts, labels), _, _ = tasks.languages(data)
    folder, peers = tmp_path_factory.mktemp("languages"), []
    lines, saved = folder / "train.txt", folder / "model"
    lines.write_text("".join(map("__label__{} {}\n".format, labels, as_lines(texts))), "utf-8")
    train = pytest.importorskip("fasttext").train_supervised
    model = fs.TextClassifier(random_state=0, n_threads=THREADS)
    times = (
        seconds(lambda: model.fit(texts, labels)),
        seconds(
            lambda: peers.append(train(str(lines), **PEER_SETTINGS, thread=THREADS, verbose=0))
        ),
    )
    sizes = []
    for save in (model.save, peers[0].save_model):
        save(str(saved))
        sizes.append(saved.stat().st_size)
    lines.unlink()
    saved.unlink()
    return model, peers[0], times, sizes


def test_training(report, trained):
    _, _, (ours, theirs), sizes = trained
    report.add_race("languages, training", [ours], "fastText", [theirs])
    our_size, their_size = (f"{size / 1e6:.0f} MB" for size in sizes)
    report.add("languages, file", our_size, "fastText", their_size)
    assert ours <= theirs


def test_macro_f1(report, data, trained):
    (model, peer, _, _), (_, _, (texts, labels)) = trained, tasks.languages(data)
    of_peer = [best.removeprefix("__label__") for (best,) in peer.predict(as_lines(texts))[0]]
    ours, theirs = (
        100 * f1_score(labels, found, average="macro") for found in (model.predict(texts), of_peer)
    )
    report.add("languages, macro F1", f"{ours:.2f}", "fastText", f"{theirs:.2f}")
    assert ours > theirs


def test_prediction(benchmark, report, rounds, data, trained):
    (model, peer, _, _), (_, _, (texts, _)) = trained, tasks.languages(data)
    column, lines = pytest.importorskip("pyarrow").array(texts), as_lines(texts)
    ours, theirs = race_from_cold(
        benchmark,
        rounds,
        model.predictor_,
        lambda copy: copy.predict(column),
        lambda: peer.predict(lines),
    )
    report.add_race(f"languages, {len(texts):,} sentences", ours, "fastText", theirs)
