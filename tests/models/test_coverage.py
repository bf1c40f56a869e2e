"""Vectors whose placeholders the tokenizer never yields."""

import warnings

import pytest
from toy import sentiment, with_words

import fastsub as fs


@pytest.mark.parametrize("kind", [fs.TextClassifier, fs.NLSEClassifier])
@pytest.mark.parametrize("n_texts_with_misses", [1, 60])
def test_unused_placeholders_are_named_at_any_coverage(vectors, kind, n_texts_with_misses):
    texts, labels = sentiment(60)
    texts[:n_texts_with_misses] = [f"{text} 42 :)" for text in texts[:n_texts_with_misses]]
    model = kind(with_words(vectors, "<smile>", "<number>"), random_state=0)
    expected = r"'42'.*<number> and <smile>.*GloVe.*whitespace"
    with pytest.warns(UserWarning, match=expected) as caught:
        model.fit(texts, labels)
    assert [warning.filename for warning in caught] == [__file__]


def test_the_advice_ends_the_warning(vectors):
    texts, labels = sentiment(60)
    texts = ["unheard", *(f"{text} <number>" for text in texts[1:])]
    glove = with_words(vectors, "<smile>", "<number>")
    model = fs.TextClassifier(
        fs.WordVectors(glove.words, glove.matrix, "whitespace"), random_state=0
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(texts, labels)
    assert (caught, model.coverage_) == ([], 59 * 7 / (59 * 7 + 1))
