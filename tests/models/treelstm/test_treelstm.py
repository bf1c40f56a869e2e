import pickle

import numpy as np
import pytest
from problems import assert_close, finite_differences
from scipy.special import expit, softmax
from treebanks import parsed, random_tree, sentiment_trees

import fastsub as fs
from fastsub.models.supervised.forest import Forest
from fastsub.models.treelstm.labels import node_labels

pytest.importorskip("torch", reason="needs the torch extra")

TRAIN, TEST = sentiment_trees(300), sentiment_trees(60, seed=1)
QUICK = {"hidden_dim": 12, "epochs": 6, "learning_rate": 0.03, "random_state": 0, "n_threads": 1}


@pytest.fixture(scope="module")
def model(vectors):
    return fs.TreeLSTMClassifier(vectors, **QUICK).fit(*TRAIN)


def test_x_and_y_and_labels_as_text(model, vectors):
    spelled = [
        fs.io.Tree(tree.words, {span: f"{label}.0" for span, label in tree.phrases.items()})
        for tree in TEST[1]
    ]
    assert model.score(X=TEST[0], y=spelled) == model.score(*TEST)
    assert (model.predict(X=TEST[0]) == model.predict(TEST[0])).all()
    brief = fs.TreeLSTMClassifier(vectors, **QUICK | {"epochs": 1})
    brief.fit(X=TRAIN[0], y=TRAIN[1], validation=(TEST[0], spelled))
    assert brief.validation_scores_ == [brief.score(*TEST)] != [0]


def recursive_state(weights, inputs, heads, word):
    """The equations of Tai et al., one node at a time."""
    dependents = [child for child, head in enumerate(heads, 1) if head == word]
    children = [recursive_state(weights, inputs, heads, child) for child in dependents]
    from_word = np.split(weights["W"] @ inputs[word - 1] + weights["gate_bias"], 4)
    summed = sum((h for h, _ in children), np.zeros(len(weights["U_forget"])))
    i, o, u = np.array(from_word[:3]) + np.split(weights["U"] @ summed, 3)
    memory = expit(i) * np.tanh(u)
    for h, c in children:
        memory += expit(from_word[3] + weights["U_forget"] @ h) * c
    return expit(o) * np.tanh(memory), memory


def test_the_batched_network_equals_a_plain_recursive_one(model, vectors, rng, monkeypatch):
    monkeypatch.setattr("fastsub.models.treelstm.estimator._TOKENS_AT_ONCE", 50)
    shapes = [[0], list(range(40)), [0] + [1] * 9, *(random_tree(rng, n) for n in range(1, 20))]
    parses = [parsed(rng.choice([*vectors.words, "?"], len(heads)), heads) for heads in shapes]
    weights, trained, expected = model._weights, model.vectors_, []
    for parse in parses:
        inputs = [model._scale * trained[w] if w in trained else np.zeros(20) for w in parse.words]
        h, _ = recursive_state(weights, inputs, parse.heads, 1 + parse.heads.index(0))
        expected.append(softmax(weights["Y"] @ h + weights["intercept"]))
    assert_close(model.predict_proba(parses), expected)
    assert model.predict([]).shape == (0,)


def test_gradients_match_finite_differences(rng):
    from fastsub.torch.autograd import gradients
    from fastsub.torch.networks import tree_network

    model = fs.TreeLSTMClassifier(fs.WordVectors(["a"], [[1, 1, 1]]), hidden_dim=2)
    weights = {n: rng.normal(size=shape) for n, shape in (model._shapes(3) | {"E": (5, 3)}).items()}
    _, *levels = Forest([[2, 0, 2, 3], [0, 1]]).by_level(np.arange(6))
    words, targets = np.array([4, -1, 0, 4, 2, 1]), np.array([0, -1, 2, 1, -1, 0])

    def backward():
        return gradients(tree_network(*levels, None), weights, words, targets, 2)

    for name, array in weights.items():
        expected, found = finite_differences(lambda: backward()[0], array), np.zeros(array.shape)
        expected[: 2 if name == "E" else 0] = 0
        values, rows = backward()[1][name]
        found[rows] = values
        assert_close(found, expected)


def test_a_node_has_a_label_only_if_its_subtree_is_a_phrase():
    tree = fs.io.Tree(list("abcd"), {(0, 4): 4, (0, 2): 3, (0, 1): 1, (1, 4): 0})
    forest = Forest([[2, 3, 0, 3], [0, 4, 1, 1]])  # d's subtree spans (1, 4), but has a gap
    assert node_labels(forest, [tree] * 2).tolist() == [1, 3, 4, None, 4, None, None, None]


@pytest.mark.parametrize("make", [fs.TreeLSTMClassifier, fs.TreeLSTMClassifier.paper])
@pytest.mark.parametrize("binary", [False, True])
def test_it_learns_what_only_the_parse_tells(vectors, tmp_path, make, binary):
    model = make(vectors, **QUICK, binary=binary, map_unseen=fs.NeighbourMapper())
    model.fit(*TRAIN, validation=TEST).save(tmp_path / "model")
    assert model.classes_.tolist() == (["negative", "positive"] if binary else [0, 2, 4])
    assert model.score(*TEST) == max(model.validation_scores_) > 0.95
    for copy in (fs.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(TEST[0]), model.predict_proba(TEST[0]))
        assert copy.score(*TEST) == model.score(*TEST)


@pytest.mark.parametrize("name", ["dropout", "word_dropout"])
def test_each_dropout_makes_the_training_loss_higher(vectors, name):
    settings = QUICK | {"epochs": 3, "dropout": 0, "word_dropout": 0}
    without, heavy = (
        fs.TreeLSTMClassifier(vectors, **settings | {name: share}).fit(*TRAIN).loss_[-1]
        for share in (0, 0.8)
    )
    assert heavy > 2 * without


def test_the_penalty_shrinks_the_weights(vectors, model):
    shrunk = fs.TreeLSTMClassifier(vectors, **QUICK, l2=0.1).fit(*TRAIN)
    assert np.abs(shrunk._weights["W"]).sum() < np.abs(model._weights["W"]).sum() / 2


@pytest.mark.parametrize(
    ("parses", "trees", "message"),
    [
        (TRAIN[0], TEST[1], "300 parses, but 60 trees"),
        ([parsed(["a"], [0])], TEST[1][:1], "not of its tree's 2 words"),
        ([parsed(["a"], [0])], [fs.io.Tree(["b"], {(0, 1): 1})], "parse 1, "),
        ([fs.io.Sentence.from_words(["a", "b"])], TEST[1][:1], "not parsed"),
        (TEST[0], [1] * 60, "read_trees"),
        ([parsed(["a"], [0])], [fs.io.Tree(["a"], {(0, 1): 2})], "but neutral"),
        ([parsed(["a"], [0])], [fs.io.Tree(["a"], {(0, 1): "good"})], "0 to 4"),
    ],
    ids=range(7),
)
def test_bad_examples(vectors, parses, trees, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fs.TreeLSTMClassifier(vectors, binary=True).fit(parses, trees)
