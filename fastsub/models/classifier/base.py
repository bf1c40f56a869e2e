"""What the classifiers of texts share: once fitted, each answers through its predictor."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fastsub.inference.predictor import Predictor
from fastsub.io.atomic import StrPath
from fastsub.text.tokenizer import Text


class FoldedClassifier(ClassifierMixin, BaseEstimator):
    predictor_: Predictor

    def predict(self, texts: Iterable[Text]) -> Any:
        """An array with each text's class or, if the model is multi-label, a list of lists."""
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
