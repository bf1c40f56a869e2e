"""Damaged and oversized files of fastText's are refused, quickly and by name."""

import struct

import numpy as np
import pytest
from fasttext_twin import N_GRAMS, SKIPGRAM, Twin
from fuzz import fasttext_files
from pinned import rewritten

import fastsub as fs
from fastsub.io import fasttext_model
from fastsub.io.checksums import CHECKSUM_KEYS

PLACES = {"dim": 8, "wordNgrams": 28, "loss": 32, "bucket": 40, "minn": 44, "maxn": 48}
PLACES |= {"entries": 64, "words": 68, "labels": 72, "kept": 84}
PRUNED = {"dim": 1, "dsub": 1, "n_kept": 4, "qnorm": True, "qout": True}


def edited(twin, **numbers):
    content = bytearray(bytes(twin))
    for name, number in numbers.items():
        struct.pack_into("<q" if name == "kept" else "<i", content, PLACES[name], number)
    return bytes(content)


def with_input_header(twin, layout, place, *numbers):
    content = bytearray(bytes(twin))
    struct.pack_into(layout, content, content.index(bytes(twin.inputs)) + place, *numbers)
    return bytes(content)


@pytest.mark.parametrize("settings", [{"bucket": 3}, PRUNED, {**SKIPGRAM, "bucket": 3, "dim": 1}])
def test_a_file_cut_at_any_length_says_so(write, settings):
    path = write(content := bytes(Twin(**settings)))
    with path.open("r+b") as file:
        for length in reversed(range(len(content))):
            file.truncate(length)
            with pytest.raises(ValueError, match=r"file\.txt: .* cut short"):
                fs.load(path)


def test_a_file_that_shrinks_while_it_is_read_says_so(write):
    with write(bytes(Twin(bucket=9999))).open("r+b") as file:
        model = fasttext_model.ModelFile(file)
        file.truncate(999)
        with pytest.raises(ValueError, match="cut short while"):
            list(model.inputs.pieces())


def huge(**settings):
    twin = Twin(dim=1, **settings)
    content = with_input_header(twin, "<2q", 1, 2 * 10**9 + len(twin.words), 65_536)
    return edited(content, dim=65_536, bucket=2 * 10**9)


def with_weight(number, matrix, settings=N_GRAMS, row=-1):
    twin = Twin(**settings)
    getattr(twin, matrix).rows[row] = number
    return bytes(twin)


def with_attribute(twin, **values):
    vars(twin).update(values)
    return bytes(twin)


REFUSED = {
    "needs at least 524,288,": huge(),
    "shape .1000000000000, 5.": with_input_header(Twin(), "<q", 1, 10**12),
    "to hold its dictionary": edited(Twin(), entries=10**9 + 3, words=10**9),
    "to hold its pruned buckets": edited(Twin(), kept=10**9),
    "number of rows": edited(Twin(), kept=10**15),
    "do not add up": edited(Twin(), words=-1, entries=2),
    "mixes words and labels": edited(Twin(), words=11, labels=2),
    "labels must be an integer from 2 to 100,000, not 1$": bytes(Twin(n_labels=1)),
    "to 100,000, not 100001": edited(Twin(), labels=100_001),
    "-dim must be an integer from 1 to 65,536": edited(Twin(), dim=65_537),
    "-wordNgrams must be an integer from 1 to 100": edited(Twin(), wordNgrams=101),
    "-maxn must be an integer from 0 to 100": edited(Twin(), maxn=101),
    "-minn must be": edited(Twin(), minn=-1),
    "-bucket must be": edited(Twin(), bucket=-1),
    "-dsub must be an integer from 1 to 256": bytes(Twin(dim=257, dsub=257, bucket=0)),
    "no loss or model": edited(Twin(), loss=5),
    "version 13 of": bytes(Twin(version=13)),
    "at least 524,288,": huge(**SKIPGRAM),
    "quantises and prunes only classifiers": bytes(Twin(**SKIPGRAM, dsub=2)),
    "prunes only classifiers": bytes(Twin(**SKIPGRAM, n_kept=2)),
    "dictionary do not add up": edited(Twin(**SKIPGRAM), entries=9, labels=-1),
    "'b' is in the vocabulary twice": bytes(Twin(**SKIPGRAM, words=[b"b", b"b"])),
    "none of its words is UTF-8": bytes(Twin(**SKIPGRAM, words=[b"\xc3"])),
    "weights are damaged$": with_weight(np.nan, "inputs", SKIPGRAM, 0),
    "its weights are damaged$": with_weight(np.inf, "inputs", SKIPGRAM | {"bucket": 9999}),
    "centroids of its input matrix": with_input_header(Twin(**PRUNED), "<i", 22 + 14 + 4, 2),
    "'a' is in the vocabulary twice": bytes(Twin(words=[b"a", b"</s>", b"a"])),
    "a label twice": with_attribute(Twin(), labels=[b"a", b"b", b"a"]),
    "more than 1,000 characters": bytes(Twin(prefix=b"x" * 1000)),
    "pruned buckets do not": with_attribute(
        Twin(**PRUNED), row_of_bucket=dict.fromkeys(range(4), 0)
    ),
    "weights are damaged": with_weight(np.nan, "inputs"),
    "its weights are damaged": with_weight(np.inf, "outputs"),
    ": its weights are damaged": with_weight(3e38, "outputs"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_refused_is_named(write, message):
    with pytest.raises(ValueError, match=rf"file\.txt: cannot be opened.*{message}"):
        fs.load(write(REFUSED[message]))


def test_files_at_the_limits_are_read(write):
    twin = Twin(dim=256, dsub=256, word_ngrams=100, maxn=100)
    text = "the good día " * 40 + "é" * 110
    found = fs.load(write(bytes(twin))).predict_proba([text])
    np.testing.assert_allclose(found[0], twin.probabilities(text), atol=1e-4)


def test_a_word_may_be_as_long_as_a_token(write, monkeypatch):
    monkeypatch.setattr(fasttext_model, "MAX_TOKEN_BYTES", 1 << 20)
    assert fs.load(write(bytes(Twin(words=[b"a" * 2**20])))).top_words()["0"][0][0] == "a" * 2**20
    with pytest.raises(ValueError, match="a word of over 1 MiB"):
        fs.load(write(bytes(Twin(words=[b"a" * (2**20 + 1)]))))


@pytest.mark.parametrize(
    "splits", [[[0, 1], [0, 5]], [[0, 1], [-1, 2]], [[0, 1], [0, 1]], [[0, 1], [2, 2]], [[0, 1]]]
)
def test_a_saved_tree_is_checked(tmp_path, splits):
    def change(arrays, description):
        arrays["splits"] = np.array(splits, np.int32)
        for key in CHECKSUM_KEYS:
            del description[key]

    with pytest.raises(ValueError, match=r"tree of classes is damaged|'splits' has the wrong"):
        fs.load(rewritten(tmp_path, "classifier-3", change))


@pytest.mark.parametrize("number", range(len(fasttext_files.SEEDS)))
def test_the_fuzz_target_gets_to_the_end_of_its_first_inputs(write, tmp_path, number):
    fasttext_files.fasttext(write(fasttext_files.SEEDS[number]))
    assert (tmp_path / "out").exists()
