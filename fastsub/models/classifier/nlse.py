"""The non-linear sub-space embedding classifier of Astudillo et al. (2015)."""

from collections.abc import Mapping
from typing import Any

from fastsub._checks import RandomState, check_integer
from fastsub._limits import MAX_MODELS, MAX_UNITS
from fastsub.models.classifier.paper import PaperClassifier
from fastsub.models.supervised.negation import Negators
from fastsub.models.supervised.updates import MapUnseen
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
    "validation_fraction": 0.2,
    "update_embeddings": "none",
    "min_update_count": 1,
    "map_unseen": False,
}


class NLSEClassifier(PaperClassifier):
    """Classifies texts through a small learned sub-space of fixed word vectors.

    `p(class | text)` is proportional to `exp(Y @ pool(sigmoid(S @ E[word])))`. Only S and Y are
    learned, so a few thousand labels are enough. An unknown word is the zero vector.

    Parameters
    ----------
    vectors : the `WordVectors`. Texts are cut with their tokenizer.
    subspace_dim : the rows of S.
    n_models : models to train, each on its own split. Their logits are averaged, which costs
        nothing at prediction.
    epochs : passes over the texts. `None` is 12, or up to 40 if the texts are few. Each model keeps
        its best epoch by held-out F1: the mean over the classes, but for a neutral one beside
        "positive" and "negative".
    learning_rate : of plain stochastic gradient descent.
    batch_size : texts whose mean gradient makes one step.
    class_weight : "f1" for weights that favour that score, "balanced", `None`, or a weight for each
        label.
    negators : "english", a list of words, or `None`. The four words after one of them, or those up
        to a punctuation mark, go through a second S.
    pooling : "mean" or "sum" over a text's words.
    fit_intercept : give the hidden units and the classes a bias each.
    rescale : adapt the steps to the size of the vectors and the weights, and the texts' length.
    validation_fraction : the share of each class that is held out, unless `fit` is given a
        validation set. A class always keeps one text to train on. With 0, the last epoch is kept.
    update_embeddings : "none", "all", or "oov" for the training words that have no vector. Each
        model trains a copy, never `vectors`. On the CPU only.
    min_update_count : how often a word must occur in the training data to have its vector updated.
    map_unseen : `True`, or a mapper, moves the words that training missed as it moved the others.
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
        epochs: int | None = None,
        learning_rate: float = 0.015,
        batch_size: int = 1,
        class_weight: str | Mapping[Any, float] | None = "f1",
        negators: Negators = "english",
        pooling: str = "mean",
        fit_intercept: bool = True,
        rescale: bool = True,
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
        self.validation_fraction = validation_fraction
        self.update_embeddings = update_embeddings
        self.min_update_count = min_update_count
        self.map_unseen = map_unseen
        self.device = device
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @classmethod
    def paper(cls, vectors: WordVectors, **overrides: Any) -> "NLSEClassifier":
        """The published recipe, which no release changes. It suits short texts only."""
        return cls(vectors, **{**PAPER, **overrides})

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("subspace_dim", self.subspace_dim, 1, MAX_UNITS)
        check_integer("n_models", self.n_models, 1, MAX_MODELS)
