"""What the models of texts share: once fitted, each answers through its predictor."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fastsub._x_and_y import takes_x_and_y
from fastsub.inference.head import Head
from fastsub.inference.predictor import Predictor
from fastsub.inference.table import Table
from fastsub.io.atomic import StrPath
from fastsub.targets.kind import Kind
from fastsub.text.tokenizer import Text, Tokenizer


class FoldedModel(BaseEstimator):
    """What every model of texts documents alike. See `with_shared_entries`.

    Parameters
    ----------
    random_state : int, numpy Generator or RandomState, optional
        The same seed gives the same model, on any number of threads.
    n_threads : int, optional
        For training and prediction. The default is the cores that this process may use; prediction
        also keeps to any limit from `OMP_NUM_THREADS` or threadpoolctl.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    predictor_ : Predictor
        The folded model, which `save` writes.
    coverage_ : float
        The share of the training tokens that are in the vocabulary of the vectors.
    """

    predictor_: Predictor

    def _kind(self) -> type[Kind] | None:
        """What `fit` reads labels as. Without one, they show theirs."""
        return None

    @takes_x_and_y
    def predict(self, texts: Iterable[Text]) -> Any:
        """Gives each text its class, its classes if the model is multi-label, or its score.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens. They may be a column of Arrow, pandas, polars or
            `datasets`, in which a missing value is an empty text. `X=` is another name for it.

        Returns
        -------
        array of shape (n_texts,), or list of lists
            Labels from `classes_`: a list for each text if the model is multi-label. A regressor
            gives floats.
        """
        return self._predictor().predict(texts)

    def explain(self, text: Text) -> list[tuple[str, Any]]:
        """Shares a text's answer out among its tokens, exactly. `Predictor.explain` says how.

        Parameters
        ----------
        text : str or list of str
            One text, raw or as tokens.

        Returns
        -------
        list of (str, dict), or of (str, float)
            Each token, with what it adds to the logit of each class, by label, or to the score.
        """
        return self._predictor().explain(text)

    def top_words(
        self, topn: int = 10, *, limit: int | None = None
    ) -> dict[Any, list[tuple[str, float]]]:
        """Finds the words that add most to each class, as `Predictor.top_words` does.

        Parameters
        ----------
        topn : int, default=10
            The most words for a class.
        limit : int, optional
            Look at only this many of the first words, which are usually the commonest.

        Returns
        -------
        dict
            For each label, a list of (word, value in `explain([word])`), largest first. A regressor
            has the keys "high" and "low".
        """
        return self._predictor().top_words(topn, limit=limit)

    def compress(self, max_bytes: int | None = 8_000_000) -> Predictor:
        """Makes a smaller copy of the folded model, as `Predictor.compress` does.

        Parameters
        ----------
        max_bytes : int or None, default=8000000
            The size of its file. Rows are pruned only to fit it, and with `None`, not at all.

        Returns
        -------
        Predictor
            This model is left as it is.
        """
        return self._predictor().compress(max_bytes)

    def save(self, path: StrPath) -> None:
        """Saves the folded model, without the word vectors. It loads as a `Predictor`.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        self._predictor().save(path)

    def _adopt(self, tokenizer: Tokenizer, table: Table, kind: Kind) -> None:
        self.predictor_ = Predictor._from_parts(tokenizer, table, Head(kind), self.n_threads)

    def _predictor(self) -> Predictor:
        check_is_fitted(self, "predictor_")
        return self.predictor_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class FoldedClassifier(ClassifierMixin, FoldedModel):
    """Likewise, for the classifiers.

    Parameters
    ----------
    class_weight : {"f1", "balanced"}, dict or None, default=None
        With None, `predict` gives the likeliest class. The others move its choices, and never the
        probabilities: "f1" favours the mean F1 of the classes, and "balanced" their mean recall. A
        dict has weights by label, and 1 for any that it lacks.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, sorted.
    """

    @takes_x_and_y
    def predict_proba(self, texts: Iterable[Text]) -> NDArray[np.float64]:
        """Gives each text the probability of each class.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens. `X=` is another name for it.

        Returns
        -------
        float64 array of shape (n_texts, n_classes)
            The columns follow `classes_`. A row sums to 1, unless the model is multi-label.
        """
        return self._predictor().predict_proba(texts)

    @takes_x_and_y
    def predict_top(
        self, texts: Iterable[Text], k: int = 1, threshold: float = 0.0
    ) -> list[list[tuple[Any, float]]]:
        """Finds each text's likeliest classes, whatever `class_weight` is.

        Parameters
        ----------
        texts
            As for `predict`.
        k, threshold
            As for `Predictor.predict_top`.

        Returns
        -------
        list of list of (label, float)
            For each text, up to `k` classes with their probabilities, likeliest first.
        """
        return self._predictor().predict_top(texts, k, threshold)

    def score(self, X: Iterable[Text], y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Measures the accuracy of `predict`.

        Parameters
        ----------
        X : iterable of texts
            Each is a string or a list of tokens.
        y : array-like of shape (n_texts,)
            The true labels, in a form that `fit` takes. They match the classes as in
            `evaluation.score_classifier`.
        sample_weight : array-like of shape (n_texts,), optional
            How much each text counts.

        Returns
        -------
        float
            The share of the texts whose label, or whole list of labels, is right. Against votes,
            an answer is right if no other class has more.
        """
        return self._predictor().score(X, y, sample_weight)

    def _adopt(self, tokenizer: Tokenizer, table: Table, kind: Kind) -> None:
        super()._adopt(tokenizer, table, kind)
        self.classes_ = kind.classes
