"""Scoring word vectors on standard tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.vectors import WordVectors

_COSINES_AT_ONCE = 1 << 24

Tagged = tuple[Sequence[Sequence[str]], Sequence[Sequence[str]]]


class Score(NamedTuple):
    """The result of a test of word vectors, as a named tuple.

    Parameters
    ----------
    value : float
        The correlation or the accuracy.
    coverage : float
        The share of the pairs, questions or test tokens whose words all have vectors.
    """

    value: float
    coverage: float


def word_similarity(vectors: WordVectors, pairs: Sequence[tuple[str, str, float]]) -> Score:
    """Compares the cosines of pairs of words with given similarities.

    Parameters
    ----------
    vectors : WordVectors
        What is scored.
    pairs : list of (str, str, float)
        As `io.read_similarities` gives them. At least two must have vectors for both words.

    Returns
    -------
    Score
        Spearman's correlation, over the pairs that are covered.
    """
    from scipy.stats import spearmanr

    known = [
        (vectors.similarity(a, b), gold)
        for a, b, gold in pairs
        if vectors._answers(a) and vectors._answers(b)
    ]
    if len(known) < 2:
        raise ValueError("fewer than two pairs have vectors for both words")
    return Score(float(spearmanr(*zip(*known, strict=True)).statistic), len(known) / len(pairs))


def analogy_accuracy(vectors: WordVectors, questions: Sequence[Sequence[str]]) -> Score:
    """Measures how often d is the word nearest to b - a + c, other than those three.

    Parameters
    ----------
    vectors : WordVectors
        What is scored. Each is taken at unit length.
    questions : list of (a, b, c, d)
        As `io.read_analogies` gives them. At least one must have vectors for all four words.

    Returns
    -------
    Score
        The accuracy, over the questions that are covered. With sub-words, only d need be in the
        vocabulary.
    """
    covered = [q for q in questions if all(map(vectors._answers, q)) and q[3] in vectors]
    if not covered:
        raise ValueError("no question has vectors for all four words")
    n_right, step = 0, max(1, _COSINES_AT_ONCE // len(vectors))
    for first in range(0, len(covered), step):
        ids, rows = vectors._look_up(
            [word for question in covered[first : first + step] for word in question]
        )
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        units, ids = rows / np.where(lengths > 0, lengths, 1), ids.reshape(-1, 4)
        cosines = (units[1::4] - units[0::4] + units[2::4]) @ vectors.matrix.T / vectors._norms
        asked, places = np.nonzero(ids[:, :3] >= 0)
        cosines[asked, ids[asked, places]] = -np.inf
        n_right += int(np.sum(cosines.argmax(axis=1) == ids[:, 3]))
    return Score(n_right / len(covered), len(covered) / len(questions))


def tagging_accuracy(vectors: WordVectors, train: Tagged, test: Tagged) -> Score:
    """Tags by logistic regression on the vectors of a token and its two neighbours.

    Parameters
    ----------
    vectors : WordVectors
        What is scored. An unknown word is the zero vector, unless there are sub-words.
    train, test : (sentences, tags)
        Lists of tokens, and of their tags, as `io.read_tagged` gives them.

    Returns
    -------
    Score
        The accuracy, over all the tokens of `test`.
    """
    from sklearn.linear_model import LogisticRegression

    train_features, test_features = (_windows(vectors, data[0]) for data in (train, test))
    train_tags, test_tags = ([tag for tags in data[1] for tag in tags] for data in (train, test))
    # One scale for all dimensions, so that the penalty means the same for any vectors.
    scale = np.linalg.norm(train_features, axis=1).mean() / 5 or 1
    probe = LogisticRegression(max_iter=1000).fit(train_features / scale, train_tags)
    is_covered = test_features[:, vectors.dim : 2 * vectors.dim].any(axis=1)
    return Score(float(probe.score(test_features / scale, test_tags)), float(is_covered.mean()))


def _windows(vectors: WordVectors, sentences: Sequence[Sequence[str]]) -> NDArray[np.float64]:
    windows = []
    for sentence in sentences:
        rows = np.pad(vectors._look_up(list(sentence))[1], [(1, 1), (0, 0)])
        windows.append(np.hstack([rows[:-2], rows[1:-1], rows[2:]]))
    return np.vstack(windows, dtype=np.float64)
