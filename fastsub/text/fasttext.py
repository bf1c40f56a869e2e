"""How a model that fastText trained reads a text. `csrc/text/fasttext.h` has its hashes."""

from dataclasses import dataclass
from typing import NamedTuple

from fastsub._checks import check_integer
from fastsub._limits import MAX_FASTTEXT_NGRAM
from fastsub._native import text as native
from fastsub.text.tokenizer import Tokenizer

END_OF_LINE = "</s>"
LABEL_PREFIX = "__label__"


@dataclass(frozen=True)
class FastTextTokenizer(Tokenizer):
    """Splits at ASCII white space and at NUL, and changes nothing."""

    @property
    def _rules(self) -> int:
        return native.NUL_IS_SPACE


class FastTextRules(NamedTuple):
    word_ngrams: int
    minn: int
    maxn: int
    n_buckets: int
    n_labels: int  # the last words of the vocabulary; a label with the usual prefix needs no entry

    def check(self, n_words: int) -> None:
        """All that C relies on."""
        for name in ("word_ngrams", "minn", "maxn"):
            check_integer(name, getattr(self, name), 0, MAX_FASTTEXT_NGRAM)
        check_integer("n_buckets", self.n_buckets, 0, 2**31 - 1)
        check_integer("n_labels", self.n_labels, 0, n_words)
