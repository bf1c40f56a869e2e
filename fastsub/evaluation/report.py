"""Where a classifier fails: as numbers, as text, and as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastsub.evaluation.page import draw_page
from fastsub.evaluation.tally import DetailedTally
from fastsub.io.atomic import StrPath
from fastsub.io.streams import open_output

_CONFUSIONS_SHOWN = 10
_COVERAGE_POINTS = 50


class Report:
    """Where a classifier fails. It comes from `classifier_report` or `cross_validate`.

    Printed, it is tables of text.

    Attributes
    ----------
    scores : dict
        The number of "texts", what `score_classifier` gives, and "calibration_error": the mean gap
        between the two numbers of each row of `calibration`, weighted by its count.
    classes : list of dict
        For each class, its "label", "precision", "recall", "f1" and "support".
    confusions : list of dict
        Each "true" class, another that was "predicted" for it, and the "count", commonest first.
        If multi-label, they are a label that a text missed, and one that it wrongly got.
    calibration : list of dict
        For each tenth of the range that is used, the mean "probability", the "share" that came
        true, and the "count". They are of each text's likeliest class or, if multi-label, of every
        label.
    coverage : list of dict
        At up to 50 points, the "accuracy" on the share of the texts that is "answered", if those
        whose answer has a probability under "threshold" are left out.
    mistakes : list of dict
        Up to 20, most confident first: each "text", its "true" and "predicted" labels as lists,
        and the "probability" that the wrong decision had.
    """

    def __init__(self, _: DetailedTally) -> None:
        self._tally = tally = _
        names, (counts, stated, outcomes) = tally.classes, tally.bins
        error = float(np.abs(stated - outcomes).sum() / counts.sum())
        self.scores = {"texts": len(tally.is_right), **tally.scores(), "calibration_error": error}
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
            {"text": m.text, "true": m.true, "predicted": m.predicted, "probability": m.certainty}
            for m in tally.mistakes
        ]

    def __repr__(self) -> str:
        width = max(map(len, self.scores))
        scores = "\n".join(
            f"{name:{width}}  {value:{'.4g' if isinstance(value, float) else 'd'}}"
            for name, value in self.scores.items()
        )
        tables = filter(None, [self.classes, self.confusions[:_CONFUSIONS_SHOWN]])
        return "\n\n".join([scores, *map(_text_table, tables)])

    def save_html(self, path: StrPath) -> None:
        """Writes all of it as one page, which has no scripts and fetches nothing.

        Parameters
        ----------
        path : path
            The file to write. It quotes the texts of the mistakes.
        """
        tables = self.classes, self.confusions[:_CONFUSIONS_SHOWN]
        page = draw_page(self._tally, self.scores, *tables, self.calibration, self.coverage)
        with open_output(path) as file:
            file.write(page.encode(errors="backslashreplace"))


def _by_class(tally: DetailedTally) -> list[dict[str, Any]]:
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


def _coverage(tally: DetailedTally) -> list[dict[str, float]]:
    confidences = np.concatenate(tally.confidences)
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


def _text_table(records: Sequence[dict[str, Any]]) -> str:
    columns = []
    for name in records[0]:
        is_label = name in ("label", "true", "predicted")
        form = "" if is_label or isinstance(records[0][name], int) else ".3f"
        cells = [name, *(format(record[name], form) for record in records)]
        cells = [cell if cell.isprintable() else repr(cell) for cell in cells]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if is_label else cell.rjust(width) for cell in cells])
    return "\n".join(map("  ".join, zip(*columns, strict=True)))
