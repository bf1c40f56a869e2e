"""`fastsub shares` gives what `class_shares` does, from any file and for each group."""

import csv
import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from toy import ratings, sentiment
from writers import csv_text

from fastsub.evaluation import class_shares

TEXTS, LABELS = sentiment(3000, seed=5)
TIMES = [f"2024-05-{1 + i % 3:02}T{i % 24:02}:{i % 60:02}:07Z" for i in range(len(TEXTS))]
POSTS = pd.DataFrame({"at": TIMES, "text": TEXTS})
AUDIT = POSTS.assign(label=LABELS)[-150:]  # past the lines that Python reads


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier):
    monkeypatch.chdir(tmp_path)
    classifier.save("model")
    POSTS.to_csv("posts.csv", index=False)
    AUDIT.to_csv("audit.csv", index=False)


def expected(model, posts, audit):
    shares = class_shares(model, posts["text"], (audit["text"], audit["label"]))
    return [pytest.approx([name, *share]) for name, share in shares.items()]


def estimates(rows):
    return [[row[key] for key in ("class", "share", "low", "high")] for row in rows]


@pytest.mark.parametrize("name", ["posts.csv", "posts.txt", "*.jsonl.gz", "posts.parquet"])
def test_every_format_gives_the_librarys_answer(name, run, write, classifier):
    write("\n \n".join(TEXTS) + "\n\n", "posts.txt")
    for n, part in enumerate([POSTS[:10], POSTS[10:]]):
        write(gzip.compress(part.to_json(orient="records", lines=True).encode()), f"{n}.jsonl.gz")
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow", reason="needs the parquet extra")
        POSTS.to_parquet(name)
    found = json.loads(run(f"shares model {name} --audit audit.csv --json --threads 2"))
    assert (found["texts"], found["labelled"]) == (3000, 150)
    assert estimates(found["rows"]) == expected(classifier, POSTS, AUDIT)


@pytest.mark.parametrize("name", ["posts.csv", "posts.jsonl", "posts.parquet"])
def test_each_day_rests_on_its_own_labels(name, run, classifier):
    twitter = pd.to_datetime(POSTS["at"]).dt.strftime("%a %b %d %H:%M:%S +0000 %Y")
    POSTS.assign(at=twitter).to_json("posts.jsonl", orient="records", lines=True)
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow", reason="needs the parquet extra")
        POSTS.assign(at=pd.to_datetime(POSTS["at"])).to_parquet(name)
    AUDIT[AUDIT.index % 3 < 2].to_csv("audit.csv", index=False)
    found = json.loads(run(f"shares model {name} --audit audit.csv --by at --json"))
    rows = found["rows"]
    assert [row["group"] for row in rows[::3]] == ["2024-05-01", "2024-05-02", "2024-05-03"]
    assert estimates(rows[3:6]) == expected(classifier, POSTS[1::3], AUDIT[1::3])
    assert [rows[6][key] for key in ("low", "high", "texts", "labelled")] == [None, None, 1000, 0]
    assert "fewer than 2 labelled texts" in found["no_interval"]


@pytest.mark.parametrize(
    ("period", "first"), [("hour", "2024-05-01 00:00"), ("month", "2024-05"), ("year", "2024")]
)
def test_other_periods(period, first, run):
    printed = run(f"shares model posts.csv --audit audit.csv --by at --period {period}")
    assert printed.splitlines()[1].startswith(f"{first}  ")
    assert " - " not in printed


def test_without_an_audit_it_says_why_there_is_no_interval(run, caplog):
    header, first, *_ = map(str.split, run("shares model posts.csv").splitlines())
    assert header == ["class", "share", "low", "high", "texts", "labelled"]
    assert first[2:] == ["-", "-", "3000", "0"]
    assert "no interval: with no `audit`" in caplog.text


def test_groups_are_sorted_and_stay_text(run, write):
    topics = ["=1+1", "10", "", "9", "a\x1b[2Jb"]
    write(csv_text([("topic", "text"), *zip(topics, TEXTS, strict=False)]), "posts.csv")
    assert "\x1b" not in run("shares model posts.csv --by topic")
    run("shares model posts.csv --by topic -o out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["group"] for row in rows[::3]] == ["9", "10", "'=1+1", "a\x1b[2Jb", ""]


def test_a_regressor_has_a_mean(run, regressor):
    regressor.save("model")
    texts, scores = ratings(500, seed=3)
    table = pd.DataFrame({"text": texts, "stars": scores})
    table[["text"]].to_csv("posts.csv", index=False)
    table[:50].to_csv("audit.csv", index=False)
    run("shares model posts.csv --audit audit.csv -o out.jsonl")
    mean = class_shares(regressor, texts, (texts[:50], scores[:50]))["mean"]
    assert list(json.loads(Path("out.jsonl").read_text()).values()) == pytest.approx(
        [*mean, 500, 50]
    )


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("posts.csv --by day", "--by day is not among its columns"),
        ("posts.csv --by text --text-column text", "--by is also the column of the texts"),
        ("ids.csv --by id", "200 values for 200 texts, such as '0'"),
        ("ids.csv --by id --period day", "--period needs dates"),
        ("ids.csv --by id --audit audit.csv", "audit.csv: --by id is not among its columns"),
        ("ids.csv --audit audit.csv", "the corpus lacks"),
        ("posts.txt --by at", "is read as a text a line"),
        ("posts.csv --by at --audit june.csv", "of the group '2024-06-01', and the corpus only 0"),
        ("posts.csv --period day", "--period needs --by"),
        ("posts.csv --label-column y", "--label-column needs --audit"),
        ("posts.csv -o out.xlsx", "writes .csv, .tsv or .jsonl only"),
        ("posts.csv --audit audit.csv -o audit.csv", "audit.csv"),
        ("empty.txt", "no texts to count"),
    ],
)
def test_bad_input(arguments, problem, run, write):
    write(csv_text([("id", "text"), *enumerate(TEXTS[:200])]), "ids.csv")
    write("\n".join(TEXTS[:9]), "posts.txt")
    write("\n", "empty.txt")
    AUDIT.assign(at="2024-06-01").to_csv("june.csv", index=False)
    assert problem in run(f"shares model {arguments}", 1)


def test_it_stops_at_too_many_groups(run, monkeypatch):
    monkeypatch.setattr("fastsub.jobs.counting.MAX_GROUPS", 2)
    assert "has over 2 values" in run("shares model posts.csv --by at", 1)
