"""Totals, titles and other rows that must not be taken for labelled texts."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain, compress
from typing import Any

from fastsub.io.tables.cells import kind_of
from fastsub.io.tables.examples import TOTAL, Examples
from fastsub.io.tables.layout import LABEL_NAMES, TEXT_NAMES, plain

_FOOTER = re.compile(TOTAL, re.IGNORECASE)
_UNIT = re.compile(
    r":?[-=]{2,}:?|\(.{1,40}\)|str(ing)?|(free )?text|object|(var)?char(acter|\(\d+\))?|factor"
    r"|int(eger|\d+)?|num(ber|eric)|bool(ean)?|categor(y|ical)|nominal|discrete",
    re.IGNORECASE,
)
_MAX_FOOTER_ROWS = 5


def drop_footers(examples: Examples) -> None:
    """A spreadsheet's total, and what stands below it, must not become classes."""
    labels, counts, remarks = examples.labels, Counter(examples.labels), examples.remarks
    start = len(labels)
    while start > max(2, len(labels) - _MAX_FOOTER_ROWS) and counts[labels[start - 1]] == 1:
        start -= 1
    is_unusual = all(counts[earlier] > 2 for earlier in counts.keys() - set(labels[start:]))
    for row in (row for row in range(start, len(labels)) if len(labels[row]) == 1):
        label, text, number = str(labels[row][0]), examples.text(row), examples.numbers[row]
        is_below_total = is_unusual and None in labels[start:]
        if _FOOTER.fullmatch(label) or _FOOTER.fullmatch(text) or is_below_total:
            remarks.skip(number, "summary", f"{label!r:.40}")
            labels[row] = None
        elif is_unusual and kind_of(text) in ("number", "time") and _has_words(examples, start):
            remarks.bad_row(number, f"no other row has the label {label!r:.40}, so it is a footer")
            labels[row] = None
    examples.drop_unlabelled()


def _has_words(examples: Examples, end: int) -> bool:
    above = range(max(0, end - _MAX_FOOTER_ROWS), end)
    return any(kind_of(examples.text(row)) == "words" for row in above)


def drop_units(examples: Examples) -> None:
    """A row under the header may say what each column holds, or underline its name."""
    labels = examples.labels
    if len(labels) < 3 or len(labels[0]) != 1 or labels.count(labels[0]) > 1:
        return
    if all(_UNIT.fullmatch(str(cell)) for cell in (labels[0][0], examples.text(0))):
        examples.remarks.skip(examples.numbers[0], "heading", f"{labels[0][0]!r:.40}")
        labels[0] = None
        examples.drop_unlabelled()


def drop_headers(examples: Examples) -> None:
    """Those of files that were joined end to end, where the first had none, or another."""
    suspects = {x for x in set(examples.labels) if len(x) == 1 and plain(str(x[0])) in LABEL_NAMES}
    for row, labels in enumerate(examples.labels if suspects else ()):
        if labels in suspects and plain(examples.text(row)) in TEXT_NAMES:
            examples.remarks.skip(examples.numbers[row], "header")
            examples.labels[row] = None
    examples.drop_unlabelled()


def check_rows_with_no_text(examples: Examples) -> None:
    """A title, a comment or the tail of a wrapped line must not become a class."""
    if all(has_text := bytes(examples.kept(examples.has_text))):
        return
    classes = set(chain.from_iterable(compress(examples.labels, has_text)))
    for row, labels in enumerate(examples.labels):
        if not has_text[row] and not classes.issuperset(labels):
            problem = f"expected a label and a text, but it has only {labels[0]!r:.40}"
            examples.remarks.bad_row(examples.numbers[row], problem)
            examples.labels[row] = None
    examples.drop_unlabelled()


def drop_summaries(examples: Examples, may_have_text: bool = True) -> None:
    """Under columns of numbers, a total is one more number, so only its name shows what it is."""
    for row in range(len(examples.labels))[2:][-_MAX_FOOTER_ROWS:]:
        if examples.places[row] in examples.summaries and (may_have_text or not examples.text(row)):
            examples.remarks.skip(examples.numbers[row], "summary")
            examples.labels[row] = None
    examples.drop_unlabelled()


def check_numbers_with_no_text(examples: Examples) -> None:
    """A total with no name, or the tail of a wrapped line, must not become an outlier."""
    has_text = bytes(examples.kept(examples.has_text))
    if all(has_text) or not any(has_text):
        return
    usual = list(compress(examples.labels, has_text))
    low, high = (pick(chain.from_iterable(map(_numbers, usual))) for pick in (min, max))
    for row, label in enumerate(examples.labels):
        if not has_text[row] and (odd := [x for x in _numbers(label) if not low <= x <= high]):
            problem = f"it has no text, and {odd[0]:g} is outside the range of the rows that do"
            examples.remarks.bad_row(examples.numbers[row], problem)
            examples.labels[row] = None
    examples.drop_unlabelled()


def _numbers(label: Any) -> Collection[float]:
    if isinstance(label, float):
        return [label]
    return [0.0, *label.values()] if isinstance(label, dict) else [0.0, 1.0]
