"""Which ids a text's tokens give. `csrc/text/features.c` applies the rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub._threads import map_in_threads
from fastsub.text.fasttext import END_OF_LINE, FastTextRules
from fastsub.text.vocabulary import Vocabulary

Ids = NDArray[np.int32]
Weights = NDArray[np.float64] | None
Batch = tuple[native.Source, Weights]

_USUAL_KEYS_A_BATCH = (1 << 17) - 1
_LEAST_WORDS = 0.25  # one byte; a text with none has no evidence anyway


class EvidenceRule(NamedTuple):
    """How to tell how much of a text is known. `csrc/text/evidence.h` gives the details."""

    any_token_counts: bool = False  # if not, punctuation, mentions and links do not
    by_share: bool = False  # if not, one known word is enough
    brevity_cost: float = 0.0  # a text's doubt is this over the square of its number of words,
    unknown_cost: float = 0.0  # plus this times the share of them that are unknown


class Evidence(NamedTuple):
    """How much some features know of each text."""

    known: NDArray[np.float64]  # from 0 to 1, and 1 for an ordinary text
    n_words: NDArray[np.float64]
    n_unknown: NDArray[np.float64]

    @classmethod
    def joined(cls, parts: Iterable["Evidence"]) -> "Evidence":
        return cls(*np.hstack([np.empty((3, 0)), *parts]))

    @classmethod
    def of_all(cls, each: Sequence["Evidence"]) -> "Evidence":
        """Of several blocks together: the most that any knows, and the words of the first."""
        return each[0]._replace(known=np.max([one.known for one in each], axis=0))

    def strength(self, rule: EvidenceRule) -> NDArray[np.float64]:
        """From 0 to 1: how far each text's logits may move from the prior's."""
        return np.asarray(self.known / (1 + self.doubts(rule).sum(axis=0)))

    def doubts(self, rule: EvidenceRule) -> NDArray[np.float64]:
        """Of each text, for its brevity and for its unknown words."""
        n_words = self.n_words.clip(_LEAST_WORDS)
        of_brevity = rule.brevity_cost / n_words**2
        return np.array([of_brevity, rule.unknown_cost * self.n_unknown / n_words])


@dataclass(frozen=True, eq=False)
class Features:
    """One space of ids: -1 is unknown, the vocabulary's words come next, and then the kind's.

    | kind           | A text gives                              | The kind's ids        |
    | "words"        | an id for each token                      | the words, as negated |
    | "terms"        | its distinct words and pairs of words     | pairs                 |
    | "char n-grams" | its distinct words, or else their n-grams | character n-grams     |
    | "fasttext"     | its known words, its end, its n-grams     | buckets of n-grams    |

    With `reads_surface`, the terms include the hosts of links, and how many words are in capitals.

    In "fasttext", `keys` are the buckets that pruning kept. A known word's character n-grams are
    summed into its row, and each gives -1, so that a mean still counts it.
    """

    kind: str
    vocabulary: Vocabulary
    scopes: NDArray[np.uint8] | None = None  # the tokens that each word negates, if any word does
    keys: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))  # hashes
    fasttext: FastTextRules | None = None
    reads_surface: bool = False

    def __len__(self) -> int:
        n_buckets = self.fasttext.n_buckets if self.fasttext else 0
        return self.n_forms * len(self.vocabulary) + (len(self.keys) or n_buckets)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def compiled(self) -> native.Features:
        return self._compile(self.keys, room=0)

    def with_keys_apart(self) -> tuple[native.Features, NDArray[np.uint64] | None]:
        """For a table, which has a quicker way from a pair or an n-gram to its row."""
        if self.kind in ("words", "fasttext"):
            return self.compiled, None
        return self._compile(self.keys[:0], room=0), self.keys

    def _compile(self, keys: NDArray[np.uint64], room: int) -> native.Features:
        rules = self.fasttext, self.reads_surface
        return native.Features(self.kind, self.vocabulary.index, self.scopes, keys, room, *rules)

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

    def encode(self, texts: native.Source) -> tuple[Ids, NDArray[np.int64]]:
        """Text `i` gives `ids[offsets[i]:offsets[i + 1]]`."""
        return self.compiled.encode(texts)

    def places(self, texts: native.Source) -> tuple[Ids, Ids]:
        """For each of those ids, the places in its text of its first token and of its last."""
        coded = self.compiled.encode(texts, places=True)[0]
        last = np.where(coded < 0, ~coded, coded)
        return last - (coded < 0), last

    def evidence(self, texts: native.Source, rule: EvidenceRule) -> Evidence:
        evidence = np.empty((len(texts), 3))
        self.compiled.encode(texts, False, evidence, rule)
        return Evidence(*evidence.T)

    def learn(self, batches: Iterable[Batch], limit: int, n_threads: int = 1) -> "Features":
        """With the `limit` commonest pairs or n-grams, in the order that they were first met.

        Each batch comes with what its texts count for, or None for 1, and should give at most
        `limit / 2` ids. To bound the memory, the rarest keys are forgotten whenever there are half
        as many again as the limit, so the texts should come in a random order.
        """
        counter = native.KeyCounter(capacity := max(0, 2 * limit - 1))
        for counted in map_in_threads(partial(self._count_keys, capacity), batches, n_threads):
            if 2 * len(counter) > 3 * limit:
                counter.keep(_are_largest(counter.counts, limit).view(np.uint8))
            counter.add(*counted)
        return replace(self, keys=counter.keys[_are_largest(counter.counts, limit)])

    def _count_keys(
        self, most: int, batch: Batch
    ) -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
        """Up to `most` of its keys, in the order that they were first met."""
        (texts, weights), n_words, room = batch, len(self.vocabulary), _USUAL_KEYS_A_BATCH
        while True:
            learner = self._compile(np.empty(0, np.uint64), min(room, most))
            (ids, offsets), keys = learner.encode(texts), learner.keys()
            if len(keys) < room or room >= most:
                break
            room *= 8
        is_keyed = ids >= n_words
        each = None if weights is None else weights.repeat(np.diff(offsets))[is_keyed]
        return keys, np.bincount(ids[is_keyed] - n_words, each, len(keys)).astype(float)


def _are_largest(counts: NDArray[np.float64], n: int) -> NDArray[np.bool_]:
    """Ties go to the first."""
    if len(counts) <= n:
        return np.ones(len(counts), bool)
    least = np.partition(counts, -n)[-n]
    is_kept: NDArray[np.bool_] = counts > least
    is_kept[np.flatnonzero(counts == least)[: n - np.count_nonzero(is_kept)]] = True
    return is_kept
