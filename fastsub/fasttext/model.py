"""A classifier with the methods of fastText's."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub._native import text as native
from fastsub.fasttext.unfolded import Unfolded
from fastsub.inference.head import ranked
from fastsub.inference.predictor import Predictor
from fastsub.io.atomic import StrPath

_END_OF_LINE = re.compile(rb"</s>(?<!\S</s>)(?!\S)")
_LABEL = re.compile(rb"__label__(?<!\S__label__)\S*")
_LINES_AT_ONCE = 1024


class Model:
    """A classifier with the methods of fastText's. Threads may share one.

    Parameters
    ----------
    predictor : Predictor
        It gives the answers.
    """

    def __init__(self, predictor: Predictor) -> None:
        predictor._head.kind.check_has_classes("fastText's interface")
        self._predictor, prefix = predictor, predictor._head.label_prefix
        self._labels = np.array([f"{prefix}{name}" for name in predictor.classes_.tolist()], object)
        self._names = tuple(self._labels)
        self._unfolded = Unfolded()
        self._output, self._padding = predictor._head.output, 0.0
        if self._output == "tree":  # there, fastText's padding decides which labels it gives
            self._output, self._padding = "padded tree", native.FASTTEXT_PADDING

    @cached_property
    def f(self) -> "Binding":
        """fastText's inner object, for `f.predict(line, k, threshold, on_unicode_error)`.

        That reads up to the first line feed, and gives a list of `(probability, label)`.
        """
        return Binding(self)

    @property
    def words(self) -> list[str]:
        """As `get_words` gives them."""
        return self._unfolded.words

    @property
    def labels(self) -> list[str]:
        """Each class, as fastText writes it: `__label__positive`."""
        return list(self._labels)

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Lists the labels.

        Parameters
        ----------
        include_freq : bool, default=False
            Also give how often each was met in training, which only fastText's models record.
        on_unicode_error : str, default="strict"
            Has no effect: a label's bytes that are not UTF-8 are always written as escapes.

        Returns
        -------
        list of str, or (list of str, ndarray of int64)
            `labels`, and perhaps their counts.
        """
        if not include_freq:
            return self.labels
        if (counts := self._predictor._head.class_counts) is None:
            raise ValueError("only a model that fastText trained has counts for `include_freq`")
        return self.labels, counts.copy()

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Lists the words of fastText's dictionary. It reads them as `get_sentence_vector` does.

        Parameters
        ----------
        include_freq : bool, default=False
            Also give how often each was met in training.
        on_unicode_error : str, default="strict"
            What to do with bytes that are not UTF-8, as for `bytes.decode`.

        Returns
        -------
        list of str, or (list of str, ndarray of int64)
            The words, commonest first, and perhaps their counts.
        """
        entries = self._unfolded.small_parts.words
        words = [word.decode(errors=on_unicode_error) for word in entries.names()]
        return (words, entries.counts.copy()) if include_freq else words

    def get_dimension(self) -> int:
        """Gives fastText's `-dim`. It reads that as `get_sentence_vector` does.

        Returns
        -------
        int
            The length of a sentence vector.
        """
        return int(self._unfolded.small_parts.outputs.shape[1])

    def get_output_matrix(self) -> NDArray[np.float32]:
        """Gives fastText's output weights. It reads them as `get_sentence_vector` does.

        Returns
        -------
        float32 array of shape (n_labels, dim)
            A copy. That of a quantised model, which fastText refuses to give, is unpacked.
        """
        return self._unfolded.small_parts.outputs.copy()

    def get_sentence_vector(self, text: str) -> NDArray[np.float32]:
        """Gives the mean of the input rows of a text's words and n-grams.

        The folded table lacks those rows, so the first call reads them from the model's file, and
        keeps them.

        Parameters
        ----------
        text : str
            A line break, which fastText refuses, counts as a space.

        Returns
        -------
        float32 array of shape (dim,)
            The output matrix times this is the text's logits.

        Raises
        ------
        ValueError
            If the file is not fastText's, or has changed since the model was loaded.
        """
        return self._unfolded.mean_input(text)

    def predict(
        self,
        text: str | Iterable[str],
        k: int = 1,
        threshold: float = 0.0,
        on_unicode_error: str = "strict",
    ) -> tuple[Any, Any]:
        """Finds the likeliest labels of one text, or of each of many.

        Parameters
        ----------
        text : str, or list of str
            A line break, which fastText refuses, counts as a space.
        k : int, default=1
            The most labels to give for a text, or -1 for all.
        threshold : float, default=0.0
            The least probability that a label needs.
        on_unicode_error
            As for `get_labels`.

        Returns
        -------
        labels : tuple of str, or list of list of str
            Likeliest first. A list of texts gives a list for each.
        probabilities : ndarray of float64, or list of ndarray of float32
            Those of the labels.
        """
        if isinstance(text, str):
            return self._top_of_one(text, k, threshold)
        if type(text) is list and len(text) == 1:  # as programs call fastText under NumPy 2
            best_labels, likelihoods = self._top_of_one(text[0], k, threshold)
            return [list(best_labels)], [likelihoods.astype(np.float32)]
        labels: list[list[str]] = []
        probabilities: list[NDArray[np.float32]] = []
        for best, found in self._top(text, k, threshold):
            names, rows = self._labels.take(best).tolist(), list(found.astype(np.float32))
            short = np.flatnonzero(best[:, -1] < 0)
            for i, n_kept in zip(short.tolist(), (best[short] >= 0).sum(1).tolist(), strict=True):
                names[i], rows[i] = names[i][:n_kept], rows[i][:n_kept]
            labels += names
            probabilities += rows
        return labels, probabilities

    def test(self, path: StrPath, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """Scores the model on a file of fastText's labelled lines.

        Parameters
        ----------
        path : path
            A line that has none of the model's labels is skipped.
        k, threshold
            As for `predict`.

        Returns
        -------
        n_examples : int
            The lines that were scored.
        precision, recall : float
            The labels that were right, as a share of those given and of the true ones.
        """
        n_examples, counts = self._count(path, k, threshold)
        scores = _scores(*counts.sum(axis=1).tolist())
        return n_examples, scores["precision"], scores["recall"]

    def test_label(
        self, path: StrPath, k: int = 1, threshold: float = 0.0
    ) -> dict[str, dict[str, float]]:
        """Scores each label on a file of fastText's labelled lines.

        Parameters
        ----------
        path, k, threshold
            As for `test`.

        Returns
        -------
        dict
            For each label, a dict of its "precision", "recall" and "f1score". A share of no
            examples is NaN.
        """
        _, counts = self._count(path, k, threshold)
        return dict(zip(self._labels, map(_scores, *counts.tolist()), strict=True))

    def _count(self, path: StrPath, k: int, threshold: float) -> tuple[int, NDArray[np.int64]]:
        """The examples, and how often each label was true, was given, and was both."""
        n_examples, counts = 0, np.zeros((3, len(self._labels)), np.int64)
        examples = self._read_examples(path)
        while batch := list(islice(examples, _LINES_AT_ONCE)):
            texts, truths = zip(*batch, strict=True)
            best = np.vstack([best for best, _ in self._top(texts, k, threshold)])
            right = map(set.intersection, map(set, truths), best.tolist())
            numbers = list(chain(*truths)), best[best >= 0], list(chain(*right))
            counts += [np.bincount(np.array(n, int), minlength=len(self._labels)) for n in numbers]
            n_examples += len(batch)
        return n_examples, counts

    def _read_examples(self, path: StrPath) -> Iterator[tuple[str, list[int]]]:
        """Each text, with the numbers of its labels."""
        numbers = {label.encode(): k for k, label in enumerate(self._labels)}
        try:
            with open(path, "rb") as file:
                for line in file:
                    for text in _END_OF_LINE.split(line.replace(b"\0", b" ")):
                        labels = filter(numbers.__contains__, text.split())
                        if true := [numbers[label] for label in labels]:
                            yield _LABEL.sub(b"", text).decode(errors="replace"), true
        except OSError as error:
            raise ValueError(f"{path}: cannot be opened: {error.strerror}") from error

    def _checked(self, k: int) -> int:
        if type(k) is int and 0 < k <= len(self._names):  # the full check would slow one tweet
            return k
        return len(self._names) if k == -1 else min(check_integer("k", k, 1), len(self._names))

    def _top_of_one(
        self, text: str, k: int, threshold: float
    ) -> tuple[tuple[str, ...], NDArray[np.float64]]:
        model, k = self._predictor, self._checked(k)
        rules, least = model.tokenizer._rules, threshold + self._padding
        return model._table.compiled.top_of_one(text, rules, self._output, k, least, self._names)

    def _top(
        self, texts: Iterable[str], k: int, threshold: float
    ) -> Iterator[tuple[NDArray[np.integer], NDArray[np.float64]]]:
        """For each batch, class numbers that are padded with -1, and their probabilities."""
        k, predictor = self._checked(k), self._predictor
        for batch in predictor._batches(texts):
            work = partial(predictor._table.compiled.predict, batch, self._output)
            yield ranked(predictor._on_threads(work, batch), k, threshold + self._padding)


class Binding:
    """Programs call this layer of fastText's, as its own `predict` fails under NumPy 2."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(
        self, text: str, k: int, threshold: float, on_unicode_error: str
    ) -> list[tuple[float, str]]:
        labels, probabilities = self._model._top_of_one(text.partition("\n")[0], k, threshold)
        return list(zip(probabilities.tolist(), labels, strict=True))


def _scores(n_true: int, n_given: int, n_right: int) -> dict[str, float]:
    return {
        "precision": n_right / (n_given or nan),
        "recall": n_right / (n_true or nan),
        "f1score": 2 * n_right / (n_given + n_true or nan),
    }
