"""A classifier's scores in each resample."""

from collections.abc import Iterator

import numpy as np

from fastsub.evaluation.bootstrap import N_RESAMPLES, Bootstrap, Draws
from fastsub.evaluation.class_tallies import ClassTally
from fastsub.targets.matrix import Doubles, Indices

_CLASSES_AT_ONCE = 128
_IMAGINED_OF_A_CLASS = 0.5  # hits, and as many errors
_NOISE_IN_A_GAP = 2.0  # variances, taken from the square of a bin's gap


class ClassDraws:
    def __init__(self, tally: ClassTally, bootstrap: Bootstrap) -> None:
        self._tally, self._bootstrap, self._f1 = tally, bootstrap, tally.counts.f1()
        true, given = tally.decisions
        self._hit_cells = true[np.isin(true, given)]
        self._error_cells = np.concatenate(tally.decisions.mistaken())
        self._hits, self._errors = (
            bootstrap.bundled(cells, len(tally.classes))
            for cells in (self._hit_cells, self._error_cells)
        )

    def scores(self) -> dict[str, Draws]:
        tally, bootstrap, scores = self._tally, self._bootstrap, self._tally.scores()
        right, wrong = (
            bootstrap.smoothed(bootstrap.sums(flags)) for flags in (tally.is_right, ~tally.is_right)
        )
        draws = {
            "accuracy": _of_smoothed(scores["accuracy"], right / (right + wrong)),
            "macro_f1": self._mean_f1(np.flatnonzero(tally.is_used)),
            "calibration_error": self._calibration_error(scores["calibration_error"]),
        }
        if "micro_f1" in scores:
            draws["micro_f1"] = self._micro_f1(scores["micro_f1"])
        if "semeval_f1" in scores:
            draws["semeval_f1"] = self._mean_f1(tally.polar_classes())
        if "cross_entropy" in scores:
            losses = bootstrap.means(tally.losses)
            draws["cross_entropy"] = Draws(scores["cross_entropy"], losses, (0, np.inf))
            draws["agreement"] = Draws(scores["agreement"], bootstrap.means(tally.agreements))
        return draws

    def f1(self, classes: Indices) -> Iterator[Draws]:
        bootstrap = self._bootstrap
        for start in range(0, len(classes), _CLASSES_AT_ONCE):
            part = classes[start : start + _CLASSES_AT_ONCE]
            counts = (bootstrap.counts(each[part]) for each in (self._hits, self._errors))
            resampled = _f1(*(bootstrap.smoothed(each, _IMAGINED_OF_A_CLASS) for each in counts))
            yield from map(Draws, self._f1[part].tolist(), resampled)

    def _mean_f1(self, classes: Indices) -> Draws:
        """Chance averages out over many rare classes, and leaves two biases that do not.

        The imagined texts pull each class towards the middle, so those pulls add up only as far as
        independent errors would. And F1 is concave in the share of hits, so it sags on few texts:
        by the formula here on one, and by about an `n`th of that on `n`.
        """
        if not len(classes):
            return Draws(0.0, np.zeros(N_RESAMPLES))
        hits, predicted, support = (counts[classes] for counts in self._tally.counts)
        sizes, noise, pulls = predicted + support - hits, np.zeros(N_RESAMPLES), []
        for each, size in zip(self.f1(classes), sizes, strict=True):
            pulls.append((mean := each.resampled.mean()) - each.value)
            # The variance of a share is over `size`, and that of its resamples over `size + 2`.
            noise += (each.resampled - mean) * np.sqrt(1 + 2 / size)
        most, value = np.linalg.norm(pulls), float(self._f1[classes].mean())
        pull = float(np.clip(sum(pulls), -most, most)) / len(classes)
        shares = (hits + _IMAGINED_OF_A_CLASS) / (sizes + 2 * _IMAGINED_OF_A_CLASS)
        sag = float(np.mean(shares * (1 - shares) / (1 + shares) / sizes))
        return Draws(value, value + pull + noise / len(classes), correction=sag - min(pull, 0))

    def _micro_f1(self, value: float) -> Draws:
        tally, bootstrap = self._tally, self._bootstrap
        by_text = (
            np.bincount(cells // len(tally.classes), minlength=tally.n_texts)
            for cells in (self._hit_cells, self._error_cells)
        )
        counts = (bootstrap.smoothed(bootstrap.sums(each)) for each in by_text)
        return _of_smoothed(value, _f1(*counts))

    def _calibration_error(self, value: float) -> Draws:
        """Noise can only add to a sum of absolute gaps, in the sample and again in a resample."""
        tally, (counts, stated, outcomes) = self._tally, self._tally.bins
        total = counts.sum()
        gaps = np.array([self._bootstrap.means(each) for each in tally.gaps.T])
        gaps *= tally.n_texts / total
        variances = gaps.var(axis=1)
        if not tally.is_soft:  # a bin whose texts all came true shows no noise, and yet has some
            expected = stated * (1 - stated / counts.clip(1)) / total**2
            variances = np.maximum(variances, expected)
        squares = ((stated - outcomes) / total) ** 2 - _NOISE_IN_A_GAP * variances
        resampled, denoised = np.abs(gaps).sum(axis=0), float(np.sqrt(squares.clip(0)).sum())
        return Draws(value, resampled - resampled.mean() + value, correction=denoised - value)


def _of_smoothed(value: float, resampled: Doubles) -> Draws:
    """Imagined texts should push one end of the interval out, and not pull the other in."""
    return Draws(value, resampled, correction=value - float(resampled.mean()))


def _f1(hits: Doubles, errors: Doubles) -> Doubles:
    return np.asarray(2 * hits / (2 * hits + errors).clip(np.finfo(float).tiny))
