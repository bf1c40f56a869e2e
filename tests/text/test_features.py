"""The ids that tokens give, beside a plain twin, from raw text and from a data set."""

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st

import fastsub as fs
from fastsub._native.text import Texts
from fastsub.models.supervised.dataset import Dataset
from fastsub.text.features import Features
from fastsub.text.tokenizer import as_tokenizer
from fastsub.text.vocabulary import Vocabulary

PLAIN = as_tokenizer("whitespace")
WORDS = ["a", "ab", "中"]
texts = st.lists(st.lists(st.text("abé中文😀", max_size=6), max_size=40), min_size=1, max_size=4)


def plain_ids(kind, tokens, known):
    """`known` numbers the pairs or the n-grams."""
    if kind == "terms":
        words = {word: i for i, word in enumerate(WORDS)}
        return [(words | known).get(term, -1) for term in twins.terms(tokens)]
    words = {(word,): i for i, word in enumerate(WORDS)}
    return [(words | known).get(piece, -1) for piece in twins.spellings(tokens, WORDS)]


@pytest.mark.parametrize("kind", ["terms", "spellings"])
@given(taught=texts, new=texts, limit=st.sampled_from([0, 3, 5000]))
def test_ids_match_the_twin(kind, taught, new, limit):
    features = Features(kind, Vocabulary.from_words(WORDS)).learn([Texts(taught, 0)], limit)
    if kind == "terms":
        own = [x for tokens in taught for x in twins.terms(tokens) if isinstance(x, tuple)]
    else:
        own = [x for tokens in taught for x in twins.spellings(tokens, WORDS) if isinstance(x, str)]
    known = {x: len(WORDS) + i for i, x in enumerate(twins.distinct(own)[:limit])}
    assert len(features) == len(WORDS) + len(known)

    expected = [plain_ids(kind, tokens, known) for tokens in taught + new]
    examples = Dataset.tokenize(PLAIN, taught, new).encode(features)
    for ids, offsets in (features.encode(Texts(taught + new, 0)), (examples.ids, examples.offsets)):
        assert [part.tolist() for part in np.split(ids, offsets[1:-1])] == expected
    examples = Dataset.tokenize(PLAIN, taught, new).encode(features, keeps_unknown=False)
    parts = np.split(examples.ids, examples.offsets[1:-1])
    assert [part.tolist() for part in parts] == [[i for i in ids if i >= 0] for ids in expected]


def test_a_chinese_character_is_an_ngram_and_a_letter_is_not():
    assert twins.ngrams("中文") == ["中", " 中", "文", "中文", " 中文", "文 ", "中文 "]
    assert twins.ngrams("ab") == [" a", "ab", " ab", "b ", "ab ", " ab "]


def test_places_name_the_tokens():
    text, words = Texts(["a x a x"], 0), Vocabulary.from_words(WORDS)
    assert Features("terms", words).places(text).tolist() == [0, 1, 1, 2]
    assert Features("spellings", words).places(text).tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_data_set_holds_the_tokens_of_every_text(rng, n_threads):
    raw = [" ".join(map(str, rng.zipf(1.5, n))) for n in rng.integers(5, size=20_000)]
    dataset = Dataset.tokenize(fs.TweetTokenizer(), raw[:-9], raw[-9:], n_threads)
    words, tokens = np.array(dataset.vocabulary.words), dataset.tokens
    found = [" ".join(part) for part in np.split(words[tokens.ids], tokens.offsets[1:-1])]
    assert found == raw
    assert dataset.counts[0] == " ".join(raw[:-9]).split().count("1")
