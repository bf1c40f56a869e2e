"""How tokens find the words of vectors that were made without our tokenizer.

A token finds the word that is spelled as it is. Failing that, it finds the first word whose normal
form it is, so that "paris" finds "Paris".
"""

from dataclasses import replace
from typing import NamedTuple

from fastsub.text.tokenizer import Tokenizer, TweetTokenizer
from fastsub.text.vocabulary import Vocabulary

_WORDS_AT_ONCE = 1 << 14
_PLACEHOLDERS = "<user>", "<url>"


class NormalForms(NamedTuple):
    """`tokens` has the ids of the words, and is the same object if none had to be respelled."""

    tokens: Vocabulary
    is_every_word_normal: bool


def find_normal_forms(words: Vocabulary, tokenizer: Tokenizer) -> NormalForms:
    id_of_token: dict[str, int] = {}
    for first in range(0, len(words), _WORDS_AT_ONCE):
        batch = Vocabulary(words.utf8, words.offsets[first : first + _WORDS_AT_ONCE + 1]).words
        for word_id, (word, token) in enumerate(zip(batch, tokenizer(batch), strict=True), first):
            # One user or link must not answer for all the others.
            if token != word and (token not in _PLACEHOLDERS or token == word.lower()):
                id_of_token.setdefault(token, word_id)
    found = words.ids_of(Vocabulary.from_words(id_of_token))
    respelled = {
        i: token for (token, i), known in zip(id_of_token.items(), found, strict=True) if known < 0
    }
    if respelled:
        unchanged = Vocabulary(words.utf8, words.offsets).words  # not cached on the caller's
        words = Vocabulary.from_words(respelled.get(i, word) for i, word in enumerate(unchanged))
    return NormalForms(words, not id_of_token)


def keeping_case(tokenizer: Tokenizer) -> Tokenizer:
    if isinstance(tokenizer, TweetTokenizer):
        return replace(tokenizer, lowercase=False)
    return tokenizer
