"""fastText's word vectors, beside the real fastText and beside a plain twin."""

import json

import numpy as np
import pytest
from fasttext_twin import SKIPGRAM, TEXTS, Twin
from toy import sentences, sentiment

import fastsub as fs
from fastsub.io import fasttext_model
from fastsub.text import fasttext_vectors

UNKNOWN = ["unheard", "Good", "", "x", "中", "wörds😀", "long" * 40]


@pytest.mark.parametrize(
    "settings",
    [{}, {"model": "cbow", "minn": 1, "maxn": 2, "loss": "hs"}, {"maxn": 0}],
    ids=["defaults", "cbow", "no n-grams"],
)
def test_the_vectors_are_those_that_fasttext_gives(write, tmp_path, settings):
    real = pytest.importorskip("fasttext", reason="needs the test-all extra")
    text = write("\n".join([*sentences(100), *["día 中文 😀! __label__a"] * 9]) + "\n")
    # On fewer threads, it leaves some of its weights as it found them in memory.
    common = {"dim": 10, "bucket": 503, "epoch": 1, "minCount": 1, "thread": 12, "verbose": 0}
    theirs = real.train_unsupervised(str(text), **common | settings)
    theirs.save_model(str(tmp_path / "model.bin"))
    ours = fs.load(tmp_path / "model.bin")
    assert ours.words == theirs.words
    words = ours.words + UNKNOWN * (settings.get("maxn") != 0)
    np.testing.assert_allclose(ours[words], list(map(theirs.get_word_vector, words)), atol=1e-6)


def test_gensims_fasttext_brings_its_subwords():
    models = pytest.importorskip("gensim.models", reason="needs the test-all extra")
    lists = [sentence.split() for sentence in sentences(50)]
    theirs = models.FastText(lists, vector_size=4, min_count=1, bucket=503, workers=1, seed=0).wv
    words = [*theirs.index_to_key, *filter(None, UNKNOWN)]
    ours = fs.WordVectors.from_gensim(theirs, "whitespace")
    np.testing.assert_allclose(ours[words], theirs[words], atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [{}, {"minn": 0, "maxn": 1}, {"n_labels": 2}, {"version": 11}, {"words": [b"\xc3", b"a"]}],
)
def test_they_are_the_twins_in_small_pieces_and_once_saved(write, monkeypatch, tmp_path, settings):
    monkeypatch.setattr(fasttext_model, "_PIECE_BYTES", 8 * 33)
    monkeypatch.setattr(fasttext_vectors, "_NUMBERS_AT_ONCE", 15)
    twin = Twin(**SKIPGRAM | settings)
    vectors = fs.load(write(bytes(twin)))
    assert vectors.words == [word.decode() for word in twin.words if word != b"\xc3"]
    vectors.save(tmp_path / "ours")
    words = vectors.words + UNKNOWN
    for copy in (vectors, fs.load(tmp_path / "ours")):
        np.testing.assert_allclose(copy[words], [twin.vector(w.encode()) for w in words], atol=1e-5)


@pytest.mark.parametrize("settings", [{"bucket": 0}, {"maxn": 2}])
def test_a_model_with_no_ngrams_has_no_subwords(write, settings):
    twin = Twin(**SKIPGRAM | settings)
    vectors = fs.load(write(bytes(twin)))
    assert np.array_equal(vectors.matrix, twin.inputs.rows[: len(twin.words)])
    with pytest.raises(KeyError):
        vectors["unheard"]


@pytest.mark.filterwarnings("ignore:only .* of the tokens")
def test_the_commands_take_them(write, run, tmp_path):
    path, out = write(bytes(Twin(**SKIPGRAM)), "model.bin"), tmp_path / "out.safetensors"
    vectors = fs.load(path)
    assert json.loads(run(f"similar {path} unheard --json")) == dict(
        vectors.most_similar("unheard")
    )
    facts = json.loads(run(f"info {path} --json"))
    assert (facts["kind"], facts["subwords"], facts["words"]) == ("vectors", [3, 6], len(vectors))

    run(f"convert {path} {out}")
    assert np.array_equal(fs.load(out).embed(TEXTS), vectors.embed(TEXTS))
    run(f"convert {path} {out} --limit 3 --tokenizer tweet")
    first = fs.load(out)
    assert first.words == vectors.words[:3]
    assert np.array_equal(first[["GOOD", "UNHEARD"]], vectors[["good", "unheard"]])

    train = write("".join(map("{1}\t{0}\n".format, *sentiment(60))), "train.tsv")
    run(f"train {train} --nlse --vectors {path} -o {out}")
    assert "filler1" in fs.load(out)._vocabulary.words


def test_one_kind_of_model_is_not_taken_for_the_other(write, run):
    vectors, classifier = write(bytes(Twin(**SKIPGRAM)), "v.bin"), write(bytes(Twin()), "c.bin")
    assert "'classifier', where 'vectors' is needed" in run(f"similar {classifier} a", 1)
    assert "limit must be" in run(f"convert {vectors} {vectors}.vec --limit 0", 1)
    with pytest.raises(ValueError, match="'vectors', where 'classifier' is needed"):
        fs.fasttext.load_model(vectors)
