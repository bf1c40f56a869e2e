"""The baseline of Astudillo et al. (2015): a linear model on the sum of a text's vectors."""

from collections.abc import Mapping
from typing import Any

from fastsub._checks import RandomState
from fastsub.models.classifier.nlse import PAPER
from fastsub.models.classifier.paper import PaperClassifier
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.supervised.updates import MapUnseen
from fastsub.vectors import WordVectors


@with_shared_entries
class LogLinearClassifier(PaperClassifier):
    """Classifies texts with `p(class | text)` proportional to `exp(Y @ pool(E[word]))`.

    It is the baseline of `NLSEClassifier`: one model, with no sub-space and no negation, that
    trains on the CPU. An unknown word is the zero vector.
    """

    subspace_dim, n_models, negators, device = 0, 1, None, "cpu"

    def __init__(
        self,
        vectors: WordVectors,
        *,
        epochs: int | None = None,
        learning_rate: float = 0.0005,
        batch_size: int = 1,
        class_weight: str | Mapping[Any, float] | None = "f1",
        pooling: str = "mean",
        fit_intercept: bool = True,
        rescale: bool = True,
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
        self.validation_fraction = validation_fraction
        self.update_embeddings = update_embeddings
        self.min_update_count = min_update_count
        self.map_unseen = map_unseen
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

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
        shared = {name: value for name, value in PAPER.items() if not hasattr(cls, name)}
        return cls(vectors, **shared | overrides)
