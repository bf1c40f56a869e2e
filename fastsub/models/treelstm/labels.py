"""Pairs parses with labelled trees, and finds the label of each node."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastsub.io.conllu import Sentence, check_treebank
from fastsub.io.trees import Tree
from fastsub.models.supervised.forest import Forest

_POLARITY = {0: "negative", 1: "negative", 2: None, 3: "positive", 4: "positive"}


def check_labelled(
    parses: Iterable[Sentence], trees: Iterable[Tree], binary: bool
) -> tuple[list[Sentence], list[Tree]]:
    """The binary task drops neutral sentences and phrases."""
    parses, trees = check_treebank(parses, parsed=True), list(trees)
    if not all(isinstance(tree, Tree) for tree in trees):
        raise TypeError(f"expected a list of trees, from read_trees, not {trees!r:.60}")
    if len(parses) != len(trees):
        raise ValueError(f"there are {len(parses):,} parses, but {len(trees):,} trees")
    for number, (parse, tree) in enumerate(zip(parses, trees, strict=True), 1):
        # Parsers respell brackets and quotes, so only plain words must agree.
        pairs = zip(parse.words, tree.words, strict=False)
        differ = any(a.isalpha() and b.isalpha() and a.lower() != b.lower() for a, b in pairs)
        if differ or len(parse) != len(tree.words):
            raise ValueError(
                f"parse {number}, {parse!r}, is not of its tree's {len(tree.words)} words; parse "
                "the trees' words, in their order"
            )
    if binary:
        if odd := {label for tree in trees for label in tree.phrases.values()} - _POLARITY.keys():
            raise ValueError(f"binary=True needs labels from 0 to 4, not {odd.pop()!r}")
        polar = [i for i, tree in enumerate(trees) if _POLARITY[tree.label]]
        parses, trees = [parses[i] for i in polar], [_polar_phrases(trees[i]) for i in polar]
    if not trees:
        raise ValueError(f"there are no sentences{' but neutral ones' if binary else ''}")
    return parses, trees


def _polar_phrases(tree: Tree) -> Tree:
    phrases = {span: _POLARITY[label] for span, label in tree.phrases.items() if _POLARITY[label]}
    return Tree(tree.words, phrases)


def node_labels(forest: Forest, trees: list[Tree]) -> NDArray[np.object_]:
    """For each word of the first sentences, the label of its subtree if that is a phrase."""
    owners = [tree.phrases for tree in trees for _ in tree.words]
    spans = zip(owners, *(column.tolist() for column in forest.spans()), strict=False)
    labels = (phrases.get((start, end)) if whole else None for phrases, start, end, whole in spans)
    return np.fromiter(labels, object)
