"""File formats, one a module."""

from fastsub.io.conllu import Sentence, read_conllu, write_conllu
from fastsub.io.labelled import read_labelled
from fastsub.io.lexical import read_analogies, read_similarities
from fastsub.io.tagged import read_tagged
from fastsub.io.trees import Tree, read_trees

__all__ = [
    "Sentence",
    "Tree",
    "read_analogies",
    "read_conllu",
    "read_labelled",
    "read_similarities",
    "read_tagged",
    "read_trees",
    "write_conllu",
]
