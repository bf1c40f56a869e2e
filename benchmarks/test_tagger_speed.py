"""Tagging on one core, beside NLTK's perceptron tagger. Both learn from the same tweets."""

import copy
import random
import sys

import numpy as np
import pytest
from measure import race, run
from nltk.tag.perceptron import PerceptronTagger
from nltk.tokenize import TweetTokenizer as NltkTokenizer

import fastsub as fs

N_TWEETS = 20_000
OUR_TURNS = 5


@pytest.fixture(scope="module")
def training(data):
    return fs.io.read_tagged(data / "ark" / "oct27.train")


@pytest.fixture(scope="module")
def tagger(training, raw_tweets):
    """The vectors are random, since only their words and their size bear on speed."""
    words = fs.Corpus.from_texts(raw_tweets).words[:60_000]
    matrix = np.random.default_rng(0).standard_normal((len(words), 200), np.float32)
    model = fs.WindowTagger(fs.WordVectors(words, matrix), n_threads=1, random_state=0)
    return model.fit(*training)


@pytest.fixture(scope="module")
def perceptron(training):
    random.seed(0)  # it shuffles
    peer = PerceptronTagger(load=False)
    peer.train([list(zip(*sentence, strict=True)) for sentence in zip(*training, strict=True)])
    return peer


@pytest.mark.parametrize("form", ["token lists", "raw tweets"])
def test_tag(benchmark, report, rounds, tagger, perceptron, raw_tweets, form):
    """Each of our turns is a copy's, which starts with no row folded."""
    texts, cut = raw_tweets[:N_TWEETS], NltkTokenizer().tokenize
    is_raw = form == "raw tweets"
    if not is_raw:
        texts = list(map(cut, texts))
    ours, theirs = race(
        benchmark,
        lambda: copy.copy(tagger).tag(texts),
        lambda: perceptron.tag_sents(map(cut, texts) if is_raw else texts),
        rounds,
        our_turns=OUR_TURNS,
    )
    report.add_race(f"WindowTagger.tag, {len(texts):,} {form}", ours, "NLTK's perceptron", theirs)


def test_first_tags(benchmark, report, rounds, tagger, tmp_path):
    tagger.save(path := tmp_path / "tagger")
    program = "import fastsub, sys; fastsub.load(sys.argv[1]).tag(['best day ever'])"
    ours, theirs = race(
        benchmark,
        lambda: run(sys.executable, "-I", "-c", program, path),
        lambda: run(sys.executable, "-I", "-c", "import numpy"),
        3 * rounds,
    )
    report.add_race("Import, load and first tags", ours, "import numpy", theirs, False)
