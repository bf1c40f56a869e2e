"""Every pooling and layout of a table, beside a plain twin, and through a file."""

import pickle

import numpy as np
import pytest
import twins
from scipy import sparse
from scipy.special import expit, softmax

import fastsub as fs
from fastsub._native.text import Texts, TokenizedTexts
from fastsub.inference.head import Head
from fastsub.inference.matrix import QuantizedMatrix, SparseMatrix
from fastsub.inference.table import Block, Prior, Table
from fastsub.targets.classes import Classes
from fastsub.targets.label_lists import LabelLists
from fastsub.text.features import EvidenceRule, Features
from fastsub.text.tokenizer import as_tokenizer
from fastsub.text.vocabulary import Vocabulary

WORDS = ["not", "good", "day", "中文"]
LAYOUTS = [
    # features, pooling, what is pooled, how rows are held
    ("words", "sum", 3, "floats"),
    ("words", "mean", 7, "floats"),
    ("words", "window", 2, "floats"),
    ("words", "window", 2 * 119, "floats"),
    ("terms", "unit length", 1, "floats"),
    ("terms", "unit length", 3, "sparse"),
    ("terms", "mean", 1, "floats"),
    ("char n-grams", "unit length", 3, "floats"),
    ("char n-grams", "sum", 9, "sparse"),
    ("words", "sum", 21, "floats"),
    ("words", "sum", 150, "floats"),
    ("words", "mean", 2, "bytes"),
    ("words", "sum", 37, "bytes"),
    ("words", "window", 2 * 119, "bytes"),
    ("terms", "unit length", 3, "bytes"),
]


def random_block(rng, texts, kind, pooling, n_pooled, row_type):
    """Returns it with its rows, dense."""
    features = Features(kind, Vocabulary.from_words(WORDS), np.uint8([4, 0, 0, 0]))
    if kind != "words":
        features = Features(kind, features.vocabulary).learn(
            [(Texts([t], 0), None) for t in texts[:9]], 30
        )
    width = {"window": n_pooled // 2 * 3, "unit length": n_pooled + 1}.get(pooling, n_pooled)
    rows = dense = rng.normal(size=(1 + len(features), width)).astype("f")
    if pooling == "unit length":
        dense[:, -1] = np.abs(dense[:, -1]) * (np.arange(len(dense)) > 0)
    if row_type == "bytes":
        rows = QuantizedMatrix.of(dense)
        dense, exact = rows.take(np.arange(len(dense)), 0), dense
        assert np.all(np.abs(dense - exact) <= np.abs(exact).max(axis=1, keepdims=True) / 200)
    if row_type == "sparse":
        dense *= rng.random(dense.shape) < 0.6
        matrix = sparse.csr_matrix(dense)
        rows = SparseMatrix(width, matrix.data, matrix.indptr.astype(np.int64), matrix.indices)
    output_layer = None if n_pooled == 3 else rng.normal(size=(n_pooled, 3)).astype("f") / n_pooled
    return Block(features, pooling, rows, output_layer), dense


@pytest.fixture
def texts(rng):
    return [rng.choice([*WORDS, "odd", "中", ","], n).tolist() for n in [5, *range(12), 70]]


def predictor_of(blocks, rng, prior=None, **decisions):
    table = Table(blocks, rng.normal(size=3).astype("f"), prior)
    head = Head(
        (LabelLists if "thresholds" in decisions else Classes)(
            np.array(["a", "b", "c"]), **decisions
        )
    )
    return fs.Predictor._from_parts(as_tokenizer("whitespace"), table, head)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_a_block_matches_the_twin_and_scales(isa, rng, texts, layout):
    block, dense = random_block(rng, texts, *layout)
    factors, order = np.float32([0.5, 2, 3]), np.array([1, 2, 0])
    if layout[-1] == "bytes":
        factors, order, model = 1, slice(None), predictor_of([block], rng)
    else:
        model = predictor_of([block.scaled(factors, order)], rng)
    for tokens, found in zip(texts, model.predict_proba(texts), strict=True):
        pooled = twins.pool(dense[1 + model.encode([tokens])[0]].astype(float), block.pooling)
        logits = pooled if block.output_layer is None else pooled @ block.output_layer
        expected = softmax((factors * logits)[order] + model.intercept_)
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    "decisions",
    [
        {},
        {"prior": Prior(np.float32([1, 0, -1]), EvidenceRule(by_share=True))},
        {"prior": Prior(np.float32([1, 0, -1]), EvidenceRule(False, True, 1.5, 0.7))},
        {"class_weight": np.array([1, 9, 0.1])},
        {"thresholds": np.array([0.2, 0.5, 0.9])},
    ],
)
def test_all_blocks_together_explain_decide_and_survive_a_file(rng, texts, tmp_path, decisions):
    model = predictor_of([random_block(rng, texts, *own)[0] for own in LAYOUTS], rng, **decisions)
    probabilities, is_multilabel = model.predict_proba(texts), "thresholds" in decisions
    for tokens, expected in zip(texts, probabilities, strict=True):
        logits = model.intercept_ + sum(
            np.array([*own.values()]) for _, own in model.explain(tokens)
        )
        np.testing.assert_allclose(
            (expit if is_multilabel else softmax)(logits), expected, atol=1e-5
        )

    if is_multilabel:
        labels = [model.classes_[row >= model.thresholds_].tolist() for row in probabilities]
    else:
        weights = decisions.get("class_weight", 1)
        labels = model.classes_[(probabilities * weights).argmax(axis=1)].tolist()
    model.save(tmp_path / "model")
    for copy in (model, fs.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(texts * 90), np.tile(probabilities, (90, 1)))
        assert list(copy.predict(texts)) == list(copy.predict(iter(texts))) == labels
        assert [label for label, _ in copy.predict_stream(texts, batch_size=3)] == labels
        assert len(copy.predict(iter([]))) == 0


@pytest.mark.parametrize("any_token_counts", [False, True])
@pytest.mark.parametrize("by_share", [False, True])
def test_a_prior_takes_over_as_evidence_runs_out(isa, rng, any_token_counts, by_share):
    words = Vocabulary.from_words(["good", "!", ":(", "<user>"])
    ngrams = Features("char n-grams", words).learn([(Texts(["abc"], 0), None)], 99)
    block = Block(ngrams, "sum", rng.normal(size=(1 + len(ngrams), 3)).astype("f"))
    rule = EvidenceRule(any_token_counts, by_share)
    intercept, prior = np.float32([3, 1, 0]), Prior(np.float32([0, 1, 2]), rule)
    evidence = {"": 0, "xyz": 0, "xyz good": 1, ":(": 1, "<user> ! xyz": any_token_counts}
    # Of the ten n-grams of "abd", three are known, and of those of "axy", one.
    partial = {"abd": 1, "axy": 0.6, "good xyzxyz": 0.6, ":( xyzxyz": 0, "good " * 4 + "x" * 99: 1}
    evidence |= partial if by_share else dict.fromkeys(partial, 1)
    plain, shrunk = (
        Table([block], intercept, given).compiled.predict(Texts(evidence, 0), "logits", 1)
        for given in (None, prior)
    )
    shares = np.array([[share] for share in evidence.values()])
    np.testing.assert_allclose(shrunk, prior.logits + shares * (plain - prior.logits), atol=1e-6)


def test_few_words_and_unknown_words_leave_the_logits_near_the_prior(isa, rng):
    words = Vocabulary.from_words(["good", "wonderful", "1", "!"])
    block = Block(Features("words", words), "mean", rng.normal(size=(5, 3)).astype("f"))
    prior = Prior(np.float32([0, 1, 2]), EvidenceRule(brevity_cost=2, unknown_cost=3))
    # A word counts as a quarter a byte, up to 1, and punctuation does not count.
    strengths = {"1": 1 / 33, "good": 1 / 3, "wonderful !": 1 / 3, "good good": 2 / 3, "! xyz": 0}
    strengths |= {"good other": 1 / 3, "good xy": 9 / 26, "good " * 10: 50 / 51}
    plain, shrunk = (
        Table([block], np.float32([3, 1, 0]), given).compiled.predict(
            Texts(strengths, 0), "logits", 1
        )
        for given in (None, prior)
    )
    factors = np.array([[strength] for strength in strengths.values()])
    np.testing.assert_allclose(shrunk, prior.logits + factors * (plain - prior.logits), atol=1e-6)


def test_a_pair_is_shared_by_its_words_and_a_window_goes_to_its_middle(rng):
    words = Vocabulary.from_words(WORDS)
    pairs = Features("terms", words).learn([(Texts(["not good"], 0), None)], 1)
    rows = np.zeros((6, 3), "f")
    rows[-1] = 6, 0, -6
    explanation = predictor_of([Block(pairs, "sum", rows)], rng).explain("day not good")
    assert [values["a"] for _, values in explanation] == [0, 3, 3]

    rows = np.zeros((5, 3), "f")
    rows[1, 0] = 1  # "not", as the word before
    window = Block(Features("words", words), "window", rows, np.float32([[1, 0, -1], [3, 0, -3]]))
    explanation = predictor_of([window], rng).explain("not good day")
    assert [values["a"] for _, values in explanation] == [0, 2, 0]


@pytest.mark.parametrize("n_tokens", [0, 2])
def test_raw_texts_may_follow_those_of_a_data_set(rng, texts, n_tokens):
    model = predictor_of([random_block(rng, texts, *LAYOUTS[0])[0]], rng)
    raw = ["good day", "not odd"], ["中文 not good day", "odd"]
    expected = pickle.loads(pickle.dumps(model)).predict_proba(raw[1])
    model.predict_proba(raw[0])
    ids, offsets = np.int32([1, 2]), np.int64([0, n_tokens])
    own = TokenizedTexts(model._vocabulary.index, ids, offsets, np.int64([0]))
    model._table.compiled.predict(own, "logits", 1)
    assert np.array_equal(model.predict_proba(raw[1]), expected)
