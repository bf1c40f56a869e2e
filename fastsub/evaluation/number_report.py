"""A regressor's report."""

from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from fastsub.evaluation import page
from fastsub.evaluation.bootstrap import Bootstrap, Interval
from fastsub.evaluation.chart import Chart
from fastsub.evaluation.listing import Listing
from fastsub.evaluation.number_draws import number_draws
from fastsub.evaluation.number_tally import NumberTally, tenths
from fastsub.evaluation.report import Report, Summary
from fastsub.evaluation.sample import Sample
from fastsub.evaluation.tally import Columns, Mistake
from fastsub.targets.matrix import Doubles
from fastsub.targets.scores import significant_digits

MAX_DOTS = 2000
_MISSES_PRINTED, _CHARACTERS_PRINTED = 10, 70
_MOST_LEVELS = 25  # of true scores that are steps, as stars are
_OUTLIERS = 0.01  # the share of the scores at each end that may lie off the chart
_SIDE = 420  # of the chart, in pixels


class NumberReport(Report):
    def __init__(self, tally: NumberTally, sample: Sample, title: str) -> None:
        super().__init__(Summary(title, sample, tally.scores()))
        self._tally, bins = tally, tenths(tally.predicted)
        self._float_format = f".{significant_digits(np.append(tally.true, tally.predicted), 4)}g"
        self.calibration = [
            {
                "predicted": float(tally.predicted[is_in].mean()),
                "true": float(tally.true[is_in].mean()),
                "count": int(is_in.sum()),
            }
            for is_in in bins == np.unique(bins)[:, None]
        ]
        self.mistakes = [
            {
                "text": miss.text,
                "true": miss.true,
                "predicted": miss.predicted,
                "tokens": [(token, push) for _, token, push in miss.tokens],
            }
            for miss in tally.mistakes
        ]

    def _row_columns(self) -> Columns:
        return self._sample.by_doubt(self._tally)

    def _find_intervals(self) -> dict[str, Interval]:
        bootstrap = Bootstrap(self._sample.groups)
        return bootstrap.intervals(number_draws(self._tally, bootstrap))

    def _listings(self) -> list[Listing]:
        misses = [
            {"true": miss.true, "predicted": miss.predicted, "worst misses": _opening(miss)}
            for miss in self._tally.mistakes[:_MISSES_PRINTED]
        ]
        return [Listing(misses, ["worst misses"], self._float_format)]

    def _facts(self) -> dict[str, Any]:
        misses = [{key: row[key] for key in ("text", "true", "predicted")} for row in self.mistakes]
        return {"calibration": self.calibration, "mistakes": misses}

    def _sections(self) -> list[Element]:
        calibration = Listing(self.calibration, (), self._float_format)
        return [
            self._score_cards(),
            page.side_by_side(
                page.section("scatter", "True and predicted", *_scatter(self._tally, calibration)),
                page.section(
                    "calibration",
                    "Calibration",
                    "The mean scores of each tenth of the texts, from the lowest predictions up. "
                    "They are the chart's black line. On the diagonal, a score means what it says.",
                    page.table(calibration),
                ),
            ),
            page.section(
                "mistakes",
                "Worst misses",
                "Red tokens raised the predicted score, and blue ones lowered it.",
                page.mistake_list(self._tally.mistakes, self._verdict, "+.3g"),
            ),
        ]

    def _verdict(self, miss: Mistake) -> list[Element | str]:
        true, predicted = (format(x, self._float_format) for x in (miss.true, miss.predicted))
        return [page.bold(true), ", taken for ", page.bold(predicted)]


def _opening(miss: Mistake) -> str:
    text = " ".join(miss.text.split() if isinstance(miss.text, str) else miss.text)
    return text if len(text) <= _CHARACTERS_PRINTED else f"{text[: _CHARACTERS_PRINTED - 3]}..."


def _scatter(tally: NumberTally, calibration: Listing) -> tuple[str, Element]:
    """Its note, and the chart."""
    rng, n_dots = np.random.default_rng(0), min(tally.n_texts, MAX_DOTS)
    drawn, note = rng.choice(tally.n_texts, n_dots, replace=False), "A dot for each text."
    if n_dots < tally.n_texts:
        note = f"A dot for each of {n_dots:,} texts, drawn at random from the {tally.n_texts:,}."
    if blur := _blur(tally.true):
        note += " Equal true scores are spread out a little."
    scores = np.append(tally.true, tally.predicted)
    low, high = _bulk(tally.true, tally.predicted)
    if low > scores.min() or high < scores.max():
        note += " Scores far beyond the rest are drawn on the edge."
    room = blur + max(0.02 * (high - low), 1e-12 * abs(high), 1e-300)  # the scores may be one
    chart = Chart("predicted", "true", low - room, high + room, True, _SIDE)
    heights = tally.true[drawn] + blur * rng.uniform(-1, 1, n_dots)
    opacity = np.interp(n_dots, [100, MAX_DOTS], [0.7, 0.25])
    dots = zip(tally.predicted[drawn].tolist(), heights.tolist(), strict=True)
    chart.add_dots(dots, 2.5, fill=f"rgba({page.BLUE}, {opacity:.2f})", class_="texts")
    worst = [(miss.predicted, miss.true) for miss in tally.mistakes]
    if n_dots < tally.n_texts:  # or the sample would hide them
        chart.add_dots(worst, 2.5, fill=f"rgb({page.RED})", class_="worst")
        note += " The worst misses of all are red."
    chart.add_curve(calibration, "predicted", "true", "#1c2430")
    return note, chart.as_svg()


def _blur(true: Doubles) -> float:
    """How far to move dots up or down, if a few repeated scores would put them all on lines."""
    levels = np.unique(true)
    if not 1 < len(levels) <= min(_MOST_LEVELS, len(true) / 4):
        return 0.0
    return float(min(0.3 * np.diff(levels).min(), 0.1 * np.ptp(levels)))


def _bulk(true: Doubles, predicted: Doubles) -> tuple[float, float]:
    """The range of the scores, less any end whose outliers would squeeze the rest into a corner."""
    scores = np.stack([true, predicted])
    ends = np.quantile(scores, [_OUTLIERS, 1 - _OUTLIERS], axis=1, method="nearest")
    low, high, lowest, highest = ends.min(), ends.max(), scores.min(), scores.max()
    reach = high - low or np.inf
    return (
        float(lowest if low - lowest <= reach else low - reach / 4),
        float(highest if highest - high <= reach else high + reach / 4),
    )
