"""Scoring word vectors, classifiers and parses on held-out data."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_label_lengths
from fastsub.inference.predictor import Predictor
from fastsub.io.conllu import Sentence, check_treebank
from fastsub.metrics import _folded, _mean_f1, semeval_f1
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors

__all__ = [
    "Score",
    "analogy_accuracy",
    "attachment_scores",
    "score_classifier",
    "tagging_accuracy",
    "word_similarity",
]

_COSINES_AT_ONCE = 1 << 24

Tagged = tuple[Sequence[Sequence[str]], Sequence[Sequence[str]]]


class Score(NamedTuple):
    """A score, and the share of the questions or tokens whose words all have vectors."""

    value: float
    coverage: float


def score_classifier(
    model: Predictor, texts: Iterable[Text], labels: Sequence[Any]
) -> dict[str, float]:
    """Accuracy, macro F1 and, if the labels include positive and negative, SemEval's F1.

    Labels are compared as text, ignoring letter case, since that is how files hold them.
    """
    check_label_lengths(labels)
    true, known = (_folded([str(label) for label in given]) for given in (labels, model.classes_))
    if unknown := set(true.tolist()) - set(known.tolist()):
        raise ValueError(
            f"the model has no class {min(unknown)!r}; it has {model.classes_.tolist()[:20]}"
        )
    predicted = _folded(model.predict(texts).astype(str))
    if len(predicted) != len(true):
        raise ValueError(f"there are {len(predicted):,} texts, but {len(true):,} labels")
    scores = {
        "accuracy": float(np.mean(true == predicted)),
        "macro_f1": _mean_f1(true, predicted, np.union1d(true, predicted)),
    }
    if {"positive", "negative"} <= set(true):
        scores["semeval_f1"] = semeval_f1(true, predicted)
    return scores


def attachment_scores(gold: Iterable[Sentence], predicted: Iterable[Sentence]) -> dict[str, float]:
    """`uas`, the share of words with the right head, and `las`, with the right relation too.

    As in the CoNLL 2018 shared task, punctuation counts, and a relation's `:subtype` does not.
    """
    treebanks = [check_treebank(treebank, parsed=True) for treebank in (gold, predicted)]
    true_words, words = ([sentence.words for sentence in treebank] for treebank in treebanks)
    if true_words != words or not words:
        raise ValueError("the two treebanks must have the same words, and at least one")
    true_heads, heads = ([h for s in treebank for h in s.heads or ()] for treebank in treebanks)
    true_kinds, kinds = (
        [relation.partition(":")[0] for sentence in treebank for relation in sentence.relations]
        for treebank in treebanks
    )
    is_attached = np.equal(true_heads, heads)
    is_labelled = is_attached & (np.array(true_kinds, object) == np.array(kinds, object))
    return {"uas": float(is_attached.mean()), "las": float(is_labelled.mean())}


def word_similarity(vectors: WordVectors, pairs: Sequence[tuple[str, str, float]]) -> Score:
    """Spearman's correlation of cosines with given similarities, over the covered pairs."""
    from scipy.stats import spearmanr

    known = [
        (vectors.similarity(a, b), gold) for a, b, gold in pairs if a in vectors and b in vectors
    ]
    if len(known) < 2:
        raise ValueError("fewer than two pairs have vectors for both words")
    return Score(float(spearmanr(*zip(*known, strict=True)).statistic), len(known) / len(pairs))


def analogy_accuracy(vectors: WordVectors, questions: Sequence[Sequence[str]]) -> Score:
    """How often d is the word nearest to b - a + c, over the questions that are covered."""
    ids = np.array([[vectors._find(word) for word in words] for words in questions]).reshape(-1, 4)
    ids = ids[(ids >= 0).all(axis=1)]
    if not len(ids):
        raise ValueError("no question has vectors for all four words")
    matrix, norms, n_right = vectors.matrix, vectors._norms, 0
    for part in np.array_split(ids, -(-len(ids) * len(vectors) // _COSINES_AT_ONCE)):
        a, b, c = (matrix[column] / norms[column, None] for column in part.T[:3])
        cosines = (b - a + c) @ matrix.T / norms
        np.put_along_axis(cosines, part[:, :3], -np.inf, axis=1)
        n_right += int(np.sum(cosines.argmax(axis=1) == part[:, 3]))
    return Score(n_right / len(ids), len(ids) / len(questions))


def tagging_accuracy(vectors: WordVectors, train: Tagged, test: Tagged) -> Score:
    """The accuracy of logistic regression on the vectors of a token and its two neighbours.

    `train` and `test` are each (sentences, tags), as `io.read_tagged` returns them.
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
        ids = np.array([-1, *map(vectors._find, sentence), -1])
        rows = vectors.matrix[ids] * (ids >= 0)[:, None]
        windows.append(np.hstack([rows[:-2], rows[1:-1], rows[2:]]))
    return np.vstack(windows, dtype=np.float64)
