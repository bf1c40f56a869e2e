"""The labelled sets under FASTSUB_DATA, and their scores."""

import gzip
import re
from functools import cache, partial
from itertools import chain

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

import fastsub as fs

YEARS = (2013, 2014, 2015)
PARTS = "train", "dev", "test"
TWEETEVAL = ["emoji", "emotion", "hate", "irony", "offensive", "stance"]

_macro_f1 = partial(f1_score, average="macro")
# The twelve tasks, each with its usual score.
SCORES = {
    "SemEval": fs.metrics.semeval_f1,
    **dict.fromkeys(TWEETEVAL, _macro_f1),
    "irony": partial(_macro_f1, labels=["irony"]),
    "stance": partial(_macro_f1, labels=["favor", "against"]),
    **dict.fromkeys(["SST-2", "IMDB", "Banking"], accuracy_score),
    **dict.fromkeys(["Spanish", "Arabic"], _macro_f1),
}
# What a user would ask of `predict` for that score. SemEval's leaves its commonest class out.
CLASS_WEIGHTS = dict.fromkeys(SCORES, "f1") | dict.fromkeys(["SST-2", "IMDB", "Banking"])
CLASS_WEIGHTS["SemEval"] = {"neutral": 0.45}


@cache
def splits(data, task):
    """The training, development and test data of each of a task's sets. Only stance has several."""
    if task == "SemEval":
        texts, labels = zip(*(semeval(data, f"test{year}") for year in YEARS), strict=True)
        test = list(chain(*texts)), list(chain(*labels))
        return [(semeval(data, "train2013"), semeval(data, "dev2013"), test)]
    folders = sorted((data / "tasks").glob(f"{task.lower().replace('-', '')}*"))
    return [[_read_rows(folder / f"{part}.tsv") for part in PARTS] for folder in folders]


def scripts(data, name):
    return [_read_rows(data / "scripts" / name / f"{part}.tsv") for part in PARTS]


@cache
def languages(data):
    return [_read_rows(data / "languages" / f"{part}.tsv") for part in PARTS]


def _read_rows(path):
    return fs.io.read_labelled(path, label_column=0, text_column=1, header=False)


def semeval(data, part):
    return fs.io.read_labelled(data / "semeval" / f"{part}.tsv")


def semeval_scores(data, model):
    """The F1 of a fitted model, for each year."""
    tests = (semeval(data, f"test{year}") for year in YEARS)
    return np.array([100 * fs.metrics.semeval_f1(y, model.predict(x)) for x, y in tests])


def ark(data, part):
    return fs.io.read_tagged(data / "ark" / f"oct27.{part}")


def wnut(data, part):
    return fs.io.read_tagged(data / "wnut" / f"{part}.conll")


@cache
def sst(data, part):
    return fs.io.read_trees(data / "sst" / f"{part}.txt")


@cache
def ewt(data, part):
    return fs.io.read_conllu(data / "ewt" / f"en_ewt-ud-{part}.conllu.gz")


def sst_fine(data, part):
    """Whole sentences only, without the labels of their phrases."""
    trees = (data / "sst" / f"{part}.txt").read_text(encoding="utf-8").splitlines()
    texts = [" ".join(re.findall(r"\(\d ([^()]+)\)", tree)) for tree in trees]
    return texts, [int(tree[1]) for tree in trees]


def sst_binary(data, part):
    polar = [
        (text, label > 2) for text, label in zip(*sst_fine(data, part), strict=True) if label != 2
    ]
    return [text for text, _ in polar], [label for _, label in polar]


def ewt_genres(data, part):
    """Whole documents, of up to thousands of words. A document's id starts with its genre."""
    with gzip.open(data / "ewt" / f"en_ewt-ud-{part}.conllu.gz", "rt", encoding="utf-8") as file:
        documents = file.read().split("# newdoc id = ")[1:]
    texts = [" ".join(re.findall(r"^# text = (.*)", document, re.M)) for document in documents]
    return texts, [document.partition("-")[0] for document in documents]
