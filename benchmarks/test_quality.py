"""What the vectors and the tokenizer score on real test sets."""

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
from tasks import ark, semeval, semeval_scores

import fastsub as fs
from fastsub.evaluation import analogy_accuracy, tagging_accuracy, word_similarity
from fastsub.models.embeddings.run import Run

SEEDS = range(3)
TYPES = {0: fs.CBOW, 1: fs.SkipGram, 2: fs.CWindow, 3: fs.StructuredSkipGram}

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


def vector_scores(data, vectors):
    """One classifier's seed moves SemEval by a point, so that score is a mean of ten."""
    vectors = fs.WordVectors(vectors.words, vectors.matrix, "tweet")
    tagged, train = (ark(data, "train"), ark(data, "test")), semeval(data, "train2013")
    models = (fs.NLSEClassifier.paper(vectors, random_state=seed) for seed in range(10))
    return [
        100 * tagging_accuracy(vectors, *tagged).value,
        100 * word_similarity(vectors, fs.io.read_similarities(data / "lexical" / "men.tsv")).value,
        100 * analogy_accuracy(vectors, fs.io.read_analogies(data / "lexical" / "msr.tsv")).value,
        np.mean([semeval_scores(data, model.fit(*train)) for model in models]),
    ]


def listed(scores, sign=""):
    return " / ".join(f"{score:{sign}.1f}" for score in scores)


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


@pytest.mark.parametrize(
    ("kind", "dim", "n_threads"),
    [*((kind, 50, n) for kind in TYPES for n in (THREADS, 64)), (3, 600, THREADS)],
)
def test_vectors_beside_wang2vec(
    report, data, tokenised, peer_scores, monkeypatch, kind, dim, n_threads
):
    if n_threads > THREADS:
        emulate_stale_reads(monkeypatch)
    model = TYPES[kind](dim, epochs=2, tokenizer="whitespace", n_threads=n_threads)
    runs = [model.set_params(random_state=seed).fit(tokenised).vectors_ for seed in SEEDS]
    ours, theirs = (
        np.mean([vector_scores(data, vectors) for vectors in runs], axis=0),
        peer_scores(kind, dim),
    )
    workers = f", {n_threads} emulated workers" if n_threads > THREADS else ""
    what = f"{type(model).__name__}, e={dim}{workers}: tagging / MEN / MSR / SemEval"
    report.add(what, listed(ours), "wang2vec", listed(theirs), listed(ours - theirs, "+"))


def test_ranks_beside_one_process(report, data, tokenised, tmp_path):
    def scores(n_ranks, seed):
        settings = "--dim", 50, "--epochs", 2, "--tokenizer", "whitespace", "--seed", seed
        embed = fastsub_command("embed", tokenised, "-o", tmp_path / "vectors", *settings, "-q")
        run(*on_ranks(n_ranks, [*embed, "--threads", 1]))
        return vector_scores(data, fs.load(tmp_path / "vectors"))

    means = {n: np.mean([scores(n, seed) for seed in SEEDS], axis=0) for n in (1, 2, 5, 10)}
    alone = means.pop(1)
    for n_ranks, ours in means.items():
        what = f"StructuredSkipGram, e=50, {n_ranks} ranks: tagging / MEN / MSR / SemEval"
        report.add(what, listed(ours), "one process", listed(alone), listed(ours - alone, "+"))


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
        scores[name] = listed([100 * n["right"] / n["found"], 100 * n["right"] / n["gold"]])
    for peer in ("str.split", "NLTK"):
        report.add(
            "Tokens of ARK tweets: precision / recall", scores["fastsub"], peer, scores[peer]
        )
