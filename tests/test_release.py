"""What a release promises: its files open as they did.

Nothing in `saved/` is ever changed or removed. New files and new lines may join it.
"""

import json
import pickle
import zlib
from itertools import chain, product

import numpy as np
import pytest
from pinned import KINDS, PINNED, PINNED_2, PINNED_3, PINNED_4, SAVED, pinned_parses, saved
from safetensors.numpy import load_file
from sklearn.base import clone

import fastsub as fs
from fastsub.io.container import VERSIONS, open_container
from fastsub.text.tokenizer import as_tokenizer


def awkward_texts():
    """Every character, among letters and alone, and every triple of what the rules look at."""
    pieces = [
        *"aA7 .,:;-_'’@#&<>()/!?$=*^\u0301\u200d\ufe0f\u20e3é😀🏽🇫",
        *("http://", "www.", ".com", "n't", "&amp;", "&#39;", "D", "ooo"),
    ]
    codes = [*range(0x33000), *range(0xE0000, 0xE0200)]
    yield from (f"a{chr(code)}b {chr(code)}" for code in codes)
    yield from (a + b + c for a in pieces for b in pieces for c in pieces)


def disputed_texts():
    """Every triple of what the second version reads otherwise, as a string and as a token."""
    pieces = [
        *"asé中7 .-#@`´ʼ′\ufe0e\ufe0f\u200d\u20e3❤★🏽🇫",
        *("n`t", "pic.twitter.com", "bit.ly/x", "t.co/Ab12Cd34Ef", "t.co/Ab1", "www.", "a.com"),
    ]
    for text in map("".join, product(pieces, repeat=3)):
        yield from (text, [text])


def texts_of_other_scripts():
    """Likewise, of what the third version reads otherwise."""
    pieces = [*"aİ中カｶﾞＡ１，：）ﬃ𝐚ดé \u0307\u3099#@", "http://t.co/x", "a.com", ":D"]
    for text in map("".join, product(pieces, repeat=3)):
        yield from (text, [text])


def checksum_of(tokenizer, texts):
    return zlib.crc32("\n".join(map(" ".join, map(tokenizer, texts))).encode())


@pytest.mark.parametrize(
    ("tokenizer", "checksum"),
    [
        (fs.TweetTokenizer(rules_version=1), 0x59C0BB9D),
        ("whitespace", 0xFF4F9AE7),
        (fs.TweetTokenizer(lowercase=False, split_contractions=True, rules_version=1), 0x8411D69C),
    ],
)
def test_the_tokenizer_rules_are_those_that_saved_files_name(tokenizer, checksum):
    assert checksum_of(as_tokenizer(tokenizer), awkward_texts()) == checksum


@pytest.mark.parametrize(
    ("tokenizer", "checksum"),
    [
        (fs.TweetTokenizer(rules_version=1), 0xC336F61A),
        (fs.TweetTokenizer(rules_version=2), 0x8FC3B4D0),
        (fs.TweetTokenizer(lowercase=False, split_contractions=True, rules_version=2), 0x944C695F),
    ],
)
def test_each_version_keeps_its_side_of_where_they_differ(tokenizer, checksum):
    assert checksum_of(tokenizer, chain(awkward_texts(), disputed_texts())) == checksum


def test_only_the_third_version_reads_other_scripts_its_way():
    for version in 1, 2:
        tokenizer = fs.TweetTokenizer(rules_version=version)
        assert checksum_of(tokenizer, texts_of_other_scripts()) == 0x13D8EA57
    texts = [*awkward_texts(), *disputed_texts(), *texts_of_other_scripts()]
    cased = fs.TweetTokenizer(lowercase=False, split_contractions=True, rules_version=3)
    assert checksum_of(fs.TweetTokenizer(rules_version=3), texts) == 0xF179F392
    assert checksum_of(cased, texts) == 0xD935EED5


def test_a_file_of_the_second_rules_keeps_them():
    corpus = fs.load(saved("second-rules-corpus"))
    assert corpus.tokenizer == fs.TweetTokenizer(rules_version=2)
    tokens = corpus.tokenizer("don´t go, it`s goodpic.twitter.com/Ab12")
    assert tokens == [corpus.words[i] for i in corpus._ids[:6]]
    assert tokens == ["don't", "go", ",", "it's", "good", "<url>"]


@pytest.mark.parametrize("kind", ["corpus", "vectors", "embedding-model", "classifier-2"])
def test_an_old_file_keeps_its_rules_when_saved_again_or_pickled(tmp_path, kind):
    old = fs.load(saved(kind))
    old.save(tmp_path / "again")
    for copy in (old, fs.load(tmp_path / "again"), pickle.loads(pickle.dumps(old))):
        assert copy.tokenizer("don´t") == ["don", "´", "t"]


def test_what_is_built_on_an_old_file_has_its_rules():
    first = fs.TweetTokenizer(rules_version=1)
    assert clone(fs.load(saved("embedding-model"))).tokenizer == first
    model = clone(fs.LogLinearClassifier(fs.load(saved("vectors")), verbose=False))
    assert model.fit(["best", "<user>"] * 10, [0, 1] * 10).predictor_.tokenizer == first


@pytest.mark.parametrize("kind", ["log-linear-classifier", "many-class-classifier"])
def test_other_classifiers_keep_their_tokenizers_and_their_types_of_label(kind):
    model, expected = fs.load(saved(kind)), PINNED[kind]
    assert model.tokenizer.tokenize_many(PINNED["texts"]) == expected["tokens"]
    assert repr(model.classes_.tolist()) == repr(expected["classes"])
    found = model.predict_proba(PINNED["texts"])
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-5)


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


def test_a_checkpoint_with_outputs_in_float16_opens_and_resumes(write):
    model = fs.load(path := write(saved("embedding-model-4").read_bytes()))
    assert model.vectors_["<user>"] == pytest.approx([0.5384497, 0.6802137, 0.7314682])
    assert model._matrices.outputs[0, 0, :3].tolist() == [-1609 / 4096, -397 / 1024, -399 / 1024]
    assert len(model.fit(saved("corpus"), checkpoint=path, resume=True).loss_) == 2


def test_outputs_in_float32_are_kept_whole_until_they_are_trained(tmp_path):
    outputs = load_file(saved("embedding-model"))["outputs"]
    assert not np.array_equal(outputs, np.float16(outputs))
    fs.load(saved("embedding-model")).save(tmp_path / "again")
    model = fs.load(tmp_path / "again")
    assert np.array_equal(model._matrices.outputs, outputs)
    model.set_params(learning_rate=1e-12).partial_fit(PINNED["texts"])
    np.testing.assert_allclose(model._matrices.outputs, np.float16(outputs), atol=1e-7)


def test_a_saved_classifier_gives_the_same_tokens_and_probabilities():
    model = fs.load(saved("classifier"))
    assert model.tokenizer.tokenize_many(PINNED["texts"]) == PINNED["tokens"]
    assert model.classes_.tolist() == ["negative", "positive"]
    np.testing.assert_allclose(
        model.predict_proba(PINNED["texts"]), PINNED["probabilities"], atol=1e-5
    )


def test_a_saved_classifier_negates_the_same_words():
    probabilities = fs.load(saved("negating-classifier")).predict_proba(PINNED["texts"])
    np.testing.assert_allclose(probabilities, PINNED["negating probabilities"], atol=1e-5)


@pytest.mark.parametrize("name", PINNED_2 | PINNED_3 | PINNED_4)
def test_a_saved_table_of_blocks_gives_the_same_answers(name):
    model, expected = fs.load(saved(name)), (PINNED_2 | PINNED_3 | PINNED_4)[name]
    found = model.predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-5)
    answers = [answer for answer, _ in model.predict_stream(expected["texts"])]
    assert answers == (
        pytest.approx(expected["scores"]) if "scores" in expected else expected["labels"]
    )


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.endswith("classifier")])
def test_a_first_version_classifier_is_the_same_once_saved_again(tmp_path, kind):
    old = fs.load(saved(kind))
    old.save(tmp_path / "new")
    new = fs.load(tmp_path / "new")
    assert np.array_equal(new.predict_proba(PINNED["texts"]), old.predict_proba(PINNED["texts"]))
    assert (new.top_words(), new.tokenizer) == (old.top_words(), old.tokenizer)


@pytest.mark.parametrize("kind", ["classifier-2", "vectors", "embedding-model", "tagger"])
def test_a_file_is_saved_again_in_the_newest_version(tmp_path, kind):
    fs.load(saved(kind)).save(tmp_path / "again")
    with open_container(tmp_path / "again") as container:
        assert container.version == VERSIONS[container.kind]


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


def test_a_saved_compressed_classifier_gives_the_same_probabilities():
    expected = json.loads((SAVED / "pinned-compressed-3.json").read_text(encoding="utf-8"))
    found = fs.load(saved("compressed-classifier-3")).predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-5)


def test_a_star_import_hides_no_other_library():
    assert not {"fasttext", "torch"} & set(fs.__all__)
