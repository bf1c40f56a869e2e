"""What the paper's two classifiers share: everything but their parameters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import check_is_fitted

from fastsub._checks import check_choice, check_integer, check_number, check_share, draw_seed
from fastsub._progress import count_epoch, progress_bar
from fastsub._threads import thread_count
from fastsub.inference.head import Head
from fastsub.inference.predictor import Predictor
from fastsub.kernels.arrays import TrainingSet
from fastsub.metrics import _Counts, _scored_classes
from fastsub.models.classifier.base import FoldedClassifier
from fastsub.models.classifier.device import check_device, faster_device
from fastsub.models.classifier.folding import Projection, fold
from fastsub.models.classifier.subspace import Subspace, training_set
from fastsub.models.classifier.training import cpu_epochs, cuda_epochs, default_epochs
from fastsub.models.params import check_vectors, takes_x_and_y
from fastsub.models.supervised.conditioning import Scales, choose_scales, no_scales
from fastsub.models.supervised.coverage import measure_coverage
from fastsub.models.supervised.dataset import Dataset, Examples
from fastsub.models.supervised.lexicon import Lexicon
from fastsub.models.supervised.splits import stratified_split
from fastsub.models.supervised.targets import (
    Labelled,
    Targets,
    Validation,
    check_class_weight,
    check_weights,
    class_weights,
    sample_weights,
)
from fastsub.models.supervised.updates import check_updates, new_mapper
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors

SWEPT = ("subspace_dim", "learning_rate", "random_state")

Self = TypeVar("Self", bound="PaperClassifier")


def f1_weights(balanced: NDArray[np.float64], is_scored: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Full balance overshoots the best F1, and a class that is not scored matters less."""
    return np.asarray(np.cbrt(balanced) * np.where(is_scored, 1, 0.5))


class PaperClassifier(FoldedClassifier):
    """Trains the paper's models. `with_shared_entries` copies these entries to them.

    Parameters
    ----------
    vectors : WordVectors
        The embeddings E. Texts are cut with their tokenizer.
    epochs : int, optional
        Passes over the texts. The default is 12, or up to 40 if the texts are few. A model keeps
        its best epoch by held-out F1: the mean over the classes, but for a neutral one beside
        "positive" and "negative".
    learning_rate : float, default=...
        Of plain stochastic gradient descent.
    batch_size : int, default=1
        The texts whose mean gradient makes one step. Raise `learning_rate` with it.
    class_weight : {"f1", "balanced"}, dict or None, default="f1"
        Weighs each text's loss by its class, and so moves the probabilities. "f1" favours the
        held-out F1. A dict has weights by label, and 1 for any that it lacks.
    pooling : {"mean", "sum"}, default="mean"
        Over a text's words.
    fit_intercept : bool, default=True
        Give each class, and any hidden unit, a bias.
    rescale : bool, default=True
        Adapt the steps to the size of the vectors and of the weights, and to the texts' length.
    validation_fraction : float, default=0.2
        The share of each class that is held out, unless `fit` is given `validation`. A class
        always keeps one text to train on. If nothing is held out, the last epoch is kept.
    update_embeddings : {"none", "all", "oov"}, default="none"
        Whose vectors are trained too: "oov" is the training words outside their vocabulary. Each
        model trains a copy, never `vectors`. On the CPU only.
    min_update_count : int, default=1
        How often a word must occur in the training texts to have its vector updated.
    map_unseen : bool, EmbeddingMapper or NeighbourMapper, default=False
        Move the words that training missed as it moved the others. It needs
        `update_embeddings="all"`.
    n_threads : int, optional
        For training, where a model takes one, and for prediction. The default is the cores that
        this process may use.

    Attributes
    ----------
    device_ : {"cpu", "cuda"}
        The device that trained it.
    loss_ : list of float
        For each epoch, the mean weighted loss of a training text.
    validation_scores_ : list of float
        For each epoch, the mean held-out F1 of the models. It is empty if nothing is held out.
    """

    _projection: Projection

    @takes_x_and_y
    def fit(
        self: Self,
        texts: Iterable[Text],
        labels: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        validation: Validation = None,
    ) -> Self:
        """Trains from scratch. It warns if under 90% of the tokens have a vector.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens. They are read once. `X=` is another name for it.
        labels : array-like of shape (n_texts,)
            Strings, integers or bools, of two classes or more. `y=` is another name for it.
        sample_weight : array-like of shape (n_texts,), optional
            Multiplies each text's loss. None may be negative.
        validation : (texts, labels), optional
            What the epochs are chosen by, in place of `validation_fraction` of the texts.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._fit_variants([self], texts, labels, sample_weight, validation)
        return self

    def sweep(
        self: Self,
        texts: Iterable[Text],
        labels: ArrayLike,
        grid: Mapping[str, Sequence[Any]],
        sample_weight: ArrayLike | None = None,
        *,
        validation: Validation = None,
    ) -> list[Self]:
        """Fits a copy for each point of a grid. On a GPU, all train in one launch.

        Parameters
        ----------
        texts, labels, sample_weight, validation
            As for `fit`, but with no other names.
        grid : dict of lists
            Values of `learning_rate`, `random_state` and an `NLSEClassifier`'s `subspace_dim`.

        Returns
        -------
        list of classifiers
            In the order of scikit-learn's `ParameterGrid`. Each is what `fit` would give with its
            parameters, and this classifier is left as it is.
        """
        points = list(ParameterGrid(grid))
        for name in {name for point in points for name in point}:
            check_choice("a parameter of the grid", name, SWEPT)
        variants = [clone(self).set_params(**point) for point in points]
        self._fit_variants(variants, texts, labels, sample_weight, validation)
        return variants

    def _fit_variants(
        self,
        variants: Sequence["PaperClassifier"],
        texts: Iterable[Text],
        labels: ArrayLike,
        sample_weight: ArrayLike | None,
        validation: Validation,
    ) -> None:
        """The variants differ from this classifier in the parameters of a sweep only."""
        for variant in variants:
            variant._check_params()
        n_hidden = max(variant.subspace_dim for variant in variants)
        device = check_device(self.device, self.vectors.dim, n_hidden, self.update_embeddings)
        training, held = Labelled.check(texts, labels), Labelled.check_validation(validation)
        if training.is_multilabel:
            raise ValueError("expected a label for each text; only TextClassifier takes lists")
        targets = Targets.of(training, held)
        check_class_weight(self.class_weight, targets.classes)
        dataset = Dataset.tokenize(self.vectors.tokenizer, training.texts, held.texts)
        coverage, n_texts = measure_coverage(dataset, self.vectors._vocabulary), dataset.n_training
        updates = self.update_embeddings, self.min_update_count
        lexicon, examples = Lexicon.encode(self.vectors, dataset, *updates, self.negators)
        del dataset, training, held  # `examples` has all that the epochs need of the texts
        scales, data = self._weigh(
            lexicon, examples, targets, sample_weights(sample_weight, n_texts)
        )
        ensembles = [v._start(data, n_texts, len(targets.classes)) for v in variants]
        device = self._train([model for models in ensembles for model in models], targets, device)
        for variant, models in zip(variants, ensembles, strict=True):
            variant._adopt(models, lexicon, scales, targets.classes)
            variant.coverage_, variant.device_ = coverage, device

    def _weigh(
        self, lexicon: Lexicon, examples: Examples, targets: Targets, weights: NDArray[np.float64]
    ) -> tuple[Scales, TrainingSet]:
        """`weights` are the caller's, of the training texts."""
        n_texts = len(weights)
        labels, scales = targets.labels.ids[:n_texts], no_scales(examples)
        by_class = class_weights(
            self.class_weight, targets.classes, np.bincount(labels), f1_weights
        )
        weights = check_weights(by_class[labels] * weights)
        if self.rescale:
            norm = lexicon.typical_norm(examples.pieces(n_texts))
            weights, scales = weights / weights.mean(), choose_scales(examples, norm, self.pooling)
        weights = np.append(weights, np.ones(len(examples.lengths) - n_texts))
        data = training_set(
            lexicon, examples, targets, weights, scales, self.pooling, self.fit_intercept
        )
        return scales, data

    def _adopt(
        self, models: list[Subspace], lexicon: Lexicon, scales: Scales, classes: NDArray[Any]
    ) -> None:
        mapper = new_mapper(self) if self.map_unseen else None
        best = [model.best for model in models]
        self._projection, table = fold(best, lexicon, scales, self.pooling, mapper)
        parts = self.vectors.tokenizer, table, Head(classes)
        self.predictor_, self.classes_ = Predictor._from_parts(*parts, self.n_threads), classes
        self.loss_ = np.mean([model.losses for model in models], axis=0).tolist()
        self.validation_scores_ = np.mean([model.scores for model in models], axis=0).tolist()

    def _start(self, data: TrainingSet, n_texts: int, n_classes: int) -> list[Subspace]:
        """Messages past the first `n_texts` are the user's validation set."""
        models, shape = [], (data, self.subspace_dim, n_classes)
        for rng in np.random.default_rng(draw_seed(self.random_state)).spawn(self.n_models):
            if n_texts == len(data.labels):
                rows = stratified_split(data.labels, self.validation_fraction, rng)
            else:
                rows = np.arange(n_texts), np.arange(n_texts, len(data.labels))
            models.append(Subspace.start(*shape, rows, self.learning_rate, rng))
        return models

    def _check_params(self) -> None:
        check_vectors(self.vectors)
        if self.epochs is not None:
            check_integer("epochs", self.epochs, 1)
        check_integer("batch_size", self.batch_size, 1)
        check_number("learning_rate", self.learning_rate)
        check_share("validation_fraction", self.validation_fraction)
        check_choice("pooling", self.pooling, ["sum", "mean"])
        check_choice("fit_intercept", self.fit_intercept, [True, False])
        check_choice("rescale", self.rescale, [True, False])
        check_updates(self)

    def _train(self, models: list[Subspace], targets: Targets, device: str) -> str:
        """Returns the device that it used."""
        scored, n_threads = _scored_classes(targets.classes), thread_count(self.n_threads)

        def score(rows: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
            counts = _Counts.of(targets.labels.ids[rows], predicted, len(targets.classes))
            return float(counts.f1()[scored].mean())

        epochs = self.epochs or default_epochs(len(models[0].train_rows))
        if device == "auto":
            device = faster_device(models, epochs, n_threads)
        job = models, epochs, self.batch_size, score
        with progress_bar(self.verbose, "fitting", "epochs", total=epochs) as bar:
            finished = cuda_epochs(*job) if device == "cuda" else cpu_epochs(*job, n_threads)
            for epoch, _ in enumerate(finished, 1):
                count_epoch(bar, epoch, epochs, sum(m.losses[-1] for m in models) / len(models))
        return device

    def adapted_vectors(self) -> WordVectors:
        """Gives each word as the task sees it.

        Returns
        -------
        WordVectors
            `S @ E[word]` of all the models, side by side: of size `n_models * subspace_dim`.
            Without a sub-space, they are the embeddings themselves, with any updates.
        """
        check_is_fitted(self, "predictor_")
        return self._projection.to_vectors()
