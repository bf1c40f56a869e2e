"""Copies of a text, and texts of a group, are never on both sides of a fold."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsub.evaluation.folds import deal_folds, held_out_folds, join_groups, number_groups
from fastsub.text.copies import originals_of

TEXT = "The quick brown fox jumps over the lazy dog, and then it runs far away :)"
labelled_groups = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 20)), min_size=1)


@pytest.mark.parametrize(
    "copy",
    [
        TEXT.upper(),
        f"RT @name: {TEXT}",
        f'"@name: {TEXT}" via @other',
        f"{TEXT} https://t.co/Ab12",
        TEXT.replace("fox", "fox example.com/a"),
        TEXT.replace(" ", "  "),
        TEXT.split(),
        f"{TEXT} #news #dogs",
        f"{TEXT[:55]}… https://t.co/Ab12",
        f"RT @name: {TEXT[:55]}…",
        f"RT @name: {TEXT[:58]}... http://t.co/x",
    ],
)
def test_what_is_a_copy(copy):
    assert originals_of(["other", copy, TEXT]).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("text", "other"),
    [
        (TEXT, TEXT.replace(":)", ":(")),
        (TEXT, TEXT[:55]),
        ("#one", "#one #two"),
        ("dog bites man", "man bites dog"),
        ("http://a.com", "http://b.com"),
        ("???", "!!!"),
    ],
)
def test_what_is_not(text, other):
    assert originals_of([text, other]).tolist() == [0, 1]


def test_groups_that_share_a_text_are_joined_and_missing_ones_are_not():
    groups = number_groups(["a", "b", "b", None, None, np.nan, pd.NA, "a"], 8)
    originals = np.array([0, 1, 0, 3, 4, 5, 6, 7])
    assert join_groups(originals, groups).tolist() == [0, 0, 0, 1, 2, 3, 4, 0]
    assert number_groups([(1, 2), (1, 3), (1, 2)], 3).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="groups must have one value for each of 3"):
        number_groups(["a"], 3)


def test_folds_share_out_each_class_and_never_take_all_of_one(rng):
    labels, groups = rng.permutation(np.repeat([0, 1, 2, 3], [100, 10, 2, 1])), np.arange(113)
    folds = list(held_out_folds(labels, groups, 0.2, 113, rng))
    assert [np.bincount(labels[fold], minlength=4)[:2].tolist() for fold in folds] == [[20, 2]] * 5
    assert sorted(np.concatenate(folds)) == np.flatnonzero(labels != 3).tolist()
    most = next(held_out_folds(labels, groups, 0.999, 113, rng))
    assert set(np.delete(labels, most)) == {0, 1, 2, 3}
    dealt = deal_folds(labels, groups, 5, rng)
    assert np.bincount(dealt[labels == 0]).tolist() == [20] * 5


@given(labelled_groups, st.sampled_from([0.1, 0.5, 0.9]), st.integers(1, 30))
def test_a_held_out_fold_has_whole_groups(rows, share, most):
    labels, groups = np.array(rows).T
    for held in held_out_folds(labels, groups, share, most, np.random.default_rng(0)):
        assert len(held) < most + np.bincount(groups).max()
        assert not set(groups[held]) & set(np.delete(groups, held))
        assert set(np.delete(labels, held)) == set(labels)


@given(labelled_groups, st.integers(2, 5))
def test_dealt_folds_have_whole_groups_and_none_is_empty(rows, n_folds):
    labels, groups = np.array(rows).T
    groups, rng = np.unique(groups, return_inverse=True)[1], np.random.default_rng(0)
    if len(set(groups)) < n_folds:
        with pytest.raises(ValueError, match="copies of a text are one group"):
            deal_folds(labels, groups, n_folds, rng)
    else:
        folds = deal_folds(labels, groups, n_folds, rng)
        assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
        assert set(folds) == set(range(n_folds))
