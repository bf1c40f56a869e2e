"""`--rows` and `--against`."""

import csv
import json
from pathlib import Path

import pytest
from toy import sentiment, topics
from writers import csv_text

import fastsub as fs

TEXTS, LABELS = sentiment(60, 1)
ROWS = [("text", "label"), *zip(TEXTS, LABELS, strict=True)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, write, classifier, regressor):
    monkeypatch.chdir(tmp_path)
    classifier.save("m")
    regressor.save("regressor")
    write(csv_text(ROWS), "a.csv")


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.filterwarnings("ignore:.*skipped")
@pytest.mark.parametrize("command", ["evaluate m", "train --folds 2"])
def test_places_are_those_of_an_editor(run, write, command):
    odd = [
        ("two\nlines positive1", "positive"),
        (),
        ("no label", ""),
        ("after negative1", "negative"),
    ]
    write("Survey of March\n\n" + csv_text([*ROWS[:30], *odd, *ROWS[30:]]), "b.csv")
    write('\n{"text": "one"}\n{"text": "two neutral1", "label": "neutral"}\n', "c.jsonl")
    run(f"{command} a.csv b.csv c.jsonl --skip-bad-rows --rows rows.jsonl")
    rows = read_json_lines("rows.jsonl")
    assert len({(row["file"], row["line"]) for row in rows}) == len(rows) == 123
    for row in rows:
        line = Path(row["file"]).read_text().splitlines()[row["line"] - 1]
        assert row["text"].splitlines()[0] in line
    assert ("fold" in rows[0]) == ("folds" in command)


def test_a_sheets_rows_count_from_its_top(run):
    pytest.importorskip("python_calamine", reason="needs the excel extra")
    book = pytest.importorskip("openpyxl", reason="needs the test-all extra").Workbook()
    sheet = book.create_sheet("data")
    for number, (text, label) in enumerate(ROWS, 5):
        sheet[f"C{number}"], sheet[f"D{number}"] = text, label
    book.save("b.xlsx")
    run("evaluate m a.csv b.xlsx --rows rows.jsonl")
    in_sheet = [row for row in read_json_lines("rows.jsonl") if row["file"] == "b.xlsx"]
    assert [(sheet[f"C{row['row']}"].value, row["line"]) for row in in_sheet] == [
        (row["text"], None) for row in in_sheet
    ]
    assert len(in_sheet) == 60


@pytest.mark.parametrize(("suffix", "mark"), [("csv", ","), ("tsv", "\t")])
def test_cells_stay_text(run, write, suffix, mark):
    write(csv_text([*ROWS, ('=1+1\t"positive1",\nmore', "@sum")]), "=b.csv")
    run(f"evaluate m =b.csv --rows rows.{suffix}")
    with open(f"rows.{suffix}", newline="") as file:
        first, *others = csv.DictReader(file, delimiter=mark)
    assert (first["file"], first["true"], len(others)) == ("'=b.csv", "'@sum", 60)
    assert first["text"] == '\'=1+1\t"positive1",\nmore'


def test_lists_in_each_format():
    parquet = pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")
    model = fs.TextClassifier(random_state=0).fit(*topics(100))
    report = fs.evaluation.classifier_report(model, *topics(30, 1))
    for suffix in ("parquet", "jsonl", "csv"):
        report.save_rows(f"rows.{suffix}")
    assert (
        parquet.read_table("rows.parquet").to_pylist()
        == read_json_lines("rows.jsonl")
        == report.rows
    )
    _, labels = fs.io.read_labelled("rows.csv", label_column="true", label_separator=",")
    assert labels == [row["true"] for row in report.rows]
    fs.evaluation.compare(model, model, *topics(30, 1)).save_rows("none.parquet")
    assert parquet.read_table("none.parquet").column_names[:2] == ["index", "change"]


def test_against_gives_what_compare_does(run, classifier):
    old = fs.TextClassifier(random_state=0).fit(TEXTS, LABELS[1:] + LABELS[:1])
    old.save("old")
    expected = fs.evaluation.compare(old, classifier, TEXTS, LABELS)
    assert run("evaluate m a.csv --against old --report page.html") == f"{expected}\n"
    assert "<h1>m (new) against old (old) on a.csv</h1>" in Path("page.html").read_text()
    facts = json.loads(run("evaluate m --against old a.csv --json --rows rows.jsonl"))
    assert (facts["winner"], facts["by_class"]) == ("new", expected.classes)
    assert facts["intervals"]["accuracy"] == list(expected.intervals["accuracy"])
    assert [(row["line"] - 2, row["old"]) for row in read_json_lines("rows.jsonl")] == [
        (row["index"], row["old"]) for row in expected.rows
    ]


def test_one_group_has_null_intervals(run, write):
    write(csv_text([(*row, "by" if row is ROWS[0] else "ann") for row in ROWS]), "b.csv")
    facts = json.loads(run("evaluate m b.csv --group-column by --json --report page.html"))
    assert facts["intervals"]["accuracy"] == [None, None]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate m a.csv --rows a.csv", "is an input"),
        ("evaluate m a.csv --against regressor --rows regressor", "is an input"),
        ("evaluate m a.csv --rows x --report ./x", "different files"),
        ("evaluate m a.csv --rows x.xlsx --report x", "writes .parquet"),
        ("evaluate m a.csv --rows -", "needs a file"),
        ("evaluate m a.csv --against regressor --rows x", "old model is a regressor"),
        ("evaluate regressor a.csv --against m", "old model is a classifier"),
        ("evaluate m --similarity a.csv --against m", "--against is for classifiers"),
        ("train a.csv -o x --rows y", "--rows needs --folds"),
        ("train a.csv --folds 2 -o x --rows x", "different files"),
    ],
)
def test_errors_name_their_cause_and_write_nothing(run, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(command, status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
