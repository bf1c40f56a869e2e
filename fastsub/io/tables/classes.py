"""From the labels of all the files to classes. What could be read in two ways is an error."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

from fastsub._labels import choose_spellings, describe_merges, fold_label
from fastsub.io.tables.cells import NO_VALUE
from fastsub.io.tables.examples import BadCell, Examples
from fastsub.io.tables.label_lists import find_separator
from fastsub.io.tables.numbers import is_number
from fastsub.io.tables.remarks import Remarks

FEW_CLASSES = 20  # half stars, or tenths, may well be meant as classes
_AS_WRITTEN = "`merge_labels=False`"
_STRAY_SHARE = 0.25  # of the rows that have the commonest spelling


def drop_missing(files: list[Examples]) -> None:
    """A label such as "NA" marks a row that has none, unless all classes are codes like it."""
    names = {label for rows in _distinct(files) for label in rows if isinstance(label, str)}
    marks = set(filter(NO_VALUE.fullmatch, names))
    if "?" in names and all(any(map(str.isalnum, name)) for name in names - {"?"}):
        marks.add("?")
    shapes = {(len(name), name.isupper(), name.islower()) for name in names}
    if not marks or (len(shapes) == 1 and (marks == {"NA"} != names or len(names) > FEW_CLASSES)):
        return

    def parse(labels: tuple[Any, ...]) -> tuple[Any, ...]:
        if len(labels) == 1 and labels[0] in marks:
            raise BadCell(f"the label is {labels[0]!r}; if that is a class, pass {_AS_WRITTEN}")
        return labels

    for examples in files:
        examples.relabel(examples.labels, parse)


def settle_lists(files: list[Examples], multi_label: bool) -> bool:
    """Whether each text has a list. Where none has several labels, [] may mean two things."""
    distinct = _distinct(files)
    lengths = set(map(len, distinct))
    if any(examples.has_lists for examples in files):
        return True
    if multi_label or lengths != {0, 1} or len(distinct) <= 2:
        return bool(lengths - {1})

    def parse(labels: tuple[Any, ...]) -> tuple[Any, ...]:
        if not labels:
            raise BadCell(
                "its list of labels is empty; if no label applies, pass `multi_label=True`; if it "
                "is not labelled yet, leave it out"
            )
        return labels

    for examples in files:
        examples.relabel(examples.labels, parse)
    return False


def _distinct(files: list[Examples]) -> set[tuple[Any, ...]]:
    return set(chain.from_iterable(examples.labels for examples in files))


def check_spellings(files: list[Examples], remarks: Remarks) -> None:
    """A stray spelling is a slip, and so is one file's habit, but "MB" beside "Mb" may not be."""
    of_files = [Counter(chain.from_iterable(examples.labels)) for examples in files]
    pooled = sum((counts for counts in of_files if len(counts) == 1), Counter[Any]())
    for counts in [*of_files, pooled]:
        commonest: dict[str, str] = {}
        for label, count in ((x, n) for x, n in counts.most_common() if isinstance(x, str)):
            first = commonest.setdefault(fold_label(label), label)
            if not _is_stray(count, counts[first]) and _cases(label) != _cases(first):
                raise remarks.error(
                    f"the labels {first!r:.40} and {label!r:.40} differ only in letter case, and "
                    f"neither is rare; pass `merge_labels=True` if they are one class, or "
                    f"{_AS_WRITTEN} if they are two"
                )


def _is_stray(count: int, commonest: int) -> bool:
    return count <= _STRAY_SHARE * commonest or count == 1 < commonest


def _cases(label: str) -> list[bool]:
    return [letter.isupper() for letter in unicodedata.normalize("NFKC", label) if letter.isalpha()]


def find_spellings(
    rows: list[Any], merges: bool, mixes_types: bool, remarks: Remarks
) -> dict[Any, str]:
    counts = Counter(chain.from_iterable(rows))
    ranked = [label for label, _ in counts.most_common() if isinstance(label, str)]
    typed = [label for label in counts if ranked and mixes_types and not isinstance(label, str)]
    chosen = choose_spellings(ranked if merges else ())
    spelled: dict[Any, str] = {label: chosen.get(fold_label(label), label) for label in ranked}
    for label in ranked if merges else ():
        if (bare := label.removesuffix(".")) in spelled and _is_stray(counts[label], counts[bare]):
            spelled[label] = spelled[bare]
    # Beside the strings of a CSV file, the numbers of a JSON file become strings too.
    spelled |= {label: chosen.get(fold_label(str(label)), str(label)) for label in typed}
    if merged := {old: spelled[old] for old in ranked if spelled[old] != old}:
        remarks.warn(f"{describe_merges(merged)}; to keep them apart, pass {_AS_WRITTEN}")
    return {old: new for old, new in spelled.items() if old != new}


def respell(rows: list[tuple[Any, ...]], spellings: dict[Any, str]) -> list[tuple[Any, ...]]:
    changed = {
        labels: tuple(dict.fromkeys(spellings.get(label, label) for label in labels))
        for labels in set(rows)
        if len(set(labels)) < len(labels) or not spellings.keys().isdisjoint(labels)
    }
    return [changed.get(labels, labels) for labels in rows] if changed else rows


def check_names(classes: Iterable[Any], has_lists: bool, remarks: Remarks) -> None:
    names = {label.casefold(): label for label in classes if isinstance(label, str)}
    if not has_lists and (joined := find_separator(names.values())):
        raise remarks.error(
            f"{joined[0]!r:.60} could be several labels; pass `label_separator={joined[1]!r}`, or "
            f"{_AS_WRITTEN} if it is one"
        )
    for name, label in names.items():
        if (bare := name.strip("'\"").rstrip(".,;:!?")) != name and bare in names:
            raise remarks.error(
                f"the labels {label!r:.40} and {names[bare]!r:.40} could be one class; spell them "
                f"alike, or pass {_AS_WRITTEN} if they are two"
            )


def check_no_scores(classes: list[Any], column: str, remarks: Remarks, for_training: bool) -> None:
    """Strings such as "2.1" may be the names of classes, but a float is never one."""
    numbers = list(filter(is_number, classes))
    fractions = [x for x in numbers if str(x).replace(",", ".").partition(".")[2].strip("0")]
    if not fractions or 10 * len(numbers) < 9 * len(classes):  # scores may have a bad cell
        return
    if are_strings := all(isinstance(number, str) for number in fractions):
        if len(classes) <= FEW_CLASSES or remarks.layout.label_column is not None:
            return
    elif not for_training:  # floats are read rightly, and may be meant for a regressor
        return
    remedy = f"pass `label_column={column}`" if are_strings else "write them as strings"
    raise remarks.error(
        f"the column {column} has {len(numbers):,} different numbers, such as "
        f"{fractions[0]!s:.40}; pass `score_column={column}` to learn them as scores or, if "
        f"they are classes, {remedy}"
    )
