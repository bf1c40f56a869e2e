"""Every form of label becomes one sparse matrix, and a new kind needs only a class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from toy import ratings

import fastsub as fs
from fastsub import targets
from fastsub.targets import read_labels
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.links import SIGMOIDS, SOFTMAX
from fastsub.targets.matrix import TargetMatrix
from fastsub.targets.scores import N_KNOTS, Scores


def encoded(labels, kind=None):
    """The sorted classes, and the rows under them."""
    read = read_labels(labels, kind)
    outputs = read.kind.of(read)
    outputs = outputs.reordered(outputs.classes.argsort())
    return outputs.classes.tolist(), outputs.encode(read).dense(len(outputs.classes)).tolist()


def test_the_sparse_matrix_agrees_with_a_dense_one(rng):
    for _ in range(50):
        dense = rng.integers(4, size=rng.integers(1, 9, 2)).astype("f")
        matrix, (n_rows, width) = TargetMatrix.of_dense(dense), dense.shape
        rows, weights = rng.integers(n_rows, size=5), rng.random(n_rows)
        assert np.array_equal(matrix.take(rows).dense(width), dense[rows])
        assert np.allclose(matrix.totals(width, weights), weights @ dense)
        assert np.array_equal(matrix.where(matrix.values > 1).dense(width), dense * (dense > 1))
        assert np.array_equal(TargetMatrix.stacked([matrix] * 2).dense(width), [*dense, *dense])
        halved = matrix.renumbered(np.arange(width) // 2).merged()
        assert np.array_equal(halved.dense(width), dense @ np.eye(width)[np.arange(width) // 2])
        filled = np.flatnonzero(dense.any(axis=1))
        assert np.array_equal(matrix.take(filled).heaviest(), dense[filled].argmax(axis=1))


@pytest.mark.parametrize("link", [SOFTMAX, SIGMOIDS])
def test_a_links_gradient_is_its_probabilities_less_the_targets(rng, link):
    logits, step = rng.normal(size=(2, 5, 4))
    truth = rng.dirichlet(np.ones(4), 5)
    up, down = (link.cross_entropy(logits + sign * 1e-6 * step, truth)[0] for sign in (1, -1))
    errors = link.cross_entropy(logits, truth)[1] - truth
    assert np.allclose((up - down) / 2e-6, (errors * step).sum(axis=1))


@pytest.mark.parametrize(
    "labels",
    [
        [{0: 3, 1: 1}, {2: 5, 0: 0}],
        pd.Series([{1: 0.25, 0: 0.75}, {2: 1}]),
        np.array([[3, 1, 0], [0, 0, 2]]),
        [[0.75, 0.25, 0], [0, 0, 1]],
        pd.DataFrame({2: [0, 9], 0: [6, 0], 1: [2, 0]}),
        csr_matrix([[3, 1, 0], [0, 0, 2]]),
    ],
)
def test_votes_in_any_form_become_shares(labels):
    assert encoded(labels) == ([0, 1, 2], [[0.75, 0.25, 0], [0, 0, 1]])


def test_labels_may_come_from_polars_and_arrow():
    pl = pytest.importorskip("polars", reason="needs the test-all extra")
    pa = pytest.importorskip("pyarrow", reason="needs the parquet extra")
    votes, lists = {"b": [1, 0], "a": [3, 2]}, [["a", "b"], ["a"]]
    for labels in pl.DataFrame(votes), pa.table(votes), pa.table(votes).to_struct_array():
        assert encoded(labels) == (["a", "b"], [[0.75, 0.25], [1, 0]])
    for labels in pl.Series(lists), pa.array(lists), pl.DataFrame({"a": [1, 1], "b": [1, 0]}):
        assert encoded(labels) == (["a", "b"], [[1, 1], [1, 0]])


def test_in_a_file_unnamed_votes_are_refused_and_probabilities_go_by_position(write):
    def read(*rows):
        lines = (f'{{"text": "a text", "label": {row}}}\n' for row in rows)
        return fs.io.read_labelled(write("".join(lines), "votes.jsonl"))[1]

    assert read([0.25, 0.75], [0.6, 0.4]) == [{0: 0.25, 1: 0.75}, {0: 0.6, 1: 0.4}]
    with pytest.raises(ValueError, match=r"votes\.jsonl.*rows of votes"):
        read([0, 3, 0], [1, 2, 0])


def test_independent_probabilities_are_not_scaled():
    labels = [{"a": 0.75, "b": 0.5}, {}, {"c": 0}]
    assert encoded(labels, LabelLists) == (["a", "b", "c"], [[0.75, 0.5, 0], [0] * 3, [0] * 3])


@pytest.mark.parametrize(
    ("labels", "kind", "problem"),
    [
        ([{"a": 1}, {"a": 1, "b": -1}], None, "label 1 has -1"),
        ([{"a": 1}, {"b": float("nan")}], None, "label 1 has nan"),
        ([{"a": 1}, {"b": "2"}], None, "label 1 has '2'"),
        ([{"a": 1}, {"b": None}], None, "label 1 has None"),
        (np.array([[1, 2], [np.inf, 0]]), None, "label 1 has inf"),
        ([{"a": 1, "b": 1}, {"a": 0}], None, "label 1 gives nothing"),
        ([{"a": 1}, "b"], None, "label 1 is no dict"),
        ([{"a": 1}, {2: 1}], None, "mix numbers and strings"),
        ([{"a": 0.5}, {"b": 3}], LabelLists, "label 1 gives 3 to 'b'"),
        ([{"label": 1, "score": 0.9}] * 2, None, "which are no classes"),
        ([[0, 3, 0], [1, 2, 0]], None, "look like rows of votes"),
        ([1, 2.5], None, "scores need a TextRegressor"),
        ([1, float("nan")], Scores, "score 1 is nan"),
        ([1, -np.inf], Scores, "score 1 is -inf"),
        ([1, "2"], Scores, "score 1 is '2'"),
        (pd.Series([1, None], dtype="Int64"), Scores, "score 1 is"),
        ([1, 10**400], Scores, "score 1 is 1000"),
        ([2, 2.0], Scores, "every score is 2.0"),
        (np.ones((2, 2)), Scores, "a score for each text"),
    ],
)
def test_a_bad_label_is_named(labels, kind, problem):
    with pytest.raises(ValueError, match=problem):
        encoded(labels, kind)


@pytest.mark.parametrize("draw", ["normal", "exponential", "poisson", "random"])
def test_a_scores_row_has_the_score_as_its_mean(rng, draw):
    scores = getattr(rng, draw)(size=300)
    knots, rows = map(np.array, encoded(scores, Scores))
    assert 2 <= len(knots) <= N_KNOTS
    assert (rows > 0).sum(axis=1).max() <= 2
    np.testing.assert_allclose(rows @ knots, scores, atol=1e-6 * np.ptp(scores))


def test_a_new_kind_trains_saves_and_is_judged_with_no_other_change(tmp_path):
    @dataclass(frozen=True, eq=False)
    class Ranges(Scores):
        """A score that is known to lie between two numbers."""

        name = "ranges"

        @classmethod
        def recognises(cls, labels):
            return isinstance(labels[0], slice)

        @classmethod
        def read(cls, labels):
            return super().read([(each.start + each.stop) / 2 for each in labels])

    texts, scores = ratings(200)
    ranges = [slice(score - 1, score + 1) for score in scores]
    targets.KINDS.insert(0, Ranges)
    try:
        fs.TextClassifier(random_state=0).fit(texts, ranges).save(tmp_path / "model")
        model = fs.load(tmp_path / "model")
        assert fs.evaluation.score_regressor(model, texts, ranges)["pearson"] > 0.9
    finally:
        targets.KINDS.remove(Ranges)
