"""Fuzz targets for the readers of text. Each takes a file, and may refuse it with a ValueError."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np

import fastsub as fs
from fastsub._native.text import PRUNED
from fastsub.cli import build_parser
from fastsub.io.word_counts import read_word_counts

_MODEL = Path(__file__).parents[1] / "saved" / "classifier-1.safetensors"
_COMMANDS = build_parser()


def _choose(path, *choices):
    """By the file's length, so that the fuzzer's inputs stay ordinary files."""
    return choices[path.stat().st_size % len(choices)]


def labelled(path):
    columns = {"header": True}, {"text_column": 1}, {"label_column": "a.b"}
    options = _choose(path, {}, {}, *columns, {"label_separator": ","}, {"label_columns": [0, -1]})
    texts, labels = fs.io.read_labelled(path, **options)
    assert len(texts) == len(labels) > 0
    assert all(isinstance(text, str) for text in texts)


def predict(path):
    form, out = _choose(path, "csv", "tsv", "jsonl"), path.with_name("out")
    options = _choose(path, [], [], ["--no-header"], ["--text-column", "text"])
    command = ["predict", str(_MODEL), str(path), "-o", str(out), "--format", form, *options]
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
    "a,text,b,c\n1,good day,0,1\n0,bad day,,true\n",
    _RECORDS,
]
_WORD = "{}\tw\t_\tX\t_\t_\t{}\tdep\t_\t_\n"
SEEDS = {
    "tokenizer": [f"{rules}{_TWEET}" for rules in "\0\1\3\7\13"],
    "json_field": [_RECORDS, '{"a": {"b": {"c": "x\\n"}}, "text": null}'],
    "labelled": _TABLES,
    "predict": [*_TABLES, f"{_TWEET}\n\nx"],
    "tagged": [
        'a\tN\n"\t,\n\nb\tV\n',
        "-DOCSTART- O\n\na N\n",
        "Sentence #,Word,Tag\n1,a,N\n,b,V\n",
    ],
    "conllu": ["# a\n" + "".join(map(_WORD.format, ["1-2", 1, 2, "2.1"], ["_", 2, 0, "_"])) + "\n"],
    "trees": ["(3 (2 -LRB-) (4 (1 a\\/b) (2 c)))\n( (x no))"],
    "word_lists": ["word1;word2;score\na;b;9,5\n", ": c\na b c d\n", "a 10\nb 3\n"],
    "word2vec": ["2 2\na 1 2.5\nb c 3 4e-1\n", "a 1 2\nb 3 4\n", "2 1\na \0\0 ?\nb \0\0\0@\n"],
    "corpus": [f"{_TWEET}\r\n\r\na b c d e a", *_TABLES],
}
