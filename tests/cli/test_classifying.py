"""`train`, `evaluate`, `explain` and `predict`, from a labelled file alone."""

import json
from pathlib import Path

import pytest
from scipy.special import softmax
from toy import KINDS, sentiment, topics

import fastsub as fs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, write, vectors):
    monkeypatch.chdir(tmp_path)
    texts, labels = sentiment(150)
    write("".join(map("{}\t{}\n".format, labels, texts)), "train.tsv")
    labels[::3] = labels[1::3]
    write("".join(map("{}\t{}\n".format, labels, texts)), "test.tsv")
    vectors.save("vectors")


@pytest.mark.parametrize(
    ("flags", "params"),
    [
        ("", {}),
        ("--vectors vectors", {}),
        (
            "--class-weight none --validation-fraction 0.3",
            {"class_weight": None, "validation_fraction": 0.3},
        ),
        ("--no-lowercase", {"tokenizer": fs.TweetTokenizer(lowercase=False)}),
    ],
)
def test_train_gives_what_python_gives(run, vectors, flags, params):
    facts = json.loads(run(f"train train.tsv -o m --seed 0 --validation test.tsv --json {flags}"))
    model = fs.TextClassifier(vectors if "vectors" in flags else None, random_state=0, **params)
    model.fit(*sentiment(150), validation=fs.io.read_labelled("test.tsv")).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()
    assert (facts["texts"], facts["loss"]) == (150, model.validation_loss_)
    assert facts.get("coverage", 0) == model.coverage_


@pytest.mark.parametrize("flag", ["", "--pooling mean", "--calibrate", "--negators english"])
def test_nlse_takes_the_flags_of_the_papers_models(run, vectors, flag):
    run(f"train train.tsv --vectors vectors -o m --seed 0 --nlse {flag}")
    fs.NLSEClassifier(vectors, random_state=0).fit(*sentiment(150)).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()


def test_evaluate_prints_the_report_and_writes_its_page(run):
    run("train train.tsv -o m --seed 0")
    report = fs.evaluation.classifier_report(fs.load("m"), *fs.io.read_labelled("test.tsv"))
    scores, classes, confusions, thresholds = (
        [line.split() for line in part.splitlines()]
        for part in run("evaluate m test.tsv --report page.html").split("\n\n")
    )
    assert [name for name, *_ in scores[:4]] == ["texts", "accuracy", "macro_f1", "semeval_f1"]
    assert classes[0] == ["label", "precision", "recall", "f1", "support"]
    assert list(map(float, classes[1][1:])) == pytest.approx(
        [*report.classes[0].values()][1:], abs=1e-3
    )
    assert confusions[1] == list(map(str, report.confusions[0].values()))
    assert thresholds[0] == ["threshold", "answered", "accuracy"]
    assert (float(scores[1][3]), float(scores[1][5][:-1])) == pytest.approx(
        report.intervals["accuracy"], abs=0.006
    )
    report.save_html("expected.html", heading="m on test.tsv")
    assert Path("page.html").read_bytes() == Path("expected.html").read_bytes()
    facts = json.loads(run("evaluate m test.tsv --json"))
    assert facts.pop("intervals") == {name: list(ends) for name, ends in report.intervals.items()}
    assert facts.pop("thresholds") == report.thresholds
    assert facts == report.scores | {"by_class": report.classes, "confusions": report.confusions}


def test_folds_need_no_test_file(run):
    data, model = fs.io.read_labelled("test.tsv"), fs.TextClassifier(random_state=0)
    expected = fs.evaluation.cross_validate(model, *data, 3, random_state=0)
    assert run("train test.tsv --folds 3 --seed 0 --report page.html") == f"{expected}\n"
    for words in ("Confusion matrix", "TextClassifier on test.tsv", "3-fold cross-validation"):
        assert words in Path("page.html").read_text()
    facts = json.loads(run("train test.tsv --folds 3 --seed 0 -o m --json"))
    assert (facts["output"], facts["accuracy"]) == ("m", expected.scores["accuracy"])
    model.fit(*data).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()


def test_a_group_stays_in_one_fold(run, write, rng):
    """Each author has a label by chance, and signs every text."""
    labels = rng.integers(2, size=60)
    rows = (f"a{i % 60},text {i} by name{i % 60}x,{labels[i % 60]}\n" for i in range(600))
    write("author,text,label\n" + "".join(rows), "authors.csv")
    command = "train authors.csv --folds 5 --seed 0 -o m --json"
    assert json.loads(run(command))["accuracy"] > 0.9
    facts = json.loads(run(f"{command} --group-column author"))
    assert facts["accuracy"] < 0.7
    assert facts["validation_score"] < 0.7
    assert "that --label-column would be" in run(f"{command} --group-column label", status=1)


def test_evaluate_counts_labels_that_the_model_lacks(run, write):
    run("train train.tsv -o m --seed 0")
    write("positive\tpositive1 filler1\n" * 3 + "angry\tnegative1 filler1\n", "new.tsv")
    facts = json.loads(run("evaluate m new.tsv --json --report page.html"))
    assert (facts["accuracy"], facts["unknown_labels"]) == (0.75, 1)
    assert facts["confusions"] == [{"true": "angry", "predicted": "negative", "count": 1}]
    write("angry\tnegative1 filler1\nglad\tpositive1 filler1\n", "new.tsv")
    assert "no label is a class" in run("evaluate m new.tsv", status=1)


def test_explain(run, write):
    run("train train.tsv -o m --seed 0")
    header, first, second, *rest = run("explain m --text '= negative1'").splitlines()
    assert header.split("\t")[:2] == ["(token)", "negative"]
    assert (first[:3], second[:10]) == ("'=\t", "negative1\t")
    assert float(second.split("\t")[1]) == pytest.approx(
        fs.load("m").explain("= negative1")[1][1]["negative"], abs=1e-3
    )
    assert rest[-2:] == ["(chosen)\tyes\tno\tno", ""]

    write("positive1 filler2\n\n", "new.txt")
    full, empty = map(json.loads, run("explain m new.txt --json").splitlines())
    logits = [
        value + sum(own[k] for _, own in full["tokens"]) for k, value in full["intercept"].items()
    ]
    assert softmax(logits) == pytest.approx([*full["probabilities"].values()])
    assert (full["label"], empty["tokens"]) == ("positive", [])


@pytest.mark.parametrize("flags", ["--label-separator ';'", "--label-columns negative,2,positive"])
def test_lists_of_labels_from_file_to_predictions(run, write, flags):
    rows = (
        ",".join([text, *(str(int(k in own)) for k in sorted(KINDS)), ";".join(own)])
        for text, own in zip(*topics(300), strict=True)
    )
    write("\n".join(["text,negative,neutral,positive,labels", *rows]), "topics.csv")
    run(f"train topics.csv -o m --seed 0 {flags}")
    assert json.loads(run(f"evaluate m topics.csv --json {flags}"))["micro_f1"] == 1
    assert len(json.loads(run("info m --json"))["thresholds"]) == 3
    write("filler1 positive1 filler2 negative1 filler3\nfiller1 filler2 filler3\n", "new.txt")
    assert run("predict m new.txt") == 'negative,positive\n""\n'
    assert run("predict m new.txt --json") == '{"label": ["negative", "positive"]}\n{"label": []}\n'


@pytest.mark.parametrize(
    ("labels", "cell"), [(["=a", "b"], "'=a,b"), (["a,b", "c"], '"[""a,b"", ""c""]"')]
)
def test_a_cell_of_several_labels_stays_text_and_can_be_split(run, write, labels, cell):
    fs.TextClassifier(random_state=0).fit(["yes", "no"] * 20, [labels, []] * 20).save("m")
    assert run(f"predict m {write('yes')}") == f"{cell}\n"


def test_predict_follows_the_class_weights(run, write):
    model = fs.TextClassifier(class_weight={"b": 9}, random_state=0)
    model.fit([f"x {i // 4}" for i in range(200)], ["a", "a", "a", "b"] * 50).save("m")
    label, of_a, _ = run(f"predict m {write('x')} --proba").splitlines()[1].split("\t")
    assert (label, float(of_a)) == ("b", pytest.approx(0.75, abs=0.02))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train train.tsv", "-o"),
        ("train train.tsv -o m --nlse", "need --vectors"),
        ("train train.tsv --vectors vectors -o m --epochs 3", "takes no --epochs"),
        ("train train.tsv --vectors vectors -o m --device cpu", "takes no --device"),
        ("train train.tsv --vectors vectors -o m --no-rescale", "takes no --rescale"),
        ("train train.tsv -o m --report page.html", "needs --folds"),
        ("train train.tsv --folds 1", "folds must be"),
        ("train train.tsv --folds 2 --validation test.tsv", "takes no --validation"),
        ("train train.tsv --folds 2 --report train.tsv", "is an input"),
        ("train train.tsv --folds 2 --report m -o m", "different files"),
        ("train train.tsv --vectors vectors -o m --nlse --log-linear", "takes no --nlse"),
        ("evaluate vectors --similarity test.tsv --report page.html", "for classifiers"),
        ("evaluate vectors test.tsv --report test.tsv", "is an input"),
        ("evaluate vectors test.tsv --report missing/page.html", "folder is missing"),
        ("explain vectors test.tsv --text a", "not both"),
    ],
)
def test_errors_name_their_cause_and_write_nothing(run, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(command, status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
