"""The tags and the relations that a parser knows, and their numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import warn_caller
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
        found = {column: set(_flat(treebank, column)) for column in COLUMNS["both"]}
        filled = [column for column, names in found.items() if names != {"_"}]
        tags = {column: sorted(found[column]) for column in COLUMNS[pos] if column in filled}
        if pos != "none" and not tags:
            if filled:
                raise ValueError(
                    f"the treebank has no {pos.upper()} tags; pass pos={filled[0]!r} (--pos "
                    f"{filled[0]}) to read those that it has, or pos='none'"
                )
            warn_caller("the treebank has no tags, so the parser will read only the words")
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

    def check_tags(self, treebank: Sequence[Sentence]) -> None:
        """Without the tags that it was trained on, a parser gives wrong trees."""
        for column, known in self.tags.items():
            untagged = (s for s in treebank if set(getattr(s, column)) == {"_"})
            if "_" not in known and (sentence := next(untagged, None)):
                raise ValueError(
                    f"the parser reads {column.upper()} tags, and {sentence!r} has none; tag it "
                    "first, or train with another `pos`"
                )
            counts = Counter(_flat(treebank, column))
            new = sorted(counts.keys() - known)
            n_new = sum(counts[tag] for tag in new)
            # A short sentence may just have rare tags, so it is refused only if all are new.
            if n_new == counts.total() >= 3 or n_new > max(10, counts.total() / 2):
                raise ValueError(
                    f"most of these {column.upper()} tags, such as {new[:5]}, are new to the "
                    f"parser, which knows tags such as {known[:5]}; tag the sentences with those"
                )

    def node_tags(self, treebank: Sequence[Sentence]) -> NDArray[np.int32]:
        """A row for each column of tags, with an entry for each node."""
        rows, first = [], _FIRST_TAG
        for column, known in self.tags.items():
            ids = {tag: first + i for i, tag in enumerate(known)}
            rows.append([ids.get(tag, _UNKNOWN_TAG) for tag in _flat(treebank, column)])
            first += len(known)
        rows = rows or [[_UNKNOWN_TAG] * sum(map(len, treebank))]
        return np.array([[NOTHING, ROOT, *row] for row in rows], np.int32)

    def relation_ids(self, treebank: Sequence[Sentence]) -> Ints:
        ids = {relation: i for i, relation in enumerate(self.relations)}
        return np.array([ids[relation] for relation in _flat(treebank, "relations")])


def _flat(treebank: Sequence[Sentence], column: str) -> list[Any]:
    return list(chain.from_iterable(getattr(sentence, column) for sentence in treebank))
