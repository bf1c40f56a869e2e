"""PyTorch, like a library built with -ffast-math, can make a process flush subnormals to zero."""

import numpy as np
import pytest

import fastsub as fs

torch = pytest.importorskip("torch", reason="needs the torch extra")


def test_the_smallest_output_weights_still_train(isa, corpus):
    model = fs.SkipGram(100, epochs=1, learning_rate=0.001, n_threads=1, random_state=0)
    usual = model.fit(corpus).vectors_.matrix
    torch.set_flush_denormal(True)
    try:
        flushed = model.fit(corpus).vectors_.matrix
    finally:
        torch.set_flush_denormal(False)
    np.testing.assert_allclose(flushed, usual, atol=1e-7)
