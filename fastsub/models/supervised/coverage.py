"""How many of a task's tokens have a vector, and why the others may have none."""

import numpy as np
from numpy.typing import NDArray

from fastsub._checks import warn_caller
from fastsub.models.supervised.dataset import Dataset
from fastsub.models.supervised.lexicon import Lexicon
from fastsub.text.features import EvidenceRule, Features
from fastsub.text.vocabulary import Vocabulary
from fastsub.vectors import WordVectors

LOW_COVERAGE = 0.9

# What the script that prepared GloVe's tweets wrote, but for <user> and <url>, which we write too.
_PLACEHOLDERS = [
    *("<number>", "<hashtag>", "<smile>", "<sadface>", "<lolface>", "<neutralface>", "<heart>"),
    *("<allcaps>", "<elong>", "<repeat>"),
]


def measure_coverage(dataset: Dataset, vectors: WordVectors, low: float = LOW_COVERAGE) -> float:
    """The share of the training tokens that are known.

    It warns if that is under `low`, or if tokens are missed while the placeholders go unused.
    """
    dataset.check_not_empty()
    counts, known = dataset.counts, vectors._vocabulary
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
        advice = "Do the vectors suit the texts' language, and does their tokenizer?"
    else:
        return coverage
    share = f"only {min(coverage, 0.999):.1%} of the tokens are in the vectors' vocabulary"
    warn_caller(f"{share}; the commonest misses are {_commonest(dataset, misses)}. {advice}")
    return coverage


def check_some_vector(dataset: Dataset, lexicon: Lexicon) -> None:
    """For a model that has nothing else to go by."""
    dataset.check_not_empty()
    used = lexicon.features.vocabulary.take(np.unique(lexicon.used[lexicon.counts > 0]))
    # Vectors of any language have punctuation, so words must be known if the texts have any.
    rule = EvidenceRule(any_token_counts=not dataset.fingerprints[:, -1].any())
    evidence = Features("words", used).evidence(used.as_texts(np.arange(len(used))), rule)
    if not evidence.known.any():
        words = lexicon.vectors._vocabulary
        raise ValueError(
            f"no word of the texts has a vector: they have {_commonest(dataset, dataset.counts)}, "
            f"and the vectors start with {words.first(min(8, len(words))).words}. Use vectors of "
            "the texts' language, or a model that needs none, such as TextClassifier"
        )


def _commonest(dataset: Dataset, counts: NDArray[np.int64]) -> list[str]:
    return [dataset.vocabulary[i] for i in np.argsort(-counts, kind="stable")[:8] if counts[i]]


def _unused_placeholders(known: Vocabulary, used: Vocabulary) -> list[str]:
    """Those of the vectors, unless the texts have one, and so were prepared alike."""
    placeholders = Vocabulary.from_words(_PLACEHOLDERS)
    is_known = known.ids_of(placeholders) >= 0
    if (used.ids_of(placeholders)[is_known] >= 0).any():
        return []
    return [_PLACEHOLDERS[i] for i in np.flatnonzero(is_known)]
