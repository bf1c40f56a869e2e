"""What the vectors and the tokenizer score on real test sets, held to what the manual claims."""

import ctypes
import html
import random
import re
from collections import Counter
from functools import cache

import numpy as np
import pytest
from measure import THREADS, fastsub_command, on_ranks, run, wang2vec_flags
from nltk.tokenize import TweetTokenizer as NltkTokenizer
from tasks import ark
from vector_quality import EQUAL_WITHIN, compare, listed, vector_scores

import fastsub as fs
from fastsub.models.embeddings.run import Run

SEEDS = range(3)
TYPES = {0: fs.CBOW, 1: fs.SkipGram, 2: fs.CWindow, 3: fs.StructuredSkipGram}

# These two are from docs/benchmarks.md. Scores of vectors are in the order of EQUAL_WITHIN.
WANG2VEC_RECORDED = {
    (0, 50): [82.2, 30.1, 9.1, 60.0],
    (1, 50): [83.0, 27.8, 7.4, 61.0],
    (2, 50): [85.1, 32.7, 9.4, 60.8],
    (3, 50): [85.4, 21.2, 9.9, 61.2],
    (3, 600): [85.8, 18.2, 10.1, 61.4],
}
TOKENIZER_RECORDED = [98.6, 99.1]

every_setting = pytest.mark.parametrize(
    ("kind", "dim", "n_threads"),
    [*((kind, 50, n) for kind in TYPES for n in (THREADS, 64)), (3, 600, THREADS)],
)

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


@pytest.fixture(scope="session")
def peer_scores(data, wang2vec, tokenised, rounds, tmp_path_factory):
    """wang2vec has no seed, so each of its runs gets the lines in another order."""
    folder, lines = tmp_path_factory.mktemp("peer"), tokenised.read_bytes().splitlines(True)
    text, path = folder / "tokens.txt", folder / "vectors.bin"

    @cache
    def scores(kind, dim):
        runs = []
        for seed in range(rounds if dim == 50 else 1):
            text.write_bytes(b"".join(random.Random(seed).sample(lines, len(lines))))
            run(wang2vec, *wang2vec_flags(text, path, kind, dim, epochs=2))
            runs.append(vector_scores(data, fs.WordVectors.from_word2vec(path, errors="replace")))
        return np.mean(runs, axis=0)

    return scores


def emulate_stale_reads(monkeypatch):
    """Each thread yields its core between reading rows and writing them, so every other thread
    writes in between, as it would with a core of its own."""
    start = Run.__init__

    def start_with_yields(self, *arguments):
        start(self, *arguments)
        self.kernel.set_before_update(
            ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value
        )

    monkeypatch.setattr(Run, "__init__", start_with_yields)


@pytest.fixture(scope="session")
def our_scores(data, tokenised):
    @cache
    def scores(kind, dim, n_threads):
        """Returns what was trained, and its mean scores."""
        model = TYPES[kind](dim, epochs=2, tokenizer="whitespace", n_threads=n_threads)
        with pytest.MonkeyPatch.context() as monkeypatch:
            if n_threads > THREADS:
                emulate_stale_reads(monkeypatch)
            runs = [model.set_params(random_state=seed).fit(tokenised).vectors_ for seed in SEEDS]
        workers = f", {n_threads} emulated workers" if n_threads > THREADS else ""
        means = np.mean([vector_scores(data, vectors) for vectors in runs], axis=0)
        return f"{type(model).__name__}, e={dim}{workers}", means

    return scores


@every_setting
def test_vectors_reach_the_recorded_scores(report, our_scores, kind, dim, n_threads):
    """These floors need no wang2vec, but they are of the manual's tweets."""
    recorded = WANG2VEC_RECORDED[kind, dim]
    assert not compare(report, *our_scores(kind, dim, n_threads), "wang2vec, recorded", recorded)


@every_setting
def test_vectors_beside_wang2vec(report, our_scores, peer_scores, kind, dim, n_threads):
    assert not compare(
        report, *our_scores(kind, dim, n_threads), "wang2vec", peer_scores(kind, dim)
    )


def test_ranks_beside_one_process(report, data, tokenised, tmp_path):
    def scores(n_ranks, seed):
        settings = "--dim", 50, "--epochs", 2, "--tokenizer", "whitespace", "--seed", seed
        embed = fastsub_command("embed", tokenised, "-o", tmp_path / "vectors", *settings, "-q")
        run(*on_ranks(n_ranks, [*embed, "--threads", 1]))
        return vector_scores(data, fs.load(tmp_path / "vectors"))

    means = {n: np.mean([scores(n, seed) for seed in SEEDS], axis=0) for n in (1, 2, 3, 5, 10)}
    alone, behind = means.pop(1), []
    for n_ranks, ours in means.items():
        what = f"StructuredSkipGram, e=50, {n_ranks} ranks"
        behind += compare(report, what, ours, "one process", alone)
    assert not behind


def retype(tokens, rng):
    """Joins tokens as people type them. Returns the text, and where each token is in it.

    Closing punctuation sticks to the word before it 9 times in 10, and an opening bracket or quote
    to the word after it. Half of all ellipses have no space after them either.
    """
    text, spans, in_quotes, joins_next = "", [], False, True
    for token in tokens:
        in_quotes ^= token == '"'
        opens = token in ("(", "[", "“") or (token == '"' and in_quotes)
        closes = not opens and bool(re.fullmatch(r'[.,!?…]+|[:;)\]”"]', token))
        text += "" if joins_next or (closes and rng.random() < 0.9) else " "
        spans.append((len(text), len(text) + len(token)))
        text += token
        joins_next = (opens and rng.random() < 0.9) or (
            token.startswith("..") and rng.random() < 0.5
        )
    return text, spans


def find_spans(text, tokens):
    at, spans = 0, []
    for token in tokens:
        start = text.find(token, at)
        spans.append((start, start + len(token)))  # a token that was rewritten can match nothing
        at = max(at, start + len(token)) if start >= 0 else at
    return spans


def test_tokenizer(report, data):
    sentences, _ = ark(data, "test")
    rng = np.random.default_rng(0)
    # NLTK decodes entities and gives no spans, so every contender gets them decoded.
    tweets = [retype(list(map(html.unescape, tokens)), rng) for tokens in sentences]
    scores = {}
    for name, spans_of in {
        "fastsub": fs.TweetTokenizer().spans,
        "str.split": lambda text: find_spans(text, text.split()),
        "NLTK": lambda text: find_spans(text, NltkTokenizer().tokenize(text)),
    }.items():
        n = Counter()
        for text, gold in tweets:
            found = spans_of(text)
            n.update(right=len(set(found) & set(gold)), found=len(found), gold=len(gold))
        scores[name] = 100 * n["right"] / np.array([n["found"], n["gold"]])
    ours = scores.pop("fastsub")
    for peer, theirs in scores.items():
        report.add("Tokens of ARK tweets: precision / recall", listed(ours), peer, listed(theirs))
    assert all((ours > theirs).all() for theirs in scores.values())
    assert (ours >= np.subtract(TOKENIZER_RECORDED, EQUAL_WITHIN["tagging"])).all()
