"""Words and their ids, held as flat arrays that C reads and files store."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsub._native import text as native
from fastsub.io.container import Container

_PADDING = np.zeros(native.WORD_SLACK, np.uint8)
_WORDS_AT_ONCE = 1024


class Vocabulary:
    """Word `i` is `utf8[offsets[i]:offsets[i + 1]]`, and `utf8` ends in padding.

    Python strings and the hash table are each made when first needed: a corpus has millions of
    words that nobody looks at.
    """

    def __init__(self, utf8: NDArray[np.uint8], offsets: NDArray[np.int64]) -> None:
        self.utf8, self.offsets = utf8, offsets
        self._slots: NDArray[np.uint64] | None = None

    @classmethod
    def from_words(cls, words: Iterable[str], errors: str = "strict") -> "Vocabulary":
        encoded = []
        for word in words:
            if not isinstance(word, str):
                raise TypeError(f"words must be strings, not {word!r}")
            encoded.append(word.encode(errors=errors))
        utf8 = np.frombuffer(b"".join([*encoded, _PADDING.tobytes()]), np.uint8)
        return cls._from_lengths(utf8, np.fromiter(map(len, encoded), np.int64))

    @classmethod
    def _from_lengths(cls, utf8: NDArray[np.uint8], lengths: NDArray[np.integer]) -> "Vocabulary":
        return cls(utf8, np.append(0, lengths.cumsum(dtype=np.int64)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, word_id: int) -> str:
        return native.decode_words(self.utf8, self.offsets[word_id : word_id + 2])[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """The hash table and the offsets would be most of a pickle, and are quick to rebuild."""
        lengths = np.diff(self.offsets)
        narrowest = np.min_scalar_type(lengths.max(initial=0))
        return type(self)._from_lengths, (self.utf8, lengths.astype(narrowest))

    @cached_property
    def words(self) -> list[str]:
        return native.decode_words(self.utf8, self.offsets)

    def slots(self) -> NDArray[np.uint64]:
        """The hash table, at most half full. Building it finds repeated words."""
        if self._slots is None:
            slots = np.zeros(1 << (2 * len(self)).bit_length(), np.uint64)
            repeat = native.WordIndex(self.utf8, self.offsets, slots).fill_slots()
            if repeat >= 0:
                raise ValueError(f"the word {self[repeat]!r} is in the vocabulary twice")
            self._slots = slots
        return self._slots

    @cached_property
    def index(self) -> native.WordIndex:
        return native.WordIndex(self.utf8, self.offsets, self.slots())

    def ids_of(self, other: "Vocabulary") -> NDArray[np.int32]:
        """The id here of each word of `other`, or -1."""
        return self.index.find_all(other.utf8, other.offsets)

    def first(self, n_words: int) -> "Vocabulary":
        utf8 = np.concatenate([self.utf8[: self.offsets[n_words]], _PADDING])
        return Vocabulary(utf8, self.offsets[: n_words + 1].copy())

    def take(self, ids: NDArray[np.integer]) -> "Vocabulary":
        """Those words, whose ids must rise."""
        lengths, is_kept = np.diff(self.offsets), np.zeros(len(self), bool)
        is_kept[ids] = True
        utf8 = self.utf8[: self.offsets[-1]][is_kept.repeat(lengths)]
        return self._from_lengths(np.concatenate([utf8, _PADDING]), lengths[ids])

    def followed_by(self, other: "Vocabulary") -> "Vocabulary":
        utf8 = np.concatenate([self.utf8[: self.offsets[-1]], other.utf8])
        return Vocabulary(utf8, np.append(self.offsets, self.offsets[-1] + other.offsets[1:]))

    def are_utf8(self) -> NDArray[np.bool_]:
        """For each word, since fastText lets any bytes in."""
        found = np.zeros(len(self), bool)

        def all_decode(start: int, end: int) -> bool:
            with suppress(UnicodeDecodeError):
                native.decode_words(self.utf8, self.offsets[start : end + 1])
                return True
            return False

        for start in range(0, len(found), _WORDS_AT_ONCE):
            end = min(start + _WORDS_AT_ONCE, len(found))
            found[start:end] = all_decode(start, end) or [
                all_decode(i, i + 1) for i in range(start, end)
            ]
        return found

    def as_texts(self, ids: NDArray[np.int64]) -> native.Source:
        """A text of one token for each of those words."""
        places = np.arange(len(ids) + 1)
        return native.TokenizedTexts(self.index, ids.astype(np.int32), places, places[:-1])

    def to_arrays(self, *, prefix: str = "") -> dict[str, NDArray[Any]]:
        return {f"{prefix}word_bytes": self.utf8, f"{prefix}word_offsets": self.offsets}

    @classmethod
    def from_container(
        cls, container: Container, *, mapped: bool = False, prefix: str = "", least: int = 1
    ) -> "Vocabulary":
        """Checks all that C relies on, so that a damaged file cannot lead it out of bounds."""
        fetch = container.map if mapped else container.read
        utf8 = fetch(f"{prefix}word_bytes", np.uint8, None)
        offsets = fetch(f"{prefix}word_offsets", np.int64, None)
        n_words = len(offsets) - 1
        if not (
            n_words >= least
            and offsets[0] == 0
            and offsets[-1] == len(utf8) - native.WORD_SLACK
            and np.all(offsets[:-1] <= offsets[1:])
        ):
            raise ValueError("its word offsets are damaged")
        return cls(utf8, offsets)
