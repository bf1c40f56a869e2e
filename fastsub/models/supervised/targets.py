"""What a model is to predict, checked against the texts that it is given with."""

from collections.abc import Iterable, Iterator, Sized
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub.models.params import check_pair
from fastsub.targets import read_labels
from fastsub.targets.forms import check_count
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.matrix import TargetMatrix
from fastsub.text.tokenizer import Text, iterate_texts

Validation = tuple[Iterable[Text], Any] | None


class Labelled(NamedTuple):
    texts: Iterable[Text]  # to be read once
    labels: Labels

    @classmethod
    def check(cls, texts: Iterable[Text], labels: Any, kind: type[Kind] | None) -> "Labelled":
        remaining, read = iterate_texts(texts), read_labels(labels, kind)
        if isinstance(texts, Sized):
            check_count(len(texts), len(read))
        elif not len(read):
            check_count(sum(1 for _ in remaining), 0)
        else:
            remaining = _counted(remaining, len(read))
        return cls(remaining, read)

    @classmethod
    def check_validation(cls, validation: Validation, kind: type[Kind]) -> "Labelled":
        if validation is None:
            return cls([], Labels(kind, [], TargetMatrix.of_entries([], [], [])))
        return cls.check(*check_pair(validation), kind)

    def only(self, is_kept: NDArray[np.bool_]) -> "Labelled":
        if is_kept.all():
            return self
        texts = compress(self.texts, chain(is_kept, repeat(True)))  # any too many must be met
        return Labelled(texts, self.labels.take(np.flatnonzero(is_kept)))


def _counted(texts: Iterator[Text], n_labels: int) -> Iterator[Text]:
    """An iterator's length shows only at its end."""
    n_texts = 0
    for text in texts:
        n_texts += 1
        yield text
    check_count(n_texts, n_labels)
