"""fastText's lines: a text, and `__label__` before each of its labels."""

import re
from collections import Counter
from collections.abc import Iterator

from fastsub.io.tables.records import Record
from fastsub.io.tables.remarks import Remarks

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_QUOTED_CELL = re.compile(r'"([^"]*(?:""[^"]*)*)"')


def has_labels(lines: list[str]) -> bool:
    is_labelled = [bool(_LABEL.search(line)) for line in lines]
    return lines[0].startswith("__label__") or (
        is_labelled[0] and 2 * sum(is_labelled) > len(lines)
    )


def read_lines(lines: Iterator[str], first_lines: list[str], remarks: Remarks) -> Iterator[Record]:
    mark = remarks.layout.separator or _separator(first_lines, remarks)
    pattern = _LABEL
    if mark:
        pattern = re.compile(r"(?<![^\s{0}])__label__([^\s{0}]+){0}?".format(re.escape(mark)))
    for number, line in enumerate(lines, 1):
        labels, text = pattern.findall(line), pattern.sub("", line).strip()
        if mark and (quoted := _QUOTED_CELL.fullmatch(text)):
            text = quoted[1].replace('""', '"')
        if labels:
            yield Record(
                number, {"label": labels if labels[1:] else labels[0], "text": text}, len(line)
            )
        elif text and remarks.layout.needs_columns:
            remarks.bad_row(number, "expected one __label__ or more, not 0")
        elif text:
            yield Record(number, {"text": text}, len(line))


def _separator(lines: list[str], remarks: Remarks) -> str | None:
    """A table that was saved for fastText has its separator glued to its labels."""
    labels = [match[1] for line in lines if (match := _LABEL.search(line))]
    for mark in ",;|" if labels and not remarks.layout.format else "":
        if 2 * sum(mark in label for label in labels) > len(labels):
            tails = Counter(label.partition(mark)[2] for label in labels)
            # The first words of texts vary, where the parts of a class's name do not.
            n_starts = sum(n for tail, n in tails.items() if n == 1 or tail[:1] in '"')
            if 10 * n_starts >= len(labels):
                return mark
            example = next(label for label in labels if mark in label)
            raise remarks.error(
                f"the label {example!r:.40} could end at {mark!r}; pass `separator={mark!r}` if it "
                "does, or else `format='fasttext'`"
            )
    return None
