"""A small made-up language, in which a word's kind shows in the words around it."""

import re
import subprocess
import sys
import textwrap

import numpy as np

import fastsub as fs
from fastsub.text.subwords import Subwords, ngram_hashes

KINDS = ("positive", "negative", "neutral")
N_FORMS = 12
COMMAND = "import sys; from fastsub.cli import main; sys.exit(main())"
LOCAL_SPARK = {
    "PYSPARK_PYTHON": sys.executable,
    "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "localhost",
}


def sentences(n, seed=0):
    """Unlabelled text. Each kind of word has cue words of its own."""
    rng = np.random.default_rng(seed)
    forms = rng.integers(N_FORMS, size=(n, 5))
    return [
        f"filler{a} {kind}cue{b} {kind}{c} {kind}cue{d} filler{e}"
        for kind, (a, b, c, d, e) in zip(rng.choice(KINDS, n), forms, strict=True)
    ]


def sentiment(n, seed=0, forms=range(N_FORMS // 2), length=6):
    """Labelled text: fillers, and one word in six of the label's kind."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(KINDS, n).tolist()
    texts = []
    for label in labels:
        words = [f"filler{i}" for i in rng.integers(N_FORMS, size=length)]
        words[::6] = [f"{label}{i}" for i in rng.choice(forms, len(words[::6]))]
        texts.append(" ".join(rng.permutation(words)))
    return texts, labels


def unseen_sentiment(n, length=6):
    """Its telling words are in no text of `sentiment`, so only the vectors can link them."""
    return sentiment(n, seed=1, forms=range(N_FORMS // 2, N_FORMS), length=length)


def topics(n, seed=0):
    """Texts with a list of labels: none, some or all of the kinds, each shown by a word."""
    rng = np.random.default_rng(seed)
    labels = [[kind for kind in sorted(KINDS) if rng.random() < 0.4] for _ in range(n)]
    words = ([f"{kind}{rng.integers(6)}" for kind in [*own, *["filler"] * 3]] for own in labels)
    return [" ".join(rng.permutation(own)) for own in words], labels


def ratings(n, seed=0):
    """Texts with a score: about -2, 0 or 2, as the telling word says."""
    texts, labels = sentiment(n, seed)
    levels = np.array([2 * sorted(KINDS).index(label) - 2 for label in labels])
    return texts, levels + np.random.default_rng([seed, 1]).normal(0, 0.4, n)


def negated_sentiment(texts, labels):
    """Every other text gets "not" before its telling word, and the opposite label."""
    texts, labels = list(texts), list(labels)
    opposite = {"positive": "negative", "negative": "positive", "neutral": "neutral"}
    for i in range(0, len(texts), 2):
        texts[i], labels[i] = texts[i].replace(labels[i], f"not {labels[i]}"), opposite[labels[i]]
    return texts, labels


def with_words(vectors, *words):
    """More words, each with the vector of a filler."""
    rows = [vectors[f"filler{i}"] for i in range(len(words))]
    return fs.WordVectors([*vectors.words, *words], np.vstack([vectors.matrix, rows]))


def with_subwords(vectors):
    """The n-grams of each kind's name share a row: the mean of the words of that kind."""
    hashes, offsets = ngram_hashes(KINDS, (6, 6))
    rows, order = np.arange(len(KINDS), dtype=np.int32).repeat(np.diff(offsets)), hashes.argsort()
    means = [vectors[[f"{kind}{i}" for i in range(N_FORMS)]].mean(axis=0) for kind in KINDS]
    return vectors._with_subwords(Subwords((6, 6), np.array(means), hashes[order], rows[order]))


def misspelled(text, ending="x"):
    """No vocabulary has its telling words."""
    return re.sub(rf"({'|'.join(KINDS)})(\d+)", rf"\1{ending}\2", text)


def tagged(n, seed=0):
    """Token lists, and the kind of each token."""
    tokens = [sentence.split() for sentence in sentences(n, seed)]
    return tokens, [["filler", "cue", t[2].rstrip("0123456789"), "cue", "filler"] for t in tokens]


def share_of_neighbours_of_the_same_kind(vectors):
    words = [(kind, f"{kind}{i}") for kind in KINDS for i in range(N_FORMS)]
    return np.mean(
        [
            near.startswith(kind)
            for kind, word in words
            for near, _ in vectors.most_similar(word, topn=5)
        ]
    )


def python_command(program, *arguments):
    """Isolated from the working folder, so that it imports the fastsub that the tests do."""
    start = f"import sys; sys.path[:] = {sys.path!r}\n"
    return [sys.executable, "-c", start + textwrap.dedent(program), *map(str, arguments)]


def run_python(program, *arguments, **options):
    command = python_command(program, *arguments)
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, timeout=120, **options
    ).stdout


def run_then_fork(program, *arguments):
    """Calls the `work` that the program defines, and then again in a forked child."""
    ending = """
        import os, signal

        work()
        if os.fork() == 0:
            signal.alarm(60)
            work()
            os._exit(0)
        os.wait()
    """
    return run_python(textwrap.dedent(program) + textwrap.dedent(ending), *arguments)
