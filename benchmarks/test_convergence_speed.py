"""The time to a peer's quality, from one tokenised file of real tweets."""

import numpy as np
import pytest
from measure import THREADS, fastsub_command, race, run, wang2vec_flags
from scipy.stats import spearmanr
from vector_quality import EQUAL_WITHIN, HELD_OUT, compare, listed, vector_scores

import fastsub as fs

SOONEST = "--epochs", 3, "--learning-rate", 0.035  # as docs/embeddings.md gives them
TURNS = 3  # each with its own seed

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


def test_time_to_the_quality_of_wang2vec(benchmark, report, data, wang2vec, tokenised, tmp_path):
    """Two whole programs at e=50. wang2vec runs five epochs."""
    seeds, theirs = iter(range(TURNS)), tmp_path / "vectors.bin"

    def embed():
        seed = next(seeds)
        fixed = "--dim", 50, "--tokenizer", "whitespace", "--threads", THREADS, "--seed", seed
        run(
            *fastsub_command("embed", tokenised, "-o", tmp_path / str(seed), *fixed, *SOONEST, "-q")
        )

    flags = wang2vec_flags(tokenised, theirs, 3, 50, epochs=5)
    times = race(benchmark, embed, lambda: run(wang2vec, *flags), 1, our_turns=TURNS)
    what = "To five epochs' quality, e=50"
    report.add_race(what, times[0], "wang2vec", times[1])
    ours = [vector_scores(data, fs.load(tmp_path / str(seed)), HELD_OUT) for seed in range(TURNS)]
    target = vector_scores(data, fs.WordVectors.from_word2vec(theirs, errors="replace"), HELD_OUT)
    assert not compare(report, what, np.mean(ours, axis=0), "wang2vec", target)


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
