"""Tagged sentences: a token and its tag on each line, and an empty line after each sentence."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from fastsub.io.atomic import StrPath
from fastsub.io.delimited import Row, split_rows
from fastsub.io.header import Key, Layout
from fastsub.io.lines import open_lines
from fastsub.io.table import Table, by_column, table_of_rows

_TOKEN_NAMES = ("token", "word", "tokens", "words", "form", "text")
_TAG_NAMES = ("tag", "label", "pos", "tags", "labels", "upos", "ner")
_SENTENCE_NAMES = ("sentence #", "sentence id", "sentence idx", "sent id", "sentence")


def read_tagged(
    path: StrPath,
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> tuple[list[list[str]], list[list[str]]]:
    """Returns the sentences, as token lists, and their tags.

    Tabs, spaces, commas or semicolons separate the columns. The options are those of
    `read_labelled`. A sentence also ends where a column named "sentence" or "sentence id" changes.
    """
    layout = Layout(text_column, label_column, header, _TOKEN_NAMES, _TAG_NAMES, holds_words=True)
    sentences: list[list[str]] = [[]]
    tags: list[list[str]] = [[]]
    with open_lines(path, encoding) as lines:
        rows = _tidied(split_rows(path, lines, at_spaces=True))
        table = table_of_rows(path, rows, layout)
        if not table.sample:
            raise ValueError(f"{path}: holds no sentences")
        token_at, tag_at = _find_columns(table, layout)
        number_at, number = table.find("", None, _SENTENCE_NAMES), None
        for line, cells, _ in table.records:
            before, number = number, cells.get(number_at) or number  # type: ignore[arg-type]
            if sentences[-1] and (not cells or number != before):
                sentences.append([])
                tags.append([])
            if cells:
                token, tag = (cells.get(at, "").strip(" ") for at in (token_at, tag_at))
                if not (token and tag):
                    found = " ".join(cells.values())[:60]
                    raise ValueError(
                        f"{path}, line {line}: expected a token and a tag, not {found!r}"
                    )
                sentences[-1].append(token)
                tags[-1].append(tag)
    counts = Counter(chain.from_iterable(tags))
    if header is None and not table.has_names and counts[tags[0][0]] == 1 < counts.total() / 200:
        problem = f"only the first token has the tag {tags[0][0]!r}"
        warnings.warn(f"{path}: {problem}; if that row is a header, pass header=True", stacklevel=2)
    _warn_of_letter_case(path, counts)
    return list(filter(None, sentences)), list(filter(None, tags))


def _tidied(rows: Iterable[Row]) -> Iterator[Row]:
    """Leaves out comments. Below the first token, spaces may have been typed for a tab."""
    has_begun = False
    for row in rows:
        cells = row.cells
        has_begun |= len(cells) > 1
        if len(cells) == 1 and has_begun and len(cells[0].split()) == 2:
            yield Row(row.line, cells[0].split())
        elif not (len(cells) == 1 and cells[0].startswith("# ")) and cells[:1] != ["-DOCSTART-"]:
            yield row


def _find_columns(table: Table, layout: Layout) -> tuple[Key, Key]:
    token_at = table.find("text_column", layout.text_column, layout.text_names)
    tag_at = table.find("label_column", layout.label_column, layout.label_names)
    others = [column for column in table.columns if column not in (token_at, tag_at)]
    if token_at is None and others:
        token_at = others.pop(0)
    if tag_at is None and len(others) > 1:
        raise ValueError(f"{table.path}: cannot tell which column has the tags; pass label_column")
    if token_at is None or tag_at == token_at or (tag_at is None and not others):
        raise ValueError(
            f"{table.path}, line {table.sample[0].line}: expected a token and a tag, in two columns"
        )
    tag_at = others[0] if tag_at is None else tag_at
    if not table.has_names and layout.text_column is None:
        columns = by_column(table.sample)
        tokens, tags = set(columns[token_at]), set(columns[tag_at])
        if len(tags) > 2 * len(tokens) or (len(tokens) > 2 and all(map(str.isdecimal, tokens))):
            raise ValueError(
                f"{table.path}: column {token_at} seems not to hold tokens; pass text_column"
            )
    return token_at, tag_at


def _warn_of_letter_case(path: StrPath, tags: Iterable[str]) -> None:
    """Some tag sets do tell such tags apart, so they are not merged."""
    seen: dict[str, str] = {}
    for tag in tags:
        if (other := seen.setdefault(tag.casefold(), tag)) != tag:
            problem = f"{other!r} and {tag!r} are two tags, which differ only in letter case"
            warnings.warn(f"{path}: {problem}", stacklevel=3)
            return
