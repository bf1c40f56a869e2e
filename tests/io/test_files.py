"""Saved files: damaged ones are refused, and a failed save loses nothing."""

import bz2
import gzip
import io
import json
import lzma
import os
import resource
import stat
import struct
from contextlib import suppress

import numpy as np
import pytest
from fasttext_twin import SKIPGRAM, TEXTS, Twin
from pinned import KINDS, PINNED, pinned_parses, rewritten, saved
from safetensors.numpy import save_file

import fastsub as fs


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
def test_damage_gives_an_error_or_a_result_and_never_a_crash(write, tmp_path, rng, kind):
    def drop_checksums(_, description):
        description.pop("crc32", None), description.pop("array_crc32", None)

    original = np.fromfile(rewritten(tmp_path, kind, drop_checksums), np.uint8)
    n_survived = 0
    for _ in range(300):
        damaged = original.copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.choice([0, 1, 48, 57, 127, 128, 255], 2)
        with suppress(ValueError):
            use(fs.load(write(damaged.tobytes())))
            n_survived += 1
    assert 0 < n_survived < 300


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, d: d.update(version=99), "newer"),
        (lambda _, d: d.update(kind="oracle"), "newer"),
        (lambda _, d: d["params"]["tokenizer"].update(rules_version=99), "newer"),
        (lambda a, _: a.pop("Y"), "lacks 'Y'"),
        (lambda a, _: a.update(table=a["table"][:-1]), "'table'"),
        (lambda a, _: a["word_offsets"].put(1, 10**9), "offsets"),
        (lambda a, _: a["table"].fill(np.nan), "weights"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        fs.load(rewritten(tmp_path, "classifier", change))


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("classifier-2", lambda _, d: d.update(version=0), "no version 0"),
        ("classifier-2", lambda _, d: d["params"].update(blocks=[]), "number of blocks"),
        ("classifier-2", lambda _, d: d["params"]["blocks"][0].update(pooling="sum"), "pooling"),
        ("classifier-2", lambda _, d: d["params"]["blocks"][0].update(width=3), "shape"),
        ("classifier-2", lambda a, _: a["block1.rows"].put(0, 1), "weights are damaged"),
        ("classifier-2", lambda a, _: a.pop("block2.last_step"), "do not fit"),
        ("classifier-2", lambda a, _: a["block0.keys"].fill(7), "features"),
        ("classifier-2", lambda a, _: a["class_weight"].fill(np.inf), "weights"),
        ("multi-label-classifier-2", lambda a, _: a["block0.columns"].put(0, 34), "sparse"),
        ("multi-label-classifier-2", lambda a, _: a["block1.starts"].put(1, -1), "sparse"),
    ],
)
def test_what_is_wrong_with_a_block_is_named(tmp_path, kind, change, message):
    with pytest.raises(ValueError, match=message):
        fs.load(rewritten(tmp_path, kind, change))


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
    model, mapped = fs.load(tmp_path / "model"), fs.load(tmp_path / "vectors", mmap=True)
    (tmp_path / "model").write_bytes(b"")
    mapped.save(tmp_path / "vectors")
    assert model.predict(["positive1 positive2"]) == ["positive"]
    assert np.array_equal(mapped.matrix, vectors.matrix)


@pytest.mark.parametrize("kind", ["vectors", "vectors-2", "embedding-model", "embedding-model-2"])
def test_vectors_are_mapped_only_on_request(write, kind):
    def vectors_in(path, **options):
        return getattr(loaded := fs.load(path, **options), "vectors_", loaded)

    path = write(saved(kind).read_bytes())
    vectors, expected = vectors_in(path), vectors_in(saved(kind), mmap=True)
    path.write_bytes(bytes(path.stat().st_size))
    assert np.array_equal(vectors.matrix, expected.matrix)
    assert np.array_equal(vectors.embed(PINNED["texts"]), expected.embed(PINNED["texts"]))
    assert not fs.load(saved("vectors"), mmap=True).matrix.flags.writeable


@pytest.mark.parametrize("maker", ["fastsub", "fasttext"])
def test_a_model_opens_compressed_or_from_its_bytes(write, maker):
    content = bytes(Twin()) if maker == "fasttext" else saved("classifier-3").read_bytes()
    expected = fs.load(path := write(content)).predict_proba(TEXTS)
    packers = {"a.gz": gzip, "a.bz2": bz2, "a.xz": lzma}
    packed = [write(packer.compress(content), name) for name, packer in packers.items()]
    for source in (*packed, content, memoryview(content), io.BytesIO(content), bytes(path)):
        assert np.array_equal(fs.load(source).predict_proba(TEXTS), expected)


def test_the_commands_take_compressed_models(write, run, tmp_path):
    model = write(gzip.compress(bytes(Twin())), "model.bin.gz")
    assert json.loads(run(f"info {model} --json"))["kind"] == "classifier"
    for content in (bytes(Twin(**SKIPGRAM)), saved("vectors").read_bytes()):
        run(f"convert {write(gzip.compress(content), 'v.gz')} {tmp_path}/out.safetensors")
        assert fs.load(tmp_path / "out.safetensors").words == fs.load(content).words


def test_errors_name_what_was_given_and_say_what_to_do(write):
    content = bytes(Twin())
    for source, message in [
        (content[:-9], "^the bytes: .*cut short"),
        (b"", "^the bytes: not a file"),
        (gzip.compress(content), "^the bytes: compressed data.*unpack it"),
        (write(gzip.compress(content[:-9]), "a.gz"), r"a\.gz: .*cut short"),
        (write(gzip.compress(content)[:-9], "b.gz"), r"b\.gz: cannot be decompressed"),
        (write(gzip.compress(content), "c.bin"), r"c\.bin: compressed data.*suffix \.gz"),
        (write("2 1\na 0.5\nb 0.25\n", "d.vec"), r"d\.vec: .*from_word2vec"),
        (write(gzip.compress(b"2 1\na 0.5\nb 0.25\n"), "e.gz"), r"e\.gz: .*from_word2vec"),
        (write("version https://git-lfs.github.com/spec/v1\n", "f"), "Git LFS pointer"),
    ]:
        with pytest.raises(ValueError, match=message):
            fs.load(source)
    for source in (None, 3, io.StringIO("text")):
        with pytest.raises(TypeError, match="a path, bytes or a binary file"):
            fs.load(source)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("method", ["save", "to_word2vec"])
def test_saving_keeps_the_owner_the_group_and_the_mode(vectors, write, method):
    os.chown(path := write("old"), 1234, 5678)
    path.chmod(0o640)
    os.utime(path, (0, 0))
    getattr(vectors, method)(path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 5678, 0o640)
    assert status.st_mtime > 0


def test_saving_keeps_an_access_list(vectors, write):
    """Without the list, its mask would let the file's whole group read it."""
    owner, user, group, mask, others = 1, 2, 4, 16, 32
    entries = (owner, 6, -1), (user, 4, 1234), (group, 0, -1), (mask, 4, -1), (others, 0, -1)
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path := write("old"), "system.posix_acl_access", access)
    except (AttributeError, OSError):
        pytest.skip("this file system has no access lists")
    vectors.save(path)
    assert os.getxattr(path, "system.posix_acl_access") == access
