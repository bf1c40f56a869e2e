"""SemEval's tweets as its download scripts left them, under several layers of escapes."""

import re
from collections.abc import Sequence

_TWEET_ID = re.compile(r"\d{15,20}")
_LABELS = {"positive", "negative", "neutral", "objective", "objective-or-neutral"}
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ESCAPE = re.compile(r'\\u[0-9a-fA-F]{4}|\\?"+|' + "|".join(_ENTITIES))


def is_original(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most rows start with a tweet's id, and end with a label of the task and a text."""
    n_fitting = sum(
        len(cells) > 2 and bool(_TWEET_ID.fullmatch(cells[0])) and cells[-2].lower() in _LABELS
        for cells in rows
    )
    return 2 * n_fitting > len(rows)


def restore(cells: list[str]) -> list[str]:
    """The row with its tweet, if it has one, as it was typed. A date may follow that."""
    at = next((i for i in range(2, len(cells)) if cells[i - 1].lower() in _LABELS), None)
    if at is None:
        return cells
    text = cells[at].strip()
    is_quoted = len(text) > 1 and text.startswith('"') and text.endswith('"')
    words = _ESCAPE.sub(_unescaped, text[1:-1] if is_quoted else text).split()
    return [*cells[:at], " ".join(words), *cells[at + 1 :]]


def _unescaped(escape: re.Match[str]) -> str:
    if escape[0].startswith("\\u"):
        return chr(int(escape[0][2:], 16))
    return _ENTITIES.get(escape[0], '"')
