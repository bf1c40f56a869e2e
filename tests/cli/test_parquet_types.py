"""Parquet that other programs wrote keeps its types and values, and shows them the new columns."""

import json
import os
import struct
from datetime import date, datetime
from decimal import Decimal
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from toy import LOCAL_SPARK, run_python

import fastsub as fs
from fastsub.io.thrift import I32, read_struct, struct_bytes

pa = pytest.importorskip("pyarrow", reason="needs the parquet extra")
pq = pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")

SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
TIMES = [datetime(9999, 12, 31, 23, 59, 59, 999999), datetime(1, 1, 1), None]
TEXTS = ["a good day"] * len(TIMES)
COMMANDS = {
    "annotate": "annotate {} --model tone=model --model glad=model:positive -o {}/",
    "best": "filter model {} --keep positive --best 1 -o {}/",
    "filter": "filter model {} --keep positive --keep neutral --keep negative -o {}/",
    "predict": "predict model {0} --keep-columns -o {1}/{0}",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier):
    monkeypatch.chdir(tmp_path)
    classifier.save("model")
    os.mkdir("out")


@pytest.fixture(params=COMMANDS)
def passed(request, run):
    def through():
        run(COMMANDS[request.param].format("in.parquet", "out"))
        return "out/in.parquet"

    return through


def save(columns, path="in.parquet", metadata=None, **options):
    table = pa.table({"text": TEXTS, **columns})
    with pq.ParquetWriter(path, table.schema, store_schema=False, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(metadata or {})


def retype(name, fields, path="in.parquet"):
    """Gives a field what pyarrow cannot write. The numbers are those of parquet.thrift."""
    content = Path(path).read_bytes()
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    footer = read_struct(BytesIO(content[start:]))
    assert struct_bytes(footer) == content[start:-8]
    (element,) = (element for element in footer[2][1][1] if element[4][1] == name)
    element |= fields
    ending = struct_bytes(footer)
    Path(path).write_bytes(content[:start] + ending + struct.pack("<I4s", len(ending), b"PAR1"))


def assert_same_schema(output):
    before, after = (str(pq.read_metadata(p).schema).splitlines() for p in ("in.parquet", output))
    assert after[1 : len(before) - 1] == before[1:-1]


def test_int96_times_keep_their_years_at_any_depth(passed, run):
    time = pa.timestamp("us")
    columns = {
        "at": TIMES,
        "deep": [{"all": TIMES}, {"all": []}, None],
        "by": pa.array([[(TIMES[0], at)] for at in TIMES], pa.map_(time, time)),
    }
    save(columns, use_deprecated_int96_timestamps=True)
    assert_same_schema(output := passed())
    found = pq.read_table(output, columns=list(columns), coerce_int96_timestamp_unit="us")
    assert found.to_pydict() == pa.table(columns).to_pydict()
    assert not pq.read_metadata(output).row_group(0).column(1).is_stats_set

    lines = run("predict model in.parquet --keep-columns --output-format jsonl").splitlines()
    texts = ["9999-12-31 23:59:59.999999000", "0001-01-01 00:00:00.000000000", None]
    assert [[row["at"], row["deep"], row["by"]] for row in map(json.loads, lines)] == [
        [at, deep, [[texts[0], at]]]
        for at, deep in zip(texts, [{"all": texts}, {"all": []}, None], strict=True)
    ]


def test_int96_times_keep_their_nanoseconds_beside_times_of_64_bits(passed):
    last, early = (
        struct.pack("<qi", 86_400 * 10**9 - 1, 5_373_484),
        struct.pack("<qi", 1, 2_440_588),
    )
    columns = {"at": pa.array([last, early, None], pa.binary(12)), "local": TIMES}
    save(columns, write_statistics=False, compression="none")
    retype(b"at", {1: (I32, 3)})
    assert_same_schema(output := passed())
    assert pq.read_table(output, coerce_int96_timestamp_unit="us")["at"].to_pylist()[0] == TIMES[0]
    assert pq.read_table(output)["at"].cast("int64").to_pylist()[1:] == [1, None]
    assert pq.read_table(output)["local"].to_pylist() == TIMES


def test_types_that_arrow_lacks_are_kept(passed):
    columns = {
        "mood": pa.array([b"SAD"] * 3),
        "wait": pa.array([bytes(range(12))] * 3, pa.binary(12)),
        "clock": pa.array([1, 2, 3], pa.time64("us")),
        "tags": [["a"], [], None],
    }
    save(columns, use_compliant_nested_type=False)
    retype(b"mood", {6: (I32, 4), 9: (I32, 7)})  # an enum, with a field id
    retype(b"wait", {6: (I32, 21)})  # an interval
    retype(b"clock", {10: (12, {7: (12, {1: (1, b""), 2: (12, {2: (12, {})})})})})  # in UTC
    assert_same_schema(output := passed())
    assert pq.read_table(output, columns=["text", *columns]) == pq.read_table("in.parquet")


@pytest.mark.parametrize("has_rows", [True, False])
def test_arrows_types_are_kept(passed, has_rows):
    columns = {
        "text": TEXTS,
        "zoned": pa.array([1, 2, None], pa.timestamp("ns", "Asia/Tokyo")),
        "far": pa.array([[2**58], [], None], pa.large_list(pa.timestamp("us"))),
        "old": pa.array([-800_000, 0, None], pa.date32()),
        "took": pa.array([1, 2, None], pa.duration("s")),
        "price": pa.array([Decimal("-1.25")] * 3, pa.decimal128(5, 2)),
        "count": pa.array([2**64 - 1, 0, None], pa.uint64()),
        "pair": pa.array([[date(2020, 1, 1)] * 2] * 3, pa.list_(pa.date32(), 2)),
        "views": pa.array([{"name": "a"}] * 3, pa.struct({"name": pa.string_view()})),
        "viewed": pa.array([["a"], [], None], pa.list_(pa.string_view())),
        "nothing": pa.nulls(3),
    }
    table = pa.table(columns, metadata={"from": "a test"}).slice(0, 3 * has_rows)
    pq.write_table(table, "in.parquet", store_decimal_as_integer=True)
    expected, found = pq.read_table("in.parquet"), pq.read_table(passed())
    assert found.select(list(columns)).equals(expected, check_metadata=True)


@pytest.mark.parametrize(
    ("options", "name", "kind"),
    [
        ("", "label", "string"),
        ("--proba", "probabilities", dict.fromkeys(["negative", "neutral", "positive"], "double")),
        ("--top 2", "top", [{"label": "string", "probability": "double"}]),
    ],
)
def test_sparks_schema_gains_the_new_columns(run, options, name, kind):
    def short(kind):
        if isinstance(kind, str):
            return kind
        if kind["type"] == "array":
            return [short(kind["elementType"])]
        return {field["name"]: short(field["type"]) for field in kind["fields"]}

    text = {"name": "text", "type": "string", "nullable": False, "metadata": {"comment": "é"}}
    kept = {b"org.apache.spark.legacyDateTime": b"", b"org.apache.spark.version": b"3.5.0"}
    schema = json.dumps({"type": "struct", "fields": [text]})
    save({}, metadata={SPARK_SCHEMA: schema, "parquet.avro.schema": "{}", **kept})
    run(f"predict model in.parquet --keep-columns {options} -o out.parquet")
    metadata = pq.read_metadata("out.parquet").metadata
    found = json.loads(metadata.pop(SPARK_SCHEMA))
    assert (found["fields"][0], short(found)[name], metadata) == (text, kind, kept)
    assert list(short(found)) == pq.read_schema("out.parquet").names


def test_no_new_name_differs_only_in_case_from_one_of_sparks(run):
    save({"Label": TEXTS}, metadata={SPARK_SCHEMA: '{"fields": []}'})
    run("predict model in.parquet --keep-columns -o out.parquet")
    assert pq.read_schema("out.parquet").names == ["text", "Label", "predicted_label"]
    assert "already has 'LABEL'" in run("annotate in.parquet --model LABEL=model -o out/", 1)


@pytest.mark.parametrize("names", [["text", "n"], [0, 1], [("a", "text"), ("a", "n")]])
def test_pandas_keeps_its_index_and_shows_the_new_column(classifier, names):
    frame = pd.DataFrame({"a": TEXTS, "b": pd.array([1, None, 3], "Int64")}, pd.Index([7, 5, 6]))
    frame.set_axis(pd.Index(names), axis=1).to_parquet("in.parquet")
    text = pq.read_schema("in.parquet").names[0]
    fs.predict_files(classifier, "in.parquet", "out.parquet", keep_columns=True, text_column=text)
    found = pd.read_parquet("out.parquet")
    assert found.pop("label").tolist() == classifier.predict(TEXTS).tolist()
    pd.testing.assert_frame_equal(found.set_axis(["a", "b"], axis=1), frame)


@pytest.mark.large
def test_datasets_keeps_its_class_names_and_shows_the_new_column(run, tmp_path):
    datasets = pytest.importorskip("datasets", reason="needs the test-all extra")
    features = datasets.Features(
        text=datasets.Value("string"), mood=datasets.ClassLabel(names=["sad", "glad"])
    )
    datasets.Dataset.from_dict({"text": TEXTS, "mood": [0, 1, 0]}, features).to_parquet(
        "in.parquet"
    )
    run("predict model in.parquet --keep-columns -o out.parquet")
    found = datasets.Features.from_arrow_schema(pq.read_schema("out.parquet"))
    assert found == {**features, "label": datasets.Value("string")}


@pytest.mark.parametrize("command", [*COMMANDS.values(), "predict model {0} -o {1}/{0}"])
def test_a_page_that_fails_its_checksum_is_an_error(run, command):
    save({}, compression="none", write_page_checksum=True, write_statistics=False)
    content = Path("in.parquet").read_bytes()
    Path("in.parquet").write_bytes(content.replace(b"good", b"food"))
    assert "checksum" in run(command.format("in.parquet", "out"), 1)
    assert not Path("out/in.parquet").exists()


def test_what_is_written_has_checksums(passed):
    save({"note": ["unmistakable"] * 3}, compression="none")
    path = Path(passed())
    path.write_bytes(path.read_bytes().replace(b"unmistakable", b"unmistakably", 1))
    with pytest.raises(OSError, match="checksum"):
        pq.read_table(path, page_checksum_verification=True)


def test_files_whose_values_mean_different_things_are_not_joined(run):
    legacy, days = {"org.apache.spark.version": "2.4.8"}, {"day": [date(1, 1, 1)] * 3}
    command = "predict model a.parquet b.parquet --keep-columns -o out.parquet"
    save(days, "a.parquet", legacy)
    save(days, "b.parquet", {"org.apache.spark.version": "3.5.0"})
    assert "different calendars" in run(command, 1)
    save({"at": TIMES}, "a.parquet", use_deprecated_int96_timestamps=True)
    save({"at": pa.array([bytes(12)] * 3, pa.binary(12))}, "b.parquet")
    assert "different Parquet types" in run(command, 1)
    save({}, "a.parquet", legacy)
    save({}, "b.parquet")
    run(command)
    assert pq.read_metadata("out.parquet").num_rows == 6


SPARK_PROGRAM = """
    import glob, os, shutil
    from pyspark.sql import SparkSession
    from fastsub.cli import main

    spark = SparkSession.builder.config("spark.sql.session.timeZone", "Asia/Tokyo").getOrCreate()
    rows = spark.sql('''
        SELECT id, 'a good day' AS text, t, date(t) AS day, cast(t AS timestamp_ntz) AS local,
            array(t, NULL) AS times, named_struct('a', array(named_struct('b', t))) AS deep,
            map('k', t) AS named, 1.25 AS small, cast(1.25 AS decimal(38, 10)) AS large,
            1Y AS tiny, array(array(1), array()) AS lists, INTERVAL 2 MONTHS AS wait,
            parse_json('{"a": 1}') AS variant
        FROM VALUES (1, timestamp'9999-12-31 23:59:59.999999'), (2, timestamp'0001-01-01'),
            (3, timestamp'1500-03-01 01:02:03'), (4, NULL) AS rows(id, t)
    ''').coalesce(1)
    old = dict(int96RebaseModeInWrite="LEGACY", datetimeRebaseModeInWrite="LEGACY")
    styles = {}, {**old, "writeLegacyFormat": "true"}, {"outputTimestampType": "TIMESTAMP_MICROS"}

    def shown(frame):
        return frame.selectExpr(*(f"string({name})" for name in rows.columns)).collect()

    for n, style in enumerate(styles):
        for key, value in style.items():
            spark.conf.set(f"spark.sql.parquet.{key}", value)
        rows.write.parquet(f"spark{n}")
        shutil.copy(*glob.glob(f"spark{n}/*.parquet"), source := f"{n}.parquet")
        before = spark.read.parquet(source)
        for k, command in enumerate(sys.argv[1:]):
            os.mkdir(folder := f"out{n}{k}")
            assert not main(command.format(source, folder).split())
            after = spark.read.parquet(folder)
            assert after.schema[: len(rows.columns)] == before.schema
            assert shown(after) == shown(before)
            assert after.where("t > timestamp'9000-01-01'").count() == 1
            added = after.drop(*rows.columns)
            assert None not in added.first()
            print(*added.columns)
"""


@pytest.mark.large
@pytest.mark.process
@pytest.mark.skipif(not find_spec("pyspark"), reason="needs the test-spark extra")
def test_spark_reads_back_what_it_wrote(tmp_path):
    commands = [*COMMANDS.values(), *(COMMANDS["predict"] + f for f in (" --proba", " --top 2"))]
    printed = run_python(SPARK_PROGRAM, *commands, cwd=tmp_path, env=os.environ | LOCAL_SPARK)
    assert printed.splitlines() == ["tone glad", "", "", "label", "label probabilities", "top"] * 3
