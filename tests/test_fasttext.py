"""`fastsub.fasttext`, beside the real fastText on models that it trains here."""

import gzip
import math
import os
import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from fasttext_twin import TEXTS, TWINS, Twin
from toy import run_python, sentiment

import fastsub as fs
import fastsub.fasttext as fasttext

N_GRAMS = {"wordNgrams": 3, "minn": 2, "maxn": 4}
# The number of labels, and the arguments of `train_supervised` and of `quantize`.
MODELS = {
    "defaults": (2, {"dim": 100}, None),
    "pairs": (3, {"wordNgrams": 2}, None),
    "single letters": (12, {"minn": 1, "maxn": 3}, None),
    "hs of two": (2, {"loss": "hs"}, None),
    "hs": (40, {**N_GRAMS, "loss": "hs"}, None),
    "ns": (5, {**N_GRAMS, "loss": "ns"}, None),
    "ova": (5, {**N_GRAMS, "loss": "ova"}, None),
    "another prefix": (3, {**N_GRAMS, "label": "#"}, None),
    "quantised": (3, N_GRAMS, {"dsub": 3}),
    "pruned": (4, {**N_GRAMS, "loss": "hs"}, {"cutoff": 300, "qnorm": True}),
    "quantised throughout": (260, N_GRAMS, {"cutoff": 400, "qnorm": True, "qout": True}),
}
# fastText adds 0.00001 to each probability, and in a tree at each node. Its sigmoid is a table with
# a step of 1/32, where the slope is at most 1/4.
TOLERANCES = {"softmax": 2e-5, "hs": 2e-4, "ns": 1 / 128 + 2e-5, "ova": 1 / 128 + 2e-5}


def labelled_lines(n_labels, prefix, seed):
    """Each label has a word of its own. Some labels are equally common, and some lines have two."""
    rng, fillers = np.random.default_rng(seed), " ".join(TEXTS[:1] + TEXTS[3:4]).split()
    for i in range(600):
        labels = [i % n_labels, *rng.integers(2, size=int(i % 7 == 0))]
        words = [*(f"wörd{k}" for k in labels), *rng.choice(fillers, 3), f"文{rng.integers(99)}"]
        yield " ".join([*(f"{prefix}{k}" for k in labels), *rng.permutation(words)])


@pytest.fixture(scope="module", params=MODELS)
def pair(request, tmp_path_factory):
    """Ours and theirs, from one file; lines that neither has seen; and how far they may differ."""
    real = pytest.importorskip("fasttext", reason="needs the test-all extra")
    n_labels, settings, quantising = MODELS[request.param]
    folder, prefix = tmp_path_factory.mktemp("fasttext"), settings.get("label", "__label__")
    train, path = folder / "train.txt", str(folder / "model")
    train.write_text("\n".join(labelled_lines(n_labels, prefix, 0)) + "\n", encoding="utf-8")
    # On fewer threads, it leaves some of its weights as it found them in memory.
    common = {"dim": 8, "bucket": 503, "lr": 0.5, "epoch": 10, "seed": 1, "thread": 12}
    trained = real.train_supervised(str(train), **common | settings, verbose=0)
    if quantising:
        trained.quantize(**quantising)
    trained.save_model(path)
    lines, tolerance = labelled_lines(n_labels, prefix, 1), settings.get("loss", "softmax")
    return fasttext.load_model(path), real.load_model(path), list(lines), TOLERANCES[tolerance]


def table(model, texts):
    answers = zip(*model.predict(texts, k=-1), strict=True)
    found = [dict(zip(*answer, strict=True)) for answer in answers]
    return np.array([[own.get(label, 0) for label in model.labels] for own in found])


def test_the_probabilities_are_fasttexts(pair):
    ours, theirs, lines, tolerance = pair
    expected = table(theirs, lines + TEXTS)
    assert np.ptp(expected, axis=0).max() > 0.02, "it should have learnt something"
    np.testing.assert_allclose(table(ours, lines + TEXTS), expected, atol=tolerance, rtol=0)


# Of those two, fastText divides by zero in one, and gives no answer for an empty text in the other.
@pytest.mark.parametrize("name", sorted(TWINS.keys() - {"no buckets", "no end of line"}))
def test_fasttext_agrees_on_files_that_training_seldom_gives(write, name):
    """Such as a tree in which a label is as common as a branch."""
    real = pytest.importorskip("fasttext", reason="needs the test-all extra")
    path = str(write(bytes(twin := Twin(**TWINS[name]))))
    ours, theirs = (table(library.load_model(path), TEXTS) for library in (fasttext, real))
    np.testing.assert_allclose(ours, theirs, atol=TOLERANCES[twin.loss], rtol=0)


@pytest.mark.parametrize("n_labels", [2, 30])
def test_a_tree_leaves_out_the_unlikely_labels_that_fasttext_does(write, n_labels):
    real = pytest.importorskip("fasttext", reason="needs the test-all extra")
    twin = Twin("hs", n_labels)
    twin.outputs.rows *= 40
    ours, theirs = (each.load_model(str(write(bytes(twin)))) for each in (fasttext, real))
    found, expected = table(ours, TEXTS), table(theirs, TEXTS)
    assert expected.min() < 1.01e-5
    assert expected.all() == found.all() == (n_labels == 2)
    # At the limit itself, the rounding of fastText's single floats decides.
    np.testing.assert_allclose((found + expected)[(found > 0) != (expected > 0)], 1e-5, rtol=0.01)
    assert [len(ours.predict(text, k=-1)[0]) for text in TEXTS] == (found > 0).sum(1).tolist()


def test_the_labels_and_the_types_are_fasttexts(pair):
    def types(value):
        parts = list(map(types, value)) if isinstance(value, (list, tuple)) else None
        return type(value), parts, getattr(value, "dtype", None), getattr(value, "shape", None)

    ours, theirs, lines, _ = pair
    assert ours.labels == ours.get_labels() == theirs.labels
    assert ours.get_labels(True)[1].tolist() == theirs.get_labels(True)[1].tolist()
    for call in (
        lambda model: model.get_labels(include_freq=True),
        lambda model: model.predict(lines[:2]),
        lambda model: model.predict(lines[:2], k=1, threshold=1.5, on_unicode_error="replace"),
        lambda model: model.predict([]),
        lambda model: model.f.predict(lines[0] + "\n", 2, 0.0, "strict"),
        lambda model: model.f.predict(lines[0] + "\n", 2, 1.5, "strict"),
        lambda model: model.get_words(include_freq=True),
        lambda model: model.get_dimension(),
        lambda model: model.get_sentence_vector(lines[0]),
    ):
        assert types(call(ours)) == types(call(theirs))


@pytest.mark.parametrize(("k", "threshold"), [(1, 0.0), (2, 0.0), (-1, 0.3), (1, 1.5)])
def test_the_scores_of_a_file_are_fasttexts(pair, write, k, threshold):
    ours, theirs, lines, tolerance = pair
    # Rounding must not decide: the k-th label is clear of the next, and all of the threshold.
    rows = ours.predict(lines, k=-1)[1]
    gaps = [np.append(row - threshold, -np.diff(row)[k - 1 : k]) for row in rows]
    clear = [line for line, gap in zip(lines, gaps, strict=True) if min(abs(gap)) > 2 * tolerance]
    odd = ["", "no label", "__label__new the", *(f"{a} </s> {a}\r" for a in clear[:9])]
    path = str(write("\n".join([*odd, *clear, *(a.replace(" ", "\0") for a in clear[:9]), ""])))
    found = ours.test(path, k, threshold)
    assert found == pytest.approx(theirs.test(path, k, threshold), nan_ok=True)
    assert list(map(type, found)) == [int, float, float]
    expected = theirs.test_label(path, k, threshold)
    assert ours.test_label(path, k, threshold) == {
        label: pytest.approx(scores, nan_ok=True) for label, scores in expected.items()
    }


def test_the_words_and_the_matrices_are_fasttexts(pair):
    ours, theirs, lines, _ = pair
    assert ours.words == ours.get_words() == theirs.words
    assert ours.get_words(True)[1].tolist() == theirs.get_words(True)[1].tolist()
    assert ours.get_dimension() == theirs.get_dimension()
    for text in lines[:20] + TEXTS:
        found = ours.get_sentence_vector(text)
        np.testing.assert_allclose(found, theirs.get_sentence_vector(text), atol=1e-4, rtol=1e-4)
    if not theirs.is_quantized():
        ours.get_output_matrix().fill(0)
        np.testing.assert_array_equal(
            ours.get_output_matrix(), theirs.get_output_matrix(), strict=True
        )


def test_the_inner_predict_reads_one_line_as_fasttexts_does(pair):
    ours, theirs, lines, tolerance = pair
    for text in (f"{lines[0]}\n", f"{lines[1]}\n{lines[2]}\n"):
        found = {label: p for p, label in ours.f.predict(text, -1, 0.0, "strict")}
        expected = {label: p for p, label in theirs.f.predict(text, 3, 0.0, "strict")}
        assert {label: found[label] for label in expected} == pytest.approx(expected, abs=tolerance)


def test_tokenize_is_fasttexts():
    real = pytest.importorskip("fasttext", reason="needs the test-all extra")
    for text in [*TEXTS, "\n", "a\n\nb \r\n c\n", " "]:
        assert fasttext.tokenize(text) == real.tokenize(text)


def test_a_quantised_compressed_model_gives_its_logits_from_its_matrices(write, monkeypatch):
    path = write(gzip.compress(bytes(twin := Twin(**TWINS["quantised throughout"]))), "m.ftz.gz")
    monkeypatch.chdir(path.parent)
    model = fasttext.load_model(path.name)
    monkeypatch.chdir("/")
    sent = pickle.dumps(model)
    for each in (model, pickle.loads(sent)):
        odds = np.exp(each.get_output_matrix() @ each.get_sentence_vector("good\nday"))
        np.testing.assert_allclose(odds / odds.sum(), twin.probabilities("good day"), rtol=1e-4)
    assert pickle.dumps(model) == sent


def test_words_that_are_not_utf8_are_decoded_as_asked(write):
    model = fasttext.load_model(write(bytes(Twin(**TWINS["odd words"]))))
    assert model.get_words(on_unicode_error="replace")[:3] == ["\ufffd", "good", "\ufffdx"]
    with pytest.raises(UnicodeDecodeError):
        model.get_words()


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_matrices_never_come_from_a_file_that_has_changed(write, is_deleted):
    path = write(bytes(twin := Twin()))
    os.utime(path, (0, 0))
    used, unused = fasttext.load_model(path), fasttext.load_model(path)
    expected = used.get_sentence_vector("good")
    twin.inputs.rows += 1
    path.unlink() if is_deleted else path.write_bytes(bytes(twin))
    np.testing.assert_array_equal(used.get_sentence_vector("good"), expected)
    assert unused.predict("good")[0] == used.predict("good")[0]
    for call in (unused.get_output_matrix, lambda: unused.get_sentence_vector("good")):
        with pytest.raises(ValueError, match="changed or gone since the model was loaded"):
            call()


@pytest.mark.process
def test_it_stands_in_for_fasttext_in_a_library_that_imports_that(write):
    program = """
        import fastsub.fasttext
        sys.modules["fasttext"] = fastsub.fasttext

        import fasttext
        from fasttext import train_supervised
        from fasttext.FastText import _FastText
        fasttext.FastText.eprint = lambda *_: None
        model = _FastText(model_path=sys.argv[1])
        print(isinstance(model, fastsub.fasttext.Model), len(model.predict("a", k=-1)[0]))
    """
    assert run_python(program, write(bytes(Twin()))) == "True 3\n"


def test_one_string_gives_a_tuple_and_an_array_of_doubles(write):
    """fastText's own call fails under NumPy 2."""
    model = fasttext.load_model(write(bytes(twin := Twin())))
    expected = twin.probabilities("good day")
    first, second, third = np.argsort(-expected)
    for arguments in [{"k": 2}, {"k": 9, "threshold": (expected[second] + expected[third]) / 2}]:
        labels, found = pickle.loads(pickle.dumps(model)).predict("good\nday", **arguments)
        assert (labels, found.dtype) == ((f"__label__{first}", f"__label__{second}"), np.float64)
        np.testing.assert_allclose(found, expected[[first, second]], rtol=1e-5)
    labels, found = model.predict("good day", threshold=1.0)
    assert (labels, found.shape) == ((), (0,))


def test_a_threshold_shortens_each_answer_of_a_list_as_it_would_alone(write):
    model = fasttext.load_model(write(bytes(Twin("ova", 6))))
    labels, rows = model.predict(TEXTS * 1500, k=4, threshold=0.6)
    assert len(set(map(len, labels))) > 1
    for text, own, row in zip(TEXTS, labels[-len(TEXTS) :], rows[-len(TEXTS) :], strict=True):
        alone, found = model.predict(text, k=4, threshold=0.6)
        assert (tuple(own), row.tolist()) == (alone, pytest.approx(found))


def test_it_takes_our_own_classifiers(classifier, tmp_path, write):
    classifier.save(tmp_path / "ours")
    model, (texts, labels) = fasttext.load_model(tmp_path / "ours"), sentiment(50, seed=3)
    assert model.labels == ["__label__negative", "__label__neutral", "__label__positive"]
    assert model.predict(texts)[0] == [[f"__label__{own}"] for own in classifier.predict(texts)]
    accuracy = classifier.score(texts, labels)
    path = write("".join(map("__label__{} {}\n".format, labels, texts)))
    assert model.test(path) == (50, accuracy, accuracy)
    assert math.isnan(model.test(write(""))[1])
    with pytest.raises(ValueError, match="only a model that fastText trained"):
        model.get_labels(include_freq=True)
    with pytest.raises(ValueError, match="ours: fastsub saved it, so it lacks"):
        model.get_sentence_vector("good")
    with pytest.raises(ValueError, match="need `load_model` with a path"):
        fasttext.Model(classifier.predictor_).get_dimension()
    with pytest.raises(NotImplementedError, match="TextClassifier"):
        fasttext.train_supervised(input=path)


def test_bad_arguments_raise_what_fasttext_raises(write, tmp_path, vectors):
    model = fasttext.load_model(write(bytes(Twin())))
    vectors.save(tmp_path / "vectors")
    for message, call in {
        "k must be": lambda: model.predict("a", k=0),
        "missing: cannot be opened": lambda: model.test(tmp_path / "missing"),
        "gone: cannot be opened": lambda: fasttext.load_model(tmp_path / "gone"),
        "its kind is 'vectors'": lambda: fasttext.load_model(tmp_path / "vectors"),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_real_word_vectors_are_refused_by_name(write, tmp_path):
    real = pytest.importorskip("fasttext", reason="needs the test-all extra")
    path = str(write("\n".join(sentiment(50)[0])))
    settings = {"dim": 2, "bucket": 9, "epoch": 1, "thread": 12, "loss": "hs", "verbose": 0}
    real.train_unsupervised(path, "cbow", **settings).save_model(str(tmp_path / "vectors.bin"))
    with pytest.raises(ValueError, match="'vectors', where"):
        fs.fasttext.load_model(tmp_path / "vectors.bin")


@pytest.mark.process
def test_it_imports_neither_fasttext_nor_scikit_learn(write):
    program = """
        import fastsub.fasttext as fasttext
        fasttext.load_model(sys.argv[1]).predict("good")
        print(sorted({"fasttext", "scipy", "sklearn"} & set(sys.modules)))
    """
    assert run_python(program, write(bytes(Twin()))) == "[]\n"


@pytest.mark.large
@pytest.mark.process
@pytest.mark.skipif(not find_spec("datatrove"), reason="needs datatrove[processing]")
def test_datatroves_filters_run_on_it(write, tmp_path):
    program = """
        import fastsub.fasttext
        sys.modules["fasttext"] = fastsub.fasttext

        from datatrove.data import Document
        from datatrove.pipeline.filters import FastTextClassifierFilter, LanguageFilter

        languages = LanguageFilter(label_only=True)
        languages.model.MODEL_URL = sys.argv[1]
        classes = FastTextClassifierFilter(sys.argv[1], keep_labels=("1", 0.0))
        (kept,) = classes.run(languages.run([Document("good day", "id")]))
        assert isinstance(classes.model, fastsub.fasttext.Model)
        print(kept.metadata["language_score"], kept.metadata["__label__1"])
    """
    path, expected = write(bytes(twin := Twin())), twin.probabilities("good day")
    printed = run_python(program, path, env=os.environ | {"HF_HOME": str(tmp_path)})
    assert list(map(float, printed.split())) == pytest.approx([max(expected), expected[1]], 1e-4)
