"""What the user said of a file, which outranks its name and its content."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fastsub._checks import check_choice

FORMATS = ("csv", "tsv", "jsonl", "json", "fasttext", "parquet", "excel", "lines")

# Usual names of the two columns, the surest first.
TEXT_NAMES = (
    *("text", "tweet", "tweet text", "full text", "sentence"),
    *("message", "content", "review", "comment", "body", "utterance"),
)
SURE_TEXT_NAMES = TEXT_NAMES[:5]
LABEL_NAMES = ("label", "labels", "sentiment", "class", "polarity", "category")
# These decide nothing by themselves, but another usual name does not outrank them.
VAGUE_LABEL_NAMES = (
    *("target", "y", "gold", "gold label", "truth", "tag", "tags", "topic", "intent", "emotion"),
    *("stance", "rating", "stars", "score", "categories", "classification", "annotation"),
)

Key = str | int  # a column's name or, where there is no header, its position


@dataclass(frozen=True, kw_only=True)
class Layout:
    text_column: Key | None = None
    label_column: Key | None = None
    group_column: Key | None = None
    header: bool | None = None
    format: str | None = None
    separator: str | None = None
    sheet: Key | Sequence[Key] | None = None
    encoding: str = "utf-8"
    skip_bad_rows: bool = False

    # What the kind of data says.
    text_option: str = "text_column"
    text_names: Sequence[str] = TEXT_NAMES
    label_names: Sequence[str] = LABEL_NAMES
    needs_columns: bool = False  # or else each line may be a text
    has_known_classes: bool = False  # its labels will be checked, so they need not repeat
    is_corpus: bool = False  # whose words may have tabs between them
    holds_words: bool = False  # then spaces may separate, and a cell of data be a usual name

    # Shards share a layout, so that what holds for all of them is said once.
    said: set[str] = field(default_factory=set, compare=False)

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("`format`", self.format, FORMATS)
        mark = self.separator
        if mark is not None and not (isinstance(mark, str) and re.fullmatch(r'[^"\r\n\0]', mark)):
            raise ValueError(f"`separator` must be one character, and no quote, not {mark!r}")
        if mark and self.format not in (None, "csv", "tsv", "fasttext"):
            raise ValueError(f"`format={self.format!r}` takes no `separator`")
        if self.format == "lines" and self.names_columns:
            raise ValueError(f"`format='lines'` takes no `{self.text_option}` or `header`")

    @property
    def names_columns(self) -> bool:
        return (self.text_column, self.header, self.separator) != (None, None, None)


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()
