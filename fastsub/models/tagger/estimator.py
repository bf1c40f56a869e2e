"""The tagger that users hold. Only training imports scikit-learn and SciPy."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from operator import is_
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fastsub._checks import check_choice, check_integer, check_share
from fastsub._limits import MAX_TAGGER_WINDOW, MAX_UNITS
from fastsub._threads import thread_count
from fastsub._x_and_y import takes_x_and_y
from fastsub.inference.head import restore_classes
from fastsub.inference.tagger import FoldedTagger, weight_shapes
from fastsub.io.container import Arrays, Container
from fastsub.kernels.arrays import as_ids
from fastsub.models.configurable import Configurable
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.optimizers import Dropout, Shapes, Weights
from fastsub.models.params import check_pair
from fastsub.models.supervised.network import Indices, NetworkModel, Objective, Step
from fastsub.text.tokenizer import Text

Tags = Iterable[Sequence[Any]]

# TRAIN-OOV in section 6.2 of the paper, which does not give the number of epochs.
PAPER = {
    "subspace_dim": 50,
    "hidden_dim": 200,
    "window": 2,
    "spelling": False,
    "dropout": 0.0,
    "word_dropout": 0.0,
    "spelling_dropout": 0.0,
    "perturbation": 0.0,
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
@dataclass(eq=False, repr=False, kw_only=True)
class WindowTagger(NetworkModel, Configurable):
    """Tags each token from a window of word vectors around it, through one hidden layer.

    Parameters
    ----------
    vectors : WordVectors
        Strings are cut with their tokenizer, but contractions are split as in the training data.
    subspace_dim : int, default=100
        The rows of S, which projects each vector; 0 for no projection.
    hidden_dim : int, default=200
        The tanh units.
    window : int, default=1
        The tokens that it sees on each side.
    spelling : bool, default=True
        Also learn from orthographic features: a token's capitals, digits, prefixes and suffixes.
    dropout : float, default=0.2
        The share of the inputs and of the hidden units that each step leaves out.
    spelling_dropout : float, default=0.5
        The share of the tokens whose orthographic features each step hides.
    perturbation : float, default=0.02
        Adversarial training: each step moves the tokens in the direction that hurts most, by this
        share of their mean length. With 0, training takes about two thirds of the time.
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
        For each epoch, the mean loss of a training token, as dropout and `perturbation` left it.
    validation_scores_ : list of float
        For each epoch, the accuracy on the tokens of `validation`. It is empty without one.
    """

    _KIND, _PAPER = "tagger", PAPER
    _UNRECORDED = {  # noqa: RUF012
        **NetworkModel._UNRECORDED,
        **dict.fromkeys(["word_dropout", "spelling_dropout", "perturbation"], 0.0),
    }
    # The network that tags, made when it is first needed, and what it was made from.
    _folded: tuple[FoldedTagger, tuple[object, ...]] | None = field(default=None, init=False)

    subspace_dim: int = 100
    hidden_dim: int = 200
    window: int = 1
    spelling: bool = True
    dropout: float = 0.2
    word_dropout: float = 0.1
    spelling_dropout: float = 0.5
    perturbation: float = 0.02
    epochs: int = 25
    learning_rate: float = 0.003
    batch_size: int = 16
    update_embeddings: str = "none"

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
        from fastsub.models.tagger.network import ForwardPass
        from fastsub.models.tagger.sentences import Sentences, as_typed, check_tags, tokenizer_for
        from fastsub.targets.kind import class_ids, find_classes, match_labels

        self._check_params()
        train, held = as_typed(sentences, self.vectors.tokenizer), []
        labels = check_tags(train, tags)
        tokenizer = tokenizer_for(train, self.vectors.tokenizer)
        classes = find_classes(labels)
        targets = held_targets = class_ids(labels, classes)
        if validation is not None:
            held = as_typed(check_pair(validation)[0], tokenizer)
            held_targets = match_labels(check_tags(held, validation[1]), classes)
        words = self._encode(train, held)
        data = Sentences.of(words.examples, train + held)

        def step(weights: Weights, rows: Indices, dropout: Dropout) -> Step:
            batch, places = data.batch(rows)
            # So that the network learns to tag from the vector alone, and from the spelling alone.
            batch = batch._replace(words=self._drop_words(batch.words, dropout.rng))
            is_shown = dropout.rng.random((len(places), 1)) >= self.spelling_dropout
            batch = batch._replace(shows_orthography=is_shown)
            if self.perturbation:
                probe = ForwardPass(weights, batch)
                worst = probe.worst_perturbation(targets[places], float(self.perturbation))
                batch = batch._replace(perturbation=worst)
            forward = ForwardPass(weights, batch, dropout)
            loss, gradients = forward.gradients(targets[places], words.lexicon.first_trained)
            return loss, len(places), gradients

        def score(weights: Weights) -> float:
            return float(np.mean(data.best_tags(weights, len(train)) == held_targets))

        rows = np.flatnonzero(words.examples.lengths[: len(train)])
        objective = Objective(
            self._shapes(len(classes)), rows, targets, step, score if held else None
        )
        self._train(words, objective)
        self.classes_ = classes
        if tokenizer != self.vectors_.tokenizer:
            self.vectors_ = copy(self.vectors_)
            self.vectors_.tokenizer = tokenizer
        return self

    @takes_x_and_y
    def predict(self, sentences: Iterable[Text]) -> list[list[Any]]:
        """Gives each token its likeliest tag.

        Parameters
        ----------
        sentences
            As for `fit`.

        Returns
        -------
        list of lists
            For each sentence, a tag from `classes_` for each token.
        """
        return self._tag(sentences, with_tokens=False)

    def tag(self, texts: Iterable[Text]) -> list[list[tuple[str, Any]]]:
        """Cuts texts into tokens, and tags them.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens.

        Returns
        -------
        list of lists of (str, tag)
            Each text's tokens, as they were typed, each with its tag.
        """
        return self._tag(texts, with_tokens=True)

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
        from fastsub.models.tagger.sentences import as_typed, check_tags
        from fastsub.targets.kind import match_labels

        self._check_fitted()
        sentences = as_typed(sentences, self.vectors_.tokenizer)
        true = match_labels(check_tags(sentences, tags), self.classes_)
        ids = self._tag(sentences, with_tokens=False, labels=list(range(len(self.classes_))))
        return float(np.mean(true == np.fromiter(chain.from_iterable(ids), int)))

    def _tag(
        self, texts: Iterable[Text], with_tokens: bool, labels: list[Any] | None = None
    ) -> list[list[Any]]:
        self._check_fitted()
        vectors, folded = self.vectors_, self._folded
        sources = vectors, vectors.tokenizer, self._weights
        if folded is None or not all(map(is_, sources, folded[1])):
            words = vectors.tokenizer, vectors._vocabulary, vectors.matrix
            network = FoldedTagger(*words, self._scale, self._weights, vectors._subwords)
            folded = self._folded = network, sources
        return folded[0].tag(texts, labels or self.classes_.tolist(), self.n_threads, with_tokens)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_folded"}

    def _limit_threads(self) -> AbstractContextManager[Any]:
        return threadpool_limits(thread_count(self.n_threads), "blas")  # type: ignore[no-any-return]

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("subspace_dim", self.subspace_dim, 0, MAX_UNITS)
        check_integer("window", self.window, 0, MAX_TAGGER_WINDOW)
        check_choice("spelling", self.spelling, [True, False])
        check_share("spelling_dropout", self.spelling_dropout)
        check_share("perturbation", self.perturbation)

    def _shapes(self, n_tags: int) -> Shapes:
        sizes = int(self.subspace_dim), bool(self.spelling), int(self.window), int(self.hidden_dim)
        return weight_shapes(self.vectors.dim, *sizes, n_tags)

    def _reads_only_vectors(self) -> bool:
        return not self.spelling

    def _describe_labels(self) -> dict[str, Any]:
        return {"classes": self.classes_.tolist()}

    def _restore_labels(self, params: Mapping[str, Any]) -> Shapes:
        self.classes_ = restore_classes(params["classes"])
        return self._shapes(len(self.classes_))

    def _pack(self, weights: Weights) -> Arrays:
        """Leaves out the orthographic buckets that training never used."""
        if "spelling" not in weights:
            return weights
        used = np.flatnonzero(weights["spelling"].any(axis=1))
        return {**weights, "spelling": weights["spelling"][used], "spelling_buckets": used}

    def _unpack(self, container: Container, shapes: Shapes) -> Weights:
        weights = container.read_floats(
            {name: shapes[name] for name in shapes if name != "spelling"}
        )
        if "spelling" in shapes:
            matrix = weights["spelling"] = np.zeros(shapes["spelling"], np.float32)
            saved = container.read("spelling_buckets", np.int64, None)
            used = as_ids("its spelling buckets", saved, (None,), 0, len(matrix) - 1)
            matrix[used] = container.read("spelling", np.float32, len(used), matrix.shape[1])
        return weights
