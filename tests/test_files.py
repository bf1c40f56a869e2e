"""Saved files: old ones open, damaged ones are refused, and a failed save loses nothing."""

import json
import os
import resource
import stat
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from treebanks import parsed

import fastsub as fs
from fastsub.io.container import VERSIONS

SAVED = Path(__file__).with_name("saved")
PINNED = json.loads((SAVED / "pinned.json").read_text(encoding="utf-8"))
KINDS = [
    "corpus",
    "vectors",
    "embedding-model",
    "checkpoint",
    "classifier",
    "negating-classifier",
    "tagger",
    "mapper",
    "neighbour-mapper",
    "parser",
    "treelstm",
]


def saved(kind):
    return SAVED / f"{kind}-1.safetensors"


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


def test_a_saved_tagger_gives_the_same_tags():
    assert fs.load(saved("tagger")).predict(PINNED["texts"]) == PINNED["tags"]


@pytest.mark.parametrize("kind", ["mapper", "neighbour-mapper"])
def test_a_saved_mapper_gives_the_same_vector(kind):
    mapped = fs.load(saved(kind)).transform([PINNED["vector"]])
    np.testing.assert_allclose(mapped[0], PINNED[kind], rtol=1e-5)


def pinned_parses():
    return [parsed(*pair) for pair in zip(PINNED["tokens"], PINNED["heads"], strict=True)]


def test_a_saved_parser_and_treelstm_give_the_same_trees_and_probabilities():
    pytest.importorskip("torch", reason="needs the torch extra")
    parses = fs.load(saved("parser")).predict(pinned_parses())
    assert [parse.heads for parse in parses] == PINNED["heads"]
    assert [parse.relations for parse in parses] == PINNED["relations"]
    probabilities = fs.load(saved("treelstm")).predict_proba(parses)
    np.testing.assert_allclose(probabilities, PINNED["tree probabilities"], rtol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_at_any_length_is_refused(write, kind):
    content = saved(kind).read_bytes()
    for length in [*range(20), *range(20, len(content), 37), len(content) - 1]:
        with pytest.raises(ValueError, match=r"file\.txt"):
            fs.load(write(content[:length]))


def use(loaded):
    if isinstance(loaded, (fs.Predictor, fs.WindowTagger)):
        loaded.predict(PINNED["texts"])
    elif isinstance(loaded, (fs.DependencyParser, fs.TreeLSTMClassifier)):
        pytest.importorskip("torch", reason="needs the torch extra")
        loaded.predict(pinned_parses()[-1:])
    elif isinstance(loaded, (fs.EmbeddingMapper, fs.NeighbourMapper)):
        loaded.transform([PINNED["vector"]])
    elif isinstance(loaded, fs.Corpus):
        fs.CBOW(2, min_count=1, epochs=1, n_threads=1).fit(loaded)
    elif isinstance(loaded, fs.WordVectors):
        "<user>" in loaded  # noqa: B015
    else:
        loaded.set_params(epochs=1, n_threads=1).partial_fit(PINNED["texts"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_an_error_or_a_result_and_never_a_crash(write, rng, kind):
    original = np.fromfile(saved(kind), np.uint8)
    n_survived = 0
    for _ in range(300):
        damaged = original.copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.choice([0, 1, 48, 57, 127, 128, 255], 2)
        with suppress(ValueError):
            use(fs.load(write(damaged.tobytes())))
            n_survived += 1
    assert 0 < n_survived < 300


def rewritten(tmp_path, kind, change):
    arrays = load_file(saved(kind))
    with safe_open(saved(kind), "numpy") as file:
        description = json.loads(file.metadata()["fastsub"])
    change(arrays, description)
    save_file(arrays, tmp_path / "changed", {"fastsub": json.dumps(description)})
    return tmp_path / "changed"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, d: d.update(version=99), "newer"),
        (lambda _, d: d.update(kind="oracle"), "newer"),
        (lambda _, d: d["params"]["tokenizer"].update(rules_version=99), "newer"),
        (lambda a, _: a.pop("Y"), "lacks 'Y'"),
        (lambda a, _: a.update(table=a["table"][:-1]), "'table'"),
        (lambda a, _: a["word_slots"].fill(1), "hash table"),
        (lambda a, _: a["word_offsets"].put(1, 10**9), "offsets"),
        (lambda a, _: a["table"].fill(np.nan), "weights"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        fs.load(rewritten(tmp_path, "classifier", change))


def test_files_of_other_kinds(write, tmp_path):
    with pytest.raises(ValueError, match="not a file that fastsub saved"):
        fs.load(write((2**50).to_bytes(8, "little") + b"{}"))
    save_file({"weight": np.zeros(1)}, tmp_path / "other")
    with pytest.raises(ValueError, match="not one that fastsub saved"):
        fs.load(tmp_path / "other")
    with pytest.raises(ValueError, match="'vectors', where 'corpus'"):
        fs.CBOW().fit(saved("vectors"))


@pytest.mark.parametrize("method", ["save", "to_word2vec"])
def test_a_failed_save_leaves_the_old_file(vectors, write, tmp_path, method):
    """A limit on file size fails a write part of the way through, as a full disk does."""
    path, limits = write("the old file"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            getattr(vectors, method)(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "the old file"
    assert list(tmp_path.iterdir()) == [path]


def test_saving_follows_the_umask_and_links(vectors, tmp_path):
    (tmp_path / "link").symlink_to("real")
    previous = os.umask(0o027)
    try:
        vectors.save(tmp_path / "link")
    finally:
        os.umask(previous)
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o640


def test_loaded_things_survive_their_files(classifier, vectors, tmp_path):
    classifier.save(tmp_path / "model")
    vectors.save(tmp_path / "vectors")
    model, mapped = fs.load(tmp_path / "model"), fs.load(tmp_path / "vectors")
    (tmp_path / "model").write_bytes(b"")
    mapped.save(tmp_path / "vectors")
    assert model.predict(["positive1 positive2"]) == ["positive"]
    assert np.array_equal(mapped.matrix, vectors.matrix)
