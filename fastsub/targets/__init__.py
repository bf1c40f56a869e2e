"""The kinds of label, one a module. `kind.Kind` says what each must do.

Every kind turns its labels into one form, a `TargetMatrix`, which is all that training sees.
"""

from typing import Any

from fastsub.targets.classes import Classes
from fastsub.targets.forms import unwrapped
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.scores import Scores

# A classifier takes the first that recognises its labels.
KINDS: list[type[Kind]] = [LabelLists, Classes, Scores]


def read_labels(labels: Any, kind: type[Kind] | None = None) -> Labels:
    """As that kind takes them or, without one, as the kind that they look like."""
    if isinstance(labels, Labels):
        return labels
    labels = unwrapped(labels)
    return (kind or next(each for each in KINDS if each.recognises(labels))).read(labels)
