"""The regressor: the classifier's parts, trained on the shares of a few knots."""

from collections.abc import Iterable

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import column_or_1d

from fastsub._checks import RandomState
from fastsub._x_and_y import takes_x_and_y
from fastsub.models.classifier.blended import BlendedModel
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.supervised.targets import Validation
from fastsub.targets.scores import Scores
from fastsub.text.tokenizer import Text, Tokenizer
from fastsub.vectors import WordVectors


@with_shared_entries
class TextRegressor(RegressorMixin, BlendedModel):
    """Gives each text a number, such as a rating, or the score that a slower model would give it.

    It has the parts of `TextClassifier`, and predicts as fast. They give probabilities to a few
    knots across the range of the training scores, and the answer is the knots' mean. So it never
    leaves that range, and the scores may have any unit.

    Attributes
    ----------
    parts_ : dict of dicts
        For "ngrams" and, with vectors, "window" and "subspace": the part's "weight", which is 0 if
        it was dropped, and its "score": Pearson's r of it alone on the held-out texts, or else NaN.
    validation_score_ : float
        Pearson's r of the whole model on the held-out texts, or NaN if there are none. They chose
        its weights, so it is slightly flattering.
    validation_loss_ : float
        Likewise, the mean log loss of the knots' probabilities.
    """

    def __init__(
        self,
        vectors: WordVectors | None = None,
        *,
        tokenizer: Tokenizer | str | None = None,
        validation_fraction: float = 0.2,
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vectors = vectors
        self.tokenizer = tokenizer
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @takes_x_and_y
    def fit(
        self,
        texts: Iterable[Text],
        scores: ArrayLike,
        sample_weight: ArrayLike | None = None,
        validation: Validation = None,
        *,
        groups: ArrayLike | None = None,
    ) -> "TextRegressor":
        """Trains from scratch.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens. They are read once. `X=` is another name for it.
        scores : array-like of shape (n_texts,)
            Finite numbers, not all the same. `y=` is another name for it.
        sample_weight : array-like of shape (n_texts,), optional
            How much each text counts beside the others. One with 0 is left out altogether.
        validation : (texts, scores), optional
            What the parts are weighed and calibrated by. No part trains on it. Any copies of
            training texts in it are ignored.
        groups : array-like of shape (n_texts,), optional
            Texts of one group, such as an author, stay in one fold. Copies of a text always do.

        Returns
        -------
        self
            The fitted regressor.
        """
        if getattr(scores, "shape", ())[1:] == (1,):
            scores = column_or_1d(scores, warn=True)
        self._fit(texts, scores, sample_weight, validation, groups)
        return self

    def score(
        self, X: Iterable[Text], y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Measures the R² of `predict`.

        Parameters
        ----------
        X, y, sample_weight
            As for `Predictor.score`.

        Returns
        -------
        float
            1 if every answer is exact, and 0 if they are no better than the mean of `y`.
        """
        return self._predictor().score(X, y, sample_weight)

    def _kind(self) -> type[Scores]:
        return Scores
