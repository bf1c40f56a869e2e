import pickle
from ctypes import CDLL, CFUNCTYPE, c_int, c_void_p, cast

import numpy as np
import pytest
from sklearn.base import clone
from toy import sentences, share_of_neighbours_of_the_same_kind

import fastsub as fs
from fastsub._native.kernels import HAS_OPENMP, RATE_LIMITS
from fastsub.models.embeddings import ARCHITECTURES, hogwild
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.settings import Settings

MODELS = [fs.StructuredSkipGram, fs.SkipGram, fs.CBOW, fs.CWindow]
QUICK = {"dim": 20, "window": 2, "sample": 0, "epochs": 3, "random_state": 0, "n_threads": 1}

every_model = pytest.mark.parametrize("model", MODELS)


def quick(model=fs.StructuredSkipGram, **params):
    return model(**{**QUICK, **params})


def untrained_loss(model):
    score = -np.log(model.negative) if isinstance(model, (fs.StructuredSkipGram, fs.CBOW)) else 0
    return np.logaddexp(0, -score) + model.negative * np.logaddexp(0, score)


@every_model
@pytest.mark.bulk
def test_it_learns(isa, model, corpus):
    fitted = quick(model).fit(corpus)
    assert len(fitted.loss_) == 3
    assert fitted.loss_[-1] < fitted.loss_[0]
    assert fitted.vectors_.matrix.shape == (len(corpus.words), 20)
    assert share_of_neighbours_of_the_same_kind(fitted.vectors_) > 0.95


@every_model
@pytest.mark.parametrize("n_threads", [2, 16])
@pytest.mark.bulk
def test_it_learns_on_many_threads(isa, model, n_threads):
    fitted = quick(model, n_threads=n_threads, epochs=2).fit(sentences(20_000))
    assert share_of_neighbours_of_the_same_kind(fitted.vectors_) > 0.95


@every_model
@pytest.mark.parametrize(("dim", "window", "negative"), [(1, 1, 1), (37, 13, 7), (130, 3, 61)])
def test_awkward_sizes(isa, model, dim, window, negative):
    sizes = {"dim": dim, "window": window, "negative": negative}
    rate, n_lines = (0.3, 4000) if dim == 1 else (0.1, 1000)
    fitted = quick(model, **sizes, learning_rate=rate).fit(sentences(n_lines))
    assert fitted.loss_[-1] < 0.9 * untrained_loss(fitted)
    assert not fitted._matrices.outputs[..., dim:].any()


@every_model
def test_one_seed_gives_the_same_bytes(model, corpus):
    first, second, other = (
        quick(model, random_state=seed, sample=0.01).fit(corpus).vectors_.matrix
        for seed in (1, 1, 2)
    )
    assert first.tobytes() == second.tobytes() != other.tobytes()


def one_epoch(texts, n_threads=1, name="structured-skipgram", sample=0, min_count=1, segment=4096):
    """At a learning rate of almost nothing, so that nothing can diverge."""
    corpus, settings = (
        fs.Corpus.from_texts(texts),
        Settings(name, 4, 3, 5, 1, 1e-20, sample, min_count),
    )
    run = Run(
        Matrices.for_corpus(corpus, settings),
        corpus,
        settings,
        Position(0, segment),
        n_threads,
    )
    run.start_rows()
    segments = np.arange(run.plan.n_segments)
    tallies = run.kernel.train_segments(
        0, segments, np.zeros(len(segments) + 1, np.float32), n_threads
    )
    return tallies["n_tokens"].sum(), tallies["n_pairs"].sum()


def n_pairs(length, window=3):
    return sum(2 * max(0, length - offset) for offset in range(1, window + 1))


@pytest.mark.parametrize("n_threads", [1, 2, 7])
@pytest.mark.parametrize("segment", [1, 2, 100, 4096])
def test_every_token_and_pair_is_visited_once(n_threads, segment):
    lengths = [100_000 if segment > 2 else 500, 1, 2, 3, 4, 5, 6]
    texts = [[f"w{i % 97}" for i in range(length)] for length in lengths]
    assert one_epoch(texts, n_threads, segment=segment) == (
        sum(lengths),
        sum(map(n_pairs, lengths)),
    )


def prepared_run(corpus, segment):
    settings = Settings("structured-skipgram", 4, 3, 5, 1, 0.025, 0, 1)
    return Run(Matrices.for_corpus(corpus, settings), corpus, settings, Position(0, segment), 2)


def test_distant_uses_of_a_word_share_their_products():
    run = prepared_run(fs.Corpus.from_texts([[f"w{i % 500}" for i in range(4000)]]), 4096)
    tally = run.kernel.train_segments(0, np.arange(1), np.zeros(2, np.float32), 1)[0]
    assert tally["n_dots"] < (1 + 5 / 3) * tally["n_pairs"]  # alone, each pair would take 1 + 5


def test_a_tile_ends_before_a_words_fifth_use():
    """Every other token is one word, so a tile has 8 tokens."""
    corpus = fs.Corpus.from_texts([[token for i in range(2000) for token in ("a", f"w{i}")]])
    settings = Settings("skipgram", 4, 3, 5, 1, 0.025, 0, 1)
    run = Run(Matrices.for_corpus(corpus, settings), corpus, settings, Position(0, 4096), 1)
    tally = run.kernel.train_segments(0, np.arange(1), np.zeros(2, np.float32), 1)[0]
    assert tally["n_rows"] - tally["n_pairs"] == 4000 / 8 * settings.n_draws


def test_no_segment_is_begun_once_the_flag_is_set(corpus):
    run, stop = prepared_run(corpus, 100), np.zeros(1, np.uint8)
    hook = CFUNCTYPE(c_int)(lambda: stop.fill(1) or 0)
    run.kernel.set_before_update(cast(hook, c_void_p).value)
    tallies = run.kernel.train_segments(0, np.arange(9), np.zeros(10, np.float32), 2, stop)
    assert len(tallies) in (1, 2)
    assert (tallies["n_tokens"] > 50).all()


def test_windows_close_over_dropped_words_across_segments():
    text = [f"rare{i}" if i % 11 > 2 else f"w{i % 5}" for i in range(3000)]
    n_tokens, pairs = one_epoch([text], sample=0.02, min_count=2, segment=7)
    assert 0 < n_tokens < 3000 * 3 / 11
    assert pairs == n_pairs(n_tokens)


def test_subsampling_and_shrunken_windows_have_the_expected_rates():
    text = [f"w{i % 10}" for i in range(100_000)]
    n_tokens, pairs = one_epoch([text], name="skipgram", sample=0.01)
    assert n_tokens == pytest.approx(100_000 * (0.1**0.5 + 0.1), rel=0.02)
    assert pairs / n_tokens == pytest.approx(1 + 3, rel=0.02)


@every_model
@pytest.mark.bulk
def test_the_loss_is_true_past_what_a_float_can_sum(model):
    words = np.random.default_rng(0).integers(20_000, size=(300, 1000)).astype(str).tolist()
    fitted = quick(model, dim=64, negative=90, epochs=1, learning_rate=1e-12).fit(words)
    tolerance = 2e-3 if model in (fs.StructuredSkipGram, fs.CBOW) else 2e-4
    assert fitted.loss_ == [pytest.approx(untrained_loss(fitted), rel=tolerance)]


def test_what_fit_accepts(write, tmp_path):
    lines = sentences(200)
    corpus = fs.Corpus.from_texts(lines, save_to=tmp_path / "corpus")
    path = write("\n".join(lines))
    expected = quick().fit(corpus).vectors_.matrix
    for source in (lines, iter(lines), map(str.split, lines), path, str(path), tmp_path / "corpus"):
        assert np.array_equal(quick().fit(source).vectors_.matrix, expected)
    with pytest.raises(FileNotFoundError):
        quick().fit("this is a tweet")
    for names in ([str(path)], [path, path]):
        with pytest.raises(ValueError, match="from_files"):
            quick().fit(names)


@every_model
@pytest.mark.parametrize("sample", [0, 1e-3])
@pytest.mark.parametrize("n_words", [1, 3])
@pytest.mark.bulk
def test_tiny_vocabularies_settle_at_the_least_loss(model, sample, n_words, rng):
    """In random text, a pair can learn only the odds that its word is drawn as a negative."""
    words = rng.integers(n_words, size=100_000).astype(str).tolist()
    fitted = model(20, sample=sample, epochs=2, random_state=0, n_threads=4).fit([words])
    odds = fitted.negative * (n_words - 1) / n_words
    least = np.log1p(odds) + odds * np.log1p(1 / odds) if odds else 0
    assert fitted.loss_ == pytest.approx([least] * 2, abs=0.01 * untrained_loss(fitted))
    assert np.abs(fitted.vectors_.matrix).max() < 2


@every_model
@pytest.mark.parametrize(
    "params",
    [
        {"learning_rate": 0.2},
        {"learning_rate": 0.05, "window": 10, "negative": 25, "sample": 0},
        {"window": 20, "sample": 0},
        {"negative": 100, "sample": 0},
    ],
)
@pytest.mark.bulk
def test_bold_settings_stay_stable_on_zipf_text(model, params, rng):
    words = (rng.zipf(1.1, (6000, 25)) % 5000).astype(str).tolist()
    fitted = model(16, epochs=1, random_state=0, n_threads=1, **params).fit(words)
    assert fitted.loss_[0] < 1.05 * untrained_loss(fitted)  # random text has little to teach
    assert np.abs(fitted.vectors_.matrix).max() < 3


@every_model
def test_divergence_is_an_error_and_writes_nothing(model, corpus, tmp_path):
    with pytest.raises(ValueError, match="diverged at learning_rate=10; try a lower"):
        quick(model, learning_rate=10, negative=50).fit(
            corpus, checkpoint=tmp_path / "c", checkpoint_seconds=0
        )
    assert not list(tmp_path.iterdir())


def test_a_loss_that_explodes_is_an_error_while_it_is_still_finite(corpus):
    run = prepared_run(corpus, 4096)
    run.start_rows()
    run.matrices.inputs[:, :4] = run.matrices.outputs[..., :4] = 5  # each score is 100
    run._rates = lambda n_segments: np.zeros(n_segments + 1, np.float32)
    with pytest.raises(ValueError, match="diverged"):
        run.train()


@pytest.mark.parametrize("has_checkpoint", [False, True])
def test_a_nan_that_no_loss_showed_is_an_error(tmp_path, monkeypatch, has_checkpoint):
    end_call, path = Run._end_call, tmp_path / "c" if has_checkpoint else None
    monkeypatch.setattr(
        Run, "_end_call", lambda r: r.matrices.inputs[-1].fill(np.nan) or end_call(r)
    )
    with pytest.raises(ValueError, match="diverged"):
        quick(epochs=1).fit(sentences(200), checkpoint=path, checkpoint_seconds=0)  # one segment
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "params",
    [
        {"dim": 0},
        {"dim": 2.5},
        {"window": 10**6},
        {"negative": 0},
        {"epochs": 0},
        {"sample": -1},
        {"learning_rate": float("nan")},
        {"learning_rate": 1e6},
        {"n_threads": 0},
        {"random_state": "x"},
        {"tokenizer": str.split},
    ],
)
def test_bad_settings_are_refused_before_the_corpus_is_read(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        quick(**params).fit("no such file")


def test_nothing_to_learn():
    with pytest.raises(ValueError, match="min_count=5"):
        quick().fit(["a b c"])
    with pytest.raises(ValueError, match="two words"):
        quick().fit(["a"] * 10)


def test_matrices_larger_than_memory_are_refused_with_their_size():
    with pytest.raises(MemoryError, match=r"4,040\.0 GB"):
        quick(dim=10_000, window=100, min_count=1).fit([list(map(str, range(10**6)))])


def test_the_callback_sees_each_epoch_and_can_stop(corpus):
    seen = []

    def watch(model):
        seen.append(model.vectors_)
        return len(model.loss_) == 2

    fitted = quick(dim=16, epochs=5).fit(corpus, callback=watch)
    assert len(fitted.loss_) == len(seen) == 2
    assert not np.array_equal(seen[0].matrix, seen[1].matrix)
    assert np.array_equal(seen[1].matrix, fitted.vectors_.matrix)


def test_the_progress_bar(corpus, capsys):
    quick().fit(corpus)
    assert capsys.readouterr() == ("", "")
    quick(verbose=True).fit(corpus)
    bar = capsys.readouterr().err
    assert all(part in bar for part in ("epoch 3/3", "100%", "words/s", "loss", "left"))


@every_model
def test_partial_fit_adds_words_and_keeps_the_rest(model, corpus):
    fitted = quick(model).fit(corpus)
    before = fitted.vectors_
    frozen = before.matrix.copy()
    more = [
        line.replace("positive3 ", "splendid ")
        for line in sentences(4000, 1)
        if "negative" not in line
    ]
    after = fitted.partial_fit([*more, "once"]).vectors_
    assert after.words == [*before.words, "splendid"]
    assert after.most_similar("splendid")[0][0].startswith("positive")
    assert np.array_equal(after["negative0"], before["negative0"])
    assert np.array_equal(before.matrix, frozen)
    assert len(fitted.loss_) == 6


def test_a_failed_partial_fit_leaves_the_model_as_it_was(corpus):
    fitted = quick().partial_fit(corpus)
    outputs = fitted._matrices.outputs.copy()
    with pytest.raises(ValueError, match="Tokenizer"):
        fitted.partial_fit(fs.Corpus.from_texts(sentences(50), "whitespace"))
    for change, message in (
        ({"learning_rate": 10}, "diverged"),
        ({"window": 3}, "window"),
        ({"dim": 21}, "dim"),
    ):
        with pytest.raises(ValueError, match=message):
            fitted.set_params(**change).partial_fit(corpus)
    assert np.array_equal(fitted._matrices.outputs, outputs)


@every_model
def test_a_saved_or_pickled_model_trains_on_as_the_original(model, corpus, tmp_path):
    fitted = quick(model).fit(corpus)
    fitted.save(tmp_path / "model")
    copies = fs.load(tmp_path / "model").set_params(n_threads=1), pickle.loads(pickle.dumps(fitted))
    expected = fitted.partial_fit(corpus).vectors_.matrix
    for copy in copies:
        assert type(copy) is model
        assert np.array_equal(copy.partial_fit(corpus).vectors_.matrix, expected)


def test_clone():
    assert clone(fs.CBOW(7, window=3)).get_params() == fs.CBOW(dim=7, window=3).get_params()


def train_with_limits(corpus, name, input_limit=1, output_limit=1, hot_words=(), least_share=0):
    settings = Settings(name, 20, 2, 5, 1, 0.025, 0, 1)
    run = Run(Matrices.for_corpus(corpus, settings), corpus, settings, Position(0, 4096), 1)
    limits = np.array([(input_limit, output_limit, -1)] * len(corpus.words), RATE_LIMITS)
    limits["hot_place"][list(hot_words)] = range(len(hot_words))
    run.kernel.set_limits(limits, np.int32(hot_words), 3, least_share)
    run.start_rows()
    inputs, outputs = run.matrices.inputs.copy(), run.matrices.outputs.copy()
    run.train()
    return run.matrices.inputs - inputs, run.matrices.outputs - outputs


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_hot_copies_merged_whole_train_as_the_shared_rows_do(isa, corpus, name):
    with_copies = train_with_limits(corpus, name, hot_words=range(0, 40, 2))
    for ours, expected in zip(with_copies, train_with_limits(corpus, name), strict=True):
        np.testing.assert_allclose(ours, expected, atol=2e-3)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_limit_holds_its_own_matrix(isa, corpus, name):
    inputs, outputs = train_with_limits(corpus, name, input_limit=0, hot_words=[1, 5])
    assert outputs.any()
    assert not inputs.any()
    assert not train_with_limits(corpus, name, output_limit=0, hot_words=[1, 5])[1].any()


def test_a_least_share_lifts_the_limits_of_hot_words_alone(isa, corpus):
    for change in train_with_limits(corpus, "cbow", 0, 0, hot_words=[1, 5], least_share=0.5):
        assert np.flatnonzero(change.reshape(len(change), -1).any(axis=1)).tolist() == [1, 5]


def loss_of_a_few_workers_over_one(rng, n_words, **params):
    """Each word follows from the one before it, half the time."""
    ids = rng.zipf(1.1, (8000, 25)) % n_words
    ids[:, 1::2] = (7 * ids[:, :-1:2] + 1) % n_words
    corpus = fs.Corpus.from_texts(ids.astype(str).tolist())
    models = (quick(fs.CBOW, n_threads=n, **params) for n in (1, 2, 7))
    alone, *crowded = (model.fit(corpus).loss_[-1] for model in models)
    return max(crowded) / alone


@pytest.mark.skipif(not HAS_OPENMP, reason="needs threads")
@pytest.mark.parametrize("n_words", [30, 5000])
def test_a_few_workers_with_their_own_copies_learn_as_one_does(monkeypatch, rng, n_words):
    monkeypatch.setattr(hogwild, "FEWEST_TOKENS_TO_COPY", 0)
    assert loss_of_a_few_workers_over_one(rng, n_words) < 1.05


@pytest.mark.skipif(not HAS_OPENMP, reason="needs threads")
def test_a_few_workers_lose_nothing_in_a_short_run(rng):
    assert loss_of_a_few_workers_over_one(rng, 5000, sample=1e-3) < 1.005


@pytest.mark.skipif(not HAS_OPENMP, reason="needs threads")
@pytest.mark.bulk
def test_sixty_four_workers_with_stale_reads_learn(monkeypatch, rng):
    """Each thread yields its core between reading rows and writing them."""
    start = Run.__init__

    def start_with_yields(self, *arguments):
        start(self, *arguments)
        self.kernel.set_before_update(cast(CDLL(None).sched_yield, c_void_p).value)

    monkeypatch.setattr(Run, "__init__", start_with_yields)
    fitted = quick(n_threads=64, epochs=1).fit(sentences(100_000))
    assert share_of_neighbours_of_the_same_kind(fitted.vectors_) > 0.95

    # Only on Zipf text do so many meet in one row that they would overshoot.
    zipf = fs.Corpus.from_texts((rng.zipf(1.1, (24_000, 25)) % 5000).astype(str).tolist())
    alone, crowded = (quick(n_threads=n, epochs=1).fit(zipf).loss_ for n in (1, 64))
    assert crowded == pytest.approx(alone, rel=0.05)
