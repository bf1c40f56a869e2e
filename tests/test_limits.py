"""Each stated limit: input at it works, and input past it is refused under a cap on the process."""

import gzip
import io
import json
import os
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy import run_python
from writers import parquet_bytes, workbook_bytes

import fastsub as fs
from fastsub import _limits

CAPPED = """
    import json, resource, sys, time
    import numpy as np, fastsub as fs

    fs.NLSEClassifier, fs.WindowTagger, fs.CBOW, fs.kernels
    vectors = fs.WordVectors(["a", "b"], np.eye(2))
    in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (1 << 30), -1))
    for attempt in json.loads(sys.argv[1]):
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10, -1))
        try:
            print("accepted", eval(attempt))
        except ValueError as error:
            print(str(error)[-300:])
"""
ONES = "np.ones((1, 1), 'f')"
PAST_THE_LIMIT = {
    "fs.Corpus.from_files('endless.gz', n_threads=1)": "64 MiB with no white space",
    "fs.io.read_labelled('endless.gz')": "line 1: a line must be under 134,217,728",
    "fs.io.read_tagged('endless.gz')": "line 1: a line must be under",
    "fs.io.read_conllu('endless.gz')": "line 1: a line must be under",
    "fs.io.read_trees('/dev/zero')": "not utf-8 text",
    "fs.WordVectors.from_word2vec('endless.gz')": "row 1: a row is longer",
    "fs.WordVectors.from_word2vec('wide.vec')": "1 to 65,536 dimensions",
    "fs.WordVectors.from_word2vec('long.vec')": "row 1: a word is longer than 1,048,576",
    "fs.WordVectors(['a' * 2**21], [[1]]).to_word2vec('out')": "over 1,048,576 bytes",
    "fs.io.read_labelled('wide.csv')": "line 1: has more than 16,384 columns",
    "fs.io.read_labelled('wide.json')": "record 1: has more than 16,384 columns",
    "fs.io.read_labelled('deep.jsonl')": "line 1: .*nested more than 256 deep",
    "fs.io.read_labelled('deepest.jsonl')": "line 1: .*nested more than 256 deep",
    "fs.Corpus.from_files('deepest.jsonl', text_field='text', n_threads=1)": "more than 256 deep",
    "fs.Corpus.from_files('deep.jsonl', text_field='a.' * 32 + 'a')": "32 parts",
    "fs.io.read_trees('deep.trees')": "line 1: brackets are nested more than 10,000",
    "fs.load('terabyte.safetensors')": "header of 64 MiB",
    "fs.load('header.safetensors')": "header of 64 MiB",
    "fs.CBOW(10**9).fit('endless.gz')": "dim must be an integer from 1 to 10,000",
    "fs.CBOW(window=10**9).fit('endless.gz')": "window must be an integer from 1 to 100",
    "fs.WindowTagger(vectors, window=21).fit(['a'], [['A']])": "from 0 to 20",
    "fs.NLSEClassifier(vectors, subspace_dim=10**9).fit(['a', 'b'], [0, 1])": "1 to 4,096",
    "fs.NLSEClassifier(vectors).fit(['a'] * 100_001, range(100_001))": "limit is 100,000",
    "fs.NLSEClassifier(vectors).fit(['a'] * 10**5, ['x' * 10**6] * 10**5)": "1,000 characters",
    f"fs.kernels.nlse_forward({ONES}, {ONES}, np.ones((10**5 + 1, 1)), [], [0])": "1 to 100,000",
    "fs.kernels.nlse_forward(*[np.ones((0, 2**31), 'f')] * 2, np.ones((1, 0)), [], [0])": "65,536",
}


def nested(depth):
    return '{"text": "a b", "label": 1, "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"


@pytest.mark.process
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
def test_input_past_a_limit_is_refused_within_a_gigabyte_and_ten_seconds(write, tmp_path):
    write(gzip.compress(b"a" * 2**24, 1) * 256, "endless.gz")
    write("1 99999999999\n", "wide.vec")
    write("a" * (2**20 + 1) + " 1\n", "long.vec")
    write("a," * 10**6, "wide.csv")
    write(json.dumps([dict.fromkeys(range(16_385))]), "wide.json")
    write(nested(257), "deep.jsonl")
    write(nested(10**6), "deepest.jsonl")
    write("(1 " * 10**6, "deep.trees")
    write((2**40).to_bytes(8, "little") + b"{}", "terabyte.safetensors")
    with write((2**26 + 8).to_bytes(8, "little") + b"{", "header.safetensors").open("ab") as file:
        file.truncate(2**27)
    printed = run_python(CAPPED, json.dumps(list(PAST_THE_LIMIT)), cwd=tmp_path)
    for message, found in zip(PAST_THE_LIMIT.values(), printed.splitlines(), strict=True):
        assert re.search(message, found)


@pytest.mark.process
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
def test_small_files_that_unpack_to_too_much_are_refused_likewise(write, tmp_path):
    book = workbook_bytes(Sheet=[["text", "label"], ["a b", "c"]])
    with (
        zipfile.ZipFile(io.BytesIO(book)) as parts,
        zipfile.ZipFile(tmp_path / "far.xlsx", "w") as far,
    ):
        for name in parts.namelist():
            far.writestr(name, parts.read(name).replace(b'r="B2"', b'r="XFD6000"'))
    with zipfile.ZipFile(write(book, "large.xlsx"), "a") as large:
        large.writestr("xl/more.xml", "")
        large.getinfo("xl/more.xml").file_size = 2**31
    repeated = pd.DataFrame(
        {"text": pd.Categorical.from_codes([0] * 10**4, ["a" * 2**20]), "label": 1}
    )
    write(parquet_bytes(repeated, store_schema=False), "repeated.parquet")
    write(parquet_bytes(pd.DataFrame({"text": ["a" * 2**27]}), compression="zstd"), "long.parquet")
    write(gzip.compress(b'[{"text": "') + gzip.compress(b"a" * 2**24, 1) * 256, "endless.json.gz")
    expected = {
        "far.xlsx": "a sheet needs more than 4,096 MiB",
        "large.xlsx": "unpacks to more than 2,048 MiB",
        "repeated.parquet": "unpacks to more than 1,000 times its size",
        "long.parquet": "a row must be under 134,217,728",
        "endless.json.gz": "record 1: .*must be under 134,217,728",
    }
    attempts = [f"fs.io.read_labelled({name!r})" for name in expected]
    program = CAPPED.replace(
        "import numpy as np,", "import pyarrow.compute, pyarrow.parquet, numpy as np,"
    )
    printed = run_python(
        program,
        json.dumps(attempts),
        cwd=tmp_path,
        env=os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
    )
    for message, found in zip(expected.values(), printed.splitlines(), strict=True):
        assert re.search(message, found)


def test_files_at_the_limits_are_read(write):
    assert fs.io.read_labelled(write(nested(256))) == (["a b"], [1])
    assert fs.io.read_trees(write("(1 " * 9999 + "(2 a" + ")" * 10_000))[0].words == ["a"]
    assert fs.io.read_labelled(write("text,label" + ",x" * 16_382 + "\na b,c"))[1] == ["c"]
    vectors = fs.WordVectors(["a" * 2**20], np.full((1, 65_536), -1.2345678e-20))
    vectors.to_word2vec(path := write(""))
    assert np.array_equal(fs.WordVectors.from_word2vec(path).matrix, vectors.matrix)


@pytest.mark.process
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
def test_many_classes_and_many_texts_need_no_table_of_both():
    model = "fs.NLSEClassifier(vectors, n_models=1, epochs=1, subspace_dim=1, n_threads=1)"
    attempt = f"len({model}.fit(['a'] * 10_000, range(10_000)).predict(['a'] * 16_000))"
    assert run_python(CAPPED, json.dumps([attempt])) == "accepted 16000\n"


def test_a_header_that_could_not_be_read_is_not_written(classifier, write, monkeypatch):
    monkeypatch.setattr(fs.io.container, "MAX_HEADER_BYTES", fs.io.container._ROOM_FOR_ARRAYS + 9)
    with pytest.raises(ValueError, match="would not fit"):
        classifier.save(write(""))


def test_the_reference_states_every_limit():
    text = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
    stated = set(re.findall(r"\d[\d,]*\d(?: Mi)?|\d(?: Mi)?", text.partition("## Limits")[2]))
    for name, value in vars(_limits).items():
        if name.startswith("MAX_"):
            assert (f"{value >> 20} Mi" if value % 2**20 == 0 else f"{value:,}") in stated, name


@pytest.mark.parametrize("kind", [fs.Corpus, fs.Predictor])
def test_classes_that_c_reads_take_no_arrays(kind):
    with pytest.raises(TypeError, match=r"from_files|fastsub\.load"):
        kind("tweets.txt")


def test_ids_that_lie_inside_a_table_cannot_lead_a_step_astray(isa, rng):
    inputs, outputs = (rng.normal(size=shape).astype("f") for shape in [(4, 16), (4, 10, 16)])
    ids, negatives = inputs[0].view("i"), outputs[1, 0, :2].view("i")
    ids[:], negatives[:] = np.arange(16) % 4, 1
    expected = inputs.copy(), outputs.copy()
    fs.kernels.skipgram_step(*expected, ids.copy(), negatives.copy(), 1.0)
    fs.kernels.skipgram_step(inputs, outputs, ids, negatives, 1.0)
    assert np.array_equal(outputs, expected[1])
