"""Tagged sentences: a token and its tag on each line, and an empty line after each sentence."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from fastsub.io.atomic import StrPath
from fastsub.io.tables.columns import given_column, named_columns, only_one
from fastsub.io.tables.delimited import Row
from fastsub.io.tables.layout import Key, Layout
from fastsub.io.tables.opening import open_input
from fastsub.io.tables.records import TabularFile
from fastsub.io.tables.remarks import Remarks
from fastsub.io.tables.row_tables import table_of_rows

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
    format: str | None = None,
    separator: str | None = None,
    sheet: str | int | Sequence[str | int] | None = None,
) -> tuple[list[list[str]], list[list[str]]]:
    """Reads sentences that have a token and its tag in each row.

    Tabs, spaces, commas or semicolons separate the columns. An empty row ends a sentence, as does
    a new value in a column named "sentence" or "sentence id".

    Parameters
    ----------
    path : path, or "-" for standard input
        A text table, which may be compressed, or a workbook.
    text_column, label_column : str or int, optional
        Those of the tokens and of the tags: a name, or a position from 0.
    header, encoding, format, separator, sheet
        As for `read_labelled`.

    Returns
    -------
    sentences : list of list of str
        The tokens of each.
    tags : list of list of str
        One for each token, in the letter case of the file.
    """
    layout = Layout(
        text_column=text_column,
        label_column=label_column,
        header=header,
        format=format,
        separator=separator,
        sheet=sheet,
        encoding=encoding,
        text_names=_TOKEN_NAMES,
        label_names=_TAG_NAMES,
        needs_columns=True,
        holds_words=True,
    )
    sentences: list[list[str]] = [[]]
    tags: list[list[str]] = [[]]
    with open_input(path, layout) as opened:
        table = table_of_rows(_tidied(opened.rows()), opened.remarks)
        if not table.sample:
            raise ValueError(f"{path}: holds no sentences")
        token_at, tag_at = _find_columns(table, layout)
        number_at, number = next(iter(named_columns(table.columns, _SENTENCE_NAMES)), None), None
        for line, cells, _ in table.records:
            before, number = number, cells.get(number_at) or number
            if sentences[-1] and (not cells or number != before):
                sentences.append([])
                tags.append([])
            if cells:
                token, tag = (cells.get(at, "").strip(" ") for at in (token_at, tag_at))
                if not (token and tag):
                    found = " ".join(cells.values()).strip()[:60]
                    raise table.remarks.error(f"expected a token and a tag, not {found!r}", line)
                sentences[-1].append(token)
                tags[-1].append(tag)
    counts = Counter(chain.from_iterable(tags))
    if header is None and not table.has_names and counts[tags[0][0]] == 1 < counts.total() / 200:
        problem = f"only the first token has the tag {tags[0][0]!r}"
        raise table.remarks.error(f"{problem}; pass `header=True`, or `header=False` if it is data")
    _warn_of_letter_case(counts, table.remarks)
    return list(filter(None, sentences)), list(filter(None, tags))


def _tidied(rows: Iterable[Row]) -> Iterator[Row]:
    """Leaves out comments. Below the first token, spaces may have been typed for a tab."""
    has_begun = False
    for row in rows:
        cells = row.cells
        has_begun |= len(cells) > 1
        if len(cells) == 1 and has_begun and len(cells[0].split()) == 2:
            yield Row(row.number, cells[0].split())
        elif not (len(cells) == 1 and cells[0].startswith("# ")) and cells[:1] != ["-DOCSTART-"]:
            yield row


def _find_columns(table: TabularFile, layout: Layout) -> tuple[Key, Key]:
    token_at = _named(table, "text_column", layout.text_column, layout.text_names)
    tag_at = _named(table, "label_column", layout.label_column, layout.label_names)
    others = [column for column in table.columns if column not in (token_at, tag_at)]
    if token_at is None and others:
        token_at = others.pop(0)
    if tag_at is None and len(others) > 1:
        raise table.remarks.error("cannot tell which column has the tags; pass `label_column`")
    if token_at is None or tag_at == token_at or (tag_at is None and not others):
        problem = "expected a token and a tag, in two columns"
        raise table.remarks.error(problem, table.sample[0].number)
    tag_at = others[0] if tag_at is None else tag_at
    if not table.has_names and layout.text_column is None:
        tokens, tags = ({*filter(None, table.sampled(at))} for at in (token_at, tag_at))
        if len(tags) > 2 * len(tokens) or (len(tokens) > 2 and all(map(str.isdecimal, tokens))):
            problem = f"column {token_at} seems not to hold tokens; pass `text_column`"
            raise table.remarks.error(problem)
    return token_at, tag_at


def _named(table: TabularFile, option: str, wanted: Key | None, names: Sequence[str]) -> Key | None:
    if wanted is not None:
        return given_column(table, option, wanted)
    named = named_columns(table.columns, names)
    return only_one(table, option, named) if named else None


def _warn_of_letter_case(tags: Iterable[str], remarks: Remarks) -> None:
    """Some tag sets do tell such tags apart, so they are not merged."""
    seen: dict[str, str] = {}
    for tag in tags:
        if (other := seen.setdefault(tag.casefold(), tag)) != tag:
            problem = f"{other!r} and {tag!r} are two tags, which differ only in letter case"
            remarks.warn(problem)
            return
