"""Scoring dependency trees."""

from collections.abc import Iterable

import numpy as np

from fastsub.io.conllu import Sentence, check_treebank


def attachment_scores(gold: Iterable[Sentence], predicted: Iterable[Sentence]) -> dict[str, float]:
    """Scores parses against the true ones.

    As in the CoNLL 2018 shared task, punctuation counts, and a relation's `:subtype` does not.

    Parameters
    ----------
    gold, predicted : iterable of io.Sentence
        Parsed sentences, with the same words in the same order.

    Returns
    -------
    dict of str to float
        "uas", the share of the words with the right head, and "las", with the right relation too.
    """
    treebanks = [check_treebank(treebank, parsed=True) for treebank in (gold, predicted)]
    true_words, words = ([sentence.words for sentence in treebank] for treebank in treebanks)
    if true_words != words or not words:
        raise ValueError("the two treebanks must have the same words, and at least one")
    true_heads, heads = ([h for s in treebank for h in s.heads or ()] for treebank in treebanks)
    true_kinds, kinds = (
        [relation.partition(":")[0] for sentence in treebank for relation in sentence.relations]
        for treebank in treebanks
    )
    is_attached = np.equal(true_heads, heads)
    is_labelled = is_attached & (np.array(true_kinds, object) == np.array(kinds, object))
    return {"uas": float(is_attached.mean()), "las": float(is_labelled.mean())}
