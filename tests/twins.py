"""Plain twins of the features, the table and the kernels of `TextClassifier`: slow, and easy to
check by eye."""

from itertools import pairwise

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_softmax


def distinct(items):
    return list(dict.fromkeys(items))


def terms(tokens):
    return distinct(tokens) + distinct(pairwise(tokens))


def ngrams(word):
    """By where they end, shortest first."""
    marked = f" {word} "
    pieces = (marked[start:end] for end in range(2, len(marked) + 1) for start in range(end)[::-1])
    return [piece for piece in pieces if 2 <= sum(1 + (ord(c) >= 0x2E80) for c in piece) <= 5]


def char_ngrams(tokens, words):
    """A word is a tuple of one, which tells it from an n-gram."""
    return [x for word in distinct(tokens) for x in ([(word,)] if word in words else ngrams(word))]


def pool(rows, pooling):
    if pooling == "window":
        n = rows.shape[1] // 3
        units = np.zeros((max(1, len(rows)), n))
        for i in range(len(rows)):
            near = [(j, i + j - 1) for j in range(3) if 0 <= i + j - 1 < len(rows)]
            units[i] = np.maximum(0, sum(rows[at, j * n : (j + 1) * n] for j, at in near))
        return np.append(units.max(axis=0), units.mean(axis=0))
    total = rows.sum(axis=0)
    if pooling == "unit length":
        return total[:-1] / np.sqrt(total[-1]) if total[-1] > 0 else 0 * total[:-1]
    return total / max(1, len(rows)) if pooling == "mean" else total


def svm_gains(counts, is_positive):
    """`counts` has a row for each training text."""
    total, positive = counts.sum(axis=0), is_positive @ counts
    is_seen, n = total > 0, len(counts)
    idf = is_seen * (1 + np.log((1 + n) / (1 + np.minimum(total, n))))
    p, q = positive + 1, total - positive + 1
    squares = np.log((p / p[is_seen].sum()) / (q / q[is_seen].sum())) ** 2
    return idf, idf * (1 + squares / (np.average(squares, weights=total * idf) + 1e-3)) / 2


def svm_values(counts, rows, is_positive):
    """A block's columns for all the texts, given the rows that train."""
    idf, gains = svm_gains(counts[rows], is_positive[rows])
    lengths = np.sqrt(counts @ idf)
    return counts * np.sqrt(gains) / np.where(lengths > 0, lengths, 1)[:, None]


def svm_start(counts, is_positive):
    """The weights of those columns before any step."""
    (idf, gains), total = svm_gains(counts, is_positive), counts.sum(axis=0)
    positive = is_positive @ counts
    share = (positive.sum() + 1) / (total.sum() + 2)
    odds = (positive / share + 4) / ((total - positive) / (1 - share) + 4)
    is_telling = (positive > 0) | (total * share >= 0.2)
    return is_telling * 0.035 * np.log(odds) * np.sqrt(idf / np.where(gains > 0, gains, 1))


def svm_descend(X, start, positive, costs, order, shares):
    """A text's best dual variable is the pull of its loss at the score that it then has."""
    weights, duals = start.copy(), np.zeros(len(X))

    def gap(dual, i):
        score = X[i] @ weights + (dual - duals[i]) * (X[i] @ X[i])
        pull = positive[i] * max(0, 1 - score) - (1 - positive[i]) * max(0, 1 + score)
        return dual - 2 * costs[i] * pull

    for i, share in zip(order, shares, strict=True):
        change = share * (brentq(gap, -100, 100, args=(i,)) - duals[i])
        duals[i] += change
        weights += change * X[i]
    return weights


def random_at(key, index):
    x = (key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def kept(key, n, rate):
    return np.array([random_at(key, i) >> 40 >= rate * 2**24 for i in range(n)], bool)


def loss_and_errors(logits, truth, is_multilabel):
    if is_multilabel:
        return np.sum(np.logaddexp(0, logits) - truth * logits), expit(logits) - truth
    return -log_softmax(logits) @ truth, np.exp(log_softmax(logits)) - truth


def window_gradient(E, S, Y, texts, truth, weights, is_multilabel, dropout=(0, 0), key=0):
    """The summed weighted loss of a batch, and the gradients of its mean."""
    n, dS, dY, loss = S.shape[1] // 3, np.zeros(S.shape), np.zeros(Y.shape), 0
    words_kept = iter(kept(random_at(key, 0), sum(map(len, texts)), dropout[0]))
    units_kept = kept(random_at(key, 1), len(texts) * 2 * n, dropout[1]) / (1 - dropout[1])
    for ids, own, weight, mask in zip(
        texts, truth, weights, units_kept.reshape(-1, 2 * n), strict=True
    ):
        inputs = np.zeros((len(ids) + 2, len(S)))
        for i, word in enumerate(ids, 1):
            inputs[i] = *(E[word] if next(words_kept) and word >= 0 else 0 * E[0]), 1
        thirds = [(inputs[j : j + len(ids)], slice(j * n, (j + 1) * n)) for j in range(3)]
        units = np.maximum(0, sum(near @ S[:, third] for near, third in thirds))
        pooled = np.append(pool(inputs[1:-1] @ S, "window") * mask, 1)
        own_loss, errors = loss_and_errors(Y[:, : len(pooled)] @ pooled, own, is_multilabel)
        loss, errors = loss + weight * own_loss, errors * weight / len(texts)
        dY[:, : len(pooled)] += np.outer(errors, pooled)
        if len(ids):
            d_largest, d_mean = np.split(errors @ Y[:, : 2 * n] * mask, 2)
            is_winner = np.arange(len(ids))[:, None] == units.argmax(axis=0)
            for near, third in thirds:
                dS[:, third] += near.T @ ((units > 0) * (is_winner * d_largest + d_mean / len(ids)))
    return loss, dS, dY


class AdamW:
    def __init__(self, decay):
        self.decay, self.mean, self.square, self.n_steps = decay, 0, 0, 0

    def step(self, weights, gradient, rate):
        self.n_steps += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.999 * self.square + 0.001 * (gradient**2 + 1e-16)
        mean, square = self.mean / (1 - 0.9**self.n_steps), self.square / (1 - 0.999**self.n_steps)
        return (1 - rate * self.decay) * weights - rate * mean / np.sqrt(square)
