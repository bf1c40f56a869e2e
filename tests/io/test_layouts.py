"""Tagged data, corpora, word lists and vectors, as people save them."""

import csv
import os

import pytest
from writers import csv_text

import fastsub as fs

SENTENCES = [["Hi", ",", '"', "you", "#", "two"], ["ok", ";", "café"]]
TAGS = [["!", ",", ",", "O", "G", "$"], ["A", ",", "N"]]
PAIRS = [*zip(SENTENCES[0], TAGS[0], strict=True), (), *zip(SENTENCES[1], TAGS[1], strict=True)]


def joined(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


TAGGED = {
    "tabs": joined(PAIRS, "\t"),
    "spaces": joined(PAIRS, "  "),
    "a tab typed as spaces": joined(PAIRS, "\t").replace("you\t", "you  "),
    "comments": "# by us\n-DOCSTART-\tO\n\n" + joined(PAIRS, "\t"),
    "quoted tabs": csv_text(PAIRS, delimiter="\t"),
    "all quoted": csv_text(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "commas": csv_text([pair or ("", "") for pair in PAIRS]),
    "semicolons and a title": "\ufeffMay\n" + csv_text([("Word", "POS"), *PAIRS], delimiter=";"),
    "named columns": csv_text(
        [("tag", "note", "token"), *(p and (p[1], "x", p[0]) for p in PAIRS)]
    ),
    "numbered sentences": csv_text(
        [("Sentence #", "Word", "Tag")]
        + [(n if n in (0, 7) else "", *pair) for n, pair in enumerate(PAIRS) if pair]
    ),
}


@pytest.mark.parametrize("form", TAGGED)
def test_every_form_gives_the_same_tagged_sentences(write, form):
    assert fs.io.read_tagged(write(TAGGED[form])) == (SENTENCES, TAGS)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        ("a x N\nb y V\nc x N\n", "label_column", {"label_column": -1}),
        ("1\ta\tN\n2\tb\tV\n3\tc\tN\n", "label_column", {"text_column": 1, "label_column": 2}),
        ("N\ta\nV\tb\nN\tc\n\nN\td\nN\te\n", "text_column", {"text_column": 1}),
    ],
)
def test_options_settle_the_columns_of_tagged_data(write, content, message, options):
    with pytest.raises(ValueError, match=message):
        fs.io.read_tagged(write(content))
    sentences, tags = fs.io.read_tagged(write(content), **options)
    assert (sentences[0], tags[0]) == (["a", "b", "c"], ["N", "V", "N"])


def test_a_first_token_is_not_taken_for_a_header_nor_a_header_for_one(write):
    assert fs.io.read_tagged(write("Tag\tV\nword\tN\n")) == ([["Tag", "word"]], [["V", "N"]])
    with pytest.raises(ValueError, match="header=True"):
        fs.io.read_tagged(write("Term\tEntity\n" + TAGGED["tabs"] * 30))


def test_a_title_is_not_taken_for_a_tagged_token(write):
    with pytest.raises(ValueError, match="line 1: expected a token and a tag"):
        fs.io.read_tagged(write("Our report\n\n" + TAGGED["tabs"]))


def test_labels_that_are_nearly_the_same(write):
    with pytest.warns(UserWarning, match="letter case"):
        fs.io.read_tagged(write("a\tNoun\nb\tNOUN\n"))
    with pytest.raises(ValueError, match=r"'good\.' and 'good'"):
        fs.io.read_labelled(write("good\ta b\ngood.\tc d\n"))
    for first, second in [("1", "1.0"), ("gélé", "GE\u0301LÉ"), ("us", "US "), ("ok", "ok.")]:
        path = write(f"{first}\ta b c\n{second}\td e f\n{first}\tg h\n")
        with pytest.warns(UserWarning, match="merged the label .*merge_labels=False"):
            assert fs.io.read_labelled(path)[1] == [first] * 3
        assert fs.io.read_labelled(path, merge_labels=False)[1] == [first, second.strip(), first]


TWEETS = ["Good, very good", 'he said "no"', "café at 9"]
CORPORA = {
    "a.csv": csv_text([("id", "Tweet", "lang"), *((7, text, "en") for text in TWEETS)]),
    "a.txt": csv_text([("text", "label"), *((text, "x") for text in TWEETS)], delimiter=";"),
    "a.tsv": joined([("neutral", text) for text in TWEETS], "\t"),
    "b.txt": joined([("__label__x", text) for text in TWEETS], " "),
    "b.csv": csv_text([[text] for text in TWEETS]),
}


def tokens(corpus):
    return [corpus.words[i] if i >= 0 else None for i in corpus._ids]


@pytest.mark.parametrize("name", CORPORA)
def test_a_corpus_in_a_table_is_its_texts(write, name):
    read = fs.Corpus.from_files(write(CORPORA[name], name))
    assert tokens(read) == tokens(fs.Corpus.from_texts(TWEETS))


def test_text_field_names_a_column(write):
    path = write(CORPORA["a.csv"].encode("cp1252"), "a.csv")
    for field in ("LANG", 2):
        assert fs.Corpus.from_files(path, text_field=field, encoding="cp1252").words == ["en"]
    with pytest.raises(ValueError, match="text_field='body'` is not among"):
        fs.Corpus.from_files(path, text_field="body", encoding="cp1252")


def test_a_corpus_may_be_a_table_in_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, CORPORA["a.csv"].encode())
    os.close(writer)
    with open(reader):
        read = fs.Corpus.from_files(f"/dev/fd/{reader}")
    assert tokens(read) == tokens(fs.Corpus.from_texts(TWEETS))


@pytest.mark.parametrize(
    "content",
    [
        "a b 9.5\nc d 1\n",
        ",word1,word2,POS,SimLex999\n0,a,b,N,9.5\n1,c,d,V,1\n",
        "a b 9,5\nc d 1,0\n",
        "a, b, 9.5\nc, d, 1\n",
        "# from us\nOur pairs\n\nWord 1\tWord 2\tScore\na\tb\t9.5\nc\td\t1\n",
    ],
)
def test_every_form_gives_the_same_similarities(write, content):
    assert fs.io.read_similarities(write(content)) == [("a", "b", 9.5), ("c", "d", 1)]


def test_only_a_header_is_dropped_from_analogies(write):
    rows = [["ca", "b", "c", "d"], ["wa", "x", "y", "z"]]
    assert fs.io.read_analogies(write("a b c d\n" + joined(rows, " "))) == rows


def test_nuls_in_a_row_are_not_taken_for_utf16(write):
    assert "c" in fs.Corpus.from_files(write("a\0\0\0\0b c\n")).words


@pytest.mark.parametrize("number", ["nan", "n/a", ""])
def test_a_bad_first_pair_is_not_taken_for_a_header(write, number):
    with pytest.raises(ValueError, match="line 1"):
        fs.io.read_similarities(write(f"a\tb\t{number}\nc\td\t1\n"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_vectors_in_another_encoding(write, encoding):
    path = write("2 2\r\ncafé 1 2\r\nb 3 4\r\n".encode(encoding))
    with pytest.raises(ValueError, match="`encoding`"):
        fs.WordVectors.from_word2vec(path)
    assert fs.WordVectors.from_word2vec(path, encoding=encoding)["café"].tolist() == [1, 2]


@pytest.mark.parametrize("read", [fs.io.read_labelled, fs.Corpus.from_files])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\3\4\x14\0\6\0\xff", "workbook"),
        (b"\x1f\x8b\x08\0\xff", "compressed"),
    ],
)
def test_a_file_of_another_kind_is_named(write, read, content, message):
    with pytest.raises(ValueError, match=message):
        read(write(content))


def test_a_bad_byte_far_into_a_file_is_placed(write):
    with pytest.raises(ValueError, match="line 20001: this is not utf-8"):
        fs.io.read_labelled(write(b"a\tone two\n" * 20_000 + b"b\tcaf\xe9\n"))
