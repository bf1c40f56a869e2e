"""Tokens find the words of vectors that were made without our tokenizer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from fasttext_twin import SKIPGRAM, Twin
from toy import sentiment, with_subwords

import fastsub as fs

WORDS = ["Paris", "PARIS", "Apple", "apple", "Don\u2019t", "E\u0301te\u0301", "@john", "<URL>"]


@pytest.fixture
def cased():
    return fs.WordVectors(WORDS, np.eye(len(WORDS)))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        *((word, word) for word in WORDS[:6]),
        ("paris", "Paris"),
        ("APPLE", "apple"),
        ("don't", "Don\u2019t"),
        ("été", "E\u0301te\u0301"),
        ("http://example.org", "<URL>"),
    ],
)
def test_a_token_finds_its_word_or_else_the_first_that_normalises_to_it(cased, text, word):
    expected = cased.matrix[[WORDS.index(word)]]
    assert text in cased
    assert np.array_equal(cased[text], expected[0])
    assert np.array_equal(cased[[text]], expected)
    for texts in ([text], [f"unheard {text} ?"], [[text]], pd.Series([text], dtype="string")):
        assert np.array_equal(cased.embed(texts), expected)


def test_text_that_is_not_unicode_keeps_its_other_words(cased):
    assert np.array_equal(cased.embed(["\ud800 Paris a\udc80b \0"]), cased.matrix[:1])
    assert np.array_equal(cased.embed([["\ud800", "", "Paris"]]), cased.matrix[:1])


def test_one_user_does_not_answer_for_the_others(cased):
    assert "@john" in cased
    assert "@mary" not in cased
    assert not cased.embed(["@mary", ""]).any()


def test_the_words_are_kept_and_a_new_tokenizer_takes_effect(cased):
    assert "paris" in pickle.loads(pickle.dumps(cased))
    assert "paris" in cased
    assert cased.words == WORDS
    cased.tokenizer = "whitespace"
    assert "paris" not in cased
    assert cased._for_tokenizer() is cased


def test_a_word_of_cased_vectors_wins_over_its_ngrams(vectors):
    plain = with_subwords(vectors)
    upper = fs.WordVectors(map(str.upper, plain.words), plain.matrix)
    upper = upper._with_subwords(plain._subwords)
    texts = ["positive1 Negative2 neutralish qqzz", "qqzz"]
    np.testing.assert_allclose(upper.embed(texts), plain.embed(texts), atol=1e-6)


def test_raw_text_finds_the_words_of_a_fasttext_model(write, tmp_path):
    twin = Twin(**SKIPGRAM | {"words": [b"Paris", b"good", b"!"]})
    fs.load(write(bytes(twin))).save(tmp_path / "ours")
    for vectors in (fs.load(write(bytes(twin))), fs.load(tmp_path / "ours")):
        expected = np.mean([twin.vector(word) for word in (b"good", b"Paris", b"!")], axis=0)
        np.testing.assert_allclose(vectors.embed(["Good paris!"])[0], expected, atol=1e-5)
        np.testing.assert_allclose(vectors["Good"], twin.vector(b"Good"), atol=1e-5)


@pytest.mark.filterwarnings("ignore:only .* of the tokens")
def test_a_classifier_on_a_fasttext_model_reads_raw_text(write):
    model = fs.NLSEClassifier(fs.load(write(bytes(Twin(**SKIPGRAM)))), random_state=0)
    model.fit(*sentiment(60))
    assert np.array_equal(*model.predict_proba(["Positive1, filler2!", "positive1 , filler2 !"]))
