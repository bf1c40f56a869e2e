"""The ids that tokens give, beside a plain twin, from raw text and from a data set."""

from dataclasses import replace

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
    return [(words | known).get(piece, -1) for piece in twins.char_ngrams(tokens, WORDS)]


@pytest.mark.parametrize("kind", ["terms", "char n-grams"])
@given(taught=texts, new=texts, limit=st.sampled_from([0, 5000]))
def test_ids_match_the_twin(kind, taught, new, limit):
    features = Features(kind, Vocabulary.from_words(WORDS)).learn([(Texts(taught, 0), None)], limit)
    if kind == "terms":
        own = [x for tokens in taught for x in twins.terms(tokens) if isinstance(x, tuple)]
    else:
        own = [
            x for tokens in taught for x in twins.char_ngrams(tokens, WORDS) if isinstance(x, str)
        ]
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
    assert np.array_equal(Features("terms", words).places(text), [[0, 1, 0, 1], [0, 1, 1, 2]])
    assert np.array_equal(Features("char n-grams", words).places(text), [[0, 1, 1, 1]] * 2)


def test_the_commonest_pairs_are_kept_however_late_they_come(rng):
    common = [f"c{i} d{i}" for i in range(20)]
    texts = [f"a{i} b{i}" for i in range(900)]
    texts += rng.permutation([*common * 40, *(f"e{i} f{i}" for i in range(900))]).tolist()
    batches = [(Texts(texts[i : i + 50], 0), None) for i in range(0, len(texts), 50)]
    features = Features("terms", Vocabulary.from_words(WORDS)).learn(batches, 100)
    ids = features.encode(Texts(common, 0))[0].reshape(-1, 3)[:, -1]
    assert (len(features.keys), len(set(ids)), ids.min() >= len(WORDS)) == (100, 20, True)


def test_a_text_counts_for_its_weight():
    batch = Texts(["a b", "c d", "c d"], 0), np.array([3.0, 1, 1])
    features = Features("terms", Vocabulary.from_words(WORDS)).learn([batch], 1)
    assert features.encode(Texts(["a b", "c d"], 0))[0].tolist() == [0, -1, 3, -1, -1, -1]


SURFACES = {
    "plain": ["so good", "So Good", "I @SOMEONE", "<URL>", "12 !!"],
    "one in capitals": ["SO good", "so GOOD", "so #ÉTÉ", "SO!"],
    "two in capitals": ["SO GOOD", "SO very ＧＯＯＤ NOW"],
    "a host": ["http://a.com/x", "see https://WWW.A.com:80?y", "a.com/y http://me:pw@a.com"],
    "another host": ["http://b.a.com/x"],
}


@pytest.mark.parametrize("as_lists", [False, True])
def test_surface_features_tell_hosts_and_capitals(isa, as_lists):
    tokenizer, texts = fs.TweetTokenizer(), [text for own in SURFACES.values() for text in own]
    given = [text.split() for text in texts] if as_lists else texts
    batch, words = Texts(given, tokenizer._rules), Vocabulary.from_words(WORDS)
    plain = Features("terms", words)
    features = Features("terms", words, reads_surface=True).learn([(batch, None)], 999)
    (ids, offsets), n_plain = features.encode(batch), np.diff(plain.encode(batch)[1])
    parts = np.split(ids, offsets[1:-1])
    found = {text: tuple(part[n:]) for text, part, n in zip(texts, parts, n_plain, strict=True)}
    kinds = [{found[text] for text in alike} for alike in SURFACES.values()]
    assert [list(map(len, kind)) for kind in kinds] == [[0], [1], [2], [1], [1]]
    assert len(set().union(*kinds)) == len(kinds)

    dataset = Dataset.tokenize(tokenizer, given, [], reads_surface=True)
    assert np.array_equal(dataset.encode(features).ids, ids)
    of_words = Features("words", Vocabulary.from_words(["so", "<url>"]))
    assert np.array_equal(dataset.encode(of_words).ids, of_words.encode(batch)[0])


@given(st.lists(st.text("AÉa /.", max_size=9) | st.sampled_from(["a.io", "http://"])).map("".join))
def test_surface_features_change_no_other_term(text):
    batch, words = Texts([text] * 2, fs.TweetTokenizer()._rules), Vocabulary.from_words(WORDS)
    plain = Features("terms", words).learn([(batch, None)], 9999)
    ids, offsets = replace(plain, reads_surface=True).encode(batch)
    expected = plain.encode(batch)[0].reshape(2, -1)
    assert np.array_equal(ids.reshape(2, offsets[1])[:, : expected.shape[1]], expected)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_data_set_holds_the_tokens_of_every_text(rng, n_threads):
    raw = [" ".join(map(str, rng.zipf(1.5, n))) for n in rng.integers(5, size=20_000)]
    dataset = Dataset.tokenize(fs.TweetTokenizer(), raw[:-9], raw[-9:], n_threads)
    words, tokens = np.array(dataset.vocabulary.words), dataset.tokens
    found = [" ".join(part) for part in np.split(words[tokens.ids], tokens.offsets[1:-1])]
    assert found == raw
    assert dataset.counts[0] == " ".join(raw[:-9]).split().count("1")


def test_threads_and_the_size_of_a_batch_do_not_change_the_pairs_learnt(rng, monkeypatch):
    texts = [" ".join(map(str, rng.zipf(1.3, 30))) for _ in range(40)]
    empty = Features("terms", Vocabulary.from_words(WORDS))
    expected = empty.learn([(Texts(texts, 0), None)], 600).keys
    monkeypatch.setattr("fastsub.text.features._USUAL_KEYS_A_BATCH", 3)
    found = empty.learn([(Texts([text], 0), None) for text in texts], 600, n_threads=3).keys
    assert len(expected) == 600
    assert np.array_equal(found, expected)
