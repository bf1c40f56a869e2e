"""SemEval's tweets as its download scripts left them, under several layers of escapes."""

import re
from collections.abc import Sequence
from typing import Any

_TWEET_ID = re.compile(r"\d{15,20}")
_LABELS = {"positive", "negative", "neutral", "objective", "objective-or-neutral"}
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ESCAPE = re.compile(r'\\u[0-9a-fA-F]{4}|\\?"+|' + "|".join(_ENTITIES))


def is_original(first_cells: Sequence[Any], labels: Sequence[Any]) -> bool:
    """Whether most rows start with a tweet's id, and all have one of the task's labels."""
    n_ids = sum(bool(_TWEET_ID.fullmatch(str(cell))) for cell in first_cells)
    return 2 * n_ids > len(labels) and {str(label).lower() for label in labels} <= _LABELS


def restore_tweet(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell.startswith('"') and cell.endswith('"')
    return " ".join(_ESCAPE.sub(_unescaped, cell[1:-1] if is_quoted else cell).split())


def _unescaped(escape: re.Match[str]) -> str:
    if escape[0].startswith("\\u"):
        return chr(int(escape[0][2:], 16))
    return _ENTITIES.get(escape[0], '"')
