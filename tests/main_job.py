"""The main job, on whichever fastsub is installed. It needs nothing but that.

It prints what it ran on, as JSON. `--needs-openmp` fails a build without it.
"""

import gzip
import json
import os
import platform
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
from pinned import PINNED, saved
from toy import sentences, sentiment, unseen_sentiment

import fastsub as fs
from fastsub._native.kernels import HAS_OPENMP


def main():
    Path("tweets.txt.gz").write_bytes(gzip.compress("\n".join(sentences(4000)).encode()))
    Path("train.tsv").write_text("".join(map("{}\t{}\n".format, *sentiment(600))))
    corpus = fs.Corpus.from_files("*.txt.gz", save_to="tweets.corpus")
    embedding = fs.StructuredSkipGram(20, window=2, epochs=5, sample=0, random_state=0)
    vectors = embedding.fit(corpus).vectors_
    fs.TextClassifier(vectors, random_state=0).fit(*fs.io.read_labelled("train.tsv")).save("model")
    texts, labels = unseen_sentiment(2000)
    accuracy = np.mean(fs.load("model").predict(texts) == labels)
    assert accuracy > 0.9

    released = fs.load(saved("classifier"))
    assert released.tokenizer.tokenize_many(PINNED["texts"]) == PINNED["tokens"]
    assert np.allclose(released.predict_proba(PINNED["texts"]), PINNED["probabilities"])
    assert (files("fastsub") / "py.typed").is_file()
    assert HAS_OPENMP or "--needs-openmp" not in sys.argv
    versions = {"python": platform.python_version(), "numpy": np.__version__}
    build = {"isa": fs.kernels.instruction_set(), "openmp": HAS_OPENMP, "path": fs.__file__}
    print(json.dumps({"accuracy": accuracy, "machine": platform.machine(), **versions, **build}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
