"""Totals, titles and other rows that must not be taken for labelled texts."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain, compress
from typing import Any

from fastsub.io.tables.columns import distinct_texts
from fastsub.io.tables.examples import TOTAL, Examples
from fastsub.io.tables.header import is_name

_FOOTER = re.compile(TOTAL, re.IGNORECASE)
_MAX_FOOTER_ROWS = 5


def check_last_rows(examples: Examples) -> None:
    """A spreadsheet's total, and what stands below it, must not become classes."""
    labels, counts, remarks = examples.labels, Counter(examples.labels), examples.remarks
    start = len(labels)
    while start > max(2, len(labels) - _MAX_FOOTER_ROWS) and counts[labels[start - 1]] == 1:
        start -= 1
    is_unusual = all(counts[earlier] > 2 for earlier in counts.keys() - set(labels[start:]))
    for row in (row for row in range(start, len(labels)) if len(labels[row]) == 1):
        label, text, number = str(labels[row][0]), examples.text(row), examples.numbers[row]
        if _FOOTER.fullmatch(label) or _FOOTER.fullmatch(text):
            remarks.skip(number, "summary", f"{label!r:.40}")
            labels[row] = None
        elif text and is_unusual and (None in labels[start:] or not distinct_texts([text])):
            remarks.warn(
                f"only {remarks.unit} {number}, at the end, has the label {label!r:.40}; is it a "
                "footer?"
            )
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


def check_first_row(examples: Examples) -> None:
    if not (examples.labels and examples.labels[0]):
        return
    counts = Counter(str(label).casefold() for label in chain.from_iterable(examples.labels))
    n_singles, is_single = list(counts.values()).count(1), next(iter(counts.values())) == 1
    is_alone = is_single and (n_singles == 1 or is_name(examples.text(0)))
    if is_alone and n_singles < counts.total() > 4:
        raise examples.remarks.error(
            f"no other row has the label {examples.labels[0][0]!r:.40}, so this may be a header or "
            "a title; pass `header=True` or `header=False`",
            examples.numbers[0],
        )


def drop_summaries(examples: Examples) -> None:
    """Under columns of numbers, a total is one more number, so only its name shows what it is."""
    for row in range(len(examples.labels))[2:][-_MAX_FOOTER_ROWS:]:
        if examples.places[row] in examples.summaries:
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
