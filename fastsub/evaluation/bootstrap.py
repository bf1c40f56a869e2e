"""95% intervals by the Bayesian bootstrap: each resample gives each group of texts a random weight.

No weight is 0, so a rare class is in every resample.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastsub.targets.matrix import Doubles, Indices

N_RESAMPLES = 2000
MAX_BUNDLES = 1000
_TAILS = 0.025, 0.975

Interval = tuple[float, float]


class Draws(NamedTuple):
    """A score, and its value in each resample."""

    value: float
    resampled: Doubles
    limits: Interval = (0.0, 1.0)
    correction: float = 0.0  # of the score's bias; it is uncertain, so it moves only one end

    def minus(self, other: "Draws") -> "Draws":
        """Both must come from one `Bootstrap`, which pairs them."""
        return Draws(
            self.value - other.value,
            self.resampled - other.resampled,
            (self.limits[0] - other.limits[1], self.limits[1] - other.limits[0]),
            self.correction - other.correction,
        )


class Bootstrap:
    """`groups` numbers the texts that must stay together, from 0.

    Many groups are dealt at random into bundles that share a weight. Sums over those vary as sums
    over the groups do, and the cost no longer grows with the texts.
    """

    def __init__(self, groups: Indices) -> None:
        self._rng, sizes = np.random.default_rng(0), np.bincount(groups)
        n_bundles = min(len(sizes), MAX_BUNDLES)
        self._bundles = (self._rng.permutation(len(sizes)) % n_bundles)[groups]
        self._weights = self._rng.standard_exponential((n_bundles, N_RESAMPLES))
        self._totals = self.sums(np.ones(len(groups)))
        self._stretch = _stretch(sizes)

    def sums(self, values: ArrayLike) -> Doubles:
        """In each resample, of a number for each text."""
        return np.asarray(np.bincount(self._bundles, values) @ self._weights)

    def means(self, values: ArrayLike) -> Doubles:
        return self.sums(values) / self._totals

    def bundled(self, cells: Indices, width: int) -> Any:
        """Counts of pairs `text * width + column`, as a row for each column, for `counts`."""
        from scipy.sparse import csr_array

        places = cells % width, self._bundles[cells // width]
        return csr_array((np.ones(len(cells)), places), (width, len(self._weights)))

    def counts(self, bundled: Any) -> Doubles:
        """Of each row, in each resample."""
        return np.asarray(bundled @ self._weights)

    def smoothed(self, counts: Doubles, n_texts: float = 1.0) -> Doubles:
        """With imagined texts added, since what the sample never shows may yet happen."""
        return counts + self._rng.standard_gamma(n_texts, counts.shape)

    def intervals(self, draws: dict[str, Draws]) -> dict[str, Interval]:
        return {name: self.interval(each) for name, each in draws.items()}

    def interval(self, draws: Draws) -> Interval:
        """It always holds the score. It is NaN if that is, or if all the texts are one group."""
        low, high = self._stretch * (np.quantile(draws.resampled, _TAILS) - draws.value)
        reaches = np.minimum(low, 0), np.maximum(high, 0)
        ends = draws.value + np.add(reaches, sorted([0, draws.correction]))
        low, high = ends.clip(*draws.limits).tolist()
        return low, high


def _stretch(sizes: Indices) -> float:
    """A few groups understate their own spread, as in Student's t. Uneven ones count as fewer."""
    from scipy.special import ndtri, stdtrit

    if len(sizes) < 2:
        return np.nan
    n = max(2.0, float(sizes.sum() ** 2 / (sizes @ sizes)))
    return float(stdtrit(n - 1, _TAILS[1]) / ndtri(_TAILS[1]) * np.sqrt((n + 1) / (n - 1)))
