"""What a release promises: its files open as they did, and its names stay.

Nothing in `saved/` is ever changed or removed. New files and new lines may join it.
"""

import zlib

import interface
import numpy as np
import pytest
from pinned import KINDS, PINNED, PINNED_2, SAVED, pinned_parses, saved

import fastsub as fs
from fastsub.io.container import VERSIONS
from fastsub.text.tokenizer import as_tokenizer


@pytest.mark.parametrize("extra", [None, "cuda", "torch"])
def test_the_public_interface_is_the_pinned_one(request, extra):
    if extra == "cuda":
        request.getfixturevalue("simulated")
    elif extra:
        pytest.importorskip("torch", reason="needs the torch extra")
    lines = {
        line for file in SAVED.glob("interface*.txt") for line in file.read_text().splitlines()
    }
    lines -= {f"{line} (required)" for line in lines}  # a flag may become optional
    extra_of = {"fastsub.cuda.": "cuda", "fastsub.torch": "torch"}
    assert set(interface.lines(extra)) == {
        line for line in lines if extra_of.get(line[:13]) == extra
    }


def awkward_texts():
    """Every character, among letters and alone, and every triple of what the rules look at."""
    pieces = [
        *"aA7 .,:;-_'’@#&<>()/!?$=*^\u0301\u200d\ufe0f\u20e3é😀🏽🇫",
        *("http://", "www.", ".com", "n't", "&amp;", "&#39;", "D", "ooo"),
    ]
    codes = [*range(0x33000), *range(0xE0000, 0xE0200)]
    yield from (f"a{chr(code)}b {chr(code)}" for code in codes)
    yield from (a + b + c for a in pieces for b in pieces for c in pieces)


@pytest.mark.parametrize(
    ("tokenizer", "checksum"),
    [
        ("tweet", 0x59C0BB9D),
        ("whitespace", 0xFF4F9AE7),
        (fs.TweetTokenizer(lowercase=False, split_contractions=True), 0x8411D69C),
    ],
)
def test_the_tokenizer_rules_are_those_that_saved_files_name(tokenizer, checksum):
    tokens = as_tokenizer(tokenizer).tokenize_many(awkward_texts())
    assert zlib.crc32("\n".join(map(" ".join, tokens)).encode()) == checksum


@pytest.mark.parametrize("kind", ["log-linear-classifier", "many-class-classifier"])
def test_other_classifiers_keep_their_tokenizers_and_their_types_of_label(kind):
    model, expected = fs.load(saved(kind)), PINNED[kind]
    assert model.tokenizer.tokenize_many(PINNED["texts"]) == expected["tokens"]
    assert repr(model.classes_.tolist()) == repr(expected["classes"])
    found = model.predict_proba(PINNED["texts"])
    np.testing.assert_allclose(found, expected["probabilities"], rtol=1e-9)


def test_every_version_has_a_saved_file():
    for kind, newest in VERSIONS.items():
        for version in range(1, newest + 1):
            assert (SAVED / f"{kind.replace(' ', '-')}-{version}.safetensors").exists()


def test_a_saved_corpus_opens():
    corpus = fs.load(saved("corpus"))
    assert [corpus.words[i] for i in corpus._ids if i >= 0] == [
        t for ts in PINNED["tokens"] for t in ts
    ]
    assert corpus.counts.sum() == corpus.n_tokens
    assert corpus.n_sentences == len(PINNED["texts"])


def test_saved_vectors_and_models_open():
    model = fs.load(saved("embedding-model"))
    assert (type(model), model.window, model.loss_) == (fs.StructuredSkipGram, 1, PINNED["losses"])
    for vectors in (fs.load(saved("vectors")), model.vectors_):
        assert vectors["<user>"].tolist() == PINNED["vector"]
    assert len(model.partial_fit(PINNED["texts"]).loss_) == 2 * model.epochs


def test_a_saved_checkpoint_resumes(write):
    path = write(saved("checkpoint").read_bytes())
    model = fs.load(path)
    assert model.loss_ == PINNED["losses"][:1]
    assert len(model.fit(saved("corpus"), checkpoint=path, resume=True).loss_) == model.epochs


def test_a_saved_classifier_gives_the_same_tokens_and_probabilities():
    model = fs.load(saved("classifier"))
    assert model.tokenizer.tokenize_many(PINNED["texts"]) == PINNED["tokens"]
    assert model.classes_.tolist() == ["negative", "positive"]
    np.testing.assert_allclose(
        model.predict_proba(PINNED["texts"]), PINNED["probabilities"], rtol=1e-9
    )


def test_a_saved_classifier_negates_the_same_words():
    probabilities = fs.load(saved("negating-classifier")).predict_proba(PINNED["texts"])
    np.testing.assert_allclose(probabilities, PINNED["negating probabilities"], rtol=1e-9)


@pytest.mark.parametrize("name", PINNED_2)
def test_a_saved_table_of_blocks_gives_the_same_answers(name):
    model, expected = fs.load(saved(name)), PINNED_2[name]
    found = model.predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected["probabilities"], rtol=1e-6)
    assert [label for label, _ in model.predict_stream(expected["texts"])] == expected["labels"]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.endswith("classifier")])
def test_a_first_version_classifier_is_the_same_once_saved_again(tmp_path, kind):
    old = fs.load(saved(kind))
    old.save(tmp_path / "new")
    new = fs.load(tmp_path / "new")
    assert np.array_equal(new.predict_proba(PINNED["texts"]), old.predict_proba(PINNED["texts"]))
    assert (new.top_words(), new.tokenizer) == (old.top_words(), old.tokenizer)


def test_a_saved_tagger_gives_the_same_tags():
    assert fs.load(saved("tagger")).predict(PINNED["texts"]) == PINNED["tags"]


@pytest.mark.parametrize("kind", ["mapper", "neighbour-mapper"])
def test_a_saved_mapper_gives_the_same_vector(kind):
    mapped = fs.load(saved(kind)).transform([PINNED["vector"]])
    np.testing.assert_allclose(mapped[0], PINNED[kind], rtol=1e-5)


def test_a_saved_parser_and_treelstm_give_the_same_trees_and_probabilities():
    pytest.importorskip("torch", reason="needs the torch extra")
    parses = fs.load(saved("parser")).predict(pinned_parses())
    assert [parse.heads for parse in parses] == PINNED["heads"]
    assert [parse.relations for parse in parses] == PINNED["relations"]
    probabilities = fs.load(saved("treelstm")).predict_proba(parses)
    np.testing.assert_allclose(probabilities, PINNED["tree probabilities"], rtol=1e-5)
