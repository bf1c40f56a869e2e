"""fastText's classifiers as a `Predictor`, beside a plain twin."""

import json
import pickle
import tracemalloc

import numpy as np
import pytest
from fasttext_twin import N_GRAMS, TEXTS, TWINS, Twin
from hypothesis import given
from hypothesis import strategies as st
from pinned import saved
from scipy.special import expit, softmax

import fastsub as fs
from fastsub.io import fasttext_model


@pytest.fixture
def load(write):
    return lambda twin: fs.load(write(bytes(twin), "model.bin"))


@pytest.fixture(params=TWINS)
def twin(request):
    return Twin(**TWINS[request.param])


def assert_agree(model, twin, texts=TEXTS):
    expected = list(map(twin.probabilities, texts))
    np.testing.assert_allclose(model.predict_proba(texts), expected, atol=2e-5)


def test_the_probabilities_are_the_twins(load, twin):
    model = load(twin)
    assert_agree(model, twin)
    assert_agree(model, twin, TEXTS * 8)  # again, with what it has learnt of their tokens


def test_they_are_the_same_when_the_file_is_read_in_small_pieces(load, twin, monkeypatch):
    monkeypatch.setattr(fasttext_model, "_PIECE_BYTES", 8 * 33)
    assert_agree(load(twin), twin)


def test_they_are_the_twins_for_any_text(load):
    model = load(twin := Twin(**N_GRAMS))
    pieces = [*" \0\t\nagé中😀<>", "good", "the", "</s>", "__label__", "__label__1", "x" * 13]

    @given(st.lists(st.lists(st.sampled_from(pieces), max_size=30).map("".join), min_size=1))
    def check(texts):
        assert_agree(model, twin, texts)

    check()


def test_threads_and_token_lists_change_nothing(load):
    model, texts = load(Twin(**N_GRAMS, loss="hs")), [f"good {i} día" for i in range(3000)]
    expected = np.vstack([model.predict_proba([text]) for text in texts])
    model.n_threads = 2
    np.testing.assert_allclose(model.predict_proba(texts), expected, rtol=1e-6)
    np.testing.assert_allclose(model.predict_proba(map(str.split, texts)), expected, rtol=1e-6)


def test_it_saves_as_ours_and_pickles(load, twin, tmp_path):
    model = load(twin)
    model.save(tmp_path / "ours")
    for copy in (fs.load(tmp_path / "ours"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(TEXTS), model.predict_proba(TEXTS))
        assert list(copy.predict(TEXTS)) == list(model.predict(TEXTS))
        labels, counts = fs.fasttext.Model(copy).get_labels(include_freq=True)
        assert (labels, counts.tolist()) == (list(map(bytes.decode, twin.labels)), twin.counts)


def test_it_compresses_and_then_saves(load, twin, tmp_path):
    load(twin).compress().save(tmp_path / "small")
    expected = list(map(twin.probabilities, TEXTS))
    np.testing.assert_allclose(
        fs.load(tmp_path / "small").predict_proba(TEXTS), expected, atol=0.03
    )


def test_an_explanation_sums_to_the_probabilities(load, twin):
    model, link = load(twin), expit if twin.loss in ("ns", "ova") else softmax
    for text in TEXTS:
        tokens, shares = zip(*model.explain(text), strict=True)
        assert tokens == (*model.tokenizer(text), "</s>")
        logits = model.intercept_ + np.sum([list(own.values()) for own in shares], axis=0)
        np.testing.assert_allclose(link(logits), twin.probabilities(text), atol=2e-5)


def test_a_token_is_given_its_own_row_and_the_word_ngrams_that_it_ends(load):
    twin = Twin("ova", word_ngrams=3)
    logits = twin.inputs.rows @ twin.outputs.rows.T
    good, bad, end, good_bad, all_three, bad_end = logits[twin.ids("good bad")] / 6
    expected = [good, np.zeros(3), bad + good_bad, end + all_three + bad_end]
    found = [list(own.values()) for _, own in load(twin).explain("good __label__0 bad")]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["pairs", "hs, 5 labels", "another prefix", "odd words"])
def test_the_top_words_are_those_that_do_most_as_a_whole_text(load, name):
    model = load(twin := Twin(**TWINS[name]))
    words = {word.decode(errors="replace") for word in twin.words if word[0] not in b"\xc3\xa9"}
    for label, top in model.top_words(99).items():
        sums = {word: sum(own[label] for _, own in model.explain(word)) for word in words}
        assert dict(top) == pytest.approx(sums, abs=1e-5)


def test_classes_lose_the_usual_prefix_only(load):
    assert load(Twin()).classes_.tolist() == ["0", "1", "2"]
    assert load(Twin(prefix=b"#")).classes_.tolist() == ["#0", "#1", "#2"]
    assert load(Twin(prefix=b"__label__\xe9")).classes_[0] == "\\xe90"


def test_one_versus_all_is_multi_label_and_negative_sampling_is_not(load):
    rows = np.array(list(map(Twin("ova").probabilities, TEXTS)))
    expected = [list(map(str, np.flatnonzero(row >= 0.5))) for row in rows]
    assert load(Twin("ova")).predict(TEXTS) == expected
    assert load(Twin("ns")).predict(TEXTS).tolist() == list(map(str, rows.argmax(1)))


@pytest.mark.parametrize("loss", ["hs", "ns"])
def test_its_head_is_saved_whatever_its_tokenizer(load, tmp_path, loss):
    theirs, ours = load(Twin(loss)), fs.load(saved("classifier-2"))
    theirs.tokenizer, ours.tokenizer = ours.tokenizer, theirs.tokenizer
    for model in (theirs, ours):
        model.save(tmp_path / "saved")
        again = fs.load(tmp_path / "saved")
        assert np.array_equal(again.predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_a_gpu_refuses_it(load, simulated):
    with pytest.raises(ValueError, match="fastText trained predicts on the CPU only"):
        fs.cuda.predict(load(Twin()), [0], [0, 1])


def test_version_11_has_no_character_ngrams(load):
    assert_agree(load(Twin(minn=2, maxn=4, version=11)), Twin())


@pytest.mark.parametrize(("n_labels", "width"), [(2, 1), (3, 3), (40, 8)])
def test_a_row_is_no_wider_than_its_classes_or_its_dimension(load, n_labels, width):
    assert load(Twin(n_labels=n_labels, dim=8))._table.blocks[0].width == width


@pytest.mark.parametrize("dsub", [0, 2])
def test_the_matrix_is_never_held_whole(write, tmp_path, dsub):
    twin = Twin(n_labels=2, dim=100, word_ngrams=2, bucket=150_000, dsub=dsub)
    path, n_bytes = write(bytes(twin)), twin.inputs.rows.nbytes
    tracemalloc.start()
    try:
        model = fs.load(path)
        assert tracemalloc.get_traced_memory()[1] < n_bytes / 4
    finally:
        tracemalloc.stop()
    model.save(tmp_path / "ours")
    assert (tmp_path / "ours").stat().st_size < n_bytes / 90


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
def test_the_commands_take_its_file(run, write, tmp_path, loss):
    twin, texts = Twin(loss, **N_GRAMS), ["the good día", "bad", "a <"]
    model = fs.load(path := write(bytes(twin), "model.ftz"))
    answers = [label for label, _ in model.predict_stream(texts)]
    lines = run(f"predict {path} {write(chr(10).join(texts))} --json").splitlines()
    assert [json.loads(line)["label"] for line in lines] == answers
    labelled = write("".join(f"__label__{k} {text}\n" for k in range(3) for text in texts))
    scores = json.loads(run(f"evaluate {path} {labelled} --json --report {tmp_path}/page.html"))
    assert scores["accuracy"] == pytest.approx(sum(len(own) == 1 for own in answers) / 9, abs=1e-4)
    fs.TextClassifier(random_state=0).fit(texts * 5, [0, 1, 7] * 5).save(ours := tmp_path / "ours")
    change = json.loads(run(f"evaluate {ours} {labelled} --against {path} --json"))
    assert change["old_scores"]["accuracy"] == scores["accuracy"]
    assert sorted(str(row["label"]) for row in change["by_class"]) == ["0", "1", "2", "7"]
    assert json.loads(run(f"explain {path} --text bad --json"))["tokens"][-1][0] == "</s>"
    assert "\n</s>\t" in run(f"explain {path} --text good")
    facts = json.loads(run(f"info {path} --json --verify"))
    assert (facts["format"], facts["loss"], facts["classes"]) == ("fastText", loss, ["0", "1", "2"])
    assert "where 'tagger' is needed" in run(f"tag {path} {labelled}", 1)
