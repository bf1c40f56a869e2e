"""Each kernel alone, on synthetic ids, beside the machine's own limits."""

from statistics import median

import numpy as np
import pytest
from measure import THREADS, peak_bandwidth, peak_flops
from synthetic import draw_ranks

import fastsub as fs
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.run import Position, Run
from fastsub.models.embeddings.settings import Settings
from fastsub.text.vocabulary import Vocabulary

REAL_WORDS, SMALL_WORDS = 210_000, 2_000
ROUNDS = 9


def zipf_corpus(n_words, n_ids=8_000_000):
    rng = np.random.default_rng(0)
    ids = (draw_ranks(rng, n_ids) % n_words).astype(np.int32)
    counts = np.bincount(ids, minlength=n_words) + 1
    ranking = np.argsort(-counts, kind="stable")
    ids = np.argsort(ranking).astype(np.int32)[ids]
    ends = np.cumsum(3 + rng.poisson(14, n_ids // 18))
    ids[ends] = -1
    vocabulary = Vocabulary.from_words(map(str, range(n_words)))
    return fs.Corpus._from_parts(vocabulary, counts[ranking], ids, len(ends), fs.TweetTokenizer())


@pytest.fixture(scope="module")
def bandwidth():
    return peak_bandwidth(THREADS)


@pytest.mark.parametrize(
    ("name", "dim", "n_words"),
    [
        *(
            ("structured-skipgram", dim, n)
            for dim in (50, 200, 400, 600)
            for n in (SMALL_WORDS, REAL_WORDS)
        ),
        *((name, 100, REAL_WORDS) for name in ("skipgram", "cbow", "cwindow")),
    ],
)
def test_embedding_kernel(benchmark, report, bandwidth, name, dim, n_words):
    """Counts the products that ran, at the true dimension: no padding, and no merged repeats."""
    corpus = zipf_corpus(n_words)
    settings = Settings(name, dim, 5, 25 if name == "structured-skipgram" else 5, 1, 0.025, 1e-3, 1)
    try:
        matrices = Matrices.for_corpus(corpus, settings)
    except MemoryError as error:
        pytest.skip(str(error))
    run = Run(matrices, corpus, settings, Position.at_start(settings, 0), THREADS)
    run.start_rows()
    rng, peaks, tallies = np.random.default_rng(0), [], []

    def train():
        segments = rng.permutation(run.plan.n_segments)[
            : 3_000_000 // (dim * settings.n_slots * settings.n_draws) + 32
        ]
        rates = np.full(len(segments) + 1, 0.025, np.float32)
        tallies.append(run.kernel.train_segments(0, segments, rates, THREADS))

    benchmark.pedantic(train, setup=lambda: peaks.append(peak_flops(THREADS)), rounds=ROUNDS)
    times = np.array(benchmark.stats.stats.data)
    tokens, dots, rows = (
        np.array([t[key].sum() for t in tallies]) / times
        for key in ("n_tokens", "n_dots", "n_rows")
    )
    flops = 6 * dots * dim * (settings.n_slots if name == "cwindow" else 1)
    row = matrices.outputs[0] if name == "cwindow" else matrices.outputs[0, 0]
    traffic = 2 * median(rows) * row.nbytes
    report.add(
        f"{name} kernel, e={dim}, {n_words:,} words",
        f"{median(tokens) / 1e6:.2f}M kept tokens/s, {median(flops) / 1e9:.0f} GFLOP/s, "
        f"{traffic / 1e9:.0f} GB/s",
        "peaks",
        f"{median(peaks) / 1e9:.0f} GFLOP/s, {bandwidth / 1e9:.0f} GB/s",
        f"{median(flops / peaks):.0%} of FMA, {traffic / bandwidth:.0%} of bandwidth",
    )


@pytest.mark.parametrize("backward", [False, True])
def test_nlse_kernel(benchmark, report, backward):
    rng, n_messages = np.random.default_rng(0), 4096
    E, S, Y = (
        rng.standard_normal(shape, np.float32) / 20
        for shape in [(REAL_WORDS, 600), (10, 600), (3, 10)]
    )
    arguments = (
        E,
        S,
        Y,
        draw_ranks(rng, 20 * n_messages) % REAL_WORDS,
        20 * np.arange(n_messages + 1),
    )
    kernel = fs.kernels.nlse_forward_backward if backward else fs.kernels.nlse_forward
    labels = (rng.integers(3, size=n_messages),) if backward else ()
    benchmark.pedantic(kernel, arguments + labels, rounds=ROUNDS)
    rate = n_messages / benchmark.stats.stats.median
    report.add(f"{kernel.__name__}, e=600, s=10, 20 tokens, one thread", f"{rate:,.0f} messages/s")


def test_predict(benchmark, report, raw_tweets):
    vectors = fs.SkipGram(20, epochs=1, min_count=2).fit(raw_tweets).vectors_
    model = fs.NLSEClassifier(vectors, epochs=1, n_threads=1).fit(
        raw_tweets[:999], np.arange(999) % 3
    )
    benchmark.pedantic(model.predict, [raw_tweets], rounds=ROUNDS)
    report.add(
        "predict, raw text, one thread",
        f"{len(raw_tweets) / benchmark.stats.stats.median:,.0f} tweets/s",
    )
