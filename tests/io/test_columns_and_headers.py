"""A header, a column or a class is deduced, or else the error names the choices and the option."""

import json
import re

import pytest
from writers import csv_text

import fastsub as fs
from fastsub.io import read_labelled

TEXTS = [f"this is what the customer number {n} had to say about the shop" for n in range(24)]
LABELS = ["pos", "neg"] * 12
COLUMNS = {
    "text": TEXTS,
    "label": LABELS,
    "id": list(range(24)),
    "code": [f"e{n}f-77ab" for n in range(24)],
    "handle": ["ann" + "e" * n for n in range(24)],
    "shop": [f"Shop No {n}" for n in range(24)],
    "chinese": [f"送餐很快味道也很好{'！' * n}" for n in range(24)],
    "time": [f"May {1 + n % 3}, 2020 9:30 PM" for n in range(24)],
    "link": [f"https://example.org/{'a' * 90}/{n % 2}" for n in range(24)],
    "topic": ["home and garden", "food and drink", "pets"] * 8,
    "sparse": ["not sure of this", "ask Ann"] + [""] * 22,
    "empty": [""] * 24,
    "score": [f"{n / 10 + 0.05:.2f}" for n in range(24)],
}


def table(header, columns):
    rows = zip(*(COLUMNS[name] for name in columns.split()), strict=True)
    return (f"{header}\n" if header else "") + csv_text(rows)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("", "id code handle time link label text"),
        ("utterance,intent", "text label"),
        ("Review/Comment,Pos/Neg", "text label"),
        ("Äußerung,Absicht", "text label"),
        ("v1,v2", "label text"),
        ("0,1", "text label"),
        ("Timestamp,What did you think?,Would you come again?", "time text label"),
        ("Survey,,\nNr,Satz,Klasse", "id text label"),
        ("Exported,2020-05-01,\nid,review,stars", "id text label"),
        ("odd,message", "label text"),
        ("title,body,label", "shop text label"),
        ("tweet,content,label", "link text label"),
        ("text,comment,label,score", "text sparse label score"),
        ("text,sentiment,class", "text label empty"),
        ("userId,Phrase,label_id", "topic text label"),
    ],
)
def test_what_only_one_reading_fits_is_read(write, run, header, columns):
    path = write(table(header, columns), "a.csv")
    assert read_labelled(path) == (TEXTS, LABELS)
    assert run(f"tokenize --tokenizer whitespace {path}").splitlines() == TEXTS


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("user,评论,label", "shop chinese label", "'user' or '评论'; pass `text_column`"),
        ("user,said,label", "shop topic label", "'user' or 'said'"),
        ("user,said,label", "shop sparse label", "'user' or 'said'"),
        ("tweet,full_text,label", "shop text label", "'tweet' or 'full_text'"),
        ("post,comment,label", "text sparse label", "'comment' or 'post'"),
        ("text,category,target", "text topic label", "'category' or 'target'; pass `label_column`"),
        ("text,area,mood", "text topic label", "'area' or 'mood'"),
        ("id,text", "id text", "has no labels"),
        ("", "code text", "has no labels"),
        ("user,text", "handle text", "has no labels"),
        ("date,text", "time text", "has no labels"),
        ("text,label", "text score", "24 different numbers.*`score_column='label'`"),
        ("text,quality", "text score", "`score_column`"),
    ],
)
def test_columns_that_cannot_be_told_are_listed(write, header, columns, message):
    with pytest.raises(ValueError, match=message):
        read_labelled(write(table(header, columns), "a.csv"))


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("What did you think,Mood", "text label"),
        ("What did you think,Mood", "text empty"),
        ("What did you think,How many stars would you give", "text score"),
        ("text,pos", "text label"),
        ("Feedback", "text"),
        ("Our survey\ntext", "text"),
    ],
)
def test_a_row_that_could_be_a_header_gets_no_answer(write, run, header, columns):
    command = f"tokenize --tokenizer whitespace {write(table(header, columns), 'a.csv')}"
    assert "pass --header or --no-header" in run(command, 1)
    assert run(f"{command} --header").splitlines() == TEXTS


def test_rows_above_a_header_are_not_lost_in_silence(write):
    path = write(table("", "text label").replace("neg\r\n", "neg\r\ntext,label\r\n", 1), "a.csv")
    with pytest.raises(ValueError, match="line 1: this could be data"):
        read_labelled(path)
    with pytest.warns(UserWarning, match="skipped 1 header row, from line 3"):
        assert read_labelled(path, header=False) == (TEXTS, LABELS)


def test_a_nested_text_competes_with_the_other_fields(write):
    records = [{"post": {"said": t}, "mood": y} for t, y in zip(TEXTS, LABELS, strict=True)]
    assert read_labelled(write(json.dumps(records), "a.json")) == (TEXTS, LABELS)
    records = [record | {"by": f"Shop No {n}"} for n, record in enumerate(records)]
    with pytest.raises(ValueError, match=r"'by' or 'post\.said'"):
        read_labelled(write(json.dumps(records), "a.json"))


def labelled(write, labels, name="a.csv"):
    return write(csv_text([("text", "label"), *zip(TEXTS, labels, strict=False)]), name)


def test_two_common_spellings_are_merged_only_on_request_or_between_files(write):
    path = labelled(write, labels := ["MB", "Mb"] * 12)
    with pytest.raises(ValueError, match=r"'MB' and 'Mb'.*=True` if .*`merge_labels=False`"):
        read_labelled(path)
    assert read_labelled(path, merge_labels=False)[1] == labels
    with pytest.warns(UserWarning, match="merged"):
        assert read_labelled(path, merge_labels=True)[1] == ["MB"] * 24
    paths = [labelled(write, LABELS), labelled(write, map(str.upper, LABELS), "b.csv")]
    with pytest.warns(UserWarning, match="merged"):
        assert read_labelled(paths)[1] == LABELS * 2


@pytest.mark.parametrize("mark", ["NA", "NaN", "nan", "#N/A", "NULL", "?"])
def test_a_mark_for_no_value_is_no_class(write, mark):
    path = labelled(write, labels := [*LABELS[:22], mark, mark])
    with pytest.raises(ValueError, match=f"line 24: the label is '{re.escape(mark)}'.*skip_bad"):
        read_labelled(path)
    with pytest.warns(UserWarning, match="skipped 2 bad rows"):
        assert read_labelled(path, skip_bad_rows=True) == (TEXTS[:22], LABELS[:22])
    assert read_labelled(path, merge_labels=False)[1] == labels


def test_a_code_among_codes_is_a_class(write):
    assert read_labelled(labelled(write, labels := ["EU", "NA", "AS"] * 8))[1] == labels


def test_labels_need_not_repeat_in_a_small_test_file(write, run, classifier, tmp_path):
    classifier.save(tmp_path / "model")
    labels = [*classifier.classes_, "other", "another", "a third"]
    path = write(csv_text([("text", "kind"), *zip(TEXTS, labels, strict=False)]), "a.csv")
    with pytest.raises(ValueError, match="has no labels"):
        read_labelled(path)
    assert "accuracy" in run(f"evaluate {tmp_path}/model {path}")


def test_a_file_is_read_once_however_it_is_named(write, tmp_path):
    path = labelled(write, LABELS)
    (tmp_path / "link.csv").symlink_to(path)
    assert read_labelled([path, tmp_path / "*.csv"]) == (TEXTS, LABELS)
    assert fs.Corpus.from_files([path, tmp_path / "*.csv"]).n_sentences == 24


def test_weka_quotes_with_apostrophes(write):
    rows = "text,class\n" + r"'it\'s good, 9\%',pos" + "\n" + r"'two\nlines',neg" + "\nfine,pos\n"
    texts = ["it's good, 9%", "two\nlines", "fine"]
    assert read_labelled(write(rows, "a.csv")) == (texts, LABELS[:3])
    texts = ["'a whole quotation'", "no quotation", "'tis the season"]
    path = write(csv_text(zip(texts, LABELS, strict=False)), "a.csv")
    assert read_labelled(path) == (texts, LABELS[:3])


def test_weka_escapes_a_record_separator_and_marks_what_is_missing(write):
    path = write("text,class\n'a\\u001Eb c',pos\n?,pos\n'?', 'pos'\n'no idea',?\n", "a.csv")
    with pytest.warns(UserWarning, match="skipped 1 bad row, from line 5"):
        assert read_labelled(path, skip_bad_rows=True) == (["a\x1eb c", "", "?"], ["pos"] * 3)


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("", "en fr de it es"),
        ("", "4 2 5 1 3"),
        ("", "a b c d e f g h i j k l m n o p q r s t u a b"),
        ("lang\ttext\n", "en fr de it es"),
        ("output\tinput\n", "pos neg pos"),
        ("intent\tquestion\n", "book-flight get-weather book-flight"),
    ],
)
def test_a_few_typed_rows_are_read_though_their_labels_hardly_repeat(write, header, labels):
    labels = [label.replace("-", " ") for label in labels.split()]
    texts = [f"day {n}" for n in range(len(labels))]
    rows = "".join(f"{label}\t{text}\n" for label, text in zip(labels, texts, strict=True))
    assert read_labelled(write(header + rows, "train.tsv")) == (texts, labels)


@pytest.mark.parametrize(("header", "columns"), [("", "id text"), ("user,text", "handle text")])
def test_a_few_ids_are_no_labels(write, header, columns):
    with pytest.raises(ValueError, match="has no labels"):
        read_labelled(write("".join(table(header, columns).splitlines(True)[:4]), "a.csv"))


@pytest.mark.parametrize("units", ["#,string,category", "--,---,---", ",(free text),(pos/neg)"])
def test_a_row_that_describes_the_columns_is_no_class(write, units):
    path = write(table(f"id,text,label\n{units}", "id text label"), "a.csv")
    with pytest.warns(UserWarning, match="skipped 1 heading row, from line 2"):
        assert read_labelled(path) == (TEXTS, LABELS)


@pytest.mark.parametrize("total", ["Total,,24", "Total,,"])
def test_a_total_may_stand_in_another_column(write, total):
    path = write(table("id,text,label", "id text label") + total, "a.csv")
    with pytest.warns(UserWarning, match="skipped 1 summary row, from line 26"):
        assert read_labelled(path) == (TEXTS, LABELS)


def test_commas_in_some_typed_texts_make_no_columns(write, run):
    texts = ["Great product", "Well, I hate it", "ok", "Fine, thanks a lot"]
    path = write("\n".join(texts), "a.csv")
    assert run(f"tokenize --tokenizer whitespace {path}").splitlines() == texts


def test_a_header_in_another_language_over_three_rows_is_no_data(write):
    rows = "me gusta,pos\nno me gusta,neg\nmuy bien,pos\n"
    assert read_labelled(write(f"texto,etiqueta\n{rows}", "a.csv"))[1] == LABELS[:3]
    with pytest.raises(ValueError, match="could be a header"):
        read_labelled(write(f"oración,tono\n{rows}", "a.csv"))


def test_labels_of_two_words_in_three_rows(write):
    labels = ["book flight", "get weather", "book flight"]
    path = write(csv_text(zip(TEXTS, labels, strict=False)), "a.csv")
    assert read_labelled(path) == (TEXTS[:3], labels)


def test_columns_of_ticks_are_rivals_of_a_column_of_flags(write):
    rows = [(f"text number {n}", n % 2, "1" * (n % 3 == 0), "1" * (n % 5 == 0)) for n in range(30)]
    path = write("text,joy,fear,anger\n" + csv_text(rows), "a.csv")
    with pytest.raises(ValueError, match="`label_columns` if each of"):
        read_labelled(path)
    assert read_labelled(path, multi_label=True)[1][:4] == [
        ["fear", "anger"],
        ["joy"],
        [],
        ["joy", "fear"],
    ]
