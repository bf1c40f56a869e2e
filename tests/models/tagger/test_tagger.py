import pickle

import numpy as np
import pytest
from problems import assert_close, finite_differences
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from toy import tagged

import fastsub as fs
from fastsub._native.text import orthographic_ids
from fastsub.inference.tagger import weight_shapes
from fastsub.models.optimizers import AdaGrad, Adam, Dropout, Gradient, Momentum
from fastsub.models.tagger.network import Batch, ForwardPass

TRAIN, TEST = tagged(300), tagged(100, seed=1)
QUICK = {"hidden_dim": 20, "epochs": 8, "learning_rate": 0.01, "random_state": 0, "n_threads": 1}

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


@pytest.fixture(scope="module")
def tagger(vectors):
    return fs.WindowTagger(vectors, **QUICK).fit(*TRAIN)


def problem(rng, subspace_dim, spelling, window):
    shapes = weight_shapes(3, subspace_dim, spelling, window, 2, 4) | {"E": (6, 3)}
    shapes |= {"spelling": (4, shapes["spelling"][1])} if spelling else {}
    weights = {name: rng.normal(size=shape) / 5 for name, shape in shapes.items()}
    words, lengths = np.array([0, 5, -1, 5, 1, 2, 3, 4]), np.array([3, 0, 1, 4])
    return weights, Batch(words, rng.integers(4, size=(8, 3)), lengths)


@pytest.mark.parametrize("window", [0, 2])
def test_the_network_is_the_equations_of_the_paper(rng, window):
    weights, batch = problem(rng, 2, False, window)
    expected = []
    for words in np.split(batch.words, np.cumsum(batch.lengths)[:-1]):
        padded = [-1] * window + list(words) + [-1] * window
        inputs = [weights["S"] @ weights["E"][word] * (word >= 0) for word in padded]
        for t in range(len(words)):
            scores = weights["H"] @ np.concatenate(inputs[t : t + 2 * window + 1])
            hidden = np.tanh(scores + weights["hidden_bias"])
            expected.append(weights["Y"] @ hidden + weights["intercept"])
    assert_close(ForwardPass(weights, batch).logits, expected)


@pytest.mark.parametrize(
    ("subspace_dim", "spelling", "window", "first_trained"),
    [(0, False, 2, 0), (2, False, 2, 4), (0, True, 0, 6), (2, True, 1, 0)],
)
def test_gradients_match_finite_differences(rng, subspace_dim, spelling, window, first_trained):
    weights, batch = problem(rng, subspace_dim, spelling, window)
    batch = batch._replace(shows_orthography=np.arange(8)[:, None] % 3 > 0)
    tags = rng.integers(4, size=8)

    def backward():
        same_dropout = Dropout(0.25, np.random.default_rng(0))
        return ForwardPass(weights, batch, same_dropout).gradients(tags, first_trained)

    for name, array in weights.items():
        expected, found = finite_differences(lambda: backward()[0], array), np.zeros(array.shape)
        expected[: first_trained if name == "E" else 0] = 0
        values, rows = backward()[1].get(name, Gradient(0))
        found[rows] = values
        assert_close(found, expected)


@pytest.mark.parametrize(("subspace_dim", "spelling", "window"), [(0, False, 2), (2, True, 1)])
def test_the_worst_perturbation_follows_each_tokens_gradient(rng, subspace_dim, spelling, window):
    weights, batch = problem(rng, subspace_dim, spelling, window)
    tags, forward = rng.integers(4, size=8), ForwardPass(weights, batch)
    moves = np.zeros(forward.tokens.shape)
    moved = batch._replace(perturbation=moves)
    slopes = finite_differences(lambda: ForwardPass(weights, moved).gradients(tags, 0)[0], moves)
    length = 0.1 * np.linalg.norm(forward.tokens, axis=1).mean()
    expected = length * slopes / np.linalg.norm(slopes, axis=1, keepdims=True)
    assert_close(forward.worst_perturbation(tags, 0.1), expected)


def test_a_perturbation_makes_the_training_loss_higher(vectors, tagger):
    assert clone(tagger).set_params(perturbation=0).fit(*TRAIN).loss_[0] < tagger.loss_[0]


def test_dropout_leaves_out_its_share_and_keeps_the_mean(rng):
    mask = Dropout(0.25, rng).mask(100, 100)
    assert (np.mean(mask == 0), mask.mean()) == pytest.approx((0.25, 1), abs=0.02)


def test_dropout_makes_the_training_loss_higher(vectors, tagger):
    assert fs.WindowTagger(vectors, **QUICK, dropout=0).fit(*TRAIN).loss_[0] < tagger.loss_[0]


def test_a_tagger_can_learn_from_either_clue_but_not_from_neither(vectors, tmp_path):
    hidden = {"word_dropout": 0.9, "spelling_dropout": 0.9}
    blind = fs.WindowTagger(vectors, **QUICK, **hidden).fit(*TRAIN)
    for name in hidden:
        with_one_clue = clone(blind).set_params(**{name: 0}).fit(*TRAIN)
        assert with_one_clue.loss_[-1] < blind.loss_[-1] / 2
    blind.save(tmp_path / "tagger")
    assert hidden.items() <= fs.load(tmp_path / "tagger").get_params().items()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (Momentum, 0.2 + (0.95 * 0.2 + 0.6)),
        (Adam, 0.1 + 0.075 * (0.9 * 2 + 6) / 1.9 / ((0.999 * 4 + 36) / 1.999) ** 0.5),
        (AdaGrad, 0.1 + 0.6 / 40**0.5),
    ],
)
def test_two_steps_of_each_optimizer(kind, expected):
    """With equal gradients, Adam's steps would not depend on what it keeps."""
    weights = {"w": np.zeros(2)}
    optimizer = kind(weights, 0.1, 4)
    for gradient in (-2.0, -6.0):
        optimizer.step({"w": Gradient(np.array([gradient]), np.array([1]))})
    assert weights["w"] == pytest.approx([0, expected])


def test_spelling_buckets_never_change():
    assert orthographic_ids(["McDonald's2"]).tolist() == [
        [252, 2216, 10848, 9807, 28651, 31839, 29119]
    ]


@pytest.mark.parametrize("update", ["none", "all", "oov"])
@pytest.mark.parametrize("subspace_dim", [0, 10])
def test_each_variant_of_the_paper_trains_only_its_own_rows(vectors, subspace_dim, update):
    before = vectors.matrix.copy()
    sentences = TRAIN[0] + [["foo"], ["bar"]] * 48 + [["foo", "foo"], ["bar", "bar"]]
    tags = TRAIN[1] + [["cue"], ["filler"]] * 48 + [["cue", "cue"], ["filler", "filler"]]
    settings = {"subspace_dim": subspace_dim, "update_embeddings": update, "hidden_dim": 20}
    model = fs.WindowTagger.paper(vectors, **settings, random_state=0).fit(sentences, tags)
    assert model.score(*TEST) > 0.95
    assert model.coverage_ == 1500 / 1600
    assert (model.predict(["foo", "bar"]) == [["cue"], ["filler"]]) == (update != "none")
    assert np.array_equal(vectors.matrix, before)
    assert np.array_equal(model.vectors_.matrix[: len(before)], before) == (update != "all")


def test_spelling_tags_words_that_have_no_vector(vectors):
    names = [f"{a}{b}" for a in "bcdfghjk" for b in "aeiou"]
    sentences = [[name] for name in names + [name.title() for name in names]]
    model = fs.WindowTagger(vectors, **QUICK | {"epochs": 40})
    model.fit(sentences, [[word.istitle()] for (word,) in sentences])
    assert model.tag(["Zyx", "zyx"]) == [[("Zyx", True)], [("zyx", False)]]


def test_one_result_for_each_text_alone_or_in_a_batch(tagger):
    texts = ["", " ".join(TEST[0][0]), [], ["filler1"] * 9000, *TEST[0], ""]
    results = tagger.predict(iter(texts))
    assert results[:3] == [[], TEST[1][0], []]
    assert results == [tagger.predict([text])[0] for text in texts]
    assert tagger.predict([]) == []


def test_the_best_epoch_is_kept(vectors):
    """The validation tags are wrong, so that they score best before the end."""
    held = TEST[0], [["cue", "filler", "cue", "filler", "cue"]] * 100
    model = fs.WindowTagger(vectors, **QUICK | {"learning_rate": 0.0002}, subspace_dim=0, window=2)
    scores = model.fit(*TRAIN, validation=held).validation_scores_
    assert model.score(*held) == max(scores) != scores[-1]


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_scale_of_the_vectors_does_not_matter(vectors, tagger, scale):
    scaled = fs.WordVectors(vectors.words, vectors.matrix * scale)
    model = fs.WindowTagger(scaled, **QUICK).fit(*TRAIN)
    assert model.loss_ == pytest.approx(tagger.loss_, rel=1e-2)
    assert model.score(*TEST) > 0.99


def test_save_load_pickle_and_clone(vectors, tmp_path):
    model = fs.WindowTagger(vectors, **QUICK, subspace_dim=np.int64(5), update_embeddings="all")
    sentences, tags = [*TRAIN[0], ["unheard"], ["unheard"] * 2], [*TRAIN[1], ["x"], ["x"] * 2]
    model.fit(sentences, [list(map(len, names)) for names in tags])
    model.set_params(hidden_dim=3).save(tmp_path / "tagger")
    for copy in (fs.load(tmp_path / "tagger"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(TEST[0]) == model.predict(TEST[0])
        assert type(copy.predict(["filler1"])[0][0]) is int
        assert all(np.array_equal(w, copy._weights[name]) for name, w in model._weights.items())
        assert copy.vectors_["unheard"].any()
    with pytest.raises(NotFittedError):
        clone(model).predict(TEST[0])


@pytest.mark.parametrize(
    ("sentences", "tags", "message"),
    [
        ([["a", "b"]], [["x"]], "sentence 0 has 2 tokens, but 1 tags"),
        ([["a", "b"]], [], "1 sentences, but 0"),
        ([["a", "b"]], ["xy"], "list of their tags"),
        ([["a", "b"]], [["x", "x"]], "two classes"),
        ([["a", "b"]], [["x", None]], "None"),
        ([["a", 1]], [["x", "y"]], "tokens must be strings"),
        ([None], [["x"]], "sentence 0"),
        ([[]], [[]], "no tagged tokens"),
        ("a b", [["x", "y"]], "list"),
    ],
)
def test_bad_examples(vectors, sentences, tags, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fs.WindowTagger(vectors).fit(sentences, tags)


@pytest.mark.parametrize(
    "params",
    [
        {"window": -1},
        {"dropout": 1},
        {"word_dropout": 1},
        {"spelling_dropout": -1},
        {"perturbation": -0.1},
        {"optimizer": "sgd"},
        {"learning_rate": 1e6},
    ],
)
def test_bad_settings(vectors, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        fs.WindowTagger(vectors, **params).fit(*TRAIN)


def test_the_defaults_are_those_that_the_benchmarks_chose(vectors):
    chosen = {"subspace_dim": 100, "epochs": 25, "dropout": 0.2, "word_dropout": 0.1}
    chosen |= {"spelling_dropout": 0.5, "perturbation": 0.02}
    assert fs.WindowTagger(vectors).get_params().items() >= chosen.items()


@pytest.mark.parametrize("vectors_split", [False, True])
@pytest.mark.parametrize("tokens", [["do", "n't"], ["don't"]])
def test_contractions_are_cut_as_in_the_training_data(vectors, tmp_path, vectors_split, tokens):
    tokenizer = fs.TweetTokenizer(split_contractions=vectors_split)
    given = fs.WordVectors(vectors.words, vectors.matrix, tokenizer)
    model = fs.WindowTagger(given, **QUICK).fit(TRAIN[0] + [tokens] * 50, TRAIN[1] + [tokens] * 50)
    model.save(tmp_path / "tagger")
    for copy in (model, fs.load(tmp_path / "tagger")):
        assert copy.tag(["don't"]) == [[(token, token) for token in tokens]]
    assert given.tokenizer == tokenizer


def test_the_names_of_the_tags_do_not_matter(vectors, tagger):
    backwards = [[tag[::-1] for tag in tags] for tags in TRAIN[1]]
    model = clone(tagger).fit(TRAIN[0], backwards)
    assert [tag[::-1] for tag in model.classes_] != tagger.classes_.tolist()
    assert model.loss_ == pytest.approx(tagger.loss_, rel=1e-4)


def test_a_search_sets_the_parameters_of_the_tagger_and_of_its_mapper(vectors):
    settings = {"epochs": 1, "update_embeddings": "all", "map_unseen": fs.NeighbourMapper()}
    grid = {"learning_rate": [1e-6, 0.01], "map_unseen__n_neighbours": [2]}
    search = GridSearchCV(fs.WindowTagger(vectors, **QUICK | settings), grid, cv=2).fit(*TRAIN)
    best = search.best_estimator_
    assert (best.learning_rate, best.map_unseen.n_neighbours) == (0.01, 2)
    assert "hidden_dim=20, epochs=1" in repr(best)
    with pytest.raises(ValueError, match="no parameter 'map_unseen__depth'"):
        best.set_params(map_unseen__depth=1)
