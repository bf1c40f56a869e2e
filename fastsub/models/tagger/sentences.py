"""Sentences and their tags, checked and turned into arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native.text import orthographic_ids
from fastsub.models.optimizers import Weights
from fastsub.models.supervised.examples import Examples
from fastsub.models.tagger.network import Batch, ForwardPass, Places
from fastsub.targets.forms import check_labels
from fastsub.text.tokenizer import Text, Tokenizer, TweetTokenizer, iterate_texts

_TOKENS_AT_ONCE = 8192


def as_typed(texts: Iterable[Text], tokenizer: Tokenizer) -> list[Text]:
    """Cuts strings into their tokens as they were typed, since capitals are features."""
    return [
        [text[start:end] for start, end in tokenizer.spans(text)] if isinstance(text, str) else text
        for text in iterate_texts(texts)
    ]


def tokenizer_for(sentences: list[Text], tokenizer: Tokenizer) -> Tokenizer:
    """A tagger that has only seen "do" and "n't", as treebanks have them, cannot tag "don't"."""
    tokens = (str(token).lower() for sentence in sentences for token in sentence)
    is_split = [len(token) == 3 for token in tokens if token.endswith(("n't", "n’t"))]
    if not is_split or not isinstance(tokenizer, TweetTokenizer):
        return tokenizer
    return replace(tokenizer, split_contractions=2 * sum(is_split) > len(is_split))


def check_tags(sentences: list[Text], tags: Iterable[Sequence[Any]]) -> list[Any]:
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

    def best_tags(self, weights: Weights, first: int) -> NDArray[np.int64]:
        """Of each token of the sentences from `first` on."""
        batches = (
            self.batch(rows)[0] for rows in self.examples.batches_from(first, _TOKENS_AT_ONCE)
        )
        return np.concatenate([ForwardPass(weights, x).logits.argmax(axis=1) for x in batches])
