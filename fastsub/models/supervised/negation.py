"""The words that negate those after them. `csrc/text/features.c` applies them to a text."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from fastsub.models.supervised.dataset import Dataset
from fastsub.models.supervised.examples import Examples
from fastsub.text.features import Features
from fastsub.text.tokenizer import Tokenizer
from fastsub.text.vocabulary import Vocabulary

SCOPE = 4  # tokens

_AUXILIARIES = "ai are ca could did do does had has have is must need should was were wo would"
ENGLISH = [
    *("no", "not", "n't", "never", "cannot", "nothing", "nobody", "neither", "nor", "without"),
    *(verb + ending for verb in _AUXILIARIES.split() for ending in ("n't", "nt")),
]

Negators = str | Collection[str] | None


def check_negators(negators: Negators) -> list[str]:
    if negators is None:
        return []
    if isinstance(negators, str):
        if negators == "english":
            return ENGLISH
    elif isinstance(negators, Collection) and all(isinstance(word, str) for word in negators):
        return list(negators)
    raise ValueError(f'negators must be "english", a list of words or None, not {negators!r:.60}')


def find_scopes(
    negators: Negators, vocabulary: Vocabulary, tokenizer: Tokenizer
) -> NDArray[np.uint8]:
    """For each word, the tokens that it negates. Cased vectors have a negator in several cases."""
    words = check_negators(negators)
    variants = [case(word) for word in words for case in (str, str.capitalize, str.upper)]
    ids = vocabulary.ids_of(Vocabulary.from_words(tokenizer(variants)))
    scopes = np.zeros(len(vocabulary), np.uint8)
    scopes[ids[ids >= 0]] = SCOPE
    return scopes


def word_features(
    dataset: Dataset, vocabulary: Vocabulary, negators: Negators, tokenizer: Tokenizer
) -> tuple[Features, Examples]:
    """With the texts as their ids. Words get a negated form only if the training texts have one."""
    if check_negators(negators):
        features = Features("words", vocabulary, find_scopes(negators, vocabulary, tokenizer))
        examples = dataset.encode(features)
        runs = examples.runs(np.arange(dataset.n_training))
        if any(features.forms_and_words(run.ids)[0].any() for _, run in runs):
            return features, examples
    features = Features("words", vocabulary)
    return features, dataset.encode(features)
