"""Whole jobs by the wall clock, from one tokenised file, beside peers and beside one thread."""

import gzip
import json
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
from gensim.models import Word2Vec
from measure import THREADS, fastsub_command, peak_flops, race, run, wang2vec_flags

import fastsub as fs


@pytest.mark.parametrize("dim", [50, 200, 400, 600])
def test_beside_wang2vec(benchmark, report, pytestconfig, wang2vec, tokenised, tmp_path, dim):
    """Two whole programs with the same flags: start, count, train and write."""
    epochs = pytestconfig.option.epochs
    flags = wang2vec_flags(tokenised, tmp_path / "vectors.bin", 3, dim, epochs)
    ours, theirs = race(
        benchmark,
        lambda: run(*fastsub_command("wang2vec", *flags)),
        lambda: run(wang2vec, *flags),
        pytestconfig.option.wang2vec_rounds,
        our_turns=4,
    )
    report.add_race(f"StructuredSkipGram, e={dim}, epochs={epochs}", ours, "wang2vec", theirs)


@pytest.mark.parametrize("model", [fs.SkipGram, fs.CBOW])
def test_beside_gensim(benchmark, report, rounds, tokenised, model):
    """Both at gensim's defaults: 5 epochs, and a learning rate of 0.025 for CBOW too."""
    ours, theirs = race(
        benchmark,
        lambda: model(epochs=5, learning_rate=0.025, tokenizer="whitespace", n_threads=THREADS).fit(
            tokenised
        ),
        lambda: Word2Vec(corpus_file=str(tokenised), sg=int(model is fs.SkipGram), workers=THREADS),
        rounds,
    )
    report.add_race(model.__name__, ours, "gensim", theirs)


GENSIM_FROM_RAW_TEXT = """
import sys
from gensim.models import Word2Vec
from gensim.utils import save_as_line_sentence, simple_preprocess

raw, tokens, output, n_threads = sys.argv[1:]
with open(raw, encoding="utf-8", newline="\\n") as lines:
    save_as_line_sentence(map(simple_preprocess, lines), tokens)
Word2Vec(corpus_file=tokens, sg=1, workers=int(n_threads)).wv.save(output)
"""


def test_from_raw_tweets_beside_gensim(benchmark, report, rounds, raw_tweets, tmp_path):
    """Two whole programs, each with its own tokenizer, and five epochs of a skip-gram at e=100."""
    (raw := tmp_path / "tweets.txt").write_text("\n".join(raw_tweets) + "\n", encoding="utf-8")
    flags = "--architecture", "skipgram", "--epochs", 5, "--threads", THREADS, "-q"
    paths = raw, tmp_path / "tokens.txt", tmp_path / "theirs"
    ours, theirs = race(
        benchmark,
        lambda: run(*fastsub_command("embed", raw, "-o", tmp_path / "ours", *flags)),
        lambda: run(sys.executable, "-c", GENSIM_FROM_RAW_TEXT, *paths, THREADS),
        rounds,
    )
    report.add_race("From raw tweets to saved vectors, SkipGram", ours, "gensim", theirs)


def test_corpus_beside_gensim(benchmark, report, rounds, tokenised):
    ours, theirs = race(
        benchmark,
        lambda: fs.Corpus.from_files(tokenised, "whitespace", n_threads=THREADS),
        lambda: Word2Vec(workers=THREADS).build_vocab(corpus_file=str(tokenised)),
        rounds,
    )
    report.add_race("Corpus", ours, "gensim's build_vocab", theirs)


def race_threads(benchmark, report, rounds, what, work):
    """Two virtual CPUs may be one core, so the gain of bare arithmetic is shown beside ours."""
    gains = []

    def probe():
        gains.append(peak_flops(2) / peak_flops(1))

    ours, theirs = race(benchmark, lambda: work(2), lambda: work(1), 3 * rounds, probe)
    report.add_race(
        f"{what}, two threads", ours, f"one (bare FMA gains {np.median(gains):.2f}x)", theirs, False
    )


@pytest.mark.parametrize("lines", ["tweets", "five-token lines"])
def test_training_on_two_threads(benchmark, report, rounds, tokenised, lines):
    corpus = fs.Corpus.from_files(tokenised, "whitespace")
    if lines != "tweets":
        tokens = tokenised.read_text(encoding="utf-8").split() * 2
        corpus = fs.Corpus.from_texts(
            (tokens[i : i + 5] for i in range(0, 5_000_000, 5)), "whitespace"
        )

    def train(n_threads):
        fs.StructuredSkipGram(200, epochs=1, n_threads=n_threads).fit(corpus)

    race_threads(benchmark, report, rounds, f"Training on {lines}, e=200", train)


@pytest.fixture(scope="module")
def records(raw_tweets):
    """About 3 KB each, shaped as the Twitter API's: a little text among much else."""
    rng, tweets = np.random.default_rng(0), raw_tweets[:120_000]
    lines = []
    for number, text in enumerate(tweets):
        values = rng.integers(10**9, size=40).tolist()
        user = {
            f"profile_field_{i}": f"https://img.example.com/{v}.png" for i, v in enumerate(values)
        }
        entities = [
            {"indices": [i, i + 9], "id": v, "url": None} for i, v in enumerate(values[:12])
        ]
        record = {"id": number, "text": text[:100], "user": user, "entities": entities}
        lines.append(json.dumps(record | {"extended_tweet": {"full_text": text}}).encode() + b"\n")
    return lines


@pytest.mark.parametrize("n_files", [1, 8])
def test_gzipped_json_on_two_threads(benchmark, report, rounds, records, tmp_path, n_files):
    for number in range(n_files):
        (tmp_path / f"{number}.jsonl.gz").write_bytes(
            gzip.compress(b"".join(records[number::n_files]), 6)
        )

    def build(n_threads):
        fields = ["extended_tweet.full_text", "text"]
        fs.Corpus.from_files(tmp_path / "*.gz", text_field=fields, n_threads=n_threads)

    size = sum(map(len, records))
    what = f"Corpus from {size / 1e6:.0f} MB of JSON in {n_files} gzip file(s)"
    race_threads(benchmark, report, rounds, what, build)


@pytest.mark.parametrize("unit", ["?", "x7.", "a\u0301", "@_"])
def test_tokenizer_is_linear(benchmark, report, rounds, unit):
    tokenizer, texts = (
        fs.TweetTokenizer(),
        ["http://t.co " + unit * n for n in (100_000, 1_000_000)],
    )
    short, long = race(benchmark, lambda: tokenizer(texts[0]), lambda: tokenizer(texts[1]), rounds)
    report.add_race(
        f"Tokenizer, a link and 100,000 of {unit!a}", short, "ten times as many", long, False
    )
    assert min(long) < 30 * min(short)


def test_ctrl_c(report, rounds, tokenised):
    corpus, waits = fs.Corpus.from_files(tokenised, "whitespace"), []
    for turn in range(rounds):
        delay, started = 3 + turn / 3, time.perf_counter()
        threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            fs.StructuredSkipGram(600, epochs=1000).fit(corpus)
        waits.append(time.perf_counter() - started - delay)
    report.add("The longest wait after Ctrl-C, e=600", f"{max(waits):.2f} s")
    assert max(waits) < 1
