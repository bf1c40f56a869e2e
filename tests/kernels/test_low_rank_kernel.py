"""The softmax of low rank beside a plain twin, on every instruction set."""

from itertools import chain, count, groupby

import numpy as np
import pytest
from scipy.special import softmax
from twins import random_at

from fastsub._native.kernels import LowRankTrainer
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.parts.low_rank import Settings
from fastsub.models.supervised.examples import Examples
from fastsub.targets.matrix import TargetMatrix

N_TEXTS, N_TERMS, N_WORDS, N_NGRAMS, KEY = 30, 20, 4, 60, 7
SETTINGS = Settings(margin=2, class_rate=0.1, damping=0.3, term_value=0.5, word_value=3)


def examples(lists):
    return Examples(np.int32([*chain(*lists)]), np.cumsum([0, *map(len, lists)]))


def pieces(groups):
    """What is dropped together: a word, or up to 24 n-grams of unknown words."""
    for is_word, alike in groupby(groups, lambda group: group < N_WORDS):
        run, size = list(alike), 1 if is_word else 24
        yield from (run[i : i + size] for i in range(0, len(run), size))


def twin_step(arrays, terms, groups, spellings, truth, weight, share, rate, key):
    of_terms, of_groups, of_classes = arrays
    tosses = (random_at(key, i) >> 40 < share * 2**24 for i in count())
    terms = [term for term in terms if next(tosses)]
    groups = [group for piece in pieces(groups) if next(tosses) for group in piece]
    ids = groups + [N_WORDS + i for group in groups if group < N_WORDS for i in spellings[group]]
    blocks = [
        (of_terms, terms, [SETTINGS.term_value] * len(terms)),
        (of_groups, ids, [SETTINGS.word_value if i < N_WORDS else 1 for i in ids]),
    ]
    blocks = [(*b, (share * b[0][b[1], -1].sum()) ** -0.5) for b in blocks if b[1]]
    pooled = np.zeros(of_classes.shape[1] - 2)
    for rows, kept, _, scale in blocks:
        pooled += scale * rows[kept, :-2].sum(axis=0)
    classes = of_classes[: len(truth), :-2]
    errors = weight * (softmax(classes @ pooled - SETTINGS.margin * truth) - truth)
    errors *= np.abs(errors) >= 0.01 / len(truth)
    gradient = errors @ classes
    classes -= rate * SETTINGS.class_rate * np.outer(errors, pooled)
    for rows, kept, values, scale in blocks:
        for i, value in zip(kept, values, strict=True):
            of_weights = scale * value * gradient
            rows[i, -2] += of_weights @ of_weights
            rows[i, :-2] -= rate * value * of_weights / np.sqrt(SETTINGS.damping + rows[i, -2])


@pytest.mark.parametrize(("n_classes", "width"), [(3, 64), (32, 64), (37, 128)])
def test_the_low_rank_softmax_step_by_step(isa, rng, n_classes, width):
    def lists(n, n_ids, longest):
        return [rng.integers(n_ids, size=size).tolist() for size in rng.integers(longest, size=n)]

    terms, groups = lists(N_TEXTS, N_TERMS, 6), lists(N_TEXTS, N_WORDS + N_NGRAMS, 70)
    terms[0], groups[0], spellings = [], [], lists(N_WORDS, N_NGRAMS, 20)
    truth = np.eye(n_classes)[rng.integers(n_classes, size=(2, N_TEXTS))].mean(axis=0)
    weights, shares, rates = rng.uniform(0.3, 1, (3, N_TEXTS)).astype("f")
    arrays = [np.zeros((n, width), "f") for n in (N_TERMS, N_WORDS + N_NGRAMS, 48)]
    for rows in arrays[:2]:
        rows[:, -1] = rng.uniform(1, 9, len(rows))
    arrays[2][:n_classes, :-2] = rng.normal(size=(n_classes, width - 2)) / 8
    expected, order = [rows.astype(float) for rows in arrays], rng.permutation(N_TEXTS)

    trainer = LowRankTrainer(
        isa_rank(),
        *arrays,
        n_classes=n_classes,
        n_words=N_WORDS,
        group_ngrams=examples(spellings),
        targets=TargetMatrix.of_dense(truth),
        text_weights=weights,
        kept_shares=shares,
        settings=SETTINGS,
    )
    trainer.run(order, examples(terms).take(order), examples(groups).take(order), rates, KEY)
    for i, rate in zip(order.tolist(), rates, strict=True):
        text = terms[i], groups[i], spellings, truth[i], weights[i], shares[i]
        twin_step(expected, *text, rate, random_at(KEY, i))
    for found, wanted in zip(arrays, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-3)
