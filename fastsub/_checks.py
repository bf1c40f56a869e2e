"""Checks of arguments, with messages that name the argument."""

import math
import sys
import warnings
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from fastsub._limits import MAX_LABEL_CHARACTERS

# In quotes, since numpy.random is slow to import and prediction has no use for it.
RandomState: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"


def warn_caller(message: str) -> None:
    """Warns at the line that called into this package, however deep the call has gone."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("fastsub."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be an integer {span}, not {value!r}")
    return int(value)


def check_number(name: str, value: Any, *, allow_zero: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not 0 <= value < math.inf or (value == 0 and not allow_zero):
        kind = "zero or a positive number" if allow_zero else "a positive number"
        raise ValueError(f"{name} must be {kind}, not {value!r}")
    return float(value)


def check_share(name: str, value: Any) -> None:
    if check_number(name, value, allow_zero=True) >= 1:
        raise ValueError(f"{name} must be below 1, not {value}")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not any(value == choice for choice in choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def check_label_lengths(labels: Iterable[Any]) -> None:
    for label in labels:
        if isinstance(label, str) and len(label) > MAX_LABEL_CHARACTERS:
            raise ValueError(
                f"the label {label[:40]!r}... has more than {MAX_LABEL_CHARACTERS:,} characters; "
                "have the texts and the labels changed places?"
            )


def are_flag_vectors(lists: Collection[Collection[Any]]) -> bool:
    """Whether what should be lists of labels are rows of a table of 0 and 1."""
    flags = 0, 1, "0", "1", "0.0", "1.0"
    if len(widths := set(map(len, lists))) != 1 or min(widths) < 2:
        return False
    is_all_flags = all(np.isscalar(cell) and cell in flags for row in lists for cell in row)
    return is_all_flags and len(set(map(tuple, lists))) > 1


def are_vote_vectors(lists: Collection[Collection[Any]]) -> bool:
    """Likewise, of other numbers: all rows are as long, and one has a repeat or a fraction."""
    if len(widths := set(map(len, lists))) != 1 or min(widths) < 2:
        return False
    if not all(isinstance(cell, Real) for row in lists for cell in row):
        return False
    return any(len(set(row)) < len(row) or any(cell % 1 for cell in row) for row in lists)


def all_finite(array: np.ndarray[Any, Any]) -> bool:
    """Makes no temporary of the array's size: a NaN or an infinity shows in the extremes."""
    return bool(np.isfinite(array.min(initial=0)) and np.isfinite(array.max(initial=0)))


def check_random_state(random_state: RandomState) -> None:
    if not isinstance(random_state, (np.random.Generator, np.random.RandomState, type(None))):
        check_integer("random_state", random_state, 0)


def draw_seed(random_state: RandomState) -> int:
    check_random_state(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**63, dtype=np.int64))
    return int(np.random.default_rng(random_state).integers(2**63))
