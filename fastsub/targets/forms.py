"""The forms in which callers give labels: single values, lists, dicts and tables.

Each reader returns the distinct labels, and a matrix with a column for each of those.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import are_flag_vectors, are_vote_vectors, check_label_lengths
from fastsub.targets.matrix import Doubles, TargetMatrix

Named = tuple[list[Any], TargetMatrix]

_LISTS = list, tuple, set, frozenset, np.ndarray
ANSWER_KEYS = {"label", "probability"}, {"label", "score"}  # ours, and those of transformers


def unwrapped(labels: Any) -> Any:
    """A column of Arrow or polars as a list, and a sparse matrix as an array."""
    methods = ["toarray"] if _has_columns(labels) else ["to_pylist", "to_list"]
    return next((getattr(labels, name)() for name in methods if hasattr(labels, name)), labels)


def are_lists(labels: Any) -> bool:
    return _are_all(labels, _LISTS, "list") and not _are_rows_of_fractions(labels)


def are_dicts(labels: Any) -> bool:
    return _are_all(labels, Mapping, "dict")


def is_table(labels: Any) -> bool:
    """With a column for each class."""
    if _has_columns(labels):
        return bool(labels.shape[1] > 1)
    return _are_all(labels, _LISTS, "list") and _are_rows_of_fractions(labels)


def is_flag_table(labels: Any) -> bool:
    return is_table(labels) and bool(np.isin(np.asarray(labels), [0, 1]).all())


def _has_columns(labels: Any) -> bool:
    return len(getattr(labels, "shape", ())) == 2


def _are_all(labels: Any, kinds: type | tuple[type, ...], name: str) -> bool:
    if (
        _has_columns(labels)
        or getattr(labels, "ndim", 1) != 1
        or not isinstance(labels, Collection)
    ):
        return False
    matches = {issubclass(kind, kinds) for kind in set(map(type, labels))}
    if len(matches) > 1:
        at = [isinstance(label, kinds) for label in labels].index(False)
        raise ValueError(f"label {at} is no {name}, but others are")
    return True in matches


def _are_rows_of_fractions(lists: Collection[Collection[Any]]) -> bool:
    """A fraction is no label, so these can only be the rows of a table."""
    if len(widths := set(map(len, lists))) != 1 or min(widths) < 2:
        return False
    return any(isinstance(cell, Real) and not _kind(cell) for cell in chain.from_iterable(lists))


def as_column(labels: Any, name: str) -> list[Any]:
    if labels is None:
        raise ValueError("the model requires y to be passed, but the target y is None")
    values = np.asarray(labels, object)
    if values.ndim != 1:
        raise ValueError(f"expected a {name} for each text, not shape {values.shape}")
    return list(values.tolist())


def check_count(n_texts: int, n_labels: int) -> None:
    if n_labels != n_texts:
        raise ValueError(f"expected a label for each of {n_texts:,} texts, not {n_labels:,}")
    if not n_texts:
        raise ValueError("there are no texts")


def read_values(labels: Any) -> Named:
    names, columns = _numbered(as_column(labels, "label"))
    return names, TargetMatrix.of_classes(columns)


def read_lists(lists: Collection[Collection[Any]]) -> Named:
    if are_flag_vectors(lists):
        raise ValueError("for a column of 0 and 1 for each label, pass an array or a DataFrame")
    if are_vote_vectors(lists):
        raise ValueError(
            "the labels look like rows of votes, and a list is taken to name classes; pass an "
            "array, a DataFrame, or a dict for each text"
        )
    names, columns = _numbered(list(chain.from_iterable(lists)))
    return names, TargetMatrix.of_entries(columns, np.ones(len(columns)), list(map(len, lists)))


def read_weights(labels: Any) -> Named:
    """Of dicts or a table. A class that has 0 in every text is still a class."""
    if are_dicts(labels):
        names, columns = _numbered(list(chain.from_iterable(labels)))
        if set(names) in ANSWER_KEYS:
            raise ValueError(
                f"each label has the keys {names}, which are no classes; pass its 'label' alone, "
                "or a dict from each class to its probability"
            )
        cells = np.fromiter(chain.from_iterable(label.values() for label in labels), object)
        lengths = np.fromiter(map(len, labels), np.int64)
        matrix = TargetMatrix.of_entries(columns, _as_weights(cells, lengths), lengths)
        return names, matrix.where(matrix.values > 0)
    cells = np.asarray(labels)
    names = check_labels(column_names(labels, cells.shape[1]))
    weights = _as_weights(cells.ravel(), np.full(len(cells), len(names)))
    return names, TargetMatrix.of_dense(weights.reshape(cells.shape))


def column_names(table: Any, width: int) -> list[Any]:
    return list(
        table.column_names
        if hasattr(type(table), "column_names")
        else getattr(table, "columns", range(width))
    )


def _as_weights(cells: NDArray[Any], lengths: NDArray[np.int64]) -> Doubles:
    weights = as_numbers(cells)
    if not (is_good := (weights >= 0) & (weights <= np.finfo(np.float32).max)).all():
        at = int(is_good.argmin())
        text, cell = lengths.cumsum().searchsorted(at, "right"), cells[at : at + 1].tolist()[0]
        raise ValueError(
            f"label {text} has {cell!r:.60}; votes and probabilities must be finite numbers, and "
            "not negative"
        )
    return weights


def as_numbers(cells: NDArray[Any]) -> Doubles:
    """With NaN for what is no number, or too large a one. A string is none, whatever it spells."""
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    is_number = {kind: hasattr(kind, "__float__") for kind in set(map(type, cells))}
    is_number |= dict.fromkeys([np.str_, np.bytes_, np.ndarray], False)
    numbers = (cell if is_number[type(cell)] and abs(cell) < 1e300 else np.nan for cell in cells)
    return np.fromiter(numbers, float)


def _numbered(values: Sequence[Any]) -> tuple[list[Any], NDArray[np.int32]]:
    numbers = {name: k for k, name in enumerate(dict.fromkeys(check_labels(values)))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))


def check_labels(values: Sequence[Any]) -> list[Any]:
    kinds = {_kind(label) for label in values}
    if None in kinds:
        at = [_kind(label) for label in values].index(None)
        is_score = isinstance(values[at], Real) and np.isfinite(float(values[at]))
        raise ValueError(
            f"label {at} is {values[at]!r:.60}; labels must be strings, integers or bools"
            + ", and scores need a TextRegressor" * bool(is_score)
        )
    if len(kinds) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(map(str, kinds)))}; use one type")
    check_label_lengths(set(values))
    return list(values)


def _kind(label: Any) -> str | None:
    if isinstance(label, str):
        return "strings"
    if isinstance(label, (bool, np.bool_)):
        return "bools"
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return "numbers"
    return None
