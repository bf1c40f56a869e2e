"""A trained classifier, folded into a table of a few numbers a word."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite, check_choice
from fastsub._native import text as native
from fastsub._threads import openmp_thread_count, run_openmp
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container, write_container
from fastsub.text.tokenizer import (
    Text,
    Tokenizer,
    describe_tokenizer,
    pack_batches,
    restore_tokenizer,
)
from fastsub.text.vocabulary import Vocabulary

POOLINGS = ("sum", "mean")
_TEXTS_A_THREAD = 512  # fewer would not repay waking it


class Weights(NamedTuple):
    """A text's logits are `Y @ pool(sigmoid(S @ E[word] + hidden_bias)) + intercept`.

    `table` has a row for unknown words and then one for each word. A row is the word's logits, or,
    if there are more classes than hidden units, its activations.
    """

    table: NDArray[np.float32]
    S: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    Y: NDArray[np.float32]
    intercept: NDArray[np.float32]


class Predictor:
    """Classifies raw text. It comes from `fastsub.load`, or from a classifier's `predictor_`.

    Threads may share one. Set `n_threads` to limit those that a large batch uses.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        classes: NDArray[Any],
        weights: Weights,
        pooling: str,
        n_threads: int | None = None,
    ) -> None:
        check_choice("pooling", pooling, POOLINGS)
        self.tokenizer, self.classes_, self.n_threads = tokenizer, classes, n_threads
        self._vocabulary, self._weights, self._pooling = vocabulary, weights, pooling
        last_step = weights.Y if weights.table.shape[1] < len(classes) else None
        self._table = native.Table(
            vocabulary.index, weights.table, last_step, weights.intercept, pooling == "mean"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._vocabulary, self.tokenizer, self.classes_, self._weights, self._pooling
        return type(self), (*parts, self.n_threads)

    def __repr__(self) -> str:
        return f"<Predictor of {len(self.classes_)} classes, {len(self._vocabulary):,} words>"

    def predict_proba(self, texts: Iterable[Text]) -> NDArray[np.float64]:
        """A row for each text, with the probability of each of `classes_`."""
        parts = [self._probabilities(batch) for batch in pack_batches(texts, self.tokenizer)]
        return (
            parts[0] if len(parts) == 1 else np.vstack([np.empty((0, len(self.classes_))), *parts])
        )

    def predict(self, texts: Iterable[Text]) -> NDArray[Any]:
        """The likeliest class of each text."""
        batches = pack_batches(texts, self.tokenizer)
        parts = [self._probabilities(batch).argmax(axis=1) for batch in batches]
        best = parts[0] if len(parts) == 1 else np.hstack([np.empty(0, int), *parts])
        return self.classes_.take(best)

    def _probabilities(self, batch: native.Texts) -> NDArray[np.float64]:
        if len(batch) < 2 * _TEXTS_A_THREAD:
            return self._table.predict(batch, 1)
        n_threads = min(openmp_thread_count(self.n_threads), len(batch) // _TEXTS_A_THREAD)
        return run_openmp(partial(self._table.predict, batch, n_threads))

    def save(self, path: StrPath) -> None:
        params = {
            "classes": self.classes_.tolist(),
            "pooling": self._pooling,
            "tokenizer": describe_tokenizer(self.tokenizer),
            "hash_version": native.HASH_VERSION,
        }
        arrays = self._weights._asdict() | self._vocabulary.to_arrays(with_slots=True)
        write_container(path, "classifier", params, arrays)

    @classmethod
    def _from_container(cls, container: Container) -> "Predictor":
        """Reads everything and maps nothing, so that a server survives its file being replaced."""
        vocabulary, classes = (
            Vocabulary.from_container(container),
            np.array(container.params["classes"]),
        )
        if classes.ndim != 1 or len(classes) < 2:
            raise ValueError("its classes are damaged")
        S = container.read("S", np.float32, None, None)
        weights = Weights(
            container.read("table", np.float32, len(vocabulary) + 1, min(len(S), len(classes))),
            S,
            container.read("hidden_bias", np.float32, len(S)),
            container.read("Y", np.float32, len(classes), len(S)),
            container.read("intercept", np.float32, len(classes)),
        )
        if not all(map(all_finite, weights)):
            raise ValueError("its weights are damaged")
        tokenizer = restore_tokenizer(container.params["tokenizer"])
        return cls(vocabulary, tokenizer, classes, weights, container.params["pooling"])
