import bz2
import gc
import gzip
import json
import lzma
import sqlite3
import tracemalloc
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import sentences
from xopen import xopen

import fastsub as fs
from fastsub._native import text as native
from fastsub.text import sources

LINES = sentences(300)
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 500)


def read_back(corpus):
    parts = np.split(corpus._ids, np.flatnonzero(corpus._ids == -1) + 1)[:-1]
    return [[corpus.words[i] if i != native.PRUNED else None for i in part[:-1]] for part in parts]


@given(st.lists(st.text("ab é!@", max_size=20), min_size=1).filter(lambda t: "".join(t).strip()))
def test_a_corpus_holds_the_tokens_ranked_by_exact_counts(texts):
    corpus = fs.Corpus.from_texts(iter(texts))
    expected = [tokens for tokens in fs.TweetTokenizer().tokenize_many(texts) if tokens]
    counts = Counter(token for tokens in expected for token in tokens)
    assert read_back(corpus) == expected
    assert corpus.words == sorted(counts, key=lambda word: (-counts[word], word.encode()))
    assert corpus.counts.tolist() == [counts[word] for word in corpus.words]
    assert (corpus.n_tokens, corpus.n_sentences) == (counts.total(), len(expected))


def test_the_bytes_depend_on_the_text_alone(write, tmp_path):
    for number in range(3):
        write("\n".join(LINES[100 * number : 100 * number + 100]), f"shard{number}.txt")
    with xopen(tmp_path / "a.zst", "wb", threads=0) as file:
        file.write(TEXT.encode())
    forms = [
        write(TEXT),
        write(TEXT, "odd [name].txt"),
        write("\ufeff" + TEXT.replace("\n", "\r\n \r\n"), "windows.txt"),
        write(gzip.compress(TEXT.encode()), "a.GZ"),
        write(bz2.compress(TEXT.encode()), "a.bz2"),
        write(lzma.compress(TEXT.encode()), "a.xz"),
        tmp_path / "a.zst",
        str(tmp_path / "shard*.txt"),
        [tmp_path / "shard0.txt", tmp_path / "shard[12].txt"],
    ]
    fs.Corpus.from_texts(LINES, save_to=tmp_path / "expected")
    for paths in forms:
        for n_threads in (1, 2, 7):
            fs.Corpus.from_files(paths, save_to=tmp_path / "built", n_threads=n_threads)
            assert (tmp_path / "built").read_bytes() == (tmp_path / "expected").read_bytes(), paths


@pytest.mark.parametrize("end", ["", " ", "\n", " " * 600 + "\n"])
def test_a_line_longer_than_a_chunk_is_whole(write, end):
    tokens = [f"é{i % 1000}" for i in range(100_000)] + ["ab" * 900]
    assert read_back(fs.Corpus.from_files(write(" ".join(tokens) + end))) == [tokens]


def test_many_words_and_texts_on_many_threads():
    texts = [[f"w{i}", f"w{i // 2}"] for i in range(70_000)]
    assert read_back(fs.Corpus.from_texts(texts, "whitespace", n_threads=3)) == texts


def test_texts_are_read_on_the_calling_thread():
    database = sqlite3.connect(":memory:")
    texts = (database.execute("select 'a b'").fetchone()[0] for _ in range(40_000))
    assert fs.Corpus.from_texts(texts, n_threads=3).n_tokens == 80_000
    database.close()


def test_a_few_damaged_lines_among_good_utf8_are_kept(write):
    with pytest.warns(UserWarning, match="20 lines"):
        corpus = fs.Corpus.from_files(write((b"cut caf\xc3\n" + "café\n".encode() * 200) * 20))
    assert corpus.n_sentences == 4020


@pytest.mark.parametrize("key", ["text", "body", "título", "a.b"])
def test_json_lines_need_no_option(write, key):
    lines = (json.dumps({"id": f"a{n}", "lang": "en", key: f"word {n}"}) for n in range(3))
    corpus = fs.Corpus.from_files(write("\n".join(lines), "a.jsonl"), "whitespace")
    assert read_back(corpus) == [["word", str(n)] for n in range(3)]


def test_invalid_utf8_warns_and_the_line_is_kept(write):
    with pytest.warns(UserWarning, match="encoding"):
        corpus = fs.Corpus.from_files(write(b"one \xff\xfe two\0three\n"))
    assert read_back(corpus) == [["one", "two", "three"]]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings(write, encoding):
    path = write(("café olé\n" * 200).encode(encoding))
    assert read_back(fs.Corpus.from_files(path, encoding=encoding)) == [["café", "olé"]] * 200


@pytest.mark.parametrize("n_threads", [1, 3])
def test_pruning_bounds_the_words_and_keeps_the_common_ones_exact(write, n_threads):
    lines = [["the", f"rare{i}", "end"] for i in range(3000)]
    path = write("\n".join(map(" ".join, lines)))
    corpus = fs.Corpus.from_files(path, "whitespace", max_types=100, n_threads=n_threads)
    assert len(corpus.words) <= 100
    assert dict(zip(corpus.words[:2], corpus.counts, strict=False)) == {"the": 3000, "end": 3000}
    assert all(
        got in (line, ["the", None, "end"])
        for got, line in zip(read_back(corpus), lines, strict=True)
    )


FIELDS = ["extended_tweet.full_text", "text"]


def test_json_fields_fall_back_in_order(write):
    records = [
        {"text": "short", "extended_tweet": {"text": "no", "full_text": 'long "é" 😀\nend'}},
        {"user": {"text": "no"}, "list": [{"text": "no"}, "]}\\"], "text": "plain"},
        {"extended_tweet": None, "full_text": "no", "text": "third"},
        {"extended_tweet": {"full_text": None}, "text": "fourth"},
        {"delete": {"id": 1}},
    ]
    path = write("\n\n".join(map(json.dumps, records)), "a.jsonl")
    corpus = fs.Corpus.from_files(path, "whitespace", text_field=FIELDS)
    assert read_back(corpus) == [["long", '"é"', "😀", "end"], ["plain"], ["third"], ["fourth"]]


@pytest.mark.parametrize("n_before", [0, 2000])
def test_a_field_may_be_spelt_with_an_escape(write, n_before):
    path = write('{"id": 1}\n' * n_before + '{"t\\u00edtulo": "a b"}\n' * 2000, "a.jsonl")
    with pytest.warns(UserWarning, match="2,000 of") if n_before else nullcontext():
        corpus = fs.Corpus.from_files(path, text_field="título")
    assert read_back(corpus) == [["a", "b"]] * 2000


def test_a_stray_byte_in_json_leaves_the_rest_of_its_text(write):
    good = '{"text": "é"}\n'.encode() * 1500
    with pytest.warns(UserWarning, match="1 lines"):
        corpus = fs.Corpus.from_files(write(good + b'{"text": "a \xff b"}\n' + good, "a.jsonl"))
    assert {"a", "b"} <= {*read_back(corpus)[1500]}
    with pytest.raises(ValueError, match="`encoding`"):
        fs.Corpus.from_files(write(good.decode().encode("cp1252"), "a.jsonl"))


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        ("", "a.txt", {}, "empty"),
        (" \n\n", "a.txt", {}, "empty"),
        ('{"q": "hi there", "a": "bye now"}\n', "a.txt", {}, "'q' or 'a'; pass `text_field`"),
        ("café au lait\nplain\n".encode("cp1252") * 3, "a.txt", {}, "3 of its lines.*`encoding`"),
        ((b"caf\xe9\n" + b"plain\n" * 200) * 11, "a.txt", {}, "`encoding`"),
        ('{"text": "hi"}\n', "a.txt", {"text_field": "body"}, "text_field='body'"),
        ('{"text": "hi"}\n' * 99 + '{"text": "h\n', "a", {"text_field": "text"}, "a, line 100"),
        ("hello world".encode("utf-16"), "a.txt", {}, "encoding"),
        (b"\x81", "a.txt", {"encoding": "cp1252"}, "encoding"),
        ("hello", "a.txt", {"encoding": "klingon"}, "klingon"),
        (gzip.compress(TEXT.encode())[:-20], "a.gz", {}, r"a\.gz: cannot be decompressed"),
        (gzip.compress(b"hi"), "a.txt", {}, "compressed"),
        *[
            ("not compressed at all", f"a.{suffix}", {}, "decompressed")
            for suffix in ("gz", "bz2", "xz", "zst")
        ],
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_files(write, content, name, options, message):
    with pytest.raises(ValueError, match=message):
        fs.Corpus.from_files(write(content, name), **options)


@pytest.mark.parametrize("before", ["", "a b\nc ", "a " * 333])
@pytest.mark.parametrize("after", ["", "\n", " y\n"])
@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
def test_a_token_may_reach_the_limit_and_not_pass_it(write, monkeypatch, before, after, name):
    monkeypatch.setattr(sources, "MAX_TOKEN_BYTES", 2000)
    at_it, past_it = (f"{before}{'x' * length}{after}" for length in (2000, 2001))
    assert "x" * 2000 in fs.Corpus.from_files(write(at_it, name), "whitespace").words
    with pytest.raises(ValueError, match="no white space"):
        fs.Corpus.from_files(write(past_it, name))


def test_bad_paths(write, tmp_path):
    with pytest.raises(FileNotFoundError, match="nothing"):
        fs.Corpus.from_files([write(TEXT), tmp_path / "nothing*"])
    with pytest.raises(IsADirectoryError, match=r"\*"):
        fs.Corpus.from_files(tmp_path)
    with pytest.raises(FileNotFoundError, match="folder"):
        fs.Corpus.from_files(write(TEXT), save_to=tmp_path / "missing" / "corpus")
    with pytest.raises(ValueError, match="is an input"):
        fs.Corpus.from_files(write(TEXT), save_to=write(TEXT))


def test_carriage_returns_alone_end_lines(write):
    assert fs.Corpus.from_files(write("a b\rc d\r")).n_sentences == 2
    assert fs.Corpus.from_files(write("a b\rc d\n")).n_sentences == 1


def test_json_records_are_not_taken_for_texts():
    with pytest.raises(ValueError, match="from_files"):
        fs.SkipGram().fit(['{"text": "a b"}'] * 9)


def test_a_codec_that_is_not_for_text_is_refused(write):
    with pytest.raises(ValueError, match="'hex' is unknown"):
        fs.Corpus.from_files(write("61"), encoding="hex")


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_corpus_keeps_its_words_out_of_memory(write, tmp_path, is_saved):
    path = write("\n".join(f"w{i} w{i + 1}" for i in range(100_000)))
    fs.Corpus.from_texts(["imports"], save_to=tmp_path / "first")
    tracemalloc.start()
    corpus = fs.Corpus.from_files(path, save_to=tmp_path / "corpus" if is_saved else None)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < corpus.counts.nbytes / 4
