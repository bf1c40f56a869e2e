"""How many of a task's tokens have a vector, and why the others may have none."""

import numpy as np

from fastsub._checks import warn_caller
from fastsub.models.supervised.dataset import Dataset
from fastsub.text.vocabulary import Vocabulary

LOW_COVERAGE = 0.9

# What the script that prepared GloVe's tweets wrote, but for <user> and <url>, which we write too.
_PLACEHOLDERS = [
    *("<number>", "<hashtag>", "<smile>", "<sadface>", "<lolface>", "<neutralface>", "<heart>"),
    *("<allcaps>", "<elong>", "<repeat>"),
]


def measure_coverage(dataset: Dataset, known: Vocabulary, low: float = LOW_COVERAGE) -> float:
    """The share of the training tokens that are known.

    It warns if that is under `low`, or if tokens are missed while the placeholders go unused.
    """
    dataset.check_not_empty()
    counts = dataset.counts
    misses = counts * (known.ids_of(dataset.vocabulary) < 0)
    coverage = float((counts.sum() - misses.sum()) / counts.sum())
    if coverage < 1 and (unused := _unused_placeholders(known, dataset.vocabulary)):
        advice = (
            f"The vectors have placeholders, such as {' and '.join(unused[:3])}, where the texts "
            "have the numbers, hashtags and emoticons themselves, as with GloVe's Twitter vectors. "
            "To use those rows, rewrite all texts with the script that prepared the vectors' "
            'corpus, and read the vectors with `tokenizer="whitespace"`. Or train vectors with '
            "`fastsub embed`."
        )
    elif coverage < low:
        advice = "Do the vectors' tokenizer and letter case match their words?"
    else:
        return coverage
    commonest = [dataset.vocabulary[i] for i in np.argsort(-misses, kind="stable")[:8] if misses[i]]
    share = f"only {min(coverage, 0.999):.1%} of the tokens have a vector of their own"
    warn_caller(f"{share}; the commonest misses are {commonest}. {advice}")
    return coverage


def _unused_placeholders(known: Vocabulary, used: Vocabulary) -> list[str]:
    """Those of the vectors, unless the texts have one, and so were prepared alike."""
    placeholders = Vocabulary.from_words(_PLACEHOLDERS)
    is_known = known.ids_of(placeholders) >= 0
    if (used.ids_of(placeholders)[is_known] >= 0).any():
        return []
    return [_PLACEHOLDERS[i] for i in np.flatnonzero(is_known)]
