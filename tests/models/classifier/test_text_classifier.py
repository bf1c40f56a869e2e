import signal
import subprocess
from statistics import mode

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.model_selection import cross_val_score
from toy import KINDS, negated_sentiment, python_command, sentiment, topics, with_words

import fastsub as fs
from fastsub.models.classifier.parts import ngrams, words

TRAIN, TEST = sentiment(600), sentiment(300, seed=1)


def fit(*data, vectors=None, validation=None, **params):
    return fs.TextClassifier(vectors, random_state=0, **params).fit(*data, validation=validation)


def weights_of(model):
    return {name: part["weight"] for name, part in model.parts_.items()}


def with_noise(rng, texts, labels, share=0.3):
    return texts, np.where(rng.random(len(labels)) < share, rng.choice(KINDS, len(labels)), labels)


def made_distinct(rng, cues):
    """So that they are not copies, and can be held out."""
    return [f"{cue} {' '.join(rng.choice(list('pqrstuvw'), 5))}" for cue in cues]


def synonyms(rng, n, forms):
    """Words whose spelling tells nothing, with vectors that tell their class."""
    labels = rng.integers(3, size=n)
    return [f"w{rng.integers(9)} {chr(0x4E00 + 3 * rng.choice(forms) + k)}" for k in labels], labels


@pytest.fixture
def telling_vectors(rng):
    names = [chr(0x4E00 + i) for i in range(3000)]
    return fs.WordVectors(names, np.eye(3, 8)[np.arange(3000) % 3] + rng.normal(size=(3000, 8)) / 5)


def test_labels_alone_are_enough(isa, tmp_path):
    model = fit(*TRAIN)
    assert model.score(*TEST) == 1
    assert (list(model.parts_), model.coverage_) == (["ngrams"], 0)
    assert model.parts_["ngrams"]["score"] == model.validation_score_ == 1
    assert model.predict(["positiveish", "unnegative"]).tolist() == ["positive", "negative"]
    assert all(word.startswith(k) for k, top in model.top_words(3).items() for word, _ in top)
    model.save(tmp_path / "model")
    assert np.array_equal(
        fs.load(tmp_path / "model").predict_proba(TEST[0]), model.predict_proba(TEST[0])
    )


def test_vectors_reach_words_that_no_label_showed(isa, rng, telling_vectors):
    train, test = synonyms(rng, 300, range(500)), synonyms(rng, 300, range(500, 1000))
    model = fit(*train, vectors=telling_vectors)
    assert model.score(*test) > 0.95 > 0.5 > fit(*train).score(*test)
    assert min(model.parts_[name]["score"] for name in ("window", "subspace")) > 0.95
    assert model.coverage_ == 0.5


def test_a_table_serves_the_first_words_and_those_that_were_used(rng, telling_vectors, monkeypatch):
    monkeypatch.setattr(words, "MAX_OTHER_WORDS", 300)
    model = fit(*synonyms(rng, 300, range(500, 510)), vectors=telling_vectors)
    first, used, others = (synonyms(rng, 200, range(n, n + 10)) for n in (0, 500, 900))
    assert min(model.score(*first), model.score(*used)) > 0.95 > 0.5 > model.score(*others)


def test_the_window_learns_an_order_that_pairs_cannot_reach(rng, telling_vectors):
    def ordered(n, forms):
        labels = rng.integers(2, size=n)
        pairs = ([chr(0x4E00 + 3 * rng.choice(forms) + k) for k in (y, 1 - y)] for y in labels)
        return list(pairs), labels

    texts, labels = ordered(1000, range(500))
    model = fit(texts, labels ^ (rng.random(1000) < 0.1), vectors=telling_vectors)
    assert model.score(*ordered(200, range(500, 1000))) > 0.95
    assert weights_of(model)["window"] > 0 == weights_of(model)["subspace"]


def test_the_subspace_part_negates(vectors):
    """Three words stand between, so no window holds both."""
    texts, labels = negated_sentiment(*sentiment(600, length=1))
    texts = [text.replace("not", "not filler1 filler2 filler3") for text in texts]
    parts = fit(texts, labels, vectors=with_words(vectors, "not")).parts_
    assert parts["subspace"]["score"] > 0.95


@pytest.mark.parametrize("names", [["foreign", "words"], [f"filler{i}" for i in range(12)]])
def test_vectors_that_do_not_help_are_dropped_and_cost_nothing(rng, tmp_path, names):
    data, useless = (
        with_noise(rng, *sentiment(1500)),
        fs.WordVectors(names, rng.normal(size=(len(names), 9))),
    )
    model = fit(*data, vectors=useless)
    assert weights_of(model) == weights_of(fit(*data)) | {"window": 0, "subspace": 0}
    model.save(tmp_path / "with"), fit(*data).save(tmp_path / "without")
    assert (tmp_path / "with").read_bytes() == (tmp_path / "without").read_bytes()


@pytest.mark.parametrize("has_vectors", [False, True])
def test_very_few_texts(vectors, has_vectors):
    given = vectors if has_vectors else None
    assert fit(*sentiment(20), vectors=given).score(*TEST) > 0.9
    two = fit(["positive1", "negative1"], [True, False], vectors=given)
    assert two.predict(["negative1", "positive1"]).tolist() == [False, True]
    assert np.isnan(two.validation_score_)


@pytest.mark.bulk
def test_two_thousand_classes_make_sparse_rows(rng, tmp_path):
    names = ["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (2000, 5))]
    labels = np.arange(6000) % 2000
    texts = [f"{names[label]} w{rng.integers(20)}" for label in labels]
    model = fit(texts[:4000], labels[:4000], validation=(texts[4000:5000], labels[4000:5000]))
    assert model.score(texts[5000:], labels[5000:]) > 0.95
    model.save(tmp_path / "model")
    dense_bytes = 4 * 2000 * sum(len(block.features) for block in model.predictor_._table.blocks)
    assert (tmp_path / "model").stat().st_size < dense_bytes / 10


@pytest.mark.bulk
def test_long_documents(vectors, rng):
    def documents(n, seed):
        texts, labels = sentiment(n, seed)
        return [" ".join([*map(str, rng.zipf(1.3, 2000)), *[text] * 20]) for text in texts], labels

    assert fit(*documents(45, 0), vectors=vectors).score(*documents(30, 1)) > 0.9


@pytest.mark.parametrize("first_code", [0x4E00, 0x0E01])
def test_a_script_without_spaces(rng, first_code):
    """Chinese, and Thai. No two texts are alike."""
    labels, codes = rng.integers(2, size=500), rng.integers(6, 40, (500, 20))
    for row, label, at in zip(codes, labels, rng.integers(18, size=500), strict=True):
        row[at : at + 3] = 3 * label + np.arange(3)
    texts = ["".join(map(chr, first_code + row)) for row in codes]
    assert fit(texts[:300], labels[:300]).score(texts[300:], labels[300:]) > 0.95


def test_it_still_learns_when_words_pairs_and_ngrams_run_out(monkeypatch):
    for name, limit in {"MAX_WORDS": 5, "MAX_PAIRS": 20, "MAX_NGRAMS": 120}.items():
        monkeypatch.setattr(ngrams, name, limit)
    model = fit(*TRAIN)
    assert [len(block.features) for block in model.predictor_._table.blocks] == [25, 125]
    assert model.score(*TEST) > 0.95


def test_an_explanation_adds_up_to_the_prediction(rng, vectors):
    model = fit(*with_noise(rng, *sentiment(100)), vectors=vectors)
    assert all(weights_of(model).values())
    for text in ["", "Filler1 unheard positive2! positive2 filler1 unheard", ["", "filler1"]]:
        logits = sum(np.array([*values.values()]) for _, values in model.explain(text))
        found = softmax(logits + model.predictor_.intercept_)
        np.testing.assert_allclose(found, model.predict_proba([text])[0], rtol=1e-5)


def test_the_saved_model_is_the_one_that_validation_judged(rng, vectors):
    texts, labels = held = with_noise(rng, *sentiment(1000, seed=2))
    model = fit(*with_noise(rng, *TRAIN), vectors=vectors, validation=held)
    likelihoods = model.predict_proba(texts)[model.classes_ == labels[:, None]]
    assert -np.log(likelihoods).mean() == pytest.approx(model.validation_loss_, rel=1e-4)
    assert fs.evaluation.score_classifier(model, *held)["macro_f1"] == pytest.approx(
        model.validation_score_
    )


def test_validation_texts_are_never_trained_on():
    held = ["qqq", "zzz"] * 20, ["positive", "negative"] * 20
    first, second = fit(*TRAIN, validation=held).predict_proba(["qqq", "zzz"])
    assert np.array_equal(first, second)


def test_probabilities_are_calibrated_whatever_the_class_weights(rng):
    """The word "often" means "rare" three times in ten, and "seldom" once in fifty."""
    cues = rng.choice(["often", "seldom"], 6000, p=[0.3, 0.7])
    is_rare, texts = (
        rng.random(6000) < np.where(cues == "often", 0.3, 0.02),
        made_distinct(rng, cues),
    )
    new = made_distinct(rng, ["often", "seldom"] * 200)
    labels, found = np.where(is_rare, "rare", "common"), []
    for class_weight, chosen in [
        (None, ["common", "common"]),
        ("f1", ["rare", "common"]),
        ("balanced", ["rare", "common"]),
        ({"rare": 500}, ["rare", "rare"]),
    ]:
        model = fit(texts, labels, class_weight=class_weight)
        assert [mode(model.predict(new[i::2])) for i in range(2)] == chosen
        found.append(model.predict_proba(new)[:, 1].reshape(-1, 2).mean(axis=0).tolist())
    assert found == found[:1] * 4
    assert found[0] == pytest.approx([0.3, 0.02], abs=0.04)


def test_sample_weights_count_and_zero_leaves_a_text_out(rng):
    texts, labels = made_distinct(rng, ["a", "a", "b", "b"] * 300), ["x", "y"] * 600
    model, new = fit(texts, labels, [300, 100, 0, 100] * 300), made_distinct(rng, ["a", "b"] * 200)
    assert model.predict_proba(new)[:, 0].reshape(-1, 2).mean(axis=0) == pytest.approx(
        [0.75, 0], abs=0.05
    )


def test_with_nothing_held_out_the_parts_get_their_usual_weights(vectors):
    model = fit(*TRAIN, vectors=vectors, validation_fraction=0)
    assert weights_of(model) == pytest.approx({"ngrams": 2, "window": 0.3, "subspace": 0.25})
    assert model.score(*TEST) == 1


def test_threads_do_not_change_the_model(rng, vectors):
    data = with_noise(rng, *sentiment(150))
    one, three = (fit(*data, vectors=vectors, n_threads=n).predict_proba(TEST[0]) for n in (1, 3))
    assert np.array_equal(one, three)


def test_scikit_learn_and_tokenizers(vectors):
    assert cross_val_score(fs.TextClassifier(random_state=0), *TRAIN, cv=2).tolist() == [1, 1]
    cased = fit(["US", "us"] * 9, [0, 1] * 9, tokenizer="whitespace")
    assert cased.predict(["us", "US"]).tolist() == [1, 0]
    with pytest.raises(ValueError, match="their own tokenizer"):
        fit(*TRAIN, vectors=vectors, tokenizer="whitespace")
    with pytest.raises(ValueError, match="tokenizer must be"):
        fit(*TRAIN, vectors=vectors, tokenizer="")


@pytest.mark.parametrize(
    ("data", "params", "message"),
    [
        ((["a", "b"], [0, 0]), {}, "two classes"),
        ((["", " "], [0, 1]), {}, "every text is empty"),
        ((["a", None], [0, 1]), {}, "text 1 is None"),
        ((["a", "b"], [[0], None]), {}, "label 1 is no list"),
        ((["a", "b"], [[], []]), {}, "no example has a label"),
        ((["a", "b"], [[0, 1], [1, 0]]), {}, "array or a DataFrame"),
        ((["a", "b"], [0, 1], [0, 0]), {}, "not all zero"),
        (TRAIN, {"class_weight": {"happy": 2}}, "not a label"),
        (TRAIN, {"class_weight": {"positive": -1}}, "negative"),
        (TRAIN, {"validation_fraction": 1}, "validation_fraction"),
        (TRAIN, {"validation": (["a"], [["positive", "negative"]])}, "gives just one"),
        (TRAIN, {"vectors": "glove.txt"}, "WordVectors"),
    ],
)
def test_bad_input(data, params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(*data, **params)


def test_the_gpu_refuses_it_by_name(simulated):
    with pytest.raises(ValueError, match="NLSEClassifier"):
        fs.cuda.predict(fit(*TRAIN), [0], [0, 1])


@pytest.mark.process
def test_ctrl_c_stops_the_jobs():
    program = """
        import signal

        import fastsub as fs
        from fastsub.models.classifier.parts import ngrams, svm

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & would ignore it
        svm.EPOCHS, solve = 10**9, ngrams.NgramPart._solve
        ngrams.NgramPart._solve = lambda *given: print(flush=True) or solve(*given)
        fs.TextClassifier().fit(["a", "b"] * 9, [0, 1] * 9)
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(python_command(program), **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("has_vectors", [False, True])
def test_lists_of_labels(isa, vectors, tmp_path, has_vectors):
    model = fit(*topics(400), vectors=vectors if has_vectors else None)
    texts, labels = topics(200, seed=1)
    assert model.classes_.tolist() == sorted(KINDS)
    assert all(part["score"] > 0.9 for part in model.parts_.values())
    assert model.score(texts, labels) > 0.95
    model.save(tmp_path / "model")
    loaded = fs.load(tmp_path / "model")
    assert np.array_equal(loaded.thresholds_, model.predictor_.thresholds_)
    both, neither = "filler1 positive1 filler2 negative2 filler3", "filler1 filler2 filler3"
    assert loaded.predict([both, neither]) == [["negative", "positive"], []]
    assert loaded.predict_proba([both, neither]).sum(axis=1) == pytest.approx([2, 0], abs=0.3)


def test_each_way_to_give_lists_gives_one_model():
    texts, labels = topics(100)
    frame = pd.DataFrame([{kind: int(kind in own) for kind in sorted(KINDS)} for own in labels])
    expected = fit(texts, labels).predict_proba(texts)
    for given in (
        list(map(set, labels)),
        pd.Series(labels),
        frame,
        frame.to_numpy(),
        [x * 2 for x in labels],
    ):
        assert np.array_equal(fit(texts, given).predict_proba(texts), expected)


def test_thresholds_are_tuned_for_a_label_that_is_never_likely(rng):
    cues = rng.choice(["often", "seldom"], 3000).tolist()
    labels = [[cue] + ["rare"] * (rng.random() < 0.3 * (cue == "often")) for cue in cues]
    texts, new = made_distinct(rng, cues), made_distinct(rng, ["often", "seldom"])
    tuned, plain = fit(texts, labels, class_weight="f1"), fit(texts, labels)
    assert tuned.predict(new) == [["often", "rare"], ["seldom"]]
    assert plain.predict(new) == [["often"], ["seldom"]]
    assert plain.predictor_.thresholds_.tolist() == [0.5] * 3
    assert fit(texts, labels, class_weight={"rare": 3}).predictor_.thresholds_[1] == 0.25


def test_the_papers_models_refuse_lists(vectors):
    with pytest.raises(ValueError, match="only TextClassifier"):
        fs.NLSEClassifier(vectors).fit(*topics(9))


def test_a_label_that_is_not_learned_is_not_given_to_every_text(rng):
    texts, labels = topics(200)
    labels = [[*own, "noise"] if i % 40 == 0 else own for i, own in enumerate(labels)]
    predicted = fit(texts, labels, class_weight="f1").predict(topics(200, seed=1)[0])
    assert sum("noise" in own for own in predicted) < 20


def test_a_label_of_every_text_and_a_column_of_none():
    table = np.array([[0, 1, 1], [0, 1, 0]] * 20)
    model = fit(["a", "b"] * 20, table, class_weight="balanced")
    assert (model.classes_.tolist(), model.predict(["a", "b"])) == ([0, 1, 2], [[1, 2], [1]])
    assert model.score(["a"], [[1, 2]]) == 1
    with pytest.raises(ValueError, match="no label is a class"):
        model.score(["a"], [["x"]])


def test_one_huge_weight_does_not_drown_the_other_texts(vectors):
    model = fit(*TRAIN, [1e6, *[1] * 599], vectors=vectors, validation=sentiment(1000, seed=2))
    assert model.score(*TEST) > 0.95
    assert all(part["score"] > 0.95 for part in model.parts_.values())


@pytest.mark.parametrize(
    ("class_weight", "expected"), [("f1", [3, 1, 1.5]), ("balanced", [9, 1, 2.25])]
)
def test_class_weights_follow_the_classes_shares(class_weight, expected):
    labels = np.repeat(["negative", "neutral", "positive"], [1, 9, 4])
    weights = fit(labels, labels, class_weight=class_weight).predictor_.class_weight_
    assert weights / weights.min() == pytest.approx(expected)
