"""The few texts that come with labels, which must fit with the teacher's."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from fastsub._checks import warn_caller
from fastsub._labels import ClassIndex
from fastsub.models.distillation.labels import UnclearKindError, read_any
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.scores import Scores
from fastsub.text.tokenizer import iterate_texts


class LabelledTexts(NamedTuple):
    texts: list[str]
    labels: Any  # as they were given, since the teacher may decide their kind

    @classmethod
    def check(cls, labelled: Any) -> "LabelledTexts":
        if not isinstance(labelled, (tuple, list)) or len(labelled) != 2:
            raise TypeError(f"`labelled` must be a pair (texts, labels), not {labelled!r:.60}")
        if not (texts := list_texts(labelled[0])):
            raise ValueError("`labelled` has no texts")
        return cls(texts, labelled[1])

    def read(self, kind: type[Kind] | None) -> Labels:
        try:
            labels = read_any(self.labels, kind)
        except ValueError as error:
            beside = f", which must give {kind.name}" if kind else ""
            failure = UnclearKindError if isinstance(error, UnclearKindError) else ValueError
            raise failure(f"in `labelled`{beside}: {error}") from error
        if len(labels) != len(self.texts):
            raise ValueError(f"`labelled` has {len(self.texts):,} texts and {len(labels):,} labels")
        return labels

    def clear_kind(self) -> type[Kind] | None:
        """If the labels alone show it."""
        try:
            return self.read(None).kind
        except UnclearKindError:
            return None

    def check_beside(self, kind: type[Kind], classes: list[Any]) -> None:
        """Of a teacher that says beforehand what its classes are."""
        names = self.read(kind).names
        if kind is not Scores:
            ClassIndex(classes).require(names, "`labelled` has {}, which the teacher lacks")

    def check_overlap(self, sample: Labels, stated: type[Kind] | None) -> None:
        """Of any other. `sample` has its answers to some of these texts, and to some others."""
        if sample.kind is not Scores and not isinstance(next(iter(sample.names), ""), str):
            self.read(stated)  # a few integers from the teacher do not settle what these are
        names, index = self.read(sample.kind).names, ClassIndex(sample.names)
        can_tell = sample.kind is not Scores and len(names) > 1 and sample.names
        if can_tell and index.find(names).max() < 0:
            raise ValueError(
                f"`labelled` has classes such as {names[0]!r:.60}, but the teacher gives {index}"
            )

    def warn_of_new_classes(self, taught: Labels, both: Labels) -> None:
        if taught.kind is not Scores and (new := both.names[len(taught.names) :]):
            warn_caller(f"only `labelled` has {ClassIndex(new)}; the teacher never gave that")


def list_texts(texts: Iterable[str]) -> list[str]:
    listed: list[Any] = list(iterate_texts(texts))
    for number, text in enumerate(listed):
        if not isinstance(text, str):
            raise TypeError(f"text {number} is {text!r:.60}; a teacher reads strings")
    return listed
