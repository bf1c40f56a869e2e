"""A regressor's scores in each resample."""

import numpy as np

from fastsub.evaluation.bootstrap import Bootstrap, Draws
from fastsub.evaluation.number_tally import NumberTally, ranks
from fastsub.targets.matrix import Doubles

_CORRELATIONS, _SIZES = (-1.0, 1.0), (0.0, np.inf)


def number_draws(tally: NumberTally, bootstrap: Bootstrap) -> dict[str, Draws]:
    means, (true, true_unit) = bootstrap.means, _centred(tally.true)
    predicted, error_unit = _centred(tally.predicted)[0], tally.errors.max() or 1.0
    errors = tally.errors / error_unit

    def covariance(first: Doubles, second: Doubles) -> Doubles:
        return means(first * second) - means(first) * means(second)

    with np.errstate(all="ignore"):  # constant scores have no correlation
        spread, rmse = np.sqrt(covariance(true, true).clip(0)), np.sqrt(means(errors**2))
        pearson = covariance(true, predicted) / spread / np.sqrt(covariance(predicted, predicted))
        # A resample moves the mean too, and so each text's distance from it.
        deviations = np.abs(true) - true * np.sign(true).mean()
        resampled = {
            "pearson": (pearson, _CORRELATIONS),
            "spearman": (_spearman(tally, bootstrap), _CORRELATIONS),
            "r2": (1 - (rmse / spread * (error_unit / true_unit)) ** 2, (-np.inf, 1.0)),
            "mae": (error_unit * means(errors), _SIZES),
            "rmse": (error_unit * rmse, _SIZES),
            "baseline_mae": (true_unit * means(deviations), _SIZES),
            "baseline_rmse": (true_unit * spread, _SIZES),
        }
    scores = tally.scores()
    return {
        name: Draws(scores[name], np.where(np.isfinite(values), values, np.nan), limits)
        for name, (values, limits) in resampled.items()
    }


def _centred(values: Doubles) -> tuple[Doubles, float]:
    """In a unit whose squares neither vanish nor overflow; and that unit."""
    shifted, unit = values - values[0], float(np.ptp(values)) or 1.0
    return (shifted - shifted.mean()) / unit, unit


def _spearman(tally: NumberTally, bootstrap: Bootstrap) -> Doubles:
    """No resample is ranked again: a text's weight raises the ranks of those above it."""
    true, predicted = (ranks(each) / tally.n_texts - 0.5 for each in (tally.true, tally.predicted))

    def covariance(first: Doubles, second: Doubles) -> Doubles:
        raised = _mean_above(first, second) + _mean_above(second, first)
        return bootstrap.means(first * second + raised - raised.mean())

    variances = covariance(true, true) * covariance(predicted, predicted)
    return np.asarray(covariance(true, predicted) / np.sqrt(np.abs(variances)))


def _mean_above(keys: Doubles, values: Doubles) -> Doubles:
    """Each text's mean of `values` where keys are above its key: in half if equal, else as 0."""
    places = np.unique(keys, return_inverse=True)[1]
    sums = np.bincount(places, values)
    return np.asarray((sums[::-1].cumsum()[::-1] - sums / 2)[places] / len(keys))
