"""Which ids a text's tokens give. `csrc/text/features.c` applies the rules."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.text.fasttext import END_OF_LINE, FastTextRules
from fastsub.text.vocabulary import Vocabulary

Ids = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Features:
    """One space of ids: -1 is unknown, the vocabulary's words come next, and then the kind's own.

    | kind        | A text gives                            | Its own ids           |
    | "words"     | an id for each token                    | the words, as negated |
    | "terms"     | its distinct words and pairs of words   | pairs                 |
    | "spellings" | its distinct words, or else their parts | character n-grams     |
    | "fasttext"  | its known words, its end, its n-grams   | buckets of n-grams    |

    In "fasttext", `keys` are the buckets that pruning kept. A known word's character n-grams are
    summed into its row, and each gives -1, so that a mean still counts it.
    """

    kind: str
    vocabulary: Vocabulary
    scopes: NDArray[np.uint8] | None = None  # the tokens that each word negates, if any word does
    keys: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))  # hashes
    fasttext: FastTextRules | None = None

    def __len__(self) -> int:
        n_buckets = self.fasttext.n_buckets if self.fasttext else 0
        return self.n_forms * len(self.vocabulary) + (len(self.keys) or n_buckets)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kind, self.vocabulary, self.scopes, self.keys, self.fasttext)

    @cached_property
    def compiled(self) -> native.Features:
        index = self.vocabulary.index
        return native.Features(self.kind, index, self.scopes, self.keys, fasttext=self.fasttext)

    @property
    def closing_tokens(self) -> list[str]:
        """Those that it reads after the last token of every text."""
        return [END_OF_LINE] if self.fasttext else []

    @property
    def n_words(self) -> int:
        """Of the vocabulary's entries, which may end in labels."""
        return len(self.vocabulary) - (self.fasttext.n_labels if self.fasttext else 0)

    @property
    def n_forms(self) -> int:
        """Of a word: it is plain, or perhaps negated."""
        return 1 if self.scopes is None else 2

    def forms_and_words(self, ids: NDArray[np.integer]) -> tuple[Ids, Ids]:
        """Form 1 is the negated one."""
        forms, words = np.divmod(ids.astype(np.int32), len(self.vocabulary))
        return forms, words

    def by_form(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Views of a table's rows: those of the plain words, and then of any negated ones."""
        return np.split(rows[1 : 1 + self.n_forms * len(self.vocabulary)], self.n_forms)

    def is_pair(self, ids: Ids) -> NDArray[np.bool_]:
        return (ids >= len(self.vocabulary)) & (self.kind == "terms")

    def encode(self, texts: native.Source) -> tuple[Ids, NDArray[np.int64]]:
        """Text `i` gives `ids[offsets[i]:offsets[i + 1]]`."""
        return self.compiled.encode(texts)

    def places(self, texts: native.Source) -> Ids:
        """For each of those ids, the place in its text of the token that gave it."""
        return self.compiled.encode(texts, places=True)[0]

    def learn(self, batches: Iterable[native.Source], limit: int) -> "Features":
        """With the first `limit` pairs or n-grams that the texts have."""
        learner = native.Features(self.kind, self.vocabulary.index, None, self.keys, limit)
        for texts in batches:
            learner.encode(texts)
        return replace(self, keys=learner.keys())
