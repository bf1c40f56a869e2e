"""`annotate`: every record as it was, with a field for each model."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from fasttext_twin import Twin
from toy import sentiment

import fastsub as fs
from fastsub.inference.head import Head
from fastsub.targets.label_lists import LabelLists

TEXTS = sentiment(1500, seed=2)[0]
GOOD = "positive1 positive2"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, classifier):
    monkeypatch.chdir(tmp_path)
    classifier.save("a:model")


@pytest.fixture(scope="module")
def models(classifier, regressor):
    plain, head = classifier.predictor_, Head(LabelLists(np.array([3, 5, 7]), np.full(3, 0.5)))
    tags = fs.Predictor._from_parts(plain.tokenizer, plain._table, head)
    return {"mood": classifier, "stars": regressor, "p": "a:model:neutral", "tags": tags}


@pytest.fixture(scope="module")
def expected(models):
    mood, stars, _, tags = models.values()
    answers = zip(
        mood.predict(TEXTS).tolist(),
        mood.predict_proba(TEXTS).tolist(),
        stars.predict(TEXTS).tolist(),
        tags.predict(TEXTS),
        tags.predict_proba(TEXTS),
        strict=True,
    )
    return [
        {
            "mood": {"label": label, "probability": max(row)},
            "stars": pytest.approx(score, 1e-5),
            "p": row[1],
            "tags": {"label": labels, "probability": each[each >= 0.5].tolist()},
        }
        for label, row, score, labels, each in answers
    ]


@pytest.mark.parametrize("name", ["in.jsonl", "in.json", "in.parquet"])
def test_each_model_adds_its_answer(models, expected, write, name):
    records = [{"n": n, "text": text} for n, text in enumerate(TEXTS)]
    write("\n".join(map(json.dumps, records)), "in.jsonl")
    write(json.dumps(records, indent=1), "in.json")
    if name == "in.parquet":
        pq = pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")
        pq.write_table(pytest.importorskip("pyarrow").Table.from_pylist(records), name)
    assert fs.annotate_files(models, name, "out/") == {"records": 1500, "files": 1, "skipped": 0}
    output = Path("out", name)
    found = {
        "in.jsonl": lambda: list(map(json.loads, output.read_text().splitlines())),
        "in.json": lambda: json.loads(output.read_text()),
        "in.parquet": lambda: pq.read_table(output).to_pylist(),
    }[name]()
    assert found == [record | new for record, new in zip(records, expected, strict=True)]
    assert fs.annotate_files(models, name, "out/")["skipped"] == 1
    assert fs.annotate_files(models | {"p": "a:model:positive"}, name, "out/")["skipped"] == 0


def test_in_a_table_the_fields_are_columns(models, expected, write):
    write("n;text\n" + "".join(f"{n};{text}\n" for n, text in enumerate(TEXTS)), "in.csv")
    fs.annotate_files(models, "in.csv", "out.csv")
    header, *rows = csv.reader(io.StringIO(Path("out.csv").read_text()), delimiter=";")
    assert header[2:] == [
        "mood.label",
        "mood.probability",
        "stars",
        "p",
        "tags.label",
        "tags.probability",
    ]
    assert [
        {
            "mood": {"label": label, "probability": float(probability)},
            "stars": float(stars),
            "p": float(p),
            "tags": {"label": json.loads(f"[{tags}]"), "probability": json.loads(each)},
        }
        for _, _, label, probability, stars, p, tags, each in rows
    ] == expected


# A file, in which <...> is added, and P stands for the probability.
FILES = {
    "a.jsonl": '\ufeff { "n":1.0e0,"text":"\\u0070ositive1 positive2"<, "p": P> } \r\n'
    + '{"n": NaN, "text": "GOOD", "é": 1234567890123456789012<, "p": P>}\n'
    + '{"text":"GOOD","o":{"p":"}"}<, "p": P>\t}\r\n' * 1100
    + '{"text": "GOOD"<, "p": P>}',
    "a.csv": 'sep=;\r\nExport\r\nid;text;"no\nte"<;p>\r\n1;"GOOD";"a\r\n""b"""<;P>\r\n'
    "2;GOOD<;;P>\r\n3;GOOD;x<;P>;;\r\n4;GOOD;=1<;P>",
    "a spare column.csv": "id,text,<,p>\n1,GOOD,<,P>\n2,GOOD,<,P>\n",
    "from R.tsv": '"text"\t"n"<\tp>\n1\tGOOD\t5<\tP>\n2\tGOOD\t6<\tP>\n',
    "header only.csv": "id,text<,p>\n",
    "no header.tsv": "1\tGOOD<\tP>\n2\tGOOD<\tP>\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_every_other_byte_is_unchanged(classifier, write, name, encoding):
    probability = repr(classifier.predict_proba([GOOD])[0, 2].item())
    parts = FILES[name].replace("GOOD", GOOD).replace(">", "<").split("<")
    write("".join(parts[::2]).encode(encoding), name)
    parts[1::2] = [part.replace("P", probability) for part in parts[1::2]]
    fs.annotate_files({"p": (classifier, "positive")}, name, "out", encoding=encoding)
    assert Path("out").read_bytes().decode(encoding) == "".join(parts)


LINE = f'{{"text": "{GOOD}"}}\n'


@pytest.mark.parametrize(
    ("name", "content", "model", "problem"),
    [
        (
            "a.jsonl",
            LINE * 2000 + '{"text": "a", "\\u0070": 1}\n',
            "p=a:model",
            "2001: already has",
        ),
        ("a.csv", "text,p.label\na b,c\n", "p=a:model", "already has 'p.label'"),
        ("a.jsonl", LINE * 2000 + '{"text": null}\n', "p=a:model", "2001: its 'text' is missing"),
        ("a.txt", GOOD, "p=a:model", "no fields to add to"),
        ("a.json", f'["{GOOD}"]', "p=a:model", "need JSON objects"),
        ("a.jsonl", LINE, "p=a:model:spam", "'negative', 'neutral', 'positive'"),
        ("a.jsonl", LINE, "a:model", "NAME=MODEL"),
        ("a.jsonl", LINE, "p=a:model --model p=a:model", "two models are named"),
        ("a.jsonl", LINE, "p=a:model -o a:model", "is an input"),
        ("a.jsonl", LINE, "p=lost:x", "No such file"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_leaves_no_output(run, write, name, content, model, problem):
    write(content, name)
    assert problem in run(f"annotate {name} -o out --model {model}", 1)
    assert not Path("out").exists()


def test_a_model_of_fasttexts_reads_the_same_pass_by_its_own_rules(classifier, write):
    theirs = fs.load(write(bytes(Twin()), "lid.bin"))
    texts = [f"{word}, {GOOD}" for word in theirs._vocabulary] * 300
    write("".join(json.dumps({"text": text}) + "\n" for text in texts), "in.jsonl")
    models = {"a": "a:model:positive", "b": f"lid.bin:__label__{theirs.classes_[1]}"}
    fs.annotate_files(models, "in.jsonl", "out.jsonl")
    records = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert [record["a"] for record in records] == classifier.predict_proba(texts)[:, 2].tolist()
    assert [record["b"] for record in records] == theirs.predict_proba(texts)[:, 1].tolist()


def test_the_command_takes_several_models(run, write):
    printed = run(f"annotate {write(LINE)} --model a=a:model --model b=a:model:positive")
    record = json.loads(printed)
    assert record == {
        "text": GOOD,
        "a": {"label": "positive", "probability": record["b"]},
        "b": record["b"],
    }


@pytest.mark.parametrize(
    ("name", "text"), [("a.jsonl", ""), ("a.jsonl", "\n"), ("a.json", ""), ("a", "\ufeff")]
)
def test_a_shard_of_which_nothing_was_kept_is_annotated(models, write, name, text):
    assert fs.annotate_files(models, write(text, name), "out/")["records"] == 0
    assert Path("out", name).read_text() == ""


@pytest.mark.parametrize("cell", ['"good, ""very"" good"', 'good, "very" good'])
def test_a_csv_file_of_one_column_gains_commas(models, write, cell):
    fs.annotate_files(models, write(f"text\r\n{cell}\r\nbad day\r\n", "in.csv"), "out.csv")
    rows = list(csv.DictReader(io.StringIO(Path("out.csv").read_text())))
    assert [row["text"] for row in rows] == ['good, "very" good', "bad day"]
    assert all(float(row["p"]) > 0 for row in rows)
    fs.annotate_files({"p": models["p"]}, write("good day\n", "in.csv"), "out.csv", header=False)
    assert Path("out.csv").read_text().startswith("good day,0.")


def test_two_models_cannot_write_one_column(classifier, regressor, write):
    with pytest.raises(ValueError, match=r"two models would write 'a\.label'"):
        fs.annotate_files({"a": classifier, "a.label": regressor}, write("text", "in.csv"), "out/")
