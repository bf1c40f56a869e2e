"""What every classifier must get right with no settings."""

import pickle
from functools import partial

import numpy as np
import pytest
from toy import sentiment, tagged, topics, with_subwords

import fastsub as fs
from fastsub._native.text import Texts
from fastsub.models.classifier import task
from fastsub.models.classifier.parts import ngrams

pytestmark = pytest.mark.filterwarnings("ignore:only .* of the tokens")

WORDS = [f"{a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in "lmnprstvxz"]
SECRETS = "desk42@example.org 5550100199 sk9f8a7b6c5d4e neutralsecret"


@pytest.fixture(scope="module")
def noise():
    """Vectors that tell nothing."""
    words = [*WORDS, "???", ",", "!", "rt", ":", "<user>", "<url>"]
    return fs.WordVectors(words, np.random.default_rng(1).normal(size=(len(words), 20)))


@pytest.fixture(params=["no vectors", "TextClassifier", "NLSEClassifier", "LogLinearClassifier"])
def make(request):
    def make(vectors, **params):
        if request.param == "no vectors":
            return fs.TextClassifier(random_state=0, **params)
        return getattr(fs, request.param)(vectors, random_state=0, **params)

    return make


def babble(rng, n, length=8):
    return [" ".join(words) for words in rng.choice(WORDS, (n, length))]


def noisy_sentiment(rng, n, shares, seed):
    """Classes in those shares, whose words tell them only in part."""
    texts, labels = map(np.array, sentiment(3 * n, seed))
    kinds = np.unique(labels)
    true = rng.choice(kinds, n, p=np.divide(shares, sum(shares)))
    shown = np.where(rng.random(n) < 0.5, true, rng.choice(kinds, n))
    pools = {kind: iter(texts[labels == kind]) for kind in kinds}
    return [str(next(pools[kind])) for kind in shown], true


@pytest.mark.parametrize("copy", ["{}", "RT @name: {}", "{} https://t.co/Ab12"])
def test_copies_do_not_make_random_labels_look_learnt(rng, noise, copy):
    texts, labels = babble(rng, 400), [0, 1] * 400
    texts += map(copy.format, texts[:])
    report = fs.evaluation.cross_validate(
        fs.TextClassifier(random_state=0), texts, labels, random_state=0
    )
    assert report.scores["accuracy"] == pytest.approx(0.5, abs=0.07)


@pytest.mark.bulk
@pytest.mark.parametrize("given", ["nothing", "groups", "validation"])
def test_copies_and_groups_do_not_make_a_model_sure_of_noise(make, rng, noise, given):
    texts, labels, options = babble(rng, 400) * 3, [0, 1] * 600, {}
    if given == "groups":
        texts = [f"{text} {WORDS[i // 400]}" for i, text in enumerate(texts)]
        options = {"groups": [*range(400)] * 3}
    if given == "validation":
        options = {"validation": ([f"RT {text}" for text in texts], labels)}
    model = make(noise).fit(texts, labels, **options)
    assert model.predict_proba(babble(rng, 300)).max(axis=1).mean() < 0.58


@pytest.mark.parametrize("class_weight", [None, "f1"])
def test_the_names_of_the_classes_never_matter(make, rng, vectors, class_weight):
    texts, labels = noisy_sentiment(rng, 150, [1, 6, 2], 0)
    names, new = {"negative": "k3", "neutral": "k1", "positive": "k2"}, sentiment(200, 1)[0]
    one = make(vectors, class_weight=class_weight).fit(texts, labels)
    other = make(vectors, class_weight=class_weight).fit(texts, list(map(names.get, labels)))
    assert list(map(names.get, one.predict(new))) == other.predict(new).tolist()
    np.testing.assert_allclose(one.predict_proba(new)[:, [1, 2, 0]], other.predict_proba(new))


def test_nor_do_they_in_ties_in_lists_or_in_cross_validation(rng):
    assert [
        fs.TextClassifier().fit(["x", "y"], names).predict([""])[0] for names in ([0, 1], [1, 0])
    ] == [0, 1]
    model, (texts, lists) = fs.TextClassifier(random_state=0), topics(100)
    one = model.fit(texts, lists).predict_proba(texts)
    reversed_names = {"negative": "c", "neutral": "b", "positive": "a"}
    other = model.fit(texts, [sorted(map(reversed_names.get, y)) for y in lists])
    np.testing.assert_allclose(one[:, ::-1], other.predict_proba(texts))
    texts, labels = noisy_sentiment(rng, 150, [1, 6, 2], 0)
    one, other = (
        fs.evaluation.cross_validate(model, texts, given, 3, random_state=0).scores["macro_f1"]
        for given in (labels, list(map(reversed_names.get, labels)))
    )
    assert one == pytest.approx(other)


@pytest.mark.bulk
def test_predict_is_the_likeliest_class_and_probabilities_follow_the_shares(make, rng, vectors):
    model = make(vectors).fit(*noisy_sentiment(rng, 1500, [1, 7, 2], 0))
    texts, _ = noisy_sentiment(rng, 1500, [1, 7, 2], 1)
    probabilities = model.predict_proba(texts)
    assert np.array_equal(model.predict(texts), model.classes_[probabilities.argmax(axis=1)])
    assert probabilities.mean(axis=0) == pytest.approx([0.1, 0.7, 0.2], abs=0.03)


@pytest.mark.parametrize(
    "make_model",
    [
        lambda _, **params: fs.TextClassifier(**params),
        fs.TextClassifier,
        fs.NLSEClassifier,
        partial(fs.NLSEClassifier.paper, update_embeddings="all"),
        partial(fs.LogLinearClassifier, update_embeddings="oov"),
    ],
)
def test_no_word_of_one_text_and_its_copies_is_stored(make_model, vectors, tmp_path):
    texts, labels = sentiment(60)
    secret = f"{texts[0]} {SECRETS} {SECRETS} http://intranet42.example.com"
    texts, labels = [*texts, secret, f"RT @name: {secret}"], [*labels, labels[0], labels[0]]
    model = make_model(with_subwords(vectors), random_state=0)
    model.fit(texts, labels, validation=([SECRETS], labels[:1])).save(tmp_path / "model")
    for stored in (tmp_path / "model").read_bytes(), pickle.dumps(model):
        assert b"filler1" in stored
        assert not [word for word in [*SECRETS.split(), "intranet42"] if word.encode() in stored]


def test_nor_is_one_in_a_network_that_updates_its_vectors(vectors, tmp_path):
    sentences, tags = tagged(30)
    model = fs.WindowTagger(
        with_subwords(vectors), epochs=1, update_embeddings="all", random_state=0
    )
    model.fit([*sentences, *[SECRETS.split()] * 2], [*tags, *[["cue"] * 4] * 2])
    model.save(tmp_path / "model")
    for stored in (tmp_path / "model").read_bytes(), pickle.dumps(model):
        assert not [word for word in SECRETS.split() if word.encode() in stored]


def test_such_a_word_still_counts_and_a_model_may_have_no_other(tmp_path):
    fs.TextClassifier().fit(["5550100199", "sk9f8a7b6c5d4e"], [0, 1]).save(tmp_path / "model")
    for model in fs.load(tmp_path / "model"), fs.load(tmp_path / "model").compress():
        assert model.predict(["sk9f8a7b6c5d4e", "5550100199"]).tolist() == [1, 0]
        assert model.top_words() == {0: [], 1: []}


def test_a_weight_of_0_gives_the_model_that_leaving_the_text_out_does(make, vectors, tmp_path):
    texts, labels = sentiment(60)
    make(vectors).fit(texts, labels).save(tmp_path / "without")
    more = iter([SECRETS, f"{SECRETS} again", *texts]), ["other", labels[1], *labels]
    make(vectors).fit(*more, [0, 0, *[1] * 60]).save(tmp_path / "with")
    assert (tmp_path / "with").read_bytes() == (tmp_path / "without").read_bytes()


def test_a_text_with_nothing_known_gets_the_classes_shares(make, rng, noise):
    texts = [f"RT @a: {text}, ??? ! a.com/x" for text in babble(rng, 450, 12)] + babble(rng, 50, 2)
    model = make(noise).fit(texts, [0] * 450 + [1] * 50)
    unknown = ["", "???", "你好世界", "RT @b: Привет, мир! https://t.co/Ab12"]
    assert model.predict_proba(unknown)[:, 1] == pytest.approx(0.1, abs=0.005)


def test_so_does_another_script_with_a_few_known_tokens(rng):
    texts = [f"{text} 2 :)" for text in babble(rng, 450, 12)] + babble(rng, 50, 2)
    model = fs.TextClassifier(random_state=0).fit(texts, [0] * 450 + [1] * 50)
    unknown = ["今天天气很好我们2点去公园玩", "привет как дела :)", f"{WORDS[0]} ดีมากเลยครับ"]
    assert model.predict_proba(unknown)[:, 1] == pytest.approx(0.1, abs=0.005)


def test_groups_that_leave_nothing_to_hold_out_are_an_error(make, vectors):
    texts, labels = sentiment(30)
    with pytest.raises(ValueError, match="no text can be held out"):
        make(vectors).fit(texts, labels, groups=[0] * 30)
    with pytest.raises(ValueError, match="more than one group"):
        fs.evaluation.cross_validate(make(vectors), texts, [0] * 29 + [1])


@pytest.mark.bulk
def test_f1_raises_the_macro_f1(make, rng, vectors):
    labels = rng.choice(3, 2000, p=[0.1, 0.2, 0.7])
    kinds = np.array(["negative", "neutral", "positive"])
    shown = np.where(rng.random((2000, 5)) < 0.2, labels[:, None], rng.integers(3, size=(2000, 5)))
    texts = [" ".join(f"{kind}{rng.integers(6)}" for kind in row) for row in kinds[shown]]
    plain, tuned = (
        fs.evaluation.score_classifier(
            model.fit(texts[:1000], labels[:1000]), texts[1000:], labels[1000:]
        )
        for model in (make(vectors), make(vectors, class_weight="f1"))
    )
    assert tuned["macro_f1"] > plain["macro_f1"] + 0.03
    assert tuned["accuracy"] < plain["accuracy"]


@pytest.mark.parametrize("text", ["", "???"])
def test_unless_training_shows_what_such_texts_are(rng, text):
    model = fs.TextClassifier(random_state=0)
    assert model.fit(babble(rng, 400) + [text] * 40, [0] * 400 + [1] * 40).predict([text]) == [1]


@pytest.mark.parametrize("kind", [fs.NLSEClassifier, fs.LogLinearClassifier])
def test_vectors_that_cover_no_word_are_an_error(kind, noise):
    texts, labels = sentiment(30)
    with pytest.raises(ValueError, match=r"no word of the texts has a vector: .*filler"):
        kind(noise).fit([f"@a {text}, !" for text in texts], labels)


def test_so_they_are_for_a_tagger_with_nothing_else_to_go_by(noise):
    with pytest.raises(ValueError, match="no word of the texts"):
        fs.WindowTagger(noise, spelling=False).fit(*tagged(9))


@pytest.mark.parametrize("seed", range(3))
def test_the_ngrams_are_never_dropped_for_vectors(rng, noise, seed):
    model = fs.TextClassifier(noise, random_state=seed).fit(babble(rng, 300), [0, 1] * 150)
    assert model.parts_["ngrams"]["weight"] > 0


def test_cased_vectors_serve_a_classifier(make, vectors):
    upper, (texts, labels) = (
        fs.WordVectors(map(str.upper, vectors.words), vectors.matrix),
        sentiment(60),
    )
    one, other = (make(given).fit(texts, labels).predict_proba(texts) for given in (vectors, upper))
    assert np.array_equal(one, other)


def test_the_commonest_pairs_are_kept(monkeypatch, rng):
    monkeypatch.setattr(ngrams, "MAX_PAIRS", 200)
    common = [f"x{i} y{i}" for i in range(20)]
    texts = [f"{text} {common[i % 20]}" for i, text in enumerate(babble(rng, 1000, 4))]
    terms = fs.TextClassifier(random_state=0).fit(texts, [0, 1] * 500).predictor_._table.blocks[0]
    assert terms.features.encode(Texts(common, 0))[0].min() >= 0


def test_every_text_is_trained_on_however_few_are_held_out(monkeypatch, rng, caplog):
    monkeypatch.setattr(task, "MAX_JUDGED", 1000)
    with caplog.at_level("INFO", "fastsub"):
        fs.TextClassifier(random_state=0).fit(babble(rng, 40_000, 4), [0, 1] * 20_000)
    assert caplog.messages[-1] == "trained the ngrams part on 40000 texts"


@pytest.mark.parametrize(
    "forms",
    [
        ("{} https://good.example/a".format, "{} https://bad.example/a".format),
        ("{} I think OK".format, lambda text: f"{text} I think OK".upper()),
    ],
    ids=["hosts", "capitals"],
)
@pytest.mark.parametrize("has_vectors", [False, True])
def test_hosts_and_shouting_are_learnt(rng, noise, tmp_path, forms, has_vectors):
    texts, labels = [forms[i % 2](text) for i, text in enumerate(babble(rng, 400))], [0, 1] * 200
    model = fs.TextClassifier(noise if has_vectors else None, random_state=0)
    model.fit(texts[:200], labels[:200]).save(tmp_path / "model")
    loaded = fs.load(tmp_path / "model")
    assert np.mean(loaded.predict(texts[200:]) == labels[200:]) > 0.98
    assert [token for token, _ in loaded.explain(texts[1])] == loaded.tokenizer(texts[1])
