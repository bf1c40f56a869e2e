"""What a cell or a column holds. Headers, texts and labels are deduced from these facts alone."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

from fastsub.io.tables.layout import LABEL_NAMES, VAGUE_LABEL_NAMES, Key, plain

Kind = Literal["nothing", "number", "time", "link", "code", "object", "words"]

# As R, pandas, spreadsheets and databases write it. "None" is too often a class.
NO_VALUE = re.compile(r"na|n/a|nan|null|<na>|\\n|#n/a|#(ref|value|name|div/0)[!?]", re.IGNORECASE)

_CALENDAR = (
    r"\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)\b"
)
_CLOCK = r"(?<![a-z])([ap]m|utc|gmt|[ecmp][sd]t|ces?t|t|z|at|st|nd|rd|th)(?![a-z])"
_PATTERNS: dict[Kind, str] = {
    "nothing": rf"({NO_VALUE.pattern})?",
    "number": r"(?!\d+\.\d+\.\d{4})[-+−$€£]? ?[.,]?\d[\d.,'’\s]{0,40}(e[-+]?\d+|[%$€£])?|-?inf",
    "time": rf"(?=.{{6,50}}\Z)(?=.*\d)([-+\d\s/:.,年月日]|{_CALENDAR}|{_CLOCK})+",
    "link": r"(https?://|www\.)\S+|[\w.+-]{0,64}@[\w.-]+",
    "code": r"(?=\D*\d)[!-Z\\^-z|~]+",
    "object": r"""(Counter\(|\[)?\{\s*["'\d].*\}[])]?|[\[(]["'].*["'],?[])]|\[[-+\d\s.,e]*\]""",
}
_KIND = re.compile("|".join(f"(?P<{k}>{p})" for k, p in _PATTERNS.items()), re.I | re.S)
_NAME = re.compile(r"(?!\d)[\w #][\w .:/()#&-]{0,39}(?<!\.)|")
_ID_NAME = re.compile(r"(.*[ .])?(id|idx|index|uuid)|unnamed: 0|index level 0|")
_OF_LABELS = frozenset([*LABEL_NAMES, *VAGUE_LABEL_NAMES])
# A space, or a script that is written without them.
_PHRASE = re.compile(r"\S\s+\S|[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]")
_LONGEST_LABEL = 100  # bytes


def kind_of(cell: Any) -> Kind:
    if isinstance(cell, str):
        found = _KIND.fullmatch(cell.strip())
        return found.lastgroup if found else "words"  # type: ignore[return-value]
    return "nothing" if cell is None else "object" if isinstance(cell, (dict, list)) else "number"


def is_name(cell: str) -> bool:
    """Whether it is as short and plain as the names of columns are."""
    return bool(_NAME.fullmatch(cell.strip())) and len(cell.split()) <= 3


def names_ids(column: Key) -> bool:
    """But for those of classes, such as "label_id"."""
    name = plain(re.sub("(?<=[a-z])(?=I[dD])", " ", str(column)))
    return bool(_ID_NAME.fullmatch(name)) and name.rpartition(" ")[0] not in _OF_LABELS


class Contents:
    """Of some cells of one column."""

    def __init__(self, cells: Iterable[Any]) -> None:
        self.kinds, self.values = Counter[Kind](), Counter[str]()
        for cell in cells:
            if (kind := kind_of(cell)) != "nothing":
                self.kinds[kind] += 1
                self.values[str(cell).strip()] += 1
        self.kind: Kind = max(self.kinds, key=self.kinds.__getitem__, default="nothing")

    @property
    def repeats(self) -> bool:
        """As labels do. Long texts may repeat too, once for each person who labelled them."""
        is_short = all(len(text.encode(errors="replace")) <= _LONGEST_LABEL for text in self.values)
        return is_short and 0 < 2 * len(self.values) <= self.values.total()

    @property
    def has_phrases(self) -> bool:
        phrases = (text for text in self.values if _PHRASE.search(text))
        return self.kind == "words" and 2 * sum(1 for _ in phrases) > len(self.values)

    @property
    def are_names(self) -> bool:
        return all(map(is_name, self.values))

    @property
    def size(self) -> int:
        return sum(map(len, self.values))
