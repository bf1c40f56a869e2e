"""Labelled texts, checked and turned into arrays."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.class_weight import compute_sample_weight

from fastsub._native import text as native
from fastsub.metrics import _folded
from fastsub.text.tokenizer import Text, Tokenizer, iterate_texts
from fastsub.text.vocabulary import Vocabulary
from fastsub.vectors import WordVectors

MAX_CLASSES = 100_000
CLASS_WEIGHTS = (None, "f1", "balanced")
LOW_COVERAGE = 0.9
_TEXTS_SEARCHED_FOR_MISSES = 20_000

Pair = TypeVar("Pair", bound=tuple[Any, Any])


@dataclass
class Examples:
    """Text `i` is `ids[offsets[i]:offsets[i + 1]]`, where -1 is a word with no vector."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def encode(
        cls,
        texts: list[Text],
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        scopes: NDArray[np.uint8] | None = None,
    ) -> "Examples":
        return cls(*vocabulary.index.encode(native.Texts(texts, tokenizer._rules), scopes))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def places(self, rows: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where these texts' tokens are among all, and the texts' lengths."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        shifts = starts - np.cumsum(lengths) + lengths
        return np.arange(lengths.sum()) + shifts.repeat(lengths), lengths

    def batches_from(self, first: int, n_tokens: int) -> list[NDArray[np.int64]]:
        """The rows from `first` on, in runs of about that many tokens, which bounds memory."""
        cuts = np.flatnonzero(np.diff(self.offsets[first:-1] // n_tokens)) + 1
        return np.split(np.arange(first, len(self.offsets) - 1), cuts)


def check_vectors(vectors: WordVectors) -> None:
    if not isinstance(vectors, WordVectors):
        raise TypeError(
            f"vectors must be WordVectors, such as a model's vectors_, not {vectors!r:.60}"
        )


def saved_settings(model: Any) -> dict[str, Any]:
    """The parameters that a file records, as JSON values. Of a mapper, only that there was one."""
    return {
        name: bool(value) if name == "map_unseen" else np.asarray(value).item()
        for name, value in model.get_params(deep=False).items()
        if name not in ("vectors", "random_state", "n_threads", "verbose")
    }


def check_pair(validation: Pair) -> Pair:
    if len(validation) != 2:
        raise ValueError("validation must be a pair, like the first two arguments of fit")
    return validation


def check_examples(texts: Iterable[Text], labels: ArrayLike) -> tuple[list[Text], NDArray[Any]]:
    texts = list(iterate_texts(texts))
    values = np.asarray(labels, object)
    if values.shape != (len(texts),):
        raise ValueError(
            f"expected a label for each of {len(texts):,} texts, not shape {values.shape}"
        )
    if not texts:
        raise ValueError("there are no texts")
    return texts, check_labels(values)


def check_labels(values: NDArray[np.object_]) -> NDArray[Any]:
    kinds = {_kind(label) for label in values}
    if None in kinds:
        at = [_kind(label) for label in values].index(None)
        raise ValueError(f"label {at} is {values[at]!r}; labels must be strings, integers or bools")
    if len(kinds) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(map(str, kinds)))}; use one type")
    return np.array(values.tolist())


def _kind(label: Any) -> str | None:
    if isinstance(label, (bool, np.bool_)):
        return "bools"
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return "numbers"
    return "strings" if isinstance(label, str) else None


def find_classes(labels: NDArray[Any]) -> NDArray[Any]:
    classes = np.unique(labels)
    if len(classes) < 2:
        raise ValueError(
            f"every example has the label {classes.tolist()[0]!r}; two classes are needed"
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"there are {len(classes):,} classes, and the limit is {MAX_CLASSES:,}")
    return classes


def class_ids(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int32]:
    if unknown := set(labels.tolist()) - set(classes.tolist()):
        raise ValueError(f"the validation label {min(unknown)!r} is not among the training labels")
    return classes.searchsorted(labels).astype(np.int32)


def scored_classes(classes: NDArray[Any]) -> NDArray[np.int64]:
    """Those whose mean F1 is the score: all, but for the neutral one of three sentiments."""
    polar = np.flatnonzero(np.isin(_folded(classes.astype(str)), ["positive", "negative"]))
    return polar if (len(polar), len(classes)) == (2, 3) else np.arange(len(classes))


def example_weights(
    labels: NDArray[Any],
    class_weight: str | Mapping[Any, float] | None,
    sample_weight: ArrayLike | None,
) -> NDArray[np.float64]:
    if isinstance(class_weight, Mapping):
        if unknown := class_weight.keys() - set(labels.tolist()):
            raise ValueError(f"class_weight names {unknown.pop()!r}, which is not a label")
        weights = np.array([class_weight.get(label, 1) for label in labels.tolist()], float)
    else:
        classes, ids = np.unique(labels, return_inverse=True)
        weights = compute_sample_weight(class_weight and "balanced", ids)
        if class_weight == "f1":
            # Full balance overshoots the best F1, and a class that is not scored matters less.
            weights = np.cbrt(weights) * np.where(np.isin(ids, scored_classes(classes)), 1, 0.5)
    if sample_weight is not None:
        if np.shape(sample_weight) != labels.shape:
            raise ValueError(
                f"sample_weight must have one number for each of {len(labels):,} texts"
            )
        weights = weights * np.asarray(sample_weight, float)
    if not (np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()):
        raise ValueError(
            "sample_weight and class_weight must be finite, not negative, and not all 0"
        )
    return weights


def measure_coverage(
    texts: list[Text], is_known: NDArray[np.bool_], tokenizer: Tokenizer, stacklevel: int
) -> float:
    """`is_known` says of each token of `texts` whether it has a vector."""
    if not len(is_known):
        raise ValueError("every text is empty")
    coverage = float(is_known.mean())
    if coverage < LOW_COVERAGE:
        sample = tokenizer.tokenize_many(texts[:_TEXTS_SEARCHED_FOR_MISSES])
        tokens = (token for text in sample for token in text)
        misses = Counter(token for token, known in zip(tokens, is_known, strict=False) if not known)
        warnings.warn(
            f"only {coverage:.1%} of the tokens have a vector; the commonest misses are "
            f"{[token for token, _ in misses.most_common(8)]}. Do the vectors' tokenizer and "
            "letter case match their words?",
            stacklevel=stacklevel,
        )
    return coverage


def stratified_split(
    labels: NDArray[np.int32], held_share: float, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Holds out that share of each class, rounded, but never a class's last example.

    scikit-learn's split would refuse a class with one example, or more classes than held rows.
    """
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    sizes = np.bincount(labels)
    place_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_held = place_in_class < np.repeat(np.minimum(np.rint(held_share * sizes), sizes - 1), sizes)
    return by_class[~is_held], by_class[is_held]
