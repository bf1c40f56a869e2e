"""Bracketed trees with a label on each phrase, as the Stanford Sentiment Treebank has them."""

import re
from dataclasses import dataclass
from typing import Any

from fastsub._limits import MAX_TREE_DEPTH
from fastsub.io.atomic import StrPath
from fastsub.io.lines import open_lines

# An opening bracket with its label and any word; a closing one; or stray text.
_PART = re.compile(r"\(\s*([^\s()]*)\s*([^()]*)|\)|[^\s()]+", re.ASCII)
_ESCAPE = re.compile(r"-[LR][RSC]B-|\\[/*]", re.IGNORECASE)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


@dataclass(frozen=True)
class Tree:
    """A sentence with labels on its phrases. The parameters are also its attributes.

    Parameters
    ----------
    words : list of str
        The sentence.
    phrases : dict of (int, int) to label
        `phrases[start, end]` is the label of `words[start:end]`. The whole sentence must have one.
    """

    words: list[str]
    phrases: dict[tuple[int, int], Any]

    def __post_init__(self) -> None:
        if self.phrases.get((0, len(self.words))) is None:
            raise ValueError("the whole sentence has no label")

    @property
    def label(self) -> Any:
        """The label of the whole sentence."""
        return self.phrases[0, len(self.words)]


def read_trees(path: StrPath, *, encoding: str = "utf-8") -> list[Tree]:
    """Reads bracketed trees, such as `(3 (2 a) (3 treat))`.

    Parameters
    ----------
    path : path, or "-" for standard input
        It may be compressed. A tree may take one line or several.
    encoding : str, default="utf-8"
        It is never guessed.

    Returns
    -------
    list of Tree
        Labels are strings or, if all are whole numbers, integers. Treebank escapes such as `-LRB-`
        are undone.
    """
    with open_lines(path, encoding) as lines:
        text = "\n".join(lines)

    def error(at: int, problem: str) -> ValueError:
        line = text.count("\n", 0, at) + 1
        return ValueError(f"{path}, line {line}: {problem}")

    trees: list[Tree] = []
    opened: list[tuple[re.Match[str], int]] = []  # each open bracket, and its first word
    words, phrases = list[str](), dict[tuple[int, int], Any]()
    for part in _PART.finditer(text):
        if part[0].startswith("("):
            if opened and opened[-1][0][2]:
                raise error(part.start(), "a bracket holds a word or more brackets, not both")
            if len(opened) == MAX_TREE_DEPTH:
                raise error(part.start(), f"brackets are nested more than {MAX_TREE_DEPTH:,} deep")
            opened.append((part, len(words)))
            words += [_ESCAPE.sub(_unescape, part[2].rstrip())] if part[2] else []
        elif part[0] != ")" or not opened:
            raise error(part.start(), f"expected a bracketed tree, not {part[0][:60]!r}")
        else:
            bracket, start = opened.pop()
            if start == len(words):
                raise error(bracket.start(), "a bracket needs a label and a word")
            if bracket[1]:
                phrases[start, len(words)] = bracket[1]
            if not opened:
                if (0, len(words)) not in phrases:
                    raise error(bracket.start(), "the whole sentence has no label")
                trees.append(Tree(words, phrases))
                words, phrases = [], {}
    if opened:
        raise error(opened[0][0].start(), "this tree's brackets are never closed")
    if not trees:
        raise ValueError(f"{path}: holds no trees")
    labels = {label for tree in trees for label in tree.phrases.values()}
    if all(re.fullmatch(r"-?[0-9]{1,9}", label) for label in labels):
        return [Tree(t.words, {span: int(n) for span, n in t.phrases.items()}) for t in trees]
    return trees


def _unescape(escape: re.Match[str]) -> str:
    return _BRACKETS.get(escape[0].upper(), escape[0][-1])
