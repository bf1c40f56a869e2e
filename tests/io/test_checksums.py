"""A bit that flips in a new file is an error, and never another result."""

import json
import os
import pickle
import zlib

import numpy as np
import pytest
from fuzz import saved_files
from pinned import KINDS, PINNED_2, rewritten, saved
from safetensors import safe_open
from safetensors.numpy import load_file
from toy import sentences, sentiment, tagged, with_subwords

import fastsub as fs
from fastsub.io import container

CHECKSUMMED = "checksummed-classifier-2"
MAPPED = {"corpus": "ids", "vectors": "matrix", "embedding-model": "outputs"}


@pytest.fixture
def renewed(tmp_path):
    def renewed(kind):
        fs.load(saved(kind)).save(tmp_path / "new")
        return tmp_path / "new"

    return renewed


@pytest.fixture
def all_arrays_large(monkeypatch):
    monkeypatch.setattr(container, "_MAX_BYTES_CHECKED_UNASKED", 0)


def data_start(content):
    return 8 + int.from_bytes(content[:8], "little")


def spans(content):
    start = data_start(content)
    header = json.loads(content[8:start])
    del header["__metadata__"]
    return {name: range(*np.add(start, entry["data_offsets"])) for name, entry in header.items()}


def flipped(content, place, bit=0):
    return content[:place] + bytes([content[place] ^ 1 << bit]) + content[place + 1 :]


def damage(path, name):
    path.write_bytes(flipped(content := path.read_bytes(), spans(content)[name][0]))
    return path


def test_the_pinned_file_opens_and_holds_plain_crc32s():
    expected = PINNED_2["two-class-classifier-2"]
    found = fs.load(saved(CHECKSUMMED), verify=True).predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected["probabilities"], rtol=1e-6)
    with safe_open(saved(CHECKSUMMED), "numpy") as file:
        description = json.loads(file.metadata()["fastsub"])
    assert int(description.pop("crc32"), 16) == zlib.crc32(json.dumps(description).encode())
    arrays = load_file(saved(CHECKSUMMED))
    assert description["array_crc32"] == {n: f"{zlib.crc32(a):08x}" for n, a in arrays.items()}


@pytest.mark.parametrize("kind", KINDS)
def test_a_bit_flipped_in_any_array(renewed, write, monkeypatch, kind):
    monkeypatch.setattr(container, "_PIECE_BYTES", 24)
    fs.load(path := renewed(kind), verify=True)
    content = path.read_bytes()
    for name, span in spans(content).items():
        for place in (*span[:1], *span[-1:]):
            with pytest.raises(ValueError, match=rf"file\.txt.*{name}.*checksum"):
                fs.load(write(flipped(content, place)))


def test_a_bit_flipped_anywhere_in_the_header(write, rng):
    path = write(content := saved(CHECKSUMMED).read_bytes())
    with path.open("r+b") as file:
        for place in range(data_start(content)):
            for bit in (0, rng.integers(1, 8)):
                os.pwrite(file.fileno(), flipped(content, place, bit), 0)
                with pytest.raises(ValueError, match=r"file\.txt"):
                    fs.load(path)


def test_a_file_that_has_lost_an_optional_array(renewed, tmp_path, monkeypatch):
    path = renewed("classifier-2")
    monkeypatch.setattr("pinned.saved", lambda _: path)
    with pytest.raises(ValueError, match="checksum"):
        fs.load(rewritten(tmp_path, None, lambda arrays, _: arrays.pop("class_weight")))


@pytest.mark.parametrize("kind", MAPPED)
def test_a_large_mapped_array_is_checked_on_request(run, renewed, all_arrays_large, kind):
    path = renewed(kind)
    assert json.loads(run(f"info {path} --verify --json"))["checksums"] == "match"
    assert "checksum" not in run(f"info {damage(path, MAPPED[kind])} --json")
    assert f"{MAPPED[kind]!r} does not match" in run(f"info {path} --verify", 1)
    with pytest.raises(ValueError, match="checksum"):
        fs.load(path, mmap=True, verify=True)


@pytest.mark.parametrize(
    ("kind", "name", "mmap"),
    [
        ("vectors", "matrix", False),
        ("embedding-model", "outputs", False),
        ("embedding-model-2", "inputs", True),
        *((kind, "matrix", True) for kind in ("tagger", "parser", "treelstm")),
    ],
)
def test_large_arrays_that_loading_reads_are_checked(renewed, all_arrays_large, kind, name, mmap):
    with pytest.raises(ValueError, match=f"{name!r} does not match"):
        fs.load(damage(renewed(kind), name), mmap=mmap)


READERS_OF_ALL = {
    "save": lambda loaded, out: loaded.save(out),
    "pickle": lambda loaded, _: pickle.dumps(loaded),
    "fit": lambda corpus, _: fs.CBOW(2, min_count=1, epochs=1, n_threads=1).fit(corpus),
    "partial_fit": lambda model, _: model.partial_fit(sentences(20)),
    "to_word2vec": lambda vectors, out: vectors.to_word2vec(out),
    "most_similar": lambda vectors, _: vectors.most_similar(vectors.words[0]),
    "classifier": lambda vectors, _: fs.TextClassifier(vectors).fit(*sentiment(60)),
    "nlse": lambda vectors, _: fs.NLSEClassifier(vectors).fit(*sentiment(60)),
    "tagger": lambda vectors, _: fs.WindowTagger(vectors).fit(*tagged(20)),
}


@pytest.mark.parametrize("harm", ["flip", "empty", "overwrite"])
@pytest.mark.parametrize(
    ("kind", "name", "reader"),
    [
        *(("corpus", "ids", reader) for reader in ("save", "pickle", "fit")),
        *(("model", "outputs", reader) for reader in ("save", "pickle", "partial_fit")),
        *(("vectors", "ngram_matrix", reader) for reader in ("save", "nlse")),
        *(("vectors", "matrix", reader) for reader in READERS_OF_ALL if "fit" not in reader),
    ],
)
def test_whatever_reads_all_of_a_mapped_file_checks_it(
    corpus, vectors, tmp_path, all_arrays_large, kind, name, reader, harm
):
    made = {"corpus": corpus, "vectors": with_subwords(vectors)}
    made.get(kind, fs.load(saved("embedding-model"))).save(path := tmp_path / "file")
    os.utime(path, (0, 0))  # the clock may not tick before the next write
    loaded = fs.load(damage(path, name) if harm == "flip" else path, mmap=True)
    if harm == "overwrite":
        damage(path, name)
    elif harm == "empty":
        path.write_bytes(b"")
    with pytest.raises(
        ValueError, match="file: .*" + ("match" if harm == "flip" else "overwritten")
    ):
        READERS_OF_ALL[reader](loaded, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_corpus_that_is_overwritten_during_training_is_an_error(corpus, tmp_path):
    corpus.save(path := tmp_path / "corpus")
    os.utime(path, (0, 0))
    with pytest.raises(ValueError, match="overwritten"):
        fs.CBOW(4, epochs=2, n_threads=1).fit(path, callback=lambda _: damage(path, "ids"))


def test_a_mapped_file_may_be_touched_or_replaced(corpus, tmp_path):
    corpus.save(path := tmp_path / "corpus")
    mapped = fs.load(path)
    os.utime(path, (0, 0))
    fs.Corpus.from_texts(["another"]).save(path)
    mapped.save(path)
    assert fs.load(path).n_tokens == corpus.n_tokens


@pytest.mark.parametrize("name", ["inputs", "outputs"])
def test_a_damaged_checkpoint_is_not_resumed(corpus, tmp_path, all_arrays_large, name):
    model = fs.CBOW(4, epochs=1, random_state=0, n_threads=1)
    model.fit(corpus, checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match=f"{name!r} does not match"):
        model.fit(corpus, checkpoint=damage(tmp_path / "run", name), resume=True)


def test_an_array_filled_in_pieces_gives_the_bytes_of_one_written_whole(tmp_path, rng):
    params, array = {"name": 'é"\\\x7f\ud800', "by number": {10: 0, 9: 1}}, rng.random((9, 3))
    container.write_container(tmp_path / "whole", "mapper", params, {"a": array, "b": array})
    container.write_container(tmp_path / "pieces", "mapper", params, {"a": 0 * array, "b": array})
    container.fill_array(tmp_path / "pieces", "a", np.split(array, 3))
    assert (tmp_path / "pieces").read_bytes() == (tmp_path / "whole").read_bytes()


def test_verifying_says_when_there_is_nothing_to_compare(run):
    assert json.loads(run(f"info {saved('vectors')} --verify --json"))["checksums"][:4] == "none"
    assert "needs a file" in run("info --verify", 1)


@pytest.mark.parametrize("kind", [CHECKSUMMED, "classifier"])
def test_the_fuzzer_gets_behind_the_checksums(write, kind):
    number = saved_files.FILES.index(saved(kind))
    first = next(n for n in range(128, 256) if n % len(saved_files.FILES) == number)
    offsets = len(load_file(saved(kind))) - 2  # of the words
    path = write(saved_files.damaged(bytes([first, 4, offsets, 0, 0, 0])))
    assert b"array_crc32" in path.read_bytes()
    with pytest.raises(ValueError, match="offsets"):
        fs.load(path)
