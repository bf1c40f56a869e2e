"""Scoring the named entities that BIO tags mark."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_BIO = re.compile(r"O|[BI](-.+)?", re.DOTALL)


def are_bio(tags: Iterable[Any]) -> bool:
    """Whether each is O, or else B or I, perhaps with a type."""
    return all(isinstance(tag, str) and _BIO.fullmatch(tag) for tag in set(tags))


def entity_scores(
    gold: Iterable[Sequence[str]], predicted: Iterable[Sequence[str]]
) -> dict[str, float]:
    """Scores the entities that BIO tags mark against the true ones.

    As in the CoNLL shared tasks, an entity is right only if both of its ends and its type are, and
    an `I` tag that continues no entity of its type starts one.

    Parameters
    ----------
    gold, predicted : iterable of lists of str
        For each sentence, a tag for each token: such as "B-person", "I-person" or "O".

    Returns
    -------
    dict of str to float
        "entity_precision", "entity_recall" and "entity_f1". One with nothing to count is 0.

    Raises
    ------
    ValueError
        If a tag is not of that form, or the two differ in their lengths.
    """
    true_tags, tags = list(gold), list(predicted)
    if any(isinstance(sentence, str) for sentence in true_tags + tags):
        raise TypeError("expected a list of tags for each sentence")
    if list(map(len, true_tags)) != list(map(len, tags)):
        raise ValueError("the two must have as many sentences, and as many tags in each")
    for tag in dict.fromkeys(tag for sentence in true_tags + tags for tag in sentence):
        if not are_bio([tag]):
            raise ValueError(f"{tag!r:.60} is no BIO tag, such as 'B-person', 'I-person' or 'O'")
    true, found = set(_entities(true_tags)), set(_entities(tags))
    n_right = len(true & found)
    return {
        "entity_precision": n_right / max(len(found), 1),
        "entity_recall": n_right / max(len(true), 1),
        "entity_f1": 2 * n_right / max(len(true) + len(found), 1),
    }


def _entities(sentences: list[Sequence[str]]) -> Iterator[tuple[int, int, int, str]]:
    """The sentence, the start, the end and the type of each."""
    for number, tags in enumerate(sentences):
        start, kind = 0, None
        for place, tag in enumerate([*tags, "O"]):
            if tag[0] == "I" and tag[2:] == kind:
                continue
            if kind is not None:
                yield number, start, place, kind
            start, kind = place, None if tag == "O" else tag[2:]
