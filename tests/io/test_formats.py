"""JSON documents, Parquet and workbooks give what a CSV file of the same rows gives."""

import datetime
import gzip
import io
import json
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from writers import parquet_bytes, workbook_bytes

import fastsub as fs
from fastsub.io import read_labelled
from fastsub.io.tables import json_records, parquet
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.remarks import Remarks

TEXTS = ['good, "very" good', "two\nlines ]", "NA", "007", "café 😀 ok", "=1+1 it is"]
LABELS = ["pos", "neg"] * 3
FRAME = pd.DataFrame({"id": range(6), "text": TEXTS, "label": LABELS})
RECORDS = FRAME.to_dict("records")
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]

FILES = {
    "array.json": lambda: json.dumps(RECORDS),
    "array.jsonl": lambda: "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]\n",
    "indented.txt": lambda: "\ufeff" + json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "array.json.gz": lambda: gzip.compress(json.dumps(RECORDS).encode()),
    "jq.json": lambda: "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped.json": lambda: json.dumps({"version": "1", "data": RECORDS}, indent=1),
    **{f"{o}.json": lambda o=o: FRAME.to_json(orient=o) for o in ("columns", "split", "table")},
    "a.parquet": lambda: parquet_bytes(FRAME),
    "no suffix": lambda: parquet_bytes(FRAME, row_group_size=4, use_dictionary=False),
    "a.parquet.gz": lambda: parquet_bytes(FRAME.astype({"label": "category"}), compression="gzip"),
    "a.xlsx": lambda: workbook_bytes(Sheet=ROWS),
    "titled.XLSX": lambda: workbook_bytes(
        Empty=[], Sheet=[[], ["May"], [], *([None, *r] for r in ROWS)]
    ),
    "bare.xlsx": lambda: workbook_bytes(Sheet=[row[1:] for row in ROWS[1:]]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_serves_every_reader(write, run, name):
    path = write(FILES[name](), name)
    assert read_labelled(path) == (TEXTS, LABELS)
    assert fs.Corpus.from_files(path).words == fs.Corpus.from_texts(TEXTS).words
    printed = run(f"tokenize --json '{path}'").splitlines()
    assert list(map(json.loads, printed)) == fs.TweetTokenizer().tokenize_many(TEXTS)


def document_records(text):
    records = json_records.read_document(io.StringIO(text), Remarks("a", Layout()))
    return [record.cells for record in records]


json_cells = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(max_size=30),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@given(
    st.lists(st.fixed_dictionaries({"text": json_cells, "x": json_cells}), max_size=4),
    st.sampled_from([None, 1]),
    st.integers(1, 40),
)
def test_a_document_read_in_blocks_is_what_json_reads_and_a_cut_one_is_refused(
    records, indent, size
):
    text = json.dumps(records, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "_BUFFER_CHARACTERS", size)
        assert document_records(text) == records
        for length in range(1, len(text), 7):
            with pytest.raises(ValueError, match="cut short"):
                document_records(text[:length])


def test_a_bad_document_is_placed(write):
    text = json.dumps(RECORDS, indent=1)
    with pytest.raises(ValueError, match="record 3: bad JSON on line 14"):
        read_labelled(write(text.replace('"NA"', "NA"), "a.json"))
    with pytest.raises(ValueError, match="record 1: bad JSON on line 1"):
        read_labelled(write('[{"text": "a",}]', "a.json"))
    with pytest.warns(UserWarning, match="1 bad row, from record 6: the file is cut short"):
        assert read_labelled(write(text[:-20], "a.json"), skip_bad_rows=True)[0] == TEXTS[:5]


def test_parquet_keeps_its_types_and_its_other_columns(write, run, classifier, tmp_path):
    times = pd.to_datetime(["2020-05-01 10:00:00.123456789"] * 2)
    frame = pd.DataFrame({"text": ["a b", None], "label": [[1], [0, 2]], "at": times})
    path = write(parquet_bytes(frame), "a.parquet")
    with pytest.raises(ValueError, match="row 2: the text is missing"):
        read_labelled(path)
    assert read_labelled(write(parquet_bytes(frame.fillna("c")), "b.parquet"))[1] == [[1], [0, 2]]
    classifier.save(tmp_path / "model")
    path = write(parquet_bytes(pd.concat([frame[:1]] * 5000)), "c.parquet")
    last = run(f"predict {tmp_path}/model {path} --keep-columns --json").splitlines()[-1]
    assert json.loads(last)["at"] == "2020-05-01 10:00:00.123456789"


def test_parquet_that_repeats_a_long_value_comes_in_small_batches(write):
    frame = pd.DataFrame({"text": pd.Categorical(["a"] * 50 + ["b" * 2**20] * 50)})
    with write(parquet_bytes(frame, store_schema=False), "a.parquet").open("rb") as file:
        sizes = [batch.nbytes for batch in parquet._batches(file, Remarks("a", Layout()))]
    assert max(sizes) < 10 * 2**20 < 50 * 2**20 < sum(sizes)


def test_a_workbook_gives_its_numbers_and_dates_as_they_were_typed(write):
    rows = [["text", "label"], [7, 1], [2.5, True], [datetime.date(2020, 5, 1), 1]]
    expected = ["7", "2.5", "2020-05-01"], ["1", "TRUE", "1"]
    assert read_labelled(write(workbook_bytes(Sheet=rows), "a.xlsx")) == expected


def test_one_of_several_sheets_is_chosen_or_named(write):
    path = write(
        workbook_bytes(Cover=[["About"]], Train=ROWS, Test=[*ROWS[:3], [], [2, "no label"]]),
        "a.xlsx",
    )
    with pytest.raises(ValueError, match=r"has the sheets \['Train', 'Test'\]; .*`sheet`"):
        read_labelled(path)
    for sheet in ("test", 2):
        with pytest.raises(ValueError, match="row 5: the label is missing"):
            read_labelled(path, sheet=sheet)
    with pytest.raises(
        ValueError, match=r"`sheet='Dev'` is not among \['Cover', 'Train', 'Test'\]"
    ):
        read_labelled(path, sheet="Dev")


def test_several_sheets_are_read_if_they_are_named(write, run):
    june = [["June"], *(row[::-1] for row in [ROWS[0], *ROWS[4:]])]
    path = write(workbook_bytes(May=ROWS[:4], June=june, July=[ROWS[0], ROWS[6]]), "a.xlsx")
    assert read_labelled(path, sheet=["may", 1]) == (TEXTS, LABELS)
    assert fs.Corpus.from_files(path, sheet="*").n_sentences == 7
    assert len(run(f"tokenize --json {path} --sheet May,July").splitlines()) == 4
    assert "'June' does not start with the same" in run(f"tokenize {path} --sheet 0 --sheet 1", 1)


def test_hugging_face_names_its_classes_in_the_metadata(write):
    arrow = pytest.importorskip("pyarrow", reason="needs the parquet extra")
    kind = {"names": ["neg", "pos"], "_type": "ClassLabel"}
    features = {"label": kind, "all": {"feature": kind, "_type": "List"}, "by": {"ann": kind}}
    table = arrow.table({"text": TEXTS[:3], "label": [1, 0, -1], "all": [[0, 1], [], [1]]})
    table = table.append_column("by", [[{"ann": 0}, {"ann": 1}, {"ann": 0}]])
    table = table.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pytest.importorskip("pyarrow.parquet").write_table(table, path := write("", "a.parquet"))
    with pytest.raises(ValueError, match="row 3: the label is -1"):
        read_labelled(path)
    with pytest.warns(UserWarning, match="skipped 1 bad row"):
        assert read_labelled(path, skip_bad_rows=True) == (TEXTS[:2], ["pos", "neg"])
    assert read_labelled(path, label_column="all")[1] == [["neg", "pos"], [], ["pos"]]
    assert read_labelled(path, label_column="by.ann")[1] == ["neg", "pos", "neg"]


def test_a_workbook_of_tagged_sentences(write):
    path = write(workbook_bytes(Sheet=[["Word", "Tag"], ["a", "N"], [], [7, "$"]]), "a.xlsx")
    assert fs.io.read_tagged(path) == ([["a"], ["7"]], [["N"], ["$"]])


@pytest.mark.parametrize(
    ("name", "message"), [("a.parquet", "not Parquet"), ("a.xlsx", "not a workbook")]
)
def test_a_cut_file_is_refused(write, name, message):
    with pytest.raises(ValueError, match=f"{name}: {message}"):
        read_labelled(write(FILES[name]()[:-30], name))


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("a.parquet", "pyarrow", "parquet"), ("a.xlsx", "python_calamine", "excel")],
)
def test_a_missing_extra_is_named(write, run, monkeypatch, name, module, extra):
    path = write(b"PK\3\4", name)
    monkeypatch.setitem(sys.modules, module, None)
    assert f"fastsub-nlse[{extra}]" in run(f"tokenize {path}", 1)
