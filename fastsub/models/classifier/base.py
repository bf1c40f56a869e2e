"""What the two classifiers of texts share: everything but their parameters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import check_is_fitted

from fastsub._checks import check_choice, check_integer, check_number, check_share, draw_seed
from fastsub._progress import count_epoch, progress_bar
from fastsub._threads import thread_count
from fastsub.io.atomic import StrPath
from fastsub.kernels.arrays import TrainingSet
from fastsub.metrics import _mean_f1
from fastsub.models.classifier.classes import (
    CLASS_WEIGHTS,
    check_examples,
    example_weights,
    scored_classes,
    stratified_split,
)
from fastsub.models.classifier.folding import Projection, fold
from fastsub.models.classifier.subspace import Subspace
from fastsub.models.classifier.training import (
    choose_device,
    cpu_epochs,
    cuda_epochs,
    default_epochs,
)
from fastsub.models.params import check_pair, check_vectors
from fastsub.models.supervised.conditioning import choose_scales, no_scales, typical_norm
from fastsub.models.supervised.examples import measure_coverage
from fastsub.models.supervised.labels import class_ids, find_classes
from fastsub.models.supervised.lexicon import Lexicon
from fastsub.models.supervised.updates import check_updates, new_mapper
from fastsub.predictor import POOLINGS, Predictor
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors

SWEPT = ("subspace_dim", "learning_rate", "random_state")

Self = TypeVar("Self", bound="TextClassifier")


class TextClassifier(ClassifierMixin, BaseEstimator):
    predictor_: Predictor
    _projection: Projection

    def fit(
        self: Self,
        texts: Iterable[Text],
        labels: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        validation: tuple[Iterable[Text], ArrayLike] | None = None,
    ) -> Self:
        """Trains on strings or token lists. `validation` is (texts, labels) to choose epochs by."""
        self._fit_variants([self], texts, labels, sample_weight, validation)
        return self

    def sweep(
        self: Self,
        texts: Iterable[Text],
        labels: ArrayLike,
        grid: Mapping[str, Sequence[Any]],
        sample_weight: ArrayLike | None = None,
        *,
        validation: tuple[Iterable[Text], ArrayLike] | None = None,
    ) -> list[Self]:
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
        variants: Sequence["TextClassifier"],
        texts: Iterable[Text],
        labels: ArrayLike,
        sample_weight: ArrayLike | None,
        validation: tuple[Iterable[Text], ArrayLike] | None,
    ) -> None:
        """The variants differ from this classifier in the parameters of a sweep only."""
        for variant in variants:
            variant._check_params()
        n_hidden = max(variant.subspace_dim for variant in variants)
        device = choose_device(self.device, self.vectors.dim, n_hidden, self.update_embeddings)
        texts, labels = check_examples(texts, labels)
        classes = find_classes(labels)
        held_texts, held_labels = (
            ([], labels[:0]) if validation is None else check_examples(*check_pair(validation))
        )
        targets = np.concatenate([class_ids(labels, classes), class_ids(held_labels, classes)])
        updates = self.update_embeddings, self.min_update_count
        lexicon, examples = Lexicon.encode(self.vectors, texts, held_texts, *updates, self.negators)
        ids = examples.ids[: examples.offsets[len(texts)]]
        has_vector = lexicon.has_vector(ids)
        coverage = measure_coverage(texts, has_vector, self.vectors.tokenizer, stacklevel=4)

        weights, scales = (
            example_weights(labels, self.class_weight, sample_weight),
            no_scales(examples),
        )
        if self.rescale:
            norm = typical_norm(lexicon.rows, ids[has_vector])
            weights, scales = weights / weights.mean(), choose_scales(examples, norm, self.pooling)
        weights = scales.steps * np.append(weights, np.ones(len(held_texts)))
        divisors = np.maximum(examples.lengths, 1) ** (self.pooling == "mean")
        pool_scales = (scales.pool / divisors).astype(np.float32)
        messages = examples.ids, examples.offsets, targets, weights.astype(np.float32), pool_scales
        E = lexicon.rows * np.float32(scales.embedding)
        data = TrainingSet(E, *messages, self.fit_intercept, lexicon.first_trained)
        ensembles = [variant._start(data, len(texts), len(classes)) for variant in variants]
        self._train([model for models in ensembles for model in models], targets, classes, device)
        for variant, models in zip(variants, ensembles, strict=True):
            mapper = new_mapper(variant) if self.map_unseen else None
            variant._projection, folded = fold(models, lexicon, scales, mapper)
            words = lexicon.vocabulary, self.vectors.tokenizer
            variant.predictor_ = Predictor._from_parts(
                *words, classes, folded, self.pooling, self.n_threads
            )
            variant.classes_, variant.coverage_, variant.device_ = classes, coverage, device
            variant.loss_ = np.mean([model.losses for model in models], axis=0).tolist()
            variant.validation_scores_ = np.mean([m.scores for m in models], axis=0).tolist()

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
        if not isinstance(self.class_weight, Mapping):
            check_choice("class_weight, unless it is a dict,", self.class_weight, CLASS_WEIGHTS)
        check_choice("pooling", self.pooling, POOLINGS)
        check_choice("fit_intercept", self.fit_intercept, [True, False])
        check_choice("rescale", self.rescale, [True, False])
        check_updates(self)

    def _train(
        self, models: list[Subspace], targets: NDArray[np.int32], classes: NDArray[Any], device: str
    ) -> None:
        scored, n_threads = scored_classes(classes), thread_count(self.n_threads)

        def score(rows: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
            return _mean_f1(targets[rows], predicted, scored)

        epochs = self.epochs or default_epochs(len(models[0].train_rows))
        job = models, epochs, self.batch_size, score
        with progress_bar(self.verbose, "fitting", "epochs", total=epochs) as bar:
            finished = cuda_epochs(*job) if device == "cuda" else cpu_epochs(*job, n_threads)
            for epoch, _ in enumerate(finished, 1):
                count_epoch(bar, epoch, epochs, sum(m.losses[-1] for m in models) / len(models))

    def predict(self, texts: Iterable[Text]) -> NDArray[Any]:
        """The likeliest class of each text."""
        return self._predictor().predict(texts)

    def predict_proba(self, texts: Iterable[Text]) -> NDArray[np.float64]:
        """A row for each text, with the probability of each of `classes_`."""
        return self._predictor().predict_proba(texts)

    def explain(self, text: Text) -> list[tuple[str, dict[Any, float]]]:
        """Each token, with what it adds to each class. See `Predictor.explain`."""
        return self._predictor().explain(text)

    def top_words(
        self, topn: int = 10, *, limit: int | None = None
    ) -> dict[Any, list[tuple[str, float]]]:
        """The words that add most to each class. See `Predictor.top_words`."""
        return self._predictor().top_words(topn, limit=limit)

    def adapted_vectors(self) -> WordVectors:
        """Each word as the task sees it: `S @ E[word]` of all the models, side by side.

        Without a sub-space, they are the embeddings themselves, with any updates.
        """
        check_is_fitted(self, "predictor_")
        return self._projection.to_vectors()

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
