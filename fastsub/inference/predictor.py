"""A trained classifier or regressor, folded into a table of a few numbers a word."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsub._checks import check_integer, check_number
from fastsub._native import text as native
from fastsub._threads import Result
from fastsub._x_and_y import takes_x_and_y
from fastsub.inference.fitted import FittedEstimator
from fastsub.inference.head import Head
from fastsub.inference.sharing import TEXTS_A_THREAD, batch_size_for, on_threads
from fastsub.inference.storage import header_bytes, read_classifier, write_classifier
from fastsub.inference.table import Table
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container
from fastsub.targets import read_labels
from fastsub.targets.forms import check_count
from fastsub.targets.weights import sample_weights
from fastsub.text.tokenizer import BATCH_SIZE, Text, Tokenizer, iterate_texts, raw_batches
from fastsub.text.vocabulary import Vocabulary

_PROBABILITIES_TO_SELECT_FROM = 1 << 18  # at once; they then stay in the cache


class Predictor(FittedEstimator):
    """Classifies or scores raw text. It comes from `fastsub.load`, or a model's `predictor_`.

    Threads may share one. A regressor's classes are its knots: a few scores across the range of the
    training scores. It gives each knot a probability, and answers with their mean.

    To scikit-learn it is a fitted estimator, which its scorers and `FrozenEstimator` take.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, sorted. fastText's keep its order, and lose their `__label__`.
    tokenizer : tokenizer
        What cuts strings into tokens: the one that it was trained with.
    n_threads : int or None
        Set it to limit the threads of a large batch. None is the cores that this process may use,
        within any limit from `OMP_NUM_THREADS` or threadpoolctl.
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
        table.native.splits = head.splits
        self._batch_size = batch_size_for(len(head.classes))
        return self

    @classmethod
    def _from_container(cls, container: Container) -> "Predictor":
        return cls._from_parts(*read_classifier(container))

    def __reduce__(self) -> tuple[Any, ...]:
        # Without its caches, so that use changes no byte of a pickle.
        head = replace(self._head, kind=replace(self._head.kind))
        return type(self)._from_parts, (self.tokenizer, self._table, head, self.n_threads)

    def __repr__(self) -> str:
        return f"<Predictor of {self._head.kind}, {len(self._vocabulary):,} words>"

    @property
    def _vocabulary(self) -> Vocabulary:
        return self._table.blocks[0].features.vocabulary

    @property
    def intercept_(self) -> Any:
        """An empty text's logits, a float32 array of shape (n_classes,), or a regressor's score.

        To a model of fastText's, even an empty text has the token `</s>`, which is left out here.
        """
        return self._head.baseline(self._table.empty_logits)

    @property
    def class_weight_(self) -> NDArray[np.float64] | None:
        """What `predict` multiplies the probabilities by, before it takes the largest.

        It is a float64 array of shape (n_classes,), or None if `predict` uses no weights.
        """
        return self._head.kind.arrays().get("class_weight")

    @property
    def thresholds_(self) -> NDArray[np.float64] | None:
        """The probability from which a multi-label model's `predict` gives each class.

        It is a float64 array of shape (n_classes,), or None if the model is not multi-label.
        """
        return self._head.kind.arrays().get("thresholds")

    @takes_x_and_y
    def predict_proba(self, texts: Iterable[Text]) -> NDArray[np.float64]:
        """Gives each text the probability of each class.

        Parameters
        ----------
        texts
            As for `predict`.

        Returns
        -------
        float64 array of shape (n_texts, n_classes)
            The columns follow `classes_`. A row sums to 1, unless the model is multi-label.
        """
        if type(texts) is list and len(texts) < TEXTS_A_THREAD:  # batching would double its time
            return self._probabilities(native.Texts(texts, self.tokenizer._rules))
        batches = self._batches(texts)
        first = next(batches, None)
        rows = np.empty((0, len(self.classes_))) if first is None else self._probabilities(first)
        for batch in batches:  # it grows in place, where joining the parts would hold it twice
            rows.resize((len(rows) + len(batch), rows.shape[1]), refcheck=False)
            rows[-len(batch) :] = self._probabilities(batch)
        return rows

    @takes_x_and_y
    def predict(self, texts: Iterable[Text]) -> Any:
        """Gives each text its class, its classes if the model is multi-label, or its score.

        That is the likeliest after any `class_weight_`, or all that reach their `thresholds_`.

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
        return self._head.kind.answers(self._choose(texts))

    def _choose(self, texts: Iterable[Text]) -> NDArray[Any]:
        """As `Kind.choose` gives them."""
        kind, shifts = self._head.kind, self._head.logit_shifts
        if shifts is None:
            rows = map(self._probabilities, self._batches(texts))
            none = np.empty((0, len(self.classes_)))
            return np.concatenate([kind.choose(none), *map(kind.choose, rows)])
        choose = self._table.compiled.predict
        if type(texts) is list and len(texts) < TEXTS_A_THREAD:  # batching would double its time
            return choose(native.Texts(texts, self.tokenizer._rules), shifts, 1)
        chosen = [
            self._on_threads(partial(choose, batch, shifts), batch)
            for batch in raw_batches(texts, self.tokenizer)
        ]
        return np.concatenate([np.empty(0, np.int32), *chosen])

    @takes_x_and_y
    def predict_top(
        self, texts: Iterable[Text], k: int = 1, threshold: float = 0.0
    ) -> list[list[tuple[Any, float]]]:
        """Finds each text's likeliest classes, in memory that does not grow with the others.

        It goes by probability alone, where `predict` also heeds `class_weight_` and `thresholds_`.

        Parameters
        ----------
        texts
            As for `predict`.
        k : int, default=1
            The most classes to give for a text.
        threshold : float, default=0.0
            The least probability that a class needs, from 0 to 1.

        Returns
        -------
        list of list of (label, float)
            For each text, up to `k` classes with their probabilities, likeliest first. Those that
            are as likely follow the order of `classes_`.
        """
        self._head.kind.check_has_classes("`predict_top`")
        k, threshold = self._check_top(k, threshold)
        answers = []
        for batch in raw_batches(texts, self.tokenizer, self._texts_at_once(k)):
            answers += native.label_pairs(
                *self._top(batch, k, threshold), self._head.kind.class_values
            )
        return answers

    def predict_stream(
        self, texts: Iterable[Text], *, batch_size: int = BATCH_SIZE
    ) -> Iterator[tuple[Any, NDArray[np.float64]]]:
        """Answers for any number of texts, in their order and in constant memory.

        Parameters
        ----------
        texts
            As for `predict`.
        batch_size : int, default=16384
            It reads up to this many texts, or about 8 MiB, before it answers, so pass 1 if they
            arrive slowly. It never reads more than the default, and fewer with over 512 classes.

        Yields
        ------
        label : str, number, bool or list
            What `predict` gives the text, as Python values.
        probabilities : float64 array of shape (n_classes,)
            Its row of `predict_proba`.
        """
        size = min(check_integer("batch_size", batch_size, 1), self._batch_size)
        for batch in raw_batches(texts, self.tokenizer, size):
            rows = self._probabilities(batch)
            yield from zip(self._head.label_list(rows), rows, strict=True)

    def score(self, X: Iterable[Text], y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Measures the accuracy of `predict`, or a regressor's R².

        Parameters
        ----------
        X : iterable of texts
            As `predict` takes them.
        y : array-like of shape (n_texts,)
            The true labels or scores, in a form that training takes. Labels match the classes as in
            `evaluation.score_classifier`.
        sample_weight : array-like of shape (n_texts,), optional
            How much each text counts.

        Returns
        -------
        float
            The share of the texts whose label, or whole list of labels, is right. Against votes,
            an answer is right if no other class has more. R² is as scikit-learn's `r2_score`.
        """
        kind, is_column = self._head.kind, getattr(y, "shape", ())[1:] == (1,)
        truth = read_labels(np.asarray(y)[:, 0] if is_column else y, type(kind))
        weights, chosen = sample_weights(sample_weight, len(truth)), self._choose(X)
        check_count(len(chosen), len(truth))
        return kind.score(chosen, truth, weights)

    def encode(self, texts: Iterable[Text]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Turns texts into what `fastsub.cuda.predict` takes, for the paper's models.

        Parameters
        ----------
        texts
            As for `predict`.

        Returns
        -------
        ids : int32 array of shape (n_tokens,)
            The tokens of all the texts, end to end. An unknown word is -1.
        offsets : int64 array of shape (n_texts + 1,)
            Text `i` is `ids[offsets[i]:offsets[i + 1]]`.
        """
        batch = native.Texts(iterate_texts(texts), self.tokenizer._rules)
        return self._table.blocks[0].features.encode(batch)

    def explain(self, text: Text) -> list[tuple[str, Any]]:
        """Shares a text's logits out among its tokens.

        It is exact: the softmax of their sum and `intercept_` is the text's `predict_proba`. In a
        multi-label model no mean is taken off, and a sigmoid stands for the softmax. A regressor's
        tokens have a number each, and those and `intercept_` sum to the text's score.

        Of a `TextClassifier`'s n-grams, a repeated word counts where it first stands, and each word
        of a pair gets half of it. What a window of three tokens adds goes to the middle one. A
        model of fastText's reads one more token, `</s>`, and gives a word n-gram to its last word.

        Parameters
        ----------
        text : str or list of str
            One text, raw or as tokens.

        Returns
        -------
        list of (str, dict), or of (str, float)
            Each token, with what it adds to the logit of each class, by label, less the mean over
            the classes; or with what it adds to the score.
        """
        tokens, contributions = self._explain_all(text)
        return list(zip(tokens, self._head.kind.named(contributions), strict=True))

    def _explain(self, text: Text) -> tuple[list[str], NDArray[np.float64]]:
        """Of the tokens that the text itself has."""
        tokens, logits = self._explain_all(text)
        n_typed = len(tokens) - len(self._table.blocks[0].features.closing_tokens)
        return tokens[:n_typed], logits[:n_typed]

    def _explain_all(self, text: Text) -> tuple[list[str], NDArray[np.float64]]:
        packed = native.Texts([text], self.tokenizer._rules, checks_lists=False)
        tokens = packed.tokens()[0] + self._table.blocks[0].features.closing_tokens
        logits = self._table.token_logits(packed, len(tokens))
        return tokens, self._head.contributions(
            logits, self._table.empty_logits, logits.sum(axis=0)
        )

    def top_words(
        self, topn: int = 10, *, limit: int | None = None
    ) -> dict[Any, list[tuple[str, float]]]:
        """Finds the words that add most to each class.

        Parameters
        ----------
        topn : int, default=10
            The most words for a class.
        limit : int, optional
            Look at only this many of the first words, which in most vectors are the commonest. A
            `TextClassifier` has the words that its training texts share.

        Returns
        -------
        dict
            For each label, a list of (word, value in `explain([word])`), largest first. For a model
            of fastText's, the value includes that of `</s>`. A regressor has the keys "high" and
            "low", and the second starts with the word that lowers a score most.
        """
        check_integer("topn", topn, 1)
        (names, columns, signs), vocabulary = self._head.kind.poles(), self._vocabulary
        start, n_poles = self._table.empty_logits, len(names)
        n_words = len(vocabulary) if limit is None else check_integer("limit", limit, 1)
        best, values = np.empty((n_poles, 0), int), np.empty((n_poles, 0))
        words = np.arange(min(n_words, self._table.blocks[0].features.n_words))
        for batch in np.split(words, words[self._batch_size :: self._batch_size]):
            logits = self._table.compiled.predict(vocabulary.as_texts(batch), "logits", 1)
            added = self._head.contributions(logits - start, start, logits - start)
            values = np.hstack([values, added.T[columns]])
            best = np.hstack([best, np.broadcast_to(batch, (n_poles, len(batch)))])
            kept = np.argsort(-signs[:, None] * values, kind="stable")[:, :topn]
            best, values = np.take_along_axis(best, kept, 1), np.take_along_axis(values, kept, 1)
        return {
            label: [(vocabulary[i], value) for i, value in zip(ids, row.tolist(), strict=True)]
            for label, ids, row in zip(names, best, values, strict=True)
        }

    def compress(self, max_bytes: int | None = 8_000_000) -> "Predictor":
        """Makes a smaller copy, with 8-bit rows, and without the rows that matter least.

        Words that training lacked are pruned from the end of the vectors, which should be commonest
        first. Check the copy on held-out texts: the larger the model, the more it loses to a given
        size. A model of fastText's is not pruned.

        Parameters
        ----------
        max_bytes : int or None, default=8000000
            The size of its file. Rows are pruned only to fit it, and with `None`, not at all.

        Returns
        -------
        Predictor
            This one is left as it is.

        Raises
        ------
        ValueError
            If it cannot be made that small.
        """
        from fastsub.inference.compression import compress

        limit = np.inf if max_bytes is None else check_integer("max_bytes", max_bytes, 1)
        table = compress(self._table, limit - header_bytes(self._table, self._head))
        return self._from_parts(self.tokenizer, table, self._head, self.n_threads)

    def with_sorted_classes(self) -> "Predictor":
        """Gives a model of fastText's sorted `classes_`, as ours have and scikit-learn needs.

        Returns
        -------
        Predictor
            It gives each class the same probability. This one is left as it is.
        """
        from fastsub.inference.class_order import sort_classes

        table, head = sort_classes(self._table, self._head)
        return self._from_parts(self.tokenizer, table, head, self.n_threads)

    def save(self, path: StrPath) -> None:
        """Saves it with its tokenizer, for `fastsub.load`.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        write_classifier(path, self.tokenizer, self._table, self._head)

    def _batches(self, texts: Iterable[Text]) -> Iterator[native.RawTexts]:
        """Of any texts or column, each small enough for `_probabilities`."""
        return raw_batches(texts, self.tokenizer, self._batch_size)

    def _check_top(self, k: int, threshold: float) -> tuple[int, float]:
        if check_number("threshold", threshold, allow_zero=True) > 1:
            raise ValueError(f"threshold must be a probability, from 0 to 1, not {threshold!r}")
        return min(check_integer("k", k, 1), len(self.classes_)), float(threshold)

    def _texts_at_once(self, n_probabilities_each: int) -> int:
        return min(BATCH_SIZE, max(1, _PROBABILITIES_TO_SELECT_FROM // n_probabilities_each))

    def _top(
        self, batch: native.RawTexts, k: int, threshold: float
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Class numbers, padded with -1, and their probabilities, for a batch of any size.

        Each has a row a text, and `k` columns, or one for each class if those are fewer.
        """
        k, threshold = self._check_top(k, threshold)
        best, probabilities = np.empty((len(batch), k), np.int32), np.empty((len(batch), k))
        size = self._texts_at_once(len(self.classes_))
        for start in range(0, len(batch), size):
            part = batch if len(batch) <= size else native.TextRange(batch, start, size)
            rows = self._probabilities(part)
            native.select_top(rows, threshold, best[start:], probabilities[start:])
        return best, probabilities

    def _probabilities(self, batch: native.RawTexts) -> NDArray[np.float64]:
        return self._on_threads(
            partial(self._table.compiled.predict, batch, self._head.output), batch
        )

    def _on_threads(self, work: Callable[[int], Result], batch: native.RawTexts) -> Result:
        return on_threads(work, batch, len(self.classes_), self.n_threads)


def as_predictor(model: Any) -> Predictor:
    predictor = getattr(model, "predictor_", model)
    if not isinstance(predictor, Predictor):
        raise TypeError(
            f"model must be a Predictor or a fitted classifier or regressor, not {model!r:.60}"
        )
    return predictor
