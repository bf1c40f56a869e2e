"""The four scores of word vectors, and when two sets of vectors count as equal."""

import numpy as np
from tasks import ark, semeval, semeval_scores

import fastsub as fs
from fastsub.evaluation import analogy_accuracy, tagging_accuracy, word_similarity

EQUAL_WITHIN = {"tagging": 0.5, "MEN": 2, "MSR": 2, "SemEval": 1}
# The lexical sets have no development part, so settings were chosen on their other rows.
HELD_OUT = slice(1, None, 2)


def vector_scores(data, vectors, rows=slice(None)):
    """One classifier's seed moves SemEval by a point, so that score is a mean of ten."""
    vectors = fs.WordVectors(vectors.words, vectors.matrix, "tweet")
    tagged, train = (ark(data, "train"), ark(data, "test")), semeval(data, "train2013")
    models = (fs.NLSEClassifier.paper(vectors, random_state=seed) for seed in range(10))
    men = fs.io.read_similarities(data / "lexical" / "men.tsv")[rows]
    msr = fs.io.read_analogies(data / "lexical" / "msr.tsv")[rows]
    return [
        100 * tagging_accuracy(vectors, *tagged).value,
        100 * word_similarity(vectors, men).value,
        100 * analogy_accuracy(vectors, msr).value,
        np.mean([semeval_scores(data, model.fit(*train)) for model in models]),
    ]


def listed(scores, sign=""):
    return " / ".join(f"{score:{sign}.1f}" for score in scores)


def compare(report, what, ours, peer, theirs):
    """Adds a row to the report. Returns the scores that are too far behind to count as equal."""
    leads = np.subtract(ours, theirs)
    title = f"{what}: {' / '.join(EQUAL_WITHIN)}"
    report.add(title, listed(ours), peer, listed(theirs), listed(leads, "+"))
    return [
        f"{what}: {name} is {lead:+.2f} beside {peer}"
        for (name, margin), lead in zip(EQUAL_WITHIN.items(), leads, strict=True)
        if not lead >= -margin  # which NaN fails too
    ]
