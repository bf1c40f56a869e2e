"""A short run on a large corpus takes a higher rate, and has fewer frequent words as centres."""

import numpy as np
import pytest
from toy import sentences, share_of_neighbours_of_the_same_kind

import fastsub as fs
from fastsub.models.embeddings import tuning
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.sampling import Sampling
from fastsub.models.embeddings.settings import Settings

SEEDED = {"dim": 16, "random_state": 0, "n_threads": 1}
LINES = sentences(2000)


@pytest.fixture(autouse=True)
def scaled_down(monkeypatch):
    monkeypatch.setattr(tuning, "FEWEST_TOKENS_TO_HURRY", 5000)


@pytest.mark.parametrize(
    ("model", "params", "lines", "rate", "share"),
    [
        (fs.StructuredSkipGram, {"epochs": 1}, LINES, 0.05, 1 / 4),
        (fs.StructuredSkipGram, {"epochs": 6}, LINES, 0.035, 1 / 2),
        (fs.StructuredSkipGram, {"epochs": 20}, LINES, 0.025, 1),
        (fs.StructuredSkipGram, {"epochs": 3, "learning_rate": 0.01}, LINES, 0.01, 1 / 4),
        (fs.StructuredSkipGram, {"epochs": 3}, LINES[:900], 0.025, 1),
        (fs.SkipGram, {"epochs": 3}, LINES, 0.05, 1 / 4),
        (fs.SkipGram, {"epochs": 3, "subwords": (3, 6)}, LINES, 0.025, 1),
        (fs.CBOW, {"epochs": 3}, LINES, 0.075, 1),
        (fs.CBOW, {"epochs": 3, "negative": 11}, LINES, 0.05, 1),
        (fs.SkipGram, {"epochs": 3, "window": 20}, LINES, 0.025, 1),
        (fs.SkipGram, {"epochs": 3, "sample": 0}, LINES, 0.025, 1),
        (fs.CWindow, {"epochs": 3}, LINES, 0.05, 1),
    ],
)
def test_the_rate_and_the_share_of_centres(model, params, lines, rate, share):
    settings = model(**SEEDED, **params).fit(lines)._settings
    assert (settings.learning_rate, settings.centre_share) == (rate, share)


@pytest.mark.parametrize("model", [fs.StructuredSkipGram, fs.SkipGram, fs.CBOW])
@pytest.mark.bulk
def test_a_short_run_learns(isa, model):
    fitted = model(**SEEDED, window=2, epochs=3, sample=0.01).fit(sentences(20_000))
    assert share_of_neighbours_of_the_same_kind(fitted.vectors_) > 0.95


@pytest.mark.parametrize("model", [fs.StructuredSkipGram, fs.SkipGram, fs.CBOW])
@pytest.mark.parametrize("exponent", [1.1, 1.6])
@pytest.mark.bulk
def test_the_highest_rate_is_stable_at_the_boldest_settings_that_take_it(model, exponent, rng):
    words = (rng.zipf(exponent, (1000, 200)) % 3000).astype(str).tolist()
    params = {"negative": 10 if model is fs.CBOW else 25, "window": 10, "sample": 0.01}
    usual = tuning.usual_rate(model._name)
    hurried, calm = (
        model(**SEEDED, epochs=1, learning_rate=rate, **params).fit(words) for rate in (None, usual)
    )
    assert hurried.loss_[0] < 1.05 * calm.loss_[0]
    assert np.abs(hurried.vectors_.matrix).max() < 3


def prepared(text, name="structured-skipgram", sample=0, segment=4096, **tuned):
    corpus = fs.Corpus.from_texts([text], "whitespace")
    settings = Settings(name, 4, 3, 5, 1, 0.025, sample, 1, **tuned)
    run = Run(Matrices.for_corpus(corpus, settings), corpus, settings, Position(0, segment), 1)
    run.start_rows()
    return run


@pytest.mark.parametrize(("name", "reach"), [("structured-skipgram", 6), ("skipgram", 4)])
@pytest.mark.parametrize("share", [0.25, 1e-4])
def test_fewer_tokens_are_centres_and_each_has_all_its_context(isa, name, reach, share):
    run = prepared([f"w{i % 10}" for i in range(100_000)], name, 0.01, centre_share=share)
    segments = np.arange(run.plan.n_segments)
    tallies = run.kernel.train_segments(0, segments, np.zeros(len(segments) + 1, "f"), 1)
    n_centres, rarity = tallies["n_tokens"].sum(), 0.1 * share
    expected = 100_000 * (rarity**0.5 + rarity)
    assert abs(n_centres - expected) < 4 * expected**0.5
    assert tallies["n_pairs"].sum() / n_centres == pytest.approx(reach, abs=5 / expected**0.5)


def test_a_word_that_is_no_centre_is_still_predicted():
    run = prepared(["common"] * 3000 + ["common", "rare"] * 5, sample=1, centre_share=1e-14)
    _, centre, _ = run.plan.sampling
    assert centre.max() < 1e-5  # so only the table below makes any
    types = np.uint32([[0, 2**31, 0], [1, 2**31, 2**31]])
    run.kernel.set_sampling(types, np.uint32([[0, 1], [0, 1]]))  # "rare" is every negative
    inputs, outputs = run.matrices.inputs.copy(), run.matrices.outputs.copy()
    run.train()
    assert (run.matrices.inputs != inputs).any(axis=1).tolist() == [False, True]
    assert (run.matrices.outputs != outputs)[0, 2:4].any(axis=1).all()  # at -1 and at +1


def test_each_slot_draws_its_own_negatives(isa):
    """In one tile of four words among thousands, the other rows that move are the negatives."""
    run = prepared([f"w{i}" for i in range(5000)], segment=4)
    before = run.matrices.outputs.copy()
    run.kernel.train_segments(0, np.int64([10]), np.float32([0.1, 0.1]), 1)
    drawn = (run.matrices.outputs != before).any(axis=2)
    drawn[[run.matrices.words.vocabulary.words.index(f"w{i}") for i in range(37, 47)]] = False
    assert drawn.sum(axis=0).tolist() == [5] * 6
    assert drawn.any(axis=1).sum() == 30


@pytest.mark.parametrize("sample", [0, 1e-3, 1e-4])
def test_unigram_noise_follows_the_counts_but_for_the_commonest_words(sample):
    counts = 10**6 // np.arange(1, 10_001)
    settings = Settings("structured-skipgram", 4, 3, 5, 1, 0.025, sample, 1, has_unigram_noise=True)
    noise = Sampling.of(counts, settings).noise
    assert noise[1000] / noise[9000] == pytest.approx(counts[1000] / counts[9000])
    assert noise[0] < counts[0] / counts.sum() / 4


def test_a_resumed_run_ends_with_the_bytes_of_an_unbroken_one(tmp_path):
    model = fs.StructuredSkipGram(**SEEDED, epochs=3)
    whole = model.fit(LINES).vectors_.matrix
    model.fit(LINES, checkpoint=tmp_path / "run", callback=lambda _: True)
    resumed = fs.StructuredSkipGram(**SEEDED).fit(LINES, checkpoint=tmp_path / "run", resume=True)
    assert np.array_equal(resumed.vectors_.matrix, whole)


def test_a_run_that_began_in_word2vecs_ways_ends_in_them(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("fastsub.models.embeddings.estimators.tuned", lambda settings, *_: settings)
        old = fs.StructuredSkipGram(**SEEDED, epochs=3)
        whole = old.fit(LINES).vectors_.matrix
        old.fit(LINES, checkpoint=tmp_path / "run", callback=lambda _: True)
    resumed = fs.StructuredSkipGram(**SEEDED).fit(LINES, checkpoint=tmp_path / "run", resume=True)
    assert np.array_equal(resumed.vectors_.matrix, whole)
    assert resumed.partial_fit(LINES)._settings.has_unigram_noise is False


def test_a_saved_model_trains_on_as_the_original(tmp_path):
    model = fs.StructuredSkipGram(**SEEDED, epochs=3).fit(LINES)
    model.save(tmp_path / "model")
    loaded = fs.load(tmp_path / "model").set_params(n_threads=1)
    first, second = (each.partial_fit(LINES).vectors_.matrix for each in (model, loaded))
    assert np.array_equal(first, second)
    assert loaded.learning_rate is None


def test_each_partial_fit_goes_by_its_own_epochs_and_text():
    model = fs.StructuredSkipGram(**SEEDED, epochs=3).fit(LINES)
    for epochs, lines, expected in [(3, LINES[:99], 0.025), (6, LINES, 0.035), (12, LINES, 0.025)]:
        settings = model.set_params(epochs=epochs).partial_fit(lines)._settings
        assert (settings.learning_rate, settings.centre_share < 1) == (expected, expected > 0.025)


def test_wang2vec_keeps_its_rate_its_centres_and_its_noise(run, write, tmp_path, monkeypatch):
    seen, start = [], Run.__init__
    monkeypatch.setattr(Run, "__init__", lambda *given: seen.append(given[3]) or start(*given))
    path = write("\n".join(LINES))
    for kind in (3, 0):
        run(f"wang2vec -train {path} -size 8 -type {kind} -iter 2 -output {tmp_path}/vectors")
    found = [(each.learning_rate, each.centre_share, each.has_unigram_noise) for each in seen]
    assert found == [(0.025, 1, False), (0.05, 1, False)]
