"""Parsers trained on the English Web Treebank, and each one again with its unseen words mapped."""

import copy
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from measure import seconds

import fastsub as fs

# The tagger of the mapper's experiments, which is smaller and quicker than the default.
SMALL_TAGGER = {
    "subspace_dim": 50,
    "epochs": 10,
    "dropout": 0.3,
    "word_dropout": 0,
    "spelling_dropout": 0,
    "perturbation": 0,
}
CONDITIONS = ("no mapping", "baseline", "mapper")


@dataclass
class Trained:
    parser: fs.DependencyParser
    train: list
    dev: list
    _variants: dict = field(default_factory=dict)

    def __post_init__(self):
        self.seconds = seconds(lambda: self.parser.fit(self.train, validation=self.dev))

    @cached_property
    def counts(self):
        return Counter(word for sentence in self.train for word in self.spelled(sentence))

    def spelled(self, sentence):
        return self.parser.vectors.tokenizer(sentence.words)

    def is_unseen(self, word):
        """Whether mapping moves it: it has a vector, and is not in the training data."""
        return word not in self.counts and word in self.parser.vectors

    def mapper(self, condition, **settings):
        if condition == "baseline":
            return fs.NeighbourMapper()
        return fs.EmbeddingMapper(**settings, random_state=self.parser.random_state)

    def mapped(self, **settings):
        """What `map_unseen` gives, without training the parser again."""
        parser = copy.copy(self.parser)
        vectors = parser.vectors, parser.vectors_
        parser.vectors_ = self.mapper(**settings).complete(*vectors, self.counts)
        return parser

    def under(self, condition):
        if condition not in self._variants:
            is_plain = condition == "no mapping"
            self._variants[condition] = (
                self.parser if is_plain else self.mapped(condition=condition)
            )
        return self._variants[condition]


def right_heads(gold, predicted):
    """For each sentence."""
    return np.array(
        [np.equal(g.heads, p.heads).sum() for g, p in zip(gold, predicted, strict=True)]
    )


def gain_interval(gains, lengths, n_samples=10_000):
    """The 95% paired bootstrap interval of a gain in UAS, over seeds and sentences drawn anew.

    `gains[seed, sentence]` is how many more heads are right.
    """
    rng, samples = np.random.default_rng(0), []
    for _ in range(n_samples):
        seeds, sentences = (rng.integers(size, size=size) for size in gains.shape)
        samples.append(100 * gains[seeds].mean(axis=0)[sentences].sum() / lengths[sentences].sum())
    return np.percentile(samples, [2.5, 97.5])


def genre(sentence):
    (name,) = (line for line in sentence.comments if line.startswith("# sent_id = "))
    return name.removeprefix("# sent_id = ").partition("-")[0]
