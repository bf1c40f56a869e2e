"""Tagging in C, against the network that trains in NumPy."""

import re
import sys
import tracemalloc
import unicodedata
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsub as fs
from fastsub._native import text as native
from fastsub.inference import tagger as folding
from fastsub.inference.tagger import FoldedTagger, weight_shapes
from fastsub.models.tagger.network import Batch, ForwardPass
from fastsub.models.tagger.sentences import as_typed
from fastsub.text.subwords import Subwords, ngram_hashes
from fastsub.text.tokenizer import as_tokenizer
from fastsub.text.vocabulary import Vocabulary

TWEET = fs.TweetTokenizer()
WORDS = ["<user>", "<url>", "é", "n't", "sooo", *(f"{'w' * (i % 3)}x{i}" for i in range(300))]
LONG = [f"{'long' * 4}"[:length] + end for length in (7, 8, 14, 15, 16) for end in "ab"]
ODD = ["@Ann", "http://t.co/x", "É", "e\u0301", "Don't", "SOOOOO", "", "\0", "\0\0", "a\ud800"]
TOKENS = [*WORDS, *(word.upper() for word in WORDS), *LONG, *ODD, "unknown"]
LETTERS = "aZ09 .'ΣσΑİıẞȺ\u0301\u02b0\u00ad中😀\ud800\0"


def plain_buckets(token):
    shape, lower = token, token.lower()
    for run, mark in ("[a-z]+", "a"), ("[A-Z]+", "A"), ("[0-9]+", "0"):
        shape = re.sub(run, mark, shape)
    features = shape[:6], lower[:1], lower[:3], lower[-1:], lower[-2:], lower[-3:], lower[-4:]
    return [
        zlib.crc32(f"{kind}{feature}".encode(errors="surrogatepass")) % (1 << 15)
        for kind, feature in enumerate(features)
    ]


@given(st.lists(st.text(st.sampled_from(LETTERS), max_size=9)))
def test_spelling_is_that_of_python_strings(tokens):
    tokens += ["ΟΔΟΣ", "Σ", "ΑΣΑ", "Α.Σ.", "ΑΣ.Α", "İİ", "ȺȺȺ" * 200]
    assert native.orthographic_ids(tokens).tolist() == list(map(plain_buckets, tokens))


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="the case table's version")
def test_each_character_has_its_lower_case_and_its_effect_on_a_sigma():
    characters = [c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) != "Cn"]
    tokens = [f"{start}{c}Σ" for c in characters if c < "\U000f0000" for start in ("", "a")]
    suffixes = [f"4{token.lower()[-2:]}".encode(errors="surrogatepass") for token in tokens]
    assert np.array_equal(
        native.orthographic_ids(tokens)[:, 4], [zlib.crc32(s) % (1 << 15) for s in suffixes]
    )


class Network:
    """Random weights, and so many tags that any slip changes some."""

    subwords = None

    def __init__(self, rng, sizes=(5, True, 1, 20, 30), tokenizer=TWEET, dim=7, words=WORDS + LONG):
        self.tokenizer, self.vocabulary = tokenizer, Vocabulary.from_words(words)
        self.E = rng.standard_normal((len(words), dim), np.float32) * 4
        self.weights = {
            name: rng.standard_normal(shape, np.float32) / shape[-1] ** 0.5
            for name, shape in weight_shapes(dim, *sizes).items()
        }
        self.labels = list(range(sizes[-1]))

    def fold(self):
        return FoldedTagger(
            self.tokenizer, self.vocabulary, self.E, 0.25, self.weights, self.subwords
        )

    def tag(self, texts, n_threads=1):
        return self.fold().tag(texts, self.labels, n_threads, with_tokens=True)

    def check(self, texts, found):
        sentences = as_typed(texts, self.tokenizer)
        assert [[token for token, _ in pairs] for pairs in found] == sentences
        tokens = [token for sentence in sentences for token in sentence]
        words, E = self.tokenizer(tokens), self.E
        ids = np.array([self.vocabulary.index.find(word) for word in words], int)
        if self.subwords:
            ids = np.where(ids < 0, len(E) + np.arange(len(ids)), ids)
            E = np.vstack([E, self.subwords.vectors(words)])
        batch = Batch(
            ids,
            np.array(list(map(plain_buckets, tokens)), int).reshape(-1, 7),
            np.array(list(map(len, sentences))),
        )
        logits = ForwardPass(self.weights | {"E": E * 0.25}, batch).logits
        chosen = logits[np.arange(len(tokens)), [tag for pairs in found for _, tag in pairs]]
        assert np.all(chosen > logits.max(axis=1) - 1e-4)


def sentences(rng, lengths):
    return [[TOKENS[i] for i in rng.integers(len(TOKENS), size=length)] for length in lengths]


@pytest.mark.parametrize("cache_bytes", [0, 1 << 15, 1 << 24])
@pytest.mark.parametrize(
    "sizes",
    [
        (50, True, 1, 200, 25),
        (0, True, 2, 17, 90),
        (3, False, 0, 1, 2),
        (0, False, 3, 96, 16),
        (16, True, 20, 33, 49),
    ],
)
def test_tags_are_those_of_the_plain_network(isa, rng, monkeypatch, sizes, cache_bytes):
    monkeypatch.setattr(folding, "_CACHE_BYTES", cache_bytes)
    network = Network(rng, sizes)
    texts = [*sentences(rng, [0, 1, 2, 700, 0, *rng.integers(30, size=40), 0]), LONG + ODD]
    folded = network.fold()
    for _ in range(2):  # the second finds the cache as the first left it
        network.check(texts, folded.tag(texts, network.labels, 1, with_tokens=True))


@pytest.mark.parametrize("cache_bytes", [0, 1 << 24])
@pytest.mark.parametrize("subspace_dim", [0, 5])
def test_an_unknown_word_has_its_subwords_vector(isa, rng, monkeypatch, subspace_dim, cache_bytes):
    monkeypatch.setattr(folding, "_CACHE_BYTES", cache_bytes)
    network = Network(rng, (subspace_dim, True, 1, 20, 30), words=WORDS[:100])
    texts = [*sentences(rng, [700, 0, 3]), LONG + ODD]
    without = network.tag(texts)
    hashes = np.unique(ngram_hashes(WORDS[:200] + LONG, (3, 6))[0])
    rows = rng.standard_normal((len(hashes), 7), np.float32) * 9
    network.subwords = Subwords((3, 6), rows, hashes, np.arange(len(hashes), dtype=np.int32))
    network.check(texts, network.tag(texts))
    assert network.tag(texts) != without


def test_saturated_units_and_tied_tags(isa, rng):
    network, texts = Network(rng), sentences(rng, [300])
    network.weights["H"] *= 1e4
    network.check(texts, network.tag(texts))
    network.weights["Y"][:], network.weights["intercept"][:] = 0, np.arange(30).clip(0, 17) - 99
    assert {tag for _, tag in network.tag(texts)[0]} == {17}


@pytest.mark.parametrize(
    "tokenizer",
    [TWEET, fs.TweetTokenizer(False, split_contractions=True), as_tokenizer("whitespace")],
)
def test_a_string_is_cut_into_its_tokens_as_they_were_typed(rng, tokenizer):
    network = Network(rng, tokenizer=tokenizer)
    pieces = [*WORDS[:9], *ODD, *LETTERS, *" " * 15, "&amp;", ":-)", "#tag"]
    texts = ["".join(pieces[i] for i in rng.integers(len(pieces), size=20)) for _ in range(300)]
    network.check(texts, network.tag(texts))


def test_threads_give_the_tags_of_one(rng):
    network, texts = Network(rng), sentences(rng, [9000, *rng.integers(20, size=2000)])
    folded, expected = network.fold(), network.tag(texts)

    def tag(n_threads):
        return folded.tag(texts, network.labels, n_threads, with_tokens=True)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(tag, [1, 2, 3, 1, 3])) == [expected] * 5


def traced(work):
    """The bytes that the result keeps, and the most that it took."""
    tracemalloc.start()
    try:
        _result = work()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("window", [1, 20])
def test_memory_is_one_cache_whatever_the_words_and_the_window(rng, window):
    words = [f"w{i}" for i in range(30_000)]
    network = Network(rng, (2, False, window, 200, 3), dim=2, words=words)

    def work():
        folded = network.fold()
        folded.tag([words[:20_000], words[20_000:]], network.labels, 2, with_tokens=False)
        return folded

    kept, most = traced(work)
    assert folding._CACHE_BYTES < kept < 2 * folding._CACHE_BYTES
    assert most < 4 * folding._CACHE_BYTES
    assert most > 1.5 * kept or not fs._threads.HAS_OPENMP  # each thread had a cache
