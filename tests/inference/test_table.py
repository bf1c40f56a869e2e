"""What a table's blocks and its prior mean, and that they survive a file."""

import pickle

import numpy as np
import pytest
from scipy.special import expit, softmax
from tables import LAYOUTS, WORDS, plain_logits, predictor_of, random_block

import fastsub as fs
from fastsub._native.text import Texts
from fastsub.inference.matrix import QuantizedMatrix
from fastsub.inference.table import Block, Prior, Table
from fastsub.text.features import EvidenceRule, Features
from fastsub.text.vocabulary import Vocabulary

OUR_LAYOUTS = [layout for layout in LAYOUTS if layout[0] != "fasttext"]


@pytest.fixture
def texts(rng):
    return [rng.choice([*WORDS, "odd", "中", ","], n).tolist() for n in [5, *range(12), 70]]


@pytest.mark.parametrize("layout", [each for each in OUR_LAYOUTS if each[3] != "bytes"], ids=str)
def test_a_block_scales_and_reorders_its_logits(rng, texts, layout):
    block, factors, order = random_block(rng, texts, *layout), np.float32([0.5, 2, 3]), [1, 2, 0]
    plain, scaled = (
        plain_logits(Table([each], np.zeros(3, "f")), Texts(texts, 0))
        for each in (block, block.scaled(factors, np.array(order)))
    )
    np.testing.assert_allclose(scaled, (factors * plain)[:, order], atol=1e-5)


def test_eight_bits_keep_a_row_to_a_two_hundredth_of_its_largest_value(rng):
    rows = (rng.normal(size=(99, 7)) * 10 ** rng.uniform(-5, 5, (99, 1))).astype("f")
    errors = np.abs(QuantizedMatrix.of(rows).take(np.arange(99), 0) - rows)
    assert np.all(errors <= np.abs(rows).max(axis=1, keepdims=True) / 200)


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
    model = predictor_of(
        [random_block(rng, texts, *each) for each in OUR_LAYOUTS], rng, **decisions
    )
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
    rows = np.pad(rng.random((len(ngrams), 4), "f"), [(1, 0), (0, 0)])
    block = Block(ngrams, "unit length", rows)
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
    rows = np.zeros((1 + len(pairs), 4), "f")
    rows[-1] = 12, 0, -12, 4
    explanation = predictor_of([Block(pairs, "unit length", rows)], rng).explain("day not good")
    assert [values["a"] for _, values in explanation] == [0, 3, 3]

    rows = np.zeros((1 + len(words), 3), "f")
    rows[1, 0] = 1  # "not", as the word before
    window = Block(Features("words", words), "window", rows, np.float32([[1, 0, -1], [3, 0, -3]]))
    explanation = predictor_of([window], rng).explain("not good day")
    assert [values["a"] for _, values in explanation] == pytest.approx([0, 2, 0])
