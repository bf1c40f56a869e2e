"""Every model of labels gives a word outside the vocabulary the vector of its sub-words."""

import json
import pickle
from functools import partial

import numpy as np
import pytest
from pinned import PINNED, SAVED, saved
from toy import misspelled, sentiment, tagged, with_subwords
from treebanks import parsed, sentiment_trees, treebank

import fastsub as fs
from fastsub.models.classifier.parts import words as part_words

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")

QUICK = {"hidden_dim": 16, "epochs": 6, "learning_rate": 0.03, "random_state": 0, "n_threads": 1}


@pytest.fixture(scope="module")
def spelled(vectors):
    return with_subwords(vectors)


def respelled(words, ending):
    return [misspelled(word, ending) for word in words] if ending else words


def tagging(seed, ending):
    """One token a sentence, so that no neighbour tells its tag."""
    sentences, tags = tagged(150, seed)
    return [respelled(own[2:3], ending) for own in sentences], [own[2:3] for own in tags]


def parsing(seed, ending):
    sentences = treebank(150, seed)
    return ([parsed(respelled(s.words, ending), s.heads, s.upos, s.relations) for s in sentences],)


def composing(seed, ending):
    parses, trees = sentiment_trees(150, seed)
    parses = [parsed(respelled(own.words, ending), own.heads) for own in parses]
    return parses, [fs.io.Tree(p.words, t.phrases) for p, t in zip(parses, trees, strict=True)]


@pytest.fixture(params=["tagger", "parser", "treelstm"])
def network(request):
    if request.param == "tagger":
        return partial(fs.WindowTagger, spelling=False, **QUICK), tagging
    pytest.importorskip("torch", reason="needs the torch extra")
    if request.param == "parser":
        return partial(fs.DependencyParser, batch_size=64, **QUICK), parsing
    return partial(fs.TreeLSTMClassifier, word_dropout=0, **QUICK), composing


@pytest.mark.parametrize(("update", "ending"), [("none", ""), ("none", "x"), ("all", "x")])
def test_a_network_knows_words_first_met_at_prediction(spelled, network, tmp_path, update, ending):
    make, data = network
    model = make(spelled, update_embeddings=update).fit(*data(0, ending))
    assert (model.vectors_ is spelled) == (update == "none")
    model.save(tmp_path / "saved")
    for copy in (model, fs.load(tmp_path / "saved"), pickle.loads(pickle.dumps(model))):
        assert copy.score(*data(1, "y")) > 0.95


def test_without_subwords_it_does_not(vectors, network):
    make, data = network
    model = make(vectors).fit(*data(0, ""))
    assert model.score(*data(1, "y")) < 0.9


def test_saved_networks_give_unknown_words_the_same_answers():
    expected = json.loads((SAVED / "pinned-subwords-2.json").read_text(encoding="utf-8"))
    assert fs.load(saved("tagger-2")).predict(expected["tokens"]) == expected["tagger"]
    pytest.importorskip("torch", reason="needs the torch extra")
    parses = list(map(parsed, expected["tokens"], PINNED["heads"]))
    assert [own.heads for own in fs.load(saved("parser-2")).predict(parses)] == expected["parser"]
    found = fs.load(saved("treelstm-2")).predict_proba(parses)[:, 0]
    np.testing.assert_allclose(found, expected["treelstm"], atol=1e-5)


def test_oov_trains_unknown_words_from_their_subwords_vectors(spelled):
    settings = QUICK | {"learning_rate": 1e-4, "update_embeddings": "oov"}
    sentences = [["neutrally", word, "unheard"] for word in ("neutralish", "once")]
    trained = fs.WindowTagger(spelled, **settings).fit(sentences, [list("aab")] * 2).vectors_
    assert trained.words == [*spelled.words, "neutrally", "unheard"]
    assert np.array_equal(trained.matrix[: len(spelled)], spelled.matrix)
    moves = np.abs(trained[trained.words[-2:]] - spelled[trained.words[-2:]]).max(axis=1)
    assert np.all((moves > 0) & (moves < 0.01))


def test_mapping_keeps_the_subwords(spelled):
    settings = QUICK | {"update_embeddings": "all", "map_unseen": fs.NeighbourMapper()}
    model = fs.WindowTagger(spelled, **settings)
    model.fit(*tagging(0, "x"), validation=tagging(1, "y"))
    assert np.array_equal(model.vectors_["neutrally"], spelled["neutrally"])


@pytest.mark.parametrize(
    "make",
    [
        fs.TextClassifier,
        fs.NLSEClassifier,
        partial(fs.NLSEClassifier, update_embeddings="all", map_unseen=fs.NeighbourMapper()),
        fs.LogLinearClassifier,
    ],
)
def test_a_classifier_has_a_row_for_each_word_that_its_texts_share(spelled, make):
    """So it is the model of plain vectors that list those words."""
    texts, labels = sentiment(300)
    texts = [misspelled(text) + " unheard" for text in texts]
    texts[0] += " neutrally"
    texts[-1] += " neutralish"
    training, held = (texts[:200], labels[:200]), (texts[200:], labels[200:])
    model = make(spelled, random_state=0).fit(*training, validation=held)
    words = model.predictor_._table.blocks[-1].features.vocabulary.words
    new = {word for text in texts for word in text.split() if word not in spelled}
    new -= {"unheard", "neutrally", "neutralish"}
    assert set(words) - {"unheard"} == {*spelled.words, *new}

    words = [word for word in words if word != "unheard"]
    plain = make(fs.WordVectors(words, spelled[words]), random_state=0)
    expected = plain.fit(*training, validation=held).predict_proba(texts)
    assert np.array_equal(model.predict_proba(texts), expected)
    assert model.score(*held) > 0.9


def test_words_past_the_served_ones_keep_their_own_vectors(spelled, monkeypatch):
    monkeypatch.setattr(part_words, "MAX_OTHER_WORDS", 2)
    used = [spelled.words[-1], "neutrally"]
    dataset = part_words.Dataset.tokenize(spelled.tokenizer, [used, used[::-1]], [])
    words = part_words.Words.of(spelled, dataset)
    assert (words.used.words, words.served.words) == (used, spelled.words[:2] + used)
    assert np.array_equal(words.used.matrix, spelled[used])


@pytest.mark.parametrize("update", ["none", "all"])
def test_a_network_learns_as_much_from_vectors_in_capitals(vectors, network, tmp_path, update):
    make, data = network
    upper = fs.WordVectors(map(str.upper, vectors.words), vectors.matrix)
    plain, model = (make(v, update_embeddings=update).fit(*data(0, "")) for v in (vectors, upper))
    assert (model.coverage_, model.loss_) == (plain.coverage_, plain.loss_)
    model.save(tmp_path / "saved")
    assert fs.load(tmp_path / "saved").score(*data(1, "")) == plain.score(*data(1, ""))


def test_a_mapper_completes_vectors_in_capitals_that_a_model_trained(vectors):
    upper = fs.WordVectors(map(str.upper, vectors.words), vectors.matrix)
    model = fs.WindowTagger(upper, update_embeddings="all", **QUICK).fit(*tagging(0, ""))
    complete = fs.NeighbourMapper().complete(upper, model.vectors_)
    assert complete.words == upper.words
    assert not np.array_equal(complete.matrix, upper.matrix)
