import warnings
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


def shape_warnings(call, texts):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        CALLS[call](texts)
    return [warning for warning in caught if "shape" in str(warning.message)]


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
def test_texts_wrapped_in_lists_get_one_warning_at_the_callers_line(call, texts):
    (warning,) = shape_warnings(call, texts * 10)
    assert warning.filename == __file__


@pytest.mark.parametrize("call", ["predict", "from_texts"])
def test_many_batches_get_one_warning(call):
    assert len(shape_warnings(call, [["good day"]] * (BATCH_SIZE + 1))) == 1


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
def test_real_token_lists_get_no_warning(call, texts):
    assert not shape_warnings(call, texts * 10)


def test_looking_up_a_phrase_gets_no_warning():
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
