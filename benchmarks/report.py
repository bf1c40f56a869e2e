"""One table and one chart for a whole run."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

import fastsub as fs


class Row(NamedTuple):
    what: str
    ours: str
    beside: str
    theirs: str
    result: str
    speed_up: float | None = None  # over a peer; these rows are charted


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = (
        dict(re.findall(r"^(model name|cpu family)\s*: (.*)", info.read_text(), re.M))
        if info.exists()
        else {}
    )
    if "model name" not in found:
        return platform.processor() or platform.machine()
    return f"{found['model name']} (family {found.get('cpu family')})"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    cells = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


@dataclass
class Report:
    rows: list[Row] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)  # with columns of their own
    corpus: str = ""

    def add(
        self, what: str, ours: str, beside: str = "", theirs: str = "", result: str = ""
    ) -> None:
        self.rows.append(Row(what, ours, beside, theirs, result))

    def add_table(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.tables.append(markdown(header, rows))

    def add_race(
        self, what: str, ours: list[float], peer: str, theirs: list[float], chart: bool = True
    ) -> None:
        """Reports the medians, and the range of the rounds' own ratios."""
        ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
        speed_up = median(theirs) / median(ours)
        result = f"{speed_up:.3g}x" + (
            f" ({min(ratios):.3g} to {max(ratios):.3g})" if ratios[1:] else ""
        )
        times = f"{median(ours):.3g} s", f"{median(theirs):.3g} s"
        self.rows.append(Row(what, times[0], peer, times[1], result, speed_up if chart else None))

    @property
    def setting(self) -> str:
        return ", ".join(filter(None, [cpu_name(), fs.kernels.instruction_set(), self.corpus]))

    def table(self) -> str:
        header, rows = ("What", "fastsub", "Beside", "Theirs", "Result"), [r[:5] for r in self.rows]
        return "\n\n".join([self.setting, *self.tables, markdown(header, rows)])

    def draw(self, path: Path) -> bool:
        races = [row for row in self.rows if row.speed_up]
        if not races:
            return False
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, 1.2 + 0.32 * len(races)), layout="constrained")
        axes = figure.subplots()
        names = [f"{row.what}, beside {row.beside}" for row in races]
        bars = axes.barh(names, [row.speed_up for row in races], color="#2a6f97")
        axes.bar_label(bars, fmt="{:.3g}×", padding=3)
        axes.invert_yaxis()
        axes.margins(x=0.1)
        axes.set_xlabel("times as fast, wall clock")
        axes.spines[["top", "right"]].set_visible(False)
        figure.suptitle(self.setting, fontsize=10)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path)
        return True
