"""TextClassifier on twelve tasks beside TF-IDF and fastText, on multi-label data, and at scale.

`--rounds` is the number of seeds. The systems take turns, and all but fastText have one core.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from functools import partial

import numpy as np
import peers
import pytest
import tasks
from figures import reaches
from measure import seconds
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

import fastsub as fs

OURS = "no vectors", "vectors"
RECORDED_MEANS = {"no vectors": 65.6, "vectors": 66.9}  # of the twelve, in docs/benchmarks.md
TIMED = "SemEval", "emoji", "IMDB", "Banking"

SCALING = """
import json, sys, time
import fastsub as fs

path, n_texts, vectors = sys.argv[1], int(sys.argv[2]), sys.argv[3]
with open(path, encoding="utf-8", newline="\\n") as file:
    labels, texts = [], []
    for _, line in zip(range(n_texts), file):
        label, text = line.split("\\t", 1)
        labels.append(sys.intern(label)), texts.append(text)
model = fs.TextClassifier(fs.load(vectors) if vectors else None, random_state=0)
started = time.perf_counter()
model.fit(texts, labels)
elapsed = time.perf_counter() - started
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([len(texts), elapsed, int(peak.split()[1]) * 1024]))
"""


@pytest.fixture(scope="module")
def vectors(tweet_vectors):
    """Of a corpus that has no development or test text."""
    return tweet_vectors(200, corpus="tasks")


def fit(system, vectors, seed, training, development, class_weight="f1"):
    if system in OURS:
        model = fs.TextClassifier(vectors if system == "vectors" else None, random_state=seed)
        model.set_params(n_threads=1, class_weight=class_weight)
        return model, seconds(partial(model.fit, *training, validation=development))
    model = peers.tf_idf_svm(seed) if system == "TF-IDF" else peers.shuffled_fasttext(seed)
    with threadpool_limits(1):
        return model, seconds(partial(model.fit, *training))


def calibration_error(stated, is_right):
    """Of the likeliest class, in 15 bins of equal width."""
    bins = np.minimum(stated * 15, 14).astype(int)
    return np.abs(np.bincount(bins, stated - is_right)).sum() / len(stated)


def run_task(data, task, system, vectors, seed):
    """Its figures. Where a task has several sets, each gets a model, and they are scored as one."""
    figures, truth, answers, probabilities = {"seconds": 0}, [], [], []
    class_weight, is_short = tasks.CLASS_WEIGHTS[task], []
    for training, development, (texts, labels) in tasks.splits(data, task):
        model, elapsed = fit(system, vectors, seed, training, development, class_weight)
        figures["seconds"] += elapsed
        is_short += [len(tokens) < 5 for tokens in fs.TweetTokenizer().tokenize_many(texts)]
        truth, answers = [*truth, *labels], [*answers, *model.predict(texts)]
        probabilities += [model.predict_proba(texts)] if system in OURS else []
    figures["score"] = 100 * tasks.SCORES[task](truth, answers)
    if system in OURS:
        stacked = np.vstack(probabilities)
        stated, is_right = stacked.max(axis=1), model.classes_[stacked.argmax(axis=1)] == truth
        figures["error"] = calibration_error(stated, is_right)
        figures["short"] = np.array([stated, is_right])[:, is_short]
        # The probabilities do not depend on class weights, so these are the default's answers.
        figures["accuracy"] = 100 * is_right.mean()
    if task == "SemEval":
        figures["years"] = tasks.semeval_scores(data, model)
    return figures


def test_the_twelve_tasks(report, data, vectors, rounds):
    systems, runs = [*OURS, "TF-IDF", "fastText"], defaultdict(list)
    for task in tasks.SCORES:
        for seed in range(rounds):
            for system in systems:
                for name, value in run_task(data, task, system, vectors, seed).items():
                    runs[name, task, system].append(value)

    def mean(name, chosen, system):
        return np.mean([runs[name, task, system] for task in chosen])

    groups = {task: [task] for task in tasks.SCORES}
    groups |= {"Mean of the twelve": list(tasks.SCORES), "TweetEval's six": tasks.TWEETEVAL}
    rows = [
        [
            title,
            *(f"{mean('score', chosen, system):.1f}" for system in systems),
            *(f"{mean('seconds', chosen, system):.1f} s" for system in systems),
            *(f"{mean('error', chosen, system):.3f}" for system in OURS),
        ]
        for title, chosen in groups.items()
    ]
    columns = [*systems, *(f"time: {s}" for s in systems), *(f"ECE: {s}" for s in OURS)]
    report.add_table(["Task", *columns], rows)
    for system in OURS:
        means = np.mean([runs["score", task, system] for task in tasks.SCORES], axis=0)
        report.add(f"Mean of the twelve by seed, {system}", " / ".join(map("{:.2f}".format, means)))
        accuracy = mean("accuracy", tasks.SCORES, system)
        report.add(f"Mean accuracy of the default predict, {system}", f"{accuracy:.2f}")
        years = np.mean(runs["years", "SemEval", system], axis=0)
        by_year = " / ".join(map("{:.1f}".format, years))
        report.add(f"SemEval by year, {system}", by_year, result=f"mean {years.mean():.1f}")
        error = np.median([mean("error", [task], system) for task in tasks.SCORES])
        report.add(f"Median calibration error, {system}", f"{error:.3f}")
        short = np.hstack([each for task in tasks.SCORES for each in runs["short", task, system]])
        what = f"Calibration error of the {short.shape[1] // rounds:,} texts under five tokens"
        report.add(f"{what}, {system}", f"{calibration_error(*short):.3f}")
        ours, theirs = (
            np.sum([runs["seconds", task, own] for task in TIMED], axis=0).tolist()
            for own in (system, "TF-IDF")
        )
        report.add_race(f"Training on {', '.join(TIMED)}; {system}", ours, "TF-IDF", theirs)
    for system in OURS:
        assert mean("score", tasks.SCORES, system) > mean("score", tasks.SCORES, "TF-IDF")
        assert reaches(mean("score", tasks.SCORES, system), RECORDED_MEANS[system])


@pytest.mark.parametrize(
    ("name", "longest"),
    [
        pytest.param("takeaway", 2, marks=pytest.mark.xfail(reason="0.55 under TF-IDF")),
        ("headlines", 2),
        ("thai", 4),
    ],
)
def test_scripts_without_spaces(report, data, rounds, name, longest):
    """Beside TF-IDF on runs of up to `longest` characters."""
    training, development, (texts, labels) = tasks.scripts(data, name)
    ours = [fit("no vectors", None, seed, training, development)[0] for seed in range(rounds)]
    theirs = [peers.character_svm(longest, seed).fit(*training) for seed in range(rounds)]
    score, peer = (
        100 * np.mean([f1_score(labels, model.predict(texts), average="macro") for model in models])
        for models in (ours, theirs)
    )
    report.add(f"{name}, macro F1", f"{score:.2f}", "TF-IDF on characters", f"{peer:.2f}")
    assert score >= peer - 0.5


@pytest.mark.parametrize("system", OURS)
def test_goemotions(report, data, vectors, rounds, system):
    folder = data / "tasks" / "goemotions"
    *fitting, test = (fs.io.read_labelled(folder / f"{part}.jsonl") for part in tasks.PARTS)
    scores = [
        fs.evaluation.score_classifier(fit(system, vectors, seed, *fitting)[0], *test)
        for seed in range(rounds)
    ]
    macro, micro = (100 * np.mean([own[f1] for own in scores]) for f1 in ("macro_f1", "micro_f1"))
    report.add(f"GoEmotions, macro / micro F1, {system}", f"{macro:.1f} / {micro:.1f}")
    assert macro > 46.2  # TF-IDF with a logistic regression and a tuned threshold for each label


@pytest.fixture(scope="module")
def million_tweets(data, tmp_path_factory):
    """Real tweets, model-labelled with emoji's 20 classes, since no labelled set is so large."""
    ((training, _, _),) = tasks.splits(data, "emoji")
    texts = (data / "tasks" / "corpus.txt").read_text(encoding="utf-8").split("\n")[:1_000_000]
    texts = np.random.default_rng(0).permutation(np.array(texts, object))
    labels = fs.TextClassifier(random_state=0).fit(*training).predict(texts)
    path = tmp_path_factory.mktemp("million") / "labelled.tsv"
    path.write_text("".join(map("{}\t{}\n".format, labels, texts)), encoding="utf-8")
    return path


@pytest.mark.parametrize("system", OURS)
def test_a_million_texts(report, million_tweets, vectors, tmp_path, rounds, system):
    """On all cores. The peak is that of the whole process, with its texts."""
    vectors.save(saved := tmp_path / "vectors")

    def train(n_texts):
        given = million_tweets, n_texts, saved if system == "vectors" else ""
        command = [sys.executable, "-I", "-c", SCALING, *map(str, given)]
        return json.loads(subprocess.check_output(command))

    runs = [[train(100_000), train(1_000_000)] for _ in range(rounds)]
    (_, short, _), (n_texts, long, peak) = np.median(runs, axis=0)
    assert n_texts == 1_000_000
    figures = (
        f"{long:.1f} s, {peak / 1e9:.2f} GB",
        "100,000",
        f"{short:.1f} s",
        f"{long / short:.1f}x",
    )
    report.add(f"Training on 1M tweets of 20 classes, {system}", *figures)


def test_two_thousand_classes(report, data, tmp_path):
    """A tweet's first hashtag, from the rest of it: up to 30 tweets of each of the commonest."""
    by_tag = defaultdict(list)
    for text in (data / "tasks" / "corpus.txt").read_text(encoding="utf-8").split("\n"):
        if tag := re.search(r"#\w+", text):
            by_tag[tag[0].lower()].append(re.sub(r"#\w+", "", text))
    tags = sorted(by_tag, key=lambda tag: -len(by_tag[tag]))[:2000]
    rows = np.array([(text, tag) for tag in tags for text in by_tag[tag][:30]], object)
    test, training = np.split(np.random.default_rng(0).permutation(rows), [3000])
    model = fs.TextClassifier(random_state=0)
    elapsed = seconds(partial(model.fit, *training.T))
    model.save(path := tmp_path / "model")
    figures = f"{elapsed:.0f} s, a file of {path.stat().st_size / 1e6:.0f} MB"
    accuracy = model.score(*test.T)
    what = f"Training on {len(training):,} tweets of 2,000 classes, no vectors"
    report.add(what, figures, result=f"accuracy {100 * accuracy:.1f}")
    assert accuracy > 0.1


@pytest.mark.parametrize("task", ["SemEval", "Banking"])
def test_small_models(report, data, vectors, rounds, tmp_path, task):
    ((training, development, (texts, labels)),) = tasks.splits(data, task)
    runs = defaultdict(list)
    for seed in range(rounds):
        given = training, development, tasks.CLASS_WEIGHTS[task]
        whole = fit("vectors", vectors, seed, *given)[0].predictor_
        models = {"whole": whole, "compress()": whole.compress()}
        models["max_bytes=2_000_000"] = whole.compress(max_bytes=2_000_000)
        for name, model in models.items():
            model.save(path := tmp_path / "model")
            score = 100 * tasks.SCORES[task](labels, model.predict(texts))
            runs[name].append((path.stat().st_size / 1e6, score))
    means = {name: np.mean(own, axis=0) for name, own in runs.items()}
    for name, (size, score) in means.items():
        report.add(f"{task}, {name}", f"{size:.1f} MB", result=f"{score:.2f}")
    if task == "SemEval":
        assert means["compress()"][1] >= means["whole"][1] - 0.3
