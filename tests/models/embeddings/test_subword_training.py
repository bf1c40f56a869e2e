import json
import pickle
import signal
from collections import Counter, defaultdict

import numpy as np
import pytest
from pinned import SAVED, saved, with_damaged_array
from toy import KINDS, sentences, share_of_neighbours_of_the_same_kind

import fastsub as fs
from fastsub.cli import main
from fastsub.models.embeddings import estimators, ngram_index
from fastsub.models.embeddings.ngram_index import NgramIndex
from fastsub.models.embeddings.run import Run
from fastsub.text.subwords import ngram_hashes
from fastsub.text.vocabulary import Vocabulary

QUICK = {"dim": 20, "window": 2, "sample": 0, "epochs": 3, "random_state": 0, "n_threads": 1}

every_model = pytest.mark.parametrize(
    "model", [fs.StructuredSkipGram, fs.SkipGram, fs.CBOW, fs.CWindow]
)


def quick(model=fs.SkipGram, **params):
    return model(**{**QUICK, "subwords": (3, 6), **params})


def random_words(rng, n):
    spellings = ("".join(rng.choice(list("abcé"), rng.integers(1, 9))) for _ in range(4 * n))
    return list(dict.fromkeys(spellings))[:n]


def hashes_of(word, lengths=(2, 4)):
    return ngram_hashes([word], lengths)[0].tolist()


def test_ngrams_share_a_row_just_if_they_are_in_the_same_words(rng):
    words = random_words(rng, 600)
    ngrams = NgramIndex.for_words(Vocabulary.from_words(words), (2, 6))
    assert ngrams.n_plain == 2
    owners = defaultdict(tuple)
    for i, word in list(enumerate(words))[2:]:
        for ngram in hashes_of(word, (2, 6)):
            owners[ngram] += (i,)
    assert ngrams.hashes.tolist() == sorted(owners)
    found = {(owners[ngram], row) for ngram, row in zip(sorted(owners), ngrams.rows, strict=True)}
    found |= {((i,), i) for i in range(600)}
    assert sorted(row for _, row in found) == list(range(ngrams.n_rows))
    assert len({group for group, _ in found}) == ngrams.n_rows < len(owners)


@pytest.mark.parametrize("n_earlier", [1, 300, 600])
def test_a_word_is_the_mean_of_itself_and_its_ngrams_however_the_matrix_grew(rng, n_earlier):
    words = random_words(rng, 600)
    vocabulary = Vocabulary.from_words(words)
    earlier = NgramIndex.for_words(vocabulary.first(n_earlier), (2, 4))
    ngrams = earlier.grown_for(vocabulary)
    rows = dict(zip(ngrams.hashes.tolist(), ngrams.rows.tolist(), strict=True))
    expected = np.zeros((600, ngrams.n_rows))
    for i, word in enumerate(words):
        parts = [i, *(rows[ngram] for ngram in hashes_of(word) if i >= earlier.n_plain)]
        for row, count in Counter(parts).items():
            expected[i, row] = count / len(parts)
    np.testing.assert_allclose(ngrams.composition(vocabulary).toarray(), expected, rtol=1e-6)
    assert expected.any(axis=0).all()


def test_the_weights_of_a_very_long_word_sum_to_one():
    vocabulary = Vocabulary.from_words(["a" * 100_000])
    weights = NgramIndex.for_words(vocabulary, (3, 3)).composition(vocabulary)
    assert weights.sum() == pytest.approx(1, rel=1e-6)


@every_model
@pytest.mark.parametrize("n_threads", [1, 16])
@pytest.mark.bulk
def test_an_unknown_word_lies_with_those_spelled_like_it(model, n_threads):
    vectors = quick(model, n_threads=n_threads, epochs=2).fit(sentences(12_000)).vectors_
    assert share_of_neighbours_of_the_same_kind(vectors) > 0.95
    for kind in KINDS:
        assert f"{kind}cue77" not in vectors
        assert (vectors[f"{kind}cue77"] @ unit_rows(vectors).T).argmax() in [
            i for i, word in enumerate(vectors.words) if word.startswith(f"{kind}cue")
        ]


def unit_rows(vectors):
    return vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)


@every_model
def test_ngrams_that_every_word_has_do_not_make_it_diverge(model, rng):
    texts = [[f"{'x' * 20}{i}" for i in row] for row in rng.integers(3000, size=(1500, 25))]
    plain, shared = (
        quick(model, subwords=lengths, window=5, epochs=1, learning_rate=0.1).fit(texts)
        for lengths in (None, (1, 3))
    )
    assert shared.loss_[0] < 1.02 * plain.loss_[0]


@every_model
def test_a_checkpoint_resumes_exactly(model, corpus, tmp_path, monkeypatch):
    unbroken = quick(model).fit(corpus).vectors_
    with monkeypatch.context() as patch:
        advance = Run._advance
        patch.setattr(Run, "_advance", lambda *a: [advance(*a), interrupt()][0])
        with pytest.raises(KeyboardInterrupt):
            quick(model).fit(corpus, checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match=r"subwords=\(3, 6\), not None"):
        quick(model, subwords=None).fit(corpus, checkpoint=tmp_path / "run", resume=True)
    resumed = quick(model, random_state=1).fit(corpus, checkpoint=tmp_path / "run", resume=True)
    assert resumed.vectors_.matrix.tobytes() == unbroken.matrix.tobytes()
    assert resumed.vectors_["fillers"].tobytes() == unbroken["fillers"].tobytes()


def interrupt():
    signal.default_int_handler(signal.SIGINT, None)


def test_partial_fit_keeps_what_it_knew_and_learns_new_ngrams(corpus, tmp_path):
    fitted = quick().fit(corpus)
    before = fitted.vectors_
    fitted.save(tmp_path / "model")
    copies = fs.load(tmp_path / "model").set_params(n_threads=1), pickle.loads(pickle.dumps(fitted))
    assert not before["zzqq"].any()

    after = fitted.partial_fit(["zzqqa zzqqb wwww"] * 50).vectors_
    assert after.words[: len(before)] == before.words
    assert np.array_equal(after.matrix[: len(before)], before.matrix)
    assert np.array_equal(after["fillers"], before["fillers"])
    assert after.most_similar("zzqq")[0][0].startswith("zzqq")
    for copy in copies:
        assert np.array_equal(copy.vectors_["fillers"], before["fillers"])
        vectors = copy.partial_fit(["zzqqa zzqqb wwww"] * 50).vectors_
        assert np.array_equal(vectors.matrix, after.matrix)
    with pytest.raises(ValueError, match="subwords cannot change"):
        fitted.set_params(subwords=(3, 5)).partial_fit(corpus)


def test_a_callbacks_vectors_are_left_alone(corpus):
    seen = []
    fitted = quick(dim=16).fit(corpus, callback=lambda model: seen.append(model.vectors_))
    assert not np.array_equal(seen[0]["fillers"], fitted.vectors_["fillers"])
    assert np.array_equal(seen[-1]["fillers"], fitted.vectors_["fillers"])


@pytest.mark.parametrize("subwords", [3, True, (3,), (0, 3), (4, 3), (3, 10**6), (2.5, 6), "36"])
def test_bad_lengths_are_refused_before_the_corpus_is_read(subwords):
    with pytest.raises(ValueError, match=r"subwords|length of the"):
        quick(subwords=subwords).fit("no such file")


def test_ngrams_that_would_not_fit_in_memory_are_refused_before_they_are_listed(monkeypatch):
    texts = [["a" * 20_000, "b"]] * 5
    fitted = quick(subwords=(1, 30), tokenizer="whitespace").fit([["a", "b"]] * 5)
    monkeypatch.setattr(ngram_index, "usable_memory", lambda: 10**7)
    monkeypatch.delattr(ngram_index, "ngram_hashes")
    for train in (fitted.fit, fitted.partial_fit):
        with pytest.raises(MemoryError, match=r"599,6\d\d n-grams.*subwords=\(1, 30\)"):
            train(texts)


def test_lengths_that_no_word_reaches_leave_plain_vectors(corpus):
    vectors = quick(fs.CWindow, subwords=(30, 30)).fit(corpus).vectors_
    plain = quick(fs.CWindow, subwords=None).fit(corpus).vectors_
    assert np.array_equal(vectors.matrix, plain.matrix)
    assert not vectors["fillers"].any()


def settings_of(path):
    model = fs.load(path)
    return model.window, model.sample


@pytest.fixture
def large(corpus, monkeypatch):
    """Makes the corpus just large enough for the defaults that favour rare words."""
    monkeypatch.setattr(estimators, "FEWEST_TOKENS_TO_FAVOUR_RARE_WORDS", corpus.n_tokens)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_small_corpus_keeps_the_usual_window_and_sample(corpus, tmp_path, large, method):
    for text, expected in ((corpus, (10, 1e-4)), (sentences(300), (5, 1e-3))):
        model = fs.SkipGram(4, epochs=1, subwords=(3, 6), random_state=0)
        getattr(model, method)(text).save(tmp_path / "model")
        assert settings_of(tmp_path / "model") == expected


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--architecture skipgram --subwords 3 6", (10, 1e-4)),
        ("--architecture skipgram --subwords 3 6 --window 5", (5, 1e-4)),
        ("--architecture skipgram --subwords 3 6 --sample 0", (10, 0)),
        ("--architecture skipgram", (5, 1e-3)),
        ("--subwords 3 6", (5, 1e-3)),
    ],
)
def test_the_skipgram_has_other_defaults_with_subwords(
    corpus, tmp_path, run, flags, expected, large
):
    corpus.save(tmp_path / "corpus")
    files = f"{tmp_path}/corpus -o {tmp_path}/out --checkpoint {tmp_path}/run"
    run(f"embed {files} --dim 4 --epochs 1 --seed 0 {flags}")
    assert settings_of(tmp_path / "run") == expected


def test_a_run_that_goes_on_keeps_the_settings_that_are_not_given(corpus, tmp_path, large):
    path, settings = tmp_path / "run", {"epochs": 2, "subwords": (3, 6), "random_state": 0}
    started = fs.SkipGram(4, window=5, sample=1e-3, **settings)
    started.fit(corpus, checkpoint=path, callback=lambda _: True)
    resumed = fs.SkipGram(4, **settings).fit(corpus, checkpoint=path, resume=True)
    assert (len(resumed.loss_), settings_of(path)) == (2, (5, 1e-3))
    resumed.partial_fit(corpus).save(path)
    assert settings_of(path) == (5, 1e-3)


def test_the_command(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus.save("corpus")
    flags = "--architecture skipgram --dim 20 --window 2 --sample 0 --epochs 3 --seed 0 --threads 1"
    assert main(f"embed corpus -o vectors --subwords 3 6 {flags} -q".split()) == 0
    assert np.array_equal(fs.load("vectors")["fillers"], quick().fit(corpus).vectors_["fillers"])


def test_a_saved_checkpoint_gives_the_same_vectors_and_resumes(write):
    path = write(saved("embedding-model-2").read_bytes())
    model = fs.load(path)
    expected = json.loads((SAVED / "pinned-subword-training-2.json").read_text(encoding="utf-8"))
    for word, vector in expected.items():
        np.testing.assert_allclose(model.vectors_[word], vector, rtol=1e-5)
    assert len(model.fit(saved("corpus"), checkpoint=path, resume=True).loss_) == 2


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("ngram_rows", lambda rows: rows + 1),
        ("ngram_rows", lambda rows: rows - 10**6),
        ("ngram_hashes", lambda hashes: hashes + 1),
        ("n_plain_words", lambda n: n + 10**6),
        ("inputs", lambda inputs: inputs[:3]),
    ],
)
def test_a_model_whose_ngrams_are_damaged_is_refused(tmp_path, name, damage):
    with pytest.raises(ValueError, match=r"n-grams|count of"):
        fs.load(with_damaged_array(tmp_path, "embedding-model-2", name, damage))
