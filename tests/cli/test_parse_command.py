"""`fastsub parse` holds a batch at a time."""

import numpy as np
import pytest
from pinned import pinned_parses, saved

import fastsub as fs
from fastsub.cli import parse
from fastsub.io import conllu
from fastsub.models.supervised.examples import Examples

pytest.importorskip("torch", reason="needs the torch extra")

TEXT = "".join(f"{sentence}\n" for sentence in pinned_parses()) * 30


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(parse, "_WORDS_AT_ONCE", 50)


def test_it_reads_one_batch_ahead_and_writes_the_same(
    run, write, tmp_path, monkeypatch, small_batches
):
    path = write(f"# first\n\n{TEXT}# last\n")
    fs.io.write_conllu(fs.load(saved("parser")).predict(fs.io.read_conllu(path)), tmp_path / "all")
    n_read, n_held, predict, split = [0], [], fs.DependencyParser.predict, conllu._find_words

    def count(rows):
        n_read[0] += 1
        return split(rows)

    def watch(model, batch):
        n_held.append(n_read[0])
        parsed = predict(model, batch)
        n_read[0] = 0
        return parsed

    monkeypatch.setattr(conllu, "_find_words", count)
    monkeypatch.setattr(fs.DependencyParser, "predict", watch)
    assert run(f"parse {saved('parser')} {path}") == (tmp_path / "all").read_text()
    assert 0 < max(n_held) <= 25 < sum(n_held)


def test_its_batches_are_the_parsers_own(rng):
    from fastsub.models.parser.parsing import _TOKENS_AT_ONCE

    lengths = rng.integers(1, 3000, 200)
    examples = Examples(np.zeros(lengths.sum(), np.int32), np.append(0, lengths.cumsum()))
    expected = examples.batches_from(0, _TOKENS_AT_ONCE)
    assert list(map(len, parse._batches(map(range, lengths)))) == list(map(len, expected))


def test_a_late_bad_sentence_leaves_the_old_output(run, write, tmp_path, small_batches):
    path, output = write(f"{TEXT}not a word\n"), write("the old output", "out")
    line = TEXT.count("\n") + 1
    assert f"{path}, line {line}:" in run(f"parse {saved('parser')} {path} -o {output}", 1)
    assert output.read_text() == "the old output"
    assert set(tmp_path.iterdir()) == {path, output}
