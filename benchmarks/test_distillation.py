"""Students of DistilBERT on long reviews, and of a sentence encoder with a few labels.

`--rounds` is the number of seeds. The teachers' answers are kept under `--figures`, so only the
first run is slow, and it may be stopped and resumed.
"""

import json
import time

import numpy as np
import pytest
import tasks
from figures import spread

import fastsub as fs
from fastsub.models.distillation.store import AnswerStore
from fastsub.models.distillation.teacher import ask
from fastsub.models.distillation.transformers import transformer_teacher

TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
N_TRAINING, N_TEST, N_TIMED = 10_000, 2_000, 60
LABELS_A_CLASS = {"Banking": 8, "emotion": 64, "SST-2": 64}

pytest.importorskip("sentence_transformers", reason="needs the transformers extra")
pytestmark = pytest.mark.filterwarnings("ignore:.* texts were cut")


@pytest.fixture(scope="module")
def cache(figures):
    return figures.folder / "answers"


@pytest.fixture(scope="module")
def reviews(data):
    with open(data / "documents" / "reviews.jsonl", encoding="utf-8") as file:
        return list(map(json.loads, file))


@pytest.fixture(scope="module")
def teacher():
    return transformer_teacher(TEACHER, False, False, n_threads=None, verbose=False)


def draw(reviews, split, size):
    """The texts, and what their stars say."""
    rows = [review for review in reviews if review["split"] == split]
    drawn = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))[:size]]
    truth = np.where([review["stars"] > 5 for review in drawn], "POSITIVE", "NEGATIVE")
    return [review["text"] for review in drawn], truth


def classes_of(teacher, texts, cache):
    labels = teacher.labels(ask(teacher, texts, AnswerStore(cache, teacher.identity()), True))
    return np.take(labels.names, labels.matrix.heaviest())


def bytes_a_second(work, texts):
    """Of CPU time."""
    started = time.process_time()
    work(texts)
    return len("".join(texts).encode()) / (time.process_time() - started)


def test_the_whole_job(report, reviews, cache, tmp_path):
    """A teacher scores a sample, a student learns, and the student scores the rest."""
    sample, _ = draw(reviews, "train", N_TRAINING)
    started = time.perf_counter()
    student = fs.distill(TEACHER, sample, cache=cache, random_state=0, verbose=True)
    report.add(f"distill on {len(sample):,} reviews", f"{time.perf_counter() - started:.0f} s")
    report.add("agreement_", f"{student.agreement_:.1%}")

    taken = set(sample)
    rest = [review["text"] for review in reviews if review["text"] not in taken]
    student.save(tmp_path / "student")
    predictor = fs.load(tmp_path / "student")  # which has cached no text
    predictor.n_threads = 1
    ours = bytes_a_second(predictor.predict_proba, rest)
    teacher = transformer_teacher(TEACHER, False, False, n_threads=1, verbose=False)
    teacher.answer(rest[-1:])  # so that its weights are in memory
    timed = rest[:: len(rest) // N_TIMED]
    theirs = bytes_a_second(lambda texts: ask(teacher, texts, AnswerStore(), False), timed)
    size = len("".join(rest).encode()) / len(rest)
    speeds = f"{ours / size:,.0f}", "the teacher", f"{theirs / size:.1f}", f"{ours / theirs:,.0f}x"
    report.add(f"the other {len(rest):,} reviews: a second, on one core", *speeds)
    assert ours >= 500 * theirs


def test_a_student_is_about_as_accurate_as_its_teacher(report, reviews, teacher, cache, rounds):
    sample, _ = draw(reviews, "train", N_TRAINING)
    texts, truth = draw(reviews, "test", N_TEST)
    theirs = classes_of(teacher, texts, cache)
    students = (fs.distill(TEACHER, sample, cache=cache, random_state=s) for s in range(rounds))
    ours = np.array([student.predict(texts) for student in students])
    accuracies, to_match = 100 * (ours == truth).mean(axis=1), 100 * np.mean(theirs == truth)
    what = f"{N_TEST:,} test reviews"
    report.add(f"{what}: accuracy", spread(accuracies), "the teacher", f"{to_match:.1f}")
    report.add(f"{what}: the teacher's answer", spread(100 * (ours == theirs).mean(axis=1)))
    assert accuracies.mean() >= to_match - 2


def split_labels(texts, labels, n_each, seed):
    """The texts that lose their labels; and the others, with theirs."""
    rng, texts, labels = np.random.default_rng(seed), np.array(texts, object), np.array(labels)
    of_classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
    kept = np.concatenate([rng.permutation(rows)[:n_each] for rows in of_classes])
    return np.delete(texts, kept).tolist(), (texts[kept].tolist(), labels[kept].tolist())


@pytest.mark.parametrize(("name", "least_gain"), [(ENCODER, 7), (None, 1)], ids=["encoder", "none"])
def test_a_few_labels(report, data, tweet_vectors, cache, rounds, name, least_gain):
    vectors, scores = tweet_vectors(200, corpus="tasks"), []
    for task, n_each in LABELS_A_CLASS.items():
        ((training, _, (texts, truth)),) = tasks.splits(data, task)
        for seed in range(rounds):
            unlabelled, labelled = split_labels(*training, n_each, seed)
            settings = {"vectors": vectors, "random_state": seed}
            alone = fs.TextClassifier(**settings).fit(*labelled)
            student = fs.distill(name, unlabelled, labelled=labelled, cache=cache, **settings)
            scores += [100 * tasks.SCORES[task](truth, m.predict(texts)) for m in (alone, student)]
    runs = np.reshape(scores, (len(LABELS_A_CLASS), rounds, 2))
    rows = zip([*LABELS_A_CLASS, "Mean"], [*runs, runs.mean(axis=0)], strict=True)
    report.add_table(
        [f"Teacher: {name}", "Labels alone", "Student", "Gain"],
        [[task, *map(spread, run.T), spread(np.diff(run))] for task, run in rows],
    )
    gains = np.diff(runs).mean(axis=0)
    report.add(f"a few labels, and the teacher {name}: mean gain", spread(gains))
    assert gains.mean() >= least_gain
