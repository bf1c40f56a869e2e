"""Ctrl-C, judged by the work that is done after it."""

import threading
from concurrent.futures import Future, wait

import pytest
from toy import sentiment

import fastsub as fs
from fastsub.models.classifier import pool, subspace
from fastsub.models.classifier.parts import svm, window


@pytest.fixture
def interrupt_in(monkeypatch):
    """Presses Ctrl-C in the first call of a kernel's method. Returns the arguments of its calls.

    The main thread hears it as it waits for a result. A real signal could land anywhere.
    """
    events, calls, result = [], [], Future.result

    def interruptible_result(future, timeout=None):
        while not wait([future], 0.01).done:
            if calls:
                raise KeyboardInterrupt
        return result(future, timeout)

    def new_event():
        events.append(threading.Event())
        return events[-1]

    def arrange(module, name, method):
        kernel = getattr(module, name)

        def interrupting(self, *arguments):
            calls.append(arguments)
            if len(calls) == 1:
                events[-1].wait(60)  # until the main thread has heard
            return getattr(kernel, method)(self, *arguments)

        monkeypatch.setattr(module, name, type(name, (kernel,), {method: interrupting}))
        return calls

    monkeypatch.setattr(pool, "Event", new_event)
    monkeypatch.setattr(subspace, "_PRODUCTS_AT_ONCE", 1_000_000)
    monkeypatch.setattr(Future, "result", interruptible_result)
    return arrange


@pytest.mark.parametrize("method", ["backward", "forward"])
@pytest.mark.parametrize("batch_size", [1, 1000])
@pytest.mark.parametrize("kind", [fs.NLSEClassifier, fs.LogLinearClassifier])
def test_an_epoch_of_long_texts_stops_after_a_few(vectors, interrupt_in, kind, batch_size, method):
    calls = interrupt_in(subspace, "Messages", method)
    model = kind(vectors, batch_size=batch_size, random_state=0, n_threads=1)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*sentiment(100, length=2000))
    assert sum(len(texts) for _, _, texts, *_ in calls) <= 4
    assert not hasattr(model, "predictor_")


@pytest.mark.parametrize(
    "kernel",
    [
        (svm, "Machines", "run"),
        (window, "WindowTrainer", "step"),
        (subspace, "Messages", "backward"),
    ],
    ids=lambda kernel: kernel[1],
)
def test_every_part_stops_after_one_piece(vectors, interrupt_in, kernel):
    calls = interrupt_in(*kernel)
    with pytest.raises(KeyboardInterrupt):
        fs.TextClassifier(vectors, random_state=0, n_threads=1).fit(*sentiment(100))
    assert len(calls) == 1


@pytest.mark.parametrize("batch_size", [1, 7])
def test_the_size_of_the_pieces_changes_no_weight(vectors, monkeypatch, batch_size):
    texts, labels = sentiment(60)
    model = fs.NLSEClassifier(vectors, epochs=2, batch_size=batch_size, random_state=0)
    expected = model.fit(texts, labels).predict_proba(texts)
    monkeypatch.setattr(subspace, "_PRODUCTS_AT_ONCE", 10_000)
    assert (model.fit(texts, labels).predict_proba(texts) == expected).all()
