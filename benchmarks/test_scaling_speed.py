"""Ten times the input should take about ten times as long, in whichever way it grows."""

import numpy as np
import openpyxl
import pyarrow.parquet
import pytest
from measure import race

import fastsub as fs
from fastsub.cli import main


def rows(template, n):
    return "".join(template.format(i=i, label=i % 3) for i in range(n))


def words(n):
    return "".join(f"{i + 1}\tw\t_\tX\t_\t_\t{i}\tdep\t_\t_\n" for i in range(n))


def json_corpus(path):
    return fs.Corpus.from_files(path, text_field="text")


# What grows: the reader, and the file for a size of 1 or 10.
FILES = {
    "TSV rows": (fs.io.read_labelled, lambda n: rows('c{label}\tsay "hi {i}\n', 20_000 * n)),
    "CSV rows": (fs.io.read_labelled, lambda n: rows('c{label},"a,\nb {i}"\n', 20_000 * n)),
    "One CSV cell": (
        fs.io.read_labelled,
        lambda n: 'text,label\n"' + 'a ""b\n' * 600_000 * n + '",c',
    ),
    "Columns": (
        fs.io.read_labelled,
        lambda n: "text,label" + rows(",c{i}", 1600 * n) + ("\na b,c" + ",1" * 1600 * n) * 20,
    ),
    "JSON records": (
        fs.io.read_labelled,
        lambda n: rows('{{"text":"a","label":{label}}}\n', 20_000 * n),
    ),
    "Records of a JSON array": (
        fs.io.read_labelled,
        lambda n: "[" + rows('{{"text":"a","label":{label}}},', 20_000 * n)[:-1] + "]",
    ),
    "Tweets in one page": (
        fs.Corpus.from_files,
        lambda n: '{"data":[' + rows('{{"id":"{i}","text":"a b"}},', 20_000 * n)[:-1] + "]}",
    ),
    "Tagged tokens": (fs.io.read_tagged, lambda n: rows("w{i}\tT{label}\n", 20_000 * n)),
    "Words of a parse": (fs.io.read_conllu, lambda n: (words(1000 * n) + "\n") * 20),
    "Nesting of a tree": (fs.io.read_trees, lambda n: ("(1 (2 a) " * 999 * n + ")" * 999 * n) * 10),
    "word2vec rows": (fs.WordVectors.from_word2vec, lambda n: rows("w{i} 1 2 3\n", 10_000 * n)),
    "word2vec dimensions": (
        fs.WordVectors.from_word2vec,
        lambda n: rows("w{i}" + " 1" * 6000 * n + "\n", 50),
    ),
    "One token of a corpus": (fs.Corpus.from_files, lambda n: "abc" * 2_000_000 * n),
    "Words on one line": (fs.Corpus.from_files, lambda n: rows("w{i} ", 500_000 * n)),
    "One JSON record": (
        json_corpus,
        lambda n: '{"text":"a","b":[' + '{"c":[1]},' * 600_000 * n + "1]}",
    ),
}


def race_sizes(benchmark, report, rounds, what, small, large):
    short, long = race(benchmark, small, large, rounds)
    report.add_race(what, short, "ten times as much", long, False)
    assert min(long) < 30 * min(short)  # time that grew with the square would give 100


@pytest.mark.parametrize("what", FILES)
def test_reading(benchmark, report, rounds, tmp_path, what):
    read, content = FILES[what]
    small, large = tmp_path / "small", tmp_path / "large"
    small.write_text(content(1)), large.write_text(content(10))
    race_sizes(benchmark, report, rounds, what, lambda: read(small), lambda: read(large))


def write_parquet(path, texts, labels):
    pyarrow.parquet.write_table(pyarrow.table({"text": texts, "label": labels}), path)


def write_workbook(path, texts, labels):
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in [("text", "label"), *zip(texts, labels, strict=True)]:
        sheet.append(row)
    workbook.save(path)


@pytest.mark.parametrize(
    ("what", "suffix", "write"),
    [("Parquet rows", ".parquet", write_parquet), ("Excel rows", ".xlsx", write_workbook)],
)
def test_reading_binary_tables(benchmark, report, rounds, tmp_path, what, suffix, write):
    def read(n):
        numbers = range(20_000 * n)
        path = tmp_path / f"{n}{suffix}"
        write(path, [f"say hi {i}" for i in numbers], [i % 3 for i in numbers])
        return lambda: fs.io.read_labelled(path)

    race_sizes(benchmark, report, rounds, what, read(1), read(10))


@pytest.fixture(scope="module")
def vectors():
    return fs.WordVectors(
        [f"w{i}" for i in range(1000)], np.random.default_rng(0).random((1000, 50))
    )


@pytest.mark.parametrize("what", ["texts", "tokens in a text", "classes"])
def test_fitting(benchmark, report, rounds, vectors, what):
    def fit(n):
        sizes = {"texts": 5000, "tokens in a text": 20, "classes": 400 if what == "classes" else 3}
        sizes[what] *= n
        n_texts, length, n_classes = sizes.values()
        texts = [f"w{i % 1000} " * length for i in range(n_texts)]
        model = fs.NLSEClassifier(vectors, n_models=1, epochs=2, random_state=0)
        return lambda: model.fit(texts, np.arange(n_texts) % n_classes)

    race_sizes(benchmark, report, rounds, f"NLSEClassifier, {what}", fit(1), fit(10))


@pytest.mark.parametrize(("what", "size"), [("dim", 200), ("window", 5)])
def test_embedding(benchmark, report, rounds, what, size):
    ids = np.random.default_rng(0).integers(2000, size=(50, 2000))
    corpus = fs.Corpus.from_texts([f"w{i}" for i in row] for row in ids)

    def fit(n):
        return lambda: fs.StructuredSkipGram(epochs=1, **{what: size * n}).fit(corpus)

    race_sizes(benchmark, report, rounds, f"StructuredSkipGram, {what}", fit(1), fit(10))


def test_the_predict_command(benchmark, report, rounds, vectors, tmp_path):
    fs.NLSEClassifier(vectors).fit(["w1", "w2"], [0, 1]).save(tmp_path / "model")

    def predict(n):
        (path := tmp_path / f"{n}.csv").write_text("id,text\n" + rows("{i},w{i} w1\n", 20_000 * n))
        arguments = ["predict", tmp_path / "model", path, "--keep-columns", "-o", tmp_path / "out"]
        return lambda: main(list(map(str, arguments)))

    race_sizes(benchmark, report, rounds, "fastsub predict, CSV rows", predict(1), predict(10))
