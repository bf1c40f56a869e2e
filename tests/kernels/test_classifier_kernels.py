"""The kernels of `TextClassifier`'s parts, beside their plain twins, on every instruction set."""

import numpy as np
import pytest
import twins
from problems import assert_close
from scipy.optimize import minimize

from fastsub._native.kernels import Messages, WindowTrainer
from fastsub.kernels.arrays import pad_rows
from fastsub.kernels.isa import isa_rank
from fastsub.models.classifier.parts import ngrams, svm
from fastsub.models.classifier.parts.window import Network
from fastsub.models.classifier.pool import stoppable_pool
from fastsub.models.classifier.task import Task
from fastsub.models.supervised.dataset import Dataset
from fastsub.models.supervised.examples import Examples
from fastsub.targets.classes import Classes
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.matrix import TargetMatrix
from fastsub.text.tokenizer import as_tokenizer


def as_examples(lists):
    return Examples.joined((np.int32(ids), np.int64([len(ids)])) for ids in lists)


FORMS = "classes", "lists", "shares", "probabilities"


def random_targets(rng, n_texts, n_classes, form):
    """The kind, and the targets as a dense matrix."""
    truth, noise = np.eye(n_classes)[rng.permutation(n_texts) % n_classes], rng.random(n_classes)
    is_moved = rng.random(truth.shape) < 0.3
    if form in ("lists", "probabilities"):
        truth = np.abs(truth - is_moved * (1 if form == "lists" else noise))
        return LabelLists(np.arange(n_classes)), truth
    truth += (form != "classes") * is_moved * noise
    return Classes(np.arange(n_classes)), truth / truth.sum(axis=1, keepdims=True)


class InOrder:
    """Stands for a generator, so that the twin knows the order of the texts."""

    def permutation(self, rows):
        return np.arange(rows) if isinstance(rows, int) else rows

    def spawn(self, n):
        return [self] * n


def svm_problem(rng, n_classes, form):
    """Returns the part's logits for 70 texts, of which 50 trained it, and a twin's problem."""
    pieces = ["".join(rng.choice(list("abé中"), n)) for n in rng.integers(1, 7, 60)]
    texts = [rng.choice(pieces, n).tolist() for n in rng.integers(9, size=70)]
    kind, truth = random_targets(rng, 70, n_classes, form)
    dataset, rows = (
        Dataset.tokenize(as_tokenizer("whitespace"), texts[:60], texts[60:]),
        np.arange(50),
    )
    targets = TargetMatrix.of_dense(truth)
    task = Task(dataset, kind, targets, rng.uniform(0.5, 2, 70).astype("f"), 1, np.arange(60))
    part = ngrams.NgramPart(task, InOrder())
    with stoppable_pool(2) as pool:
        table = part.fold([job(pool) for job in part.jobs(rows, InOrder())], is_final=True)
    logits = table.compiled.predict(dataset.texts(np.arange(70)), "logits", 1)

    known, counts = part._features[0].vocabulary.words, []
    terms = [
        [x for x in twins.terms(tokens) if isinstance(x, tuple) or x in known] for tokens in texts
    ]
    for found in (terms, [twins.char_ngrams(tokens, ()) for tokens in texts]):
        names = twins.distinct(x for features in found for x in features)
        counts.append(np.array([[features.count(name) for name in names] for features in found]))

    def values(k):
        """The texts' columns, and the weights that they start with."""
        columns = [twins.svm_values(matrix, rows, truth[:, k]) for matrix in counts]
        start = [twins.svm_start(matrix[rows], truth[rows, k]) for matrix in counts]
        return np.hstack([*columns, np.ones((70, 1))]), np.hstack([*start, 0])

    return logits, values, truth, ngrams.COST * task.balanced_weights


@pytest.mark.parametrize(
    ("n_classes", "form", "max_words"),
    [
        (2, "classes", 99),
        (2, "lists", 99),
        (3, "classes", 9),
        (7, "shares", 99),
        (17, "lists", 99),
        (21, "classes", 99),
        (35, "classes", 99),
        (2, "shares", 99),
        (19, "shares", 99),
        (3, "probabilities", 99),
    ],
)
def test_the_svm_step_by_step(isa, rng, monkeypatch, n_classes, form, max_words):
    """Past `max_words`, a word counts by its pairs and its spelling only."""
    monkeypatch.setattr(ngrams, "SMALLEST_WEIGHT", 0)
    monkeypatch.setattr(ngrams, "MAX_SUMMED_WORDS", 20)
    monkeypatch.setattr(ngrams, "MAX_WORDS", max_words)
    logits, values, truth, costs = svm_problem(rng, n_classes, form)
    shares = [*[1] * 50 * (svm.EPOCHS - 1), *np.linspace(1, 0, 50)]
    for k in range(n_classes):
        (X, start), order = values(k), [*range(50)] * svm.EPOCHS
        weights = twins.svm_descend(X, start, truth[:, k], costs, order, shares)
        np.testing.assert_allclose(logits[:, k], X @ weights, atol=1e-4)


@pytest.mark.parametrize(("form", "n_shards"), [("classes", 1), ("shares", 1), ("shares", 4)])
def test_the_svm_converges_to_the_minimum_of_its_objective(rng, monkeypatch, form, n_shards):
    """A text counts as a positive one by its share, and as a negative one by the rest."""
    monkeypatch.setattr(svm, "EPOCHS", 600)
    monkeypatch.setattr(svm, "LEAST_MERGES", 1)
    monkeypatch.setattr(ngrams, "count_shards", lambda *_: n_shards)
    monkeypatch.setattr(ngrams, "COST", 2.0)  # so that some texts lie past the margins
    logits, values, truth, costs = svm_problem(rng, 2, form)
    (X, start), costs = values(1), costs * n_shards**svm.HASTE
    X[:, -1] = n_shards**-0.5  # the bias
    signed, costs = np.vstack([-X[:50], X[:50]]), (costs[:50, None] * truth[:50]).T.ravel()

    def objective(weights):
        slacks, moved = np.maximum(0, 1 - signed @ weights), weights - start
        value = moved @ moved / 2 + costs @ slacks**2
        return value, moved - 2 * (costs * slacks) @ signed

    best = minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-12).x
    np.testing.assert_allclose(logits[:, 1], X @ best, atol=1e-3)
    assert np.abs(logits[:50, 1]).max() > 1


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dropout", [(0, 0), (0.25, 0.5)])
@pytest.mark.parametrize(("dim", "n_units", "n_classes"), [(1, 16, 2), (37, 48, 23)])
def test_the_window_step_by_step(isa, rng, dim, n_units, n_classes, dropout, form):
    """One text has more distinct words than one product takes."""
    E = rng.normal(size=(300, dim)).astype("f")
    texts = [rng.integers(-1, 300, n) for n in [0, 1, 2, 3, 9, 250, 4, 7]]
    kind, truth = random_targets(rng, len(texts), n_classes, form)
    text_weights, network = rng.random(len(texts), "f"), Network.zeros(dim, n_units, n_classes)
    network.weights[:] = rng.normal(size=len(network.weights)) / 9
    trainer = WindowTrainer(
        isa_rank(),
        network.weights,
        embeddings=E,
        lengths=as_examples(texts).lengths,
        n_classes=n_classes,
        n_units=n_units,
        batch_size=6,
        word_dropout=dropout[0],
        unit_dropout=dropout[1],
        decay=0.3,
    )
    targets = TargetMatrix.of_dense(truth)
    trainer.load(as_examples(texts), targets, kind.link.has_sigmoids, text_weights)
    optimizer = twins.AdamW(0.3)
    for key, batch in enumerate(map(np.array, [[5, 0, 1, 2, 3, 4], [7, 5, 6], [0], [4, 3, 7]])):
        given = [texts[i] for i in batch], truth[batch], text_weights[batch], kind.link.has_sigmoids
        loss, dS, dY = twins.window_gradient(E, network.S, network.Y, *given, dropout, key)
        expected = optimizer.step(network.weights.astype(float), np.append(dS, dY), 0.01)
        assert trainer.step(batch, 0.01, key) == pytest.approx(loss, rel=1e-4)
        np.testing.assert_allclose(network.weights, expected, atol=1e-4)


@pytest.mark.parametrize("is_multilabel", [False, True])
def test_the_window_twins_gradient_is_that_of_its_loss(rng, is_multilabel):
    E, S, Y = rng.normal(size=(9, 2)), rng.normal(size=(3, 6)), rng.normal(size=(3, 5))
    given = [[0, 1, -1, 2], [3], []], np.eye(3), [1, 2, 3], is_multilabel, (0.2, 0.2), 1
    _, dS, dY = twins.window_gradient(E, S, Y, *given)
    up, across = (1e-6 * rng.normal(size=matrix.shape) for matrix in (S, Y))
    losses = [twins.window_gradient(E, S + s * up, Y + s * across, *given)[0] for s in (1, -1)]
    assert (losses[0] - losses[1]) / 6 == pytest.approx(np.sum(dS * up) + np.sum(dY * across))


@pytest.mark.parametrize("form", FORMS)
def test_the_subspace_kernel_on_every_form_of_target(isa, rng, form):
    E, S, Y = (rng.normal(size=shape).astype("f") for shape in [(9, 5), (4, 5), (6, 4)])
    texts = [rng.integers(9, size=n) for n in (3, 0, 60, 5)]
    kind, truth = random_targets(rng, 4, 6, form)
    words, targets, has_sigmoids = (
        as_examples(texts),
        TargetMatrix.of_dense(truth),
        kind.link.has_sigmoids,
    )
    messages = Messages(isa_rank(), E, words.ids, words.offsets, targets, has_sigmoids=has_sigmoids)
    model = pad_rows(S, 6), np.pad(Y, [(0, 0), (0, 1)])
    dS, dY = (np.zeros_like(matrix) for matrix in model)
    found = messages.backward(*model, np.arange(4), 1, dS, dY)

    expected = [0, 0, 0]
    for ids, labels in zip(texts, truth, strict=True):
        hidden = twins.expit(E[ids].astype(float) @ S.T)
        loss, errors = twins.loss_and_errors(Y @ hidden.sum(axis=0), labels, has_sigmoids)
        back = (errors @ Y * hidden * (1 - hidden)).T @ E[ids]
        terms = loss, back, np.outer(errors, hidden.sum(axis=0))
        expected = [total + term for total, term in zip(expected, terms, strict=True)]
    for ours, theirs in zip((found, dS[:, :5], dY[:, :4]), expected, strict=True):
        assert_close(ours, theirs)
