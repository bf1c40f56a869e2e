"""The time to a peer's quality, from one tokenised file of real tweets."""

import numpy as np
import pytest
from measure import THREADS, fastsub_command, race, run, seconds, wang2vec_flags
from scipy.stats import spearmanr
from vector_quality import EQUAL_WITHIN, HELD_OUT, compare, listed, vector_scores

import fastsub as fs

SOONEST = "--epochs", 3, "--learning-rate", 0.035  # as docs/embeddings.md gives them
FOR_RARE_WORDS = {"window": 10, "sample": 1e-4}  # likewise
RARE_WORDS_FLOOR = 28.3  # at the defaults, which trail fastText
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
    """Each at its own defaults, and then ours with the manual's settings for rare words."""
    train_unsupervised = pytest.importorskip("fasttext").train_unsupervised
    ours, tuned, theirs, tuned_times = [], [], [], []

    def train(runs, **settings):
        model = fs.SkipGram(subwords=(3, 6), tokenizer="whitespace", n_threads=THREADS, **settings)
        runs.append(model.set_params(random_state=len(runs)).fit(tokenised).vectors_.__getitem__)

    def train_theirs():
        theirs.append(train_unsupervised(str(tokenised), thread=THREADS, verbose=0).get_word_vector)

    def time_tuned():
        tuned_times.append(seconds(lambda: train(tuned, **FOR_RARE_WORDS)))

    def mean_scores(runs):
        return np.mean([similarity_scores(data, vector_of) for vector_of in runs], axis=0)

    def gaps(what, times, runs):
        scores = mean_scores(runs)
        report.add_race(what, times, "fastText", their_times, chart=runs is ours)
        report.add(f"{what}: Rare Words / MEN", listed(scores), "fastText", listed(target))
        return target - scores

    times, their_times = race(benchmark, lambda: train(ours), train_theirs, TURNS, time_tuned)
    target = mean_scores(theirs)
    _, men_gap = gaps("SkipGram with sub-words", times, ours)
    tuned_gaps = gaps("The same, set for rare words", tuned_times, tuned)
    assert max(men_gap, *tuned_gaps) <= EQUAL_WITHIN["MEN"]
    assert mean_scores(ours)[0] >= RARE_WORDS_FLOOR
