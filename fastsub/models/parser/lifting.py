"""Making trees projective, since arc-standard transitions can build no others."""

import numpy as np

from fastsub.models.supervised.forest import Forest, Ints


def projective_parents(forest: Forest) -> Ints:
    """Lifts each word that a gap parts from its head, up to an ancestor whose phrase it touches."""
    parents = forest.parents.copy()
    has_gap = ~forest.spans()[2]
    for sentence in np.unique(forest.offsets.searchsorted(forest.firsts[has_gap])):
        start, end = forest.offsets[sentence : sentence + 2]
        _lift(parents, (start + np.argsort(-forest.depths[start:end])).tolist())
    return parents


def _lift(parents: Ints, bottom_up: list[int]) -> None:
    # Under each word, the finished phrases that wait for a head: each edge, to the other edge and
    # the phrase's head. Edges are the gaps between words, so touching phrases share one.
    Phrases = dict[int, tuple[int, int]]
    waiting: dict[int, tuple[Phrases, Phrases]] = {}
    for word in bottom_up:
        by_start, by_end = waiting.pop(word, ({}, {}))
        start, end = word, word + 1
        while start in by_end:
            start, child = by_end.pop(start)
            del by_start[start]
            parents[child] = word
        while end in by_start:
            end, child = by_start.pop(end)
            del by_end[end]
            parents[child] = word
        starts_above, ends_above = waiting.setdefault(int(parents[word]), ({}, {}))
        starts_above |= by_start | {start: (end, word)}
        ends_above |= by_end | {end: (start, word)}
