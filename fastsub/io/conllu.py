"""Dependency treebanks in CoNLL-U, which https://universaldependencies.org/format.html defines."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import groupby

from fastsub._limits import MAX_SENTENCE_WORDS
from fastsub.io.atomic import StrPath
from fastsub.io.lines import open_lines
from fastsub.io.streams import open_output

_ID, _FORM, _LEMMA, _UPOS, _XPOS, _FEATS, _HEAD, _DEPREL, _DEPS, _MISC = _COLUMNS = range(10)
_NUMBER = re.compile(r"[0-9]{1,9}")
_MULTIWORD_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")


class _LineError(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index, self.problem = index, problem

    def __str__(self) -> str:
        return f"line {self.index + 1} of the sentence: {self.problem}"


class Sentence:
    """One sentence of a treebank. `str` gives its lines of CoNLL-U.

    `words`, `upos`, `xpos`, `heads` and `relations` have an entry for each word, and none for
    multiword tokens and empty nodes.

    Parameters
    ----------
    lines : iterable of str
        Comments, and rows of ten columns, without line ends. The heads must form one tree, or all
        be "_".
    """

    def __init__(self, lines: Iterable[str]) -> None:
        if isinstance(lines, str):
            raise TypeError("expected a list of lines, not one string")
        self._rows = [_split(index, line) for index, line in enumerate(lines)]
        self._places = _find_words(self._rows)
        if any(head != "_" for head in self._column(_HEAD)):
            self._check_tree()

    @classmethod
    def from_words(
        cls,
        words: Sequence[str],
        upos: Sequence[str] | None = None,
        xpos: Sequence[str] | None = None,
        *,
        heads: Sequence[int] | None = None,
        relations: Sequence[str] | None = None,
    ) -> "Sentence":
        """Makes a sentence from its words, and any of the other columns.

        Parameters
        ----------
        words : list of str
            At least one.
        upos, xpos : list of str, optional
            Each word's universal and language-specific part of speech.
        heads : list of int, optional
            Each word's head: a word's number, from 1, or 0 for the root. They must form one tree.
        relations : list of str, optional
            Each word's relation to its head.

        Returns
        -------
        Sentence
            With "_" in the columns that were not given.
        """
        others = upos, xpos, heads, relations
        columns = [words, *(["_"] * len(words) if given is None else given for given in others)]
        if any(isinstance(column, str) or len(column) != len(words) for column in columns):
            raise ValueError("expected a list of words, and other lists of the same length")
        line = "{}\t{}\t_\t{}\t{}\t_\t{}\t{}\t_\t_"
        return cls(map(line.format, range(1, len(words) + 1), *columns))

    def _column(self, column: int) -> list[str]:
        return [self._rows[place][column] for place in self._places]

    @property
    def comments(self) -> list[str]:
        """The comment lines, as a list, each with its "#"."""
        return [row[0] for row in self._rows if len(row) == 1]

    @property
    def words(self) -> list[str]:
        """The FORM column, as a list of str."""
        return self._column(_FORM)

    @property
    def upos(self) -> list[str]:
        """The universal parts of speech, as a list of str, with "_" where there is none."""
        return self._column(_UPOS)

    @property
    def xpos(self) -> list[str]:
        """The language-specific parts of speech, as a list of str, with "_" where there is none."""
        return self._column(_XPOS)

    @property
    def heads(self) -> list[int] | None:
        """A list of each word's head: its number, from 1, or 0 for the root. `None` if unparsed."""
        heads = self._column(_HEAD)
        return None if heads[0] == "_" else list(map(int, heads))

    @property
    def relations(self) -> list[str]:
        """Each word's relation to its head, as a list of str, with "_" where there is none."""
        return self._column(_DEPREL)

    def _with_parse(self, heads: Iterable[int], relations: Iterable[str]) -> "Sentence":
        rows = [list(row) for row in self._rows]
        for place, head, relation in zip(self._places, heads, relations, strict=True):
            rows[place][_HEAD], rows[place][_DEPREL] = str(head), relation
        return Sentence(map("\t".join, rows))

    def _check_tree(self) -> None:
        children: list[list[int]] = [[] for _ in range(len(self) + 1)]
        for word, (place, head) in enumerate(
            zip(self._places, self._column(_HEAD), strict=True), 1
        ):
            if not _NUMBER.fullmatch(head) or int(head) > len(self):
                raise _LineError(place, f"HEAD must be from 0 to {len(self)}, not {head[:20]!r}")
            children[int(head)].append(word)
            if len(children[0]) > 1:
                raise _LineError(place, "a second word has HEAD 0, and a tree has one root")
        reached = [0]
        for word in reached:
            reached += children[word]
        if lost := set(range(len(children))) - set(reached):
            raise _LineError(self._places[min(lost) - 1], "its heads run in a cycle")

    def __len__(self) -> int:
        """`len(sentence)`.

        Returns
        -------
        int
            The number of words.
        """
        return len(self._places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sentence) and self._rows == other._rows

    def __str__(self) -> str:
        return "".join("\t".join(row) + "\n" for row in self._rows)

    def __repr__(self) -> str:
        return f"<Sentence {' '.join(self.words)[:60]!r}>"


def _split(index: int, line: str) -> tuple[str, ...]:
    if "\n" in line:
        raise _LineError(index, "it holds a line break")
    if line.startswith("#"):
        return (line,)
    trimmed = line.strip(" \t")
    fields = trimmed.split("\t") if "\t" in trimmed else re.split(" +", trimmed)
    if len(fields) != len(_COLUMNS):
        problem = f"expected a # comment, or 10 columns with tabs between, not {line[:60]!r}"
        raise _LineError(index, problem)
    return tuple(field.strip(" ") or "_" for field in fields)


def _find_words(rows: list[tuple[str, ...]]) -> list[int]:
    places: list[int] = []
    for index, row in enumerate(rows):
        if row[_ID] == str(len(places) + 1):
            places.append(index)
        elif len(row) > 1 and not _MULTIWORD_OR_EMPTY_NODE.fullmatch(row[_ID]):
            hint = "; an empty line must end each sentence" if row[_ID] == "1" else ""
            raise _LineError(index, f"expected word {len(places) + 1}, not {row[_ID][:20]!r}{hint}")
    if not 1 <= len(places) <= MAX_SENTENCE_WORDS:
        span = f"1 to {MAX_SENTENCE_WORDS:,} words"
        raise _LineError(0, f"a sentence must have {span}, not {len(places):,}")
    return places


def read_conllu(path: StrPath, *, encoding: str = "utf-8") -> list[Sentence]:
    """Reads a treebank in CoNLL-U, parsed or not.

    Parameters
    ----------
    path : path, or "-" for standard input
        It may be compressed. Tabs or spaces separate the columns.
    encoding : str, default="utf-8"
        It is never guessed.

    Returns
    -------
    list of Sentence
        In order. Comments that stand alone join the sentence after them, or else the last.
    """
    return list(stream_conllu(path, encoding))


def stream_conllu(path: StrPath, encoding: str) -> Generator[Sentence, None, None]:
    with open_lines(path, encoding) as lines:
        for block in _blocks(path, lines):
            try:
                yield Sentence(line for _, line in block)
            except _LineError as error:
                number = block[error.index][0]
                raise ValueError(f"{path}, line {number}: {error.problem}") from None


def _blocks(path: StrPath, lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Each sentence's numbered lines. One is held back, since the last takes closing comments."""
    held: list[tuple[int, str]] = []
    block: list[tuple[int, str]] = []
    for is_text, group in groupby(enumerate(lines, 1), lambda entry: bool(entry[1].strip())):
        entries = list(group) if is_text else []
        block += entries
        if not all(line.startswith("#") for _, line in entries):
            if held:
                yield held
            held, block = block, []
    if not held:
        raise ValueError(f"{path}: holds no sentences")
    yield held + block


def write_conllu(treebank: Iterable[Sentence], path: StrPath) -> None:
    """Writes a treebank as CoNLL-U, in UTF-8.

    Parameters
    ----------
    treebank : iterable of Sentence
        An iterator is taken a sentence at a time. If it fails, an old file stays as it was.
    path : path, or "-" for standard output
        It is compressed if its suffix is .gz, .bz2, .xz or .zst.
    """
    sentences = treebank if isinstance(treebank, Iterator) else check_treebank(treebank)
    with open_output(path) as file:
        for sentence in sentences:
            check_treebank([sentence])
            file.write(f"{sentence}\n".encode())


def check_treebank(treebank: Iterable[Sentence], *, parsed: bool = False) -> list[Sentence]:
    sentences = list(treebank) if isinstance(treebank, Iterable) else [treebank]
    if isinstance(treebank, Sentence) or not all(isinstance(s, Sentence) for s in sentences):
        raise TypeError(
            "expected a list of sentences, from read_conllu or Sentence.from_words, "
            f"not {treebank!r:.60}"
        )
    for number, sentence in enumerate(sentences if parsed else [], 1):
        if sentence.heads is None:
            raise ValueError(f"sentence {number}, {sentence!r}, is not parsed: its HEADs are _")
    return sentences
