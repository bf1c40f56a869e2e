"""A trained classifier, folded into a table of a few numbers a word."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._native import text as native
from fastsub._threads import openmp_thread_count, run_openmp
from fastsub.inference.head import Head
from fastsub.inference.storage import read_classifier, write_classifier
from fastsub.inference.table import Table
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container
from fastsub.text.tokenizer import BATCH_SIZE, Text, Tokenizer, iterate_texts, pack_batches
from fastsub.text.vocabulary import Vocabulary

_PROBABILITIES_AT_ONCE = 1 << 23
_TEXTS_A_THREAD = 512  # fewer would not repay waking it
_BYTES_A_THREAD = 1 << 17


class Predictor:
    """Classifies raw text. It comes from `fastsub.load`, or from a classifier's `predictor_`.

    Threads may share one. Set `n_threads` to limit those that a large batch uses.
    """

    classes_: NDArray[Any]
    tokenizer: Tokenizer
    n_threads: int | None
    _table: Table
    _head: Head
    _batch_size: int

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("a Predictor comes from fastsub.load(path), or a classifier's predictor_")

    @classmethod
    def _from_parts(
        cls, tokenizer: Tokenizer, table: Table, head: Head, n_threads: int | None = None
    ) -> "Predictor":
        self = cls.__new__(cls)
        self.tokenizer, self.classes_, self.n_threads = tokenizer, head.classes, n_threads
        self._table, self._head = table, head
        self._batch_size = min(BATCH_SIZE, _PROBABILITIES_AT_ONCE // len(head.classes))
        return self

    @classmethod
    def _from_container(cls, container: Container) -> "Predictor":
        return cls._from_parts(*read_classifier(container))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._from_parts, (self.tokenizer, self._table, self._head, self.n_threads)

    def __repr__(self) -> str:
        return f"<Predictor of {len(self.classes_)} classes, {len(self._vocabulary):,} words>"

    @property
    def _vocabulary(self) -> Vocabulary:
        return self._table.blocks[0].features.vocabulary

    @property
    def intercept_(self) -> NDArray[np.float32]:
        """The logits of an empty text."""
        return self._table.intercept.copy()

    @property
    def class_weight_(self) -> NDArray[np.float64] | None:
        """What `predict` multiplies the probabilities by, before it takes the largest, if any."""
        return self._head.class_weight

    @property
    def thresholds_(self) -> NDArray[np.float64] | None:
        """If the model is multi-label, the probability from which `predict` gives each class."""
        return self._head.thresholds

    def predict_proba(self, texts: Iterable[Text]) -> NDArray[np.float64]:
        """A row for each text, with the probability of each of `classes_`."""
        batches = pack_batches(texts, self.tokenizer, self._batch_size)
        first = next(batches, None)
        rows = np.empty((0, len(self.classes_))) if first is None else self._probabilities(first)
        for batch in batches:  # it grows in place, where joining the parts would hold it twice
            rows.resize((len(rows) + len(batch), rows.shape[1]), refcheck=False)
            rows[-len(batch) :] = self._probabilities(batch)
        return rows

    def predict(self, texts: Iterable[Text]) -> Any:
        """An array with each text's class or, if the model is multi-label, a list of lists."""
        head = self._head
        if type(texts) is list and len(texts) < _TEXTS_A_THREAD:  # batching would double its time
            batch = native.Texts(texts, self.tokenizer._rules)
            return head.answer(self._table.compiled.predict(batch, head.output, 1))
        batches = pack_batches(texts, self.tokenizer, self._batch_size)
        if head.is_multilabel:
            return [own for batch in batches for own in head.answer(self._probabilities(batch))]
        chosen = [head.choose(self._probabilities(batch)) for batch in batches]
        return head.labels(np.concatenate(chosen)) if chosen else self.predict([])

    def predict_stream(
        self, texts: Iterable[Text], *, batch_size: int = BATCH_SIZE
    ) -> Iterator[tuple[Any, NDArray[np.float64]]]:
        """Yields each text's class and probabilities, for any number of texts in constant memory.

        It reads up to `batch_size` texts before it answers, so pass 1 if they arrive slowly.
        """
        size = min(check_integer("batch_size", batch_size, 1), self._batch_size)
        for batch in pack_batches(texts, self.tokenizer, size):
            rows = self._probabilities(batch)
            yield from zip(self._head.label_list(rows), rows, strict=True)

    def encode(self, texts: Iterable[Text]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The ids and offsets that `fastsub.cuda.predict` takes, for the paper's models."""
        batch = native.Texts(iterate_texts(texts), self.tokenizer._rules)
        return self._table.blocks[0].features.encode(batch)

    def explain(self, text: Text) -> list[tuple[str, dict[Any, float]]]:
        """Each token, with what it adds to the logit of each class, less the mean over classes.

        It is exact: the softmax of their sum and `intercept_` is the text's `predict_proba`. In a
        multi-label model no mean is taken off, and a sigmoid stands for the softmax.

        Of a `TextClassifier`'s n-grams, a repeated word counts where it first stands, and each word
        of a pair gets half of it. What a window of three tokens adds goes to the middle one.
        """
        (tokens, logits), classes = self._explain(text), self.classes_.tolist()
        return [
            (token, dict(zip(classes, row, strict=True)))
            for token, row in zip(tokens, logits.tolist(), strict=True)
        ]

    def _explain(self, text: Text) -> tuple[list[str], NDArray[np.float64]]:
        packed = native.Texts([text], self.tokenizer._rules)
        (tokens,) = packed.tokens()
        return tokens, self._head.centred(self._table.token_logits(packed, len(tokens)))

    def top_words(
        self, topn: int = 10, *, limit: int | None = None
    ) -> dict[Any, list[tuple[str, float]]]:
        """For each class, the words that add most to it, each with its value in `explain([word])`.

        `limit` looks at the first words only, which in most vectors are the commonest. A
        `TextClassifier` with n-grams has the words of its training texts, commonest first.
        """
        check_integer("topn", topn, 1)
        vocabulary, n_classes = self._vocabulary, len(self.classes_)
        n_words = len(vocabulary) if limit is None else check_integer("limit", limit, 1)
        best, values = np.empty((n_classes, 0), int), np.empty((n_classes, 0))
        words = np.arange(min(n_words, len(vocabulary)))
        for batch in np.split(words, words[self._batch_size :: self._batch_size]):
            logits = self._table.compiled.predict(vocabulary.as_texts(batch), "logits", 1)
            values = np.hstack([values, self._head.centred(logits - self._table.intercept).T])
            best = np.hstack([best, np.broadcast_to(batch, (n_classes, len(batch)))])
            kept = np.argsort(-values, kind="stable")[:, :topn]
            best, values = np.take_along_axis(best, kept, 1), np.take_along_axis(values, kept, 1)
        return {
            label: [(vocabulary[i], value) for i, value in zip(ids, row.tolist(), strict=True)]
            for label, ids, row in zip(self.classes_.tolist(), best, values, strict=True)
        }

    def save(self, path: StrPath) -> None:
        write_classifier(path, self.tokenizer, self._table, self._head)

    def _probabilities(self, batch: native.Texts) -> NDArray[np.float64]:
        predict = partial(self._table.compiled.predict, batch, self._head.output)
        n_shares = max(len(batch) // _TEXTS_A_THREAD, batch.n_bytes // _BYTES_A_THREAD)
        if n_shares < 2:
            return predict(1)
        n_threads = min(openmp_thread_count(self.n_threads), n_shares, len(batch))
        return run_openmp(partial(predict, n_threads))


def as_predictor(model: Any) -> Predictor:
    predictor = getattr(model, "predictor_", model)
    if not isinstance(predictor, Predictor):
        raise TypeError(f"model must be a Predictor or a fitted classifier, not {model!r:.60}")
    return predictor
