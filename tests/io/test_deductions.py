"""Options outrank the suffix, and that the content. What two things could be is an error."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from writers import csv_text

import fastsub as fs
from fastsub.io import read_labelled

TEXTS = ["good day", "bad day", "so very nice", "not so nice", "fine by me", "no good at all"]
LABELS = ["pos", "neg"] * 3


def rows(template, texts=TEXTS):
    pairs = enumerate(zip(LABELS, texts, strict=True), 101)
    return "".join(
        template.format(n=n, label=label, text=text) + "\n" for n, (label, text) in pairs
    )


TSV = rows("{label}\t{text}")


@pytest.mark.parametrize("place", [1, 2, 5])
@pytest.mark.parametrize("word", ["text", "Tweet", "review"])
@pytest.mark.parametrize("template", ["{label}\t{text}", "{text},{label}", "{n};{label};{text}"])
def test_a_text_that_is_a_usual_name_makes_no_header(write, place, word, template):
    texts = [*TEXTS[:place], word, *TEXTS[place + 1 :]]
    assert read_labelled(write(rows(template, texts))) == (texts, LABELS)


@pytest.mark.parametrize("tail", [" | news", "|news", "; news", ";news", "\tnews"])
def test_the_suffix_outranks_another_mark_in_every_row(write, tail):
    texts = [text + tail for text in TEXTS]
    assert read_labelled(write(rows("{label},{text}", texts), "a.csv")) == (texts, LABELS)


@pytest.mark.parametrize("mark", ";|\t")
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xls", "a.json"])
def test_a_file_that_cannot_be_what_its_suffix_says_is_still_read(write, mark, name):
    texts = [f"{text}, really" for text in TEXTS]
    path = write(rows("{label}" + mark + "{text}", texts), name)
    if name == "a.csv":
        with pytest.raises(ValueError, match="or `separator=','`"):
            read_labelled(path)
        path = write(path.read_text().replace(", really", "", 1), name)
        texts[0] = TEXTS[0]
    assert read_labelled(path) == (texts, LABELS)


def test_two_good_separators_are_named_and_an_option_settles_it(write):
    path = write(rows("{label},{text}|{label}{n}"))
    with pytest.raises(ValueError, match=r"`separator=','` or `separator='\|'`"):
        read_labelled(path)
    assert read_labelled(path, format="csv")[1] == read_labelled(path, separator=",")[1] == LABELS
    found = read_labelled(path, separator="|", text_column=0, label_column=1, header=False)
    assert found[0][0] == "pos,good day"
    assert read_labelled(write(rows("{label}~{text}"), "a.csv"), separator="~") == (TEXTS, LABELS)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("template", ["1,5;{text}\n2,5;{text}", "{text};1,5\n{text};2,5"])
def test_a_decimal_comma_is_no_separator(write, name, template):
    texts, labels = read_labelled(write(rows(template), name))
    assert (texts[::2], labels) == (TEXTS, ["1,5", "2,5"] * 6)


@pytest.mark.parametrize("footer", ["Total", "Total\t6", "Grand total\t", "6\tTotal"])
def test_a_total_is_no_class(write, footer):
    with pytest.warns(UserWarning, match="skipped 1 summary row, from line 7"):
        assert read_labelled(write(f"{TSV}{footer}\n")) == (TEXTS, LABELS)


def test_another_footer_is_a_bad_row(write):
    with pytest.raises(ValueError, match="line 7: no other row has the label 'Gesamt'"):
        read_labelled(write(f"{TSV}Gesamt\t6\n"))


@pytest.mark.parametrize("below", ["Average\t1.5", "Exported by\tAnn Lee"])
def test_a_total_need_not_be_the_last_row(write, below):
    with pytest.warns(UserWarning, match="skipped 2 summary rows, from line 7"):
        assert read_labelled(write(f"{TSV}Total\t6\n{below}\n")) == (TEXTS, LABELS)


@pytest.mark.parametrize("n_below", [0, 1])
def test_a_label_that_only_rows_above_have_shows_that_a_row_is_data(write, n_below):
    path = write("pos\tgood day\nneg\tbad day\npos\ttext\n" + "odd\tso so\n" * n_below, "a.tsv")
    assert read_labelled(path)[0][:3] == ["good day", "bad day", "text"]


@pytest.mark.parametrize(
    "content",
    [
        "id,label,text\n" + rows("{n},{label},{text},"),
        '"label","text"\n' + rows('"{n}","{label}","{text}"'),
    ],
    ids=["a separator ends each row", "R's row numbers"],
)
def test_rows_that_are_wider_than_their_header(write, content):
    assert read_labelled(write(content, "a.csv")) == (TEXTS, LABELS)


def test_guesses_are_logged_once_for_all_shards_and_options_leave_none(write, tmp_path, caplog):
    for number in range(3):
        write(rows("{n};{label};{text}"), f"{number}.txt")
    assert read_labelled(tmp_path / "*.txt") == (TEXTS * 3, LABELS * 3)
    guessed = "guessed `separator=';'`, `text_column=2`, `label_column=1`"
    assert caplog.messages == [f"{tmp_path}/0.txt: {guessed}"]
    caplog.clear()
    read_labelled(tmp_path / "0.txt", separator=";", text_column=2, label_column=1)
    read_labelled(write("id,label,text\n" + rows("{n},{label},{text}"), "a.csv"))
    assert not caplog.messages


def test_files_of_several_formats_are_one_set(write):
    first = write("text,label\na b,1\nc d,0\n", "a.csv")
    second = write('{"label": 1, "tweet": "e f"}\n', "b.jsonl")
    assert read_labelled([first, second]) == (["a b", "c d", "e f"], ["1", "0", "1"])
    assert read_labelled([second, write(second.read_text(), "copy.jsonl")])[1] == [1, 1]
    third = write('{"label": 1.0, "text": "g h"}\n', "c.jsonl")
    assert read_labelled([first, third])[1] == ["1", "0", "1"]


@pytest.mark.parametrize("header", ["", "id\tlabel\ttext\t\n"])
def test_a_last_column_may_be_empty_for_thousands_of_rows(write, header):
    start = header + "".join(f"{n}\t{LABELS[n % 6]}\t{TEXTS[n % 6]}\t\n" for n in range(2400))
    texts, labels = read_labelled(write(f"{start}7\tpos\tlate news\t2020-05-01\n", "a.tsv"))
    assert (len(texts), texts[-1], labels[-1]) == (2401, "late news", "pos")
    with pytest.raises(ValueError, match="4 columns"):
        read_labelled(write(f"{start}7\tpos\ta tab\tinside\t\n", "a.tsv"))


def test_titles_with_no_header_below_them(write):
    path = write(f"Exported tweets\nMay 2020\n\n{TSV}", "a.tsv")
    with pytest.warns(UserWarning, match="skipped 2 title rows, from line 1"):
        assert read_labelled(path) == (TEXTS, LABELS)
    with pytest.raises(ValueError, match=r"line 1: .*`skip_bad_rows=True`"):
        read_labelled(path, header=False)
    with pytest.raises(ValueError, match="line 1: this could be a title"):
        read_labelled(write(f"pos a tab typed as a space\n{TSV}", "a.tsv"))


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("template", ["__label__{label},{text}", '__label__{label};"{text}"'])
def test_a_fasttext_label_may_end_at_a_separator(write, name, template):
    path = write(rows(template), name)
    assert read_labelled(path) == (TEXTS, LABELS)
    assert read_labelled(path, separator=template[16]) == (TEXTS, LABELS)


def test_a_separator_need_not_end_every_fasttext_label(write):
    path = write(rows("__label__{label},{text}").replace(",", " ", 1))
    assert read_labelled(path) == (TEXTS, LABELS)


def test_a_separator_may_be_inside_the_names_of_fasttext_classes(write):
    path = write(rows("__label__mood|{label} {text}"))
    with pytest.raises(ValueError, match=r"could end at .*`format='fasttext'`"):
        read_labelled(path)
    assert read_labelled(path, format="fasttext") == (TEXTS, [f"mood|{y}" for y in LABELS])


def test_fasttext_lines_with_several_labels_or_none_are_a_corpus(write):
    path = write("__label__a __label__b good day\nbad day\n")
    assert sorted(fs.Corpus.from_files(path).words) == ["bad", "day", "good"]


@pytest.mark.parametrize("text", ["it’s fine", "it's fine", "plain ascii"])
def test_printed_bytes_give_a_warning(write, text):
    path = write(csv_text([("text", "label"), (text.encode(), "a"), ("no", "b")]), "a.csv")
    lines = write(f"{text.encode()}\n")
    for read in (
        lambda: read_labelled(path),
        *(lambda p=p: fs.Corpus.from_files(p) for p in (path, lines)),
    ):
        with pytest.warns(UserWarning, match="Python bytes"):
            read()


def test_printed_bytes_that_lost_their_quotes_give_a_warning(write):
    with pytest.warns(UserWarning, match="Python bytes"):
        read_labelled(write(TSV + "pos\t" + r"it\xe2\x80\x99s fine"))
    read_labelled(write(TSV + "pos\t" + r"see C:\xfer\x86"))


@pytest.mark.parametrize(("mark", "form"), [("\t", "tsv"), (",", "csv"), (";", "csv")])
def test_a_corpus_that_looks_like_a_table_is_not_read_as_lines(write, mark, form):
    path = write(rows(mark.join(["{n}", "{label}", "{text}"])))
    if form == "tsv":
        assert fs.Corpus.from_files(path).words == fs.Corpus.from_texts(TEXTS).words
    else:
        with pytest.raises(ValueError, match="`format='lines'`, or `format='csv'`"):
            fs.Corpus.from_files(path)
    assert fs.Corpus.from_files(path, format=form).words == fs.Corpus.from_texts(TEXTS).words
    assert fs.Corpus.from_files(path, "whitespace", format="lines").n_sentences == 6


RECORDS = [json.dumps({"text": t, "label": y}) + "\n" for t, y in zip(TEXTS, LABELS, strict=True)]
CSV = ["label,text\n", *rows("{label},{text}").splitlines(True)]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("a.jsonl", RECORDS, '{"text": "cut sh\n'),
        ("a.jsonl", RECORDS, '{"text": null, "label": "pos"}\n'),
        ("a.jsonl", RECORDS, '{"text": 7, "label": "pos"}\n'),
        ("a.jsonl", RECORDS, '{"text": "a b", "label": NaN}\n'),
        ("a.csv", CSV, 'pos,"cut sh\n'),
        ("a.csv", CSV, "pos,one,too many\n"),
        ("a.csv", CSV, ",no label\n"),
        ("a.txt", rows("__label__{label} {text}").splitlines(True), "no label\n"),
    ],
    ids=range(8),
)
def test_bad_rows_are_refused_or_else_skipped_and_counted(write, name, good, bad):
    path = write("".join([*good[:3], bad, *good[3:5], bad, *good[5:]]), name)
    with pytest.raises(ValueError, match=r"line 4: .*`skip_bad_rows=True`"):
        read_labelled(path)
    with pytest.warns(UserWarning, match="skipped 2 bad rows, from line 4"):
        assert read_labelled(path, skip_bad_rows=True) == (TEXTS, LABELS)


def test_a_corpus_skips_cut_records_if_asked_and_tells_of_those_with_no_text(write):
    path = write("".join([*RECORDS, '{"text": "cu\n', *RECORDS]), "a.jsonl")
    with pytest.raises(ValueError, match=r"line 7: .*`skip_bad_rows=True`"):
        fs.Corpus.from_files(path, text_field="text")
    with pytest.warns(UserWarning, match="skipped 1 bad row, from line 7"):
        assert fs.Corpus.from_files(path, text_field="text", skip_bad_rows=True).n_sentences == 12
    path = write(RECORDS[0] + '{"body": "a b"}\n' * 99, "a.jsonl")
    with pytest.warns(UserWarning, match="99 of the corpus's 100 records have no string"):
        fs.Corpus.from_files(path, text_field="text")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "xml"}, "`format` must be"),
        ({"format": "lines"}, "has no labels"),
        ({"separator": "::"}, "one character"),
        ({"format": "json", "separator": ","}, "takes no `separator`"),
        ({"format": "jsonl"}, "line 1: not a JSON object"),
    ],
)
def test_options_that_cannot_hold(write, options, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(write(TSV), **options)


@pytest.mark.filterwarnings("ignore")
@given(
    texts=st.lists(
        st.text('ab ,;|"\n1', max_size=12).map(lambda t: f"x {t} y"),
        min_size=6,
        unique=True,
        max_size=6,
    ),
    mark=st.sampled_from(",;|"),
    has_header=st.booleans(),
)
def test_a_table_that_a_program_wrote_comes_back_whole(tmp_path_factory, texts, mark, has_header):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    header = [("label", "text")] * has_header
    path.write_text(csv_text([*header, *zip(LABELS, texts, strict=True)], delimiter=mark))
    options = {} if has_header or mark == "," else {"separator": mark}
    assert read_labelled(path, **options) == (texts, LABELS)
