"""Labels, checked and numbered."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import check_label_lengths
from fastsub._limits import MAX_CLASSES


def check_labels(values: NDArray[np.object_]) -> NDArray[Any]:
    kinds = {_kind(label) for label in values}
    if None in kinds:
        at = [_kind(label) for label in values].index(None)
        raise ValueError(f"label {at} is {values[at]!r}; labels must be strings, integers or bools")
    if len(kinds) > 1:
        raise ValueError(f"the labels mix {' and '.join(sorted(map(str, kinds)))}; use one type")
    check_label_lengths(values)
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
