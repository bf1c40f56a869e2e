import numpy as np
import pytest
from problems import assert_close, finite_differences
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import normalize
from toy import negated_sentiment, sentiment, tagged, unseen_sentiment, with_words

import fastsub as fs
from fastsub.models.mapper.objective import Objective

QUICK = {"hidden_dim": 20, "max_iter": 40, "random_state": 0, "n_threads": 1}

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")


def moved(initial):
    return initial + np.abs(initial[:, ::-1]) + 1


@pytest.mark.parametrize("ratio", [0, 0.3, 1])
def test_the_objective_is_the_posters_and_its_gradient_matches_finite_differences(rng, ratio):
    inputs, targets = rng.normal(size=(600, 3)), rng.normal(size=(600, 2))
    objective = Objective(inputs, targets, 4, ratio, 2.0, 3.0)
    flat = rng.normal(size=objective.size)
    W1, b1, W2, b2 = objective.unpack(flat).values()
    errors = np.array([W2 @ np.clip(W1 @ x + b1, -1, 1) + b2 for x in inputs]) - targets
    loss = ratio * np.abs(errors).sum() + (1 - ratio) * np.square(errors).sum()
    value, gradient = objective(flat)
    assert 600 * value == pytest.approx(loss + 2 * np.abs(flat).sum() + 1.5 * flat @ flat)
    assert_close(gradient, finite_differences(lambda: objective(flat)[0], flat, 1e-7), 1e-6)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("residual", [True, False])
def test_on_held_out_words_it_beats_the_baseline_which_beats_no_mapping(rng, scale, residual):
    initial = rng.normal(size=(1200, 8))
    before, after = scale * initial, scale * moved(initial)
    settings = QUICK | {"hidden_dim": 40, "max_iter": 150, "residual": residual}
    mappers = fs.EmbeddingMapper(**settings), fs.NeighbourMapper()
    found = [mapper.fit(before[200:], after[200:]).transform(before[:200]) for mapper in mappers]
    network, baseline, none = (np.square(x - after[:200]).mean() for x in (*found, before[:200]))
    assert network < baseline < none


@pytest.mark.parametrize("mapper", [fs.EmbeddingMapper(**QUICK), fs.NeighbourMapper()])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_it_says_how_far_words_moved_and_how_much_of_that_it_predicts(rng, mapper, share):
    """`share` of the squared shift is common to all the words, and the rest is noise."""
    initial = 2 * normalize(rng.normal(size=(800, 30)))
    noise = normalize(rng.normal(size=initial.shape))
    mapper.fit(initial, initial + share**0.5 * np.eye(30)[0] + (1 - share) ** 0.5 * noise)
    noise_of_neighbours = (1 - share) / 3 * isinstance(mapper, fs.NeighbourMapper)
    assert mapper.relative_shift_ == pytest.approx(0.5, abs=0.01)
    assert mapper.explained_shift_ == pytest.approx(share - noise_of_neighbours, abs=0.05)


@pytest.mark.parametrize(
    ("mapper", "trained", "expected"),
    [
        (fs.EmbeddingMapper(**QUICK), [[1, 2]], [np.nan, np.nan]),
        (fs.EmbeddingMapper(**QUICK), [[3]], [2, np.nan]),
        (fs.NeighbourMapper(), [[3]], [2, np.nan]),
        (fs.NeighbourMapper(), [[1], [1]], [0, np.nan]),
        (fs.NeighbourMapper(), [[2], [3]], [1.5, 0.6]),
    ],
)
def test_what_cannot_be_measured_is_nan_and_files_keep_both(tmp_path, mapper, trained, expected):
    mapper.fit([[1]] * len(trained), trained).save(tmp_path / "mapper")
    for copy in (mapper, fs.load(tmp_path / "mapper")):
        np.testing.assert_allclose([copy.relative_shift_, copy.explained_shift_], expected)


def test_it_stops_before_it_learns_noise(rng):
    initial = rng.normal(size=(400, 10))
    trained = initial + rng.normal(size=initial.shape)

    def harm(mapper):
        mapper.fit(initial[100:], trained[100:])
        return np.square(mapper.transform(initial[:100]) - initial[:100]).mean()

    watched, free = fs.EmbeddingMapper(**QUICK), fs.EmbeddingMapper(**QUICK, validation_fraction=0)
    assert harm(watched) < 0.05 < 0.1 < harm(free)
    assert watched.n_iter_ < free.n_iter_ == QUICK["max_iter"]


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_each_penalty_shrinks_the_weights(rng, penalty):
    initial, settings = rng.normal(size=(200, 4)), QUICK | {"l2": 0, "validation_fraction": 0}
    free, shrunk = (
        fs.EmbeddingMapper(**settings | {penalty: size}).fit(initial, moved(initial))._weights["W1"]
        for size in (0, 100)
    )
    assert np.abs(shrunk).sum() < np.abs(free).sum() / 2


@pytest.mark.parametrize(("ratio", "expected"), [(0, 3), (1, 1)])
def test_the_squared_error_finds_the_mean_and_the_absolute_one_the_median(ratio, expected):
    mapper = fs.EmbeddingMapper(**QUICK, loss_l1_ratio=ratio, l2=0, validation_fraction=0)
    mapper.fit(np.zeros((5, 1)), [[1], [1], [1], [1], [11]])
    assert mapper.transform([[0]]) == pytest.approx(expected, abs=0.1)


def test_the_baseline_takes_the_mean_shift_of_the_nearest_by_cosine():
    initial = np.array([[10, 0], [10, 1], [10, -1], [0, 1]])
    shifts = np.array([[1, 0], [2, 0], [6, 3], [50, 50]])
    assert fs.NeighbourMapper().fit(initial, initial + shifts).transform([[1, 0]]).tolist() == [
        [4, 1]
    ]
    assert fs.NeighbourMapper().fit([[1, 0]], [[2, 0]]).transform([[0, 1]]).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("mapper", "out_dim"),
    [(fs.EmbeddingMapper(**QUICK), 4), (fs.EmbeddingMapper(**QUICK), 2), (fs.NeighbourMapper(), 4)],
)
def test_save_and_load(rng, tmp_path, mapper, out_dim):
    initial = rng.normal(size=(700, 4))
    mapper.fit(initial, moved(initial)[:, :out_dim]).save(tmp_path / "mapper")
    loaded = fs.load(tmp_path / "mapper")
    assert type(loaded) is type(mapper)
    assert np.array_equal(loaded.transform(initial), mapper.transform(initial))
    assert loaded.transform(initial[:0]).shape == (0, out_dim)


INITIAL = fs.WordVectors(["often", "once", "still", "absent"], [[1, 0], [1, 1], [0, 1], [2, 0]])
TRAINED = fs.WordVectors(["new", "still", "once", "often"], [[7, 7], [1e-5, 1], [1, 5], [3, 0]])


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        ({}, [[3, 0], [1, 5], [1, 3], [3, 2]]),
        ({"min_pair_count": 3}, [[3, 0], [1, 5], [2, 1], [4, 0]]),
        ({"min_keep_count": 3}, [[3, 0], [2, 3], [1, 3], [3, 2]]),
    ],
)
def test_which_words_are_learned_from_and_which_are_mapped(thresholds, expected):
    counts = {"often": 3, "once": 1} if thresholds else None
    complete = fs.NeighbourMapper(**thresholds).complete(INITIAL, TRAINED, counts)
    assert complete.words == [*INITIAL.words, "new"]
    assert complete.matrix.tolist() == [*expected, [7, 7]]


def test_rounding_is_not_training(rng):
    words, matrix = list(map(str, range(60))), rng.normal(size=(60, 300)) / 60
    initial, moves = fs.WordVectors(words, matrix), np.arange(60)[:, None] < 10
    mapper = fs.NeighbourMapper()
    mapper.complete(initial, fs.WordVectors(words, (matrix + moves).round(4)))
    assert mapper.n_pairs_ == 10


@pytest.mark.parametrize("n_padding", [0, 1])
def test_weight_decay_needs_counts(rng, n_padding):
    words, matrix = list(map(str, range(60))), rng.normal(size=(60, 8))
    matrix[60 - n_padding :] = 0
    is_seen = np.arange(60)[:, None] < 10
    pair = fs.WordVectors(words, matrix), fs.WordVectors(words, 0.99 * matrix + is_seen)
    with pytest.raises(ValueError, match="counts"):
        fs.NeighbourMapper().complete(*pair)
    complete = fs.NeighbourMapper().complete(*pair, dict.fromkeys(words[:10], 1))
    np.testing.assert_allclose(complete.matrix, matrix + 1, atol=0.05)


@pytest.mark.parametrize("mapper", [fs.NeighbourMapper(), fs.EmbeddingMapper(random_state=0)])
def test_copies_of_a_word_are_held_out_together(rng, mapper):
    initial, noise = rng.normal(size=(2, 60, 20)).repeat(4, axis=1)
    assert mapper.fit(initial, initial + noise).explained_shift_ < 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit([[1]], [[1], [2]]), "same words"),
        (lambda m: m.fit([[np.nan]], [[1]]), "initial contains NaN"),
        (lambda m: m.fit(INITIAL, TRAINED), "use `complete`"),
        (lambda m: m.fit([[1]], [[2]]).transform([[1, 2]]), "has 2 features"),
        (lambda m: m.set_params(loss_l1_ratio=2).fit([[1]], [[2]]), "loss_l1_ratio"),
        (lambda m: m.complete(INITIAL, INITIAL), "moved 0 of them"),
        (lambda m: m.set_params(min_keep_count=3).complete(INITIAL, TRAINED), "counts"),
        (lambda _: fs.NeighbourMapper().fit([[1]], [[1, 2]]), "one dimension"),
        (lambda m: m.transform([[1]]), "not fitted"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError, NotFittedError), match=message):
        call(fs.EmbeddingMapper(**QUICK))


def fit_without_late_forms(kind, vectors, **settings):
    """Trains where "positive11" never occurs, "positive10" and "rare" once, and "new" twice."""
    extra = [["positive10", "rare", "new"], ["new"]]
    model = kind(vectors, update_embeddings="all", epochs=2, random_state=0, **settings)
    if kind is fs.WindowTagger:
        pairs = [p for p in zip(*tagged(200), strict=True) if len(p[0][2]) < len("positive10")]
        sentences, tags = zip(*pairs, *((x, ["positive"] * len(x)) for x in extra), strict=True)
        return model.fit(sentences, tags).vectors_
    texts, labels = sentiment(200)
    model.set_params(validation_fraction=0)
    return model.fit([*texts, *extra], labels + ["positive"] * 2).adapted_vectors()


every_model = pytest.mark.parametrize(
    "kind", [fs.LogLinearClassifier, fs.NLSEClassifier, fs.WindowTagger]
)


@every_model
@pytest.mark.parametrize("min_keep_count", [1, 3])
def test_map_unseen_moves_only_the_words_below_the_threshold(vectors, kind, min_keep_count):
    before, mapper = vectors.matrix.copy(), fs.NeighbourMapper(min_keep_count=min_keep_count)
    plain = fit_without_late_forms(kind, vectors)
    mapped = fit_without_late_forms(kind, vectors, map_unseen=mapper)
    words = ["positive1", "new", "positive10", "positive11"]
    is_same = [np.array_equal(plain[word], mapped[word]) for word in words]
    assert is_same == [True, True, min_keep_count == 1, False]
    assert np.array_equal(vectors.matrix, before)
    assert not hasattr(mapper, "n_pairs_")


@every_model
def test_every_model_maps_a_word_too_rare_to_be_trained(vectors, kind):
    plain, mapped = (
        fit_without_late_forms(kind, vectors, min_update_count=2, map_unseen=mapper)
        for mapper in (False, fs.NeighbourMapper())
    )
    assert np.array_equal(plain["positive1"], mapped["positive1"])
    assert not np.array_equal(plain["positive10"], mapped["positive10"])


@pytest.mark.parametrize("kind", [fs.LogLinearClassifier, fs.WindowTagger])
def test_rare_words_are_not_updated(vectors, kind):
    trained = fit_without_late_forms(kind, vectors, min_update_count=2)
    assert trained.words == [*vectors.words, "new"]
    assert np.array_equal(trained["positive10"], vectors["positive10"])
    assert not np.array_equal(trained["positive1"], vectors["positive1"])


def test_mapping_helps_a_model_whose_vectors_moved_far(vectors):
    """Small vectors learn faster than the weights do, and leave the unseen words behind."""
    small = fs.WordVectors(vectors.words, vectors.matrix / 100)
    model = fs.LogLinearClassifier.paper(small, update_embeddings="all", random_state=0)
    plain = model.fit(*sentiment(600)).score(*unseen_sentiment(300))
    model.set_params(map_unseen=fs.EmbeddingMapper(**QUICK))
    assert plain < 0.6 < 0.9 < model.fit(*sentiment(600)).score(*unseen_sentiment(300))


def test_a_mapped_classifier_with_negation_is_repeatable_and_saves(vectors, tmp_path):
    train, test = (negated_sentiment(*part) for part in (sentiment(600), unseen_sentiment(200)))
    settings = {"update_embeddings": "all", "map_unseen": True, "n_models": 2, "random_state": 0}
    first, second = (
        fs.NLSEClassifier(with_words(vectors, "not"), **settings).fit(*train) for _ in range(2)
    )
    second.save(tmp_path / "model")
    assert first.score(*test) > 0.9
    probabilities = fs.load(tmp_path / "model").predict_proba(test[0])
    assert np.array_equal(probabilities, first.predict_proba(test[0]))


@every_model
@pytest.mark.parametrize(
    "params",
    [
        {"map_unseen": True},
        {"map_unseen": "yes", "update_embeddings": "all"},
        {"min_update_count": 0},
    ],
)
def test_bad_settings(vectors, kind, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        kind(vectors, **params).fit([["a"]], [["x"]])
