"""The words after a negator have rows of their own."""

import pickle

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import f1_score
from toy import negated_sentiment, sentiment, unseen_sentiment, with_words

import fastsub as fs

TRAIN, TEST = negated_sentiment(*sentiment(600)), negated_sentiment(*unseen_sentiment(300))


@pytest.fixture(scope="module")
def negating(vectors):
    return with_words(vectors, "not", "don't", ",", "été")


@pytest.fixture(scope="module")
def model(negating):
    return fs.NLSEClassifier(negating, n_models=2, random_state=0).fit(*TRAIN)


def plain_ids(tokens, words):
    ids, n_left = [], 0
    for token in tokens:
        is_negator = token in ("not", "don't")
        is_negated = n_left > 0 and token[:1].isalnum() and not is_negator
        n_left = 4 if is_negator else n_left - 1 if is_negated else 0
        ids.append(words.index(token) + len(words) * is_negated if token in words else -1)
    return ids


def test_it_learns_what_a_bag_of_words_cannot(model, negating, tmp_path):
    assert model.score(*TEST) > 0.95
    bag = fs.NLSEClassifier(negating, negators=None, random_state=0).fit(*TRAIN)
    assert bag.score(*TEST) < 0.85
    model.save(tmp_path / "model")
    for copy in (fs.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(TEST[0]), model.predict_proba(TEST[0]))


def test_ids_and_probabilities_match_a_plain_reference(negating, fit_weights, rng):
    model = fs.NLSEClassifier(negating, n_models=2, random_state=0)
    weights, E = fit_weights(model, *TRAIN), negating.matrix
    choices = ["not", "don't", ",", "!", "", "été", "unheard", "positive1", "filler1", "filler2"]
    texts = [rng.choice(choices, n).tolist() for n in [*range(1, 70)] * 2]  # in runs of 32
    ids, offsets = model.predictor_.encode(texts)
    rows = np.block([[E, 0 * E], [0 * E, E], [np.zeros(2 * negating.dim)]])
    for i, tokens in enumerate(texts):
        expected = plain_ids(tokens, negating.words)
        assert ids[offsets[i] : offsets[i + 1]].tolist() == expected
        hidden = expit(rows[expected] @ weights.S.T + weights.hidden_bias).mean(axis=0)
        probabilities = softmax(weights.Y @ hidden + weights.intercept)
        np.testing.assert_allclose(model.predict_proba([tokens])[0], probabilities, atol=1e-5)


def test_explanations_see_negation_and_lists_of_words_do_not(model, negating):
    (_, plain), _, (_, negated) = model.explain("positive1 not positive1")
    assert plain["positive"] > plain["negative"]
    assert negated["positive"] < negated["negative"]
    assert all(word.startswith("positive") for word, _ in model.top_words(3)["positive"])
    S = model._projection.S[:, : negating.dim]
    np.testing.assert_allclose(model.adapted_vectors().matrix, negating.matrix @ S.T, atol=1e-4)


@pytest.mark.parametrize("update", ["all", "oov"])
def test_updated_embeddings_fold_into_their_own_rows(negating, rng, update):
    """Random labels, which only the updated rows can fit."""
    texts = [f"w{i % 20} not w{i % 30} filler{i % 7}" for i in range(120)]
    labels = rng.choice(["positive", "negative"], 120)
    model = fs.NLSEClassifier(negating, n_models=1, update_embeddings=update, random_state=0)
    held = [f"filler11 {text}" for text in texts]
    with pytest.warns(UserWarning, match="of the tokens"):
        model.set_params(calibrate=False).fit(texts, labels, validation=(held, labels))
    score = f1_score(labels, model.predict(held), average="macro")
    assert score == pytest.approx(max(model.validation_scores_))


def test_own_negators_in_any_letter_case(vectors):
    cased = with_words(vectors, "Pas")
    cased = fs.WordVectors(cased.words, cased.matrix, "whitespace")
    train, test = (([t.replace("not", "Pas") for t in texts], y) for texts, y in (TRAIN, TEST))
    assert (
        fs.NLSEClassifier(cased, negators={"pas"}, random_state=0).fit(*train).score(*test) > 0.95
    )


def test_texts_with_no_negation_train_no_second_table(negating):
    plain, found = (
        fs.NLSEClassifier(negating, negators=negators, epochs=2, random_state=0)
        .fit(*sentiment(99), validation=TEST)
        .predict_proba(TEST[0])
        for negators in (None, "english")
    )
    assert np.array_equal(plain, found)


@pytest.mark.parametrize("negators", ["not", True, [1], iter(["not"])])
def test_bad_negators(negating, negators):
    with pytest.raises(ValueError, match="negators"):
        fs.NLSEClassifier(negating, negators=negators).fit(*TRAIN)
