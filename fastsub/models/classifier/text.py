"""The classifier that needs no settings: a blend of parts that all fold into one table."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from fastsub._checks import RandomState, check_choice
from fastsub._x_and_y import takes_x_and_y
from fastsub.models.classifier.base import FoldedClassifier
from fastsub.models.classifier.blended import BlendedModel
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.supervised.targets import Validation
from fastsub.targets.kind import ClassWeight, Kind
from fastsub.targets.label_lists import LabelLists
from fastsub.text.tokenizer import Text, Tokenizer
from fastsub.vectors import WordVectors


@with_shared_entries
class TextClassifier(FoldedClassifier, BlendedModel):
    """Classifies texts in any language, from labels alone or, better, with word vectors too.

    It adds the logits of up to three parts: a linear model of word and character n-grams and, on
    the vectors, a network over windows of three words and a sub-space model. Held-out texts set
    each part's weight, drop the last two if they do not help, and calibrate the probabilities.

    If each label is a list, the model is multi-label: `predict` gives a list of labels a text, and
    `predict_proba` an independent probability a class.

    Parameters
    ----------
    multi_label : bool, default=False
        Take the numbers of a dict or a table as independent probabilities, from 0 to 1, and not as
        shares of one whole. Lists, and tables of 0 and 1 alone, are multi-label without it.

    Attributes
    ----------
    parts_ : dict of dicts
        For "ngrams" and, with vectors, "window" and "subspace": the part's "weight", which is 0 if
        it was dropped, and its "score": its macro F1 alone on the held-out texts, or else NaN.
    validation_score_ : float
        The macro F1 of the whole model on the held-out texts, or NaN if there are none. They chose
        its weights, so it is slightly flattering.
    validation_loss_ : float
        Likewise, the mean log loss.
    """

    def __init__(
        self,
        vectors: WordVectors | None = None,
        *,
        class_weight: ClassWeight = None,
        multi_label: bool = False,
        tokenizer: Tokenizer | str | None = None,
        validation_fraction: float = 0.2,
        random_state: RandomState = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vectors = vectors
        self.class_weight = class_weight
        self.multi_label = multi_label
        self.tokenizer = tokenizer
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @takes_x_and_y
    def fit(
        self,
        texts: Iterable[Text],
        labels: Any,
        sample_weight: ArrayLike | None = None,
        validation: Validation = None,
        *,
        groups: ArrayLike | None = None,
    ) -> "TextClassifier":
        """Trains from scratch.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens. They are read once. `X=` is another name for it.
        labels : array-like of shape (n_texts,) or (n_texts, n_classes)
            Strings, integers or bools, of two classes or more. For a multi-label model, a list of
            them for each text, or an array or a DataFrame with a column of 0 and 1 for each label.
            For votes or probabilities, a dict from class to number for each text, or an array or a
            DataFrame that is not all 0 and 1; each row is scaled to sum to 1. `y=` is another name
            for it.
        sample_weight : array-like of shape (n_texts,), optional
            How much each text counts beside the others. One with 0 is left out altogether.
        validation : (texts, labels), optional
            What the parts are weighed and calibrated by. No part trains on it. Any copies of
            training texts in it are ignored.
        groups : array-like of shape (n_texts,), optional
            Texts of one group, such as an author, stay in one fold. Copies of a text always do.

        Returns
        -------
        self
            The fitted classifier.
        """
        given = texts, labels, sample_weight, validation, groups
        self._fit(*given, class_weight=self.class_weight)
        return self

    def _kind(self) -> type[Kind] | None:
        check_choice("multi_label", self.multi_label, [True, False])
        return LabelLists if self.multi_label else None
