"""A classifier's report."""

from collections.abc import Iterator
from itertools import compress
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from fastsub.evaluation import page
from fastsub.evaluation.bootstrap import Bootstrap, Interval
from fastsub.evaluation.chart import Chart
from fastsub.evaluation.class_draws import ClassDraws
from fastsub.evaluation.class_tallies import ClassTally
from fastsub.evaluation.confusion_matrix import confusion_matrix
from fastsub.evaluation.listing import Listing, Records, shown_interval, shown_labels
from fastsub.evaluation.page import section
from fastsub.evaluation.report import Report, Summary
from fastsub.evaluation.sample import Sample
from fastsub.evaluation.tally import Columns, Mistake

THRESHOLDS = 0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99
_CONFUSIONS_SHOWN = 10
_COVERAGE_POINTS = 50


class ClassReport(Report):
    def __init__(self, tally: ClassTally, sample: Sample, title: str) -> None:
        super().__init__(Summary(title, sample, tally.scores()))
        self._tally, names = tally, tally.classes
        self.thresholds = _thresholds(tally)
        self.classes, self.coverage = _by_class(tally), _coverage(tally)
        self.confusions = [
            {"true": names[true], "predicted": names[given], "count": count}
            for (true, given), count in tally.confusions.most_common()
        ]
        self.calibration = [
            {"probability": total / count, "share": n_true / count, "count": int(count)}
            for count, total, n_true in tally.bins.T.tolist()
            if count
        ]
        self.mistakes = [
            {"text": m.text, "true": m.true, "predicted": m.predicted, "probability": m.size}
            for m in tally.mistakes
        ]

    def _find_intervals(self) -> dict[str, Interval]:
        bootstrap = Bootstrap(self._sample.groups)
        return bootstrap.intervals(ClassDraws(self._tally, bootstrap).scores())

    def _f1_intervals(self) -> Iterator[Interval]:
        bootstrap, used = Bootstrap(self._sample.groups), np.flatnonzero(self._tally.is_used)
        return map(bootstrap.interval, ClassDraws(self._tally, bootstrap).f1(used))

    def _listings(self) -> list[Listing]:
        return [
            Listing(self.classes, ["label"]),
            Listing(self.confusions[:_CONFUSIONS_SHOWN], ["true", "predicted"]),
            self._threshold_listing(),
        ]

    def _facts(self) -> dict[str, Any]:
        return {
            "by_class": self.classes,
            "confusions": self.confusions,
            "thresholds": self.thresholds,
        }

    def _row_columns(self) -> Columns:
        return self._sample.by_doubt(self._tally)

    def _threshold_listing(self) -> Listing:
        """Of the thresholds that leave every text answered, only the highest."""
        n_idle = sum(row["answered"] == 1 for row in self.thresholds[1:])
        rows = self.thresholds[n_idle:]
        return Listing([row | {"threshold": f"{row['threshold']:.2f}"} for row in rows])

    def _worst_classes(self) -> Listing:
        """Of equal F1, the class with more texts is the worse."""
        taken_for = {row["true"]: row for row in reversed(self.confusions)}
        used = zip(compress(self.classes, self._tally.is_used), self._f1_intervals(), strict=True)
        records = [
            {"label": row["label"], "f1": row["f1"], "interval": shown_interval(ends)}
            | row
            | {"most often taken for": _rival(taken_for.get(row["label"]))}
            for row, ends in sorted(used, key=lambda pair: (pair[0]["f1"], -pair[0]["support"]))
        ]
        return Listing(records, ["label", "most often taken for"])

    def _sections(self) -> list[Element]:
        tally, confusions = self._tally, page.table(self._listings()[1])
        class_note = "The lowest F1 comes first. Support is how many texts have the class."
        if n_unused := int((~tally.is_used).sum()):
            class_note += f" Classes that no text has or was given are left out: {n_unused:,}."
        return [
            self._score_cards(),
            section(
                "classes", "By class", class_note, page.long_table(self._worst_classes(), "classes")
            ),
            page.side_by_side(
                section("confusions", "Commonest confusions", tally.confusion_note, confusions),
                section("matrix", "Confusion matrix", *confusion_matrix(tally)),
            ),
            page.side_by_side(
                section(
                    "thresholds",
                    "Thresholds",
                    "If a text is answered only when its likeliest class reaches the threshold.",
                    page.table(self._threshold_listing()),
                ),
                section(
                    "coverage",
                    "Accuracy by share answered",
                    "If only the surest texts are answered. A point's tip has its threshold.",
                    _curve(self.coverage, "answered", "accuracy", "accuracy", False),
                ),
                section(
                    "calibration",
                    "Calibration",
                    f"For {tally.calibration_note}. On the diagonal, a probability means what it "
                    "says.",
                    _curve(self.calibration, "probability", "share", "share that came true", True),
                ),
            ),
            section(
                "mistakes",
                "Most confident mistakes",
                "Red tokens pushed towards the mistake, and blue ones against it.",
                page.mistake_list(tally.mistakes, _verdict, "+.2f"),
            ),
        ]


def _rival(confusion: dict[str, Any] | None) -> str:
    return f"{confusion['predicted']} ({confusion['count']:,})" if confusion else ""


def _by_class(tally: ClassTally) -> Records:
    counts = (array.tolist() for array in (*tally.counts, tally.counts.f1()))
    return [
        {
            "label": label,
            "precision": hits / max(1, predicted),
            "recall": hits / max(1, support),
            "f1": f1,
            "support": support,
        }
        for label, hits, predicted, support, f1 in zip(tally.classes, *counts, strict=True)
    ]


def _coverage(tally: ClassTally) -> Records:
    confidences = tally.confidences
    order = np.argsort(-confidences)
    falling, n_right = confidences[order], np.cumsum(tally.is_right[order])
    places = np.ceil(np.linspace(0, len(order), _COVERAGE_POINTS + 1)[1:]).astype(int) - 1
    # No threshold can part texts whose answers are equally sure.
    sizes = np.unique(np.searchsorted(-falling, -falling[places], "right")).tolist()
    return [
        {
            "answered": n / len(order),
            "accuracy": float(n_right[n - 1] / n),
            "threshold": float(falling[n - 1]),
        }
        for n in sizes
    ]


def _thresholds(tally: ClassTally) -> Records:
    answered = ((threshold, tally.top_probabilities >= threshold) for threshold in THRESHOLDS)
    return [
        {
            "threshold": threshold,
            "answered": float(is_answered.mean()),
            "accuracy": float(tally.is_top_right[is_answered].mean()),
        }
        for threshold, is_answered in answered
        if is_answered.any()
    ]


def _curve(records: Records, x: str, y: str, y_title: str, has_diagonal: bool) -> Element:
    chart = Chart(x, y_title, 0, 1, has_diagonal)
    chart.add_curve(Listing(records), x, y, f"rgb({page.BLUE})")
    return chart.as_svg()


def _verdict(mistake: Mistake) -> list[Element | str]:
    true, predicted = (
        page.bold(shown_labels(labels)) for labels in (mistake.true, mistake.predicted)
    )
    return [true, ", taken for ", predicted, f" ({mistake.size:.1%} sure)"]
