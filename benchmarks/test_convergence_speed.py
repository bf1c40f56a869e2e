"""The time to a peer's quality, from one tokenised file of real tweets."""

import os

import numpy as np
import pytest
from gensim.models import Word2Vec
from measure import THREADS, fastsub_command, race, run, seconds, wang2vec_flags
from scipy.stats import spearmanr
from vector_quality import EQUAL_WITHIN, HELD_OUT, compare, listed, vector_scores

import fastsub as fs

# The fewest that reach a peer's five on development data. All else is at its default.
EPOCHS = {fs.StructuredSkipGram: 3, fs.SkipGram: 4, fs.CBOW: 4}
EPOCHS_OF_FIRST_RELEASE = 4
TURNS = 3  # each with its own seed

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


@pytest.mark.parametrize("dim", [50, pytest.param(200, marks=pytest.mark.large)])
def test_time_to_the_quality_of_wang2vec(
    benchmark, report, data, wang2vec, tokenised, tmp_path, dim
):
    """Whole programs. If FIRST_RELEASE is the `fastsub` command of 0.1.0, that has turns too."""
    seeds, theirs, earlier_times = iter(range(TURNS)), tmp_path / "vectors.bin", []
    embed = "embed", tokenised, "--dim", dim, "--tokenizer", "whitespace", "--threads", THREADS

    def train():
        seed, epochs = next(seeds), EPOCHS[fs.StructuredSkipGram]
        output = "-o", tmp_path / str(seed), "-q"
        run(*fastsub_command(*embed, *output, "--seed", seed, "--epochs", epochs))

    def train_as_released():
        rest = "-o", tmp_path / "released", "-q", "--epochs", EPOCHS_OF_FIRST_RELEASE
        run(os.environ["FIRST_RELEASE"], *embed, *rest)

    def between():
        for _ in range(TURNS * ("FIRST_RELEASE" in os.environ)):
            earlier_times.append(seconds(train_as_released))

    flags = wang2vec_flags(tokenised, theirs, 3, dim, epochs=5)
    times = race(benchmark, train, lambda: run(wang2vec, *flags), 1, between, our_turns=TURNS)
    what = f"To five epochs' quality, e={dim}"
    report.add_race(what, times[0], "wang2vec", times[1])
    if earlier_times:
        report.add_race(what, times[0], "fastsub 0.1.0", [np.median(earlier_times)], False)
    ours = [vector_scores(data, fs.load(tmp_path / str(seed)), HELD_OUT) for seed in range(TURNS)]
    target = vector_scores(data, fs.WordVectors.from_word2vec(theirs, errors="replace"), HELD_OUT)
    assert not compare(report, what, np.mean(ours, axis=0), "wang2vec", target)


@pytest.mark.parametrize("model", [fs.SkipGram, fs.CBOW])
def test_time_to_the_quality_of_gensim(benchmark, report, rounds, data, tokenised, model):
    """gensim has its defaults, which are five epochs at e=100, and its fastest path."""
    ours, theirs = [], []

    def train():
        given = {"tokenizer": "whitespace", "n_threads": THREADS, "random_state": len(ours)}
        ours.append(model(epochs=EPOCHS[model], **given).fit(tokenised).vectors_)

    def train_theirs():
        given = {"sg": int(model is fs.SkipGram), "workers": THREADS, "seed": len(theirs)}
        theirs.append(Word2Vec(corpus_file=str(tokenised), **given).wv)

    times = race(benchmark, train, train_theirs, rounds)
    what = f"{model.__name__}, to five epochs' quality"
    report.add_race(what, times[0], "gensim", times[1])
    scores, target = (
        np.mean([vector_scores(data, vectors, HELD_OUT) for vectors in runs], axis=0)
        for runs in (ours, [fs.WordVectors(each.index_to_key, each.vectors) for each in theirs])
    )
    assert not compare(report, what, scores, "gensim", target)


def similarity_scores(data, vector_of):
    """Of every pair. A word with no known n-gram is as far from any other."""
    scores = []
    for name in ("rare", "men"):
        pairs = fs.io.read_similarities(data / "lexical" / f"{name}.tsv")[HELD_OUT]
        *words, gold = zip(*pairs, strict=True)
        a, b = (np.array([vector_of(word.lower()) for word in column]) for column in words)
        lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
        scores.append(100 * spearmanr((a * b).sum(axis=1) / (lengths + 1e-30), gold).statistic)
    return scores


def test_subwords_beside_fasttext(benchmark, report, data, tokenised):
    """Each at its defaults, but both for fastText's 5 epochs."""
    train_unsupervised = pytest.importorskip("fasttext").train_unsupervised
    ours, theirs = [], []

    def train():
        model = fs.SkipGram(epochs=5, subwords=(3, 6), tokenizer="whitespace", n_threads=THREADS)
        ours.append(model.set_params(random_state=len(ours)).fit(tokenised).vectors_.__getitem__)

    def train_theirs():
        theirs.append(train_unsupervised(str(tokenised), thread=THREADS, verbose=0).get_word_vector)

    times, their_times = race(benchmark, train, train_theirs, TURNS)
    scores, target = (
        np.mean([similarity_scores(data, vector_of) for vector_of in runs], axis=0)
        for runs in (ours, theirs)
    )
    what = "SkipGram with sub-words"
    report.add_race(what, times, "fastText", their_times)
    report.add(f"{what}: Rare Words / MEN", listed(scores), "fastText", listed(target))
    assert max(target - scores) <= EQUAL_WITHIN["MEN"]
