"""Which column holds the texts: the one that is named, or the only one that can."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fastsub.io.tables import twitter, twitter_archive
from fastsub.io.tables.cells import Contents, names_ids
from fastsub.io.tables.layout import SURE_TEXT_NAMES, VAGUE_LABEL_NAMES, Key, plain
from fastsub.io.tables.records import Column, TabularFile
from fastsub.io.tables.remarks import Remarks

_MAX_INNER = 200  # fields: the keys of an object may be ids, new in each record
_PRINTED_BYTES = re.compile(r"""\s*b(['"]).*(\1\s*\Z|\\x[0-9a-f]{2})""")
_PRINTED_UTF8 = re.compile(r"\\x[c-f][0-9a-f]\\x[89ab][0-9a-f]")  # where the b'' was cut off


def given_column(table: TabularFile, option: str, wanted: Key | None) -> Key | None:
    if wanted is None:
        return None
    if isinstance(wanted, int):
        if -len(table.columns) <= wanted < len(table.columns):
            return table.columns[wanted]
    elif wanted in table.columns or any(cell is not None for cell in table.sampled(wanted)):
        return wanted
    elif alike := named_columns(table.columns, [plain(wanted)]):
        return alike[0]
    raise table.remarks.error(f"`{option}={wanted!r}` is not among its columns")


def group_column(table: TabularFile) -> Key | None:
    return given_column(table, "group_column", table.remarks.layout.group_column)


def candidate_columns(table: TabularFile) -> list[Key]:
    """Those that may hold texts or labels: all but the groups' column, or the object it is in."""
    group, layout = group_column(table), table.remarks.layout
    if layout.label_column is None and group in named_columns(table.columns, ["label", "labels"]):
        problem = f"`group_column={group!r}` names the column that `label_column` would be"
        raise table.remarks.error(f"{problem}; pass another, or that option too")
    if isinstance(group, str) and group not in table.columns:
        group = group.partition(".")[0]
    return [key for key in table.columns if key != group]


def named_columns(columns: Iterable[Key], names: Sequence[str]) -> list[Key]:
    """Those that have one of the names, in the order of the names."""
    found = [key for key in columns if isinstance(key, str) and plain(key) in names]
    return sorted(found, key=lambda key: names.index(plain(str(key))))


def only_one(table: TabularFile, option: str, columns: Sequence[Key], advice: str = "") -> Key:
    if columns[1:]:
        listed = " or ".join(f"{key!r:.40}" for key in columns[:8]) + " or more" * bool(columns[8:])
        what = "texts" if option == table.remarks.layout.text_option else "labels"
        raise table.remarks.error(f"the {what} could be in {listed}; pass `{option}`{advice}")
    return columns[0]


def find_text(table: TabularFile, labels_at: Sequence[Key] = ()) -> Column:
    layout = table.remarks.layout
    given = given_column(table, layout.text_option, layout.text_column)
    column = given if given is not None else tweet_column(table) or _deduce_text(table, labels_at)
    check_texts(table, column)
    return column


def tweet_column(table: TabularFile) -> Column | None:
    column = twitter.text_column([r.cells for r in table.sample]) if table.is_typed else None
    return column and (twitter_archive.text_column(table.remarks) or column)


def check_texts(table: TabularFile, column: Column) -> None:
    texts, option = table.sampled(column), table.remarks.layout.text_option
    warn_of_printed_bytes(texts, table.remarks)
    pairs = zip(texts, table.sampled(tweet_column(table) or column), strict=True)
    if any(isinstance(text, str) and "…" in text[-30:] and text != whole for text, whole in pairs):
        table.remarks.warn(f"some tweets are cut short in {column!r}; leave `{option}` out")


def _deduce_text(table: TabularFile, labels_at: Sequence[Key]) -> Key:
    layout = table.remarks.layout
    if len(table.columns) == 1 and not table.is_typed:
        return table.columns[0]
    others = [key for key in candidate_columns(table) if key not in labels_at]
    sure, named = (named_columns(others, names) for names in (SURE_TEXT_NAMES, layout.text_names))
    if len(sure) == 1 and plain(str(sure[0])) == "text":
        return sure[0]
    inner = (name for r in table.sample for key in others for name in _inner(key, r.cells.get(key)))
    keys = [key for key in others if not names_ids(key)] + [*dict.fromkeys(inner)][:_MAX_INNER]
    contents = {key: Contents(table.sampled(key)) for key in keys}
    wordy = {key: column for key, column in contents.items() if column.kind == "words"}
    possible = _possible_texts(wordy, [*labels_at, *named_columns(others, layout.label_names)])
    if found := [key for key in sure if key in wordy]:
        return only_one(table, layout.text_option, found)
    if found := [key for key in named if key in wordy]:
        # A "comment" may be a remark on the text.
        longer = [key for key in possible if wordy[key].size > wordy[found[0]].size]
        rivals = [key for key in longer if key not in found and wordy[key].has_phrases]
        return only_one(table, layout.text_option, found + rivals)
    if named and not any(wordy[key].has_phrases for key in possible):
        return only_one(table, layout.text_option, named)
    if not possible:
        problem = f"no column holds words that vary; pass `{layout.text_option}` if one is the text"
        raise table.remarks.error(problem)
    table.remarks.guess(layout.text_option, only := only_one(table, layout.text_option, possible))
    return only


def _possible_texts(wordy: dict[Key, Contents], labels_at: list[Key]) -> list[Key]:
    """Beside phrases that vary, single words are names or ids, and what repeats is a label."""
    keys = [key for key in wordy if key not in labels_at]
    phrases = [key for key in keys if wordy[key].has_phrases]
    sure = [key for key in phrases if not wordy[key].repeats]
    found = sure or [key for key in keys if key in phrases or not wordy[key].repeats]
    short = [key for key in found if wordy[key].are_names]
    if labels_at:  # then a text may repeat, beside the names of people or shops
        return phrases if sure == short != [] else found
    # In a few rows labels hardly repeat, but they are short, and may be named as labels are.
    labels = named_columns(short, VAGUE_LABEL_NAMES)
    if sure and short != found:
        labels += [key for key in short if len(wordy[key].values) < wordy[key].values.total() < 6]
    return [key for key in found if key not in labels] or found


def _inner(key: Key, cell: Any) -> Iterator[Key]:
    """The dotted names of the strings inside an object."""
    for name, value in cell.items() if isinstance(cell, dict) else ():
        if isinstance(value, str):
            yield f"{key}.{name}"
        yield from _inner(f"{key}.{name}", value)


def warn_of_printed_bytes(texts: Iterable[Any], remarks: Remarks) -> None:
    odd = (text for text in texts if isinstance(text, str) and (text[:1] in "b " or "\\" in text))
    if any(_PRINTED_BYTES.match(text) or _PRINTED_UTF8.search(text) for text in odd):
        remarks.warn(
            "some texts are Python bytes as a script printed them, b'...', so escapes such as "
            r"\xe2 become words; decode them before saving, or with ast.literal_eval(text).decode()"
        )
