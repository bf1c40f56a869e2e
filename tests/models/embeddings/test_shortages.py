"""Training with too little text, memory or disk."""

import json
import logging
import resource
import sys
import tempfile

import numpy as np
import pytest
from toy import run_python, sentences

import fastsub as fs

ONE_WORD = ["spam " * 20]


@pytest.mark.parametrize("model", [fs.StructuredSkipGram, fs.SkipGram, fs.CBOW, fs.CWindow])
def test_an_epoch_with_no_pair_repeats_the_loss_before_it(model, caplog, tmp_path):
    caplog.set_level(logging.INFO, "fastsub")
    seen = []
    fitted = model(8, epochs=5, random_state=0).fit(
        ONE_WORD, checkpoint=tmp_path / "run", callback=lambda m: seen.append(m.loss_[-1])
    )
    untrained = model(8, epochs=1, learning_rate=1e-9, sample=0, min_count=1, random_state=0)
    expected = untrained.fit([" ".join(f"w{i}" for i in range(5000))]).loss_[0]
    assert fitted.loss_[:2] == pytest.approx([expected] * 2, rel=0.01)
    assert fitted.loss_[1] != fitted.loss_[2] == fitted.loss_[3] == fitted.loss_[4]
    assert fitted.loss_ == seen == fs.load(tmp_path / "run").loss_
    assert not any(message.endswith("nan") for message in caplog.messages)
    losses = fitted.set_params(epochs=100).partial_fit(ONE_WORD).loss_
    assert np.isfinite(losses).sum() == 105


def test_the_command_reports_a_number(run, write, tmp_path):
    printed = run(f"embed {write(ONE_WORD[0])} -o {tmp_path / 'out'} --dim 8 --seed 0 --json")
    assert json.loads(printed)["loss"] > 0


@pytest.mark.process
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on memory")
@pytest.mark.parametrize(("limit", "field"), [("RLIMIT_AS", 0), ("RLIMIT_DATA", 5)])
def test_matrices_past_a_ulimit_are_refused_with_their_size(limit, field):
    program = f"""
        import resource, fastsub as fs
        corpus = fs.Corpus.from_texts(map("w{{}} a".format, range(9999)))
        model = fs.StructuredSkipGram(1024, min_count=1)
        in_use = int(open("/proc/self/statm").read().split()[{field}]) * resource.getpagesize()
        resource.setrlimit(resource.{limit}, (in_use + (200 << 20), -1))
        try:
            model.fit(corpus)
        except MemoryError as error:
            print(error)
    """
    printed = run_python(program)
    assert "10,000 words need 245.8 MB" in printed
    assert "ulimit" in printed


@pytest.mark.parametrize("job", ["ids", "words", "save_to", "device"])
def test_a_full_folder_of_temporary_files_is_named(vectors, tmp_path, monkeypatch, job):
    """A limit on file size fails a write part of the way through, as a full disk does."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "folder").mkdir()
    with open(tmp_path / "log", "wb") as log:
        work = {
            "ids": lambda: fs.CBOW().fit(sentences(500)),
            "words": lambda: fs.Corpus.from_texts(["ab" * 1000], "whitespace"),
            "save_to": lambda: fs.Corpus.from_texts(
                sentences(500), save_to=tmp_path / "folder/out"
            ),
            "device": lambda: vectors.save(f"/dev/fd/{log.fileno()}"),
        }[job]
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            with pytest.raises(OSError, match=r"temporary file.*too large") as caught:
                work()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.filename == str(tmp_path / "folder" if job == "save_to" else tmp_path)
    assert ("TMPDIR" in caught.value.strerror) == (job != "save_to")
