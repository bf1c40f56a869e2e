"""Commands lose no input, keep cells as text, and speak of flags."""

import csv
import io
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from toy import COMMAND, python_command, sentiment
from writers import csv_text

import fastsub as fs
from fastsub.cli import build_parser, main
from fastsub.cli.texts import batches
from fastsub.jobs import answer_writers, predicting

pytestmark = pytest.mark.filterwarnings("default")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier, write):
    monkeypatch.chdir(tmp_path)
    classifier.save("model")
    write("positive1 positive2\n" * 9, "a.txt")


@pytest.mark.process
@pytest.mark.parametrize(
    "command",
    [
        "predict model -o a.txt < a.txt",
        "predict model /dev/stdin -o link < a.txt",
        "predict model a.txt >> a.txt",
        "predict model 'a.*' -o /dev/stdout >> a.txt",
        "tokenize < a.txt >> link",
        "corpus - -o a.txt < a.txt",
        "embed a.txt -o v --checkpoint link",
        "train model a.txt -o link",
    ],
)
def test_an_output_that_is_an_input_is_refused(command):
    os.link("a.txt", "link")
    line = f"{shlex.join(python_command(COMMAND))} {command}"
    ended = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, "is an input" in ended.stderr) == (1, True)
    assert Path("a.txt").read_text() == "positive1 positive2\n" * 9


def test_train_takes_several_files_and_globs(run, write):
    texts, labels = sentiment(90)
    rows = list(zip(texts, labels, strict=True))
    write(csv_text([("text", "label"), *rows[:30]]), "1.csv")
    write(csv_text([("label", "text"), *(row[::-1] for row in rows[30:60])]), "2.csv")
    write(csv_text(rows[60:], delimiter="~"), "last")
    assert "--separator" in run("train '?.csv' last -o m", 1)
    write(csv_text(rows[60:], delimiter="\t"), "last")
    run("train '?.csv' -o m --seed 0 last")
    fs.TextClassifier(random_state=0).fit(texts, labels).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("train t.csv -o m", "pass --label-column"),
        ("evaluate model t.csv --label-column mood", "--label-column mood is not among"),
        ("predict model t.csv --text-column 9", "--text-column 9 is not among"),
        ("corpus t.csv -o c --text-field body", "--text-field body is not among"),
        ("train t.csv -o m --label-column c", "--skip-bad-rows skips"),
    ],
)
def test_a_refusal_names_the_flag_and_lists_the_columns(run, write, command, flag):
    write("text,a,b,c\n" + "one two,x,p,\nthree four,y,q,z\n" * 3, "t.csv")
    printed = run(command, 1)
    assert flag in printed
    assert printed.endswith("Its columns: 'text', 'a', 'b', 'c'\n")
    assert "_" not in printed


def test_notes_and_warnings_name_flags_that_settle_them(write, capsys):
    write("1;US;one two\n2;us;three four\n" * 3, "t")
    assert main(["train", "t", "-o", "m", "--label-column", "0"]) == 0
    assert "note: t: guessed --separator ';', --text-column 2\n" in capsys.readouterr().err
    assert main(["train", "t", "-o", "m", "--label-column", "1", "-q"]) == 1
    printed = capsys.readouterr().err
    assert (
        "--merge-labels if they are one class, or --no-merge-labels" in printed,
        "note:" in printed,
    ) == (True, False)
    assert main(["train", "t", "-o", "m", "--label-column", "1", "--no-merge-labels"]) == 0
    assert fs.load("m").classes_.tolist() == ["US", "us"]
    write('{"text": "a"}\n', "j")
    assert main(["predict", "model", "j"]) == 0
    assert "guessed --input-format jsonl" in capsys.readouterr().err


def test_options_of_the_input(run, write):
    write("1~negative1 negative2\n2~a~b\n3~positive1 positive2\n", "t.csv")
    options = "--input-format csv --separator '~' --output-format csv"
    assert "line 2: 3 columns" in run(f"predict model t.csv {options}", 1)
    assert run(f"predict model t.csv {options} --skip-bad-rows") == "negative\npositive\n"
    write("__label__a __label__b good day\n", "f")
    assert run("tokenize f") == "good day\n"
    assert run("tokenize f --input-format lines --tokenizer whitespace").startswith("__label__a")


def test_verbatim_output_has_the_texts_unchanged(run, write):
    write("@ann positive1\n", "t.txt")
    assert run("predict model t.txt --keep-columns").startswith("'@ann positive1\t")
    assert run("predict model t.txt --keep-columns --verbatim").startswith("@ann positive1\t")


@pytest.mark.parametrize(
    ("form", "cell"), [("csv", "a;=1+1"), ("csv", "a\t@b"), ("tsv", "a;=1+1"), ("tsv", "a, -1")]
)
def test_a_cell_that_another_separator_would_make_a_formula_is_quoted(run, write, form, cell):
    printed = run(f"predict model {write(cell)} --lines --keep-columns --output-format {form}")
    assert printed.startswith(f'"{cell}"')


def test_a_quote_from_the_tagger_swallows_no_row(run, vectors, write):
    fs.WindowTagger(vectors, epochs=1, random_state=0).fit(
        [["filler1", "filler2"]], [["A", "B"]]
    ).save("t")
    printed = run(f"""tag t {write('say " hi @you')}""")
    rows = list(csv.reader(io.StringIO(printed), delimiter="\t"))
    assert [row[0] for row in rows if row] == ["say", '"', "hi", "'@you"]
    assert run("tag t file.txt --verbatim").split()[::2] == ["say", '"', "hi", "@you"]


@pytest.mark.parametrize("name", ["t.txt", "t.csv", "t.jsonl"])
def test_batches_of_long_documents_are_bounded_in_size(write, name):
    line = {"t.jsonl": '{{"text": "{}"}}\n'}.get(name, "{}\n").format("word " * 200_000)
    write(line * 20, name)
    sizes = [len(batch.texts) for batch in batches(build_parser().parse_args(["tokenize", name]))]
    assert sizes == [5] * 4


def test_probabilities_of_many_classes_are_formatted_a_few_rows_at_a_time(run, write, monkeypatch):
    monkeypatch.setattr(predicting, "_CHARACTERS_AT_ONCE", 300)
    sizes, original = [], answer_writers.join
    monkeypatch.setattr(answer_writers, "join", lambda x, n: sizes.append(n) or original(x, n))
    assert len(run("predict model a.txt --proba --threads 1").splitlines()) == 10
    assert sizes == [4, 4, 1]


@pytest.mark.process
def test_a_corpus_can_be_written_to_a_pipe(run):
    piped = subprocess.check_output(python_command(COMMAND, "corpus", "a.txt", "-o", "/dev/stdout"))
    run("corpus a.txt -o corpus")
    assert piped == Path("corpus").read_bytes()
