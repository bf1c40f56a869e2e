"""What mapping gains, against how far training moves the vectors.

Without `rescale`, an optimizer's steps are of one size whatever the vectors' length. So the shorter
the vectors are made before training, the larger the share of their length that they move.
"""

import copy
from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np
import pytest
from figures import reaches, spread
from parsing import CONDITIONS, SMALL_TAGGER, gain_interval
from tasks import ark, ewt

import fastsub as fs

SEEDS = range(3)
SCALES = 1, 0.3, 0.1, 0.03
UPDATED = SMALL_TAGGER | {"update_embeddings": "all", "rescale": False}
# What makes each model, and its settings.
RECIPES = {
    "parser": (fs.DependencyParser.paper, {}),
    "tagger": (fs.WindowTagger, UPDATED | {"spelling": False}),
    "tagger with spelling": (fs.WindowTagger, UPDATED),
}

# From docs/mapping-results.md: the mean and the deviation.
RECORDED_DEFAULTS = {fs.DependencyParser: (80.48, 0.57), fs.WindowTagger: (90.72, 0.11)}

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


class Run(NamedTuple):
    relative_shift: float
    explained_shift: float
    right: np.ndarray  # [condition, test token]: whether its head or tag is right
    is_unseen: np.ndarray  # [test token]: whether it has a vector, and is not in the training data


class Parsing:
    """Each seed trains on its own tenth of the treebank."""

    def __init__(self, data):
        self.train, self.test = ewt(data, "train"), ewt(data, "test")
        self.sentences = [sentence.words for sentence in self.test]

    def fit(self, model, seed):
        """Returns the sentences that it saw."""
        model.fit(share := self.train[seed::10])
        return [sentence.words for sentence in share]

    def right(self, model):
        pairs = zip(self.test, model.predict(self.test), strict=True)
        return np.concatenate([np.equal(gold.heads, found.heads) for gold, found in pairs])


class Tagging:
    def __init__(self, data):
        self.train, (self.sentences, self.tags) = ark(data, "train"), ark(data, "test")

    def fit(self, model, seed):
        model.fit(*self.train)
        return self.train[0]

    def right(self, model):
        return np.concatenate(self.tags) == np.concatenate(model.predict(self.sentences))


@pytest.fixture(scope="module")
def vectors(tweet_vectors):
    return tweet_vectors(50, split_contractions=True)


def run(task, vectors, recipe, scale, seed):
    """Trains once, and scores under each condition."""
    initial = fs.WordVectors(vectors.words, scale * vectors.matrix, vectors.tokenizer)
    make, settings = RECIPES[recipe]
    model = make(initial, **settings, random_state=seed, n_threads=1)
    counts = Counter(chain(*vectors.tokenizer.tokenize_many(task.fit(model, seed))))
    right, mapper = [task.right(model)], fs.EmbeddingMapper(random_state=seed, n_threads=1)
    for fitted in (fs.NeighbourMapper(n_threads=1), mapper):
        mapped = copy.copy(model)
        mapped.vectors_ = fitted.complete(initial, model.vectors_, counts)
        right.append(task.right(mapped))
    tokens = chain(*vectors.tokenizer.tokenize_many(task.sentences))
    is_unseen = np.array([token in vectors and token not in counts for token in tokens])
    return Run(mapper.relative_shift_, mapper.explained_shift_, np.array(right), is_unseen)


def score_of_default(task, vectors, kind, seed):
    settings = SMALL_TAGGER if kind is fs.WindowTagger else {}
    model = kind(vectors, **settings, random_state=seed, n_threads=1)
    task.fit(model, seed)
    return 100 * task.right(model).mean()


def summarise(task, runs):
    """A row of the table, each seed's score under each condition, and the gain's lower bound."""
    right = np.array([run.right for run in runs], int)
    scores = 100 * right.mean(axis=2).T
    lengths = np.array(list(map(len, task.sentences)))
    gains = np.add.reduceat(right[:, 2] - right[:, 0], lengths.cumsum() - lengths, axis=1)
    low, high = gain_interval(gains, lengths)
    unseen = 100 * np.mean([run.right[:, run.is_unseen].mean(axis=1) for run in runs], axis=0)
    row = [
        f"{np.mean([run.relative_shift for run in runs]):.0%}",
        f"{np.mean([run.explained_shift for run in runs]):.0%}",
        *(spread(values, digits=2) for values in scores),
        f"{np.mean(scores[2] - scores[0]):+.2f} ({low:+.2f} to {high:+.2f})",
        f"{unseen[0]:.1f}, {unseen[2]:.1f}",
    ]
    return row, scores, low


@pytest.mark.parametrize("recipe", RECIPES)
def test_gain_against_distance(report, figures, data, vectors, recipe):
    task = Parsing(data) if recipe == "parser" else Tagging(data)
    found = (summarise(task, [run(task, vectors, recipe, x, s) for s in SEEDS]) for x in SCALES)
    rows, scores, least_gains = zip(*found, strict=True)
    header = f"Scale: {recipe}", "Moved", "Predicted", *CONDITIONS, "Gain", "Unseen words"
    report.add_table(header, [[str(x), *row] for x, row in zip(SCALES, rows, strict=True)])
    series = {
        condition: {row[0]: values[number] for row, values in zip(rows, scores, strict=True)}
        for number, condition in enumerate(CONDITIONS)
    }
    axes = "distance moved, as a share of length", "UAS" if recipe == "parser" else "accuracy"
    figures.add(f"distance-{recipe.replace(' ', '-')}", f"The {recipe}", *axes, series, digits=2)
    assert least_gains[-1] > 0


@pytest.mark.parametrize("kind", [fs.DependencyParser, fs.WindowTagger])
def test_the_default_model_without_mapping(report, data, vectors, kind):
    task = Parsing(data) if kind is fs.DependencyParser else Tagging(data)
    scores = [score_of_default(task, vectors, kind, seed) for seed in SEEDS]
    report.add(
        f"{kind.__name__} with its default updates, on the same data", spread(scores, digits=2)
    )
    assert reaches(scores, *RECORDED_DEFAULTS[kind])
