"""Parquet into and out of `predict` and `filter`."""

import json
from pathlib import Path

import numpy as np
import pytest
from toy import sentiment

import fastsub as fs
from fastsub.inference.head import Head
from fastsub.jobs.predicting import predict_files
from fastsub.targets.label_lists import LabelLists

pa = pytest.importorskip("pyarrow", reason="needs the parquet extra")
pq = pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")

TEXTS = sentiment(5000, seed=3)[0]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier):
    monkeypatch.chdir(tmp_path)
    classifier.save("model")


def tweets(texts):
    n_rows = len(texts)
    columns = {
        "at": pa.array(range(n_rows), pa.timestamp("ns", "UTC")),
        "label": pa.array(["old"] * n_rows, pa.string()).dictionary_encode(),
        "user": pa.array(
            [{"tags": [n]} for n in range(n_rows)], pa.struct([("tags", pa.list_(pa.int16()))])
        ),
        "text": texts,
    }
    pq.write_table(
        pa.table(columns, metadata={"from": "a test"}), "in.parquet", 3000, compression="zstd"
    )
    return pq.read_table("in.parquet")


@pytest.mark.parametrize("kind", ["string", "large_string", "string_view", "dictionary"])
def test_parquet_keeps_its_schema(run, classifier, kind):
    table = tweets(
        pa.array(TEXTS).dictionary_encode() if kind == "dictionary" else pa.array(TEXTS, kind)
    )
    labels = classifier.predict(TEXTS)
    run("predict model in.parquet --keep-columns -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written["predicted_label"].to_pylist() == labels.tolist()
    assert written.drop_columns("predicted_label").schema.equals(table.schema, check_metadata=True)
    assert written["at"].equals(table["at"])
    assert run("predict model in.parquet").split() == labels.tolist()

    run("filter model in.parquet --keep positive -o kept/")
    kept = pq.read_table("kept/in.parquet")
    assert kept.schema.equals(table.schema, check_metadata=True)
    assert kept["at"].cast("int64").to_pylist() == np.flatnonzero(labels == "positive").tolist()
    assert kept["text"].to_pylist() == np.array(TEXTS)[labels == "positive"].tolist()
    assert pq.read_metadata("kept/in.parquet").row_group(0).column(0).compression == "ZSTD"


@pytest.mark.parametrize("options", [{}, {"proba": True}, {"top": 2, "threshold": 0.4}])
@pytest.mark.parametrize("name", ["in.txt", "in.jsonl", "in.csv", "in.parquet"])
@pytest.mark.parametrize("keeps", [False, True])
def test_parquet_holds_what_json_does(classifier, write, name, options, keeps):
    rows = [{"n": n, "text": text} for n, text in enumerate(TEXTS[:1500])]
    write("\n".join(TEXTS[:1500]), "in.txt")
    write("\n".join(map(json.dumps, rows)), "in.jsonl")
    write("n,text\n" + "".join(map("{n},{text}\n".format_map, rows)), "in.csv")
    pq.write_table(pa.Table.from_pylist(rows), "in.parquet")
    plain = classifier.predictor_
    several = Head(LabelLists(np.array([3, 5, 7]), np.full(3, 0.5)))
    for model in (plain, fs.Predictor._from_parts(plain.tokenizer, plain._table, several)):
        for output in ("out.parquet", "out.jsonl"):
            predict_files(model, name, output, keep_columns=keeps, **options)
        expected = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
        assert pq.read_table("out.parquet").to_pylist() == expected


def test_a_null_is_an_empty_text_and_a_text_may_be_nested(classifier):
    texts = ["positive1", None, "negative1"]
    pq.write_table(pa.table({"text": texts, "a": [{"b": text} for text in texts]}), "in.parquet")
    for column in ("text", "a.b"):
        with pytest.warns(UserWarning, match="1 records have no"):
            predict_files(classifier, "in.parquet", "out.pq", text_column=column, keep_columns=True)
        written = pq.read_table("out.pq").to_pydict()
        assert written["text"] == texts
        assert written["label"] == classifier.predict([text or "" for text in texts]).tolist()


def test_bad_rows_are_refused_or_skipped(run):
    pq.write_table(pa.table({"text": [None, 5], "n": [1, 2]}), "in.parquet")
    command = "predict model in.parquet --keep-columns -o out.parquet"
    assert "row 2: the text is 5" in run(command, 1)
    with pytest.warns(UserWarning, match="1 records have no|skipped 1 bad row"):
        predict_files(fs.load("model"), "in.parquet", "o.pq", keep_columns=True, skip_bad_rows=True)
    assert pq.read_table("o.pq")["n"].to_pylist() == [1]
    pq.write_table(
        pa.table({"text": pa.array([b"a"] * 5000 + [b"\xff"]).view("string")}), "in.parquet"
    )
    assert "damaged" in run(command, 1)
    assert not Path("out.parquet").exists()


def test_no_rows_still_make_a_file_with_the_columns(run, write):
    table = tweets(pa.array([], pa.string()))
    run("predict model in.parquet --keep-columns -o out.parquet")
    assert pq.read_schema("out.parquet").names == [*table.schema.names, "predicted_label"]
    run("filter model in.parquet --keep positive -o out.parquet")
    assert pq.read_table("out.parquet").equals(table)
    run(f"predict model {write('')} --proba -o out.parquet")
    assert pq.read_schema("out.parquet").names == ["label", "probabilities"]


def test_json_values_are_never_changed_to_fit_a_column(run, write):
    first = '{"text": "a \\ud83d", "n": 1, "x": 1, "o": {"k": 1}, "none": null}\n'
    first += '{"text": "b", "x": 0.5}\n'
    write(first * 500 + '{"text": "c", "none": 2}\n', "in.jsonl")
    run("predict model in.jsonl --keep-columns -o out.parquet")
    rows = pq.read_table("out.parquet").drop_columns("label").to_pylist()
    assert rows[0] == {"text": "a \\ud83d", "n": 1, "x": 1.0, "o": '{"k": 1}', "none": None}
    assert rows[-1]["none"] == "2"
    for late, problem in [('"n": 1.5', "'n' has 1.5"), ('"new": 1', "--output-format jsonl")]:
        write(first * 500 + f'{{"text": "c", {late}}}\n', "in.jsonl")
        assert problem in run("predict model in.jsonl --keep-columns -o out.parquet", 1)


def test_inputs_with_different_schemas_are_refused(run):
    tweets(pa.array(TEXTS[:5]))
    pq.write_table(pa.table({"text": TEXTS[:5]}), "b.parquet")
    assert "different columns" in run("predict model *.parquet --keep-columns -o out.pq", 1)
