"""What the tagger, the parser and the TreeLSTM share: epochs of mini-batches, and their files.

A loaded tagger must not import scikit-learn, so what only training needs is imported by training.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import (
    RandomState,
    all_finite,
    check_choice,
    check_integer,
    check_number,
    check_share,
    draw_seed,
)
from fastsub._limits import MAX_UNITS
from fastsub._progress import count_epoch, progress_bar
from fastsub.io.atomic import StrPath
from fastsub.io.container import Arrays, Container
from fastsub.models.optimizers import (
    OPTIMIZERS,
    Dropout,
    Shapes,
    Weights,
    check_converging,
    start_weights,
)
from fastsub.models.params import check_vectors, saved_settings
from fastsub.models.supervised.updates import MapUnseen, check_updates, new_mapper
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors

if TYPE_CHECKING:
    from fastsub.models.supervised.examples import Examples
    from fastsub.models.supervised.lexicon import Lexicon

_TYPICAL_ENTRY = 0.7  # the root mean square of rescaled vectors' numbers

Self = TypeVar("Self", bound="NetworkModel")
Indices = NDArray[np.int64]
Step = tuple[float, int, Mapping[str, Any]]  # a mean loss, what it is the mean of, its gradients


class EncodedWords(NamedTuple):
    """The training sentences and then the held-out ones, as rows of a lexicon."""

    lexicon: "Lexicon"
    examples: "Examples"
    coverage: float
    scale: float  # multiplies E


class Objective(NamedTuple):
    shapes: Shapes  # of all the weights but E
    rows: Indices  # the examples that batches are drawn from
    targets: NDArray[np.integer]  # the rows of Y that they should score highest, in their order
    step: Callable[[Weights, Indices, Dropout], Step]
    score: Callable[[Weights], float] | None  # on the validation set


@dataclass(eq=False, repr=False)
class NetworkModel:
    """Trains a network on word vectors. `with_shared_entries` copies these entries to each.

    Parameters
    ----------
    dropout : float, default=...
        The share of the hidden units that each step leaves out.
    word_dropout : float, default=...
        The share of the words that each step treats as unknown.
    epochs : int, default=...
        Passes over the sentences. If `fit` is given `validation` the best is kept, else the last.
    optimizer : {"adam", "adagrad", "momentum"}, default=...
        Adam's rate falls to 0. Momentum is 0.95, at a fixed rate.
    learning_rate : float, default=...
        Of the optimizer, on the mean over a batch of the loss that `loss_` describes.
    rescale : bool, default=...
        Adapt the steps to the size of the vectors.
    update_embeddings : {"none", "all", "oov"}, default=...
        Whose vectors are trained too: "oov" is the training words outside their vocabulary. A copy
        is trained, never `vectors`.
    min_update_count : int, default=...
        How often a word must occur in the training data to have its vector updated.
    map_unseen : bool, EmbeddingMapper or NeighbourMapper, default=...
        Move the words that training missed as it moved the others. It needs
        `update_embeddings="all"`.
    random_state : int, numpy Generator or RandomState, optional
        The same seed gives the same model, on one machine and number of threads.
    n_threads : int, optional
        The default is the cores that this process may use.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    vectors_ : WordVectors
        The vectors after training, with any new words last, and the sub-words of `vectors`.
    coverage_ : float
        The share of the training tokens that are in the vocabulary of `vectors`.
    """

    _KIND: ClassVar[str]
    _PAPER: ClassVar[Mapping[str, Any]]
    # What a model was trained with, if its file is from before the parameter existed.
    _UNRECORDED: ClassVar[Mapping[str, Any]] = {"min_update_count": 1, "map_unseen": False}

    vectors: WordVectors
    _: KW_ONLY
    hidden_dim: int
    dropout: float
    word_dropout: float
    epochs: int
    optimizer: str = "adam"
    learning_rate: float
    batch_size: int
    rescale: bool = True
    update_embeddings: str
    min_update_count: int = 1
    map_unseen: MapUnseen = False
    random_state: RandomState = None
    n_threads: int | None = None
    verbose: bool = False

    def _limit_threads(self) -> AbstractContextManager[Any]:
        raise NotImplementedError

    def _reads_only_vectors(self) -> bool:
        return True

    def _describe_labels(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restore_labels(self, params: Mapping[str, Any]) -> Shapes:
        """Undoes `_describe_labels`, and returns the shapes of the weights."""
        raise NotImplementedError

    @classmethod
    def paper(cls: type[Self], vectors: WordVectors, **overrides: Any) -> Self:
        """Makes a model with the published settings, which no release changes.

        Parameters
        ----------
        vectors : WordVectors
            As for the class.
        **overrides : dict
            Any other parameters of the class, in place of the published ones.

        Returns
        -------
        model of this class
            Not yet fitted.
        """
        return cls(vectors, **{**cls._PAPER, **overrides})

    def _check_params(self) -> None:
        check_vectors(self.vectors)
        check_integer("hidden_dim", self.hidden_dim, 1, MAX_UNITS)
        check_integer("epochs", self.epochs, 1)
        check_integer("batch_size", self.batch_size, 1)
        check_number("learning_rate", self.learning_rate)
        check_share("dropout", self.dropout)
        check_share("word_dropout", self.word_dropout)
        check_choice("rescale", self.rescale, [True, False])
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        check_updates(self)

    def _encode(self, train: list[Text], held: list[Text]) -> EncodedWords:
        from fastsub.models.supervised.coverage import check_some_vector, measure_coverage
        from fastsub.models.supervised.dataset import Dataset
        from fastsub.models.supervised.lexicon import Lexicon

        updates = self.update_embeddings, self.min_update_count
        vectors = self.vectors._for_tokenizer()
        dataset = Dataset.tokenize(vectors.tokenizer, train, held)
        lexicon, examples = Lexicon.encode(vectors, dataset, *updates, adds_private_words=True)
        if self._reads_only_vectors():
            check_some_vector(dataset, lexicon)
        coverage = measure_coverage(dataset, vectors)
        norm = lexicon.typical_norm(examples, len(train))
        scale = _TYPICAL_ENTRY * self.vectors.dim**0.5 / norm if self.rescale and norm else 1.0
        return EncodedWords(lexicon, examples, coverage, scale)

    def _drop_words(self, ids: NDArray[np.int32], rng: np.random.Generator) -> NDArray[np.int32]:
        return np.where(rng.random(ids.shape) < self.word_dropout, -1, ids)

    def _train(self, words: EncodedWords, objective: Objective) -> None:
        """Keeps the best epoch if there is a validation set, and else the last."""
        rng, lexicon = np.random.default_rng(draw_seed(self.random_state)), words.lexicon
        weights = start_weights(objective.shapes, rng) | {"E": lexicon.rows * words.scale}
        weights["Y"] = weights["Y"][_ranks_by_first_use(objective.targets, len(weights["Y"]))]
        losses, scores = [], []
        with (
            self._limit_threads(),
            progress_bar(self.verbose, "fitting", "epochs", total=self.epochs) as bar,
        ):
            for loss in self._epochs(weights, objective, rng):
                losses.append(loss)
                if objective.score:
                    scores.append(objective.score(weights))
                if not scores or scores[-1] == max(scores):
                    best = {name: array.copy() for name, array in weights.items()}
                count_epoch(bar, len(losses), self.epochs, loss)

        trained = slice(lexicon.first_trained, None)
        lexicon.rows[trained] = best.pop("E")[trained] / words.scale
        self.vectors_ = lexicon.without_private_words(self._trained_vectors(lexicon))
        self._weights, self._scale, self._settings = best, words.scale, saved_settings(self)
        self.coverage_, self.loss_, self.validation_scores_ = words.coverage, losses, scores

    def _epochs(
        self, weights: Weights, objective: Objective, rng: np.random.Generator
    ) -> Iterator[float]:
        """Yields the mean loss of each epoch."""
        cuts = range(self.batch_size, len(objective.rows), self.batch_size)
        n_steps = self.epochs * (len(cuts) + 1)
        optimizer = OPTIMIZERS[self.optimizer](weights, float(self.learning_rate), n_steps)
        dropout = Dropout(self.dropout, rng)
        for _ in range(self.epochs):
            total, n_terms = 0.0, 0
            with np.errstate(over="ignore", invalid="ignore"):
                for batch in np.split(rng.permutation(objective.rows), cuts):
                    loss, size, gradients = objective.step(weights, batch, dropout)
                    optimizer.step(gradients)
                    total, n_terms = total + loss * size, n_terms + size
            check_converging(total / n_terms, weights.values(), self.learning_rate)
            yield total / n_terms

    def _trained_vectors(self, lexicon: "Lexicon") -> WordVectors:
        from fastsub.models.mapper.rule import fit_on_pairs

        vectors = (
            lexicon.vectors_with(lexicon.rows)
            if lexicon.is_trained
            else self.vectors._for_tokenizer()
        )
        if not self.map_unseen:
            return vectors
        moved = lexicon.moved_rows()
        initial = lexicon.vectors.matrix
        pairs = initial[lexicon.used[moved]], lexicon.rows[moved], lexicon.counts[moved]
        mapper, is_kept = fit_on_pairs(new_mapper(self), *pairs)
        if mapper:
            kept = moved[is_kept]
            vectors.matrix[: len(initial)] = mapper.transform(initial)
            vectors.matrix[lexicon.used[kept]] = lexicon.rows[kept]
        return vectors

    def _check_fitted(self) -> None:
        if not hasattr(self, "vectors_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=False), input_tags=InputTags(two_d_array=False))

    def _pack(self, weights: Weights) -> Arrays:
        return weights

    def _unpack(self, container: Container, shapes: Shapes) -> Weights:
        return container.read_floats(shapes)

    def save(self, path: StrPath) -> None:
        """Saves the model with its trained vectors. `fastsub.load` gives back the same class.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        self._check_fitted()
        params = {
            "settings": self._settings,
            "scale": self._scale,
            "history": [self.coverage_, self.loss_, self.validation_scores_],
            **self._describe_labels(),
        }
        self.vectors_._save_in(path, self._KIND, params, self._pack(self._weights))

    @classmethod
    def _from_container(cls: type[Self], container: Container) -> Self:
        """Maps nothing, so that a server survives its file being replaced."""
        params, vectors = container.params, WordVectors._from_container(container)
        settings = {**cls._UNRECORDED, **params["settings"]}
        model = cls(vectors, **settings)
        model._check_params()
        model.vectors_, model._settings = (
            vectors,
            {name: settings[name] for name in saved_settings(model)},
        )
        model._scale = check_number("scale", params["scale"])
        model.coverage_, model.loss_, model.validation_scores_ = params["history"]
        model._weights = model._unpack(container, model._restore_labels(params))
        if not all(map(all_finite, model._weights.values())):
            raise ValueError("its weights are damaged")
        return model


def _ranks_by_first_use(targets: NDArray[np.integer], n_classes: int) -> Indices:
    """Classes are numbered by name. Starting weights dealt in this order ignore the names."""
    first_uses = np.full(n_classes, len(targets))
    np.minimum.at(first_uses, targets, np.arange(len(targets)))
    return first_uses.argsort().argsort()
