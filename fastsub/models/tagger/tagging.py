"""What a fitted tagger does with no need of scikit-learn."""

from collections.abc import Iterable
from operator import is_
from typing import Any

from numpy.typing import NDArray

from fastsub.inference.tagger import FoldedTagger
from fastsub.models.optimizers import Weights
from fastsub.models.params import takes_x_and_y
from fastsub.text.tokenizer import Text
from fastsub.vectors import WordVectors


class Tagging:
    """The base of a `WindowTagger`, and of a loaded tagger that has yet to become one."""

    classes_: NDArray[Any]
    vectors_: WordVectors
    n_threads: int | None
    _weights: Weights
    _scale: float
    # The network, made when first needed, and what it was made from.
    _folded: tuple[FoldedTagger, tuple[object, ...]] | None = None

    @takes_x_and_y
    def predict(self, sentences: Iterable[Text]) -> list[list[Any]]:
        """Gives each token its likeliest tag.

        Parameters
        ----------
        sentences
            As for `fit`.

        Returns
        -------
        list of lists
            For each sentence, a tag from `classes_` for each token.
        """
        return self._tag(sentences, with_tokens=False)

    def tag(self, texts: Iterable[Text]) -> list[list[tuple[str, Any]]]:
        """Cuts texts into tokens, and tags them.

        Parameters
        ----------
        texts : iterable of texts
            Each is a string or a list of tokens.

        Returns
        -------
        list of lists of (str, tag)
            Each text's tokens, as they were typed, each with its tag.
        """
        return self._tag(texts, with_tokens=True)

    def _check_fitted(self) -> None:
        """Only the estimator can be unfitted."""

    def _tag(
        self, texts: Iterable[Text], with_tokens: bool, labels: list[Any] | None = None
    ) -> list[list[Any]]:
        self._check_fitted()
        vectors, folded = self.vectors_, self._folded
        sources = vectors, vectors.tokenizer, self._weights
        if folded is None or not all(map(is_, sources, folded[1])):
            words = vectors.tokenizer, vectors._vocabulary, vectors.matrix
            network = FoldedTagger(*words, self._scale, self._weights, vectors._subwords)
            folded = self._folded = network, sources
        return folded[0].tag(texts, labels or self.classes_.tolist(), self.n_threads, with_tokens)
