"""Which column holds the texts: the one that the user named, one with a usual name, or a guess."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from fastsub.io.tables import twitter
from fastsub.io.tables.layout import Key, plain
from fastsub.io.tables.records import Column, TabularFile
from fastsub.io.tables.remarks import Remarks

_NUMBER_OR_TIME = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*|.{0,20}\d:\d\d:\d\d.{0,12}", re.I)
_VOTES = re.compile(r"""\{(["'][^"']*["']: ?[-+\d.e]+(, ?)?)+\}""")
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


def choose(table: TabularFile, option: str, best: Key, rivals: Sequence[Key]) -> Key:
    if rivals:
        others = " or ".join(f"{rival!r:.40}" for rival in rivals[:5])
        table.remarks.warn(f"took `{option}={best!r}`, but it could be {others}; pass one")
    return best


def find_text(table: TabularFile, label_column: Key | None = None) -> Column:
    layout = table.remarks.layout
    given = given_column(table, layout.text_option, layout.text_column)
    column = given if given is not None else tweet_column(table) or _guess_text(table, label_column)
    check_texts(table, column)
    return column


def tweet_column(table: TabularFile) -> Column | None:
    return twitter.text_column([r.cells for r in table.sample]) if table.is_typed else None


def check_texts(table: TabularFile, column: Column) -> None:
    texts, option = table.sampled(column), table.remarks.layout.text_option
    warn_of_printed_bytes(texts, table.remarks)
    pairs = zip(texts, table.sampled(tweet_column(table) or column), strict=True)
    if any(isinstance(text, str) and "…" in text[-30:] and text != whole for text, whole in pairs):
        table.remarks.warn(f"some tweets are cut short in {column!r}; leave `{option}` out")


def _guess_text(table: TabularFile, label_column: Key | None) -> Key:
    """With no name to go by, it is the column with the most words."""
    layout = table.remarks.layout
    if len(table.columns) == 1 and not table.is_typed:
        return table.columns[0]
    others = [key for key in candidate_columns(table) if key != label_column]
    named = named_columns(others, layout.text_names)
    if named and plain(str(named[0])) == "text":
        return choose(table, layout.text_option, named[0], named[1:])
    texts = {key: distinct_texts(table.sampled(key)) for key in others}
    sizes = {
        key: (sum(len(t.split()) for t in cells), sum(map(len, cells)))
        for key, cells in texts.items()
    }
    prose = [
        key for key, cells in texts.items() if 2 * sum(" " in t.strip() for t in cells) > len(cells)
    ]
    if named:
        wordier = [key for key in prose if sizes[key] > sizes[named[0]] and key not in named]
        if not (rivals := named[1:] + wordier) and set(prose) - {named[0]}:
            table.remarks.guess(layout.text_option, named[0])
        return choose(table, layout.text_option, named[0], rivals)
    best = max(others, key=sizes.__getitem__, default=None)
    # Among JSON's many short strings, a text that is nested deeper would lose to any of them.
    is_nested = any(isinstance(cell, dict) for r in table.sample for cell in r.cells.values())
    if best is None or not texts[best] or (is_nested and best not in prose):
        problem = f"no column holds words; pass `{layout.text_option}` if one is the text"
        raise table.remarks.error(problem)
    n_needed = len(texts[best]) / 2 if best in prose else 0  # labels of several words repeat
    rivals = [key for key in prose if key != best and len(texts[key]) >= n_needed]
    if not rivals:
        table.remarks.guess(layout.text_option, best)
    return choose(table, layout.text_option, best, rivals)


def distinct_texts(cells: Iterable[Any]) -> set[str]:
    texts = {cell for cell in cells if isinstance(cell, str) and cell.strip()}
    return {
        text for text in texts if not (_NUMBER_OR_TIME.fullmatch(text) or _VOTES.fullmatch(text))
    }


def warn_of_printed_bytes(texts: Iterable[Any], remarks: Remarks) -> None:
    odd = (text for text in texts if isinstance(text, str) and (text[:1] in "b " or "\\" in text))
    if any(_PRINTED_BYTES.match(text) or _PRINTED_UTF8.search(text) for text in odd):
        remarks.warn(
            "some texts are Python bytes as a script printed them, b'...', so escapes such as "
            r"\xe2 become words; decode them before saving, or with ast.literal_eval(text).decode()"
        )
