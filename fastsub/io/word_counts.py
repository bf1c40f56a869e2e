"""word2vec's vocabulary file: a word and its count on each line."""

import re
from collections.abc import Mapping

from fastsub.io.atomic import StrPath
from fastsub.io.lines import open_lines
from fastsub.io.streams import open_output

_ROW = re.compile(r"\s*(\S+)\s+(\d{1,15})\s*", re.ASCII)


def read_word_counts(path: StrPath, encoding: str = "utf-8") -> dict[str, int]:
    counts: dict[str, int] = {}
    with open_lines(path, encoding) as lines:
        for number, line in enumerate(lines, 1):
            if row := _ROW.fullmatch(line):
                counts[row[1]] = counts.get(row[1], 0) + int(row[2])
            elif line.strip():
                raise ValueError(f"{path}, line {number}: expected a word, a space and its count")
    return counts


def write_word_counts(path: StrPath, counts: Mapping[str, int]) -> None:
    with open_output(path) as file:
        file.writelines(f"{word} {count}\n".encode() for word, count in counts.items())
