"""The tags and the relations that a parser knows, and their numbers."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._limits import MAX_RELATIONS
from fastsub.io.conllu import Sentence
from fastsub.models.parser.transitions import NOTHING, ROOT
from fastsub.models.supervised.forest import Ints

COLUMNS = {"both": ("upos", "xpos"), "upos": ("upos",), "xpos": ("xpos",), "none": ()}

_UNKNOWN_TAG, _FIRST_TAG = 2, 3  # after the tags of NOTHING and ROOT


@dataclass
class Inventory:
    tags: dict[str, list[str]]  # of each column that is used
    word_relations: list[str]
    root_relations: list[str]

    def __post_init__(self) -> None:
        self.relations = sorted({*self.word_relations, *self.root_relations})
        self.fits_word = np.isin(self.relations, self.word_relations)
        self.fits_root = np.isin(self.relations, self.root_relations)
        self.n_tags = _FIRST_TAG + sum(map(len, self.tags.values()))
        if not self.word_relations or not self.root_relations:
            raise ValueError("a parser needs a training sentence of two words or more")
        if len(self.relations) > MAX_RELATIONS:
            raise ValueError(f"there are more than {MAX_RELATIONS:,} kinds of relation")

    @classmethod
    def of(cls, treebank: Sequence[Sentence], pos: str) -> "Inventory":
        """Leaves out a column that the treebank does not fill."""
        found = {column: set(_flat(treebank, column)) for column in COLUMNS[pos]}
        tags = {column: sorted(names) for column, names in found.items() if names != {"_"}}
        if found and not tags and treebank:
            problem = f"the treebank has no tags for pos={pos!r}, so the parser will read none"
            warnings.warn(f"{problem}; choose another `pos`", stacklevel=3)
        arcs = set(zip(_flat(treebank, "relations"), _flat(treebank, "heads"), strict=True))
        to_words, to_root = {r for r, head in arcs if head}, {r for r, head in arcs if not head}
        return cls(tags, sorted(to_words), sorted(to_root))

    def describe(self) -> dict[str, Any]:
        return {"tags": self.tags, "relations": [self.word_relations, self.root_relations]}

    @classmethod
    def restore(cls, params: Mapping[str, Any]) -> "Inventory":
        saved = dict(params["tags"])
        tags = {column: list(saved[column]) for column in COLUMNS["both"] if column in saved}
        return cls(tags, *(list(map(str, names)) for names in params["relations"]))

    def node_tags(self, treebank: Sequence[Sentence]) -> NDArray[np.int32]:
        """A row for each column of tags, with an entry for each node."""
        rows, first = [], _FIRST_TAG
        for column, known in self.tags.items():
            tags, ids = _flat(treebank, column), {tag: first + i for i, tag in enumerate(known)}
            untagged = (s for s in treebank if set(getattr(s, column)) == {"_"})
            if "_" not in ids and (sentence := next(untagged, None)):
                raise ValueError(
                    f"the parser reads {column.upper()} tags, and {sentence!r} has none; tag it "
                    "first, or train with another `pos`"
                )
            rows.append([ids.get(tag, _UNKNOWN_TAG) for tag in tags])
            if 2 * rows[-1].count(_UNKNOWN_TAG) > len(tags):
                problem = f"most of these {column.upper()} tags are new to the parser"
                warnings.warn(f"{problem}, which knows tags such as {known[:5]}", stacklevel=5)
            first += len(known)
        rows = rows or [[_UNKNOWN_TAG] * sum(map(len, treebank))]
        return np.array([[NOTHING, ROOT, *row] for row in rows], np.int32)

    def relation_ids(self, treebank: Sequence[Sentence]) -> Ints:
        ids = {relation: i for i, relation in enumerate(self.relations)}
        return np.array([ids[relation] for relation in _flat(treebank, "relations")])


def _flat(treebank: Sequence[Sentence], column: str) -> list[Any]:
    return list(chain.from_iterable(getattr(sentence, column) for sentence in treebank))
