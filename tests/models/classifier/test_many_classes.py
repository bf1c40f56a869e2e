"""With many classes and many texts, the n-gram part has a low rank."""

import numpy as np
import pytest
from scipy.special import softmax

import fastsub as fs
from fastsub.models.classifier.parts import low_rank

N_CLASSES = 70
LETTERS = np.random.default_rng(0).permuted(np.tile(np.arange(60), (N_CLASSES, 1)), axis=1)[:, :6]


def sentences(n, seed):
    """Each language has six letters, and most of its words come once. Some have no spaces."""
    rng, labels = np.random.default_rng(seed), np.arange(n) % N_CLASSES
    codes = 0x0561 + LETTERS[labels[:, None], rng.integers(6, size=(n, 30))] % 38
    codes[labels % 5 > 0, 5::6] = ord(" ")
    return ["".join(map(chr, row)) for row in codes], labels


TRAIN, TEST = sentences(1400, 0), sentences(350, 1)
FEW = TRAIN[1][:700]


def fit(texts, labels, **params):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(low_rank, "LEAST_LOGITS", 0)
        patch.setattr(low_rank, "LEAST_TEXTS_A_CLASS", 10)
        return fs.TextClassifier(random_state=0, **params).fit(texts, labels)


def has_low_rank(model):
    return all(b.output_layer is not None for b in model.predictor_._table.blocks)


@pytest.fixture(scope="module")
def model():
    return fit(*TRAIN)


def test_new_words_are_told_by_rows_of_one_cache_line(model):
    assert [b.rows.codes.shape[1] for b in model.predictor_._table.blocks] == [64, 64]
    assert model.score(*TEST) > 0.95
    assert model.predict_proba(TEST[0]).max(axis=1).mean() > 0.9
    assert model.predict_proba(["", "unheard of"]).max() < 2 / N_CLASSES


def test_it_is_saved_compressed_and_explained(model, tmp_path):
    model.save(path := tmp_path / "model")
    assert np.array_equal(fs.load(path).predict_proba(TEST[0]), model.predict_proba(TEST[0]))
    assert model.compress(path.stat().st_size // 2).score(*TEST) > 0.9
    text = TRAIN[0][1]
    logits = sum(np.array([*values.values()]) for _, values in model.explain(text))
    found = softmax(logits + model.predictor_.intercept_)
    np.testing.assert_allclose(found, model.predict_proba([text])[0], atol=0.01)


def test_the_threads_do_not_change_it():
    few = [each[:700] for each in TRAIN]
    one, two = (fit(*few, n_threads=n, validation_fraction=0.5) for n in (1, 2))
    assert has_low_rank(one)
    assert np.array_equal(one.predict_proba(TEST[0]), two.predict_proba(TEST[0]))


def test_words_and_their_order_are_learnt():
    """Two classes have the same two words, and so differ by their pair alone."""
    labels = np.arange(1400) % N_CLASSES
    texts = [" ".join([f"a{k // 2}", f"b{k // 2}"][:: 1 - 2 * (k % 2)]) for k in labels]
    texts = [f"{text} {i}" for i, text in enumerate(texts)]
    model = fit(texts[:1050], labels[:1050], validation_fraction=0)
    assert has_low_rank(model)
    assert model.score(texts[1050:], labels[1050:]) > 0.95


@pytest.mark.parametrize(
    ("labels", "n_tokens"),
    [(FEW[:-1], 1), (FEW % 32, 1), ([[k] for k in FEW], 1), (FEW, 65)],
    ids=["few texts", "few classes", "lists of labels", "long texts"],
)
def test_other_tasks_have_svms(labels, n_tokens):
    texts = [f"w{i % N_CLASSES} " * n_tokens for i in range(len(labels))]
    assert not has_low_rank(fit(texts, labels, validation_fraction=0))
