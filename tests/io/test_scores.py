"""A number for each text, however a program or a spreadsheet saved it."""

import json
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from writers import parquet_bytes, workbook_bytes

from fastsub.io import read_labelled
from fastsub.io.labelled import read_labelled_files

TEXTS = ["good day", "bad day", "so very nice", "not so nice", "fine by me", "no good at all"]
SCORES = [2.5, -1.25, 0.0, 4.0, 0.001, 1234.5]
ROWS = list(zip(TEXTS, SCORES, strict=True))


def rows(write_row, header=""):
    return header + "".join(f"{write_row(*row)}\n" for row in ROWS)


def column(*cells):
    return "text\tedu\n" + "".join(f"text {n}\t{cell}\n" for n, cell in enumerate(cells))


def frame(convert):
    return pd.DataFrame({"text": TEXTS, "edu": list(map(convert, SCORES))})


FILES = {
    "a.csv": (lambda: rows("{},{},x".format, "text,Edu,label\n"), "edu"),
    "headerless.tsv": (lambda: rows("{1}\t{0}".format), 0),
    "headerless.txt": (lambda: rows("{};{}".format).replace(".", ","), 1),
    "commas.csv": (lambda: rows("{};{}".format, "Satz;Note\n").replace(".", ","), "Note"),
    "a.jsonl": (lambda: rows(lambda t, y: json.dumps({"text": t, "m": {"edu": y}})), "m.edu"),
    "strings.json": (lambda: frame(str).to_json(orient="records"), "edu"),
    "fasttext.txt": (lambda: rows("__label__{1} {0}".format), "label"),
    "a.parquet": (lambda: parquet_bytes(frame(float)), "edu"),
    "decimals.parquet": (lambda: parquet_bytes(frame(lambda y: Decimal(str(y)))), "edu"),
    "a.xlsx": (lambda: workbook_bytes(data=[("text", "edu"), *ROWS]), "edu"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_floats(write, name):
    content, key = FILES[name]
    path = write(content(), name)
    texts, scores = read_labelled(path, score_column=key)
    assert (texts, scores, set(map(type, scores))) == (TEXTS, SCORES, {float})
    assert read_labelled_files(path, has_scores=True).labels == SCORES


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        ([" 3 ", "+.5", "5.", "\xa0−2", "1e-3", "1,5E+2"], [3, 0.5, 5, -2, 0.001, 150]),
        (["85%", "12,5 %", "7%"], [0.85, 0.125, 0.07]),
        (["1,234", "0,900"], [1.234, 0.9]),
        (["1.234", "2", "10"], [1.234, 2, 10]),
        (["1.234", "987", "0.5"], [1.234, 987, 0.5]),
        (["1,234", "1,234,567", "1,234.5"], [1234, 1234567, 1234.5]),
        (["1.234", "1.234,5", "2,500"], [1234, 1234.5, 2.5]),
        (["1 234,5", "1\u202f234", "1'234.5"], [1234.5, 1234, 1234.5]),
    ],
)
def test_numbers_as_people_write_them(write, cells, scores):
    assert read_labelled(write(column(*cells), "a.tsv"), score_column="edu")[1] == scores


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=4))
def test_a_printed_float_comes_back_exactly(tmp_path_factory, scores):
    path = tmp_path_factory.getbasetemp() / "floats.tsv"
    path.write_text(column(*scores))
    assert read_labelled(path, score_column="edu")[1] == scores


@pytest.mark.parametrize(
    "cells", [("3", "1,234"), ("2.5", "1,234"), ("2,5", "1.234"), ("987", "1.234")]
)
def test_a_mark_that_could_be_either_is_refused_and_never_skipped(write, cells):
    with pytest.raises(ValueError, match=r"line 3: .*decimals or thousands"):
        read_labelled(write(column(*cells), "a.tsv"), score_column="edu", skip_bad_rows=True)


BAD_CELLS = "", "nan", "-inf", "1e999", "#DIV/0!", "1_000", "TRUE", "4/5", "1 2", "1,2,3", "2²"
BAD_VALUES = "null", "NaN", "Infinity", "true", "[1]", '"high"', "9" * 400


@pytest.mark.parametrize(
    "content",
    [
        *(column(1, cell, 2) for cell in BAD_CELLS),
        *(
            "".join(f'{{"text": "a b", "edu": {value}}}\n' for value in ("1", "2", bad))
            for bad in BAD_VALUES
        ),
    ],
    ids=lambda content: content[-16:],
)
def test_what_is_no_finite_number_is_refused_or_skipped(write, content):
    with pytest.raises(ValueError, match="line 3: the score in the column 'edu' is"):
        read_labelled(path := write(content), score_column="edu")
    with pytest.warns(UserWarning, match="skipped 1 bad row, from line 3"):
        assert read_labelled(path, score_column="edu", skip_bad_rows=True)[1] == [1, 2]


@pytest.mark.parametrize("footer", ["7,Total,1240", "Average,,206.8", ",Sum:,#REF!"])
def test_a_total_is_no_score(write, footer):
    path = write(rows("a,{},{}".format, "by,text,edu\n") + footer, "a.csv")
    with pytest.warns(UserWarning, match="skipped 1 summary row, from line 8"):
        found = read_labelled(path, score_column="edu", group_column="by")
    assert found == (TEXTS, SCORES, ["a"] * 6)


def test_an_empty_text_may_have_a_score_unless_it_could_be_a_total(write):
    start = rows("{},{}".format, "text,edu\n")
    assert read_labelled(write(start + ",0.5\n"), score_column=1)[1] == [*SCORES, 0.5]
    with pytest.raises(ValueError, match="line 8: it has no text"):
        read_labelled(write(start + ",1240\n"), score_column=1)


@pytest.mark.parametrize("first", ["nan\tso so", "0.37\ttext"])
def test_a_first_row_is_not_lost_as_a_header_nor_a_header_read_as_data(write, first):
    path = write(rows(lambda t, y: f"{abs(y)}\t{t}", f"{first}\n"), "a.tsv")
    with pytest.raises(ValueError, match=r"line 1: (this could be a header|the score)"):
        read_labelled(path, score_column=0)
    assert read_labelled(path, score_column=0, header=True)[0] == TEXTS


def test_a_header_over_some_bad_scores_is_a_header(write):
    with pytest.raises(ValueError, match="line 3: the score in the column 'Note'"):
        read_labelled(write("Note\tSatz\n3\ta b\nn/a\tc d\n"), score_column=0)


def test_a_nested_score_may_be_zero_in_the_first_rows(write):
    path = write('{"text": "a b", "m": {"edu": 0}}\n')
    assert read_labelled(path, score_column="m.edu")[1] == [0]


def test_the_score_is_deduced_only_if_one_column_can_be_it(write):
    def deduce(**fields):
        path = write(rows(lambda t, y: json.dumps({"id": 7, "text": t, "ok": True} | fields)))
        return read_labelled_files(path, has_scores=True).labels[0]

    assert deduce(edu=2, user={"user_id": 3, "name": "ann"}) == 2
    with pytest.raises(ValueError, match=r"any of \['score', 'm.edu'\].*`score_column`"):
        deduce(score=1, m={"edu": 2})
    with pytest.raises(ValueError, match="no column holds the scores"):
        deduce(label="good")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score_column": "stars"}, "`score_column='stars'` is not among"),
        ({"score_column": 0, "text_column": "text"}, "`score_column` are the same"),
        ({"score_column": 1, "group_column": 1}, "`group_column` is also"),
        ({"score_column": 1, "label_column": 0}, "takes no"),
        ({"score_column": 1, "multi_label": True}, "takes no"),
    ],
)
def test_options_that_cannot_hold(write, options, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(write(column(1, 2)), **options)


@pytest.mark.parametrize(
    ("cell", "score"), [("1,5E-03", 0.0015), ("12,5%", 0.125), ("1.234,5", 1234.5)]
)
def test_a_decimal_comma_is_no_separator(write, cell, score):
    path = write("".join(f"{cell};{text}\n" for text in TEXTS), "a.csv")
    assert read_labelled(path, score_column=0) == (TEXTS, [score] * 6)
