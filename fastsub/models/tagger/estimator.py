"""The tagger that users hold."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from fastsub._checks import RandomState, check_share
from fastsub._threads import thread_count
from fastsub.inference.tagger import weight_shapes
from fastsub.io.container import Arrays
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.optimizers import Dropout, Weights
from fastsub.models.params import check_pair, takes_x_and_y
from fastsub.models.supervised.network import Indices, NetworkModel, Step, Task
from fastsub.models.supervised.targets import class_ids, find_classes, match_labels
from fastsub.models.supervised.updates import MapUnseen
from fastsub.models.tagger.network import Batch, ForwardPass
from fastsub.models.tagger.sentences import Sentences, Tags, as_typed, check_tags
from fastsub.models.tagger.storage import check_sizes, to_arrays
from fastsub.models.tagger.tagging import Tagging
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors

_TOKENS_AT_ONCE = 8192

# TRAIN-OOV in section 6.2 of the paper, which does not give the number of epochs.
PAPER = {
    "subspace_dim": 50,
    "hidden_dim": 200,
    "window": 2,
    "spelling": False,
    "dropout": 0.0,
    "word_dropout": 0.0,
    "spelling_dropout": 0.0,
    "epochs": 50,
    "optimizer": "momentum",
    "learning_rate": 0.2,
    "batch_size": 100,
    "rescale": False,
    "update_embeddings": "oov",
    "min_update_count": 1,
    "map_unseen": False,
}


@with_shared_entries
class WindowTagger(Tagging, NetworkModel):
    """Tags each token from a window of word vectors around it, through one hidden layer.

    Parameters
    ----------
    vectors : WordVectors
        Strings are cut with their tokenizer.
    subspace_dim : int, default=50
        The rows of S, which projects each vector; 0 for no projection.
    hidden_dim : int, default=200
        The tanh units.
    window : int, default=1
        The tokens that it sees on each side.
    spelling : bool, default=True
        Also learn from each token's capitals, digits, first letters and last letters.
    dropout : float, default=0.3
        The share of the inputs and of the hidden units that each step leaves out.
    spelling_dropout : float, default=0.0
        The share of the tokens whose spelling each step hides.
    batch_size : int, default=16
        The sentences in one step.
    n_threads : int, optional
        For `fit`, and for tagging many texts. The default is the cores that this process may use;
        tagging also keeps to any limit from `OMP_NUM_THREADS` or threadpoolctl.

    Attributes
    ----------
    classes_ : array of shape (n_tags,)
        The tags, sorted.
    loss_ : list of float
        For each epoch, the mean loss of a training token.
    validation_scores_ : list of float
        For each epoch, the accuracy on the tokens of `validation`. It is empty without one.
    """

    _KIND, _PAPER = "tagger", PAPER

    def __init__(
        self,
        vectors: WordVectors,
        *,
        subspace_dim: int = 50,
        hidden_dim: int = 200,
        window: int = 1,
        spelling: bool = True,
        dropout: float = 0.3,
        word_dropout: float = 0.0,
        spelling_dropout: float = 0.0,
        epochs: int = 10,
        optimizer: str = "adam",
        learning_rate: float = 0.003,
        batch_size: int = 16,
        rescale: bool = True,
        update_embeddings: str = "none",
        min_update_count: int = 1,
        map_unseen: MapUnseen = False,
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
        self.word_dropout = word_dropout
        self.spelling_dropout = spelling_dropout
        self.epochs = epochs
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.rescale = rescale
        self.update_embeddings = update_embeddings
        self.min_update_count = min_update_count
        self.map_unseen = map_unseen
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @takes_x_and_y
    def fit(
        self,
        sentences: Iterable[Text],
        tags: Tags,
        *,
        validation: tuple[Iterable[Text], Tags] | None = None,
    ) -> "WindowTagger":
        """Trains from scratch.

        Parameters
        ----------
        sentences : iterable of texts
            Each is a list of tokens, or a string to cut. `X=` is another name for it.
        tags : iterable of lists
            For each sentence, a tag for each token: strings, integers or bools. `y=` is another
            name for it.
        validation : (sentences, tags), optional
            What the epoch is chosen by.

        Returns
        -------
        self
            The fitted tagger.
        """
        self._check_params()
        train, held = as_typed(sentences, self.vectors.tokenizer), []
        labels = check_tags(train, tags)
        classes = find_classes(labels)
        targets = held_targets = class_ids(labels, classes)
        if validation is not None:
            held = as_typed(check_pair(validation)[0], self.vectors.tokenizer)
            held_targets = match_labels(check_tags(held, validation[1]), classes)
        words = self._encode(train, held)
        data = Sentences.of(words.examples, train + held)

        def step(weights: Weights, rows: Indices, dropout: Dropout) -> Step:
            batch, places = data.batch(rows)
            forward = ForwardPass(weights, self._drop_inputs(batch, dropout.rng), dropout)
            loss, gradients = forward.gradients(targets[places], words.lexicon.first_trained)
            return loss, len(places), gradients

        def score(weights: Weights) -> float:
            return float(np.mean(_best_tags(weights, data, len(train)) == held_targets))

        rows = np.flatnonzero(words.examples.lengths[: len(train)])
        shapes = weight_shapes(self.vectors.dim, *check_sizes(vars(self)), len(classes))
        self._train(words, Task(shapes, rows, step, score if held else None))
        self.classes_ = classes
        return self

    def _drop_inputs(self, batch: Batch, rng: np.random.Generator) -> Batch:
        """Teaches the network to tag from the vector alone, and from the orthography alone."""
        if self.word_dropout:
            batch = batch._replace(words=self._drop_words(batch.words, rng))
        if self.spelling_dropout:
            is_kept = rng.random((len(batch.words), 1)) >= self.spelling_dropout
            batch = batch._replace(shows_orthography=is_kept)
        return batch

    def _limit_threads(self) -> AbstractContextManager[Any]:
        return threadpool_limits(thread_count(self.n_threads), "blas")  # type: ignore[no-any-return]

    def _check_params(self) -> None:
        super()._check_params()
        check_share("spelling_dropout", self.spelling_dropout)
        check_sizes(vars(self))

    @takes_x_and_y
    def score(self, sentences: Iterable[Text], tags: Tags) -> float:
        """Measures the accuracy of `predict`.

        Parameters
        ----------
        sentences, tags
            As for `fit`. Tags match as labels do in `evaluation.score_classifier`, but one that
            the model lacks is just a miss.

        Returns
        -------
        float
            The share of the tokens that get their given tag.
        """
        self._check_fitted()
        sentences = as_typed(sentences, self.vectors_.tokenizer)
        true = match_labels(check_tags(sentences, tags), self.classes_)
        ids = self._tag(sentences, with_tokens=False, labels=list(range(len(self.classes_))))
        return float(np.mean(true == np.fromiter(chain.from_iterable(ids), int)))

    def _check_fitted(self) -> None:
        if not hasattr(self, "vectors_"):  # scikit-learn's check takes longer than a sentence does
            check_is_fitted(self, "vectors_")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_folded"}

    def _describe_labels(self) -> dict[str, Any]:
        return {"classes": self.classes_.tolist()}

    def _pack(self, weights: Weights) -> Arrays:
        return to_arrays(weights)


def _best_tags(weights: Weights, data: Sentences, first: int) -> NDArray[np.int64]:
    batches = (data.batch(rows)[0] for rows in data.examples.batches_from(first, _TOKENS_AT_ONCE))
    return np.concatenate([ForwardPass(weights, batch).logits.argmax(axis=1) for batch in batches])
