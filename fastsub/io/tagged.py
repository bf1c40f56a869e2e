"""Tagged sentences: a token and its tag on each line, and an empty line after each sentence."""

from itertools import groupby

from fastsub.io.atomic import StrPath
from fastsub.io.streams import read_text, split_lines


def read_tagged(
    path: StrPath, *, encoding: str = "utf-8"
) -> tuple[list[list[str]], list[list[str]]]:
    """Returns the sentences, as token lists, and their tags. A tab or spaces precede a tag."""
    sentences, tags = [], []
    numbered = enumerate(split_lines(read_text(path, encoding)), 1)
    for is_sentence, lines in groupby(numbered, lambda entry: bool(entry[1].strip())):
        if is_sentence:
            pairs = [_split(path, number, line) for number, line in lines]
            sentences.append([token for token, _ in pairs])
            tags.append([tag for _, tag in pairs])
    if not sentences:
        raise ValueError(f"{path}: holds no sentences")
    return sentences, tags


def _split(path: StrPath, number: int, line: str) -> tuple[str, str]:
    line = line.strip(" \t")
    fields = [field.strip(" ") for field in line.split("\t" if "\t" in line else " ") if field]
    if len(fields) != 2:
        raise ValueError(
            f"{path}, line {number}: expected a token, a tab and a tag, not {line[:60]!r}"
        )
    return fields[0], fields[1]
