import bz2
import gzip
import lzma
import pickle
import shutil
import struct

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import misspelled, sentences, with_subwords

import fastsub as fs
from fastsub.cli import main
from fastsub.io.signatures import kind_of

WORDS = ["the", "café", "a\u00a0b", "\u0085", "1", "😀"]
MATRIX = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)


def text_rows(words=WORDS, end="\n"):
    return "".join(
        f"{w} {' '.join(map(str, row))}{end}" for w, row in zip(words, MATRIX, strict=False)
    ).encode()


def binary_rows(end):
    return b"".join(
        w.encode() + b" " + row.tobytes() + end for w, row in zip(WORDS, MATRIX, strict=True)
    )


def assert_same(vectors, words=WORDS, matrix=MATRIX):
    assert vectors.words == words
    assert vectors.matrix.dtype == np.float32
    assert np.array_equal(vectors.matrix, matrix)


@pytest.fixture
def royals():
    words = ["king", "queen", "man", "woman", "<user>", "nothing"]
    return fs.WordVectors(
        words, [[1, 1, 0], [1, -1, 0], [0.1, 3, 0], [0, -1, 0.1], [0, 0, 1], [0, 0, 0]]
    )


def test_look_up(royals):
    assert (len(royals), royals.dim, list(royals)) == (6, 3, royals.words)
    assert royals["KING"].tolist() == [1, 1, 0]
    assert "@anyone" in royals
    assert "prince" not in royals
    assert 5 not in royals
    with pytest.raises(KeyError, match="prince"):
        royals["prince"]


def test_a_list_of_words_gives_a_row_for_each(royals):
    words = ["queen", "KING", "@anyone", "queen"]
    for given_as in (list, tuple, iter, np.array):
        assert np.array_equal(royals[given_as(words)], royals.matrix[[1, 0, 4, 1]])
    assert royals[[]].shape == (0, 3)
    with pytest.raises(KeyError, match="'Prince'"):
        royals[["king", "Prince", "", "\ud800"]]
    for bad in (5, ["king", 5], b"king", [["king"]]):
        with pytest.raises(TypeError, match="word"):
            royals[bad]


@pytest.mark.parametrize("has_subwords", [False, True])
def test_a_text_is_the_mean_of_the_tokens_that_have_vectors(vectors, has_subwords):
    vectors = with_subwords(vectors) if has_subwords else vectors
    texts = [*sentences(150), *map(misspelled, sentences(150)), "", "unheard", "Filler1, filler2!"]
    expected = np.zeros((len(texts), vectors.dim))
    for row, tokens in zip(expected, vectors.tokenizer.tokenize_many(texts), strict=True):
        rows = [vectors[t] for t in tokens if t in vectors or (has_subwords and vectors[t].any())]
        row += np.mean(rows, axis=0) if rows else 0
    for given_texts in (texts, map(vectors.tokenizer, texts), pd.Series(texts, dtype="string")):
        found = vectors.embed(given_texts)
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_embedding_no_texts_missing_ones_and_one_string(royals):
    assert royals.embed([]).shape == (0, 3)
    assert royals.embed(pd.Series([None, "king"])).tolist() == [[0, 0, 0], [1, 1, 0]]
    with pytest.raises(TypeError, match="not one string"):
        royals.embed("king")


def test_a_limit_narrows_the_search_and_not_the_query(royals, run, tmp_path):
    everything = royals.most_similar("woman")
    first_two = [pair for pair in everything if pair[0] in ("king", "queen")]
    assert royals.most_similar("woman", limit=2) == first_two
    assert royals.most_similar("woman", limit=99) == everything
    assert royals.analogy("man", "king", "woman", limit=1) == []
    with pytest.raises(ValueError, match="limit"):
        royals.most_similar("king", limit=0)
    royals.save(path := tmp_path / "royals")
    assert run(f"similar {path} woman --limit 2").split()[::2] == ["queen", "king"]


def test_unknown_words_have_neighbours_through_their_subwords(vectors):
    vectors = with_subwords(vectors)
    assert all(word.startswith("neutral") for word, _ in vectors.most_similar("neutralish", topn=5))
    assert vectors.similarity("neutralish", "neutrally") == pytest.approx(1)


def test_a_word_with_no_known_ngram_is_an_unknown_word(vectors, run, tmp_path):
    vectors = with_subwords(vectors)
    for ask in (
        lambda: vectors.most_similar("qqzz"),
        lambda: vectors.most_similar("filler1", negative="qqzz"),
        lambda: vectors.analogy("filler1", "qqzz", "filler2"),
        lambda: vectors.similarity("neutralish", "qqzz"),
    ):
        with pytest.raises(KeyError, match="'qqzz' has no vector"):
            ask()
    vectors.save(path := tmp_path / "vectors")
    assert "'qqzz' has no vector" in run(f"similar {path} qqzz", 1)
    pairs = [("filler1", "filler2", 1), ("filler1", "neutralish", 0), ("filler1", "qqzz", 2)]
    assert fs.evaluation.word_similarity(vectors, pairs).coverage == 2 / 3


def test_rows_cannot_change_under_a_search(royals):
    royals.matrix[0] *= 2
    assert royals.most_similar(royals["king"])[0] == ("king", pytest.approx(1))
    with pytest.raises(ValueError, match="read-only"):
        royals.matrix[0] *= 2


def test_a_query_of_zeros_has_no_neighbours(royals):
    assert royals.most_similar("nothing") == []
    assert royals.most_similar(royals.embed(["unheard"])[0]) == []
    assert royals.most_similar("king", negative="king") == []


def test_neighbours_and_analogies(royals):
    assert royals.most_similar("king", topn=1) == [
        ("man", pytest.approx(royals.similarity("king", "man")))
    ]
    assert royals.analogy("man", "king", "woman")[0][0] == "queen"
    assert royals.most_similar(royals["queen"])[0] == ("queen", pytest.approx(1))
    assert len(royals.most_similar("king", topn=100)) == 5


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (["a", "a"], np.eye(2), "'a'.*twice"),
        (["a"], np.eye(2), "row for each"),
        ([], np.zeros((0, 3)), "at least one"),
        (["a"], [[np.nan]], "NaN"),
    ],
)
def test_bad_vectors(words, matrix, message):
    with pytest.raises(ValueError, match=message):
        fs.WordVectors(words, matrix)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize(
    "content",
    [
        b"6 3\n" + binary_rows(b"\n"),
        b"6 3\n" + binary_rows(b""),
        b"6 3\n" + text_rows(),
        b"6 3\n" + text_rows(end=" \n"),
        b"\xef\xbb\xbf6 3\r\n" + text_rows(end="\r\n\r\n"),
        text_rows(),
        text_rows().replace(b" ", b"\t").rstrip(),
    ],
    ids=["binary", "packed binary", "text", "vec", "windows", "glove", "tabs"],
)
def test_every_layout_gives_the_same_vectors(write, content, compress):
    path = write(gzip.compress(content), "v.gz") if compress else write(content)
    assert_same(fs.WordVectors.from_word2vec(path))
    assert_same(fs.WordVectors.from_word2vec(path, limit=2), WORDS[:2], MATRIX[:2])


@given(
    st.integers(1, 40), st.integers(0, 10**6), st.booleans(), st.sampled_from([0, 1e-30, 1, 1e30])
)
def test_word2vec_round_trips_exactly(tmp_path_factory, dim, seed, binary, scale):
    path = tmp_path_factory.getbasetemp() / "round-trip"
    matrix = (np.random.default_rng(seed).normal(size=(6, dim)) * scale).astype(np.float32)
    fs.WordVectors(WORDS, matrix).to_word2vec(path, binary=binary)
    assert_same(fs.WordVectors.from_word2vec(path), WORDS, matrix)


def test_words_with_spaces_are_read_but_not_written(write, tmp_path):
    words = ["the", ". . .", "at name@example.org", "at 10"]
    vectors = fs.WordVectors.from_word2vec(write(text_rows(words)))
    assert vectors.words == words
    with pytest.raises(ValueError, match=r"'\. \. \.'"):
        vectors.to_word2vec(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_cut_character_names_the_row_and_the_option(write):
    path = write(b"2 1\nok 1\ncaf\xc3 2\n")
    with pytest.raises(ValueError, match=r"row 2.*errors="):
        fs.WordVectors.from_word2vec(path)
    assert fs.WordVectors.from_word2vec(path, errors="ignore").words == ["ok", "caf"]


@pytest.mark.parametrize("word", ["new york", ". . .", "at name@example.org"])
def test_a_first_row_may_have_a_word_with_spaces(write, word):
    words = [word, *WORDS[1:]]
    assert_same(fs.WordVectors.from_word2vec(write(text_rows(words))), words)


def test_gloves_header_leaves_its_last_row_uncounted(write):
    words = [*WORDS[:5], "<unk>"]
    with pytest.warns(UserWarning, match="header does not count.*<unk>"):
        assert_same(fs.WordVectors.from_word2vec(write(b"5 3\n" + text_rows(words))), words)


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("layout", ["text", "glove", "binary"])
def test_an_empty_word_is_kept(write, layout, place):
    words, matrix = ["a", "b"], np.array([[0.5, 1.5], [-2.5, 3.5]], np.float32)
    words[place] = ""
    rows = [row.tobytes() if layout == "binary" else b"%g %g" % tuple(row) for row in matrix]
    content = b"".join(b"%s %s\n" % (w.encode(), row) for w, row in zip(words, rows, strict=True))
    path = write(content if layout == "glove" else b"2 2\n" + content)
    with pytest.warns(UserWarning, match="empty word"):
        assert_same(fs.WordVectors.from_word2vec(path), words, matrix)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[(name, "compressed data") for name in ("gzip", "bz2", "xz")],
        *[(name, "a fastText model") for name in ("cc.bin", "cc.bin.gz")],
        ("v.zip", "a zip archive"),
        ("v.tar.gz", "a tar archive"),
        ("v.model", "a Python pickle"),
        ("v.npy", "a NumPy array"),
        ("v.parquet", "a Parquet file"),
    ],
)
def test_a_file_of_another_kind_is_named(tmp_path, capsys, name, kind):
    fasttext = struct.pack("<4i", 793712314, 12, 32, 5)
    contents = {
        "gzip": gzip.compress(text_rows()),
        "bz2": bz2.compress(text_rows()),
        "xz": lzma.compress(text_rows()),
        "cc.bin": fasttext,
        "cc.bin.gz": gzip.compress(fasttext),
        "v.model": pickle.dumps(MATRIX),
        "v.parquet": b"PAR1\x15\x04\x15 \x15$L",
    }
    path = tmp_path / name
    path.write_bytes(contents.get(name, b""))
    np.save(tmp_path / "v.npy", MATRIX)
    for archive in ("zip", "gztar"):
        shutil.make_archive(tmp_path / "v", archive, tmp_path, "v.npy")

    with pytest.raises(ValueError, match=f"{name}: {kind}[^\\\\]*not word2vec[^\\\\]*$"):
        fs.WordVectors.from_word2vec(path)
    assert main(["convert", str(path), str(tmp_path / "out.txt")]) == 1
    # A command reads fastText's own file, and this one is only the start of a header.
    problem = "cannot be opened: it is cut short" if name.startswith("cc.bin") else kind
    assert f"{name}: {problem}" in capsys.readouterr().err


@pytest.mark.parametrize(
    "start", [b"", b"PAR1 0.5", b"PAR1\tgene", b"PK 1", b"BZh9 1", b"ARROW1 2"]
)
def test_text_that_starts_as_a_signature_does_is_of_no_kind(start):
    assert kind_of(start) is None


def test_the_first_of_a_repeated_word_wins(write):
    with pytest.warns(UserWarning, match="'a'"):
        vectors = fs.WordVectors.from_word2vec(write("3 1\na 1\nb 2\na 3\n"))
    assert_same(vectors, ["a", "b"], [[1], [2]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"2 3\na 1 2 3\nb 1 2\n", "row 2: expected a word and 3"),
        (b"2 3\na 1 2\nb 1 2 3\n", "row 1: expected a word and 3"),
        (b"a 0.1 0.2\nb 0.1 0.2 0.3\n", "row 2.*more"),
        (b"2 2\na 1 2\nb 1 2 3\n", "row 2.*more"),
        (b"2 2\na .1 .2\nb 1e-3 .2 .3\n", "row 2.*more"),
        (b"2 2\na .1 .2\nb +1.E2 .2 .3\n", "row 2.*more"),
        (b"2 2\na .1 .2\nb 0 .2 .3\n", "row 2.*more"),
        (b"2 2\na .1 .2\nb -1 .2 .3\n", "row 2.*more"),
        (b"2 2\na .1 .2\nnew york 0.1 .2 .3\n", "row 2.*more"),
        (b"a .1 .2\nb .1 .2 c .1 .2\n", "row 2.*more"),
        (b"a 1 2 3\nb 1 2\n", "row 2.*3 numbers, as in row 1"),
        (b"a .1 .2\n7 .2\n", "row 2.*found 1"),
        (b"1 2\na 1 2\n<unk> 1 2\nb 1 2\n", "row 3.*promises only 1"),
        (b"1 2\na 1 2\n<unk> 1 2\n<unk> 1 2\n", "row 3.*promises only 1"),
        (b"\1\2 \xff\3 \0\r\xfe", "row 1.*found binary data$"),
        (b"2 2\na 1 2\nb 1 nan\n", "row 2.*NaN"),
        (b"a 1 x\n", "row 1"),
        (b"3 2\na 1 2\n", "promises 3 rows"),
        (b"1 2\na 1 2\nb 1 2\n", "promises only 1"),
        (b"999999999999 3\n" + binary_rows(b""), "promises"),
        (b"6 999999999999\n", "dimensions"),
        (b"6 3\n" + binary_rows(b"")[:-2], "row 6.*ends"),
        (b"", "expected word2vec"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_word2vec_files(write, content, message):
    with pytest.raises(ValueError, match=message):
        fs.WordVectors.from_word2vec(write(content))


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_both_ways(tmp_path, binary):
    KeyedVectors = pytest.importorskip(
        "gensim.models", reason="needs gensim, of the test-all extra"
    ).KeyedVectors

    vectors, path = fs.WordVectors(WORDS, MATRIX, "whitespace"), str(tmp_path / "vectors.gz")
    keyed = vectors.to_gensim()
    assert_same(fs.WordVectors.from_gensim(keyed))
    ours, theirs = (
        vectors.most_similar(["the", "1"], negative="😀"),
        keyed.most_similar(["the", "1"], ["😀"]),
    )
    assert dict(ours) == pytest.approx(dict(theirs), abs=1e-6)

    vectors.to_word2vec(path, binary=binary)
    assert_same(fs.WordVectors.from_gensim(KeyedVectors.load_word2vec_format(path, binary=binary)))
    keyed.save_word2vec_format(path, binary=binary)
    assert_same(fs.WordVectors.from_word2vec(path))


def test_save_and_pickle_keep_the_tokenizer(tmp_path):
    tokenizer = fs.TweetTokenizer(lowercase=False, split_contractions=True)
    fs.WordVectors(WORDS, MATRIX, tokenizer).save(tmp_path / "v")
    loaded = fs.load(tmp_path / "v")
    assert "the" in loaded
    for vectors in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert_same(vectors)
        assert vectors.tokenizer == tokenizer


@pytest.mark.parametrize("other", ["paris", "Paris"])
def test_embed_joins_characters_into_the_longest_words(other):
    vectors = fs.WordVectors(["上", "上海", "上海市", "好", other], np.eye(5))
    found = vectors.embed(["上海", "上海市好", "上 paris 海", "海"])
    assert found.tolist() == [[0, 1, 0, 0, 0], [0, 0, 0.5, 0.5, 0], [0.5, 0, 0, 0, 0.5], [0] * 5]
