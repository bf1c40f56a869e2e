import pickle
from functools import partial

import numpy as np
import pytest
from problems import assert_close
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from toy import N_FORMS, run_then_fork
from treebanks import CLEAN, is_tree, parsed, random_tree, treebank

import fastsub as fs

torch = pytest.importorskip("torch", reason="needs the torch extra")
pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")

TRAIN, TEST = treebank(200), treebank(50, seed=1, forms=range(N_FORMS // 2, N_FORMS))
QUICK = {"hidden_dim": 30, "batch_size": 64, "epochs": 6, "random_state": 0, "n_threads": 1}


@pytest.fixture(scope="module")
def parser(vectors):
    return fs.DependencyParser(vectors, **QUICK).fit(TRAIN)


@pytest.mark.parametrize("make", [fs.DependencyParser, fs.DependencyParser.paper])
@pytest.mark.parametrize("update", ["none", "all"])
def test_it_attaches_unseen_words_by_their_vectors(vectors, make, update):
    before = vectors.matrix.copy()
    model = make(vectors, **QUICK, pos="upos", update_embeddings=update).fit(TRAIN, validation=TEST)
    assert fs.evaluation.attachment_scores(TEST, model.predict(TEST)) == {"uas": 1, "las": 1}
    assert model.score(TEST) == max(model.validation_scores_)
    assert np.array_equal(vectors.matrix, before)
    assert np.array_equal(model.vectors_.matrix, before) == (update == "none")


@pytest.mark.parametrize("activation", ["relu", "cube"])
def test_the_network_is_the_equations_of_the_paper(rng, activation):
    """With two columns of tags, which are added."""
    from fastsub.torch import autograd, networks

    shapes = {"E": (5, 3), "tags": (5, 2), "relations": (5, 2), "H": (6, 3 * (3 + 2) + 2)}
    shapes |= {"hidden_bias": 6, "Y": (4, 6), "intercept": 4}
    w = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    words, upos, xpos, relations = (rng.integers(5, size=(7, n)) for n in (3, 3, 3, 1))
    parts = w["E"][words], w["tags"][upos] + w["tags"][xpos], w["relations"][relations]
    hidden = np.hstack([part.reshape(7, -1) for part in parts]) @ w["H"].T + w["hidden_bias"]
    hidden = hidden**3 if activation == "cube" else np.maximum(hidden, 0)
    network = networks.parser_network(np.stack([upos, xpos]), relations, activation, None)
    assert_close(autograd.logits(network, w, words), hidden @ w["Y"].T + w["intercept"])


@pytest.mark.parametrize("name", ["dropout", "word_dropout"])
def test_each_dropout_makes_the_training_loss_higher(vectors, name):
    settings = QUICK | {"epochs": 2, "learning_rate": 0.02, "dropout": 0, "word_dropout": 0}
    without, heavy = (
        fs.DependencyParser(vectors, **settings | {name: share}).fit(TRAIN).loss_[-1]
        for share in (0, 0.8)
    )
    assert heavy > 2 * without


def test_x_stands_for_the_treebank(parser):
    fitted = clone(parser).fit(X=TRAIN, y=None)
    assert fitted.loss_ == parser.loss_
    assert fitted.score(X=TEST) == parser.score(TEST)
    assert fitted.predict(X=TEST)[0].heads == parser.predict(TEST)[0].heads


def test_it_trains_on_crossing_arcs_and_always_gives_one_tree(vectors, rng):
    lengths = [1, 2, 300, *rng.integers(1, 20, 40)]
    random = [parsed(rng.choice(vectors.words, n), random_tree(rng, n)) for n in lengths]
    model = fs.DependencyParser(vectors, **QUICK | {"epochs": 1}).fit(random)
    for weight in (None, 0, np.nan, -np.inf):
        if weight is not None:
            model._weights["intercept"][:] = weight
        for sentence in model.predict(random[3:] if weight is not None else random):
            assert is_tree(sentence.heads)
            assert [r == "root" for r in sentence.relations] == [h == 0 for h in sentence.heads]


def test_a_sentence_is_parsed_alike_alone_and_in_any_batch(parser, monkeypatch):
    monkeypatch.setattr("fastsub.models.parser.parsing._TOKENS_AT_ONCE", 10)
    bare = [fs.io.Sentence.from_words(s.words, s.upos) for s in TEST]
    assert parser.predict(iter(bare)) == [parser.predict([s])[0] for s in bare] == TEST
    assert bare[0].heads is None
    assert parser.predict([]) == []


def test_only_heads_and_relations_change(parser, write):
    def other_columns(sentences):
        rows = [line.split("\t") for s in sentences for line in str(s).splitlines()]
        return [row[:6] + row[8:] if row[0].isdigit() else row for row in rows]

    given = fs.io.read_conllu(write(CLEAN))
    assert other_columns(parser.predict(given)) == other_columns(given)
    assert parser.predict(given) != given


def test_save_load_pickle_and_clone(vectors, tmp_path, rng):
    model = fs.DependencyParser.paper(vectors, **QUICK, pos="both", map_unseen=True).fit(TRAIN)
    model.set_params(activation="relu").save(tmp_path / "parser")
    odd = [parsed(rng.choice(vectors.words, 9), random_tree(rng, 9)) for _ in range(20)]
    for copy in (fs.load(tmp_path / "parser"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(odd) == model.predict(odd)
    with pytest.raises(NotFittedError):
        clone(model).predict(TEST)


def test_a_seed_fixes_it_and_pytorch_is_left_as_it_was(parser, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)  # not the 1 that an earlier fit may have left
    state = torch.get_rng_state()
    with torch.no_grad():
        assert clone(parser).fit(TRAIN).loss_ == parser.loss_
    assert clone(parser).set_params(random_state=1).fit(TRAIN).loss_ != parser.loss_
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == 3


def test_tags_of_another_set_are_refused_but_a_rare_tag_is_not(parser):
    words, heads, relations = ["filler1"] * 3, [2, 0, 2], ["nsubj", "root", "obj"]
    penn = [
        fs.io.Sentence.from_words(words, ["PRP", "VBP", "NN"], heads=heads, relations=relations)
    ]
    with pytest.raises(ValueError, match=r"'PRP'.*new to the parser"):
        parser.predict(penn)
    with pytest.raises(ValueError, match="new to the parser"):
        clone(parser).fit(TRAIN, validation=penn * 10 + TEST[:1])
    assert is_tree(parser.predict([fs.io.Sentence.from_words(["wow"], ["INTJ"])])[0].heads)


def rebuilt(sentence, upos, relations):
    return fs.io.Sentence.from_words(
        sentence.words, upos, heads=sentence.heads, relations=relations
    )


def test_an_empty_column_of_tags_is_refused_if_the_other_is_filled(parser):
    with pytest.raises(ValueError, match=r"no XPOS tags.*pos='upos'"):
        clone(parser).set_params(pos="xpos").fit(TRAIN)
    untagged = [rebuilt(sentence, None, sentence.relations) for sentence in TRAIN]
    with pytest.warns(UserWarning, match="only the words"):
        model = clone(parser).set_params(epochs=1).fit(untagged)
    assert is_tree(model.predict(untagged)[0].heads)


def test_the_names_of_tags_and_relations_do_not_matter(parser):
    backwards = [
        rebuilt(s, [x[::-1] for x in s.upos], [x[::-1] for x in s.relations]) for s in TRAIN
    ]
    model = clone(parser).set_params(epochs=1)
    assert model.fit(backwards).loss_ == pytest.approx(clone(model).fit(TRAIN).loss_, rel=1e-4)


def test_bad_input(vectors, parser):
    bare = [fs.io.Sentence.from_words(["filler1", "filler2"])]
    with pytest.raises(ValueError, match="tag it first"):
        parser.predict(TEST + bare)
    assert is_tree(clone(parser).set_params(pos="none").fit(TRAIN).predict(bare)[0].heads)
    for not_a_treebank in ("train.conllu", [["a", "b"]], TEST[0]):
        with pytest.raises(TypeError, match="read_conllu"):
            parser.predict(not_a_treebank)
    for sentences, message in ((bare, "not parsed"), ([], "two words")):
        with pytest.raises(ValueError, match=message):
            fs.DependencyParser(vectors).fit(sentences)


@pytest.mark.parametrize(
    "params", [{"pos": "penn"}, {"activation": "tanh"}, {"word_dropout": 1}, {"learning_rate": 1e6}]
)
def test_bad_settings(vectors, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        fs.DependencyParser(vectors, **QUICK | params).fit(TRAIN)


@pytest.mark.process
def test_a_forked_child_trains_and_parses_on_all_threads(vectors, tmp_path):
    vectors.save(tmp_path / "vectors")
    program = """
        import sys, fastsub as fs, treebanks

        def work():
            model = fs.DependencyParser(fs.load(sys.argv[1]), epochs=1, n_threads=2)
            treebank = treebanks.treebank(400)
            print(len(model.fit(treebank).predict(treebank)), flush=True)
    """
    assert run_then_fork(program, tmp_path / "vectors").split() == ["400"] * 2
