"""File formats, one a module."""

from typing import TYPE_CHECKING, Any

from fastsub._lazy import find_name

if TYPE_CHECKING:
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

# Loading a model imports this package, and should not wait for the readers.
_HOMES = {
    "Sentence": "conllu",
    "Tree": "trees",
    "read_analogies": "lexical",
    "read_conllu": "conllu",
    "read_labelled": "labelled",
    "read_similarities": "lexical",
    "read_tagged": "tagged",
    "read_trees": "trees",
    "write_conllu": "conllu",
}


def __getattr__(name: str) -> Any:
    return find_name(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
