"""Fuzz targets for the readers of text. Each takes a file, and may refuse it with a ValueError."""

import csv
import io
import json
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np

import fastsub as fs
from fastsub._native.text import PRUNED
from fastsub.cli import build_parser
from fastsub.io.tables import json_records
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.remarks import Remarks
from fastsub.io.word_counts import read_word_counts

_MODEL = Path(__file__).parents[1] / "saved" / "classifier-1.safetensors"
_COMMANDS = build_parser()


def _choose(path, *choices):
    """By the file's length, so that the fuzzer's inputs stay ordinary files."""
    return choices[path.stat().st_size % len(choices)]


def labelled(path):
    columns = {"header": True}, {"text_column": 1}, {"label_column": "a.b"}
    kinds = {"label_separator": ","}, {"label_columns": [0, -1]}, {"score_column": 0}
    options = _choose(path, {}, {}, *columns, *kinds)
    texts, labels = fs.io.read_labelled(path, **options)
    assert len(texts) == len(labels) > 0
    assert all(isinstance(text, str) for text in texts)


def recognition(path):
    """Any content, under each suffix and each option."""
    suffix = _choose(path, ".csv", ".tsv", ".txt", ".json", ".jsonl", ".xls", "")
    formats = {"format": "csv"}, {"format": "fasttext"}
    options = _choose(path, {}, {"multi_label": True}, {"separator": ";"}, *formats)
    named = path.with_name(f"named{suffix}")
    named.write_bytes(path.read_bytes())
    _read_leniently_too(named, **options)


def json_document(path):
    """It agrees with the standard parser, wherever the blocks end."""
    text = path.read_bytes().decode()
    with patch.object(json_records, "_BUFFER_CHARACTERS", _choose(path, 1, 7, 64)):
        values = json_records._Values(io.StringIO(text), Remarks(path, Layout()))
        try:
            expected = json.loads(text)
        except (ValueError, RecursionError):
            assert all(source in text for _, source in values)
        else:
            if isinstance(expected, list) and all(isinstance(own, dict) for own in expected):
                with _no_refusal():
                    assert repr([value for value, _ in values]) == repr(expected)


def exports(path):
    with suppress(ValueError):
        fs.Corpus.from_files(path, n_threads=1)
    _read_leniently_too(path, format=_choose(path, "json", "jsonl"))


def parquet(path):
    _read_leniently_too(path, format="parquet")


def workbook(path):
    """The input is a sheet's XML, since a damaged archive would seldom get past its checksums."""
    with zipfile.ZipFile(path.with_name("book.xlsx"), "w") as book:
        for name, content in {**_WORKBOOK, "xl/s.xml": path.read_bytes()}.items():
            book.writestr(name, content)
    texts, labels = fs.io.read_labelled(path.with_name("book.xlsx"), skip_bad_rows=True)
    assert len(texts) == len(labels) > 0


def _read_leniently_too(path, **options):
    """Where no row is bad, skipping bad rows changes nothing."""
    lenient = None
    with suppress(ValueError):
        lenient = fs.io.read_labelled(path, **options, skip_bad_rows=True)
    texts, labels = fs.io.read_labelled(path, **options)
    assert (texts, labels) == lenient
    assert len(texts) == len(labels) > 0


@contextmanager
def _no_refusal():
    try:
        yield
    except ValueError as error:
        raise AssertionError(error) from error


def predict(path):
    form, out = _choose(path, "csv", "tsv", "jsonl"), path.with_name("out")
    options = _choose(path, [], [], ["--no-header"], ["--text-column", "text"])
    command = ["predict", str(_MODEL), str(path), "-o", str(out), "--output-format", form, *options]
    arguments = _COMMANDS.parse_args([*command, "--keep-columns"])
    arguments.run(arguments)
    written = out.read_bytes().decode()
    if form == "jsonl":
        assert all(isinstance(json.loads(line), dict) for line in written.split("\n")[:-1])
    elif "\0" not in written:
        lines = io.StringIO(written, newline="")
        rows = list(csv.reader(lines, delimiter="," if form == "csv" else "\t", strict=True))
        assert len({len(row) for row in rows}) <= 1
        assert not any(cell[:1] == "=" and cell[1:] for row in rows for cell in row)


def tagged(path):
    sentences, tags = fs.io.read_tagged(path, **_choose(path, {}, {}, {"label_column": -1}))
    assert list(map(len, sentences)) == list(map(len, tags))
    assert all(map(all, sentences + tags))


def conllu(path):
    treebank = fs.io.read_conllu(path)
    assert all(len(sentence.heads or sentence.words) == len(sentence) for sentence in treebank)
    fs.io.write_conllu(treebank, path.with_name("out"))
    assert list(map(len, fs.io.read_conllu(path.with_name("out")))) == list(map(len, treebank))


def trees(path):
    for tree in fs.io.read_trees(path):
        assert all(0 <= start < end <= len(tree.words) for start, end in tree.phrases)


def word_lists(path):
    with suppress(ValueError):
        assert all(np.isfinite(pair[2]) for pair in fs.io.read_similarities(path))
    with suppress(ValueError):
        assert all(len(words) == 4 for words in fs.io.read_analogies(path))
    assert min(read_word_counts(path).values(), default=0) >= 0


def word2vec(path):
    options = _choose(path, {}, {}, {"errors": "replace"}, {"limit": 2}, {"encoding": "utf-16"})
    vectors = fs.WordVectors.from_word2vec(path, **options)
    assert np.array_equal(vectors[vectors.words[-1]], vectors.matrix[-1])


def corpus(path):
    options = _choose(path, {}, {"text_field": "text"}, {"max_types": 4}, {"encoding": "utf-16"})
    tokenizer = _choose(path, "tweet", "whitespace", fs.TweetTokenizer(split_contractions=True))
    read = fs.Corpus.from_files(path, tokenizer, n_threads=1, **options)
    words = read._ids[(read._ids >= 0) & (read._ids != PRUNED)]
    assert np.array_equal(np.bincount(words), read.counts)
    assert len(set(read.words)) == len(read.counts)


_TWEET = "RT @a: Don’t!!!! :-) http://t.co/x #é &lt;3 $3.50 a@b.org 👍🏽🇫🇷 नमस्ते"
_RECORDS = '{"text": "caf\\u00e9 \\ud83d\\ude00", "label": 1, "a": {"b": "x", "c": [{}]}}\n' * 2
_TABLES = [
    "a\tgood day\nb\tbad day\n",
    'Title\nid,Text,label\r\n1,"two\nlines, ""q""",a\r\n2,=1,b\r\n',
    "sep=;\ntweet;sentiment\nx y;a\n",
    '264183816548130816\t1\tpositive\t"a\\u002c &amp; \\""b"\n',
    "__label__a good\n__label__b bad\n",
    "__label__a __label__b good\n__label__b bad\n",
    "a,text,b,c\n1,good day,1,1\n0,bad day,,true\n",
    _RECORDS,
]
_TWEET_2 = {
    "id": "1",
    "text": "a b",
    "label": 1,
    "referenced_tweets": [{"type": "retweeted", "id": "2"}],
}
_CHOICE = {"from_name": "q", "value": {"choices": ["a"]}}
_EXPORTS = [
    [{"text": "a b", "label": ["x"], "id": 1.5e3}, {"text": "é", "label": [], "z": None}],
    {"data": [_TWEET_2], "includes": {"tweets": [{"id": "2", "note_tweet": {"text": "c d"}}]}},
    {"text": "a", "label": 1, "retweeted_status": {"extended_tweet": {"full_text": "a b"}}},
    [{"tweet": {"id": "1", "full_text": "a b"}, "label": 1}],
    {"text": "a b", "accept": ["x"], "answer": "accept"},
    [{"id": 1, "data": {"text": "a b"}, "annotations": [{"id": 1, "result": [_CHOICE]}]}],
    {"text": {"0": "a b"}, "label": {"0": 1}},
    {"columns": ["text", "label"], "data": [["a b", 1]]},
]
_WORKBOOK = {
    "_rels/.rels": '<Relationships><Relationship Id="a" Target="xl/workbook.xml" Type="http://'
    'schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
    "xl/workbook.xml": '<workbook><sheets><sheet name="A" r:id="a"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="a" Target="s.xml" Type="http://'
    'schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>',
}
_CELLS = '<row><c r="A{0}"><v>{0}</v></c><c r="B{0}" t="inlineStr"><is><t>a b</t></is></c></row>'
_WORD = "{}\tw\t_\tX\t_\t_\t{}\tdep\t_\t_\n"


def parquet_seeds():
    import pyarrow.parquet

    columns = {"text": ["a b", "c d"] * 3, "label": [[1], [2, 3]] * 3}
    for options in ({}, {"use_dictionary": False, "row_group_size": 4}):
        file, table = io.BytesIO(), pyarrow.table(columns)
        pyarrow.parquet.write_table(table, file, compression=None, store_schema=False, **options)
        yield file.getvalue()


SEEDS = {
    "tokenizer": [f"{rules}{_TWEET}" for rules in "\0\1\3\7\13"],
    "records": [_RECORDS, f"{_TWEET}\r\n\n=1,-2", *map(json.dumps, _EXPORTS)],
    "labelled": _TABLES,
    "recognition": [*_TABLES, "1,5;a b\n2,5;c d\n1,5;e f\nTotal\n", "__label__a,b c\n"],
    "json_document": [json.dumps(own, indent=n or None) for n, own in enumerate(_EXPORTS[:2])],
    "exports": list(map(json.dumps, _EXPORTS)),
    "workbook": [
        f"<worksheet><sheetData>{_CELLS.format(1)}{_CELLS.format(2)}</sheetData></worksheet>"
    ],
    "predict": [*_TABLES, f"{_TWEET}\n\nx"],
    "tagged": [
        'a\tN\n"\t,\n\nb\tV\n',
        "-DOCSTART- O\n\na N\n",
        "Sentence #,Word,Tag\n1,a,N\n,b,V\n",
    ],
    "conllu": ["# a\n" + "".join(map(_WORD.format, ["1-2", 1, 2, "2.1"], ["_", 2, 0, "_"])) + "\n"],
    "trees": ["(3 (2 -LRB-) (4 (1 a\\/b) (2 c)))\n( (x no))"],
    "word_lists": ["word1;word2;score\na;b;9,5\n", ": c\nw x y z\n", "a 10\nb 3\n"],
    "word2vec": ["2 2\na 1 2.5\nb c 3 4e-1\n", "a 1 2\nb 3 4\n", "2 1\na \0\0 ?\nb \0\0\0@\n"],
    "corpus": [f"{_TWEET}\r\n\r\na b c d e a", *_TABLES],
}
