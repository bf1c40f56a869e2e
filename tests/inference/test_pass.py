"""The one pass gives the plain reference's logits, and the same bits however it is run."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import LAYOUTS, WORDS, plain_logits, predictor_of, random_block

import fastsub as fs
from fastsub._isa import vector_lanes
from fastsub._native.text import Pass, Texts
from fastsub.inference import multi
from fastsub.inference.table import Block, Prior, Table
from fastsub.models.supervised.dataset import Dataset
from fastsub.text.fasttext import FastTextTokenizer
from fastsub.text.features import EvidenceRule, Features
from fastsub.text.tokenizer import as_tokenizer
from fastsub.text.vocabulary import Vocabulary

TWEET = fs.TweetTokenizer()._rules
RULES = [
    TWEET,
    fs.TweetTokenizer(False, split_contractions=True, rules_version=1)._rules,
    FastTextTokenizer()._rules,
    0,
]
PIECES = [
    *WORDS,
    *"      \t\n\0,.!?()'#é😀7\ud83d\ufffd",
    *("GOOD", "Not", "n't", "odd", "@name", "http://t.co/Ab1", "www.a.org", "&amp;", "__label__x"),
    *("abcdefghijklmno", "abcdefghijklmnop", "x1" * 63),
]
RULE = EvidenceRule(False, True, 1.5, 0.7)


def random_texts(rng, lengths, pieces=PIECES):
    return ["".join(pieces[i] for i in rng.integers(len(pieces), size=n)) for n in lengths]


def packed(texts, rules=TWEET):
    return Texts(texts, rules, checks_lists=False)


@cache
def table_of_all(rules, seed=0):
    rng = np.random.default_rng(seed)
    texts = random_texts(rng, range(40))
    blocks = [
        random_block(rng, texts, *layout, rules)
        for layout in rng.permutation(np.array(LAYOUTS, object))
    ]
    return Table(blocks, rng.normal(size=3).astype("f"), Prior(np.float32([1, 0, -1]), RULE))


def logits_of(table, texts, n_threads=1, **how):
    return Pass([table.native], vector_lanes(), **how).predict(texts, "logits", n_threads)


def assert_plain(table, texts):
    expected = plain_logits(table, texts)
    sizes = 1 + np.abs(expected).max(axis=1, keepdims=True)  # a float's error follows its sum
    np.testing.assert_allclose(logits_of(table, texts) / sizes, expected / sizes, 0, 1e-5)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_each_block_on_each_instruction_set(isa, rng, layout):
    texts = random_texts(rng, [*range(30), 3000])
    for n_classes in (3, 77):
        block = random_block(rng, texts, *layout, TWEET, n_classes)
        assert_plain(Table([block], np.zeros(n_classes, "f")), packed(texts))


def test_blocks_that_have_one_output_layer(isa, rng):
    texts, kinds = random_texts(rng, range(30)), ["terms", "char n-grams"] * 2
    blocks = [random_block(rng, texts, kind, "unit length", 5, "floats", TWEET) for kind in kinds]
    blocks[:3] = [
        replace(block, output_layer=blocks[0].output_layer.copy()) for block in blocks[:3]
    ]
    assert_plain(Table(blocks, np.zeros(3, "f")), packed(texts))


raw_texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
token_lists = st.lists(st.sampled_from(["", "a b", *PIECES]), max_size=5)


@pytest.mark.parametrize("rules", RULES)
@settings(max_examples=30)
@given(texts=st.lists(raw_texts | token_lists, max_size=8))
def test_any_texts(rules, texts):
    table, texts = table_of_all(rules), packed(texts, rules)
    assert_plain(table, texts)
    assert np.array_equal(table.compiled.predict(texts, "logits", 1), logits_of(table, texts))


@pytest.mark.parametrize("rules", RULES)
def test_texts_that_are_cut_into_pieces(rng, rules):
    unending = [piece for piece in PIECES if piece != "</s>"]
    unspaced = [piece for piece in unending if not piece.isspace() and "://" not in piece]
    long_chunk = random_texts(rng, [700], unspaced)[0]
    texts = [long_chunk, f"not {long_chunk} {long_chunk}\n", " " * 9000, " " * 5000 + "not good"]
    texts += [rng.choice(unending, 1500).tolist(), "not good " * 600 + "</s> day" * 600, "", "day"]
    assert_plain(table_of_all(rules), packed(texts + random_texts(rng, [2500], unending), rules))


def test_spellings_that_differ_late_are_told_apart(rng):
    words = [f"{'abcdefghij' * 14:.{n}}{end}" for n in range(135) for end in ("\0", "y", "z")]
    features = Features("words", Vocabulary.from_words(words))
    rows = np.arange(1 + len(words), dtype="f")[:, None]
    table = Table([Block(features, "sum", rows)], np.zeros(1, "f"))
    for texts in (words, words, [[word] for word in words]):
        assert np.array_equal(table.compiled.predict(packed(texts, 0), "logits", 1), rows[1:])


def test_long_spellings_that_share_their_place_in_the_cache_are_told_apart():
    words = [f"fifteen-letters{i:04}" for i in range(9000)]
    rows = np.arange(1 + len(words), dtype="f")[:, None]
    table = Table([Block(Features("words", Vocabulary.from_words(words)), "sum", rows)], rows[0])
    one_pass = Pass([table.native], vector_lanes(), 2048)
    for texts in (words[:4], words):
        assert np.array_equal(
            one_pass.predict(packed(texts, 0), "logits", 1), rows[1:][: len(texts)]
        )


def test_runs_that_are_as_full_as_they_can_be(rng):
    """A run's arrays are one allocation, so a sanitizer would not see one overflow."""
    texts = ["a,b,c,d,a,b,c,d, " * 500, "a," * 4096, "a " * 5000, "t.co/a,@a," * 1000]
    texts += ["a " * 63 + "a"] * 64 + ["AA http://a " * 800, "a," * 2047 + " " + "b," * 2048]
    layouts = ("terms", "unit length", 1, "floats"), ("words", "mean", 1, "floats")
    blocks = [random_block(rng, texts, *layout, TWEET) for layout in layouts]
    table = Table(blocks, np.zeros(3, "f"), Prior(np.float32([1, 0, -1]), RULE))
    assert_plain(table, packed(texts * 2))


@pytest.mark.parametrize("n_keys", [0, 1, 700, 30_000])
def test_every_key_finds_its_row_and_a_repeated_one_is_refused(n_keys):
    texts = packed([f"a{i} b{i}" for i in range(n_keys + 50)], 0)
    features = Features("terms", Vocabulary.from_words([])).learn([(texts, None)], n_keys + 50)
    features = replace(features, keys=features.keys[:n_keys])
    rows = np.float32([[i, i > 0] for i in range(1 + n_keys)])
    found = logits_of(Table([Block(features, "unit length", rows)], rows[0, :1]), texts)
    assert found[:, 0].tolist() == [*range(1, 1 + n_keys), *[0] * 50]
    twice = replace(features, keys=np.append(features.keys, np.uint64([7, 7])))
    with pytest.raises(ValueError, match="damaged"):
        Table([Block(twice, "unit length", np.pad(rows, [(0, 2), (0, 0)]))], rows[0, :1])


def test_the_batch_the_cache_and_the_threads_change_no_bit(isa, rng):
    table, texts = table_of_all(TWEET), random_texts(rng, [*range(150), 2000, 5])
    alone = np.vstack([logits_of(table, packed([text])) for text in texts])
    for size in (512, 1 << 18, 1 << 25):
        one_pass = Pass([table.native], vector_lanes(), size)

        def matches(seed, one_pass=one_pass):
            order = np.random.default_rng(seed).permutation(len(texts))
            found = one_pass.predict(packed([texts[i] for i in order]), "logits", 1 + seed % 2)
            return np.array_equal(found, alone[order])

        with ThreadPoolExecutor(3) as pool:
            assert all(pool.map(matches, range(4)))


def test_one_table_serves_other_rules_and_the_ids_of_a_data_set(rng):
    table, texts = table_of_all(TWEET), random_texts(rng, [*range(20), 2000])
    dataset = Dataset.tokenize(as_tokenizer("tweet"), texts, [], reads_surface=True)
    for source in (packed(texts), packed(texts, 0), packed(texts)):
        assert np.array_equal(table.compiled.predict(source, "logits", 1), logits_of(table, source))
    recalled = table.compiled.predict(dataset.texts(np.arange(len(texts))), "logits", 1)
    assert np.array_equal(recalled, logits_of(table, packed(texts)))


def test_distinct_words_outlast_the_stamps(rng):
    block = random_block(rng, ["good day"], "terms", "unit length", 3, "floats")
    table = Table([block], np.zeros(3, "f"))
    logits = logits_of(table, packed(["good day", *[""] * (2**16 - 2), "good day"] * 2, 0))
    assert logits[0].any()
    assert np.array_equal(logits[[2**16 - 1, 2**16, -1]], logits[[0, 0, 0]])


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
def test_a_window_rounds_little_and_cannot_overflow(isa, rng, dtype):
    rows = rng.normal(size=(4, 3 * 5)).astype("f")
    rows[1], rows[2] = 3, -3
    window = Block(Features("words", Vocabulary.from_words("abc")), "window", rows)
    texts = packed(["a " * 3000, "b " * 9, "c a b x c"], 0)
    rounded = Table([window.rounded(dtype)], np.zeros(10, "f"))
    rounded_logits, rounded.blocks = logits_of(rounded, texts), [window]
    step = 9 / (np.iinfo(dtype).max - 1)
    np.testing.assert_allclose(rounded_logits, plain_logits(rounded, texts), atol=1.5 * step)


@pytest.mark.parametrize("n_words", [300_000, pytest.param(2**26, marks=pytest.mark.large)])
def test_sums_hold_on_the_longest_line(n_words):
    features = Features("words", Vocabulary.from_words("a"))
    mean = Block(features, "mean", np.float32([[0, 0], [0.1, 0.3]]))
    window = Block(features, "window", np.float32([[0, 0, 0], [0, 7, 0]]))
    logits = logits_of(Table([mean, window], np.zeros(2, "f")), packed(["a " * n_words], 0))
    np.testing.assert_allclose(logits, [[7.1, 7.3]], rtol=1e-5)


@pytest.mark.parametrize("most_shared_columns", [100, 10_000])
def test_several_models_answer_as_each_does_alone(monkeypatch, rng, most_shared_columns):
    monkeypatch.setattr(multi, "_MOST_SHARED_COLUMNS", most_shared_columns)
    texts = random_texts(rng, [*range(60), 3000])
    prior = Prior(np.float32([1, 0, -1]), RULE)
    models = {
        "all": predictor_of(table_of_all(TWEET).blocks, rng, prior, "tweet"),
        "spaces": predictor_of(table_of_all(0).blocks[:9], rng, thresholds=np.full(3, 0.4)),
        "few": predictor_of([random_block(rng, texts, *LAYOUTS[7], TWEET)], rng, prior, "tweet"),
        "some": predictor_of(table_of_all(TWEET, 1).blocks[:5], rng, None, "tweet"),
        "scores": fs.TextRegressor(random_state=0, n_threads=1).fit(texts[:60], np.arange(60.0)),
    }
    together = pickle.loads(pickle.dumps(fs.MultiPredictor(models, n_threads=2)))
    assert list(together.models) == list(models)
    for some in ([*texts, ["not", "good"]], []):
        answers, rows = together.predict(iter(some)), together.predict_proba(some)
        for name, model in together.models.items():
            assert list(answers[name]) == list(model.predict(some))
            assert np.array_equal(rows[name], model.predict_proba(some))


@pytest.mark.parametrize(
    ("models", "message"),
    [({}, "at least one"), ([], "must be a dict"), ({"a": "a.bin"}, "must be a Predictor")],
)
def test_what_is_no_models_is_refused(models, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fs.MultiPredictor(models)
