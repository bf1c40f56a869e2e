"""What the parser and the TreeLSTM share: PyTorch computes their gradients and their scores."""

from contextlib import AbstractContextManager
from typing import Any

from sklearn.base import BaseEstimator

from fastsub._threads import limit_torch_threads
from fastsub.models.optimizers import Weights
from fastsub.models.supervised.dataset import Dataset
from fastsub.models.supervised.examples import Examples
from fastsub.models.supervised.network import NetworkModel
from fastsub.text.tokenizer import Text


class TorchModel(NetworkModel, BaseEstimator):
    def _limit_threads(self) -> AbstractContextManager[Any]:
        return limit_torch_threads(self.n_threads)

    def _look_up(self, sentences: list[Text]) -> tuple[Weights, Examples]:
        """The fitted weights, with the E that these sentences' ids are rows of."""
        self._check_fitted()
        # A lexicon would take time in step with the vocabulary, even for one sentence.
        dataset = Dataset.tokenize(self.vectors_.tokenizer, sentences, [])
        rows = self.vectors_._rows_of(dataset.vocabulary)
        return self._weights | {"E": rows * self._scale}, dataset.tokens
