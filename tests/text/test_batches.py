from itertools import count

import numpy as np
import pytest
from pinned import saved

import fastsub as fs
from fastsub.text import tokenizer
from fastsub.text.tokenizer import BATCH_BYTES, BATCH_SIZE, pack_batches

MODEL = fs.load(saved("classifier-2"))
CALLS = {
    "predict": MODEL.predict,
    "predict_proba": MODEL.predict_proba,
    "predict_stream": lambda texts: list(MODEL.predict_stream(texts, batch_size=2)),
    "from_texts": fs.Corpus.from_texts,
    "fit": lambda texts: fs.TextClassifier(random_state=0, verbose=False).fit(
        texts, np.arange(len(texts)) % 2
    ),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "texts",
    [
        [["good day"], ["bad day"]],
        [("good day",), ("bad",)],
        [["good day", "bad day"]],
        [["101", "this is a good day"], ["102", "this is a bad day"]],
    ],
)
def test_texts_wrapped_in_lists_are_an_error(call, texts):
    with pytest.raises(ValueError, match="pass a flat list of strings"):
        CALLS[call](texts * 10)


def test_a_phrase_stops_no_job_halfway():
    assert len(MODEL.predict([["good", "day"]] * BATCH_SIZE + [["New York"]])) == BATCH_SIZE + 1


def test_your_own_tokens_may_all_be_short_phrases():
    corpus = fs.Corpus.from_texts([["xin chào", "các bạn"]], "whitespace")
    assert sorted(corpus.words) == ["các bạn", "xin chào"]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "texts",
    [
        ["good day", "bad day"],
        [["good"], ["bad"], []],
        [["in", "New York"], ["good", " ", "day"]],
        [["good", "day"], ["New York"]],
    ],
)
def test_real_token_lists_are_not(call, texts):
    assert CALLS[call](texts * 10) is not None


def test_looking_up_a_phrase_is_no_error():
    assert "New York" in fs.WordVectors(["new york"], [[1]])


@pytest.mark.parametrize(
    "text", ["a " * (BATCH_BYTES // 8), ["a" * (BATCH_BYTES // 4)]], ids=["string", "list"]
)
def test_a_stream_of_long_texts_is_read_no_further_than_a_batch(text):
    numbers = count()
    next(MODEL.predict_stream(text for _, _ in zip(range(20), numbers, strict=False)))
    assert next(numbers) == 4


def test_short_batches_change_no_result(monkeypatch):
    texts = [f"best day {i} " * (i % 7) for i in range(100)]

    def results():
        corpus, fitted = fs.Corpus.from_texts(texts), CALLS["fit"](texts)
        rows = MODEL.predict_proba(texts), fitted.predict_proba(texts), corpus._ids
        return corpus.words, [row.tolist() for row in rows]

    whole = results()
    monkeypatch.setattr(tokenizer, "BATCH_BYTES", 40)
    assert len(list(pack_batches(texts, MODEL.tokenizer))) > 50
    assert results() == whole
    with pytest.raises(TypeError, match="text 100 is None"):
        MODEL.predict_proba([*texts, None])
