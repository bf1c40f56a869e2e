"""What the paper's two classifiers share: everything but their parameters."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from fastsub._checks import check_choice, check_integer, check_number, check_share, draw_seed
from fastsub._progress import count_epoch, progress_bar
from fastsub._threads import thread_count
from fastsub._x_and_y import takes_x_and_y
from fastsub.inference.table import Table
from fastsub.kernels.arrays import TrainingSet
from fastsub.models.classifier.base import FoldedClassifier
from fastsub.models.classifier.blend import HeldOut, Judged
from fastsub.models.classifier.device import available_device, check_device
from fastsub.models.classifier.folding import Projection, fold
from fastsub.models.classifier.subspace import Subspace, training_set
from fastsub.models.classifier.task import Task
from fastsub.models.classifier.training import cpu_epochs, cuda_epochs, default_epochs
from fastsub.models.params import check_vectors
from fastsub.models.supervised.conditioning import Scales, choose_scales, no_scales
from fastsub.models.supervised.coverage import check_some_vector, measure_coverage
from fastsub.models.supervised.dataset import Indices
from fastsub.models.supervised.examples import Examples
from fastsub.models.supervised.lexicon import Lexicon
from fastsub.models.supervised.targets import Validation
from fastsub.models.supervised.updates import check_updates, new_mapper
from fastsub.targets.counts import Counts
from fastsub.targets.weights import check_class_weight
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors

SWEPT = ("subspace_dim", "learning_rate", "random_state")

Self = TypeVar("Self", bound="PaperClassifier")


class PaperClassifier(FoldedClassifier):
    """Trains the paper's models. `with_shared_entries` copies these entries to them.

    Parameters
    ----------
    vectors : WordVectors
        The embeddings E. Texts are cut with their tokenizer.
    epochs : int, optional
        Passes over the texts. The default is 12, or up to 40 if the texts are few. A model keeps
        its best epoch by `epoch_score`.
    learning_rate : float, default=...
        Of plain stochastic gradient descent.
    batch_size : int, default=1
        The texts whose mean gradient makes one step. Raise `learning_rate` with it.
    pooling : {"mean", "sum"}, default="mean"
        Over a text's words.
    fit_intercept : bool, default=True
        Give each class, and any hidden unit, a bias.
    rescale : bool, default=True
        Adapt the steps to the size of the vectors and of the weights, and to the texts' length.
    calibrate : bool, default=True
        Train with more weight on rare classes, and then fit the probabilities to the held-out
        texts, as `TextClassifier` does. Without it, they are the softmax of the model as trained.
    epoch_score : {"macro_f1", "minority_f1"}, default="macro_f1"
        The mean F1 of the classes on the held-out texts. Of three classes or more, "minority_f1"
        leaves out the commonest, as the paper's score leaves out SemEval's neutral tweets.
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
        groups: ArrayLike | None = None,
    ) -> Self:
        """Trains from scratch. It warns if under 90% of the tokens have a vector.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens. They are read once. `X=` is another name for it.
        labels : array-like of shape (n_texts,) or (n_texts, n_classes)
            Strings, integers or bools, of two classes or more; or votes or probabilities, as
            `TextClassifier.fit` takes them. `y=` is another name for it.
        sample_weight : array-like of shape (n_texts,), optional
            Multiplies each text's loss. One with 0 is left out altogether.
        validation : (texts, labels), optional
            What the epochs are chosen by, in place of `validation_fraction` of the texts. Any
            copies of training texts in it are ignored.
        groups : array-like of shape (n_texts,), optional
            Texts of one group, such as an author, are held out together. Copies always are.

        Returns
        -------
        self
            The fitted classifier.

        Raises
        ------
        ValueError
            If no word of the texts has a vector.
        """
        self._fit_variants([self], texts, labels, sample_weight, validation, groups)
        return self

    def sweep(
        self: Self,
        texts: Iterable[Text],
        labels: ArrayLike,
        grid: Mapping[str, Sequence[Any]],
        sample_weight: ArrayLike | None = None,
        *,
        validation: Validation = None,
        groups: ArrayLike | None = None,
    ) -> list[Self]:
        """Fits a copy for each point of a grid. On a GPU, all train in one launch.

        Parameters
        ----------
        texts, labels, sample_weight, validation, groups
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
        self._fit_variants(variants, texts, labels, sample_weight, validation, groups)
        return variants

    def _fit_variants(self, variants: Sequence["PaperClassifier"], *given: Any) -> None:
        """They differ from this classifier in a sweep's parameters. `given` is what `fit` was."""
        for variant in variants:
            variant._check_params()
        n_hidden = max(variant.subspace_dim for variant in variants)
        device = check_device(self.device, self.vectors.dim, n_hidden, self.update_embeddings)
        vectors = self.vectors._for_tokenizer()
        task = Task.of(*given, tokenizer=vectors.tokenizer)
        if task.kind.link.has_sigmoids:
            raise ValueError("expected a label for each text; only TextClassifier takes lists")
        check_class_weight(self.class_weight, task.kind.classes)
        updates = self.update_embeddings, self.min_update_count
        lexicon, examples = Lexicon.encode(vectors, task.dataset, *updates, self.negators)
        check_some_vector(task.dataset, lexicon)
        coverage = measure_coverage(task.dataset, vectors)
        scales, data = self._weigh(task, lexicon, examples)
        ensembles = [variant._start(task, data) for variant in variants]
        device = self._train([m for models in ensembles for m in models], task, device)
        for variant, models in zip(variants, ensembles, strict=True):
            variant._finish(task, models, lexicon, scales)
            variant.coverage_, variant.device_ = coverage, device

    def _weigh(
        self, task: Task, lexicon: Lexicon, examples: Examples
    ) -> tuple[Scales, TrainingSet]:
        weights = task.balanced_weights if self.calibrate else task.weights
        if self.rescale:
            norm = lexicon.typical_norm(examples, task.dataset.n_training)
            factor = 1 / weights[task.training].mean(dtype=float)
            scales = choose_scales(examples, norm, self.pooling)
        else:
            factor, scales = task.median_weight, no_scales(examples)
        labelled = lexicon, examples, task, factor * weights
        return scales, training_set(*labelled, scales, self.pooling, self.fit_intercept)

    def _start(self, task: Task, data: TrainingSet) -> list[Subspace]:
        """The models hold out one fold after another, so that together they train on every text."""
        models, shape = [], (data, self.subspace_dim, task.n_outputs)
        folds: list[Indices] = []
        for rng in np.random.default_rng(draw_seed(self.random_state)).spawn(self._n_models):
            training, held = task.training, task.validation
            if self.validation_fraction and not len(held):
                drawn = task.folds(self.validation_fraction, len(training), rng)
                folds = folds or list(islice(drawn, self._n_models))
                training = np.delete(training, held := folds.pop(0))
            models.append(Subspace.start(*shape, (training, held), self.learning_rate, rng))
        return models

    def _finish(self, task: Task, models: list[Subspace], lexicon: Lexicon, scales: Scales) -> None:
        mapper = new_mapper(self) if self.map_unseen else None
        best, order = [model.centred_best() for model in models], task.kind.classes.argsort()
        self._projection, table = fold(best, lexicon, scales, self.pooling, mapper)
        with threadpool_limits(1, "blas"):  # so that no thread count changes the last bits
            held = _held_out(task, models if self.calibrate else [], table)
            blend = held.best_blend()
            kind, _ = held.decide(blend, self.class_weight)
        if self.calibrate:
            table = held.table(blend, [table], order)
        else:
            block = table.blocks[0].scaled(np.ones(len(order), np.float32), order)
            table = Table([block], table.intercept[order])
        self._adopt(self.vectors.tokenizer, table, kind.reordered(order))
        self.loss_ = np.mean([model.losses for model in models], axis=0).tolist()
        scores = [model.scores for model in models if model.scores]
        self.validation_scores_ = np.mean(scores, axis=0).tolist() if scores else []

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
        check_choice("calibrate", self.calibrate, [True, False])
        check_choice("epoch_score", self.epoch_score, ["macro_f1", "minority_f1"])
        check_updates(self)

    def _train(self, models: list[Subspace], task: Task, device: str) -> str:
        """Returns the device that it used."""
        labels, n_classes = task.targets.heaviest(), task.n_outputs
        is_scored = np.ones(n_classes, bool)
        if self.epoch_score == "minority_f1" and n_classes > 2:
            is_scored[np.bincount(labels[task.training]).argmax()] = False

        def score(rows: Indices, predicted: Indices) -> float:
            counts = np.array(Counts.of(labels[rows], predicted, n_classes))
            return Counts(*counts[:, is_scored]).macro_f1(0)

        share = 1 if len(task.validation) else 1 - self.validation_fraction
        epochs = self.epochs or default_epochs(math.ceil(share * task.dataset.n_training))
        n_threads = thread_count(self.n_threads)
        if device == "auto":
            device = available_device(models)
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


def _held_out(task: Task, models: list[Subspace], table: Table) -> HeldOut:
    """Each model judges the texts that it held out, and their mean is taken to do as well."""
    rows, logits = [task.training[:0]], [np.empty((0, task.n_outputs), np.float32)]
    for model in models:
        rows.append(model.rng.permutation(model.held_rows)[: 1 + task.most_judged // len(models)])
        logits.append(model.best_logits(rows[-1]))
    judged, rule = np.concatenate(rows), task.evidence_rule(by_share=False)
    evidence = task.dataset.evidence(table.blocks[0].features, judged, rule)
    return HeldOut(task, judged, [Judged(np.vstack(logits), evidence, 1.0)], rule)
