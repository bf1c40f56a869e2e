"""Vectors from sentence encoders: the time to make them, and what they add to TextClassifier.

`--rounds` is the number of seeds. Everything has one core, and times are the process's CPU time.
"""

import time

import numpy as np
import pytest
import tasks
from figures import reaches, spread

import fastsub as fs

TASKS = {
    "all-MiniLM-L6-v2": ["emotion", "irony", "SST-2", "Banking"],
    "paraphrase-multilingual-MiniLM-L12-v2": ["Spanish", "Arabic"],
}
RECORDED_MEANS = dict(zip(TASKS, [79.4, 57.6], strict=True))  # in docs/transformers.md

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


def encode(model, texts=None, limit=None):
    """The vectors, and the seconds that they took, with the model's loading."""
    name, started = f"sentence-transformers/{model}", time.process_time()
    vectors = fs.WordVectors.from_transformer(name, texts, limit=limit, n_threads=1)
    return vectors, time.process_time() - started


def joined(of_texts, own):
    """What one call with the texts gives, without encoding the model's words for each task."""
    taken = set(of_texts.words)
    others = [row for row, word in enumerate(own.words) if word not in taken]
    words = of_texts.words + [own.words[row] for row in others]
    return fs.WordVectors(words, np.vstack([of_texts.matrix, own.matrix[others]]))


def score(data, task, vectors, seed):
    ((training, development, (texts, labels)),) = tasks.splits(data, task)
    model = fs.TextClassifier(
        vectors, class_weight=tasks.CLASS_WEIGHTS[task], random_state=seed, n_threads=1
    )
    model.fit(*training, validation=development)
    return 100 * tasks.SCORES[task](labels, model.predict(texts))


@pytest.mark.parametrize("model", TASKS)
def test_vectors_from_an_encoder(report, data, rounds, model):
    pytest.importorskip("sentence_transformers", reason="needs the transformers extra")
    own, elapsed = encode(model)
    report.add(f"{model}: its own {len(own):,} words", f"{elapsed:.0f} s")
    rows, scores = [], []
    for task in TASKS[model]:
        (((texts, _), _, _),) = tasks.splits(data, task)
        of_texts, elapsed = encode(model, texts, limit=0)
        found = [
            [score(data, task, vectors, seed) for seed in range(rounds)]
            for vectors in (None, of_texts, joined(of_texts, own))
        ]
        rows.append([task, f"{len(of_texts):,} in {elapsed:.0f} s", *map(spread, found)])
        scores.append(found)
    rows.append(["Mean", "", *map(spread, np.mean(scores, axis=0))])
    report.add_table([model, "Words of the texts", "no vectors", "limit=0", "all words"], rows)
    without, _, with_all = np.mean(scores, axis=(0, 2))
    assert with_all > without
    assert reaches(with_all, RECORDED_MEANS[model])
