import gzip
import json

import pytest
from writers import csv_text

from fastsub.io import read_labelled

TEXTS = ["good, very good", 'he said "no; never', "NA", "null", "007", "café =1+1 ok"]
LABELS = ["positive", "negative", "neutral"] * 2
ROWS = list(zip(LABELS, TEXTS, strict=True))


def lines(template):
    return "".join(
        template.format(n=n, label=label, text=text) for n, (label, text) in enumerate(ROWS)
    )


TSV = lines("{label}\t{text}\n")
FORMS = {
    "tsv": TSV,
    "tsv, text first": lines("{text}\t{label}\n"),
    "tsv, quoted": csv_text(ROWS, delimiter="\t"),
    "tsv, messy": "\ufeff" + lines("{label} \t{text}\t\r\n\t\r\n"),
    "tsv, old line ends": lines("{label}\t{text}\r"),
    "tsv, quoted, old line ends": csv_text(ROWS, delimiter="\t", lineterminator="\r"),
    "tsv, title": "Tweets of May\n\nLABEL\tText\n" + TSV,
    "tsv, joined files": ("label\ttext\n" + TSV).replace(
        "neutral\tNA\n", "neutral\tNA\nlabel\ttext\n"
    ),
    "semeval 2013": lines("26418381654813081{n}\tT1514042{n}\t{label}\t{text}\r\n"),
    "semeval 2015": lines("26418381654813081{n}\t{label}\t{text}\n"),
    "csv": csv_text(ROWS),
    "csv, semicolons": "sep=;\n" + csv_text([("Sentiment", "Tweet"), *ROWS], delimiter=";"),
    "csv, extra columns": csv_text(
        [
            ("Export", "", ""),
            ("", "text", "lang", "label"),
            *((n, t, "en", y) for n, (y, t) in enumerate(ROWS)),
        ]
    ),
    "tsv, from R": "text\tlabel\n" + lines("{n}\t{text}\t{label}\n"),
    "csv, other names": csv_text(
        [("Id", "Phrase", "Score"), *((n, t, y) for n, (y, t) in enumerate(ROWS))]
    ),
    "csv, a sparse last column": csv_text((*row, "" if n else "?") for n, row in enumerate(ROWS)),
    "json": "\n".join(json.dumps({"id": 1, "text": text, "label": label}) for label, text in ROWS),
    "fasttext": lines("__label__{label} {text}\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_examples(write, form):
    assert read_labelled(write(FORMS[form])) == (TEXTS, LABELS)


def test_compressed_and_encoded(write):
    assert read_labelled(write(gzip.compress(TSV.encode()), "a.tsv.gz")) == (TEXTS, LABELS)
    for encoding in ("cp1252", "utf-16", "utf-16-le"):
        path = write(TSV.encode(encoding))
        assert read_labelled(path, encoding=encoding) == (TEXTS, LABELS)
        with pytest.raises(ValueError, match="`encoding`"):
            read_labelled(path)


def test_quotes_swallow_no_row(write):
    assert read_labelled(write('a\t"open it\nb\tplain\na\tclose it"\n'))[0] == [
        '"open it',
        "plain",
        'close it"',
    ]
    assert read_labelled(write('a,"two\nlines"\nb,one line\n'))[0] == ["two\nlines", "one line"]
    assert (
        read_labelled(write("a\tone\u2028two\rthree\nb\tfour five\n"))[0][0]
        == "one\u2028two\rthree"
    )


def test_quoting_is_judged_where_the_quotes_begin(write):
    start = "a\t" + "plain " * 1_000_000 + "\n"
    stray = 'b\t"open it\na\tmiddle\nb\tclose it"\n'
    assert read_labelled(write(start + stray))[0][1:] == ['"open it', "middle", 'close it"']
    texts = ['say "hi"', "one\n\tindented", "a\tb"]
    quoted = csv_text(zip("bab", texts, strict=True), delimiter="\t")
    assert read_labelled(write(start + quoted))[0][1:] == texts
    many = csv_text([("a", "two\nlines " * 500)] * 1000, delimiter="\t")
    assert len(read_labelled(write(many))[0]) == 1000


def test_semeval_escapes_are_undone_in_its_originals_only(write):
    cells = [r'so \""good\""\u002c  ok', '"a &amp; ""b"""', r"lone \" one"]
    rows = [f"{label}\t{cell}\n" for label, cell in zip(LABELS, cells, strict=False)]
    original = write("".join(f"26418381654813081{n}\t{row}" for n, row in enumerate(rows)))
    assert read_labelled(original)[0] == ['so "good", ok', 'a & "b"', 'lone " one']
    assert read_labelled(write("".join(rows)))[0] == cells


def test_json_labels_keep_their_type(write):
    path = write('{"text": "a", "label": 0}\n{"text": "b", "label": 1}\n')
    assert read_labelled(path) == (["a", "b"], [0, 1])


def test_options_settle_what_is_ambiguous(write):
    path = write("Satz;Art\n" + csv_text([(text, label) for label, text in ROWS], delimiter=";"))
    with pytest.raises(ValueError, match="header"):
        read_labelled(path)
    assert (
        read_labelled(path, header=True)
        == read_labelled(path, text_column="satz")
        == (TEXTS, LABELS)
    )

    path = write("".join(f"{n % 2}\t{label}\t{text}\n" for n, (label, text) in enumerate(ROWS)))
    with pytest.raises(ValueError, match="label_column"):
        read_labelled(path)
    assert read_labelled(path, label_column=1) == (TEXTS, LABELS)
    with pytest.raises(ValueError, match="text_column=9"):
        read_labelled(path, text_column=9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no labelled"),
        ("label,text\n", "no labelled"),
        ("just a tweet\nand another\n", "separated"),
        (TSV + "positive\ta\tb\n", "line 7: 3 columns"),
        ("label,text\na,so, so\nb,no, no\na,yes\n", "line 2: 3 columns"),
        ("a,so, so\nb,no, no\na,yes\n", "line 1: 3 columns"),
        ('"label"\t"text"\n"a"\t"say \\"hi\\" now"\n', "line 2: a cell is not quoted"),
        ("Art\tSatz\n" + TSV + "rare\tone\n", "could be a header"),
        (TSV + "\tno label\n", "line 7: the label"),
        (TSV + "a tweet with no label\n", "line 7"),
        (TSV + "wrapped\n", "line 7: expected a label and a text"),
        ("Exported\t\n" + TSV, "line 1: this could be a title.*skip_bad_rows"),
        ("id,label\n1,a\n2,b\n", "no column holds words"),
        ("Target,Tweet,Stance\nx,a b,for\ny,c d,con\nx,e f,con\ny,g h,for\n", "label_column"),
        ('a,one\nb,"never closed\na,three\n', "line 2: a cell is not quoted"),
        ('{"text": "a", "label": 1}\n{"text": null, "label": 1}\n', "line 2: the text"),
        ('{"text": "a", "label": 1}\n{"text"\n', "line 2: not a JSON"),
        ("__label__a x\ny\n", "line 2: expected one"),
    ],
)
def test_bad_files(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(write(content))
