"""Several labels for a text, in each way that files hold them."""

import json
import re

import pytest

from fastsub.io import read_labelled

TEXTS = ["rain and goals", "a quiet day", "goals again", "votes in the rain", "more rain", "votes"]
LABELS = [["sport", "weather"], ["other"], ["sport"], ["news", "weather"], ["weather"], ["news"]]
NAMES = ["news", "other", "sport", "weather"]


def rows(write_row, header=""):
    return header + "".join(f"{write_row(*row)}\n" for row in zip(TEXTS, LABELS, strict=True))


def flags(labels, no="0", yes="1"):
    return ",".join(yes if name in labels else no for name in NAMES)


FILES = {
    "json": (rows(lambda t, y: json.dumps({"labels": y, "text": t})), {}),
    "json, some bare": (
        rows(lambda t, y: json.dumps({"text": t, "label": y if y[1:] else y[0]})),
        {},
    ),
    "fasttext": (rows(lambda t, y: " ".join([*(f"__label__{x}" for x in y), t])), {}),
    "commas": (rows(lambda t, y: f"{', '.join(y)}\t{t}"), {"label_separator": ","}),
    "spaces": (rows(lambda t, y: f"{t},{'  '.join(y)}", "text,tags\n"), {"label_separator": " "}),
    "bars, repeated": (
        rows(lambda t, y: f"{t},{'|'.join([*y, y[0]])}|", "text,label\n"),
        {"label_separator": "|"},
    ),
    "pandas": (rows(lambda t, y: f'{t},"{y}"', "text,labels\n"), {}),
    "choices": (rows(lambda t, y: f"{t}\t{json.dumps({'choices': y})}", "text\tlabel\n"), {}),
    "columns": (
        rows(lambda t, y: f"{len(t)}{t[0]},{t},{flags(y)}", f"id,text,{','.join(NAMES)}\n"),
        {},
    ),
    "columns of words": (
        rows(lambda t, y: f"{t},{flags(y, '', 'TRUE')}", f"Title\n\nText,{','.join(NAMES)}\n"),
        {},
    ),
    "named columns": (
        rows(lambda t, y: f"{flags(y, '0.0', '1.0')},1,{t}", f"{','.join(NAMES)},label,body\n"),
        {"label_columns": ["News", "other", 2, "weather"]},
    ),
    "json columns": (
        rows(lambda t, y: json.dumps({"text": t} | {name: name in y for name in NAMES})),
        {},
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_lists(write, name):
    content, options = FILES[name]
    if "columns" in name and not options:
        with pytest.raises(ValueError, match="`label_columns` if each of"):
            read_labelled(write(content))
        options = {"multi_label": True}
    assert read_labelled(write(content), **options) == (TEXTS, LABELS)


@pytest.mark.parametrize("cell", ["['a, x' 'b']", "('a, x', 'b')", '["a, x","b"]', "{'a, x', 'b'}"])
def test_a_printed_list_keeps_its_labels_whole(write, cell):
    path = write(f"text\tlabel\nc d\t{cell}\ne f\t[]\ng h\t(a), (b)\n")
    assert read_labelled(path, label_separator=",")[1] == [["a, x", "b"], [], ["(a)", "(b)"]]


def test_a_text_may_have_no_label(write):
    records = '{"text": "a b", "label": [3]}\n{"text": "c d", "label": []}\n'
    assert read_labelled(write(records))[1] == [[3], []]
    assert read_labelled(write("text,label\na b,x\nc d,\n"), label_separator=";")[1] == [["x"], []]


def test_lists_that_all_hold_one_label_are_plain_labels(write):
    records = '{"text": "a b", "label": ["pos"]}\n{"text": "c d", "label": ["neg"]}\n'
    assert read_labelled(write(records))[1] == ["pos", "neg"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["[1. 0. 0.]", "[0. 0. 1.]"], ["0", "2"]),
        (["[1 0 0]", "[0, 0, 1]"], ["0", "2"]),
        (["[1. 0. 1.]", "[0. 0. 0.]"], [["0", "2"], []]),
        (["[0.25 0.75]", "[1.e+00 0.e+00]"], [{"0": 0.25, "1": 0.75}, {"0": 1, "1": 0}]),
        (["[3, 17]", "[ 4]"], [["3", "17"], ["4"]]),
        (["[np.str_('a'), np.str_('b')]", r'["caf\u00e9"]'], [["a", "b"], ["café"]]),
        (["[0,5]", "(5,10]"], ["[0,5]", "(5,10]"]),
        (["[deleted]", "[kept]"], ["[deleted]", "[kept]"]),
    ],
)
def test_a_printed_list_or_vector_gives_what_it_holds(write, cells, labels):
    content = "".join(f"so nice {n}\t{cell}\n" for n, cell in enumerate(cells * 3))
    for header in "", "text\tlabel\n":
        assert read_labelled(write(header + content, "a.tsv"))[1] == labels * 3


@pytest.mark.parametrize(
    ("labels", "mark"),
    [
        (["0,1,9", "2,3"], ","),
        (["a;b", "b;c"], ";"),
        (["a|b|c", "a|b"], "|"),
        (["a b", "a", "b"], " "),
        (["a/b", "a", "b"], "/"),
        (["0,1", "0"], ","),
        (["1,5", "5,5"], None),
        (["very good", "good", "N/A or other"], None),
        (["Paris, France", "Lyon, France"], None),
    ],
)
def test_lists_are_told_from_names_though_no_label_stands_alone(write, labels, mark):
    path = write("label\ttext\n" + "".join(f"{label}\tso nice\n" for label in labels * 3), "a.tsv")
    if mark:
        with pytest.raises(ValueError, match=re.escape(f"`label_separator={mark!r}`")):
            read_labelled(path)
    assert read_labelled(path, merge_labels=False if mark else None)[1] == labels * 3


def test_a_comma_inside_a_class_is_no_separator(write):
    assert read_labelled(write("food, drink\ta b\npets\tc d\n"))[1] == ["food, drink", "pets"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,a,b\n" + "w x,0,1\ny z,1,0\n" * 3, {}, r"label_columns` if each of \['a', 'b'\]"),
        ("text,a,b\nw x,0,1\ny z,x,0\n", {"label_columns": ["a", "b"]}, "line 3: the column 'a'"),
        ("text,a,b\nw x,0,1\n", {"label_columns": ["a", "c"]}, "label_columns='c'` is not among"),
        ("text,a,b\nw x,0,1\n", {"label_columns": "a,b"}, "must be a list"),
        ("text,a,b\nw x,0,1\n", {"label_columns": ["a"], "label_column": "b"}, "takes no"),
        (
            '{"text": "a b", "label": [0, 1]}\n{"text": "c", "label": [1, 1]}\n',
            {},
            "rows of 0 and 1",
        ),
        ("text\tlabel\na b\tx,y\na wrapped tail\n", {"label_separator": ","}, "line 3: the label"),
        ('{"text": "a b", "label": "x"}\n{"text": "c"}\n', {"label_separator": ","}, "line 2"),
        ("text,a,b\nw x,0,1\ny z,1\n", {"label_columns": ["a", "b"]}, "line 3: the column 'b'"),
        ("a\tb c\n", {"label_separator": ""}, "must be a mark"),
        ('{"text": "a b", "label": [["x"]]}\n', {}, "line 1: the label"),
        ("A title\t\nx,y\ta b\nx\tc d\n", {"label_separator": ",", "label_column": 0}, "line 1"),
    ],
)
def test_what_is_wrong_is_named(write, content, options, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(write(content), **options)
