"""A grid of scores over seeds, as rows of the report and as a figure."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from report import Report


def reaches(scores, recorded: float, deviation: float = 0) -> bool:
    """Whether the mean is at most a point below the manual's, or 3 deviations if that is more."""
    return bool(np.mean(scores) >= recorded - max(1, 3 * deviation))


def spread(scores, digits=1) -> str:
    """The mean, and the standard deviation over seeds."""
    return f"{np.mean(scores):.{digits}f} ± {np.std(scores, ddof=1):.{digits}f}"


@dataclass
class Figures:
    report: Report
    folder: Path

    def add(
        self, name: str, title: str, x_label: str, y_label: str, series, joined=True, digits=1
    ) -> None:
        """`series[line][x]` is a score for each seed. Error bars are standard deviations."""
        figure = Figure(figsize=(5.6, 3.4), layout="constrained")
        axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
        for number, (line, points) in enumerate(series.items()):
            scores = np.array(list(points.values()))
            places = np.arange(len(points)) + 0.05 * (number - (len(series) - 1) / 2)
            means, deviations = scores.mean(axis=1), scores.std(axis=1, ddof=1)
            axes.errorbar(places, means, deviations, fmt="o-" if joined else "o", ms=4, label=line)
            axes.set_xticks(range(len(points)), map(str, points))
            what = f"{title}: {line}; {x_label} {' / '.join(map(str, points))}"
            self.report.add(what, " / ".join(spread(row, digits) for row in scores))
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right center", frameon=False)
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
            figure.savefig(self.folder / f"{name}.svg", metadata={"Date": None, "Creator": None})
