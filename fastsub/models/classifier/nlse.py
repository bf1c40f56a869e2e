"""The non-linear sub-space embedding classifier of Astudillo et al. (2015)."""

from typing import Any

from fastsub._checks import RandomState, check_integer
from fastsub._limits import MAX_MODELS, MAX_UNITS
from fastsub.models.classifier.paper import PaperClassifier
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.supervised.negation import Negators
from fastsub.models.supervised.updates import MapUnseen
from fastsub.targets.kind import ClassWeight
from fastsub.vectors import WordVectors

# Section 5.1 of the paper. Every setting is spelled out, because the defaults may change.
PAPER: dict[str, Any] = {
    "subspace_dim": 10,
    "n_models": 1,
    "epochs": 8,
    "learning_rate": 0.01,
    "batch_size": 1,
    "class_weight": None,
    "negators": None,
    "pooling": "sum",
    "fit_intercept": False,
    "rescale": False,
    "calibrate": False,
    "epoch_score": "minority_f1",
    "validation_fraction": 0.2,
    "update_embeddings": "none",
    "min_update_count": 1,
    "map_unseen": False,
}


@with_shared_entries
class NLSEClassifier(PaperClassifier):
    """Classifies texts through a small learned sub-space of fixed word vectors.

    `p(class | text)` is proportional to `exp(Y @ pool(sigmoid(S @ E[word])))`. Only S and Y are
    learned, so a few thousand labels are enough. An unknown word is the zero vector.

    Parameters
    ----------
    subspace_dim : int, default=10
        The rows of S.
    n_models : int, default=5
        The models to train, each without another fold. Their logits are averaged, at no cost
        to prediction.
    negators : "english", list of str or None, default="english"
        The four words after one of them, or those up to a punctuation mark, go through a second S.
    device : {"cpu", "cuda", "auto"}, default="cpu"
        Where it trains. "auto" is the GPU if there is one that can take the job.
    """

    def __init__(
        self,
        vectors: WordVectors,
        *,
        subspace_dim: int = 10,
        n_models: int = 5,
        epochs: int | None = None,
        learning_rate: float = 0.015,
        batch_size: int = 1,
        class_weight: ClassWeight = None,
        negators: Negators = "english",
        pooling: str = "mean",
        fit_intercept: bool = True,
        rescale: bool = True,
        calibrate: bool = True,
        epoch_score: str = "macro_f1",
        validation_fraction: float = 0.2,
        update_embeddings: str = "none",
        min_update_count: int = 1,
        map_unseen: MapUnseen = False,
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
        self.negators = negators
        self.pooling = pooling
        self.fit_intercept = fit_intercept
        self.rescale = rescale
        self.calibrate = calibrate
        self.epoch_score = epoch_score
        self.validation_fraction = validation_fraction
        self.update_embeddings = update_embeddings
        self.min_update_count = min_update_count
        self.map_unseen = map_unseen
        self.device = device
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def _n_models(self) -> int:
        return self.n_models

    @classmethod
    def paper(cls, vectors: WordVectors, **overrides: Any) -> "NLSEClassifier":
        """Makes a classifier with the published recipe, which no release changes.

        It suits short texts only.

        Parameters
        ----------
        vectors : WordVectors
            As for the class.
        **overrides : dict
            Any other parameters of the class, in place of the recipe's.

        Returns
        -------
        NLSEClassifier
            Not yet fitted.
        """
        return cls(vectors, **{**PAPER, **overrides})

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("subspace_dim", self.subspace_dim, 1, MAX_UNITS)
        check_integer("n_models", self.n_models, 1, MAX_MODELS)
