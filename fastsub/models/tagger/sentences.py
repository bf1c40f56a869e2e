"""Sentences and their tags, checked and turned into arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native.text import orthographic_ids
from fastsub.models.supervised.dataset import Examples
from fastsub.models.supervised.targets import check_labels
from fastsub.models.tagger.network import Batch, Places
from fastsub.text.tokenizer import Text, Tokenizer, iterate_texts

Tags = Iterable[Sequence[Any]]


def as_typed(texts: Iterable[Text], tokenizer: Tokenizer) -> list[Text]:
    """Cuts strings into their tokens as they were typed, since capitals are clues."""
    return [
        [text[start:end] for start, end in tokenizer.spans(text)] if isinstance(text, str) else text
        for text in iterate_texts(texts)
    ]


def check_tags(sentences: list[Text], tags: Tags) -> list[Any]:
    """Returns the tags of all the sentences, end to end."""
    tags = list(tags)
    if len(tags) != len(sentences):
        raise ValueError(f"there are {len(sentences):,} sentences, but {len(tags):,} lists of tags")
    for number, (tokens, labels) in enumerate(zip(sentences, tags, strict=True)):
        if not all(isinstance(part, (list, tuple, np.ndarray)) for part in (tokens, labels)):
            raise TypeError(f"sentence {number} must be tokens, with a list of their tags")
        if len(labels) != len(tokens):
            raise ValueError(f"sentence {number} has {len(tokens)} tokens, but {len(labels)} tags")
    if not any(map(len, tags)):
        raise ValueError("there are no tagged tokens")
    return check_labels(list(chain.from_iterable(tags)))


@dataclass
class Sentences:
    examples: Examples
    orthography: NDArray[np.int32]

    @classmethod
    def of(cls, examples: Examples, sentences: list[Text]) -> "Sentences":
        return cls(examples, orthographic_ids(list(chain.from_iterable(sentences))))

    def batch(self, rows: Places) -> tuple[Batch, Places]:
        """Returns these sentences, and where their tokens are among all."""
        places, lengths = self.examples.places(rows)
        return Batch(self.examples.ids[places], self.orthography[places], lengths), places
