"""Random problems for the kernels, and ways to check the answers."""

import numpy as np


def normal(rng, *shape):
    return (rng.normal(size=shape) / np.sqrt(shape[-1]) ** 0.5).astype(np.float32)


def nlse_problem(rng, e, s, k, lengths):
    """Words that no message uses are NaN, so that a read of the wrong row shows."""
    E = normal(rng, 30, e)
    E[1::2] = np.nan
    ids = rng.choice([-1, *range(0, 30, 2)], sum(lengths))
    model = E, normal(rng, s, e), normal(rng, k, s) / 8, ids, np.cumsum([0, *lengths])
    return model, rng.integers(k, size=len(lengths)), rng.random(len(lengths))


def draw_shares(rng, n, k):
    """Dense rows, sparse rows that do not sum to 1, and rows that have one class or none."""
    shares = np.float32(rng.dirichlet(np.ones(k), n))
    shares[1::4] *= k * (rng.random(shares[1::4].shape) < 0.4)
    shares[2::4], shares[3::4] = np.arange(k) == k - 1, 0
    return shares


def assert_close(actual, expected, tolerance=2e-4):
    scale = np.abs(expected).max(initial=1e-3)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=False)


def finite_differences(loss, array, step=1e-5):
    gradient = np.zeros(array.shape)
    for at in np.ndindex(array.shape):
        array[at] += step
        above = loss()
        array[at] -= 2 * step
        gradient[at] = (above - loss()) / (2 * step)
        array[at] += step
    return gradient
