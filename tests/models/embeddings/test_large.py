"""Sizes at which 32 bits run out. They need 10 GB of memory, 40 GB of disk and some minutes."""

import numpy as np
import pytest

import fastsub as fs

pytestmark = pytest.mark.large


def test_a_matrix_of_more_than_two_billion_floats(tmp_path):
    n_words = 360_000
    texts = [[f"{i:06}", f"{i + 1:06}"] for i in range(0, n_words, 2)]
    model = fs.StructuredSkipGram(600, negative=1, epochs=2, min_count=1, sample=0, random_state=0)
    model.fit(texts)
    outputs = model._matrices.outputs
    assert outputs.size > 2**31
    # The last word follows the one before it, and nothing is ever further away than that. With one
    # negative the odds are even, so the outputs start at zero.
    assert outputs[-1, 5, :600] @ model.vectors_.matrix[-2] > 0
    assert not outputs[-1, :4].any()
    assert not outputs[-1, 6:].any()

    model.save(tmp_path / "model")
    assert np.array_equal(fs.load(tmp_path / "model")._matrices.outputs[-1], outputs[-1])
    (tmp_path / "model").unlink()


def test_more_than_four_billion_tokens(write):
    """Subsampling drops nearly every "a", so what is trained is the end, past position 2**32."""
    shard, n_shards = write(("a " * 1023 + "a\n") * 2**14, "shard"), 257
    corpus = fs.Corpus.from_files(
        [shard] * n_shards + [write("x y\n" * 1000, "last")], "whitespace"
    )
    assert corpus.counts.tolist() == [n_shards * 2**24, 1000, 1000]
    assert corpus.n_tokens == n_shards * 2**24 + 2000 > 2**32
    model = fs.StructuredSkipGram(8, window=1, negative=1, epochs=1, sample=1e-6, random_state=0)
    model.fit(corpus)
    assert model._matrices.outputs[2, 1, :8] @ model.vectors_["x"] > 0
