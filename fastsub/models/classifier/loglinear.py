"""The baseline of Astudillo et al. (2015): a linear model on the sum of a text's vectors."""

from inspect import signature
from typing import Any

from fastsub._checks import RandomState
from fastsub.models.classifier.nlse import PAPER
from fastsub.models.classifier.paper import PaperClassifier
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.supervised.updates import MapUnseen
from fastsub.targets.kind import ClassWeight
from fastsub.vectors import WordVectors


@with_shared_entries
class LogLinearClassifier(PaperClassifier):
    """Classifies texts with `p(class | text)` proportional to `exp(Y @ pool(E[word]))`.

    It is the baseline of `NLSEClassifier`: it has no sub-space and no negation, and trains on the
    CPU. An unknown word is the zero vector. To calibrate, it averages five models that each hold
    out another fold, unless they would update the embeddings.
    """

    subspace_dim, negators, device = 0, None, "cpu"

    def __init__(
        self,
        vectors: WordVectors,
        *,
        epochs: int | None = None,
        learning_rate: float = 0.0005,
        batch_size: int = 1,
        class_weight: ClassWeight = None,
        pooling: str = "mean",
        fit_intercept: bool = True,
        rescale: bool = True,
        calibrate: bool = True,
        epoch_score: str = "macro_f1",
        validation_fraction: float = 0.2,
        update_embeddings: str = "none",
        min_update_count: int = 1,
        map_unseen: MapUnseen = False,
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vectors = vectors
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.class_weight = class_weight
        self.pooling = pooling
        self.fit_intercept = fit_intercept
        self.rescale = rescale
        self.calibrate = calibrate
        self.epoch_score = epoch_score
        self.validation_fraction = validation_fraction
        self.update_embeddings = update_embeddings
        self.min_update_count = min_update_count
        self.map_unseen = map_unseen
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def _n_models(self) -> int:
        return 5 if self.calibrate and self.update_embeddings == "none" else 1

    @classmethod
    def paper(cls, vectors: WordVectors, **overrides: Any) -> "LogLinearClassifier":
        """Makes the baseline with the published recipe, which no release changes.

        Parameters
        ----------
        vectors : WordVectors
            As for the class.
        **overrides : dict
            Any other parameters of the class, in place of the recipe's.

        Returns
        -------
        LogLinearClassifier
            Not yet fitted.
        """
        shared = {name: value for name, value in PAPER.items() if name in signature(cls).parameters}
        return cls(vectors, **shared | overrides)
