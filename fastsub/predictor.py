"""A trained classifier, folded into a table of a few numbers a word."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import all_finite, check_choice, check_integer, check_label_lengths
from fastsub._limits import MAX_CLASSES
from fastsub._native import text as native
from fastsub._threads import openmp_thread_count, run_openmp
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container, write_container
from fastsub.text.tokenizer import (
    BATCH_SIZE,
    Text,
    Tokenizer,
    describe_tokenizer,
    iterate_texts,
    pack_batches,
    restore_tokenizer,
)
from fastsub.text.vocabulary import Vocabulary

POOLINGS = ("sum", "mean")
_PROBABILITIES_AT_ONCE = 1 << 23
_TEXTS_A_THREAD = 512  # fewer would not repay waking it


class Weights(NamedTuple):
    """A text's logits are `Y @ pool(sigmoid(S @ E[word] + hidden_bias)) + intercept`.

    If S has no rows, they are `Y @ pool(E[word]) + intercept`.

    `table` has a row for unknown words and then one for each word. A row is the word's logits, or,
    if there are more classes than hidden units, its activations.

    With negation, `table` goes on with a row for each word as it is when negated, and S has a
    second half of columns, for those words.
    """

    table: NDArray[np.float32]
    S: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    Y: NDArray[np.float32]
    intercept: NDArray[np.float32]
    scopes: NDArray[np.uint8] | None  # the tokens that each word negates


class Predictor:
    """Classifies raw text. It comes from `fastsub.load`, or from a classifier's `predictor_`.

    Threads may share one. Set `n_threads` to limit those that a large batch uses.
    """

    classes_: NDArray[Any]
    tokenizer: Tokenizer
    n_threads: int | None
    _vocabulary: Vocabulary
    _weights: Weights
    _pooling: str
    _table: native.Table
    _batch_size: int

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("a Predictor comes from fastsub.load(path), or a classifier's predictor_")

    @classmethod
    def _from_parts(
        cls,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        classes: NDArray[Any],
        weights: Weights,
        pooling: str,
        n_threads: int | None = None,
    ) -> "Predictor":
        self = cls.__new__(cls)
        check_choice("pooling", pooling, POOLINGS)
        self.tokenizer, self.classes_, self.n_threads = tokenizer, classes, n_threads
        self._vocabulary, self._weights, self._pooling = vocabulary, weights, pooling
        last_step = weights.Y if weights.table.shape[1] < len(classes) else None
        arrays = weights.scopes, weights.table, last_step, weights.intercept
        self._table = native.Table(vocabulary.index, *arrays, pooling == "mean")
        self._batch_size = min(BATCH_SIZE, _PROBABILITIES_AT_ONCE // len(classes))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._vocabulary, self.tokenizer, self.classes_, self._weights, self._pooling
        return type(self)._from_parts, (*parts, self.n_threads)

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
        if type(texts) is list and len(texts) < _TEXTS_A_THREAD:  # batching would double its time
            rows = self._table.predict(native.Texts(texts, self.tokenizer._rules), 1)
            labels: NDArray[Any] = self.classes_.take(rows.argmax(1))
            return labels
        return self.classes_.take(self._best_classes(texts))

    def _best_classes(self, texts: Iterable[Text]) -> NDArray[np.int64]:
        batches = pack_batches(texts, self.tokenizer, self._batch_size)
        parts = [self._probabilities(batch).argmax(axis=1) for batch in batches]
        return parts[0] if len(parts) == 1 else np.hstack([np.empty(0, int), *parts])

    def predict_stream(
        self, texts: Iterable[Text], *, batch_size: int = BATCH_SIZE
    ) -> Iterator[tuple[Any, NDArray[np.float64]]]:
        """Yields each text's class and probabilities, for any number of texts in constant memory.

        It reads up to `batch_size` texts before it answers, so pass 1 if they arrive slowly.
        """
        size = min(check_integer("batch_size", batch_size, 1), self._batch_size)
        for batch in pack_batches(texts, self.tokenizer, size):
            rows = self._probabilities(batch)
            yield from zip(self.classes_.take(rows.argmax(axis=1)).tolist(), rows, strict=True)

    def encode(self, texts: Iterable[Text]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The ids and offsets that `fastsub.cuda.predict` takes."""
        batch = native.Texts(iterate_texts(texts), self.tokenizer._rules)
        return self._vocabulary.index.encode(batch, self._weights.scopes)

    @property
    def intercept_(self) -> NDArray[np.float32]:
        """The logits of an empty text."""
        return self._weights.intercept.copy()

    def explain(self, text: Text) -> list[tuple[str, dict[Any, float]]]:
        """Each token, with what it adds to the logit of each class, less the mean over classes.

        It is exact: the softmax of their sum and `intercept_` is the text's `predict_proba`.
        """
        ids, _ = self.encode([text])
        logits = self._weights.table[ids + 1].astype(float)
        if logits.shape[1] < len(self.classes_):
            logits = logits @ self._weights.Y.T
        logits -= logits.mean(axis=1, keepdims=True)
        logits /= len(ids) if self._pooling == "mean" else 1
        classes = self.classes_.tolist()
        return [
            (token, dict(zip(classes, row, strict=True)))
            for token, row in zip(self.tokenizer(text), logits.tolist(), strict=True)
        ]

    def top_words(
        self, topn: int = 10, *, limit: int | None = None
    ) -> dict[Any, list[tuple[str, float]]]:
        """For each class, the words that add most to it, each with its value in `explain([word])`.

        `limit` looks at the first words only, which in most vectors are the commonest.
        """
        check_integer("topn", topn, 1)
        n_words = None if limit is None else check_integer("limit", limit, 1)
        table = self._weights.table[1 : 1 + len(self._vocabulary)][:n_words]
        Y, found = self._weights.Y, {}
        has_logits = table.shape[1] == len(Y)
        means = table.mean(axis=1) if has_logits else table @ Y.mean(axis=0)
        for k, label in enumerate(self.classes_.tolist()):
            values = (table[:, k] if has_logits else table @ Y[k]) - means
            best = np.argsort(-values, kind="stable")[:topn]
            found[label] = [(self._vocabulary[i], float(values[i])) for i in best]
        return found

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
        arrays = {name: a for name, a in self._weights._asdict().items() if a is not None}
        arrays |= self._vocabulary.to_arrays(with_slots=True)
        write_container(path, "classifier", params, arrays)

    @classmethod
    def _from_container(cls, container: Container) -> "Predictor":
        """Reads everything and maps nothing, so that a server survives its file being replaced."""
        vocabulary = Vocabulary.from_container(container)
        classes = restore_classes(container.params["classes"])
        S = container.read("S", np.float32, None, None)
        width, n_words, negates = len(S) or S.shape[1], len(vocabulary), "scopes" in container
        numbers = (
            container.read(
                "table", np.float32, 1 + (1 + negates) * n_words, min(width, len(classes))
            ),
            S,
            container.read("hidden_bias", np.float32, len(S)),
            container.read("Y", np.float32, len(classes), width),
            container.read("intercept", np.float32, len(classes)),
        )
        if not all(map(all_finite, numbers)):
            raise ValueError("its weights are damaged")
        weights = Weights(
            *numbers, container.read("scopes", np.uint8, n_words) if negates else None
        )
        tokenizer = restore_tokenizer(container.params["tokenizer"])
        return cls._from_parts(vocabulary, tokenizer, classes, weights, container.params["pooling"])


def restore_classes(saved: Any) -> NDArray[Any]:
    kinds = set(map(type, saved)) if isinstance(saved, list) else set()
    if kinds not in ({str}, {int}, {bool}, {float}) or not 2 <= len(saved) <= MAX_CLASSES:
        raise ValueError("its classes are damaged")
    check_label_lengths(saved)
    return np.array(saved)
