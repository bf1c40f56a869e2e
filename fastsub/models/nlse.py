"""The non-linear sub-space embedding classifier of Astudillo et al. (2015)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from fastsub._checks import RandomState, check_choice, check_integer, check_number, draw_seed
from fastsub._progress import progress_bar
from fastsub._threads import thread_count
from fastsub.io.atomic import StrPath
from fastsub.kernels.arrays import TrainingSet
from fastsub.metrics import _folded, _mean_f1
from fastsub.models.conditioning import choose_scales, no_scales
from fastsub.models.examples import (
    Examples,
    check_examples,
    class_ids,
    find_classes,
    measure_coverage,
    stratified_split,
)
from fastsub.models.subspace import Subspace, fold
from fastsub.models.training import choose_device, cpu_epochs, cuda_epochs
from fastsub.predictor import POOLINGS, Predictor, Weights
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors

MAX_SUBSPACE_DIM = 4096
MAX_MODELS = 1024
SWEPT = ("subspace_dim", "learning_rate", "random_state")

# Section 5.1 of the paper. Every setting is spelled out, because the defaults may change.
PAPER = {
    "subspace_dim": 10,
    "n_models": 1,
    "epochs": 8,
    "learning_rate": 0.01,
    "batch_size": 1,
    "class_weight": None,
    "pooling": "sum",
    "fit_intercept": False,
    "rescale": False,
    "validation_fraction": 0.2,
    "update_embeddings": "none",
}


class NLSEClassifier(ClassifierMixin, BaseEstimator):
    """Classifies texts through a small learned sub-space of fixed word vectors.

    `p(class | text)` is proportional to `exp(Y @ sum(sigmoid(S @ E[word])))`. Only S and Y are
    learned, so a few thousand labels are enough. An unknown word is the zero vector.

    Parameters
    ----------
    vectors : the `WordVectors`. Texts are cut with their tokenizer.
    subspace_dim : the rows of S.
    n_models : models to train, each on its own split. Their logits are averaged, which costs
        nothing at prediction.
    epochs : passes over the texts. Each model keeps its best epoch by held-out F1: the mean over
        "positive" and "negative" if those are among the classes, and else over all classes.
    learning_rate : of plain stochastic gradient descent.
    batch_size : texts whose mean gradient makes one step.
    class_weight : `None`, "balanced", or a weight for each label.
    pooling : "sum" or "mean" over a text's words.
    fit_intercept : give the hidden units and the classes a bias each.
    rescale : adapt the steps to the size of the vectors and the weights, and the texts' length.
    validation_fraction : the share of each class that is held out, unless `fit` is given a
        validation set. A class always keeps one text to train on. With 0, the last epoch is kept.
    update_embeddings : "none": the word vectors stay fixed.
    device : "cpu", "cuda", or "auto": the GPU if there is one and the sizes suit it.
    random_state : the same seed gives the same model, on any number of threads.
    n_threads : `None` is the cores that this process may use. A model trains on one thread.
    verbose : show a progress bar.

    Attributes
    ----------
    classes_ : the labels, sorted.
    predictor_ : the folded model, which `save` writes.
    device_ : the device that trained it.
    coverage_ : the share of the training tokens that have a vector.
    loss_ : for each epoch, the mean weighted loss of a training text.
    validation_scores_ : for each epoch, the mean held-out F1 of the models.
    """

    def __init__(
        self,
        vectors: WordVectors,
        *,
        subspace_dim: int = 10,
        n_models: int = 5,
        epochs: int = 12,
        learning_rate: float = 0.005,
        batch_size: int = 1,
        class_weight: str | Mapping[Any, float] | None = "balanced",
        pooling: str = "sum",
        fit_intercept: bool = True,
        rescale: bool = True,
        validation_fraction: float = 0.2,
        update_embeddings: str = "none",
        device: str = "cpu",
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vectors = vectors
        self.subspace_dim = subspace_dim
        self.n_models = n_models
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.class_weight = class_weight
        self.pooling = pooling
        self.fit_intercept = fit_intercept
        self.rescale = rescale
        self.validation_fraction = validation_fraction
        self.update_embeddings = update_embeddings
        self.device = device
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @classmethod
    def paper(cls, vectors: WordVectors, **overrides: Any) -> "NLSEClassifier":
        """The published recipe, which no release changes. It suits short texts only."""
        return cls(vectors, **{**PAPER, **overrides})

    def fit(
        self,
        texts: Iterable[Text],
        labels: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        validation: tuple[Iterable[Text], ArrayLike] | None = None,
    ) -> "NLSEClassifier":
        """Trains on strings or token lists. `validation` is (texts, labels) to choose epochs by."""
        self._fit_variants([self], texts, labels, sample_weight, validation)
        return self

    def sweep(
        self,
        texts: Iterable[Text],
        labels: ArrayLike,
        grid: Mapping[str, Sequence[Any]],
        sample_weight: ArrayLike | None = None,
        *,
        validation: tuple[Iterable[Text], ArrayLike] | None = None,
    ) -> list["NLSEClassifier"]:
        """Returns a fitted copy for each point of `grid`. On a GPU, all train in one launch.

        `grid` lists values of `subspace_dim`, `learning_rate` and `random_state`. Each copy is what
        `fit` would give with its parameters, and this classifier is left as it is.
        """
        points = list(ParameterGrid(grid))
        for name in {name for point in points for name in point}:
            check_choice("a parameter of the grid", name, SWEPT)
        variants = [clone(self).set_params(**point) for point in points]
        self._fit_variants(variants, texts, labels, sample_weight, validation)
        return variants

    def _fit_variants(
        self,
        variants: list["NLSEClassifier"],
        texts: Iterable[Text],
        labels: ArrayLike,
        sample_weight: ArrayLike | None,
        validation: tuple[Iterable[Text], ArrayLike] | None,
    ) -> None:
        """The variants differ from this classifier in the parameters of a sweep only."""
        for variant in variants:
            variant._check_params()
        n_hidden = max(variant.subspace_dim for variant in variants)
        device = choose_device(self.device, self.vectors.dim, n_hidden)
        texts, labels = check_examples(texts, labels)
        classes, E = find_classes(labels), self.vectors.matrix
        if validation is not None and len(validation) != 2:
            raise ValueError("validation must be a pair: (texts, labels)")
        held_texts, held_labels = (
            ([], labels[:0]) if validation is None else check_examples(*validation)
        )
        targets = np.concatenate([class_ids(labels, classes), class_ids(held_labels, classes)])
        examples = Examples.encode(texts + held_texts, self.vectors)
        coverage = measure_coverage(texts, examples, self.vectors)

        scales = choose_scales(examples, E, self.pooling) if self.rescale else no_scales(examples)
        weights = scales.steps * np.append(
            self._weights(labels, sample_weight), np.ones(len(held_texts))
        )
        divisors = (
            np.maximum(examples.lengths, 1) if self.pooling == "mean" else np.ones(len(targets))
        )
        pool_scales = (scales.pool / divisors).astype(np.float32)
        messages = examples.ids, examples.offsets, targets, weights.astype(np.float32), pool_scales
        data = TrainingSet(E, *messages, scales.embedding, self.fit_intercept)
        ensembles = [variant._start(data, len(texts), len(classes)) for variant in variants]
        self._train([model for models in ensembles for model in models], data, classes, device)
        for variant, models in zip(variants, ensembles, strict=True):
            variant._adopt(models, fold(models, E, scales.embedding, scales.pool), classes)
            variant.coverage_, variant.device_ = coverage, device

    def _start(self, data: TrainingSet, n_texts: int, n_classes: int) -> list[Subspace]:
        """Messages past the first `n_texts` are the user's validation set."""
        models, shape = [], (self.vectors.dim, self.subspace_dim, n_classes)
        for rng in np.random.default_rng(draw_seed(self.random_state)).spawn(self.n_models):
            if n_texts == len(data.labels):
                rows = stratified_split(data.labels, self.validation_fraction, rng)
            else:
                rows = np.arange(n_texts), np.arange(n_texts, len(data.labels))
            models.append(Subspace.start(*shape, rows, self.learning_rate, rng))
        return models

    def _adopt(self, models: list[Subspace], folded: Weights, classes: NDArray[Any]) -> None:
        words = self.vectors._vocabulary, self.vectors.tokenizer
        self.predictor_ = Predictor(*words, classes, folded, self.pooling, self.n_threads)
        self.classes_ = classes
        self.loss_ = np.mean([model.losses for model in models], axis=0).tolist()
        self.validation_scores_ = np.mean([model.scores for model in models], axis=0).tolist()

    def _check_params(self) -> None:
        if not isinstance(self.vectors, WordVectors):
            raise TypeError(
                f"vectors must be WordVectors, such as a model's vectors_, not {self.vectors!r:.60}"
            )
        check_integer("subspace_dim", self.subspace_dim, 1, MAX_SUBSPACE_DIM)
        check_integer("n_models", self.n_models, 1, MAX_MODELS)
        check_integer("epochs", self.epochs, 1)
        check_integer("batch_size", self.batch_size, 1)
        check_number("learning_rate", self.learning_rate)
        if check_number("validation_fraction", self.validation_fraction, allow_zero=True) >= 1:
            raise ValueError(f"validation_fraction must be below 1, not {self.validation_fraction}")
        if not isinstance(self.class_weight, Mapping):
            check_choice(
                "class_weight, unless it is a dict,", self.class_weight, [None, "balanced"]
            )
        check_choice("pooling", self.pooling, POOLINGS)
        check_choice("fit_intercept", self.fit_intercept, [True, False])
        check_choice("rescale", self.rescale, [True, False])
        check_choice("update_embeddings", self.update_embeddings, ["none"])

    def _weights(
        self, labels: NDArray[Any], sample_weight: ArrayLike | None
    ) -> NDArray[np.float64]:
        if isinstance(self.class_weight, Mapping):
            if unknown := self.class_weight.keys() - set(labels.tolist()):
                raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label")
            weights = np.array(
                [self.class_weight.get(label, 1) for label in labels.tolist()], float
            )
        else:
            weights = compute_sample_weight(
                self.class_weight, np.unique(labels, return_inverse=True)[1]
            )
        if sample_weight is not None:
            if np.shape(sample_weight) != labels.shape:
                raise ValueError(
                    f"sample_weight must have one number for each of {len(labels):,} texts"
                )
            weights = weights * np.asarray(sample_weight, float)
        if not (np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()):
            raise ValueError(
                "sample_weight and class_weight must be finite, not negative, and not all 0"
            )
        return weights / weights.mean() if self.rescale else weights

    def _train(
        self, models: list[Subspace], data: TrainingSet, classes: NDArray[Any], device: str
    ) -> None:
        scored_classes, n_threads = _scored_classes(classes), thread_count(self.n_threads)

        def score(rows: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
            return _mean_f1(data.labels[rows], predicted, scored_classes)

        job = models, data, self.epochs, self.batch_size, score
        with progress_bar(self.verbose, "fitting", "epochs", total=self.epochs) as bar:
            for _ in cuda_epochs(*job) if device == "cuda" else cpu_epochs(*job, n_threads):
                loss = np.mean([model.losses[-1] for model in models])
                bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
                bar.update()

    def predict(self, texts: Iterable[Text]) -> NDArray[Any]:
        """The likeliest class of each text."""
        return self._predictor().predict(texts)

    def predict_proba(self, texts: Iterable[Text]) -> NDArray[np.float64]:
        """A row for each text, with the probability of each of `classes_`."""
        return self._predictor().predict_proba(texts)

    def save(self, path: StrPath) -> None:
        """Saves the folded model, without the word vectors. It loads as a `Predictor`."""
        self._predictor().save(path)

    def _predictor(self) -> Predictor:
        check_is_fitted(self, "predictor_")
        return self.predictor_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _scored_classes(classes: NDArray[Any]) -> NDArray[np.int64]:
    polar = np.flatnonzero(np.isin(_folded(classes.astype(str)), ["positive", "negative"]))
    return polar if len(polar) == 2 else np.arange(len(classes))
