"""A classifier's report."""

from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from fastsub.evaluation import page
from fastsub.evaluation.chart import Chart
from fastsub.evaluation.class_tallies import ClassTally
from fastsub.evaluation.listing import Listing, Records
from fastsub.evaluation.page import node, section
from fastsub.evaluation.report import Report
from fastsub.evaluation.tally import Mistake

MAX_MATRIX_CLASSES = 100
_CONFUSIONS_SHOWN = 10
_COVERAGE_POINTS = 50


class ClassReport(Report):
    _title = "Classifier report"

    def __init__(self, tally: ClassTally) -> None:
        super().__init__(tally)
        self._tally = tally
        names, (counts, stated, outcomes) = tally.classes, tally.bins
        self.scores["calibration_error"] = float(np.abs(stated - outcomes).sum() / counts.sum())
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

    def _listings(self) -> list[Listing]:
        return [
            Listing(self.classes, ["label"]),
            Listing(self.confusions[:_CONFUSIONS_SHOWN], ["true", "predicted"]),
        ]

    def _facts(self) -> dict[str, Any]:
        return {"by_class": self.classes, "confusions": self.confusions}

    def _sections(self) -> list[Element]:
        tally, (classes, confusions) = self._tally, map(page.table, self._listings())
        return [
            page.score_row(self.scores, ".3f"),
            page.pair(
                section("classes", "By class", "Support is how many texts have it.", classes),
                section("confusions", "Commonest confusions", tally.confusion_note, confusions),
            ),
            section("matrix", "Confusion matrix", *_matrix(tally)),
            page.pair(
                section(
                    "calibration",
                    "Calibration",
                    f"For {tally.calibration_note}. On the diagonal, a probability means what it "
                    "says.",
                    _curve(self.calibration, "probability", "share", "share that came true", True),
                ),
                section(
                    "coverage",
                    "Accuracy by share answered",
                    "If only the surest texts are answered. A point's tip has its threshold.",
                    _curve(self.coverage, "answered", "accuracy", "accuracy", False),
                ),
            ),
            section(
                "mistakes",
                "Most confident mistakes",
                "Red tokens pushed towards the mistake, and blue ones against it.",
                page.mistake_list(tally.mistakes, _verdict, "+.2f"),
            ),
        ]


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


def _matrix(tally: ClassTally) -> tuple[str, Element]:
    hits, predicted, support = tally.counts
    errors = support + predicted - 2 * hits
    shown = np.sort(np.argsort(-errors, kind="stable")[:MAX_MATRIX_CLASSES]).tolist()
    note = "A row for each true class, and a column for each predicted one."
    if len(shown) < len(errors):
        note += f" Only the {len(shown)} classes with the most errors are shown."

    def cell(true: int, given: int) -> Element:
        count = int(hits[true]) if true == given else tally.confusions[true, given]
        if not count:
            return node("td")
        style = page.shade(page.BLUE if true == given else page.RED, (count / support[true]) ** 0.5)
        return node("td", f"{count:,}", style=style)

    def name(k: int, **attributes: str) -> Element:
        return node("th", node("bdi", str(tally.classes[k])), title=tally.classes[k], **attributes)

    header = node("tr", node("th"), *map(name, shown))
    rows = (node("tr", name(k, class_="label"), *(cell(k, j) for j in shown)) for k in shown)
    return note, node("table", node("thead", header), node("tbody", *rows))


def _curve(records: Records, x: str, y: str, y_title: str, has_diagonal: bool) -> Element:
    chart = Chart(x, y_title, 0, 1, has_diagonal)
    chart.add_curve(Listing(records), x, y, f"rgb({page.BLUE})")
    return chart.as_svg()


def _verdict(mistake: Mistake) -> list[Element | str]:
    true, predicted = (
        page.bold(", ".join(map(str, labels)) or "no label")
        for labels in (mistake.true, mistake.predicted)
    )
    return [true, ", taken for ", predicted, f" ({mistake.size:.1%} sure)"]
