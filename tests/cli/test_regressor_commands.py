"""The commands that take a trained regressor."""

import json
from pathlib import Path

import pytest
from toy import ratings
from writers import csv_text

import fastsub as fs
from fastsub import fasttext

TEXTS, SCORES = ratings(60, seed=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, write, regressor):
    monkeypatch.chdir(tmp_path)
    regressor.save("model")
    write(csv_text([("text", "score"), *zip(TEXTS, SCORES.tolist(), strict=True)]), "rated.csv")


def test_predict_writes_a_score(run, regressor):
    expected = pytest.approx(regressor.predict(TEXTS), rel=5e-6)
    assert list(map(float, run("predict model rated.csv").splitlines())) == expected
    records = map(json.loads, run("predict model rated.csv --json").splitlines())
    assert [record["score"] for record in records] == expected
    header, *rows = run("predict model rated.csv --keep-columns --output-format csv").splitlines()
    assert header == "text,score,predicted_score"
    cells = [row.split(",")[2] for row in rows]
    assert list(map(float, cells)) == expected
    assert any(cell.startswith("-") for cell in cells)


@pytest.mark.parametrize("name", ["lines.txt", "empty.txt", "rated.csv --keep-columns"])
def test_parquet_has_every_digit(run, write, regressor, name):
    parquet = pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")
    write("\n".join(TEXTS * 20), "lines.txt")
    write("", "empty.txt")
    run(f"predict model {name} -o out.parquet")
    column = parquet.read_table("out.parquet")["predicted_score" if "csv" in name else "score"]
    n_copies = {"lines.txt": 20, "empty.txt": 0}.get(name, 1)
    assert (column.type, column.to_pylist()) == ("double", [*regressor.predict(TEXTS)] * n_copies)


@pytest.mark.parametrize(
    "command",
    ["predict --proba", "predict --top 1", "predict --threshold 0", "filter --drop 1"],
)
def test_what_needs_classes_is_refused(run, command):
    name, _, flags = command.partition(" ")
    error = run(f"{name} model rated.csv {flags} -o out.csv", 1)
    assert "needs a classifier, and this is a regressor" in error
    assert flags.partition(" ")[0] in error
    assert not Path("out.csv").exists()


def test_other_interfaces_refuse_one(regressor, simulated):
    with pytest.raises(ValueError, match="fastText's interface needs a classifier"):
        fasttext.load_model("model")
    with pytest.raises(ValueError, match="GPU needs a classifier"):
        fs.cuda.predict(regressor, [0], [0, 1])


def test_explain_adds_up_to_the_score(run, regressor):
    text = "negative1 = filler2"
    (score,) = regressor.predict([text])
    facts = json.loads(run(f"explain model --text '{text}' --json"))
    total = facts["intercept"] + sum(added for _, added in facts["tokens"])
    assert (facts["score"], total) == pytest.approx((score, score), abs=1e-5)
    header, *rows = (
        row.split("\t") for row in run(f"explain model --text '{text}'").split("\n")[:-2]
    )
    assert header == ["(token)", "adds"]
    assert [name for name, _ in rows] == ["negative1", "'=", "filler2", "(intercept)", "(score)"]
    *added, shown = (float(number) for _, number in rows)
    assert (sum(added), shown) == pytest.approx((score, score), abs=2e-3)


def test_info_gives_the_range_and_no_classes(run):
    facts, scores = json.loads(run("info model --json")), ratings(300)[1]
    assert (facts["kind"], "classes" in facts) == ("regressor", False)
    assert facts["score_range"] == pytest.approx([scores.min(), scores.max()])


@pytest.mark.parametrize(
    "command", ["evaluate model rated.csv", "train rated.csv --folds 2 --seed 0"]
)
def test_reports(run, regressor, command):
    report = (
        fs.evaluation.regressor_report(regressor, TEXTS, SCORES)
        if "evaluate" in command
        else fs.evaluation.cross_validate(
            fs.TextRegressor(random_state=0), TEXTS, SCORES, 2, random_state=0
        )
    )
    assert run(f"{command} --score-column score --report page.html") == f"{report}\n"
    assert "Worst misses" in Path("page.html").read_text()
    facts = json.loads(run(f"{command} --score-column score --json"))
    assert facts.pop("mistakes")[0]["text"] == report.mistakes[0]["text"]
    assert facts.pop("intervals") == {name: list(ends) for name, ends in report.intervals.items()}
    assert facts == report.scores | {"calibration": report.calibration}
