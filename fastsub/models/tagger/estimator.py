"""The tagger that users hold."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from fastsub._checks import (
    RandomState,
    all_finite,
    check_choice,
    check_integer,
    check_number,
    check_share,
    draw_seed,
)
from fastsub._progress import progress_bar
from fastsub._threads import thread_count
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container, write_container
from fastsub.models.conditioning import typical_norm
from fastsub.models.examples import (
    Examples,
    check_pair,
    check_vectors,
    class_ids,
    find_classes,
    measure_coverage,
)
from fastsub.models.lexicon import UPDATES, Lexicon
from fastsub.models.optimizers import OPTIMIZERS, Weights, check_converging
from fastsub.models.tagger.network import Dropout, Ids, Pass, start_weights, weight_shapes
from fastsub.models.tagger.sentences import Sentences, Tags, as_typed, check_tags
from fastsub.models.tagger.storage import read_weights, to_arrays
from fastsub.predictor import restore_classes
from fastsub.text.tokenizer import Text, describe_tokenizer
from fastsub.vectors import WordVectors

MAX_UNITS = 4096
MAX_WINDOW = 20
_NOT_SAVED = ("vectors", "random_state", "n_threads", "verbose")

# Section 6.2 of the paper, which does not give the number of epochs. Every setting is spelled out.
PAPER = {
    "subspace_dim": 50,
    "hidden_dim": 200,
    "window": 2,
    "spelling": False,
    "dropout": 0.0,
    "epochs": 50,
    "optimizer": "momentum",
    "learning_rate": 0.2,
    "batch_size": 100,
    "rescale": False,
    "update_embeddings": "oov",
}


class WindowTagger(BaseEstimator):
    """Tags each token from a window of word vectors around it, through one hidden layer.

    Parameters
    ----------
    vectors : the `WordVectors`. Strings are cut with their tokenizer.
    subspace_dim : the rows of S, which projects each vector; 0 for no projection.
    hidden_dim : the tanh units.
    window : the tokens that it sees on each side.
    spelling : also learn from each token's capitals, digits, first letters and last letters.
    dropout : the share of the inputs and of the hidden units that each step leaves out.
    epochs : passes over the sentences. With a validation set the best is kept, and else the last.
    optimizer : "adam", whose rate falls to 0, or "momentum" (0.95), whose rate is fixed.
    learning_rate : of the optimizer, on the mean loss of a token.
    batch_size : sentences in one step.
    rescale : adapt the steps to the size of the vectors.
    update_embeddings : "none", "all", or "oov" for the training words that have no vector. These
        are the paper's FIX, TRAIN-ALL and TRAIN-OOV. A copy is trained, never `vectors`.
    random_state : the same seed gives the same model, on one machine and number of threads.
    n_threads : for `fit`. `None` is the cores that this process may use.
    verbose : show a progress bar.

    Attributes
    ----------
    classes_ : the tags, sorted.
    vectors_ : the vectors after training, with any new words last.
    coverage_ : the share of the training tokens that have a vector.
    loss_ : for each epoch, the mean loss of a training token.
    validation_scores_ : for each epoch, the accuracy on the validation set.
    """

    def __init__(
        self,
        vectors: WordVectors,
        *,
        subspace_dim: int = 50,
        hidden_dim: int = 200,
        window: int = 1,
        spelling: bool = True,
        dropout: float = 0.3,
        epochs: int = 10,
        optimizer: str = "adam",
        learning_rate: float = 0.003,
        batch_size: int = 16,
        rescale: bool = True,
        update_embeddings: str = "none",
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vectors = vectors
        self.subspace_dim = subspace_dim
        self.hidden_dim = hidden_dim
        self.window = window
        self.spelling = spelling
        self.dropout = dropout
        self.epochs = epochs
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.rescale = rescale
        self.update_embeddings = update_embeddings
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @classmethod
    def paper(cls, vectors: WordVectors, **overrides: Any) -> "WindowTagger":
        """The published settings of TRAIN-OOV, which no release changes."""
        return cls(vectors, **{**PAPER, **overrides})

    def fit(
        self,
        sentences: Iterable[Text],
        tags: Tags,
        *,
        validation: tuple[Iterable[Text], Tags] | None = None,
    ) -> "WindowTagger":
        """Takes a tag for each token. `validation` is (sentences, tags) to choose the epoch by."""
        self._check_params()
        train, held = as_typed(sentences, self.vectors.tokenizer), []
        labels = check_tags(train, tags)
        classes, held_labels = find_classes(labels), labels[:0]
        if validation is not None:
            held = as_typed(check_pair(validation)[0], self.vectors.tokenizer)
            held_labels = check_tags(held, validation[1])
        lexicon, examples = Lexicon.encode(self.vectors, train, held, self.update_embeddings)
        has_vector = lexicon.has_vector(examples.ids[: len(labels)])
        coverage = measure_coverage(train, has_vector, self.vectors.tokenizer, stacklevel=3)

        rng = np.random.default_rng(draw_seed(self.random_state))
        norm = typical_norm(lexicon.rows, examples.ids[: len(labels)][has_vector])
        scale = 0.7 * self.vectors.dim**0.5 / norm if self.rescale and norm else 1.0
        weights = start_weights(self._shapes(len(classes)), rng) | {"E": lexicon.rows * scale}
        data, losses, scores = Sentences.of(examples, train + held), [], []
        job = weights, data, class_ids(labels, classes), len(train), lexicon.first_trained, rng
        with (
            threadpool_limits(thread_count(self.n_threads), "blas"),
            progress_bar(self.verbose, "fitting", "epochs", total=self.epochs) as bar,
        ):
            for loss in self._epochs(*job):
                losses.append(loss)
                if held:
                    predicted = classes[_best_tags(weights, 1, data, len(train))]
                    scores.append(float(np.mean(predicted == held_labels)))
                if not held or scores[-1] == max(scores):
                    best = {name: array.copy() for name, array in weights.items()}
                bar.update()

        trained = slice(lexicon.first_trained, None)
        lexicon.rows[trained] = best.pop("E")[trained] / scale
        self.vectors_, self._weights, self._scale = lexicon.vectors_with(lexicon.rows), best, scale
        self.classes_, self.coverage_ = classes, coverage
        self.loss_, self.validation_scores_ = losses, scores
        self._settings = {
            name: np.asarray(value).item()
            for name, value in self.get_params().items()
            if name not in _NOT_SAVED
        }
        return self

    def _epochs(
        self,
        weights: Weights,
        data: Sentences,
        targets: Ids,
        n_sentences: int,
        first_trained: int,
        rng: np.random.Generator,
    ) -> Iterator[float]:
        """Trains on the first sentences of `data`, and yields the loss of each epoch."""
        rows = np.flatnonzero(data.examples.lengths[:n_sentences])
        cuts = range(self.batch_size, len(rows), self.batch_size)
        n_steps = self.epochs * (len(cuts) + 1)
        optimizer = OPTIMIZERS[self.optimizer](weights, float(self.learning_rate), n_steps)
        dropout = Dropout(self.dropout, rng) if self.dropout else None
        for _ in range(self.epochs):
            total = 0.0
            with np.errstate(over="ignore", invalid="ignore"):
                for some in np.split(rng.permutation(rows), cuts):
                    batch, places = data.batch(some)
                    forward = Pass(weights, 1, batch, dropout)
                    loss, gradients = forward.gradients(targets[places], first_trained)
                    optimizer.step(gradients)
                    total += loss * len(places)
            check_converging(total / len(targets), weights.values(), self.learning_rate)
            yield total / len(targets)

    def _check_params(self) -> None:
        check_vectors(self.vectors)
        check_integer("subspace_dim", self.subspace_dim, 0, MAX_UNITS)
        check_integer("hidden_dim", self.hidden_dim, 1, MAX_UNITS)
        check_integer("window", self.window, 0, MAX_WINDOW)
        check_integer("epochs", self.epochs, 1)
        check_integer("batch_size", self.batch_size, 1)
        check_number("learning_rate", self.learning_rate)
        check_share("dropout", self.dropout)
        check_choice("spelling", self.spelling, [True, False])
        check_choice("rescale", self.rescale, [True, False])
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        check_choice("update_embeddings", self.update_embeddings, UPDATES)

    def _shapes(self, n_tags: int) -> dict[str, tuple[int, ...]]:
        sizes = self.subspace_dim, bool(self.spelling), self.window, self.hidden_dim
        return weight_shapes(self.vectors.dim, *sizes, n_tags)

    def predict(self, sentences: Iterable[Text]) -> list[list[Any]]:
        """A tag for each token of each sentence."""
        return [[tag for _, tag in pairs] for pairs in self.tag(sentences)]

    def tag(self, texts: Iterable[Text]) -> list[list[tuple[str, Any]]]:
        """Each text's tokens, as they were typed, each with its tag."""
        sentences = self._cut(texts)
        tags, ends = self._flat_tags(sentences).tolist(), np.cumsum([0, *map(len, sentences)])
        return [
            list(zip(tokens, tags[start:end], strict=True))
            for tokens, (start, end) in zip(sentences, pairwise(ends), strict=True)
        ]

    def score(self, sentences: Iterable[Text], tags: Tags) -> float:
        """The share of the tokens that get their given tag."""
        sentences = self._cut(sentences)
        return float(np.mean(check_tags(sentences, tags) == self._flat_tags(sentences)))

    def _cut(self, texts: Iterable[Text]) -> list[Text]:
        check_is_fitted(self, "vectors_")
        return as_typed(texts, self.vectors_.tokenizer)

    def _flat_tags(self, sentences: list[Text]) -> NDArray[Any]:
        examples = Examples.encode(sentences, self.vectors_._vocabulary, self.vectors_.tokenizer)
        weights = self._weights | {"E": self.vectors_.matrix}
        return self.classes_[_best_tags(weights, self._scale, Sentences.of(examples, sentences), 0)]

    def save(self, path: StrPath) -> None:
        """Saves it with its trained vectors. It loads as a `WindowTagger`."""
        check_is_fitted(self, "vectors_")
        params = {
            "settings": self._settings,
            "classes": self.classes_.tolist(),
            "scale": self._scale,
            "history": [self.coverage_, self.loss_, self.validation_scores_],
            "tokenizer": describe_tokenizer(self.vectors_.tokenizer),
        }
        vectors = {"matrix": self.vectors_.matrix, **self.vectors_._vocabulary.to_arrays()}
        write_container(path, "tagger", params, to_arrays(self._weights) | vectors)

    @classmethod
    def _from_container(cls, container: Container) -> "WindowTagger":
        """Maps nothing, so that a server survives its file being replaced."""
        params, mapped = container.params, WordVectors._from_container(container)
        vectors = WordVectors._from_parts(
            mapped._vocabulary, mapped.matrix.copy(), mapped.tokenizer
        )
        tagger = cls(vectors, **params["settings"])
        tagger._check_params()
        tagger.vectors_, tagger.classes_ = vectors, restore_classes(params["classes"])
        tagger._settings, tagger._scale = params["settings"], check_number("scale", params["scale"])
        tagger.coverage_, tagger.loss_, tagger.validation_scores_ = params["history"]
        tagger._weights = read_weights(container, tagger._shapes(len(tagger.classes_)))
        if not all(map(all_finite, [vectors.matrix, *tagger._weights.values()])):
            raise ValueError("its weights are damaged")
        return tagger


def _best_tags(weights: Weights, scale: float, data: Sentences, first: int) -> NDArray[np.int64]:
    passes = (Pass(weights, scale, batch) for batch in data.batches_from(first))
    return np.concatenate([each.logits.argmax(axis=1) for each in passes])
