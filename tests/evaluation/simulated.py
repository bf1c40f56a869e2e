"""Models whose probabilities are given, and populations whose scores are therefore known."""

from types import SimpleNamespace

import numpy as np
from scipy.special import softmax

import fastsub as fs
from fastsub.inference.head import Head
from fastsub.targets.classes import Classes
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.scores import Scores


class Given(fs.Predictor):
    """Its texts are those of `numbered`, and it answers each with that row of `answers`."""

    def __init__(self, answers, has_lists=False):
        self.answers, self._batch_size = answers, 4096
        self.classes_ = np.arange(answers.shape[1] if answers.ndim == 2 else 2)
        halves = np.full(len(self.classes_), 0.5)
        kind = LabelLists(self.classes_, halves) if has_lists else Classes(self.classes_)
        self._head = Head(kind if answers.ndim == 2 else Scores(self.classes_.astype(float)))
        self.tokenizer = SimpleNamespace(spans=lambda text: [])

    def __repr__(self):
        return "<Predictor of given answers>"

    def predict_proba(self, texts):
        return self.answers[[int(text.split()[0][1:]) for text in texts]]

    predict = predict_proba

    def _explain(self, text):
        return [], np.zeros((0, len(self.classes_) if self.answers.ndim == 2 else 1))


def numbered(rows):
    return [f"t{row}" for row in rows]


def classes(rng, n, priors, skill, sharpness=1.0, n_models=1, shared=0.0):
    """Labels, then equally good models, which are calibrated if `sharpness` is 1.

    `shared` is the part of their noise that they have in common.
    """
    priors = np.asarray(priors) / np.sum(priors)
    labels, common = rng.choice(len(priors), n, p=priors), rng.normal(size=(n, len(priors)))
    models = []
    for _ in range(n_models):
        evidence = shared**0.5 * common + (1 - shared) ** 0.5 * rng.normal(size=common.shape)
        evidence[np.arange(n), labels] += skill
        models.append(Given(softmax(sharpness * (skill * evidence + np.log(priors)), axis=1)))
    return labels, *models


def lists(rng, n, priors, skill, n_models=1):
    flags, odds = rng.random((n, len(priors))) < priors, np.log(priors / (1 - priors))
    evidence = skill * (flags - 0.5) + rng.normal(size=(n_models, *flags.shape))
    return flags.astype(int), *(Given(1 / (1 + np.exp(-skill * e - odds)), True) for e in evidence)


def stars(rng, n, n_models=1):
    quality = rng.normal(size=n)
    true = (3 + quality + 0.5 * rng.normal(size=n)).round().clip(1, 5)
    return true, *(Given(3 + 0.6 * quality + 0.4 * rng.normal(size=n)) for _ in range(n_models))
