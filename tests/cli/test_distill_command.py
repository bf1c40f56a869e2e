import json
import re

import pytest
from encoders import phrases, save_encoder
from fasttext_twin import Twin
from toy import sentiment

import fastsub as fs
from fastsub.cli import main

TEXTS, LABELS = sentiment(200)
FEW, FEW_LABELS = sentiment(60, seed=1)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, write, classifier):
    monkeypatch.chdir(tmp_path)
    write("".join(json.dumps({"id": 1, "body": text}) + "\n" for text in TEXTS), "texts.jsonl")
    write("text,label\n" + "".join(map("{},{}\n".format, FEW, FEW_LABELS)), "few.csv")
    classifier.save("teacher.safetensors")


def test_a_saved_model_teaches_as_it_does_in_python(run, tmp_path, classifier, vectors, write):
    vectors.save("vectors")
    line = "texts.jsonl -o found --vectors vectors --class-weight f1 --seed 0 --json"
    facts = json.loads(run(f"distill teacher.safetensors {line}"))
    expected = fs.distill(classifier, TEXTS, vectors=vectors, class_weight="f1", random_state=0)
    expected.save("expected")
    assert (tmp_path / "found").read_bytes() == (tmp_path / "expected").read_bytes()
    assert facts == {
        "output": "found",
        "texts": 200,
        "classes": 3,
        "agreement": expected.agreement_,
    }
    run(f"distill {write(bytes(Twin()), 'model.bin')} texts.jsonl -o found")
    assert fs.load("found").classes_.tolist() == sorted(fs.load("model.bin").classes_)


def test_labels_or_scores_alone_teach(run, write):
    run("distill none texts.jsonl --labelled few.csv -o classes --seed 0")
    assert fs.load("classes").classes_.tolist() == sorted(set(LABELS))
    write("text,stars\n" + "".join(map("{},{}.5\n".format, FEW, map(len, FEW_LABELS))), "few.csv")
    run("distill none texts.jsonl --labelled few.csv --score-column stars -o scores --seed 0")
    assert fs.load("scores").predict(["negative1"])[0] == pytest.approx(8.5, abs=0.4)
    rows = ({"body": x, "label": float(len(y))} for x, y in zip(FEW, FEW_LABELS, strict=True))
    write("\n".join(map(json.dumps, rows)), "few.jsonl")
    run("distill None texts.jsonl --labelled few.jsonl --text-column body -o whole")
    assert fs.load("whole").classes_.tolist() == [7, 8]
    run(
        "distill none texts.jsonl --labelled few.jsonl --text-column body --score-column label -o r"
    )
    assert fs.load("r").predict(["negative1"])[0] == pytest.approx(8, abs=0.4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("none texts.jsonl -o model", "pass some texts as --labelled"),
        ("missing.safetensors texts.jsonl -o model", "missing.safetensors: No such file"),
        ("./missing texts.jsonl -o model", "./missing: No such file"),
        ("texts.jsonl few.csv -o model", "not a file that fastsub saved"),
        ("none texts.jsonl --labelled few.csv -o missing/model", "folder is missing"),
        ("none texts.jsonl --labelled few.csv -o few.csv", "is an input"),
        ("teacher.safetensors texts.jsonl -o teacher.safetensors", "is an input"),
        (". texts.jsonl -o teacher.safetensors", "is an input"),
        ("teacher.safetensors texts.jsonl -o model --cache model/answers", "apart from -o"),
        ("teacher.safetensors texts.jsonl -o /dev/null", "pass --cache"),
        ("teacher.safetensors texts.jsonl -o model --score-column x", "--score-column needs"),
        ("none texts.jsonl --labelled few.csv --text-column body -o model", "few.csv.*body"),
    ],
)
def test_bad_input(run, line, message):
    assert re.search(message, run(f"distill {line}", 1))


@pytest.mark.filterwarnings("default:.* texts were cut")
def test_a_transformers_answers_are_kept_beside_the_output(tmp_path, write, capsys):
    pytest.importorskip("sentence_transformers", reason="needs the transformers extra")
    texts = [*phrases(100), "good " * 20]

    def distill(n_texts, *options):
        write("\n".join(texts[-n_texts:]), "texts.txt")
        capsys.readouterr()
        assert main(["distill", "teacher", "texts.txt", "--seed", "0", *options]) == 0
        return capsys.readouterr().err

    save_encoder("teacher", architecture="BertForSequenceClassification")
    assert "warning: 1 of 60 texts were cut to the 16 pieces" in distill(60, "-o", "model")
    assert "| 60/101 " in distill(101, "-o", "model")
    assert "| 0/101 " not in distill(101, "-o", "other", "--cache", "model.answers")
    assert (tmp_path / "model").read_bytes() == (tmp_path / "other").read_bytes()
    save_encoder("teacher", architecture="BertForSequenceClassification", seed=1)
    assert "| 0/101 " in distill(101, "-o", "model")
