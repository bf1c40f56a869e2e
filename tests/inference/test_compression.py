"""`compress`: 8-bit rows answer nearly alike, and pruning takes what matters least."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from toy import sentiment

import fastsub as fs
from fastsub.inference.head import Head
from fastsub.inference.table import Block, Table
from fastsub.models.classifier import blend
from fastsub.targets.classes import Classes
from fastsub.text.features import Features
from fastsub.text.tokenizer import as_tokenizer
from fastsub.text.vocabulary import Vocabulary

TEXTS, LABELS = sentiment(300)
MANY = [f"w{i % 40} v{i % 40}x{i % 7} u{i}" for i in range(400)], np.arange(400) % 40
MODELS = {
    "all parts": lambda v: (
        fs.TextClassifier(v, validation_fraction=0).set_params(random_state=0).fit(TEXTS, LABELS)
    ),
    "two classes": lambda v: fs.TextClassifier(random_state=0).fit(
        TEXTS, [y == "positive" for y in LABELS]
    ),
    "sparse": lambda v: fs.TextClassifier(validation_fraction=0, random_state=0).fit(*MANY),
    "negating": lambda v: fs.NLSEClassifier(v, negators=["filler1"], random_state=0).fit(
        TEXTS, LABELS
    ),
}


def saved_size(model, folder):
    model.save(folder / "model")
    return (folder / "model").stat().st_size


@pytest.mark.parametrize("name", MODELS)
def test_a_compressed_model_fits_and_answers_nearly_alike(monkeypatch, vectors, tmp_path, name):
    monkeypatch.setattr(blend, "compact", lambda block: block)
    model, texts = MODELS[name](vectors).predictor_, MANY[0] if name == "sparse" else TEXTS
    before, narrow = model.predict_proba(texts), model.compress(None)
    assert np.abs(narrow.predict_proba(texts) - before).max() < 0.02
    assert saved_size(narrow, tmp_path) < saved_size(model, tmp_path)

    limit = max(saved_size(narrow, tmp_path) * 9 // 10, 3500)
    small = model.compress(limit)
    assert saved_size(small, tmp_path) <= limit
    assert np.mean(small.predict(texts) == model.predict(texts)) > 0.9
    assert np.array_equal(model.predict_proba(texts), before)
    for copy in (fs.load(tmp_path / "model"), pickle.loads(pickle.dumps(small)), small.compress()):
        assert np.array_equal(copy.predict_proba(texts), small.predict_proba(texts))
    logits = small.intercept_ + sum(np.array([*own.values()]) for _, own in small.explain(texts[0]))
    expected = np.exp(logits) / np.exp(logits).sum()
    np.testing.assert_allclose(small.predict_proba(texts[:1])[0], expected, atol=1e-5)


def test_a_new_model_has_its_wide_rows_in_8_bits(vectors, tmp_path):
    many, few = (MODELS[name](vectors).predictor_ for name in ("sparse", "all parts"))
    assert saved_size(many, tmp_path) == saved_size(many.compress(None), tmp_path)
    assert [block.rows.itemsize for block in few._table.blocks] == [4, 4, 1, 4]


def test_idle_and_rare_words_go_first_and_negators_stay():
    words, rows = [f"w{i}" for i in range(1000)], np.zeros((2001, 2), "f")
    rows[1:1001, 0], rows[1001:, 1] = 1, 1
    rows[[6, 1006]] = 0  # w5 is common, but does nothing
    rows[901, 0] = 100  # w900 is rare, but decides
    features = Features("words", Vocabulary.from_words(words), np.uint8([0] * 999 + [2]))
    table = Table([Block(features, "sum", rows)], np.zeros(2, "f"))
    model = fs.Predictor._from_parts(
        as_tokenizer("whitespace"), table, Head(Classes(np.array([0, 1])))
    )
    small = model.compress(4000)
    kept = small._vocabulary.words
    assert len(kept) == pytest.approx(100, abs=10)  # 19 bytes each, beside 2 KB of header
    assert kept == [*words[:5], *words[6 : len(kept) - 1], "w900", "w999"]
    assert small.predict(["w1", "w999 w1 w1", "w900 w999 w1"]).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="over `max_bytes`"):
        model.compress(10)
    with pytest.raises(ValueError, match="max_bytes"):
        model.compress(0)


def test_a_gpu_refuses_it_for_being_compressed(classifier, simulated):
    with pytest.raises(ValueError, match="a compressed model predicts on the CPU only"):
        fs.cuda.predict(classifier.predictor_.compress(), [0], [0, 1])


def test_train_saves_what_compress_gives(run, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("".join(map("{}\t{}\n".format, LABELS, TEXTS)), "a.tsv")
    predictor = fs.TextClassifier(random_state=0).fit(TEXTS, LABELS).predictor_
    for flags, options in [("--compress", {}), ("--max-bytes 9000", {"max_bytes": 9000})]:
        run(f"train a.tsv -o m --seed 0 {flags}")
        predictor.compress(**options).save("expected")
        assert Path("m").read_bytes() == Path("expected").read_bytes()
