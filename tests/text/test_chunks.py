"""The cache of chunks gives just the tokens that the tokenizer gives, whatever it met before."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsub as fs
from fastsub._isa import vector_lanes
from fastsub._native import text as native
from fastsub.text.tokenizer import as_tokenizer

TOKENIZERS = [
    "tweet",
    "whitespace",
    fs.TweetTokenizer(lowercase=False, split_contractions=True),
    fs.TweetTokenizer(rules_version=1),
]
PIECES = [
    *"aAb7   \t\n\r\v\0\x1c\xa0.,:;-_'’`´@#&<>()/!?$=*^\u0301\u200d\ufe0f\u20e3é😀🏽🇫\ud83d",
    *("http://", "t.co/", "www.", ".com", "n't", "&amp;", "&#32;", "D", "ooo", "mr", "x" * 15),
]
raw_texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


class Cached:
    """Tokenises through one counter, whose cache lives on from call to call."""

    def __init__(self, tokenizer):
        self.tokenizer, self.counter, self.ids = (
            as_tokenizer(tokenizer),
            native.Counter(vector_lanes()),
            [],
        )

    def add(self, texts):
        ids, lengths = self.counter.add_texts(
            native.Texts(texts, self.tokenizer._rules, checks_lists=False)
        )
        self.ids += np.split(ids, lengths.cumsum()[:-1]) if texts else []

    def tokens(self):
        utf8, offsets, _, ranks = self.counter.rank()
        words = native.decode_words(utf8, offsets)
        return [[words[rank] for rank in ranks[ids]] for ids in self.ids]


@pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=range(4))
@given(texts=st.lists(raw_texts | st.lists(st.sampled_from(["", "A", "b!"])), max_size=70))
def test_any_texts_give_the_same_tokens_cold_and_warm(tokenizer, texts):
    cached = Cached(tokenizer)
    cached.add(texts)
    cached.add(texts[::-1])
    expected = cached.tokenizer.tokenize_many(texts)
    assert cached.tokens() == expected + expected[::-1]


@pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=range(4))
def test_long_texts_and_chunks_that_differ_late(isa, rng, tokenizer):
    near_misses = [
        f"{'abcdefghij' * 4:.{n}}{end}" for n in range(36) for end in ("", "\0", "z", "!")
    ]
    many_tokens = [".-" * n for n in range(1, 20)]
    chunks = [*near_misses, *many_tokens, *map("".join, rng.choice(PIECES, (3000, 3)).tolist())]
    texts = [
        " ".join(chunks[i] for i in rng.integers(len(chunks), size=n)) for n in [9000, *range(99)]
    ]
    texts += [
        " ".join(near_misses * 2),
        "a" * 63,
        "a" * 64,
        "a " * 32,
        "a" * 128 + " b",
        "a b" * 999,
    ]
    cached = Cached(tokenizer)
    cached.add(texts)
    assert cached.tokens() == cached.tokenizer.tokenize_many(texts)


def test_tokens_stay_the_same_as_the_cache_is_bypassed_and_tried_again():
    strangers = [" ".join(f"W{i + j}!" for j in range(50)) for i in range(0, 300_000, 50)]
    texts = ["Good day :)", "", ["A", "", "b!"], *strangers, *["good day, all"] * 99]
    texts[3000:3000] = texts[:3]
    cached = Cached("tweet")
    cached.add(texts)
    assert cached.tokens() == cached.tokenizer.tokenize_many(texts)


@pytest.mark.parametrize("n_uses", [1, 2])  # with 1, the cache is bypassed instead
def test_answers_stay_the_same_as_the_cache_grows_and_is_forgotten(vectors, n_uses):
    model = fs.TextClassifier(vectors, validation_fraction=0, random_state=0, n_threads=1)
    model.fit(["positive1 not odd", "negative1 evener"] * 9, [0, 1] * 9)
    probes = ["not positive1, odder!", "Negative1 odd evens"]
    expected = model.predict_proba(probes)
    for first in range(0, 400_000, 50_000):
        strangers = [
            " ".join([f"w{i + j}" for j in range(50)] * n_uses)
            for i in range(first, first + 50_000, 50)
        ]
        assert np.array_equal(model.predict_proba([*strangers, *probes])[-2:], expected)
