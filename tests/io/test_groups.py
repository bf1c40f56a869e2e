"""`read_labelled(group_column=...)` gives each text its group."""

import json

import pandas as pd
import pytest
from writers import csv_text, parquet_bytes, workbook_bytes

import fastsub as fs

HEADER = ["author", "text", "label"]
ROWS = [
    ["ann", "a good day", "up"],
    ["bob", "not labelled", None],
    [None, "a bad day", "down"],
    ["bob", "a fine day", "up"],
    ["cy", "a sad day", "down"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FILES = {
    "a.csv": lambda: csv_text([HEADER, *ROWS]),
    "a.tsv": lambda: csv_text([HEADER, *ROWS], delimiter="\t"),
    "a.jsonl": lambda: "\n".join(map(json.dumps, RECORDS)),
    "a.json": lambda: json.dumps(RECORDS),
    "a.parquet": lambda: parquet_bytes(pd.DataFrame(RECORDS)),
    "a.xlsx": lambda: workbook_bytes(sheet=[HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", FILES)
def test_groups_stay_with_their_texts_when_a_row_is_skipped(write, name):
    with pytest.warns(UserWarning, match="skipped 1 bad row"):
        found = fs.io.read_labelled(
            write(FILES[name](), name), group_column="author", skip_bad_rows=True
        )
    assert found == (
        ["a good day", "a bad day", "a fine day", "a sad day"],
        ["up", "down", "up", "down"],
        ["ann", None, "bob", "cy"],
    )


def test_groups_are_read_past_the_rows_that_show_the_columns_of_parquet(write):
    frame = pd.DataFrame({"text": "a day", "label": "up", "author": range(5000), "other": 0})
    groups = fs.io.read_labelled(write(parquet_bytes(frame), "a.parquet"), group_column="author")[2]
    assert groups == list(map(str, range(5000)))


@pytest.mark.parametrize("name", ["category", "text", "thread"])
@pytest.mark.parametrize("group", ["g{}", "the long title of thread number {}"])
def test_the_column_of_groups_is_never_guessed_to_be_another(write, name, group):
    rows = [[group.format(i % 3), f"day {i} here", "xy"[i % 2]] for i in range(12)]
    path = write(csv_text([[name, "said", "mood"], *rows]), "a.csv")
    texts, labels, groups = fs.io.read_labelled(path, group_column=name)
    assert list(map(list, zip(groups, texts, labels, strict=True))) == rows


def test_a_number_is_one_group_in_files_of_any_format(write):
    records = [{"text": "a day", "mood": "up", "user": {"id": id_}} for id_ in (7, 7.0, None, 0)]
    paths = [
        write("\n".join(map(json.dumps, records)), "a.jsonl"),
        write("text,label,user.id\na night,down, 7\n", "b.csv"),
    ]
    assert fs.io.read_labelled(paths, group_column="user.id")[2] == ["7", "7", None, "0", "7"]


def test_a_position_names_the_column_where_there_is_no_header(write):
    path = write("ann\tup\ta good day\nbob\tdown\ta bad day\n" * 3, "a.tsv")
    assert fs.io.read_labelled(path, group_column=0)[1:] == (["up", "down"] * 3, ["ann", "bob"] * 3)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"group_column": "writer"}, "`group_column='writer'` is not among its columns"),
        ({"group_column": "label", "label_column": "label"}, "is also the column"),
        ({"group_column": "user"}, "line 1: the group is {'id': 7}, not one value"),
    ],
)
def test_a_column_that_cannot_hold_the_groups_is_refused(write, options, problem):
    path = write('{"text": "a day", "label": "up", "user": {"id": 7}}\n', "a.jsonl")
    with pytest.raises(ValueError, match=problem):
        fs.io.read_labelled(path, **options)
