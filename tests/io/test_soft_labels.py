"""Votes and probabilities, in each way that files hold them."""

import json

import pandas as pd
import pytest
from writers import csv_text, parquet_bytes, workbook_bytes

from fastsub.io import read_labelled

TEXTS = ["good day", "bad day", "so so"]
VOTES = [{"pos": 1, "neg": 0}, {"pos": 0.25, "neg": 0.75}, {"pos": 2, "neg": 3}]
CELLS = [("text", "pos", "neg"), *((t, *y.values()) for t, y in zip(TEXTS, VOTES, strict=True))]
COLUMNS = {"label_columns": ["pos", "neg"]}


def frame(convert=dict):
    return pd.DataFrame({"text": TEXTS, "label": list(map(convert, VOTES))})


def records(*labels):
    return "".join(json.dumps({"text": "a b", "label": label}) + "\n" for label in labels)


def ranked(votes):
    return [{"label": name, "score": value} for name, value in votes.items()]


def of_numpy(votes):
    return "{" + ", ".join(f"{name!r}: np.float64({n})" for name, n in votes.items()) + "}"


def with_maps():
    arrow = pytest.importorskip("pyarrow", reason="needs the parquet extra")
    schema = arrow.schema({"text": arrow.string(), "label": arrow.map_("string", "double")})
    table, sink = arrow.Table.from_pandas(frame(), schema), arrow.BufferOutputStream()
    pytest.importorskip("pyarrow.parquet").write_table(table, sink)
    return sink.getvalue().to_pybytes()


FILES = {
    "columns.csv": lambda: csv_text(CELLS).replace(",0\r", ",\r"),
    "columns, commas.csv": lambda: csv_text(CELLS, delimiter=";").replace(".", ","),
    "columns.xlsx": lambda: workbook_bytes(data=CELLS),
    "columns.parquet": lambda: parquet_bytes(pd.DataFrame(CELLS[1:], columns=CELLS[0])),
    "objects.jsonl": lambda: frame().to_json(orient="records", lines=True),
    "ranked.jsonl": lambda: frame(ranked).to_json(orient="records", lines=True),
    "json.csv": lambda: frame(json.dumps).to_csv(index=False),
    "pandas.csv": lambda: frame().to_csv(),
    "numpy.csv": lambda: frame(of_numpy).to_csv(),
    "headerless.tsv": lambda: frame(json.dumps).to_csv(sep="\t", index=False, header=False),
    "structs.parquet": lambda: parquet_bytes(frame()),
    "maps.parquet": with_maps,
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_dicts(write, name):
    options = COLUMNS if "columns" in name else {}
    assert read_labelled(write(FILES[name](), name), **options) == (TEXTS, VOTES)


def test_all_the_files_decide_whether_columns_are_flags(write):
    flags, votes = write(csv_text(CELLS[:2]), "a.csv"), write(csv_text(CELLS), "b.csv")
    assert read_labelled(flags, **COLUMNS)[1] == [["pos"]]
    assert read_labelled([flags, votes], **COLUMNS)[1] == [VOTES[0], *VOTES]
    empty = write("text,pos,neg\na b,1.00,0\nc d,0,0\n", "c.csv")
    assert read_labelled(empty, **COLUMNS)[1] == [["pos"], []]
    with pytest.raises(ValueError, match=r"c\.csv, line 3: every class has 0.*`multi_label=True`"):
        read_labelled([empty, votes], **COLUMNS)
    with pytest.warns(UserWarning, match=r"c\.csv: skipped 1 bad row, from line 3"):
        assert read_labelled([empty, votes], **COLUMNS, skip_bad_rows=True)[0] == ["a b", *TEXTS]


def test_independent_probabilities_may_all_be_zero_but_none_over_one(write):
    labels = [{"a": 0.9, "b": 0.8}, {"a": 0, "b": 0}, {}]
    assert read_labelled(write(records(*labels)), multi_label=True)[1] == labels
    with pytest.raises(ValueError, match="line 4: it has 3, but"):
        read_labelled(write(records(*labels, {"a": 3})), multi_label=True)


def test_a_plain_label_beside_objects_is_one_vote(write):
    path = write(records({"0": 2, "1": None}, 1, ["0", "1"]))
    assert read_labelled(path)[1] == [{"0": 2}, {"1": 1}, {"0": 1, "1": 1}]


def test_spellings_of_a_key_are_merged(write):
    labels = [{"pos": 0.5, "Pos": 0.75}, {"POS": 1, "neg": 1}]
    path = write(records(*labels))
    for multi_label, merged in (False, 1.25), (True, 0.75):
        with pytest.warns(UserWarning, match="merged the label 'Pos' into 'pos'"):
            found = read_labelled(path, multi_label=multi_label, merge_labels=True)[1]
        assert found == [{"pos": merged}, {"pos": 1, "neg": 1}]
    assert read_labelled(path, merge_labels=False)[1] == labels


def test_a_total_does_not_turn_flags_into_votes(write):
    start = "text,pos,neg\n" + "a b,1,0\nc d,1,1\n" * 2
    with pytest.warns(UserWarning, match="skipped 1 summary row, from line 6"):
        assert read_labelled(write(start + "Total,4,2\n"), **COLUMNS)[1][-1] == ["pos", "neg"]
    with pytest.raises(ValueError, match="line 6: it has no text"):
        read_labelled(write(start + ",4,2\n"), **COLUMNS)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,pos,neg\na b,2,-1\n", COLUMNS, "line 2: the column 'neg' is '-1'.*negative"),
        ("text,pos,neg\na b,NaN,1\n", COLUMNS, "line 2: the column 'pos' is 'NaN'"),
        ("text,label,1,2\na b,1,.2,.8\n", {"label_columns": [1, 2]}, "names are at 2,3"),
        ("text,pos\na b,.2\n", {"label_columns": ["pos"]}, "only the class 'pos'.*`score_column`"),
        (records({"a": 1}, {"a": float("nan")}), {}, "line 2: the label's 'a' is nan"),
        (records({"a": 1}, {}), {}, "line 2: every class has 0"),
        (records({"": 1}), {}, "line 1: .*no name of a class"),
        (records({"label": "pos", "score": 0.9}), {}, "line 1: the label's 'label' is 'pos'"),
        ("text\tlabel\na b\t{'a': nan}\n", {}, "line 2: .*not an object of finite numbers"),
        ("text\tlabel\na b\t{'a': 1}\nc d\t{'a': 0.\n", {}, "line 3: .*not an object"),
    ],
)
def test_what_is_wrong_is_named(write, content, options, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(write(content), **options)
