"""What the classifiers of texts share: once fitted, each answers through its predictor."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fastsub._labels import ClassIndex
from fastsub.inference.predictor import Predictor
from fastsub.io.atomic import StrPath
from fastsub.metrics import _label_lists
from fastsub.models.params import takes_x_and_y
from fastsub.models.supervised.targets import check_labels, match_labels, sample_weights
from fastsub.text.tokenizer import Text


class FoldedClassifier(ClassifierMixin, BaseEstimator):
    predictor_: Predictor

    @takes_x_and_y
    def predict(self, texts: Iterable[Text]) -> Any:
        """An array with each text's class or, if the model is multi-label, a list of lists."""
        return self._predictor().predict(texts)

    @takes_x_and_y
    def predict_proba(self, texts: Iterable[Text]) -> NDArray[np.float64]:
        """A row for each text, with the probability of each of `classes_`."""
        return self._predictor().predict_proba(texts)

    def score(self, X: Iterable[Text], y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of the texts whose label, or whole list of labels, `predict` gets right.

        Labels match as in `score_classifier`, but one that the model lacks is just a miss.
        """
        if self._predictor()._head.is_multilabel:
            return self._score_lists(X, _label_lists(y) or [[own] for own in y], sample_weight)
        labels = check_labels(column_or_1d(np.asarray(y, object)).tolist())
        given = ClassIndex(self.classes_.tolist()).find(self.predict(X).tolist())
        true = match_labels(labels, self.classes_)
        return float(accuracy_score(true, given, sample_weight=sample_weight))

    def _score_lists(
        self, texts: Iterable[Text], lists: list[list[Any]], sample_weight: ArrayLike | None
    ) -> float:
        index = ClassIndex(self.classes_.tolist())
        ids = index.find(list(chain.from_iterable(lists)))
        if len(ids) and ids.max() < 0:
            raise ValueError(f"none of the labels is among {index}")
        names = (index.classes[k] if k >= 0 else None for k in ids.tolist())
        pairs = zip(lists, self.predict(texts), strict=True)
        is_right = [set(islice(names, len(own))) == set(given) for own, given in pairs]
        return float(np.average(is_right, weights=sample_weights(sample_weight, len(lists))))

    def explain(self, text: Text) -> list[tuple[str, dict[Any, float]]]:
        """Each token, with what it adds to each class. See `Predictor.explain`."""
        return self._predictor().explain(text)

    def top_words(
        self, topn: int = 10, *, limit: int | None = None
    ) -> dict[Any, list[tuple[str, float]]]:
        """The words that add most to each class. See `Predictor.top_words`."""
        return self._predictor().top_words(topn, limit=limit)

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
