"""`train` and `evaluate`, on files of scores, votes and probabilities."""

import json
from pathlib import Path

import pytest
from toy import KINDS, sentiment, topics
from writers import csv_text

import fastsub as fs
from fastsub.io import read_labelled

TEXTS, LABELS = sentiment(120)
SCORES = [sorted(KINDS).index(label) + n / 400 for n, label in enumerate(LABELS)]
CLASSES = ",".join(sorted(KINDS))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    rows = [(f"a{n % 30}", *row) for n, row in enumerate(zip(TEXTS, SCORES, strict=True))]
    write(csv_text([("by", "text", "edu"), *rows[:90]]), "train.csv")
    write(csv_text([("by", "text", "edu"), *rows[90:]]), "test.csv")


def votes_file(texts, labels, yes, no):
    rows = (
        (t, *(yes if k in y else no for k in sorted(KINDS)))
        for t, y in zip(texts, labels, strict=True)
    )
    return csv_text([("text", *sorted(KINDS)), *rows])


def is_saved_as(model):
    model.save("expected")
    return Path("m").read_bytes() == Path("expected").read_bytes()


@pytest.mark.parametrize("flags", ["--validation test.csv", "--vectors vectors --compress"])
def test_a_score_column_trains_what_python_does(run, vectors, flags):
    vectors.save("vectors")
    command = "train train.csv --score-column edu --group-column by -o m --seed 0 --json"
    facts = json.loads(run(f"{command} {flags}"))
    model = fs.TextRegressor(vectors if "vectors" in flags else None, random_state=0)
    validation = (TEXTS[90:], SCORES[90:]) if "validation" in flags else None
    model.fit(TEXTS[:90], SCORES[:90], None, validation, groups=[f"a{n % 30}" for n in range(90)])
    assert is_saved_as(model.predictor_.compress() if "compress" in flags else model)
    assert (facts["texts"], facts["validation_score"]) == (90, model.validation_score_)
    assert "classes" not in facts


def test_a_regressor_is_judged_by_folds_and_on_a_file(run, write):
    command = "train train.csv --score-column edu --folds 3 -o m --seed 0 --report a.html --json"
    assert json.loads(run(command))["pearson"] > 0.7
    assert "pearson" in Path("a.html").read_text().lower()
    facts = json.loads(run("evaluate m test.csv --json"))
    assert facts["pearson"] > 0.7
    write(
        csv_text([("likes", "text", "edu"), *zip(range(30), TEXTS[90:], SCORES[90:], strict=True)]),
        "two.csv",
    )
    assert "['likes', 'edu'] could hold the scores; pass --score-column" in run(
        "evaluate m two.csv", status=1
    )
    assert json.loads(run("evaluate m two.csv --score-column edu --json")) == facts
    assert "takes no --label-column" in run("evaluate m two.csv --label-column edu", status=1)


def test_votes_train_what_python_does_beside_validation_texts_that_all_agree_on(run, write):
    write(votes_file(TEXTS[:90], LABELS[:90], 3, 1), "train.csv")
    write(votes_file(TEXTS[90:], LABELS[90:], 1, 0), "test.csv")
    run(f"train train.csv --label-columns {CLASSES} --validation test.csv -o m --seed 0")
    votes = [{k: 3 if k == label else 1 for k in sorted(KINDS)} for label in LABELS[:90]]
    model = fs.TextClassifier(random_state=0)
    assert is_saved_as(model.fit(TEXTS[:90], votes, validation=(TEXTS[90:], LABELS[90:])))
    assert (
        json.loads(run(f"evaluate m train.csv --label-columns {CLASSES} --json"))["accuracy"] > 0.9
    )
    assert "is a classifier" in run("evaluate m test.csv --score-column 1", status=1)


def test_independent_probabilities(run, write):
    write(votes_file(*topics(200), 0.9, 0), "train.csv")
    command = f"train train.csv --label-columns {CLASSES} -o m --seed 0"
    assert "pass --multi-label" in run(command, status=1)
    run(f"{command} --multi-label")
    data = read_labelled("train.csv", label_columns=sorted(KINDS), multi_label=True)
    assert is_saved_as(fs.TextClassifier(multi_label=True, random_state=0).fit(*data))
    assert (
        json.loads(run(f"evaluate m train.csv --label-columns {CLASSES} --json"))["micro_f1"] > 0.9
    )


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "parquet"])
def test_predicted_probabilities_are_soft_labels(run, classifier, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow", reason="needs the parquet extra")
    classifier.save("m")
    run(f"predict m test.csv --proba --keep-columns -o out.{suffix}")
    options = (
        {"label_columns": sorted(KINDS)} if "sv" in suffix else {"label_column": "probabilities"}
    )
    texts, labels = read_labelled(f"out.{suffix}", **options)
    assert texts == TEXTS[90:]
    for label, row in zip(labels, classifier.predict_proba(texts), strict=True):
        assert label == pytest.approx(dict(zip(classifier.classes_, row, strict=True)), abs=1e-4)


def test_fractions_are_classes_only_if_they_are_few_or_are_named(run, write):
    def sections(n_classes):
        rows = ((f"word{n % n_classes} x{n}", f"1.{1 + n % n_classes}") for n in range(210))
        return write(csv_text([("text", "label"), *rows]), "a.csv")

    run(f"train {sections(20)} -o m")
    advice = (
        "--score-column label to learn them as scores or, if they are classes, pass --label-column"
    )
    assert advice in run(f"train {sections(21)} -o m", status=1)
    run("train a.csv -o m --label-column label")
    run(f"train {sections(60)} -o m --label-column label")  # as codes with a long tail are


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("halves.jsonl", "pass --score-column label"),
        ("halves.jsonl --score-column n", "every score in the column 'n' is 3,"),
        ("train.csv --score-column by", "train.csv, line 2: the score in the column 'by' is 'a0'"),
        (
            "train.csv --score-column edu --class-weight none",
            "regressor, which takes no --class-weight",
        ),
        ("train.csv --score-column edu --nlse --epochs 2", "takes no --nlse or --epochs"),
        ("train.csv --score-column edu --multi-label", "takes no"),
        ("train.csv --multi-label --log-linear", "take no --multi-label"),
    ],
)
def test_errors_name_their_cause_and_write_nothing(run, write, command, message):
    write("".join(f'{{"text": "a b", "n": 3, "label": {y}}}\n' for y in (1, 1.5)), "halves.jsonl")
    assert message in run(f"train {command} -o m", status=1)
    assert not Path("m").exists()
