"""fastText's interface for a trained classifier: `import fastsub.fasttext as fasttext`.

They take fastText's arguments and return its types. `fastsub.load` gives a `Predictor` for the same
file, which is faster still, as it makes no list and no array for each text.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_integer
from fastsub.inference.head import ranked
from fastsub.inference.predictor import Predictor
from fastsub.io.atomic import StrPath
from fastsub.loading import load_kind

__all__ = ["Model", "load_model"]

_END_OF_LINE = re.compile(rb"</s>(?<!\S</s>)(?!\S)")
_LABEL = re.compile(rb"__label__(?<!\S__label__)\S*")
_LINES_AT_ONCE = 1024


def load_model(path: StrPath) -> "Model":
    """Opens a classifier.

    Parameters
    ----------
    path : path
        fastText's `.bin` or `.ftz`, or a classifier that fastsub saved.

    Returns
    -------
    Model
        It holds the folded table, and not fastText's matrices.

    Raises
    ------
    ValueError
        If the file is damaged, is no classifier or, as in fastText, cannot be read.
    """
    try:
        return Model(load_kind(path, "classifier"))
    except OSError as error:
        raise ValueError(f"{path}: cannot be opened: {error.strerror}") from error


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
            ((best, found),) = self._top([text], k, threshold)
            is_kept = best >= 0
            return tuple(self._labels[best[is_kept]]), found[is_kept]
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
        n_examples = n_true = n_given = n_right = 0
        examples = self._read_examples(path)
        while batch := list(islice(examples, _LINES_AT_ONCE)):
            texts, truths = zip(*batch, strict=True)
            rows = (row for best, _ in self._top(texts, k, threshold) for row in best.tolist())
            for given, true in zip(rows, truths, strict=True):
                n_true += len(true)
                n_given += len(given) - given.count(-1)
                n_right += len(set(true).intersection(given))
            n_examples += len(batch)
        return n_examples, n_right / (n_given or nan), n_right / (n_true or nan)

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

    def _top(
        self, texts: Iterable[str], k: int, threshold: float
    ) -> Iterator[tuple[NDArray[np.integer], NDArray[np.float64]]]:
        """For each batch, class numbers that are padded with -1, and their probabilities."""
        n_labels, predictor = len(self._labels), self._predictor
        k = n_labels if k == -1 else min(check_integer("k", k, 1), n_labels)
        for batch in predictor._batches(texts):
            yield ranked(predictor._probabilities(batch), k, threshold)
