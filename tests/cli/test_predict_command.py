"""`fastsub predict`: a row out for each row in, in each format."""

import csv
import gzip
import io
import json
import shlex
import subprocess

import pytest
from toy import COMMAND, python_command
from writers import csv_text

import fastsub as fs
from fastsub.cli import build_parser
from fastsub.cli.texts import batches
from fastsub.jobs.predicting import predict_files

TEXTS = ["positive1 positive2", 'negative1, "negative2"; so', "", "=1+1 positive1 positive3"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier):
    monkeypatch.chdir(tmp_path)
    classifier.save("model")


@pytest.fixture
def labels(classifier):
    return classifier.predict(TEXTS).tolist()


def cells(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


ROWS = [("id", "label", "text"), *((n, "old", text) for n, text in enumerate(TEXTS))]
INPUTS = {
    "lines.txt": "\r\n".join(TEXTS),
    "old line ends.txt": "\r".join(TEXTS),
    "one column.csv": csv_text([["Text"], *([text] for text in TEXTS)]),
    "commas.csv": csv_text(ROWS),
    "header.txt": csv_text(ROWS),
    "usual names.csv": csv_text([("user", "Content"), *(("ann", text) for text in TEXTS)]),
    "other names.csv": csv_text([("day", "Note"), *(("2020-05-01", text) for text in TEXTS)]),
    "a series.csv": csv_text([("", 0), *enumerate(TEXTS)]),
    "a title.csv": "Export, May\n" + csv_text([("user", "text"), *(("ann", t) for t in TEXTS)]),
    "r.tsv": '"text"\t"n"\n' + csv_text(((n, t, 1) for n, t in enumerate(TEXTS)), delimiter="\t"),
    "dates.csv": csv_text(("Mon Apr 06 22:19:45 PDT 2009", text) for text in TEXTS),
    "semicolons.CSV": "\ufeffsep=;\nExport\n\n" + csv_text(ROWS, delimiter=";") + ";;\n",
    "quoted.tsv": csv_text(ROWS, delimiter="\t"),
    "no header.txt": "".join(f"{n}\tneutral\t{text}\n" for n, text in enumerate(TEXTS)),
    "fasttext.txt": "".join(f"__label__old {text}\n" for text in TEXTS),
    "records": "".join(json.dumps({"text": text}) + "\n" for text in TEXTS),
}


@pytest.mark.parametrize("name", INPUTS)
def test_every_input_gives_a_label_for_each_row(run, write, labels, name):
    write(INPUTS[name], name)
    assert run(f"predict model '{name}'").splitlines() == labels
    assert labels[:2] == ["positive", "negative"]


def test_options_name_the_column_and_the_encoding(run, write, labels):
    rows = [("Notiz", "Süß"), *(("negative1 " * 9, text) for text in TEXTS)]
    write(csv_text(rows).encode("cp1252"), "in.csv")
    assert "--encoding" in run("predict model in.csv", 1)
    for options in ("--text-column süß", "--text-column 1 --header"):
        assert run(f"predict model {options} in.csv --encoding cp1252").split() == labels
    assert "'Notiz'" in run("predict model in.csv --encoding cp1252 --text-column tweet", 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Call, text, or email me\nyes, please\nno\n"),
        ("a.tsv", "text\nCall, text, or email me\nyes, please\nno\n"),
    ],
)
def test_commas_in_prose_make_no_columns(run, write, name, content):
    write(content, name)
    assert run(f"tokenize {name}") == "call , text , or email me\nyes , please\nno\n"


def test_a_doubtful_reading_is_reported_or_refused(run, write):
    write("who,what\n" + "ann,one two three four\n" * 20, "a.csv")
    assert run("tokenize a.csv") == "one two three four\n" * 20
    write('{"text": "a"}\n{"note": "b"}\n', "a.jsonl")
    with pytest.warns(UserWarning, match="1 records have no 'text'"):
        list(batches(build_parser().parse_args(["tokenize", "a.jsonl"])))
    write('{"data": {"text": "a b c"}, "lang": "en"}\n', "a.jsonl")
    assert run("tokenize a.jsonl") == "a b c\n"
    assert "record 1: not a JSON object" in run(f"predict model {write('[1, 2]', 'a.json')}", 1)
    assert ".jsonl only" in run("predict model a.csv -o a.xlsx", 1)
    assert "disagree" in run("predict model a.csv --json -o a.parquet", 1)


def test_lines_can_be_forced(run, write):
    write("negative1 negative2 negative3\tpositive1 a b c\n" * 2, "in")
    assert "could be in 0 or 1; pass --text-column" in run("tokenize in", 1)
    assert run("predict model in --lines").split() == ["negative"] * 2


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tsv", "\t")])
def test_the_other_columns_are_kept(run, write, tmp_path, labels, suffix, separator):
    write(csv_text([*ROWS, (-4, "a\tb", "two\nlines\rhere")]), "in.csv")
    run(f"predict model in.csv --keep-columns --proba -o out.{suffix}.gz")
    written = gzip.decompress((tmp_path / f"out.{suffix}.gz").read_bytes()).decode()
    header, *rows = cells(written, delimiter=separator)
    assert header == [*ROWS[0], "predicted_label", "negative", "neutral", "positive"]
    assert [row[2] for row in rows[:4]] == [*TEXTS[:3], f"'{TEXTS[3]}"]
    assert [row[3] for row in rows[:4]] == labels
    assert rows[4][:3] == ["-4", "a\tb", "two\nlines\rhere"]
    assert sum(map(float, rows[0][4:])) == pytest.approx(1, abs=1e-3)


def test_json_records_are_kept_whole(run, write, classifier):
    records = [
        {"id": 2**60, "text": "filler1", "extended": {"full": "negative1 negative2"}},
        {"text": "=positive1 positive2 \ud83d", "label": None},
    ]
    write("\n".join(map(json.dumps, records)), "in.jsonl")
    printed = run("predict model in.jsonl --text-column extended.full,text --keep-columns --json")
    assert list(map(json.loads, printed.splitlines())) == [
        records[0] | {"predicted_label": "negative"},
        records[1] | {"predicted_label": "positive"},
    ]
    first = json.loads(run("predict model in.jsonl --output-format jsonl --proba").splitlines()[0])
    assert (
        list(first["probabilities"].values()) == classifier.predict_proba(["filler1"])[0].tolist()
    )
    assert cells(run("predict model in.jsonl --keep-columns --output-format csv"))[1][:3] == [
        str(2**60),
        "filler1",
        '{"full": "negative1 negative2"}',
    ]


def test_a_column_that_comes_late_is_not_dropped(run, write):
    write('{"text": "a"}\n' * 2000 + '{"text": "a", "note": 1}\n', "in.jsonl")
    assert "'note'" in run("predict model in.jsonl --keep-columns -o out.csv", 1)


@pytest.mark.parametrize("header", ["", "id,text,\n"])
def test_a_spare_column_is_kept_if_any_row_fills_it(run, write, labels, header):
    start = header + f"1,{TEXTS[0]},\n" * 1100
    write(start, "in.csv")
    assert (
        cells(run("predict model in.csv --keep-columns --output-format csv"))[-1][2:] == labels[:1]
    )
    write(f"{start}2,{TEXTS[0]},May\n", "in.csv")
    rows = cells(run("predict model in.csv --keep-columns --output-format csv"))
    assert rows[-2:] == [["1", TEXTS[0], "", labels[0]], ["2", TEXTS[0], "May", labels[0]]]
    assert set(map(len, rows)) == {4}


@pytest.mark.parametrize("form", ["tsv", "csv"])
def test_nothing_that_is_written_runs_in_a_spreadsheet(run, vectors, write, form):
    risky = ["=A1", "+1+1", "-1-1", "@SUM(A1)", " =A1", "\t=A1"]
    fs.NLSEClassifier(vectors, epochs=1).fit(["filler1"] * 3, ["=1+1", "-1", "-1+1"]).save("m")
    rows = [("=note", "text"), *((cell, cell) for cell in risky), ("-1.5", "-1.5"), ('"=A1"', "-")]
    write(csv_text(rows, quoting=csv.QUOTE_ALL), "in.csv")
    printed = run(f"predict m in.csv --keep-columns --proba --output-format {form}")
    header, *rows = cells(printed, delimiter={"tsv": "\t", "csv": ","}[form])
    assert header == ["'=note", "text", "label", "-1", "'-1+1", "'=1+1"]
    assert [row[:2] for row in rows] == [
        *([f"'{cell}"] * 2 for cell in risky),
        ["-1.5", "'-1.5"],
        ['"=A1"', "'-"],
    ]


def test_labels_keep_their_type_in_json(run, vectors, write):
    model = fs.NLSEClassifier(vectors, random_state=0)
    model.fit(["positive1", "negative1"] * 50, [1, -1] * 50).save("m")
    assert run(f"predict m --json {write('negative1')}") == '{"label": -1}\n'


def test_a_bad_row_leaves_the_old_output(run, write):
    write("id,text\n" + "1,a\n" * 10_000 + "1,a,b\n", "in.csv")
    old = write("old", "out.csv")
    assert "line 10002" in run("predict model in.csv -o out.csv", 1)
    assert old.read_text() == "old"
    assert "is an input" in run("predict model in.csv -o in.csv", 1)


@pytest.mark.process
def test_closed_standard_streams_are_no_error():
    command = shlex.join(python_command(COMMAND, "predict", "model", "-o", "out"))
    subprocess.run(f"{command} <&- >&-", shell=True, check=True)


@pytest.mark.process
@pytest.mark.parametrize("line", ["{}", '{{"text": "{}"}}'])
def test_each_line_can_be_answered_at_once_and_in_utf8_in_any_locale(line):
    command = python_command(COMMAND, "predict", "model", "--batch-size", 1, "--keep-columns")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={"PYTHONIOENCODING": "ascii"}, **pipes) as process:
        for label in ("positive", "negative"):
            process.stdin.write(line.format(f"{label}1 {label}2 é").encode() + b"\n")
            process.stdin.flush()
            answer = next(row for row in process.stdout if row != b"text\tlabel\n")
            assert answer.decode() == f"{label}1 {label}2 é\t{label}\n"


@pytest.mark.parametrize(
    ("options", "k", "threshold"),
    [("--top 2", 2, 0), ("--top 9 --threshold 0.2", 3, 0.2), ("--threshold 0.6", 1, 0.6)],
)
def test_the_likeliest_classes_are_those_of_predict_top(
    run, write, classifier, options, k, threshold
):
    write("\n".join(TEXTS), "in.txt")
    expected = classifier.predict_top(TEXTS, k, threshold)
    printed = run(f"predict model in.txt {options} --json").splitlines()
    assert [
        [tuple(entry.values()) for entry in json.loads(row)["top"]] for row in printed
    ] == expected
    header, *rows = cells(run(f"predict model in.txt {options} --output-format csv"))
    assert (header[:2], header[-1]) == (["label_1", "probability_1"], f"probability_{k}")
    flat = ([cell for label, p in pairs for cell in (label, f"{p:.4f}")] for pairs in expected)
    assert rows == [row + [""] * (2 * k - len(row)) for row in flat]


def test_a_bad_top_or_threshold_is_refused(run, write):
    assert "--top must be" in run(f"predict model {write('a')} --top 0", 1)
    assert "from 0 to 1" in run("predict model file.txt --threshold 50", 1)
    assert "--proba" in run("predict model file.txt --top 2 --proba", 1)


def test_python_refuses_to_write_over_an_input(write, classifier):
    with pytest.raises(ValueError, match="is an input"):
        predict_files(classifier, [write("a")], "file.txt")


@pytest.mark.process
def test_it_imports_no_other_command_and_no_scikit_learn(write):
    program = "import sys; from fastsub.cli import main; main(); print(*sys.modules)"
    printed = subprocess.check_output(python_command(program, "predict", "model", write("a")))
    assert {b"fastsub.cli.train", b"sklearn", b"pyarrow"}.isdisjoint(printed.split())


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@pytest.mark.parametrize("name", ["in.txt", "in.jsonl"])
def test_a_protected_text_is_read_back_as_it_was(run, write, name, suffix):
    texts = ["@desk good day", "'@desk, said", "''=1", " -1", "'tis so", "-", "'", "a '@b"] * 300
    write("\n".join(texts), "in.txt")
    write("\n".join(json.dumps({"text": text}) for text in texts), "in.jsonl")
    run(f"predict model {name} --keep-columns --proba -o b.{suffix}")
    run(f"predict model b.{suffix} --keep-columns -o c.{suffix}")
    printed = run(f"predict model c.{suffix} --keep-columns --json").splitlines()
    assert [json.loads(line)["text"] for line in printed] == texts


def test_apostrophes_stay_in_a_table_that_was_never_protected(run, write):
    write("id,text\n1,'@desk hi' he said\n2,@desk good day\n", "in.csv")
    assert "\"'@desk hi' he said\"" in run("predict model in.csv --keep-columns --json")


@pytest.mark.parametrize("place", [0, 1, 1500])
@pytest.mark.parametrize(
    "record",
    [
        {"id": 2, "results": []},
        {"data": [{"text": "a b"}, {"text": "c d"}]},
        {"meta": {"result_count": 0}},
    ],
)
@pytest.mark.parametrize("name", ["in.jsonl", "in.json"])
def test_a_record_that_looks_like_a_wrapper_has_one_row(classifier, write, name, record, place):
    records = [{"id": 1, "text": TEXTS[0]}] * 1500
    records.insert(place, record)
    write("\n".join(map(json.dumps, records)), "in.jsonl")
    write(json.dumps(records), "in.json")
    with pytest.warns(UserWarning, match="1 records have no"):
        predict_files(classifier, name, "out.jsonl", keep_columns=True)
    with open("out.jsonl") as file:
        rows = list(map(json.loads, file))
    assert (len(rows), rows[place].keys() - {"label"}) == (1501, record.keys())
