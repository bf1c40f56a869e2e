"""Counts carry over from one call of `partial_fit` to the next."""

import pickle
from collections import Counter

import numpy as np
import pytest
from pinned import saved, with_damaged_array
from toy import sentences

import fastsub as fs
from fastsub.models.embeddings import word_counts
from fastsub.models.embeddings.word_counts import WordCounts

KIWIS = ["filler1 kiwi filler2"] * 4


def new_model(**params):
    return fs.SkipGram(8, epochs=1, min_count=5, random_state=0, n_threads=1, **params)


@pytest.mark.parametrize("subwords", [None, (3, 6)])
@pytest.mark.parametrize("start", ["fit", "partial_fit"])
@pytest.mark.parametrize("between", ["nothing", "save", "pickle"])
def test_a_word_gets_a_vector_once_its_counts_add_up(tmp_path, subwords, start, between):
    model = getattr(new_model(subwords=subwords, sample=0), start)(sentences(200) + KIWIS)
    assert "kiwi" not in model.vectors_
    if between == "save":
        model.save(tmp_path / "model")
        model = fs.load(tmp_path / "model")
    elif between == "pickle":
        model = pickle.loads(pickle.dumps(model))
    assert model.partial_fit(KIWIS).vectors_.words[-1] == "kiwi"


def test_a_checkpoint_has_the_counts(tmp_path):
    new_model().fit(sentences(200) + KIWIS, checkpoint=tmp_path / "run")
    assert "kiwi" in fs.load(tmp_path / "run").partial_fit(KIWIS).vectors_


def test_text_with_nothing_to_train_on_is_counted():
    model = new_model()
    with pytest.warns(UserWarning, match="no vectors_ until"):
        model.partial_fit(KIWIS)
    assert set(model.partial_fit(KIWIS).vectors_.words) == {"filler1", "kiwi", "filler2"}
    for _ in range(5):
        assert "fig" not in model.vectors_
        model.partial_fit(["fig"])
    assert "fig" in model.vectors_


def test_the_first_call_trains_as_fit_does(corpus):
    one, other = new_model().fit(corpus).vectors_, new_model().partial_fit(corpus).vectors_
    assert one.words == other.words
    assert np.array_equal(one.matrix, other.matrix)


def test_fit_forgets_the_counts():
    model = new_model().fit(sentences(200) + KIWIS).fit(sentences(200))
    assert "kiwi" not in model.partial_fit(KIWIS).vectors_


def test_the_counts_are_those_of_all_the_text(rng):
    batches = [[f"w{i}" for i in rng.zipf(1.3, 500)] for _ in range(10)]
    words = WordCounts()
    for tokens in batches:
        words = words.with_corpus(fs.Corpus.from_texts([tokens], "whitespace"), 5)
    expected = Counter(token for tokens in batches for token in tokens)
    found = dict(zip(words.vocabulary.words, words.counts, strict=True))
    assert found == {word: count for word, count in expected.items() if count >= 5}
    assert sorted(words.rare_counts) == sorted(n for n in expected.values() if n < 5)


def test_a_full_list_keeps_the_commonest_and_then_the_latest(monkeypatch):
    monkeypatch.setattr(word_counts, "MAX_RARE_WORDS", 3)
    words = WordCounts()
    for text in ["kiwi kiwi a b c d", "e f g h", "fig", "fig", "kiwi fig a a"]:
        words = words.with_corpus(fs.Corpus.from_texts([text]), 3)
        assert len(words.rare_hashes) <= 3
    assert set(words.vocabulary.words) == {"kiwi", "fig"}


def test_a_rare_word_is_not_stored_as_text(tmp_path):
    model = new_model().fit([*sentences(200), "call 5550100199"]).partial_fit(["filler1 sk9f8a7b"])
    model.save(tmp_path / "model")
    for stored in ((tmp_path / "model").read_bytes(), pickle.dumps(model)):
        assert b"filler1" in stored
        assert b"5550100199" not in stored
        assert b"sk9f8a7b" not in stored


def test_a_saved_model_has_counted_a_word_four_times():
    model = fs.load(saved("embedding-model-3"))
    assert "kiwi" in model.partial_fit(["kiwi fig"]).vectors_
    assert "fig" not in model.vectors_


@pytest.mark.parametrize("damage", [lambda counts: -counts, lambda counts: counts[1:]])
def test_damaged_counts_are_refused(tmp_path, damage):
    with pytest.raises(ValueError, match="counts"):
        fs.load(with_damaged_array(tmp_path, "embedding-model-3", "rare_counts", damage))
