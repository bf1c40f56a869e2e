"""Unless they are given, the epochs follow the size of the corpus."""

import pytest
from toy import sentences

import fastsub as fs
from fastsub.models.embeddings import tuning
from fastsub.models.embeddings.tuning import epochs_for

SMALL, LARGE = sentences(100), sentences(400, seed=1)  # of five tokens each


@pytest.fixture
def scaled_down(monkeypatch):
    monkeypatch.setattr(tuning, "EPOCHS_IF_SMALL", {1000: 7, 2000: 6})


def model(**params):
    return fs.CBOW(8, sample=0, random_state=0, n_threads=1, **params)


def test_a_larger_corpus_gets_fewer_down_to_five():
    sizes = 1, 499_999, 500_000, 2_000_000, 8_000_000, 10**12
    assert list(map(epochs_for, sizes)) == [40, 40, 20, 10, 5, 5]


@pytest.mark.parametrize(("texts", "epochs"), [(SMALL, 7), (LARGE, 5)])
def test_it_trains_as_if_they_were_given(scaled_down, texts, epochs):
    fitted = model().fit(texts)
    assert (fitted.epochs, len(fitted.loss_)) == (None, epochs)
    assert fitted.loss_ == model(epochs=epochs).fit(texts).loss_ == model().partial_fit(texts).loss_


def test_partial_fit_goes_by_all_the_text_so_far_even_after_saving(scaled_down, tmp_path):
    model().fit(SMALL).save(tmp_path / "unset")
    loaded = fs.load(tmp_path / "unset")
    lengths = [len(loaded.partial_fit(texts).loss_) for texts in (SMALL, LARGE, SMALL)]
    assert lengths == [7 + 6, 13 + 5, 18 + 5]
    model(epochs=7).fit(SMALL).save(tmp_path / "given")
    assert len(fs.load(tmp_path / "given").partial_fit(LARGE).loss_) == 7 + 7


def test_a_checkpoint_keeps_the_epochs_that_it_started_with(tmp_path):
    path = tmp_path / "run"
    model(epochs=5).fit(SMALL, checkpoint=path, callback=lambda _: True)
    with pytest.raises(ValueError, match="epochs=5, not 6"):
        model(epochs=6).fit(SMALL, checkpoint=path, resume=True)
    resumed = model().fit(SMALL, checkpoint=path, resume=True)
    assert resumed.loss_ == model(epochs=5).fit(SMALL).loss_


def test_wang2vec_keeps_its_five_epochs(run, write, tmp_path):
    line = f"wang2vec -train {write(chr(10).join(SMALL))} -size 8 -threads 1 -output {tmp_path}"
    run(f"{line}/default")
    run(f"{line}/five -iter 5")
    assert (tmp_path / "default").read_bytes() == (tmp_path / "five").read_bytes()
