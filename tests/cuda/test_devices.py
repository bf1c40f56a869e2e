"""The classifier's training, by one set of tests for the CPU and the GPU."""

import subprocess

import numpy as np
import pytest
import simulator
from sklearn.metrics import f1_score
from toy import negated_sentiment, python_command, sentiment, unseen_sentiment, with_words

import fastsub as fs
from fastsub._checks import draw_seed
from fastsub.cli import main
from fastsub.evaluation.folds import held_out_folds, number_by_appearance
from fastsub.kernels import reference
from fastsub.models.classifier import training
from fastsub.models.supervised.dataset import Dataset
from fastsub.text.features import Features

TEXTS, LABELS = sentiment(15)
QUICK = {"subspace_dim": 3, "n_models": 1, "epochs": 2, "random_state": 0}


@pytest.mark.parametrize("batch_size", [1, 5])
def test_the_paper_recipe_step_by_step(device, vectors, batch_size):
    """Section 5.1 in plain NumPy, on the same random draws."""
    texts = [f"{text} unheard" for text in TEXTS]
    model = fs.NLSEClassifier.paper(vectors, random_state=3, batch_size=batch_size, device=device)
    with pytest.warns(UserWarning, match=r"85\.7%.*unheard"):
        model.fit(texts, LABELS)

    rng = np.random.default_rng(draw_seed(3)).spawn(1)[0]
    dataset = Dataset.tokenize(vectors.tokenizer, texts, [])
    E, examples = vectors.matrix, dataset.encode(Features("words", vectors._vocabulary))
    y, everything = number_by_appearance(LABELS), np.arange(len(texts))
    held = next(held_out_folds(y, everything, 0.2, len(texts), rng))
    train = np.delete(everything, held)
    Y = rng.uniform(-1, 1, (3, 10)) * np.sqrt(6 / (3 + 10))
    S = rng.uniform(-1, 1, (10, 20)) * np.sqrt(6 / (10 + 20))
    losses, scores, outputs = np.zeros(8), [], []
    for epoch in range(8):
        for batch in np.split(rng.permutation(train), range(batch_size, len(train), batch_size)):
            ids = examples.ids.reshape(len(texts), -1)[batch]
            offsets = range(0, ids.size + 1, ids.shape[1])
            loss, dS, dY = reference.nlse_forward_backward(E, S, Y, ids.ravel(), offsets, y[batch])
            S, Y = S - 0.01 * dS / len(batch), Y - 0.01 * dY / len(batch)
            losses[epoch] += loss / len(train)
        outputs.append(reference.nlse_forward(E, S, Y, examples.ids, examples.offsets))
        predicted = outputs[-1].argmax(axis=1)[held]
        scored = list({*y[held], *predicted} - {np.bincount(y).argmax()})
        scores.append(f1_score(y[held], predicted, labels=scored, average="macro"))

    assert model.device_ == device
    assert model.loss_ == pytest.approx(losses, rel=1e-4)
    assert model.validation_scores_ == pytest.approx(scores)
    best = max(range(8), key=lambda epoch: (scores[epoch], epoch))
    order = np.argsort(list(dict.fromkeys(LABELS)))
    np.testing.assert_allclose(model.predict_proba(texts), outputs[best][:, order], atol=1e-4)


def test_it_learns_words_that_no_label_showed(device, vectors):
    params = {**QUICK, "epochs": 8, "learning_rate": 0.02, "validation_fraction": 0}
    model = fs.NLSEClassifier(vectors, **params, device=device).fit(*sentiment(45))
    assert model.score(*unseen_sentiment(99)) > 0.8


def test_a_sweep_gives_what_separate_fits_give(device, vectors):
    grid = {"subspace_dim": [2, 9], "learning_rate": [0.01, 0.05], "random_state": [1]}
    model = fs.NLSEClassifier(vectors, **QUICK, device=device)
    variants = model.sweep(TEXTS, LABELS, grid)
    assert len({(variant.subspace_dim, variant.learning_rate) for variant in variants}) == 4
    assert not hasattr(model, "predictor_")
    for variant in variants:
        alone = fs.NLSEClassifier(**{**variant.get_params(), "device": "cpu"}).fit(TEXTS, LABELS)
        np.testing.assert_allclose(
            variant.predict_proba(TEXTS), alone.predict_proba(TEXTS), atol=1e-4
        )
    with pytest.raises(ValueError, match="epochs"):
        model.sweep(TEXTS, LABELS, {"epochs": [1]})


def test_divergence_is_an_error(device, vectors):
    with pytest.raises(ValueError, match="try a lower"):
        fs.NLSEClassifier(vectors, **QUICK, learning_rate=1e6, device=device).fit(TEXTS, LABELS)


@pytest.mark.process
def test_a_saved_model_needs_no_numba(device, vectors, tmp_path):
    model = fs.NLSEClassifier(vectors, **QUICK, device=device).fit(TEXTS, LABELS)
    model.save(tmp_path / "model")
    script = (
        "import sys; sys.modules['numba'] = None; import fastsub as fs\n"
        "print(fs.load(sys.argv[1]).predict_proba(['positive1'])[0, 0])"
    )
    printed = subprocess.check_output(python_command(script, tmp_path / "model"))
    assert float(printed) == model.predict_proba(["positive1"])[0, 0]


@pytest.mark.parametrize(
    ("params", "options"),
    [
        ({"n_models": 3}, {}),
        ({"n_models": 3, "batch_size": 4}, {"groups": [0] * 4 + [1] * 3 + [None] * 10}),
        ({"pooling": "mean", "batch_size": 4}, {"sample_weight": np.arange(17)}),
        ({"subspace_dim": 33, "epochs": 1}, {"validation": sentiment(3, seed=1)}),
    ],
)
def test_the_gpu_trains_the_model_that_the_cpu_does(gpu, vectors, params, options):
    """With an empty text, and one too long for a block to hold at once."""
    texts, labels = [*TEXTS, "", sentiment(1, length=70)[0][0] + " unheard"], LABELS + LABELS[:2]
    on_cpu, on_gpu = (
        fs.NLSEClassifier(vectors, **QUICK | params, device=device).fit(texts, labels, **options)
        for device in ("cpu", "cuda")
    )
    assert on_gpu.loss_ == pytest.approx(on_cpu.loss_, rel=1e-4)
    assert on_gpu.validation_scores_ == on_cpu.validation_scores_
    np.testing.assert_allclose(on_gpu.predict_proba(texts), on_cpu.predict_proba(texts), atol=1e-4)


def test_the_gpu_trains_on_votes_as_the_cpu_does(gpu, vectors):
    """Some texts are unanimous, and the others name their classes in any order."""
    votes = [{LABELS[i // 2]: 1 + i % 2, label: 3} for i, label in enumerate(LABELS)]
    on_cpu, on_gpu, on_majorities = (
        fs.NLSEClassifier(vectors, **QUICK, device=device).fit(TEXTS, labels)
        for device, labels in [("cpu", votes), ("cuda", votes), ("cpu", LABELS)]
    )
    assert on_gpu.loss_ == pytest.approx(on_cpu.loss_, rel=1e-4)
    assert on_gpu.loss_ != pytest.approx(on_majorities.loss_, rel=1e-3)
    assert on_gpu.validation_scores_ == on_cpu.validation_scores_
    np.testing.assert_allclose(on_gpu.predict_proba(TEXTS), on_cpu.predict_proba(TEXTS), atol=1e-4)


def test_negation_on_the_gpu(gpu, vectors):
    vectors, (texts, labels) = with_words(vectors, "not"), negated_sentiment(TEXTS, LABELS)
    on_cpu, on_gpu = (
        fs.NLSEClassifier(vectors, **QUICK, device=device).fit(texts, labels)
        for device in ("cpu", "cuda")
    )
    texts += ["", "unheard"]  # these get the prior
    probabilities = fs.cuda.predict(on_gpu, *on_gpu.predictor_.encode(texts)).copy_to_host()
    np.testing.assert_allclose(probabilities, on_cpu.predict_proba(texts), atol=1e-4)


def test_a_sweep_is_one_launch_unless_its_records_are_too_large(simulated, vectors, monkeypatch):
    model = fs.NLSEClassifier(vectors, **QUICK, device="cuda")
    whole = model.sweep(TEXTS, LABELS, {"random_state": [0, 1]})
    assert simulated.events.count("train_models") == 1
    monkeypatch.setattr(training, "BYTES_A_LAUNCH", 1)
    assert model.fit(TEXTS, LABELS).loss_ == whole[0].loss_
    assert simulated.events.count("train_models") == 3


def test_auto_counts_the_room_that_shares_take(simulated, vectors, rng):
    """They take 120 kB, and the texts and the model under 100 kB."""
    shares, texts = rng.random((150, 100)), sentiment(150)[0]
    simulated.free_bytes = 2 * training.BYTES_A_LAUNCH + 100_000
    model = fs.NLSEClassifier(vectors, **QUICK, device="auto")
    assert model.fit(texts, shares).device_ == "cpu"


def test_auto_takes_the_gpu_for_a_job_that_it_has_room_for(simulated, vectors):
    model = fs.NLSEClassifier(vectors, **QUICK, device="auto")
    assert model.fit(TEXTS, LABELS).device_ == "cuda"
    assert "train_models" in simulated.events
    simulated.free_bytes = 1 << 20
    assert model.fit(TEXTS, LABELS).device_ == "cpu"
    simulated.free_bytes = 1 << 40
    assert model.set_params(update_embeddings="all").fit(TEXTS, LABELS).device_ == "cpu"


@pytest.mark.parametrize("missing", ["numba-cuda, which is missing", "GPU, and none was found"])
def test_what_is_missing_is_named(vectors, write, capsys, missing):
    cuda = None if "numba" in missing else simulator.Cuda()
    with simulator.in_place_of_numba(cuda):
        if cuda:
            cuda.has_gpu = False
        assert not fs.cuda.is_available()
        assert (
            fs.NLSEClassifier(vectors, **QUICK, device="auto").fit(TEXTS, LABELS).device_ == "cpu"
        )
        with pytest.raises((ImportError, RuntimeError), match=missing):
            fs.NLSEClassifier(vectors, device="cuda").fit(TEXTS, LABELS)
        with pytest.raises((ImportError, RuntimeError), match=missing):
            fs.cuda.nlse_forward([[1]], [[1]], [[1]], [0], [0, 1])

        labelled, saved = write("a\tfiller1\nb\tfiller2\n"), write("", "vectors")
        vectors.save(saved)
        arguments = ["train", labelled, "--vectors", saved, "-o", f"{saved}2", "--nlse"]
        arguments += "--device", "cuda"
        assert main(list(map(str, arguments))) == 1
        assert missing in capsys.readouterr().err


def test_sizes_that_the_gpu_cannot_take(simulated, vectors):
    model = fs.NLSEClassifier(vectors, subspace_dim=65, epochs=1, random_state=0, device="auto")
    assert model.fit(TEXTS, LABELS).device_ == "cpu"
    with pytest.raises(ValueError, match="sub-space 64"):
        model.set_params(device="cuda").fit(TEXTS, LABELS)
